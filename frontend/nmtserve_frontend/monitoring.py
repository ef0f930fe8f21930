"""A log line and metrics for each request. Both name the route and never the URL, which can hold a user's text."""

import logging
import re
import secrets
import time
from contextlib import suppress
from typing import Any

import aiohttp
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Histogram,
    disable_created_metrics,
    generate_latest,
    values,
)
from prometheus_client.multiprocess import MultiProcessCollector
from sanic import HTTPResponse, Request, Sanic, raw

from nmtserve_frontend.api.route import Route

logger = logging.getLogger("nmtserve")

CLIENT_LEFT = 499  # nginx's status for it
VALID_REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
TRITON_METRICS_SECONDS = 2
LATENCY_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600)

disable_created_metrics()  # type: ignore[no-untyped-call]
REQUESTS = Counter("nmtserve_requests", "Requests to the frontend.", ["route", "status"])
LATENCY = Histogram("nmtserve_request_seconds", "Time to answer a request.", ["route"], buckets=LATENCY_BUCKETS)


def monitor(app: Sanic[Any, Any]) -> None:
    """Have the app log and count every request."""
    options = app.ctx.options
    if options.has_several_processes:
        # Each process counts in files of its own. Named by its number, they do not pile up as processes come and go.
        values.ValueClass = values.MultiProcessValue(lambda: options.process_number)  # type: ignore[no-untyped-call]
    app.signal("http.routing.before")(begin_request)
    app.on_response(end_request)


async def begin_request(request: Request) -> None:
    """Give a request its id, which the client may choose, and start its clock."""
    given = request.headers.get("x-request-id", "")
    request.ctx.id = given if VALID_REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
    request.ctx.started = time.perf_counter()


async def end_request(request: Request, response: HTTPResponse) -> None:
    """Log and count a request, and put its id into the reply."""
    if not hasattr(request.ctx, "id"):  # it was too malformed to be routed
        await begin_request(request)
    response.headers["X-Request-ID"] = request.ctx.id

    status = CLIENT_LEFT if request.conn_info and request.conn_info.lost else response.status
    seconds = time.perf_counter() - request.ctx.started
    route = "unknown"
    if request.route:
        *_, path = request.route.ctx.name.split()
        route = f"{request.method} {path}"

    REQUESTS.labels(route, status).inc()
    LATENCY.labels(route).observe(seconds)
    size = getattr(request.ctx, "uploaded", len(request.body))
    logger.info("%s %d %.0f ms %d bytes id=%s", route, status, 1000 * seconds, size, request.ctx.id)


async def metrics(request: Request) -> HTTPResponse:
    """The metrics of all frontend processes, and of the embedded Triton if there is one."""
    registry = REGISTRY
    if request.app.ctx.options.has_several_processes:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    text = generate_latest(registry)

    if url := request.app.ctx.options.triton_metrics_url:
        with suppress(aiohttp.ClientError, TimeoutError):
            async with aiohttp.request("GET", url, timeout=aiohttp.ClientTimeout(TRITON_METRICS_SECONDS)) as response:
                text += await response.read()
    return raw(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)


ROUTES = [Route("GET", "/metrics", metrics)]
