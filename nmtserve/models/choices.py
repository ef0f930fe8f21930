"""The options of `nmtserve add`, as the importers get them."""

from pathlib import Path
from typing import Literal, NamedTuple

type Side = Literal["source", "target"]


class RequestedPair(NamedTuple):
    """The languages that a model was asked for by, as in `nmtserve add de-en`."""

    source: str
    target: str


class Choices(NamedTuple):
    """What the user says about a model that is being added."""

    sources: tuple[str, ...] = ()  # BCP 47; none means all that the model's files name
    targets: tuple[str, ...] = ()
    quantization: str = "int8"
    wizard_config: Path | None = None
    confined: bool = False  # the configuration is a stranger's, and may name no file outside the model's folder
    pair: RequestedPair | None = None  # becomes the model's default
    allows_nonsense: bool = False

    def languages(self, side: Side) -> tuple[str, ...]:
        """Return the languages that the user gave with --source or --target."""
        return self.sources if side == "source" else self.targets

    def pair_languages(self, side: Side) -> tuple[str, ...]:
        """Return the requested pair's one language on that side, or nothing if no pair was requested."""
        if self.pair is None:
            return ()
        return (self.pair.source if side == "source" else self.pair.target,)

    def with_default_languages(self, source: str | None, target: str | None) -> "Choices":
        """Return the choices with these languages on each side where the user gave none."""
        choices = self
        if source and not self.sources:
            choices = choices._replace(sources=(source,))
        if target and not self.targets:
            choices = choices._replace(targets=(target,))
        return choices
