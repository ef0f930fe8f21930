"""Puts the routes together, and gives every error the shape that its client expects."""

import logging
from collections import Counter
from functools import cache, partial
from itertools import chain
from typing import Any

from sanic import HTTPResponse, Request, Sanic, SanicException

from nmtserve.contract import limits
from nmtserve.contract.errors import NmtserveError, TooLarge, describe_crash
from nmtserve_frontend import monitoring, page
from nmtserve_frontend.api import deepl, libretranslate, management, openapi, translate, v2
from nmtserve_frontend.api.body import DRAINED_BYTES, LimitedRequest, too_large
from nmtserve_frontend.api.route import ErrorShape, Route
from nmtserve_frontend.api.wire import reply
from nmtserve_frontend.cluster.cluster import Cluster, Management
from nmtserve_frontend.core.service import Service
from nmtserve_frontend.jobs.runner import Runner
from nmtserve_frontend.options import FrontendOptions
from nmtserve_frontend.store.database import Database

logger = logging.getLogger("nmtserve")

SECTIONS = {
    "nmtserve": [*translate.ROUTES, *management.ROUTES, *openapi.ROUTES, *page.ROUTES, *monitoring.ROUTES],
    "V2": v2.ROUTES,
    "LibreTranslate": libretranslate.ROUTES,
    "DeepL": deepl.ROUTES,
}
ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "2"}}
CORS_HEADERS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Authorization, Content-Type"}


def create_app(options: FrontendOptions, cluster: Cluster, manager: Management) -> Sanic[Any, Any]:
    app = Sanic("nmtserve", configure_logging=False, env_prefix=None, request_class=LimitedRequest)
    app.config.update(
        REQUEST_MAX_SIZE=DRAINED_BYTES,
        RESPONSE_TIMEOUT=limits.TIMEOUT_SECONDS + 60,
        GRACEFUL_TCP_CLOSE_TIMEOUT=limits.TIMEOUT_SECONDS,  # for a client that is still reading its reply
        FALLBACK_ERROR_FORMAT="json",  # or Sanic parses the body of each client that leaves, and warns of that
        AUTO_EXTEND=False,
    )
    app.ctx.options, app.ctx.management = options, manager
    app.ctx.service = Service(cluster, options.default_model)
    app.ctx.database = Database(options.store.url)
    app.ctx.runner = Runner(app.ctx.service, app.ctx.database, options.store.document_seconds)
    app.ctx.uploading = Counter[str]()
    app.ctx.document = cache(partial(openapi.document, SECTIONS))
    app.ctx.routes = {f"{route.methods} {route.path}": route for route in chain(*SECTIONS.values())}
    for name, route in app.ctx.routes.items():
        path, methods = route.path, route.methods.split()
        app.add_route(route.handler, path, methods, name=name, stream=route.uploads, unquote=True, ctx_name=name)
        if route.cors:
            app.add_route(preflight, path, ["OPTIONS"], name=f"preflight {path}", ctx_name=name)
    app.on_request(watch_for_disconnect)
    app.on_response(add_headers)
    app.error_handler.add(Exception, error_reply)
    monitoring.monitor(app)
    return app


def route_of(request: Request) -> Route | None:
    return request.app.ctx.routes[request.route.ctx.name] if request.route else None


def watch_for_disconnect(request: Request) -> None:
    """Sanic can leave a socket paused after a large body, and would then not notice its client leaving."""
    request.transport.resume_reading()  # type: ignore[attr-defined]


async def preflight(request: Request) -> HTTPResponse:
    return HTTPResponse(status=204)


def add_headers(request: Request, response: HTTPResponse) -> None:
    response.headers["X-Content-Type-Options"] = "nosniff"
    # Any page may translate, as with LibreTranslate; keys are never sent by the browser on its own.
    if (route := route_of(request)) and route.cors:
        response.headers.update(CORS_HEADERS)


def error_reply(request: Request, error: Exception) -> HTTPResponse:
    unrouted = v2.ERRORS if request.path.startswith("/v2/") else ErrorShape()
    route = route_of(request)
    shape: ErrorShape = getattr(request.ctx, "errors", route.errors if route else unrouted)
    headers = {}
    if isinstance(error, SanicException) and error.status_code == TooLarge.status:
        status, message = TooLarge.status, str(too_large())
    elif isinstance(error, NmtserveError):
        status = next((code for kind, code in shape.statuses.items() if isinstance(error, kind)), error.status)
        message = str(error)
    elif isinstance(error, SanicException) and error.status_code != 500:
        status, message, headers = error.status_code, str(error), dict(error.headers)
    else:
        logger.error("%s", describe_crash(error))
        status, message = 500, "Internal server error."
    readable = message.encode(errors="replace").decode()
    return reply(shape.body(readable), status, headers | ERROR_HEADERS.get(status, {}))
