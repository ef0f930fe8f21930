// Calls to the server. A failure becomes an Error with a message to show, and the HTTP status if there was one.

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (value) => sessionStorage.setItem("key", value),
};

export async function call(path, body, signal) {
  const headers = key.get() ? { Authorization: `Bearer ${key.get()}` } : {};
  let response;
  try {
    response = await fetch(path, { method: body ? "POST" : "GET", body: body && JSON.stringify(body), headers, signal });
  } catch {
    throw new Error("The server cannot be reached.");
  }
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  const message = reply.message ?? reply.error ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
