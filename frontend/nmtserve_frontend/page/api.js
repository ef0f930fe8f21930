// Calls to the server. A failure becomes an Error with a message to show, and the HTTP status if there was one.

export const key = {
  get: () => sessionStorage.getItem("key") ?? "",
  set: (value) => sessionStorage.setItem("key", value),
};

export async function call(path, { body, method = body ? "POST" : "GET", signal } = {}) {
  const { content } = await send(path, {
    method,
    body: body && JSON.stringify(body),
    type: "application/json",
    signal,
  });
  try {
    return content.size ? JSON.parse(await content.text()) : null;
  } catch {
    throw new Error("Something other than the server answered. If you have to sign in again, reload the page.");
  }
}

// Not fetch, which tells nothing of an upload's progress.
export async function send(path, { method = "POST", body, type, signal, onUpload }) {
  signal?.throwIfAborted();
  const request = new XMLHttpRequest();
  request.open(method, path);
  request.responseType = "blob";
  request.setRequestHeader("X-Requested-With", "page"); // shows that this is no other origin, where a proxy hides ours
  if (type && body) request.setRequestHeader("Content-Type", type);
  // A header takes bytes, and the server reads them as UTF-8.
  if (key.get())
    request.setRequestHeader("Authorization", `Bearer ${String.fromCharCode(...new TextEncoder().encode(key.get()))}`);
  if (onUpload) request.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
  signal?.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  signal?.throwIfAborted();
  const { status, response } = request;
  if (!status) throw new Error("The server cannot be reached.");
  if (status < 300) return { content: response, disposition: request.getResponseHeader("Content-Disposition") };
  const reply = await new Response(response).json().catch(() => null);
  throw Object.assign(
    new Error(reply?.message ?? reply?.error ?? `The server answered ${status} ${request.statusText}`.trim() + "."),
    { status },
  );
}
