"""What DeepL's routes have in common."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from sanic import Request

from nmtserve.contract.errors import InvalidInput, NoRoom, Unauthorized
from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO, plain_code
from nmtserve.contract.settings import Name
from nmtserve_frontend.api.parameters import authorized_parameters
from nmtserve_frontend.api.replies import ErrorShape

ERRORS = ErrorShape(statuses={Unauthorized: 403, NoRoom: 456})
KEY_FIELD = "auth_key"
# Ignoring one of these would give a translation other than the one asked for.
REFUSED_FIELDS = (
    "style_id",
    "custom_instructions",
    "translation_memory_id",
    "translation_memory_ids",
    "style_profile_id",
)

StringList = list[str] | str | None  # a form separates the items by commas, or repeats the field


class DeepLOptions(Struct):
    """The fields that requests for texts and for documents share."""

    target_lang: Name
    source_lang: Annotated[str, Meta(max_length=128)] | None = None
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    glossary_id: str | None = None
    glossary_ids: StringList = None

    @property
    def all_glossary_ids(self) -> list[str]:
        return [self.glossary_id] if self.glossary_id else items_of(self.glossary_ids)


async def authorized_fields(request: Request) -> dict[str, Any]:
    """Check the request's key, and return its fields."""
    return await authorized_parameters(request, KEY_FIELD, list_fields=["text"])


def read_options[T: DeepLOptions](fields: dict[str, Any], request_type: type[T]) -> T:
    """Validate a request's fields, and refuse what this server cannot honour."""
    for name in REFUSED_FIELDS:
        if fields.get(name):
            raise InvalidInput(f"This server does not support `{name}`.")

    options = validate(fields, request_type, "The request", strict=False)
    for name, code in (("source_lang", options.source_lang), ("target_lang", options.target_lang)):
        if code and code.lower() != AUTO and not plain_code(code):
            raise InvalidInput(f"`{name}` {code!r} is not supported: it is no language code.")
    if options.formality in ("more", "less"):
        raise InvalidInput(f"This server does not support `formality`; use prefer_{options.formality}.")
    if options.glossary_id and options.glossary_ids:
        raise InvalidInput("Give `glossary_id` or `glossary_ids`, not both.")
    if options.all_glossary_ids and not options.source_lang:
        raise InvalidInput("A glossary needs `source_lang`.")
    return options


def items_of(field: StringList) -> list[str]:
    """Return the items of a list field, which commas or spaces may separate."""
    if not field:
        return []
    joined = ",".join(field) if isinstance(field, list) else field
    return joined.replace(",", " ").split()
