"""Finds what has become of each item of a sequence: it has stayed, moved, changed in its place, or gone."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein, Postfix

MOST_BITS = 1 << 30
LARGEST_TABLE = 250_000  # of old by new items that are compared

Likeness = Callable[[int, int], float]  # of an old and a new item, by their indexes; 0 or more


class Pairs(NamedTuple):
    """Each has an old item's index by that of the new one."""

    stayed: dict[int, int]
    moved: dict[int, int]
    changed: dict[int, int]

    @property
    def equal(self) -> dict[int, int]:
        return self.stayed | self.moved

    @property
    def all(self) -> dict[int, int]:
        return self.stayed | self.moved | self.changed


def pair(old: Sequence[Hashable], new: Sequence[Hashable], likeness: Likeness | None = None) -> Pairs:
    """Without a likeness, only equal items are paired."""
    stayed: dict[int, int] = {}
    gaps: list[tuple[range, range]] = []
    old_end = new_end = 0
    for old_start, new_start, size in equal_runs(old, new):
        gaps.append((range(old_end, old_start), range(new_end, new_start)))
        old_end, new_end = old_start + size, new_start + size
        stayed.update(zip(range(new_start, new_end), range(old_start, old_end), strict=True))

    unpaired: dict[Hashable, deque[int]] = defaultdict(deque)
    for index in (index for old_gap, _ in gaps for index in old_gap):
        unpaired[old[index]].append(index)
    arrived = (index for _, new_gap in gaps for index in new_gap)
    moved = {index: unpaired[new[index]].popleft() for index in arrived if unpaired.get(new[index])}

    changed: dict[int, int] = {}
    taken = set(moved.values())
    for old_gap, new_gap in gaps:
        old_rest = [index for index in old_gap if index not in taken]
        new_rest = [index for index in new_gap if index not in moved]
        changed.update(pair_alike(old_rest, new_rest, likeness))
    return Pairs(stayed, moved, changed)


def equal_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, int]]:
    """Yield where each starts in both, and its size. The last one ends both sequences, and may be empty."""
    ending = Postfix.similarity(old, new)
    old, new = old[: len(old) - ending], new[: len(new) - ending]
    # The first finds the most, but needs one bit for each pair of items.
    metric = LCSseq if len(old) * len(new) <= MOST_BITS else Levenshtein
    for run in metric.editops(old, new).as_matching_blocks()[:-1]:
        yield run.a, run.b, run.size
    yield len(old), len(new), ending


def pair_alike(old: list[int], new: list[int], likeness: Likeness | None) -> Iterator[tuple[int, int]]:
    """Pair them in order, for the highest score. Each pair scores 1 and its likeness."""
    if not (old and new and likeness):
        return
    if len(old) * len(new) > LARGEST_TABLE:
        old_half, new_half = len(old) // 2, len(new) // 2
        yield from pair_alike(old[:old_half], new[:new_half], likeness)
        yield from pair_alike(old[old_half:], new[new_half:], likeness)
        return
    # best[row][column] is the score of old[row:] with new[column:].
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for row in reversed(range(len(old))):
        for column in reversed(range(len(new))):
            paired = 1 + likeness(old[row], new[column]) + best[row + 1][column + 1]
            best[row][column] = max(paired, best[row + 1][column], best[row][column + 1])
    row = column = 0
    while row < len(old) and column < len(new):
        if best[row][column] == 1 + likeness(old[row], new[column]) + best[row + 1][column + 1]:
            yield new[column], old[row]
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
