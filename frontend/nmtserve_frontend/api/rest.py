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
from nmtserve_frontend.api.context import service
from nmtserve_frontend.api.glossaries import terms_by_id
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.core.service import RequestText, TranslationRequest

# A model's overridable settings, plus one that only the frontend reads.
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
    """Answer a request in the native format."""
    if "src" not in body:
        raise InvalidInput("The request does not contain the `src` field.")
    if not isinstance(body["src"], list):
        raise InvalidInput("The `src` field is not a list.")
    limits.check_size(len(body["src"]), 0)
    parsed = validate(body, TranslateRequest, "The request")
    options = parsed.options or RequestOptions()

    # Configs go on as they came: a key that is absent must stay so, for the model's own default to apply.
    request_config = body["options"]["config"] if options.config else {}
    text_configs = [item.get("config") or {} for item in body["src"]]
    request_glossary_id = request_config.pop("glossary_id", None)
    glossary_ids = [config.pop("glossary_id", None) or request_glossary_id for config in text_configs]
    terms_by_glossary = {
        glossary_id: await terms_by_id(request, [glossary_id])
        for glossary_id in dict.fromkeys(glossary_ids)
        if glossary_id
    }

    texts = [
        RequestText(
            item.text,
            config,
            options=item.options or {},
            target_prefix=item.target_prefix or "",
            mode=item.mode or "",
            glossaries=terms_by_glossary.get(glossary_id),
        )
        for item, config, glossary_id in zip(parsed.src, text_configs, glossary_ids, strict=True)
    ]
    translation_request = TranslationRequest(
        texts, request_config, owner_of(request), max_batch_size=options.max_batch_size, timeout=options.timeout
    )
    results = await service(request).translate(translation_request)

    answer: dict[str, Any] = {"tgt": [msgspec.Raw(result.json) for result in results]}
    detected = [result.detected.language if result.detected else None for result in results]
    if any(detected):
        answer["detected"] = detected
    return reply(answer)
