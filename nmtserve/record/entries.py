"""Tells a catalogue's reader which translations are outdated, and records those of its result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.history import History, Item, Place, Verdict
from nmtserve.documents.digest import digest
from nmtserve.documents.document import warnings_of
from nmtserve.record.facts import UNKNOWN_SOURCE, EntryLine, ListLine, Mark, Past, Wording
from nmtserve.record.lists import rearrange
from nmtserve.record.reviews import review_of, review_of_removed
from nmtserve.record.sketches import sketch
from nmtserve.record.versions import Version

OTHER_LENGTH = "its list had another length than the source's, so it may belong to another item"


class FoundEntry(NamedTuple):
    """A translation that a reader has found in a catalogue."""

    place: Place
    source: str
    text: str
    state: str  # what a reviewer can change besides the text, such as `fuzzy`

    @property
    def text_digest(self) -> str:
        return digest(f"{self.text}\0{self.state}")


class FoundList(NamedTuple):
    """A list that a reader has found in a catalogue."""

    place: Place
    sources: Sequence[str]
    texts: Sequence[str]


class Listing(History):
    """A history that keeps every translation, and notes each translation and list that a reader asks about."""

    def __init__(self) -> None:
        self.translations: list[FoundEntry] = []
        self.lists: list[FoundList] = []

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        self.translations.append(FoundEntry(place, source, text, state))
        return Verdict.CURRENT

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        self.lists.append(FoundList(place, sources, texts))
        return super().arrange(place, sources, texts)


class Overwriting(History):
    """A history that keeps no translation."""

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        return Verdict.OUTDATED

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        return super().arrange(place, sources, [])


class RecordedHistory(History):
    """A history that answers a reader from the record, and then gives the record's lines for the result."""

    def __init__(self, name: str, past: Past, refreshes: bool) -> None:
        """`name` is the output's name in the record. With `refreshes`, all that no person wrote is outdated."""
        self._name = name
        self._past = past
        self._refreshes = refreshes

        # What the record says, by key. A merge can leave several marks or versions for one.
        self._marks: dict[str, list[Mark]] = defaultdict(list)
        for entry in past.entries:
            self._marks[entry.key].append(entry.mark)
        self._list_versions: dict[str, list[Version]] = defaultdict(list)
        for line in past.lists:
            self._list_versions[line.key].append(line.marks)
        self._container_keys = {container for key in self._marks for container in containers_of(key)}

        # What this run has learnt from the reader's questions.
        self.listing = Listing()
        self.needs_saving = False  # whether the record lacks something, or says two things of it
        self._consulted_keys: set[str] = set()
        self._kept_marks: dict[str, list[Mark]] = defaultdict(list)
        self._inherited_wordings: dict[str, tuple[str, ...]] = {}  # the names that pass to a new translation
        self._item_keys_by_person: set[str] = set()
        self._doubtful_list_keys: set[str] = set()
        self._replaced_wordings: list[Wording] = []
        self._removed_wordings: list[Wording] = []

    def knows(self, place: Place) -> bool:
        return place.key in self._marks

    def judge(self, place: Place, source: str, text: str, state: str = "", has_changed: bool = False) -> Verdict:
        translation = FoundEntry(place, source, text, state)
        self.listing.translations.append(translation)
        self._consulted_keys.add(place.former_key)

        mark = self._current_mark(translation)
        is_refreshed = self._refreshes and not mark.is_by_person
        is_outdated = has_changed or is_refreshed or mark.source_digest != digest(source)
        if not is_outdated:
            self._kept_marks[place.key].append(mark)
            return Verdict.CURRENT

        wording_names = self._inherited_wordings.get(place.key, ()) + mark.wordings
        if mark.is_by_person:
            wording = Wording(self._name, place.label, text)
            self._replaced_wordings.append(wording)
            wording_names += (wording.name,)
        self._inherited_wordings[place.key] = wording_names
        return Verdict.OUTDATED_AND_PERSONS if mark.is_by_person else Verdict.OUTDATED

    def _current_mark(self, translation: FoundEntry) -> Mark:
        """Return a mark that says who wrote the text as it now stands, and for which source."""
        source_digest = digest(translation.source)
        text_digest = translation.text_digest
        marks = self._marks.get(translation.place.former_key, [])
        if len(marks) != 1:
            self.needs_saving = True
        if not marks:
            return self._adopted_mark(translation.place, source_digest, text_digest)

        unedited = [mark for mark in marks if mark.text_digest == text_digest]
        if unedited:
            return max(unedited, key=lambda mark: (mark.source_digest == source_digest, mark.is_by_person))

        # An edit counts as a translation of the source at the last run.
        if any(mark.source_digest != source_digest for mark in marks):
            source_digest = UNKNOWN_SOURCE
        return Mark(source_digest, text_digest, is_by_person=True)

    def _adopted_mark(self, place: Place, source_digest: str, text_digest: str) -> Mark:
        """Take an unrecorded text for a person's, and for up to date unless it stands in something that has changed."""
        if place.former_key != place.key or place.key in self._container_keys:
            source_digest = UNKNOWN_SOURCE
        is_in_doubtful_list = not self._doubtful_list_keys.isdisjoint(containers_of(place.key))
        warnings = (OTHER_LENGTH,) if is_in_doubtful_list else ()
        return Mark(source_digest, text_digest, is_by_person=True, warnings=warnings)

    def arrange(self, place: Place, sources: Sequence[str], texts: Sequence[str]) -> tuple[list[Item], list[int]]:
        items_by_index, trailing = self.listing.arrange(place, sources, texts)
        self._consulted_keys.add(place.former_key)
        versions = self._list_versions.get(place.former_key, [])
        if len(versions) != 1:
            self.needs_saving = True

        if not versions:  # the list is adopted
            self._item_keys_by_person.update(item.place.key for item in items_by_index if item.position is not None)
            if len(sources) != len(texts):
                self._doubtful_list_keys.add(place.key)
            return items_by_index, trailing

        if len(texts) >= len(sources) and have_sources(versions, sources):
            # The source is as it was, so each text stands where people want it.
            for item, mark, text in zip(items_by_index, versions[0], texts, strict=False):
                if mark.is_by_person or mark.text_digest != digest(text):
                    self._item_keys_by_person.add(item.place.key)
            return items_by_index, trailing

        self.needs_saving = True
        result = rearrange(place, sources=sources, texts=texts, versions=versions, files=self._past.files)
        self._item_keys_by_person.update(result.keys_by_person)
        for position in result.dropped:
            self._removed_wordings.append(Wording(self._name, f"{place.label}[{position}]", texts[position]))
        return result.items, result.trailing

    def recorded(self, listing: Listing, catalogue: Catalogue) -> tuple[Past, list[str]]:
        """Return the record's lines for the result that `listing` has seen, and what needs review in it."""
        past = Past(wordings=[*self._past.wordings, *self._replaced_wordings, *self._removed_wordings])
        wording_texts = {wording.name: wording.text for wording in past.wordings}
        reviews = [review_of_removed(wording) for wording in self._removed_wordings]

        for translation in listing.translations:
            mark = self._final_mark(translation, catalogue)
            past.entries.append(EntryLine(self._name, translation.place.key, mark))
            if review := review_of(mark, wording_texts):
                reviews.append(f"{translation.place.label}: {review}")
        for found_list in listing.lists:
            marks = tuple(self._final_item_marks(found_list))
            past.lists.append(ListLine(self._name, found_list.place.key, marks))

        self._carry_over_unused_lines(past)
        return past, reviews

    def _final_mark(self, translation: FoundEntry, catalogue: Catalogue) -> Mark:
        """Return the mark that the translation had if it was kept, or else a new one."""
        key = translation.place.key
        text_digest = translation.text_digest
        kept_marks = self._kept_marks.get(key, [])
        for mark in kept_marks:
            if mark.text_digest == text_digest:
                return mark

        messages = catalogue.messages.get(key, [])
        return Mark(
            source_digest=digest(translation.source),
            text_digest=text_digest,
            is_by_person=any(mark.is_by_person for mark in kept_marks),  # as in a plural that has got a further form
            warnings=warnings_of(kind for message in messages for kind in message.warnings),
            wordings=tuple(dict.fromkeys(self._inherited_wordings.get(key, ()))),
        )

    def _final_item_marks(self, found_list: FoundList) -> Iterator[Mark]:
        for index, (source, text) in enumerate(zip(found_list.sources, found_list.texts, strict=False)):
            key = found_list.place.item(index, source).key
            is_replaced = key in self._inherited_wordings and key not in self._kept_marks
            yield Mark(
                source_digest=digest(source),
                text_digest=digest(text),
                sketch=sketch(text),
                is_by_person=key in self._item_keys_by_person and not is_replaced,
            )

    def _carry_over_unused_lines(self, past: Past) -> None:
        """Add the old lines of entries that the source no longer has. They stay in the output, and may be needed again.

        That does not hold for the items of a list that has been written anew.
        """
        list_keys = {line.key for line in past.lists}
        settled_keys = self._consulted_keys | list_keys | {line.key for line in past.entries}
        old_lines: list[EntryLine | ListLine] = [*self._past.entries, *self._past.lists]
        for line in old_lines:
            if line.key not in settled_keys and list_keys.isdisjoint(containers_of(line.key)):
                past.add(line)


def have_sources(versions: Sequence[Version], sources: Sequence[str]) -> bool:
    """Return whether every version of a list was made from exactly these sources."""
    digests = [digest(source) for source in sources]
    return all([mark.source_digest for mark in version] == digests for version in versions)


def containers_of(key: str) -> list[str]:
    """Return the keys of the objects and lists that the key's entry stands in: "" and "/a" for "/a/b"."""
    steps = key.split("/")
    return ["/".join(steps[:count]) for count in range(1, len(steps))]
