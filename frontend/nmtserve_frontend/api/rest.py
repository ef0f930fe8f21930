"""The native API, which is nmt-wizard-docker's."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from sanic import HTTPResponse, Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.json_input import validate
from nmtserve.contract.replies import Hypothesis
from nmtserve.contract.settings import Mode, Overrides
from nmtserve_frontend.access import owner_of
from nmtserve_frontend.api.wire import reply, service
from nmtserve_frontend.core.service import Order, Text


class SourceText(Struct, forbid_unknown_fields=True):
    text: str
    config: Overrides | None = None
    options: Annotated[dict[str, Any], Meta(description="The model's inference options.")] | None = None
    target_prefix: Annotated[str, Meta(description="The translation starts with this.")] | None = None
    mode: Mode | None = None


class RequestOptions(Struct, forbid_unknown_fields=True):
    config: Overrides | None = None
    max_batch_size: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=limits.TIMEOUT_SECONDS, description="In seconds.")] | None = None


class TranslateRequest(Struct, forbid_unknown_fields=True):
    src: Annotated[list[SourceText], Meta(examples=[[{"text": "The door is open."}]])]
    options: RequestOptions | None = None


class TranslateReply(Struct):
    tgt: Annotated[list[list[Hypothesis]], Meta(description="For each text its hypotheses, best first.")]
    detected: Annotated[list[str | None], Meta(description="For each text, the language that `auto` chose.")] = []


async def translate(request: Request, body: dict[str, Any]) -> HTTPResponse:
    if "src" not in body:
        raise InvalidInput("The request does not contain the `src` field.")
    if not isinstance(body["src"], list):
        raise InvalidInput("The `src` field is not a list.")
    limits.check_size(len(body["src"]), 0)
    parsed = validate(body, TranslateRequest, "The request")
    options = parsed.options or RequestOptions()
    # Configs go on as they came: a key that is absent must stay so, for the model's own default to apply.
    texts = [
        Text(item.text, sent.get("config") or {}, item.options or {}, item.target_prefix or "", item.mode or "")
        for item, sent in zip(parsed.src, body["src"], strict=True)
    ]
    config = body["options"]["config"] if options.config else {}
    results = await service(request).translate(
        Order(texts, config, owner_of(request), options.max_batch_size, options.timeout)
    )
    detected = [result.detected and result.detected.language for result in results]
    translations = {"tgt": [msgspec.Raw(result.json) for result in results]}
    return reply({**translations, "detected": detected} if any(detected) else translations)
