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
from nmtserve_frontend.api.replies import ErrorShape, reply
from nmtserve_frontend.api.route import Route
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

    app.ctx.options = options
    app.ctx.management = manager
    app.ctx.service = Service(cluster, options.default_model)
    app.ctx.database = Database(options.store.url)
    app.ctx.runner = Runner(app.ctx.service, app.ctx.database, options.store.document_seconds)
    app.ctx.uploading = Counter[str]()  # the bytes of unfinished uploads, by owner
    app.ctx.openapi_document = cache(partial(openapi.build_document, SECTIONS))

    add_routes(app)
    app.on_request(watch_for_disconnect)
    app.on_response(add_headers)
    app.error_handler.add(Exception, error_reply)
    monitoring.monitor(app)
    return app


def add_routes(app: Sanic[Any, Any]) -> None:
    app.ctx.routes = {f"{route.methods} {route.path}": route for route in chain(*SECTIONS.values())}
    for name, route in app.ctx.routes.items():
        methods = route.methods.split()
        app.add_route(route.handler, route.path, methods, name=name, stream=route.uploads, unquote=True, ctx_name=name)
        if route.cors:
            app.add_route(preflight, route.path, ["OPTIONS"], name=f"preflight {route.path}", ctx_name=name)


def route_of(request: Request) -> Route | None:
    """Return the route that a request matched, if any."""
    return request.app.ctx.routes[request.route.ctx.name] if request.route else None


def watch_for_disconnect(request: Request) -> None:
    """Resume reading a socket that Sanic left paused after a large body, or it would miss the client leaving."""
    request.transport.resume_reading()  # type: ignore[attr-defined]


async def preflight(request: Request) -> HTTPResponse:
    return HTTPResponse(status=204)


def add_headers(request: Request, response: HTTPResponse) -> None:
    response.headers["X-Content-Type-Options"] = "nosniff"
    # Any page may translate, as with LibreTranslate; keys are never sent by the browser on its own.
    route = route_of(request)
    if route and route.cors:
        response.headers.update(CORS_HEADERS)


def error_reply(request: Request, error: Exception) -> HTTPResponse:
    """Answer any exception with the status and body that the request's wire format has for it."""
    shape = error_shape(request)
    headers = {}
    if isinstance(error, SanicException) and error.status_code == TooLarge.status:
        status = TooLarge.status
        message = str(too_large())
    elif isinstance(error, NmtserveError):
        status = shape.status_of(error)
        message = str(error)
    elif isinstance(error, SanicException) and error.status_code != 500:
        status = error.status_code
        message = str(error)
        headers = dict(error.headers)
    else:
        logger.error("%s", describe_crash(error))
        status = 500
        message = "Internal server error."

    message = message.encode(errors="replace").decode()  # JSON cannot hold a lone surrogate
    return reply(shape.body(message), status, headers | ERROR_HEADERS.get(status, {}))


def error_shape(request: Request) -> ErrorShape:
    if hasattr(request.ctx, "errors"):  # set by a handler that serves two wire formats
        shape: ErrorShape = request.ctx.errors
        return shape
    if route := route_of(request):
        return route.errors
    return v2.ERRORS if request.path.startswith("/v2/") else ErrorShape()
