"""The values of a JSON file, with their places in it."""

import json
import re
from dataclasses import dataclass, field
from typing import Literal

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.encoding import decode

# A string, a bracket, or a number or other literal. The file is known to be valid, so commas and colons say nothing.
TOKEN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[-+.\w]+')

Kind = Literal["object", "list", "string", "literal"]
KINDS: dict[bytes, Kind] = {b"{": "object", b"[": "list", b'"': "string"}  # by the first character
Name = str | int  # of a member: its key, or its index in a list


@dataclass(slots=True)
class JsonValue:
    kind: Kind
    start: int
    end: int
    key_start: int  # these two are its own start if it has no key
    key_end: int
    text: str | None = None  # of a string
    members: dict[Name, "JsonValue"] = field(default_factory=dict)

    @property
    def is_container(self) -> bool:
        return self.kind in ("object", "list")


def read_values(data: bytes) -> JsonValue:
    """Return the file's outermost object or list."""
    check_is_json(data)
    file = JsonValue("list", 0, 0, 0, 0)
    open_values = [file]
    key = None
    for token in TOKEN.finditer(data):
        parent = open_values[-1]
        if token[0] in (b"}", b"]"):
            open_values.pop().end = token.end()
        elif parent.kind == "object" and key is None:
            key = token
        else:
            value = new_value(token, key)
            parent.members[json.loads(key[0]) if key else len(parent.members)] = value
            key = None
            if value.is_container:
                open_values.append(value)
            if len(open_values) > limits.JSON_DEPTH + 1:
                raise InvalidInput(f"It is nested more than {limits.JSON_DEPTH} levels deep.")

    root = file.members.get(0)
    if not root or not root.is_container:
        raise InvalidInput("It is not a catalogue: it has no object or list.")
    return root


def check_is_json(data: bytes) -> None:
    try:
        json.loads(decode(data).removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise InvalidInput(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InvalidInput("It is nested too deeply, or has a number that is too long.") from None


def new_value(token: re.Match[bytes], key: re.Match[bytes] | None) -> JsonValue:
    kind = KINDS.get(token[0][:1], "literal")
    key_start, key_end = key.span() if key else (token.start(), token.start())
    text = json.loads(token[0]) if kind == "string" else None
    return JsonValue(kind, token.start(), token.end(), key_start, key_end, text)


def value_at(value: JsonValue, *keys: str) -> JsonValue | None:
    for key in keys:
        if key not in value.members:
            return None
        value = value.members[key]
    return value


def text_at(value: JsonValue, key: str) -> str | None:
    member = value.members.get(key)
    return member.text if member else None


def content_of(data: bytes, value: JsonValue) -> str:
    """Return a string's text, or any other value in one spelling."""
    if value.text is not None:
        return value.text
    return json.dumps(json.loads(data[value.start : value.end]), ensure_ascii=False, sort_keys=True)


def quoted(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False).encode(errors="backslashreplace")
