// Behind a proxy, the routes are beside this page and not at the root.
const servers = [{ url: new URL(".", location).href.replace(/\/$/, "") }];
const spec = { ...(await (await fetch("openapi.json")).json()), servers };

function requestInterceptor(request) {
  request.headers["X-Requested-With"] = "page"; // as in api.js
  return request;
}

SwaggerUIBundle({ spec, requestInterceptor, dom_id: "#api", validatorUrl: null, tryItOutEnabled: true });
