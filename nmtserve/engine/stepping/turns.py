"""Which of a thread's sentences take part in its next steps."""

from nmtserve.engine.lane import Entry

BULK_BESIDE_SMALL = 2  # a step with so few takes little longer than one that only reads the weights


def choose_turns(entries: list[Entry]) -> list[list[Entry]]:
    """Given the oldest first. While there are small requests, most bulk sentences pause, but never all."""
    small = [entry for entry in entries if not entry.ticket.bulk]
    bulk = [entry for entry in entries if entry.ticket.bulk]
    first, left_out = within_limits(small + bulk[: max(len(small), BULK_BESIDE_SMALL)] if small else bulk)
    # A request with a low `max_batch_size` holds up no other: they take turns.
    second, _ = within_limits([entry for entry in left_out if entry.ticket is not first[0].ticket])
    return [turn for turn in (first, second) if turn]


def within_limits(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that can share a step under each one's `max_batch_size`, and the others."""
    chosen: list[Entry] = []
    others, most = [], len(entries)
    for entry in entries:
        if len(chosen) < (limit := min(most, entry.ticket.max_batch_size or most)):
            chosen.append(entry)
            most = limit
        else:
            others.append(entry)
    return chosen, others
