"""What DeepL's clients ask before they translate: the languages, and their usage."""

from typing import Any

from sanic import HTTPResponse, Request

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import english_name
from nmtserve_frontend.api.context import service
from nmtserve_frontend.api.deepl.fields import ERRORS, authorized_fields
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route

# DeepL's clients refuse these as targets without a region.
REGIONS = {"en": ("en-GB", "en-US"), "pt": ("pt-BR", "pt-PT")}
NO_QUOTA = 10**12  # what DeepL reports for an account without a limit
FEATURES = {"translate_text": ("glossary", "tag_handling"), "translate_document": ("glossary",), "glossary": ()}


async def languages(request: Request) -> HTTPResponse:
    """The source languages, or with type=target the target languages."""
    fields = await authorized_fields(request)
    side = fields.get("type", "source")
    if side not in ("source", "target"):
        raise InvalidInput("`type` must be source or target.")

    router = service(request).router()
    codes = router.sources() if side == "source" else with_regions(router.targets())
    formality = {} if side == "source" else {"supports_formality": False}
    return reply([{"language": code.upper(), "name": english_name(code), **formality} for code in codes])


async def languages_by_resource(request: Request) -> HTTPResponse:
    """The languages for translate_text, translate_document or glossary; none for any other resource."""
    fields = await authorized_fields(request)
    resource = str(fields.get("resource", "translate_text"))
    if resource not in FEATURES:
        return reply([])

    router = service(request).router()
    sources = router.sources()
    targets = router.targets() + with_regions(router.targets())
    if resource == "glossary":  # clients know no variants there
        sources = tuple(map(base_code, sources))
        targets = tuple(map(base_code, targets))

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
    await authorized_fields(request)
    router = service(request).router()
    pairs = {(base_code(source), base_code(target)) for source in router.sources() for target in router.targets(source)}
    listed = [{"source_lang": source, "target_lang": target} for source, target in sorted(pairs) if source != target]
    return reply({"supported_languages": listed})


async def usage(request: Request) -> HTTPResponse:
    """Nothing is billed, and there is no quota."""
    await authorized_fields(request)
    return reply({"character_count": 0, "character_limit": NO_QUOTA})


def with_regions(codes: tuple[str, ...]) -> tuple[str, ...]:
    """Replace each code that DeepL's clients refuse as a target by its regional variants."""
    return tuple(variant for code in codes for variant in REGIONS.get(code, (code,)))


def base_code(code: str) -> str:
    """Return a code without its region or script: `pt` for `pt-BR`."""
    return code.partition("-")[0]


LANGUAGE_LIST: dict[str, Any] = {"replies": (list[dict[str, Any]],), "statuses": (400, 403, 503)}
ROUTES = [
    Route("GET POST", "/v2/languages", languages, ERRORS, query={"type": "target"}, **LANGUAGE_LIST),
    Route("GET", "/v3/languages", languages_by_resource, ERRORS, query={"resource": "translate_text"}, **LANGUAGE_LIST),
    Route("GET", "/v2/glossary-language-pairs", glossary_language_pairs, ERRORS, replies=(dict,), statuses=(403, 503)),
    Route("GET POST", "/v2/usage", usage, ERRORS, replies=(dict,), statuses=(400, 403)),
]
