// Starts the API browser of docs.html.

function requestInterceptor(request) {
  request.headers["X-Requested-With"] = "page"; // as in api.js
  return request;
}

const response = await fetch("openapi.json");
const spec = await response.json();

// Behind a proxy, the routes are beside this page and not at the root.
const baseUrl = new URL(".", location).href.replace(/\/$/, "");
spec.servers = [{ url: baseUrl }];

SwaggerUIBundle({ spec, requestInterceptor, dom_id: "#api", validatorUrl: null, tryItOutEnabled: true });
