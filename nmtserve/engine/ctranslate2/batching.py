"""Which waiting sentences make the next batch."""

from nmtserve.engine.lane import Lane, QueuedJob

# Below this share of the budget, a batch costs nearly as much as a smaller one, so it is not worth sharing out.
SMALLEST_SHARE = 1 / 16
PADDING_ALLOWANCE = 1.2  # a replica's share counts real tokens, and its batch padded ones


def take_batch(lane: Lane, batch_tokens: int, free_replicas: int) -> list[QueuedJob]:
    """Take the next batch out of the lane: the job whose turn it is, and the nearest in length from all requests.

    They have the same search, as CTranslate2's options apply to a whole batch.
    """
    first = lane.first()
    if first is None:
        return []
    even_share = lane.tokens / free_replicas * PADDING_ALLOWANCE
    share = max(even_share, batch_tokens * SMALLEST_SHARE)
    token_budget = min(batch_tokens, share) / first.beam_size

    batch = [first]
    longest = first.length
    max_size = first.ticket.max_batch_size or len(lane.unanswered)
    for entry in lane.nearest(first):
        longest = max(longest, entry.length)
        if len(batch) >= max_size or longest * (len(batch) + 1) > token_budget:
            break
        # A request's `max_batch_size` binds every batch that has one of its sentences.
        max_size_of_request = entry.ticket.max_batch_size or max_size
        if len(batch) < max_size_of_request:
            batch.append(entry)
            max_size = min(max_size, max_size_of_request)
    lane.start(*batch)
    return batch


def padded_tokens(batch: list[QueuedJob]) -> int:
    """Return what the batch takes of a budget: its source tokens with their padding, times the beam."""
    longest = max(entry.length for entry in batch)
    return len(batch) * longest * batch[0].beam_size
