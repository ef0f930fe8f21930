"""Schedules batches on CTranslate2's replicas. Only the decoding runs in threads; the rest is on the event loop."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nmtserve.config.model import ANY_TARGET, ModelConfig
from nmtserve.engine.ctranslate2 import gpu_memory
from nmtserve.engine.ctranslate2.batching import padded_tokens, take_batch
from nmtserve.engine.ctranslate2.decoder import Decoder
from nmtserve.engine.device import Device
from nmtserve.engine.driver import Gpu
from nmtserve.engine.jobs import Job
from nmtserve.engine.lane import Lane, QueuedJob
from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.numbering import Numbering, Outcome
from nmtserve.engine.protocol import PendingJobs

CPU_BATCH_TOKENS = 1024
MAX_WEIGHTS_BYTES_FOR_LONE_THREADS = 300_000_000  # those threads need a second copy of the weights
RETURN_SECONDS = 0.05  # a client that sends one sentence after another is back by then
TIMER_MARGIN_SECONDS = 0.001  # so that a timer does not fire just short of its time
DOUBT_THRESHOLD = 0.4  # for a language that the config has none for


@dataclass(eq=False)
class RunningBatch:
    """A batch that a thread is decoding."""

    bulk: bool
    entries: list[QueuedJob]
    started: float = field(default_factory=time.monotonic)


class CTranslate2Engine:
    """The engine in which each free replica takes a batch and decodes it to its end.

    There is one replica more than there are cores, so a small request starts at once beside a bulk job. The bulk lane
    then gives up a core for each small batch, but never its last.
    """

    name = "ctranslate2"
    screened_pairs: frozenset[tuple[str, str]] = frozenset()
    failure: Exception | None = None

    def __init__(self, config: ModelConfig, weights: Path, device: Device, numbering: Numbering, trial: Job) -> None:
        self._numbering = numbering
        self._doubt_thresholds = config.doubt_thresholds
        self._replicas = device.replicas
        self._replicas_with_spare = device.replicas + 1

        self.decoder = Decoder(weights, device, choose_lone_threads(config, weights, device))
        self.decoder.warm_up(trial)
        self.compute_type = self.decoder.compute_type
        self.batch_tokens = self._choose_batch_tokens(weights, device)

        self._running: set[RunningBatch] = set()
        self._threads = ThreadPoolExecutor(self._replicas_with_spare)
        self._last_small_batch_ended = 0.0

    def doubt_threshold(self, target: str) -> float:
        """Return the config's threshold, which is measured for greedy search: this engine's quick search."""
        default = self._doubt_thresholds.get(ANY_TARGET, DOUBT_THRESHOLD)
        return self._doubt_thresholds.get(target, default)

    def take(self, work: PendingJobs) -> None:
        self._start_batches(work, work.small, is_bulk=False)
        self._start_batches(work, work.bulk, is_bulk=True)

    def drop(self, entry: QueuedJob) -> None:
        """Do nothing, as a batch that has started runs to its end."""

    def longest_running(self) -> float:
        return max((time.monotonic() - batch.started for batch in self._running), default=0.0)

    def close(self) -> None:
        self._threads.shutdown()

    def _choose_batch_tokens(self, weights: Path, device: Device) -> int:
        """Return the budget of one batch. On a GPU it follows the memory that the loaded model has left free."""
        if device.kind != "cuda":
            return CPU_BATCH_TOKENS
        with closing(Gpu(device.gpu)) as gpu:
            free_bytes = gpu.free_memory()
        return gpu_memory.batch_tokens_for(
            ModelFile(weights), self.compute_type, free_bytes, batches=self._replicas_with_spare
        )

    def _start_batches(self, work: PendingJobs, lane: Lane, is_bulk: bool) -> None:
        """Start batches from the lane until it is empty or has no free replica."""
        while (free_replicas := self._free_replicas(is_bulk)) > 0:
            entries = take_batch(lane, self.batch_tokens, free_replicas)
            if not entries:
                return
            alone = not (self._running or work.small.first() or work.bulk.first())
            batch = RunningBatch(is_bulk, entries)
            self._running.add(batch)
            longest_wait = batch.started - min(entry.queued_at for entry in entries)
            work.statistics.batches.append((len(entries), longest_wait))

            outcomes = asyncio.get_running_loop().run_in_executor(self._threads, self._decode, entries, alone)
            outcomes.add_done_callback(partial(self._finish_batch, work, batch))

    def _free_replicas(self, for_bulk: bool) -> int:
        """Return how many more batches a lane may start."""
        bulk_batches = sum(1 for batch in self._running if batch.bulk)
        small_batches = len(self._running) - bulk_batches
        if not for_bulk:
            small_replicas = min(self._replicas, self._replicas_with_spare - bulk_batches)
            return small_replicas - small_batches

        kept_for_small = small_batches
        if time.monotonic() - self._last_small_batch_ended < RETURN_SECONDS:
            kept_for_small = max(small_batches, 1)  # its client is likely to come back
        bulk_replicas = max(self._replicas - kept_for_small, 1)
        return bulk_replicas - bulk_batches

    def _decode(self, entries: list[QueuedJob], alone: bool = False) -> Sequence[Outcome]:
        """Decode a batch, in one of the threads.

        A batch that fails is halved: it may be too large, or hold a bad sentence that must harm no other.
        """
        try:
            jobs = [self._numbering.spell_job(entry.job) for entry in entries]
            answers = self.decoder.decode(jobs, alone)
            return [list(map(self._numbering.number_result, hypotheses)) for hypotheses in answers]
        except Exception as error:
            if len(entries) == 1:
                return [error]
            if isinstance(error, MemoryError) or "out of memory" in str(error):
                smaller_budget = max(padded_tokens(entries) // 2, gpu_memory.FEWEST_TOKENS)
                self.batch_tokens = min(self.batch_tokens, smaller_budget)
        middle = len(entries) // 2
        return [*self._decode(entries[:middle]), *self._decode(entries[middle:])]

    def _finish_batch(
        self, work: PendingJobs, batch: RunningBatch, outcomes: asyncio.Future[Sequence[Outcome]]
    ) -> None:
        self._running.remove(batch)
        for entry, outcome in zip(batch.entries, outcomes.result(), strict=True):
            work.report(entry, outcome)

        loop = asyncio.get_running_loop()
        if not batch.bulk:
            self._last_small_batch_ended = time.monotonic()
            # If the client does not come back, the bulk lane gets the replica that was kept for it.
            loop.call_later(RETURN_SECONDS + TIMER_MARGIN_SECONDS, self.take, work)
        loop.call_soon(self.take, work)  # after the retries of this batch have joined the queue


def choose_lone_threads(config: ModelConfig, weights: Path, device: Device) -> int:
    """Return how many threads decode a batch that runs alone. A large model gets several only if its config says so."""
    weights_bytes = sum(file.stat().st_size for file in weights.iterdir())
    if weights_bytes <= MAX_WEIGHTS_BYTES_FOR_LONE_THREADS or config.serving.lone_threads:
        return device.lone_threads
    return 1
