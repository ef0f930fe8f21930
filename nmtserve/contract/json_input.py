"""Reads the JSON that clients send."""

import codecs
import gc
from typing import Any

import msgspec

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput


def read_object(data: bytes, what: str) -> dict[str, Any]:
    """`what` names the input in error messages."""
    too_deep = InvalidInput(f"{what} is nested more than {limits.JSON_DEPTH} levels deep.")
    if not data.strip():
        raise InvalidInput(f"{what} is missing.")
    collects = gc.isenabled()
    gc.disable()  # with millions of lists, its passes would take seconds, in which no other thread runs
    try:
        value = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{what} is not valid JSON in UTF-8: {error}") from None
    except RecursionError:
        raise too_deep from None
    finally:
        if collects:
            gc.enable()
    if not isinstance(value, dict):
        raise InvalidInput(f"{what} is not a JSON object.")
    if data.count(b"[") + data.count(b"{") <= limits.JSON_DEPTH:
        return value
    level: list[Any] = [value]
    for _ in range(limits.JSON_DEPTH):
        items = (item for parent in level for item in (parent.values() if type(parent) is dict else parent))
        if not (level := [item for item in items if type(item) in (dict, list)]):
            return value
    raise too_deep


def validate[T](value: Any, schema: type[T], what: str, *, strict: bool = True) -> T:
    """Without `strict`, numbers and booleans may be strings, as in a form."""
    try:
        return msgspec.convert(value, schema, strict=strict)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"{what} is invalid: {error}") from None
