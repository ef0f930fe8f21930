"""What an XLIFF unit says about its new translation: the warnings, and the wording that a person had before."""

from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.documents.catalogues.catalogue import Edit, Entry, space_before
from nmtserve.documents.catalogues.elements import child, content_of, removal, tags_of, with_attribute
from nmtserve.documents.part import Element, Part, escaped

WARNING, PREVIOUS = "nmtserve", "nmtserve:previous"  # who a note is from, or its category


class Earlier(NamedTuple):
    source: Element | None  # if the file still has it
    target: Element | None


def notes_of(unit: Element) -> list[Element]:
    return [element for element in (child(unit, "notes") or unit).children if element.name == "note"]


def notes_lacking(unit: Element, other: Element) -> list[Element]:
    """Return the unit's notes that the other does not have."""
    present = {note.text.strip() for note in notes_of(other)}
    return [note for note in notes_of(unit) if note.text.strip() not in present]


def annotations(
    part: Part, is_second: bool, unit: Element, entry: Entry, earlier: list[Earlier], new_notes: list[bytes]
) -> Iterator[Edit]:
    """Yield the changes to the notes of a unit that gets a new target."""
    prefix, kind = part.prefix(unit).decode(), "category" if is_second else "from"
    outdated = [note for note in notes_of(unit) if note.attributes.get(kind) == WARNING]

    def note(author: str, text: str) -> bytes:
        return f'<{prefix}note {kind}="{author}">'.encode() + escaped(text) + f"</{prefix}note>".encode()

    def added() -> list[bytes]:
        previous = [note(PREVIOUS, in_words(part, version)) for version in earlier if is_second]
        return [*new_notes, *previous, *([note(WARNING, entry.warnings)] if entry.warnings else [])]

    gap = space_before(part.data, unit.children[0].start)
    if not is_second:
        last_end = max(element.end for element in unit.children if element.name != "alt-trans")
        yield from (removal(part, element) for element in outdated)
        yield Edit(last_end, last_end, [lambda: b"".join(gap + text for text in added())])
        end = unit.children[-1].end
        yield Edit(end, end, [gap + alternative(part, prefix, version) for version in earlier])
        if unit.attributes.get("approved") == "yes":
            yield Edit(unit.start, unit.content_start, [with_attribute(tags_of(part, unit)[0], "approved", "no")])
    elif (notes := child(unit, "notes")) and len(notes.children) > len(outdated):
        yield from (removal(part, element) for element in outdated)
        last = notes.children[-1]
        yield Edit(last.end, last.end, [lambda: b"".join(space_before(part.data, last.start) + n for n in added())])
    else:  # the schema allows no empty <notes>
        yield from [removal(part, notes)] if notes else ()
        start = next(
            element.start for element in unit.children if element.name in ("originalData", "segment", "ignorable")
        )
        opening, closing = f"<{prefix}notes>".encode(), f"</{prefix}notes>".encode()
        yield Edit(start, start, [lambda: opening + b"".join(added()) + closing + gap if added() else b""])


def alternative(part: Part, prefix: str, version: Earlier) -> bytes:
    elements = [element for element in version if element and element.name != "seg-source"]
    content = b"".join(part.data[element.start : element.end] for element in elements)
    return f'<{prefix}alt-trans alttranstype="previous-version">'.encode() + content + f"</{prefix}alt-trans>".encode()


def in_words(part: Part, version: Earlier) -> str:
    """A note holds only text, so any inline codes are spelt out."""
    texts = [content_of(part, element) if element.children else element.text for element in version if element]
    return " → ".join(texts)
