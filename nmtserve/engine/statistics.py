"""The counts behind a model's metrics."""

from dataclasses import dataclass, field


@dataclass
class Statistics:
    """What a model has done since these were last published."""

    requests: int = 0
    refused: int = 0
    sentences: int = 0
    retries: int = 0
    warnings: int = 0
    cache_hits: int = 0
    # For each batch: how many sentences it had, and the longest wait among them in seconds.
    batches: list[tuple[int, float]] = field(default_factory=list)
