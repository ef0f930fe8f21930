from pathlib import Path
from typing import Any

import msgspec

from nmtserve.contract.errors import InvalidInput


def read_json(path: Path, shape: Any = dict[str, Any]) -> Any:
    """The file's value, checked against the type `shape`. A missing file reads as an empty object."""
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig") if path.exists() else "{}", type=shape)
    except (ValueError, msgspec.MsgspecError) as error:
        raise InvalidInput(f"{path.name} is {'invalid: ' + str(error) if path.exists() else 'missing.'}") from None
