"""DeepL's API, for text. Stored glossaries and documents are not offered."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from sanic import HTTPResponse, Request

from nmtserve.contract.errors import InvalidInput, Unauthorized
from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO, english_name
from nmtserve.contract.settings import Name, Settings
from nmtserve_frontend.access import owner_of
from nmtserve_frontend.api.route import ErrorShape, Route
from nmtserve_frontend.api.wire import authorized_parameters, reply, service
from nmtserve_frontend.core.service import Order, Text

ERRORS = ErrorShape(statuses={Unauthorized: 403})
# Ignoring one of these would give a translation other than the one asked for.
REFUSED = (
    "glossary_id",
    "glossary_ids",
    "style_id",
    "custom_instructions",
    "translation_memory_id",
    "splitting_tags",
    "non_splitting_tags",
)
# DeepL's clients refuse these as targets without a region.
REGIONS = {"en": ("en-GB", "en-US"), "pt": ("pt-BR", "pt-PT")}
NO_QUOTA = 10**12  # what DeepL reports for an account without a limit


class DeepLRequest(Struct):
    text: Annotated[list[str], Meta(min_length=1)]
    target_lang: Name
    source_lang: Annotated[str, Meta(max_length=128)] | None = None
    split_sentences: Literal["0", "1", "nonewlines"] = "1"
    tag_handling: Literal["xml", "html", "markdown", ""] | None = None
    tag_handling_version: Literal["v1", "v2"] | None = None
    ignore_tags: list[str] | str = ""
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    show_billed_characters: bool = False
    model_type: str | None = None


class DeepLTranslation(Struct, omit_defaults=True):
    detected_source_language: str
    text: str
    billed_characters: int | None = None
    model_type_used: str | None = None
    tag_handling_version: str | None = None


class DeepLReply(Struct):
    translations: list[DeepLTranslation]


async def translate(request: Request) -> HTTPResponse:
    """Translate as DeepL does."""
    fields = await fields_of(request)
    if refused := [name for name in REFUSED if fields.get(name)]:
        raise InvalidInput(f"This server does not support `{refused[0]}`.")
    asked = validate(fields, DeepLRequest, "The request", strict=False)
    if asked.formality in ("more", "less"):
        raise InvalidInput(f"This server does not support `formality`; use prefer_{asked.formality}.")
    ignored = asked.ignore_tags if isinstance(asked.ignore_tags, str) else ",".join(asked.ignore_tags)
    config = {
        "source": asked.source_lang or AUTO,
        "target": asked.target_lang,
        "format": asked.tag_handling or "text",
        "ignore_tags": ignored.replace(",", " ").split(),
        "split_sentences": asked.split_sentences != "0",
        "split_lines": asked.split_sentences == "1" if "split_sentences" in fields else None,
        "align": False,
    }
    validate(config, Settings, "The request")
    order = Order([Text(text) for text in asked.text], config, owner_of(request), same_language_is_copied=True)
    translations = [
        DeepLTranslation(
            (result.detected.language if result.detected else str(asked.source_lang)).partition("-")[0].upper(),
            result.hypotheses[0].text,
            len(text) if asked.show_billed_characters else None,
            asked.model_type and "latency_optimized",
            (asked.tag_handling_version or "v1") if asked.tag_handling else None,
        )
        for text, result in zip(asked.text, await service(request).translate(order), strict=True)
    ]
    return reply(DeepLReply(translations))


async def languages(request: Request) -> HTTPResponse:
    """The source languages, or with type=target the target languages."""
    side, router = (await fields_of(request)).get("type", "source"), service(request).router()
    if side not in ("source", "target"):
        raise InvalidInput("`type` must be source or target.")
    codes = router.sources() if side == "source" else with_regions(router.targets())
    formality = {} if side == "source" else {"supports_formality": False}
    return reply([{"language": code.upper(), "name": english_name(code), **formality} for code in codes])


async def languages_by_resource(request: Request) -> HTTPResponse:
    """The languages for resource=translate_text; none for any other, so that clients do not try it."""
    if (await fields_of(request)).get("resource", "translate_text") != "translate_text":
        return reply([])
    router = service(request).router()
    sources, targets = router.sources(), router.targets() + with_regions(router.targets())
    return reply(
        [
            {
                "lang": code,
                "name": english_name(code),
                "usable_as_source": code in sources,
                "usable_as_target": code in targets,
                "status": "stable",
                "features": {"tag_handling": {"status": "stable"}},
            }
            for code in dict.fromkeys(sources + targets)
        ]
    )


async def usage(request: Request) -> HTTPResponse:
    """Nothing is billed, and there is no quota."""
    await fields_of(request)
    return reply({"character_count": 0, "character_limit": NO_QUOTA})


async def glossary_language_pairs(request: Request) -> HTTPResponse:
    await fields_of(request)
    return reply({"supported_languages": []})


async def not_offered(request: Request, rest: str = "") -> HTTPResponse:
    await fields_of(request)
    raise InvalidInput("This server offers neither stored glossaries nor document translation.")


async def fields_of(request: Request) -> dict[str, Any]:
    return await authorized_parameters(request, "auth_key", lists=["text"])


def with_regions(codes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(variant for code in codes for variant in REGIONS.get(code, (code,)))


STATUSES = (400, 403, 413, 500, 503, 504)
ROUTES = [
    Route(
        "POST", "/v2/translate", translate, ERRORS, requests=(DeepLRequest,), replies=(DeepLReply,), statuses=STATUSES
    ),
    Route(
        "GET POST",
        "/v2/languages",
        languages,
        ERRORS,
        query=("type",),
        replies=(list[dict[str, Any]],),
        statuses=(400, 403, 503),
    ),
    Route(
        "GET",
        "/v3/languages",
        languages_by_resource,
        ERRORS,
        query=("resource",),
        replies=(list[dict[str, Any]],),
        statuses=(400, 403, 503),
    ),
    Route("GET POST", "/v2/usage", usage, ERRORS, replies=(dict,), statuses=(400, 403)),
    Route("GET", "/v2/glossary-language-pairs", glossary_language_pairs, ERRORS),
    *(
        Route("GET POST PUT PATCH DELETE", resource + rest, not_offered, ERRORS)
        for resource in ("/v2/glossaries", "/v3/glossaries", "/v2/document")
        for rest in ("", "/<rest:path>")
    ),
]
