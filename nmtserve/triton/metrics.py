"""The model's own metrics on Triton's metrics port. Triton's statistics miss answers that are sent late."""

from typing import Any

from nmtserve.engine.statistics import Statistics

# Each is named after a field of Statistics.
COUNTERS = {
    "requests": "Requests admitted.",
    "refused": "Requests refused because the queue was full.",
    "sentences": "Sentences of answered requests.",
    "retries": "Further attempts at sentences that the check doubted.",
    "warnings": "Faults that no retry could mend.",
    "cache_hits": "Attempts answered from the cache, or shared with an equal one in flight.",
}
BATCH_SIZE_BUCKETS = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0]
WAIT_SECONDS_BUCKETS = [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0]


class Metrics:
    """One model's counters and histograms.

    Use it from one thread only: Triton crashes when two update a metric at once.
    """

    def __init__(self, metric_family: Any, model: str) -> None:
        """`metric_family` is the class `pb_utils.MetricFamily`."""
        self._families: list[Any] = []  # a metric dies with its family

        def metric(name: str, description: str, kind: Any, **options: Any) -> Any:
            family = metric_family(name=f"nmtserve_model_{name}", description=description, kind=kind)
            self._families.append(family)
            return family.Metric(labels={"model": model}, **options)

        def histogram(name: str, description: str, buckets: list[float]) -> Any:
            return metric(name, description, metric_family.HISTOGRAM, buckets=buckets)

        self._counters = {
            name: metric(f"{name}_total", description, metric_family.COUNTER) for name, description in COUNTERS.items()
        }
        self._batch_size = histogram("batch_size", "Sentences in a batch.", BATCH_SIZE_BUCKETS)
        self._queue_wait = histogram(
            "queue_wait_seconds", "The longest wait among a batch's sentences.", WAIT_SECONDS_BUCKETS
        )

    def publish(self, statistics: Statistics) -> None:
        """Add the statistics to the metrics, and reset them."""
        for name, counter in self._counters.items():
            if count := getattr(statistics, name):
                counter.increment(count)
                setattr(statistics, name, 0)
        while statistics.batches:
            size, wait = statistics.batches.pop()
            self._batch_size.observe(size)
            self._queue_wait.observe(wait)
