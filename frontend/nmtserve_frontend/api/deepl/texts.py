"""DeepL's route for texts, POST /v2/translate."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from sanic import HTTPResponse, Request

from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO
from nmtserve.contract.settings import Settings
from nmtserve_frontend.access import owner_of
from nmtserve_frontend.api.context import service
from nmtserve_frontend.api.deepl.fields import (
    ERRORS,
    DeepLOptions,
    StringList,
    authorized_fields,
    items_of,
    read_options,
)
from nmtserve_frontend.api.deepl.languages import base_code
from nmtserve_frontend.api.glossaries import terms_by_id
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.core.service import RequestText, TextResult, TranslationRequest


class Customizations(Struct, forbid_unknown_fields=True):
    """Any other is refused, as ignoring it would give a translation other than the one asked for."""

    glossary_ids: list[str] = []
    on_no_match: Literal["fail"] = "fail"


class DeepLRequest(DeepLOptions, kw_only=True):
    text: Annotated[list[str], Meta(min_length=1)]
    split_sentences: Literal["0", "1", "nonewlines"] = "1"
    tag_handling: Literal["xml", "html", "markdown", ""] | None = None
    tag_handling_version: Literal["v1", "v2"] | None = None
    ignore_tags: StringList = None
    splitting_tags: StringList = None
    non_splitting_tags: StringList = None
    outline_detection: bool = True
    show_billed_characters: bool = False
    model_type: str | None = None
    customizations: Customizations | None = None

    @property
    def all_glossary_ids(self) -> list[str]:
        customized = self.customizations.glossary_ids if self.customizations else []
        return super().all_glossary_ids + customized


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
    fields = await authorized_fields(request)
    parsed = read_options(fields, DeepLRequest)
    config = {
        "source": parsed.source_lang or AUTO,
        "target": parsed.target_lang,
        "format": parsed.tag_handling or "text",
        "ignore_tags": items_of(parsed.ignore_tags),
        "splitting_tags": items_of(parsed.splitting_tags),
        "non_splitting_tags": items_of(parsed.non_splitting_tags),
        "outline_detection": parsed.outline_detection,
        "split_sentences": parsed.split_sentences != "0",
        "split_lines": parsed.split_sentences == "1" if "split_sentences" in fields else None,
        "align": False,
    }
    validate(config, Settings, "The request")

    terms = await terms_by_id(request, parsed.all_glossary_ids)
    texts = [RequestText(text, glossaries=terms) for text in parsed.text]
    translation_request = TranslationRequest(texts, config, owner_of(request), same_language_is_copied=True)
    results = await service(request).translate(translation_request)

    translations = [write_translation(parsed, text, result) for text, result in zip(parsed.text, results, strict=True)]
    return reply(DeepLReply(translations))


def write_translation(options: DeepLRequest, source_text: str, result: TextResult) -> DeepLTranslation:
    """Return one text's entry in the reply, with the optional fields that the request calls for."""
    source_language = result.detected.language if result.detected else str(options.source_lang)
    translation = DeepLTranslation(base_code(source_language).upper(), result.hypotheses[0].text)
    if options.show_billed_characters:
        translation.billed_characters = len(source_text)
    if options.model_type is not None:
        translation.model_type_used = "latency_optimized" if options.model_type else ""
    if options.tag_handling:
        translation.tag_handling_version = options.tag_handling_version or "v1"
    return translation


ROUTES = [
    Route(
        "POST",
        "/v2/translate",
        translate,
        ERRORS,
        requests=(DeepLRequest,),
        example={"text": ["The door is open."], "target_lang": "DE"},
        replies=(DeepLReply,),
        statuses=(400, 403, 404, 413, 500, 503, 504),
    )
]
