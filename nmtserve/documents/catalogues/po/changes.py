"""What a PO entry takes over from the one that it replaces."""

from difflib import get_close_matches

from nmtserve.documents.catalogues.history import History, Place
from nmtserve.documents.catalogues.po.syntax import HEADER_KEY, Key, PoEntry, source_lines
from nmtserve.documents.digest import digest

MOST_COMPARISONS = 100_000
COMPARED_CHARACTERS = 400
LABEL_CHARACTERS = 50
OUR_NOTE = "# nmtserve: "
TOOLS_COMMENTS = "#.", "#:", "#,", "#|", "#~"  # any other is a translator's


def place_of(entry: PoEntry) -> Place:
    return Place().member(digest(repr(entry.key)), label=repr(entry.text[:LABEL_CHARACTERS]))


def former_entries(history: History, wanted: dict[Key, PoEntry], present: dict[Key, PoEntry]) -> dict[Key, PoEntry]:
    """Return the output's entry for each msgid that was reworded: it has left the source, and is like a new one."""
    new_keys = [key for key in wanted if key not in present]
    gone = {
        compared_text(key): entry
        for key, entry in present.items()
        if key not in wanted and key != HEADER_KEY and not entry.is_obsolete and history.knows(place_of(entry))
    }
    if len(new_keys) * len(gone) > MOST_COMPARISONS:
        return {}
    formers = {}
    for key in new_keys:
        if closest := get_close_matches(compared_text(key), gone, n=1):
            formers[key] = gone.pop(closest[0])
    return formers


def compared_text(key: Key) -> str:
    context, text = key
    return f"{context or ''} {text}"[:COMPARED_CHARACTERS]


def comment_lines(source: PoEntry, old: PoEntry, note: str | None) -> list[str]:
    """Return the comments and flags of both entries. A new translation has a `note`, if only an empty one."""
    translators_lines = [line for line in old.comments if not line.startswith((*TOOLS_COMMENTS, OUR_NOTE))]
    if note:
        translators_lines.append(f"# {note}")

    extracted = old.comments_starting("#.")
    extracted += [line for line in source.comments_starting("#.") if line not in old.comments]
    references = source.comments_starting("#:") or old.comments_starting("#:")

    flags = [] if note is None else ["fuzzy"]
    flags += old.flags
    flags += [flag for flag in source.flags if flag != "fuzzy"]
    flag_lines = [f"#, {', '.join(dict.fromkeys(flags))}"] if flags else []

    if old.has_source_of(source):
        previous_source = old.comments_starting("#|")
        previous_source += [line.replace("#~|", "#|", 1) for line in old.comments_starting("#~|")]
    else:
        previous_source = [f"#| {line}" for line in source_lines(old.context, old.text, old.plural)]
    return [*translators_lines, *extracted, *references, *flag_lines, *previous_source]
