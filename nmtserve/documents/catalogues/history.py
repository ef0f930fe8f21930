"""What a catalogue's reader asks about the translations that it finds in an existing output."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from nmtserve.documents.digest import digest


class Place(NamedTuple):
    """Where a translation stands in its catalogue."""

    label: str = ""  # for people
    key: str = ""  # for the record, as a JSON pointer
    former_key: str = ""  # under which the last run knew it

    def member(self, name: str, label: str | None = None) -> "Place":
        """Return the place of a named part of this one. Its label is the name, unless one is given."""
        step = "/" + name.replace("~", "~0").replace("/", "~1")
        labels = self.label, name if label is None else label
        return Place(".".join(filter(None, labels)), self.key + step, self.former_key + step)

    def item(self, index: int, source: str, former_digest: str | None = None) -> "Place":
        """Return the place of a list's item. It is known by its source, as its index may change."""
        source_digest = digest(source)
        former_key = f"{self.former_key}/{former_digest or source_digest}"
        return Place(f"{self.label}[{index}]", f"{self.key}/{source_digest}", former_key)


class Verdict(Enum):
    """What becomes of an existing translation."""

    CURRENT = auto()  # it stays
    OUTDATED = auto()  # it is replaced
    OUTDATED_AND_PERSONS = auto()  # it is replaced, and must be kept somewhere as a person wrote it


class Item(NamedTuple):
    """An item of the source's list."""

    place: Place
    position: int | None  # of its translation in the output's list, if that has one


class History:
    """A history without any earlier run: each translation is taken for a person's, and of the present source."""

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        """Decide what becomes of a translation.

        `state` is what a reviewer can change besides its text. With `has_changed`, the file itself shows that it was
        made from another source.
        """
        return Verdict.OUTDATED_AND_PERSONS if has_changed else Verdict.CURRENT

    def is_current(self, place: Place, source: str, text: str) -> bool:
        return self.judge(place, source, text) is Verdict.CURRENT

    def knows(self, place: Place) -> bool:
        """Return whether an earlier run saw a translation there."""
        return False

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        """Return an item for each source of a list, and the indexes of further texts that stay at its end."""
        items = [
            Item(place.item(index, source), index if index < len(texts) else None)
            for index, source in enumerate(sources)
        ]
        return items, list(range(len(sources), len(texts)))
