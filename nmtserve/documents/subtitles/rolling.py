"""Rolling captions show a line in several cues, as it moves up the screen. It is said, and translated, only once."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from nmtserve.documents.inline import plain_text
from nmtserve.documents.subtitles.cues import LONGEST_PAUSE, Cue
from nmtserve.documents.subtitles.turns import Turn, TurnReader

MOST_LINES = 8  # that a cue repeats; television rolls up to four


def spoken_turns(reader: TurnReader, cues: Sequence[Cue]) -> Iterator[Turn]:
    """Yield the turns of the cues. Where they roll, each line is a turn, and its later showings are its `repeats`."""
    lines_by_cue = [list(reader.turns_of(cue, by_line=True)) for cue in cues]
    repeated_counts = [0, *(count_repeated(before, after) for before, after in pairwise(lines_by_cue)), 0]

    on_screen: list[Turn] = []  # each line as it was first shown
    for index, (cue, lines) in enumerate(zip(cues, lines_by_cue, strict=True)):
        repeated_count = repeated_counts[index]
        is_rolling = repeated_count or repeated_counts[index + 1]
        if not is_rolling:
            yield from reader.turns_of(cue)
            continue

        staying = on_screen[len(on_screen) - repeated_count :]
        for first_showing, repeat in zip(staying, lines, strict=False):
            first_showing.repeats.append(repeat)
        new_lines = lines[repeated_count:]
        yield from new_lines
        on_screen = staying + new_lines


def count_repeated(before: Sequence[Turn], after: Sequence[Turn]) -> int:
    """Return how many of a cue's first lines are the last lines of the cue before it."""
    if not before or not after or after[0].cue.start_time - before[0].cue.end_time >= LONGEST_PAUSE:
        return 0
    last_lines = [plain_text(line.pieces).split() for line in before[-MOST_LINES:]]
    first_lines = [plain_text(line.pieces).split() for line in after[:MOST_LINES]]
    counts = range(min(len(last_lines), len(first_lines)), 0, -1)
    return next((count for count in counts if last_lines[-count:] == first_lines[:count]), 0)
