"""Which waiting sentences make the next batch."""

from nmtserve.engine.lane import Lane, QueuedJob

# Below this share of the budget, a batch costs nearly as much as a smaller one, so it is not worth sharing out.
SMALLEST_SHARE = 1 / 16


def take_batch(lane: Lane, batch_tokens: int, free_replicas: int) -> list[QueuedJob]:
    """The sentence whose turn it is, and the nearest lengths from all requests. Options apply to a whole batch."""
    if (first := lane.first()) is None:
        return []
    share = max(lane.tokens / free_replicas * 1.2, batch_tokens * SMALLEST_SHARE)
    budget = min(batch_tokens, share) / first.breadth

    batch, longest, most = [first], first.length, first.ticket.max_batch_size or len(lane.unanswered)
    for entry in lane.nearest(first):
        longest = max(longest, entry.length)
        if len(batch) >= most or longest * (len(batch) + 1) > budget:
            break
        cap = entry.ticket.max_batch_size or most
        if cap > len(batch):
            batch.append(entry)
            most = min(most, cap)
    lane.start(*batch)
    return batch


def padded_tokens(batch: list[QueuedJob]) -> int:
    return len(batch) * batch[0].breadth * max(entry.length for entry in batch)
