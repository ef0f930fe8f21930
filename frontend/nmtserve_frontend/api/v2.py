"""The V2 inference protocol, exactly as specified, with the frontend's keys and limits. Nothing else is forwarded."""

import math
from collections.abc import Iterable
from importlib.metadata import version as package_version
from typing import Any

from msgspec import UNSET, Struct, UnsetType
from sanic import HTTPResponse, Request

from nmtserve.contract import limits, tensors
from nmtserve.contract.errors import InvalidInput, NotFound
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Settings
from nmtserve_frontend.access import owner_of, require_user
from nmtserve_frontend.api.context import service
from nmtserve_frontend.api.parameters import json_body
from nmtserve_frontend.api.replies import Error, ErrorShape, reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.cluster.connection import Inference
from nmtserve_frontend.cluster.state import ModelStatus

ERRORS = ErrorShape(Error)
FORWARDED_PARAMETERS = (*Settings.__struct_fields__, tensors.MAX_BATCH_SIZE)
NOT_READY = 400  # the protocol says "false" with a 4xx status
INPUT_NAMES = [tensor.name for tensor in tensors.INPUTS]
OUTPUTS_BY_NAME = {tensor.name: tensor for tensor in tensors.OUTPUTS}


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
    """Ready if at least one model is meant to be served, and all such models are ready."""
    states = {model.state for model in service(request).cluster.status.models.values()}
    return HTTPResponse(status=200 if states - {"unloaded"} == {"ready"} else NOT_READY)


async def model_ready(request: Request, name: str, version: str = "") -> HTTPResponse:
    return HTTPResponse(status=200 if find_model(request, name, version).state == "ready" else NOT_READY)


async def model_metadata(request: Request, name: str, version: str = "") -> HTTPResponse:
    require_user(request)
    metadata = {
        "name": name,
        "versions": [served_version(request, name, version)],
        "platform": "ctranslate2",
        "inputs": describe_tensors(tensors.INPUTS),
        "outputs": describe_tensors(tensors.OUTPUTS),
    }
    return reply(metadata)


async def infer(request: Request, name: str, version: str = "") -> HTTPResponse:
    require_user(request)
    model_version = served_version(request, name, version)
    if "inference-header-content-length" in request.headers:
        raise InvalidInput(
            "Binary tensors are an extension of Triton's. Send JSON (binary_data=False), or call Triton."
        )

    body = await json_body(request)
    parsed = validate(body, InferenceRequest, "The request")
    inputs = read_inputs(parsed.inputs)
    output_names = choose_outputs(parsed.outputs)
    parameters = forwarded_parameters(body.get("parameters", {}))

    if inputs[tensors.TEXT.name]:
        parameters[tensors.OWNER] = owner_of(request)
        call = Inference(name, inputs, output_names, parameters, version=version)
        outputs = await service(request).cluster.infer(call)
    else:
        outputs = {output: [] for output in output_names}

    shape = next(tensor.shape for tensor in parsed.inputs if tensor.name == tensors.TEXT.name)
    answer: dict[str, Any] = {"model_name": name, "model_version": model_version}
    if parsed.id is not UNSET:
        answer["id"] = parsed.id
    answer["outputs"] = [write_output(OUTPUTS_BY_NAME[output], shape, outputs[output]) for output in output_names]
    return reply(answer)


def find_model(request: Request, name: str, version: str) -> ModelStatus:
    """Return the status of the model that a path names. An empty `version` stands for any."""
    status = service(request).cluster.status
    model = status.models.get(name)
    if model is None:
        raise status.not_served(name) if status.error else NotFound(f"There is no model {name!r}.")
    if version and not (model.description and model.description.version == version):
        raise NotFound(f"Version {version!r} of {name} is not served.")
    return model


def served_version(request: Request, name: str, version: str) -> str:
    """Return the loaded version of the model that a path names."""
    model = find_model(request, name, version)
    if model.state == "unloaded" or model.description is None:
        raise NotFound(f"The model {name} is not loaded.")
    return model.description.version


