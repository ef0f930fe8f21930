"""Reads the JSON that clients send."""

import codecs
import gc
from typing import Any

import msgspec

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput


def read_object(data: bytes, what: str) -> dict[str, Any]:
    """Parse a JSON object that is not nested too deep. `what` names the input in error messages."""
    if not data.strip():
        raise InvalidInput(f"{what} is missing.")
    value = parse(data, what)
    if not isinstance(value, dict):
        raise InvalidInput(f"{what} is not a JSON object.")
    brackets = data.count(b"[") + data.count(b"{")
    if brackets > limits.JSON_DEPTH and is_too_deep(value):
        raise too_deep_error(what)
    return value


def parse(data: bytes, what: str) -> Any:
    was_collecting = gc.isenabled()
    gc.disable()  # with millions of lists, its passes would take seconds, in which no other thread runs
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{what} is not valid JSON in UTF-8: {error}") from None
    except RecursionError:
        raise too_deep_error(what) from None
    finally:
        if was_collecting:
            gc.enable()


def is_too_deep(value: dict[str, Any]) -> bool:
    """Walk down a level at a time, and return whether any object or array lies beyond the limit."""
    containers: list[Any] = [value]
    for _ in range(limits.JSON_DEPTH):
        nested = []
        for container in containers:
            children = container.values() if type(container) is dict else container
            for child in children:
                if type(child) in (dict, list):
                    nested.append(child)
        if not nested:
            return False
        containers = nested
    return True


def too_deep_error(what: str) -> InvalidInput:
    return InvalidInput(f"{what} is nested more than {limits.JSON_DEPTH} levels deep.")


def validate[T](value: Any, schema: type[T], what: str, *, strict: bool = True) -> T:
    """Convert a parsed value to the schema's type.

    Without `strict`, numbers and booleans may be strings, as in a form.
    """
    try:
        return msgspec.convert(value, schema, strict=strict)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"{what} is invalid: {error}") from None
