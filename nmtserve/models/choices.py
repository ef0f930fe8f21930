from pathlib import Path
from typing import NamedTuple


class Choices(NamedTuple):
    """What the user says about a model that is being added."""

    sources: tuple[str, ...] = ()  # BCP 47; none means all that the model's files name
    targets: tuple[str, ...] = ()
    quantization: str = "int8"
    wizard_config: Path | None = None
    confined: bool = False  # the configuration is a stranger's, and may name no file outside the model's folder
    pair: tuple[str, ...] = ()  # that the model was asked for by, and so its default
    allows_nonsense: bool = False

    def or_pair(self, source: str | None, target: str | None) -> "Choices":
        """With these languages where the user gave none."""
        return self._replace(
            sources=self.sources or ((source,) if source else ()), targets=self.targets or ((target,) if target else ())
        )
