"""The V2 inference protocol, exactly as specified, with the frontend's keys and limits. Nothing else is forwarded."""

import math
from importlib.metadata import version as package_version
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from sanic import HTTPResponse, Request

from nmtserve.contract import limits, tensors
from nmtserve.contract.errors import InvalidInput, NotFound
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Settings
from nmtserve_frontend.access import owner_of, require_user
from nmtserve_frontend.api.route import Error, ErrorShape, Route
from nmtserve_frontend.api.wire import json_body, reply, service
from nmtserve_frontend.cluster.connection import Inference
from nmtserve_frontend.cluster.state import ModelStatus

ERRORS = ErrorShape(Error)
FORWARDED_PARAMETERS = (*Settings.__struct_fields__, tensors.MAX_BATCH_SIZE)
NOT_READY = 400  # the protocol says "false" with a 4xx status


class Parameters(Struct):
    content_type: str | UnsetType = UNSET
    headers: dict[str, Any] | UnsetType = UNSET


class RequestInput(Struct):
    name: str
    shape: list[int]
    datatype: str
    data: Any
    parameters: Parameters | UnsetType = UNSET


class RequestOutput(Struct):
    name: str
    parameters: Parameters | UnsetType = UNSET


class InferenceRequest(Struct):
    inputs: list[RequestInput]
    id: str | UnsetType = UNSET
    parameters: Parameters | UnsetType = UNSET
    outputs: list[RequestOutput] = []


async def server_metadata(request: Request) -> HTTPResponse:
    return reply({"name": "nmtserve", "version": package_version("nmtserve"), "extensions": []})


async def server_live(request: Request) -> HTTPResponse:
    return HTTPResponse()


async def server_ready(request: Request) -> HTTPResponse:
    states = {model.state for model in service(request).cluster.view.models.values()}
    return HTTPResponse(status=200 if states - {"unloaded"} == {"ready"} else NOT_READY)


async def model_ready(request: Request, name: str, version: str = "") -> HTTPResponse:
    return HTTPResponse(status=200 if find_model(request, name, version).state == "ready" else NOT_READY)


async def model_metadata(request: Request, name: str, version: str = "") -> HTTPResponse:
    require_user(request)
    inputs, outputs = (
        [{"name": tensor.name, "datatype": tensor.datatype, "shape": [-1]} for tensor in side]
        for side in (tensors.INPUTS, tensors.OUTPUTS)
    )
    versions = [served_version(request, name, version)]
    return reply({"name": name, "versions": versions, "platform": "ctranslate2", "inputs": inputs, "outputs": outputs})


async def infer(request: Request, name: str, version: str = "") -> HTTPResponse:
    require_user(request)
    served = served_version(request, name, version)
    if "inference-header-content-length" in request.headers:
        raise InvalidInput(
            "Binary tensors are an extension of Triton's. Send JSON (binary_data=False), or call Triton."
        )
    body = await json_body(request)
    parsed = validate(body, InferenceRequest, "The request")
    inputs = {tensor.name: read_strings(tensor) for tensor in parsed.inputs}
    if len(inputs) < len(parsed.inputs) or tensors.TEXT.name not in inputs:
        raise InvalidInput(f"The inputs must have distinct names, and one must be `{tensors.TEXT.name}`.")
    limits.check_size(len(inputs[tensors.TEXT.name]), sum(len(text.decode()) for text in inputs[tensors.TEXT.name]))
    known = {tensor.name: tensor for tensor in tensors.OUTPUTS}
    wanted = list(dict.fromkeys(output.name for output in parsed.outputs)) or list(known)
    if unknown := set(wanted) - known.keys():
        raise InvalidInput(f"There is no output {min(unknown)!r}. The outputs are: {', '.join(known)}.")

    sent = body.get("parameters", {})
    parameters = {key: sent[key] for key in FORWARDED_PARAMETERS if sent.get(key) is not None}
    validate(
        {key: value for key, value in parameters.items() if key != tensors.MAX_BATCH_SIZE}, Settings, "A parameter"
    )
    if any(isinstance(value, list | dict) for value in parameters.values()):
        raise InvalidInput(f"A setting that is a list or an object goes into the `{tensors.CONFIG.name}` input.")
    outputs: dict[str, list[Any]] = {output: [] for output in wanted}
    if inputs[tensors.TEXT.name]:
        parameters[tensors.OWNER] = owner_of(request)
        outputs = await service(request).cluster.infer(Inference(name, inputs, wanted, parameters, version=version))
    shape = next(tensor.shape for tensor in parsed.inputs if tensor.name == tensors.TEXT.name)
    written = [write_output(known[output], shape, outputs[output]) for output in wanted]
    echoed = {} if parsed.id is UNSET else {"id": parsed.id}
    return reply({"model_name": name, "model_version": served, **echoed, "outputs": written})


def find_model(request: Request, name: str, version: str) -> ModelStatus:
    view = service(request).cluster.view
    model = view.models.get(name)
    if model is None:
        raise view.not_served(name) if view.error else NotFound(f"There is no model {name!r}.")
    if version and not (model.description and model.description.version == version):
        raise NotFound(f"Version {version!r} of {name} is not served.")
    return model


def served_version(request: Request, name: str, version: str) -> str:
    model = find_model(request, name, version)
    if model.state == "unloaded" or model.description is None:
        raise NotFound(f"The model {name} is not loaded.")
    return model.description.version


def read_strings(tensor: RequestInput) -> list[bytes]:
    names = [known.name for known in tensors.INPUTS]
    if tensor.name not in names:
        raise InvalidInput(f"There is no input {tensor.name!r}. The inputs are: {', '.join(names)}.")
    if tensor.datatype != "BYTES" or not tensor.shape or tensor.shape[1:] not in ([], [1]):
        raise InvalidInput(f"`{tensor.name}` must be BYTES of shape [N] or [N, 1].")
    if tensor.parameters is not UNSET and tensor.parameters.content_type not in (UNSET, "str"):
        raise InvalidInput(f"The `content_type` of `{tensor.name}` can only be 'str'.")
    rows = tensor.data if isinstance(tensor.data, list) else [None]
    values = [row[0] if len(tensor.shape) == 2 and isinstance(row, list) and len(row) == 1 else row for row in rows]
    if len(values) != math.prod(tensor.shape) or not all(isinstance(value, str) for value in values):
        raise InvalidInput(
            f"The `data` of `{tensor.name}` must be a list of {tensor.shape[0]} strings, as its shape says."
        )
    return [str(value).encode() for value in values]


def write_output(tensor: tensors.Tensor, shape: list[int], values: list[Any]) -> dict[str, Any]:
    is_text = tensor.datatype == "BYTES"
    return {
        "name": tensor.name,
        "datatype": tensor.datatype,
        "shape": shape,
        "parameters": {"content_type": "str" if is_text else "np"},
        "data": [str(value, "utf-8") for value in values] if is_text else values,
    }


ROUTES = [
    Route("GET", "/v2", server_metadata, ERRORS),
    Route("GET", "/v2/health/live", server_live, ERRORS),
    Route("GET", "/v2/health/ready", server_ready, ERRORS),
    *(
        Route(method, model + path, handler, ERRORS)
        for model in ("/v2/models/<name>", "/v2/models/<name>/versions/<version>")
        for method, path, handler in (
            ("GET", "", model_metadata),
            ("GET", "/ready", model_ready),
            ("POST", "/infer", infer),
        )
    ),
]