def describe_tensors(declared: Iterable[tensors.Tensor]) -> list[dict[str, Any]]:
    return [{"name": tensor.name, "datatype": tensor.datatype, "shape": [-1]} for tensor in declared]


def read_inputs(sent: list[RequestInput]) -> dict[str, list[bytes]]:
    """Check the input tensors, and return their strings by name."""
    inputs = {tensor.name: read_strings(tensor) for tensor in sent}
    if len(inputs) < len(sent) or tensors.TEXT.name not in inputs:
        raise InvalidInput(f"The inputs must have distinct names, and one must be `{tensors.TEXT.name}`.")
    texts = inputs[tensors.TEXT.name]
    limits.check_size(len(texts), sum(len(text.decode()) for text in texts))
    return inputs


def read_strings(tensor: RequestInput) -> list[bytes]:
    if tensor.name not in INPUT_NAMES:
        raise InvalidInput(f"There is no input {tensor.name!r}. The inputs are: {', '.join(INPUT_NAMES)}.")
    if tensor.datatype != "BYTES" or not tensor.shape or tensor.shape[1:] not in ([], [1]):
        raise InvalidInput(f"`{tensor.name}` must be BYTES of shape [N] or [N, 1].")
    if tensor.parameters is not UNSET and tensor.parameters.content_type not in (UNSET, "str"):
        raise InvalidInput(f"The `content_type` of `{tensor.name}` can only be 'str'.")

    values = tensor.data if isinstance(tensor.data, list) else [None]  # which is refused below
    if len(tensor.shape) == 2:  # its data may be nested or flat
        values = [row[0] if isinstance(row, list) and len(row) == 1 else row for row in values]
    if len(values) != math.prod(tensor.shape) or not all(isinstance(value, str) for value in values):
        raise InvalidInput(
            f"The `data` of `{tensor.name}` must be a list of {tensor.shape[0]} strings, as its shape says."
        )
    return [str(value).encode() for value in values]


def choose_outputs(requested: list[RequestOutput]) -> list[str]:
    """Return the distinct names of the requested outputs, or all names if none is requested."""
    names = list(dict.fromkeys(output.name for output in requested))
    if unknown := set(names) - OUTPUTS_BY_NAME.keys():
        raise InvalidInput(f"There is no output {min(unknown)!r}. The outputs are: {', '.join(OUTPUTS_BY_NAME)}.")
    return names or list(OUTPUTS_BY_NAME)


def forwarded_parameters(sent: dict[str, Any]) -> dict[str, Any]:
    """Check and return the parameters that a client may pass to a model."""
    parameters = {key: sent[key] for key in FORWARDED_PARAMETERS if sent.get(key) is not None}
    settings = {key: value for key, value in parameters.items() if key != tensors.MAX_BATCH_SIZE}
    validate(settings, Settings, "A parameter")
    if any(isinstance(value, list | dict) for value in parameters.values()):
        raise InvalidInput(f"A setting that is a list or an object goes into the `{tensors.CONFIG.name}` input.")
    return parameters


def write_output(tensor: tensors.Tensor, shape: list[int], values: list[Any]) -> dict[str, Any]:
    is_text = tensor.datatype == "BYTES"
    return {
        "name": tensor.name,
        "datatype": tensor.datatype,
        "shape": shape,
        "parameters": {"content_type": "str" if is_text else "np"},
        "data": [str(value, "utf-8") for value in values] if is_text else values,
    }


def model_routes(model_path: str) -> list[Route]:
    return [
        Route("GET", model_path, model_metadata, ERRORS),
        Route("GET", f"{model_path}/ready", model_ready, ERRORS),
        Route("POST", f"{model_path}/infer", infer, ERRORS),
    ]


ROUTES = [
    Route("GET", "/v2", server_metadata, ERRORS),
    Route("GET", "/v2/health/live", server_live, ERRORS),
    Route("GET", "/v2/health/ready", server_ready, ERRORS),
    *model_routes("/v2/models/<name>"),
    *model_routes("/v2/models/<name>/versions/<version>"),
]
