from pathlib import Path
from typing import NamedTuple


class Choices(NamedTuple):
    """What the user says about a model that is being added."""

    sources: tuple[str, ...] = ()  # BCP 47; none means all that the model's files name
    targets: tuple[str, ...] = ()
    quantization: str = "int8"
    wizard_config: Path | None = None
