"""What a client asks before it translates."""

from typing import Any

from sanic import HTTPResponse, Request

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import english_name
from nmtserve_frontend.api.deepl.fields import ERRORS, fields_of
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.wire import reply, service

# DeepL's clients refuse these as targets without a region.
REGIONS = {"en": ("en-GB", "en-US"), "pt": ("pt-BR", "pt-PT")}
NO_QUOTA = 10**12  # what DeepL reports for an account without a limit
FEATURES = {"translate_text": ("glossary", "tag_handling"), "translate_document": ("glossary",), "glossary": ()}


async def languages(request: Request) -> HTTPResponse:
    """The source languages, or with type=target the target languages."""
    side, router = (await fields_of(request)).get("type", "source"), service(request).router()
    if side not in ("source", "target"):
        raise InvalidInput("`type` must be source or target.")
    codes = router.sources() if side == "source" else with_regions(router.targets())
    formality = {} if side == "source" else {"supports_formality": False}
    return reply([{"language": code.upper(), "name": english_name(code), **formality} for code in codes])


async def languages_by_resource(request: Request) -> HTTPResponse:
    """The languages for translate_text, translate_document or glossary; none for any other resource."""
    if (resource := str((await fields_of(request)).get("resource", "translate_text"))) not in FEATURES:
        return reply([])
    router = service(request).router()
    sources, targets = router.sources(), router.targets() + with_regions(router.targets())
    if resource == "glossary":  # clients know no variants there
        sources, targets = (tuple(map(base_code, side)) for side in (sources, targets))
    return reply(
        [
            {
                "lang": code,
                "name": english_name(code),
                "usable_as_source": code in sources,
                "usable_as_target": code in targets,
                "status": "stable",
                "features": {feature: {"status": "stable"} for feature in FEATURES[resource]},
            }
            for code in dict.fromkeys(sources + targets)
        ]
    )


async def glossary_language_pairs(request: Request) -> HTTPResponse:
    """The pairs that are translated. A glossary may be stored for any other too."""
    await fields_of(request)
    router = service(request).router()
    pairs = {(base_code(source), base_code(target)) for source in router.sources() for target in router.targets(source)}
    return reply({"supported_languages": [{"source_lang": a, "target_lang": b} for a, b in sorted(pairs) if a != b]})


async def usage(request: Request) -> HTTPResponse:
    """Nothing is billed, and there is no quota."""
    await fields_of(request)
    return reply({"character_count": 0, "character_limit": NO_QUOTA})


def with_regions(codes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(variant for code in codes for variant in REGIONS.get(code, (code,)))


def base_code(code: str) -> str:
    return code.partition("-")[0]


LISTS: dict[str, Any] = {"replies": (list[dict[str, Any]],), "statuses": (400, 403, 503)}
ROUTES = [
    Route("GET POST", "/v2/languages", languages, ERRORS, query={"type": "target"}, **LISTS),
    Route("GET", "/v3/languages", languages_by_resource, ERRORS, query={"resource": "translate_text"}, **LISTS),
    Route("GET", "/v2/glossary-language-pairs", glossary_language_pairs, ERRORS, replies=(dict,), statuses=(403, 503)),
    Route("GET POST", "/v2/usage", usage, ERRORS, replies=(dict,), statuses=(400, 403)),
]
