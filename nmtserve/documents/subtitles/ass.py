"""Advanced SubStation Alpha, and the older SSA."""

from collections.abc import Iterator

import regex

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.encoding import decode
from nmtserve.documents.subtitles.cues import LINE, SPACES_BEFORE_BREAK, TIME, Cue, CueSyntax, seconds
from nmtserve.documents.subtitles.sentences import read_cues

STYLE_ON = r"\\(?P<starts>[ibus])1"  # {\i1}
STYLE_OFF = r"\\(?P<ends>[ibus])0?"  # {\i0} or {\i}
OTHER_OVERRIDES = r"[^{}]*"  # {\pos(1,2)}
SYNTAX = CueSyntax(
    tag=regex.compile(rf"\{{(?:{STYLE_ON}|{STYLE_OFF}|{OTHER_OVERRIDES})\}}"),
    line_break=regex.compile(rf"{SPACES_BEFORE_BREAK}\\[Nn] *"),
    unescape=lambda text: text.replace("\\h", "\xa0"),
    escape=lambda text: text.replace("\xa0", "\\h").replace("{", "(").replace("}", ")"),
    wraps_by_itself=True,
)
# A drawing, {\p1}, or syllables that are timed for singing, {\k20}.
NOT_SPEECH = regex.compile(r"\{[^{}]*\\(?:p[1-9]|[kK][fo]?\d)")
USUAL_FIELDS = "layer start end style name marginl marginr marginv effect text".split()


def read_ass(data: bytes) -> Document:
    text = decode(data)
    return read_cues(text, list(cues_in(text)), SYNTAX, line_break="\\N")


def cues_in(text: str) -> Iterator[Cue]:
    """Yield a cue for each line of dialogue that is speech."""
    field_names = USUAL_FIELDS
    has_events = False
    for line_number, line in enumerate(LINE.finditer(text), 1):
        kind, _, values = line["text"].partition(":")
        kind = kind.strip().lower()
        if kind == "[events]":
            has_events = True
        elif kind == "format" and has_events:
            field_names = [name.strip().lower() for name in values.split(",")]
        elif kind == "dialogue":
            # The text comes last, and may have commas of its own.
            fields = dict(zip(field_names, values.split(",", len(field_names) - 1), strict=False))
            cue = cue_of(fields, line.end("text"), line_number)
            if not NOT_SPEECH.search(fields["text"]):
                yield cue
    if not has_events:
        raise InvalidInput("It has no [Events] section, so it is not ASS.")


def cue_of(fields: dict[str, str], line_end: int, line_number: int) -> Cue:
    start_time = fields.get("start", "").strip().removeprefix("-")
    end_time = fields.get("end", "").strip().removeprefix("-")
    if "text" not in fields or not regex.fullmatch(TIME, start_time) or not regex.fullmatch(TIME, end_time):
        raise InvalidInput(f"Line {line_number} is not a whole line of dialogue.")
    return Cue(
        start=line_end - len(fields["text"]),
        end=line_end,
        start_time=seconds(start_time),
        end_time=seconds(end_time),
        voice=f"{fields.get('style')},{fields.get('name')}",
        line_number=line_number,
    )
