"""What DeepL's routes have in common."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from sanic import Request

from nmtserve.contract.errors import InvalidInput, NoRoom, Unauthorized
from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO, plain_code
from nmtserve.contract.settings import Name
from nmtserve_frontend.api.route import ErrorShape
from nmtserve_frontend.api.wire import authorized_parameters

ERRORS = ErrorShape(statuses={Unauthorized: 403, NoRoom: 456})
KEY_FIELD = "auth_key"
# Ignoring one of these would give a translation other than the one asked for.
REFUSED = "style_id", "custom_instructions", "translation_memory_id", "translation_memory_ids", "style_profile_id"

Listed = list[str] | str | None  # a form separates the items by commas, or repeats the field


class Options(Struct):
    """Of a text or a document."""

    target_lang: Name
    source_lang: Annotated[str, Meta(max_length=128)] | None = None
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    glossary_id: str | None = None
    glossary_ids: Listed = None

    @property
    def glossaries(self) -> list[str]:
        return [self.glossary_id] if self.glossary_id else items_of(self.glossary_ids)


async def fields_of(request: Request) -> dict[str, Any]:
    return await authorized_parameters(request, KEY_FIELD, lists=["text"])


def read_options[T: Options](fields: dict[str, Any], kind: type[T]) -> T:
    if refused := [name for name in REFUSED if fields.get(name)]:
        raise InvalidInput(f"This server does not support `{refused[0]}`.")
    asked = validate(fields, kind, "The request", strict=False)
    for name, code in (("source_lang", asked.source_lang), ("target_lang", asked.target_lang)):
        if code and code.lower() != AUTO and not plain_code(code):
            raise InvalidInput(f"`{name}` {code!r} is not supported: it is no language code.")
    if asked.formality in ("more", "less"):
        raise InvalidInput(f"This server does not support `formality`; use prefer_{asked.formality}.")
    if asked.glossary_id and asked.glossary_ids:
        raise InvalidInput("Give `glossary_id` or `glossary_ids`, not both.")
    if asked.glossaries and not asked.source_lang:
        raise InvalidInput("A glossary needs `source_lang`.")
    return asked


def items_of(listed: Listed) -> list[str]:
    return (",".join(listed) if isinstance(listed, list) else listed or "").replace(",", " ").split()
