"""POST /v2/translate."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from sanic import HTTPResponse, Request

from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO
from nmtserve.contract.settings import Settings
from nmtserve_frontend.access import owner_of
from nmtserve_frontend.api.deepl.fields import ERRORS, Listed, Options, fields_of, items_of, read_options
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.stored import terms_by_id
from nmtserve_frontend.api.wire import reply, service
from nmtserve_frontend.core.service import Order, OrderedText


class Customizations(Struct, forbid_unknown_fields=True):
    """Any other is refused, as ignoring it would give a translation other than the one asked for."""

    glossary_ids: list[str] = []
    on_no_match: Literal["fail"] = "fail"


class DeepLRequest(Options, kw_only=True):
    text: Annotated[list[str], Meta(min_length=1)]
    split_sentences: Literal["0", "1", "nonewlines"] = "1"
    tag_handling: Literal["xml", "html", "markdown", ""] | None = None
    tag_handling_version: Literal["v1", "v2"] | None = None
    ignore_tags: Listed = None
    splitting_tags: Listed = None
    non_splitting_tags: Listed = None
    outline_detection: bool = True
    show_billed_characters: bool = False
    model_type: str | None = None
    customizations: Customizations | None = None

    @property
    def glossaries(self) -> list[str]:
        return super().glossaries + (self.customizations.glossary_ids if self.customizations else [])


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
    asked = read_options(fields, DeepLRequest)
    config = {
        "source": asked.source_lang or AUTO,
        "target": asked.target_lang,
        "format": asked.tag_handling or "text",
        "ignore_tags": items_of(asked.ignore_tags),
        "splitting_tags": items_of(asked.splitting_tags),
        "non_splitting_tags": items_of(asked.non_splitting_tags),
        "outline_detection": asked.outline_detection,
        "split_sentences": asked.split_sentences != "0",
        "split_lines": asked.split_sentences == "1" if "split_sentences" in fields else None,
        "align": False,
    }
    validate(config, Settings, "The request")
    stored = await terms_by_id(request, asked.glossaries)
    texts = [OrderedText(text, glossaries=stored) for text in asked.text]
    order = Order(texts, config, owner_of(request), same_language_is_copied=True)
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
