"""What a catalogue's reader asks about the translations that it finds in an existing output."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from nmtserve.documents.digest import digest


class Place(NamedTuple):
    """Where a translation stands in its catalogue."""

    label: str = ""  # for people
    key: str = ""  # for the record
    former_key: str = ""  # under which the last run knew it

    def member(self, name: str, label: str | None = None) -> "Place":
        step = "/" + name.replace("~", "~0").replace("/", "~1")
        joined_label = ".".join(filter(None, (self.label, name if label is None else label)))
        return Place(joined_label, self.key + step, self.former_key + step)

    def item(self, index: int, source: str, former_digest: str | None = None) -> "Place":
        """An item of a list is known by its source, as its index may change."""
        source_digest = digest(source)
        former_key = f"{self.former_key}/{former_digest or source_digest}"
        return Place(f"{self.label}[{index}]", f"{self.key}/{source_digest}", former_key)


class Verdict(Enum):
    CURRENT = auto()
    OUTDATED = auto()
    OUTDATED_AND_PERSONS = auto()  # so it must be kept somewhere


class Item(NamedTuple):
    place: Place
    position: int | None  # of its translation in the output's list, if that has one


class History:
    """This one knows of no earlier run, so it takes every translation for a person's, and of the present source."""

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        """`state` is what a reviewer can change besides the text. With `has_changed`, the file shows another source."""
        return Verdict.OUTDATED_AND_PERSONS if has_changed else Verdict.CURRENT

    def is_current(self, place: Place, source: str, text: str) -> bool:
        return self.judge(place, source, text) is Verdict.CURRENT

    def knows(self, place: Place) -> bool:
        return False

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        """Return an item for each source of a list, and the indexes of further texts that stay at its end."""
        items = [
            Item(place.item(index, source), index if index < len(texts) else None)
            for index, source in enumerate(sources)
        ]
        return items, [*range(len(sources), len(texts))]
