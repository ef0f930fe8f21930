"""A diff of two sequences. It finds whether each item has stayed, moved, changed in its place, or gone."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq, Levenshtein, Postfix

# Both limit the number of old items times the number of new ones.
MAX_LCS_BITS = 1 << 30
MAX_TABLE_CELLS = 250_000

Similarity = Callable[[int, int], float]  # of an old and a new item, by their indexes; 0 or more


class Pairs(NamedTuple):
    """The result of a diff. Each part maps the index of a new item to that of the old one."""

    stayed: dict[int, int]
    moved: dict[int, int]
    changed: dict[int, int]

    @property
    def equal(self) -> dict[int, int]:
        return self.stayed | self.moved

    @property
    def all(self) -> dict[int, int]:
        return self.stayed | self.moved | self.changed


class Hunk(NamedTuple):
    """The indexes of the items that differ between two equal runs. Either side may be empty."""

    old: range
    new: range


def pair(old: Sequence[Hashable], new: Sequence[Hashable], similarity: Similarity | None = None) -> Pairs:
    """Pair the new items with old ones. Without a similarity, only equal items are paired."""
    stayed: dict[int, int] = {}
    hunks = []
    old_end = new_end = 0
    for old_start, new_start, size in equal_runs(old, new):
        hunks.append(Hunk(old=range(old_end, old_start), new=range(new_end, new_start)))
        old_end = old_start + size
        new_end = new_start + size
        stayed.update(zip(range(new_start, new_end), range(old_start, old_end), strict=True))

    moved = pair_moved(old, new, hunks)
    changed = pair_changed(hunks, moved, similarity) if similarity else {}
    return Pairs(stayed, moved, changed)


def equal_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int, int]]:
    """Yield each run of equal items as (old start, new start, size). The last ends both sequences, and may be empty."""
    suffix_size = Postfix.similarity(old, new)
    old = old[: len(old) - suffix_size]
    new = new[: len(new) - suffix_size]

    # The longest common subsequence finds the most, but needs one bit for each pair of items.
    metric = LCSseq if len(old) * len(new) <= MAX_LCS_BITS else Levenshtein
    *runs, _sentinel = metric.editops(old, new).as_matching_blocks()
    for run in runs:
        yield run.a, run.b, run.size
    yield len(old), len(new), suffix_size


def pair_moved(old: Sequence[Hashable], new: Sequence[Hashable], hunks: list[Hunk]) -> dict[int, int]:
    """Pair each new item of a hunk with the first equal old item that is still free, in any hunk."""
    free_indexes: dict[Hashable, deque[int]] = defaultdict(deque)
    for hunk in hunks:
        for old_index in hunk.old:
            free_indexes[old[old_index]].append(old_index)

    moved = {}
    for hunk in hunks:
        for new_index in hunk.new:
            if candidates := free_indexes.get(new[new_index]):
                moved[new_index] = candidates.popleft()
    return moved


def pair_changed(hunks: list[Hunk], moved: dict[int, int], similarity: Similarity) -> dict[int, int]:
    """Pair the items that have not moved, within each hunk."""
    moved_old_indexes = set(moved.values())
    changed: dict[int, int] = {}
    for hunk in hunks:
        old_indexes = [index for index in hunk.old if index not in moved_old_indexes]
        new_indexes = [index for index in hunk.new if index not in moved]
        changed.update(align(old_indexes, new_indexes, similarity))
    return changed


def align(old: list[int], new: list[int], similarity: Similarity) -> Iterator[tuple[int, int]]:
    """Yield the (new, old) pairs of indexes that keep their order and score most. Each scores 1 plus its similarity."""
    if not old or not new:
        return
    if len(old) * len(new) > MAX_TABLE_CELLS:
        old_half = len(old) // 2
        new_half = len(new) // 2
        yield from align(old[:old_half], new[:new_half], similarity)
        yield from align(old[old_half:], new[new_half:], similarity)
        return

    # best[row][column] is the score of old[row:] with new[column:].
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for row in reversed(range(len(old))):
        for column in reversed(range(len(new))):
            score_if_paired = 1 + similarity(old[row], new[column]) + best[row + 1][column + 1]
            best[row][column] = max(score_if_paired, best[row + 1][column], best[row][column + 1])

    row = column = 0
    while row < len(old) and column < len(new):
        score_if_paired = 1 + similarity(old[row], new[column]) + best[row + 1][column + 1]
        if best[row][column] == score_if_paired:
            yield new[column], old[row]
            row += 1
            column += 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
