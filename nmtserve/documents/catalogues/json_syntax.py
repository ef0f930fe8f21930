"""The values of a JSON file, with their places in it."""

import json
import re
from dataclasses import dataclass, field

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.encoding import decode

TOKEN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[-+.\w]+')


@dataclass(slots=True)
class JsonValue:
    start: int
    end: int
    head: int  # where its key starts, if it has one
    key_end: int
    text: str | None = None
    children: "dict[str | int, JsonValue] | None" = field(default=None)  # an array's by their index


def read_values(data: bytes) -> JsonValue:
    try:
        json.loads(decode(data).removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise InvalidInput(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InvalidInput("It is nested too deeply, or has a number that is too long.") from None
    top = JsonValue(0, 0, 0, 0, children={})
    stack, key = [(top, False)], None
    for token in TOKEN.finditer(data):
        (parent, is_object), first = stack[-1], token[0][:1]
        if first in b"}]":
            stack.pop()[0].end = token.end()
        elif is_object and key is None:
            key = token
        else:
            assert parent.children is not None
            value = JsonValue(*token.span(), *(key.span() if key else (token.start(),) * 2))
            name = json.loads(key[0]) if key else len(parent.children)
            parent.children[name], key = value, None
            if first in b"{[":
                value.children = {}
                stack.append((value, first == b"{"))
                if len(stack) > limits.JSON_DEPTH + 1:
                    raise InvalidInput(f"It is nested more than {limits.JSON_DEPTH} levels deep.")
            elif first == b'"':
                value.text = json.loads(token[0])
    if not top.children or top.children[0].children is None:
        raise InvalidInput("It is not a catalogue: it has no object or list.")
    return top.children[0]


def value_at(value: JsonValue | None, *keys: str) -> JsonValue | None:
    for key in keys:
        value = value.children.get(key) if value and value.children else None
    return value


def text_at(value: JsonValue, key: str) -> str | None:
    found = value_at(value, key)
    return found.text if found else None


def content_of(data: bytes, value: JsonValue) -> str:
    """Return a string's text, or any other value in one spelling."""
    if value.text is not None:
        return value.text
    return json.dumps(json.loads(data[value.start : value.end]), ensure_ascii=False, sort_keys=True)


def quoted(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace")
