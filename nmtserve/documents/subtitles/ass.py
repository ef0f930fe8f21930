"""Advanced SubStation Alpha, and the older SSA."""

import regex

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.encoding import decode
from nmtserve.documents.subtitles.cues import Cue, CueSyntax, read_cues
from nmtserve.documents.subtitles.srt import LINE, TIME, seconds

TAG = regex.compile(r"\{(?:\\(?P<starts>[ibus])1|\\(?P<ends>[ibus])0?|[^{}]*)\}")
SYNTAX = CueSyntax(
    TAG,
    regex.compile(r" *\\[Nn] *"),
    lambda text: text.replace("\\h", "\xa0"),
    lambda text: text.replace("\xa0", "\\h").replace("{", "(").replace("}", ")"),
    wraps_by_itself=True,
)
NOT_SPEECH = regex.compile(r"\{[^{}]*\\(?:p[1-9]|[kK][fo]?\d)")  # a drawing, or syllables that are timed for singing
USUAL_FIELDS = "layer start end style name marginl marginr marginv effect text".split()


def read_ass(data: bytes) -> Document:
    text, cues, names, has_events = decode(data), [], USUAL_FIELDS, False
    for number, line in enumerate(LINE.finditer(text), 1):
        kind, _, rest = line[1].partition(":")
        kind = kind.strip().lower()
        has_events |= kind == "[events]"
        if has_events and kind == "format":
            names = [name.strip().lower() for name in rest.split(",")]
        elif kind == "dialogue":
            fields = dict(zip(names, rest.split(",", len(names) - 1), strict=False))
            times = [fields.get(name, "").strip().removeprefix("-") for name in ("start", "end")]
            if "text" not in fields or not all(regex.fullmatch(TIME, time) for time in times):
                raise InvalidInput(f"Line {number} is not a whole line of dialogue.")
            if not NOT_SPEECH.search(fields["text"]):
                voice, end = f"{fields.get('style')},{fields.get('name')}", line.end(1)
                cues.append(Cue(end - len(fields["text"]), end, (seconds(times[0]), seconds(times[1])), voice, number))
    if not has_events:
        raise InvalidInput("It has no [Events] section, so it is not ASS.")
    return read_cues(text, cues, SYNTAX, "\\N")
