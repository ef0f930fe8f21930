"""The state of the server and its models, and the routes that change it."""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec import Struct
from sanic import HTTPResponse, Request

from nmtserve.contract.errors import NotFound, Unavailable
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Name
from nmtserve_frontend.access import require_admin, require_user
from nmtserve_frontend.api.context import service
from nmtserve_frontend.api.parameters import json_body
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.cluster.state import ModelStatus, State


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
    if name not in router.models and name != router.default and not router.status.error:
        raise NotFound(f"There is no model {name!r}.")

    state = router.models[name].state if name in router.models else "unavailable"
    others: dict[str, State] = {
        other: model.state for other, model in router.models.items() if other != name and model.state != "ready"
    }
    message = str(router.status.not_served(name)) if state in ("failed", "unavailable") else None
    return reply(Status(state, message, others), 200 if state == "ready" else 503)


async def health(request: Request) -> HTTPResponse:
    """Whether a Triton answers, whatever the state of its models."""
    if error := service(request).cluster.status.error:
        raise Unavailable(error)
    return reply(Health("ok"))


async def models(request: Request) -> HTTPResponse:
    """The models with their versions, pairs and states."""
    require_user(request)
    router = service(request).router()
    entries = [model_entry(name, model, is_default=name == router.default) for name, model in router.models.items()]
    return reply(ModelList(entries))


async def unload_model(request: Request) -> HTTPResponse:
    """Unload one model, or all, and free the memory."""
    await change_models(request, request.app.ctx.management.unload)
    return reply(Status("unloaded"))


async def reload_model(request: Request) -> HTTPResponse:
    """Read one model, or all, from the repository again. The old version serves until the new one is ready."""
    await change_models(request, request.app.ctx.management.reload)
    return reply(Status("ready"))


def model_entry(name: str, model: ModelStatus, is_default: bool) -> ModelEntry:
    entry = ModelEntry(name=name, state=model.state, default=is_default, pairs=[], error=model.error)
    if description := model.description:
        entry.pairs = [Pair(source, target) for source, target in description.pairs]
        entry.version = description.version
        entry.device = description.device
        entry.compute_type = description.compute_type
        entry.engine = description.engine
    return entry


async def change_models(request: Request, change: Callable[[str | None], Awaitable[None]]) -> None:
    """Check the admin key, and call `change` with the model that the body names, or with None for all."""
    require_admin(request)
    has_body = request.body.strip() not in (b"", b"null")
    body = await json_body(request) if has_body else {}
    choice = validate(body, ModelChoice, "The request")
    await asyncio.shield(change(choice.model))  # a client that leaves must not stop it halfway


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
