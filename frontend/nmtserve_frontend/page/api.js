// Calls to the server. A failure becomes an Error with a message to show.

const FIRST_UNSUCCESSFUL_STATUS = 300;

/** A failure that has an HTTP status. */
export class HttpError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** The API key that goes with each request. It is kept for this tab alone. */
export const apiKey = {
  get: () => sessionStorage.getItem("key") ?? "",
  set: (value) => sessionStorage.setItem("key", value),
};

/** Send the body as JSON, and resolve to the reply's JSON, or to null if the reply is empty. */
export async function call(path, { body, method = body ? "POST" : "GET", signal } = {}) {
  const json = body ? JSON.stringify(body) : undefined;
  const { content } = await send(path, { method, body: json, contentType: "application/json", signal });
  if (content.size === 0) return null;
  try {
    return JSON.parse(await content.text());
  } catch {
    throw new Error("Something other than the server answered. If you have to sign in again, reload the page.");
  }
}

/**
 * Send a request. `onUpload` gets the share of the body that has gone, from 0 to 1.
 *
 * It uses XMLHttpRequest, as fetch tells nothing of an upload's progress.
 *
 * @returns {Promise<{content: Blob, disposition: string | null}>} The reply, and its Content-Disposition.
 */
export async function send(path, { method = "POST", body, contentType, signal, onUpload }) {
  signal?.throwIfAborted();
  const request = openRequest(method, path);
  if (contentType && body) request.setRequestHeader("Content-Type", contentType);
  if (onUpload) request.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
  signal?.addEventListener("abort", () => request.abort());

  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });

  signal?.throwIfAborted();
  if (request.status === 0) throw new Error("The server cannot be reached.");
  if (request.status >= FIRST_UNSUCCESSFUL_STATUS) throw await errorOf(request);
  return { content: request.response, disposition: request.getResponseHeader("Content-Disposition") };
}

/** Return a request with the headers that every call has. */
function openRequest(method, path) {
  const request = new XMLHttpRequest();
  request.open(method, path);
  request.responseType = "blob";
  request.setRequestHeader("X-Requested-With", "page"); // shows that this is no other origin, where a proxy hides ours

  const key = apiKey.get();
  if (key) {
    // A header takes bytes, and the server reads them as UTF-8.
    const keyBytes = String.fromCharCode(...new TextEncoder().encode(key));
    request.setRequestHeader("Authorization", `Bearer ${keyBytes}`);
  }
  return request;
}

/** Resolve to an error with the server's own message, or with the status if the reply has none, as a proxy's. */
async function errorOf({ status, statusText, response }) {
  const reply = await new Response(response).json().catch(() => null);
  const statusLine = `${status} ${statusText}`.trim();
  const message = reply?.message ?? reply?.error ?? `The server answered ${statusLine}.`;
  return new HttpError(message, status);
}
