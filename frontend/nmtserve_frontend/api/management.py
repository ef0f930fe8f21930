"""The state of the server and its models, and the routes that change it."""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec import Struct
from sanic import HTTPResponse, Request

from nmtserve.contract.errors import NotFound, Unavailable
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Name
from nmtserve_frontend.access import require_admin, require_user
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.wire import json_body, reply, service
from nmtserve_frontend.cluster.state import State


class Status(Struct, omit_defaults=True):
    status: State
    message: str | None = None
    models: dict[str, State] = {}  # the other models that are not ready


class Health(Struct):
    status: str


class Pair(Struct):
    source: str
    target: str


class ModelEntry(Struct, omit_defaults=True):
    name: str
    state: State
    default: bool
    pairs: list[Pair]
    version: str | None = None
    device: str | None = None
    compute_type: str | None = None
    engine: str | None = None
    error: str | None = None  # why its last load failed


class ModelList(Struct):
    models: list[ModelEntry]


class ModelChoice(Struct, forbid_unknown_fields=True):
    model: Name | None = None


async def status(request: Request) -> HTTPResponse:
    """Whether the default model, or the one named by ?model=, can translate."""
    router = service(request).router()
    name = request.args.get("model") or router.default
    if name not in router.models and name != router.default and not router.view.error:
        raise NotFound(f"There is no model {name!r}.")
    state = router.models[name].state if name in router.models else "unavailable"
    others: dict[str, State] = {
        other: model.state for other, model in router.models.items() if other != name and model.state != "ready"
    }
    message = str(router.view.not_served(name)) if state in ("failed", "unavailable") else None
    return reply(Status(state, message, others), 200 if state == "ready" else 503)


async def health(request: Request) -> HTTPResponse:
    """Whether a Triton answers, whatever the state of its models."""
    if error := service(request).cluster.view.error:
        raise Unavailable(error)
    return reply(Health("ok"))


async def models(request: Request) -> HTTPResponse:
    """The models with their versions, pairs and states."""
    require_user(request)
    router = service(request).router()
    entries = []
    for name, model in router.models.items():
        entry = ModelEntry(name, model.state, name == router.default, [], error=model.error)
        if loaded := model.description:
            entry.pairs = [Pair(*pair) for pair in loaded.pairs]
            entry.version, entry.device, entry.compute_type = loaded.version, loaded.device, loaded.compute_type
            entry.engine = loaded.engine
        entries.append(entry)
    return reply(ModelList(entries))


async def unload_model(request: Request) -> HTTPResponse:
    """Unload one model, or all, and free the memory."""
    await change(request, request.app.ctx.management.unload)
    return reply(Status("unloaded"))


async def reload_model(request: Request) -> HTTPResponse:
    """Read one model, or all, from the repository again. The old version serves until the new one is ready."""
    await change(request, request.app.ctx.management.reload)
    return reply(Status("ready"))


async def change(request: Request, apply: Callable[[str | None], Awaitable[None]]) -> None:
    require_admin(request)
    body = await json_body(request) if request.body.strip() not in (b"", b"null") else {}
    # A client that leaves must not stop it halfway.
    await asyncio.shield(apply(validate(body, ModelChoice, "The request").model))


CHANGE_STATUSES = (400, 401, 403, 404, 500, 503, 504)
ROUTES = [
    Route("GET", "/status", status, replies=(Status,), query={"model": ""}, statuses=(404, 503), other_error=Status),
    Route("GET", "/health", health, replies=(Health,)),
    Route("GET", "/models", models, replies=(ModelList,), statuses=(401,)),
    Route(
        "POST",
        "/unload_model",
        unload_model,
        requests=(ModelChoice, None),
        example={},
        replies=(Status,),
        statuses=CHANGE_STATUSES,
    ),
    Route(
        "POST",
        "/reload_model",
        reload_model,
        requests=(ModelChoice, None),
        example={},
        replies=(Status,),
        statuses=CHANGE_STATUSES,
    ),
]
