"""Reading the JSON files that come with a model, many of which are optional."""

from pathlib import Path
from typing import Any

import msgspec

from nmtserve.contract.errors import InvalidInput


def read_json(path: Path, shape: Any = dict[str, Any]) -> Any:
    """Return the file's value, checked against the type `shape`. A missing file reads as an empty object."""
    exists = path.exists()
    try:
        text = path.read_text(encoding="utf-8-sig") if exists else "{}"
        return msgspec.json.decode(text, type=shape)
    except (ValueError, msgspec.MsgspecError) as error:
        problem = f"invalid: {error}" if exists else "missing."
        raise InvalidInput(f"{path.name} is {problem}") from None
