"""Tells a catalogue's reader which translations are outdated, and records those of its result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.history import History, Item, Place, Verdict
from nmtserve.documents.digest import digest
from nmtserve.documents.document import warnings_of
from nmtserve.record.facts import EntryLine, ListLine, Mark, Past, Wording, review_of, review_of_removed, sketch
from nmtserve.record.finding import ADDED, UNKNOWN_SOURCE, are_doubtful, find, likeness_of
from nmtserve.record.pairing import pair

OTHER_LENGTH = "its list had another length than the source's, so it may belong to another item"


class FoundEntry(NamedTuple):
    place: Place
    source: str
    text: str
    state: str

    @property
    def text_digest(self) -> str:
        return digest(f"{self.text}\0{self.state}")


class Listing(History):
    """Notes each translation and each list that a reader comes upon."""

    def __init__(self) -> None:
        self.translations: list[FoundEntry] = []
        self.lists: list[tuple[Place, Sequence[str], Sequence[str]]] = []

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        self.translations.append(FoundEntry(place, source, text, state))
        return Verdict.CURRENT

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        self.lists.append((place, sources, texts))
        return super().arrange(place, sources, texts)


class Overwriting(History):
    """Keeps no translation."""

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        return Verdict.OUTDATED

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        return super().arrange(place, sources, [])


class RecordedHistory(History):
    def __init__(self, name: str, past: Past, refreshes: bool) -> None:
        """`name` is the output's in the record. With `refreshes`, all that no person wrote is outdated."""
        self._name, self._past, self._refreshes = name, past, refreshes
        self._marks: dict[str, list[Mark]] = defaultdict(list)
        self._lists: dict[str, list[tuple[Mark, ...]]] = defaultdict(list)
        for entry in past.entries:
            self._marks[entry.key].append(entry.mark)
        for line in past.lists:
            self._lists[line.key].append(line.marks)
        self._containers = {container for key in self._marks for container in containers_of(key)}

        self.listing = Listing()  # of what it has been asked
        self.has_news = False  # whether the record lacks something, or says two things of it
        self._kept: dict[str, list[Mark]] = defaultdict(list)
        self._inherited: dict[str, tuple[str, ...]] = {}  # the wordings that pass to a new translation
        self._persons_items: set[str] = set()
        self._doubtful_lists: set[str] = set()
        self._consulted: set[str] = set()
        self._wordings: list[Wording] = []
        self._removed: list[Wording] = []

    def knows(self, place: Place) -> bool:
        return place.key in self._marks

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        self.listing.judge(place, source, text, state)
        self._consulted.add(place.former_key)
        mark = self._mark_of(self.listing.translations[-1])
        is_outdated = has_changed or mark.source != digest(source) or (self._refreshes and not mark.is_persons)
        if not is_outdated:
            self._kept[place.key].append(mark)
            return Verdict.CURRENT
        wordings = self._inherited.get(place.key, ()) + mark.wordings
        if mark.is_persons:
            self._wordings.append(wording := Wording(self._name, place.label, text))
            wordings += (wording.name,)
        self._inherited[place.key] = wordings
        return Verdict.OUTDATED_AND_PERSONS if mark.is_persons else Verdict.OUTDATED

    def _mark_of(self, translation: FoundEntry) -> Mark:
        """Return whose text it is, and of which source."""
        place, source, text = translation.place, digest(translation.source), translation.text_digest
        marks = self._marks.get(place.former_key, [])
        self.has_news |= len(marks) != 1
        if same_text := [mark for mark in marks if mark.text == text]:
            return max(same_text, key=lambda mark: (mark.source == source, mark.is_persons))
        if marks:
            is_present_source = all(mark.source == source for mark in marks)
        else:  # it is adopted, unless it stands in something that has changed
            is_present_source = place.former_key == place.key and place.key not in self._containers
        is_doubtful = not marks and not self._doubtful_lists.isdisjoint(containers_of(place.key))
        warnings = (OTHER_LENGTH,) if is_doubtful else ()
        return Mark(source if is_present_source else UNKNOWN_SOURCE, text, is_persons=True, warnings=warnings)

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        by_index, further = self.listing.arrange(place, sources, texts)
        self._consulted.add(place.former_key)
        versions, digests = self._lists.get(place.former_key, []), [digest(source) for source in sources]
        self.has_news |= len(versions) != 1
        if not versions:
            self._persons_items.update(item.place.key for item in by_index if item.position is not None)
            self._doubtful_lists.update([place.key] if len(sources) != len(texts) else [])
            return by_index, further
        if all([mark.source for mark in marks] == digests for marks in versions) and len(texts) >= len(sources):
            # The source is as it was, so each text stands where people want it.
            for item, mark, text in zip(by_index, versions[0], texts, strict=False):
                self._persons_items.update([item.place.key] if mark.is_persons or mark.text != digest(text) else [])
            return by_index, further
        return self._rearranged(place, sources, texts, versions)

    def _rearranged(
        self, place: Place, sources: Sequence[str], texts: Sequence[str], versions: list[tuple[Mark, ...]]
    ) -> tuple[list[Item], list[int]]:
        self.has_news = True
        everything = find(versions, texts, are_doubtful(versions, self._past.files))
        found = [item for item in everything if item.mark.source != ADDED and not item.mark.tangle]
        marks = [mark for mark, _ in found]
        formers = pair([mark.source for mark in marks], [*map(digest, sources)], likeness_of(marks, sources)).all
        items = []
        for number, source in enumerate(sources):
            mark, index = found[formers[number]] if number in formers else (None, None)
            items.append(item := Item(place.item(number, source, mark.source if mark else None), index))
            self._persons_items.update([item.place.key] if mark and mark.is_persons and index is not None else [])

        # Any other text would shift those after it. What people have added at the end can stay, if no item is new.
        further = range(max((index + 1 for _, index in found if index is not None), default=0), len(texts))
        further = further if len(sources) <= len(found) == len(versions[0]) else range(0)
        ours = {index for mark, index in found if not mark.is_persons}
        for index in sorted(set(range(len(texts))) - {item.position for item in items} - ours - set(further)):
            self._removed.append(Wording(self._name, f"{place.label}[{index}]", texts[index]))
        return items, [*further]

    def recorded(self, listing: Listing, catalogue: Catalogue) -> tuple[Past, list[str]]:
        """Return the lines for the result that `listing` has seen, and what needs review in it."""
        past = Past(wordings=[*self._past.wordings, *self._wordings, *self._removed])
        wordings = {wording.name: wording.text for wording in past.wordings}
        reviews = [review_of_removed(wording) for wording in self._removed]
        for translation in listing.translations:
            mark = self._final_mark(translation, catalogue)
            past.entries.append(EntryLine(self._name, translation.place.key, mark))
            if review := review_of(mark, wordings):
                reviews.append(f"{translation.place.label}: {review}")
        for place, sources, texts in listing.lists:
            past.lists.append(ListLine(self._name, place.key, tuple(self._item_marks(place, sources, texts))))

        # An entry that the source no longer has stays in the output, and may be needed again.
        lists = {line.key for line in past.lists}
        settled = self._consulted | lists | {line.key for line in past.entries}
        earlier: list[EntryLine | ListLine] = [*self._past.entries, *self._past.lists]
        for line in earlier:
            if line.key not in settled and lists.isdisjoint(containers_of(line.key)):
                past.add(line)
        return past, reviews

    def _final_mark(self, translation: FoundEntry, catalogue: Catalogue) -> Mark:
        key, text = translation.place.key, translation.text_digest
        kept = self._kept.get(key, [])
        if unchanged := [mark for mark in kept if mark.text == text]:
            return unchanged[0]
        return Mark(
            digest(translation.source),
            text,
            is_persons=any(mark.is_persons for mark in kept),  # as in a plural that has got a further form
            warnings=warnings_of(kind for message in catalogue.messages.get(key, []) for kind in message.warnings),
            wordings=tuple(dict.fromkeys(self._inherited.get(key, ()))),
        )

    def _item_marks(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> Iterator[Mark]:
        for index, (source, text) in enumerate(zip(sources, texts, strict=False)):
            key = place.item(index, source).key
            is_replaced = key in self._inherited and key not in self._kept
            yield Mark(
                digest(source), digest(text), sketch(text), is_persons=key in self._persons_items and not is_replaced
            )


def containers_of(key: str) -> list[str]:
    """Return the keys of the objects and lists that it stands in."""
    steps = key.split("/")
    return ["/".join(steps[:count]) for count in range(1, len(steps))]
