"""What a PO entry takes over from the one that it replaces."""

from difflib import get_close_matches

from nmtserve.documents.catalogues.history import History, Place
from nmtserve.documents.catalogues.po_syntax import HEADER, Key, Unit, source_lines
from nmtserve.documents.digest import digest

MOST_COMPARISONS = 100_000
COMPARED_CHARACTERS = 400
LABEL_CHARACTERS = 50
OUR_NOTE = "# nmtserve: "


def place_of(unit: Unit) -> Place:
    return Place().member(digest(repr(unit.key)), label=repr(unit.text[:LABEL_CHARACTERS]))


def former_entries(history: History, wanted: dict[Key, Unit], present: dict[Key, Unit]) -> dict[Key, Unit]:
    """Return the output's entry for each msgid that was reworded: it has left the source, and is like a new one."""
    new = [key for key in wanted if key not in present]
    gone = {
        compared(key): unit
        for key, unit in present.items()
        if key not in wanted and key != HEADER and not unit.is_obsolete and history.knows(place_of(unit))
    }
    formers = {}
    for key in new if len(new) * len(gone) <= MOST_COMPARISONS else ():
        for closest in get_close_matches(compared(key), gone, n=1):
            formers[key] = gone.pop(closest)
    return formers


def compared(key: Key) -> str:
    context, text = key
    return f"{context or ''} {text}"[:COMPARED_CHARACTERS]


def comment_lines(source: Unit, old: Unit, note: str | None) -> list[str]:
    """Return the comments and flags of both entries. There is a note, if only an empty one, for a new translation."""
    comments = [*old.comments, *(line for line in source.comments if line not in old.comments)]
    notes = [line for line in old.comments if line[1:2] not in (*".:,|~",) and not line.startswith(OUR_NOTE)]
    notes += [f"# {note}"] if note else []
    extracted = [line for line in comments if line.startswith("#.")]
    references = starting_with(source, "#:") or starting_with(old, "#:")
    flags = ["fuzzy"] * (note is not None) + old.flags + [flag for flag in source.flags if flag != "fuzzy"]
    flag_lines = [f"#, {', '.join(dict.fromkeys(flags))}"] if flags else []
    if (old.key, old.plural) != (source.key, source.plural):
        previous = [f"#| {line}" for line in source_lines(*old.key, old.plural)]
    else:
        previous = starting_with(old, "#|") + [f"#{line[2:]}" for line in starting_with(old, "#~|")]
    return [*notes, *extracted, *references, *flag_lines, *previous]


def starting_with(unit: Unit, prefix: str) -> list[str]:
    return [line for line in unit.comments if line.startswith(prefix)]
