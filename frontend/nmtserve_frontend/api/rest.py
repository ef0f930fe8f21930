"""The native API, which is nmt-wizard-docker's."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, defstruct
from sanic import HTTPResponse, Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.json_input import validate
from nmtserve.contract.replies import Hypothesis
from nmtserve.contract.settings import Mode, Overrides
from nmtserve_frontend.access import owner_of
from nmtserve_frontend.api.stored import terms_by_id
from nmtserve_frontend.api.wire import reply, service
from nmtserve_frontend.core.service import Order, OrderedText

Config: Any = defstruct(
    "Config",
    [("glossary_id", Annotated[str, Meta(description="A stored glossary, below `glossary`.")] | None, None)],
    bases=(Overrides,),
    namespace={"__doc__": Overrides.__doc__},
)


class SourceText(Struct, forbid_unknown_fields=True):
    text: str
    config: Config | None = None
    options: Annotated[dict[str, Any], Meta(description="The model's inference options.")] | None = None
    target_prefix: Annotated[str, Meta(description="The translation starts with this.")] | None = None
    mode: Mode | None = None


class RequestOptions(Struct, forbid_unknown_fields=True):
    config: Config | None = None
    max_batch_size: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    timeout: Annotated[float, Meta(gt=0, le=limits.TIMEOUT_SECONDS, description="In seconds.")] | None = None


class TranslateRequest(Struct, forbid_unknown_fields=True):
    src: list[SourceText]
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
    config = body["options"]["config"] if options.config else {}
    configs = [sent.get("config") or {} for sent in body["src"]]
    shared = config.pop("glossary_id", None)
    ids = [own.pop("glossary_id", None) or shared for own in configs]
    stored = {each: await terms_by_id(request, [each]) for each in dict.fromkeys(ids) if each}
    texts = [
        OrderedText(item.text, own, item.options or {}, item.target_prefix or "", item.mode or "", stored.get(glossary))
        for item, own, glossary in zip(parsed.src, configs, ids, strict=True)
    ]
    results = await service(request).translate(
        Order(texts, config, owner_of(request), options.max_batch_size, options.timeout)
    )
    detected = [result.detected and result.detected.language for result in results]
    translations = {"tgt": [msgspec.Raw(result.json) for result in results]}
    return reply({**translations, "detected": detected} if any(detected) else translations)
