"""Each free replica takes a batch. Only the decoding runs in threads."""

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
from nmtserve.engine.lane import QueuedJob
from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.numbering import Numbering, Outcome
from nmtserve.engine.protocol import PendingJobs

CPU_BATCH_TOKENS = 1024
LONE_WEIGHTS_BYTES = 300_000_000  # those threads need a second copy of the weights
RETURN_SECONDS = 0.05  # a client that sends one sentence after another is back by then
DOUBT_THRESHOLD = 0.4  # for a language that the config has none for


@dataclass(eq=False)
class RunningBatch:
    bulk: bool
    entries: list[QueuedJob]
    started: float = field(default_factory=time.monotonic)


class CTranslate2Engine:
    """There is one replica more than there are cores, so a small request starts at once beside a bulk job.

    The bulk lane then gives up a core for each small batch, but never its last.
    """

    name = "ctranslate2"
    screened_pairs: frozenset[tuple[str, str]] = frozenset()
    failure: Exception | None = None

    def __init__(self, config: ModelConfig, weights: Path, device: Device, numbering: Numbering, trial: Job) -> None:
        self._numbering = numbering
        self._replicas = device.replicas
        self.decoder = Decoder(weights, device, lone_threads(config, weights, device))
        self.decoder.warm_up(trial)
        self.compute_type = self.decoder.compute_type
        self.batch_tokens = CPU_BATCH_TOKENS
        if device.kind == "cuda":
            with closing(Gpu(device.gpu)) as gpu:
                free = gpu.free_memory()
            self.batch_tokens = gpu_memory.batch_tokens_for(
                ModelFile(weights), self.compute_type, free, self._replicas + 1
            )
        self._doubt_thresholds = config.doubt_thresholds
        self._running: set[RunningBatch] = set()
        self._threads = ThreadPoolExecutor(device.replicas + 1)
        self._small_finished = 0.0

    def doubt_threshold(self, target: str) -> float:
        """Its quick search is greedy."""
        return self._doubt_thresholds.get(target, self._doubt_thresholds.get(ANY_TARGET, DOUBT_THRESHOLD))

    def take(self, work: PendingJobs) -> None:
        for bulk, lane in ((False, work.small), (True, work.bulk)):
            while (free := self._free_replicas(bulk)) > 0 and (entries := take_batch(lane, self.batch_tokens, free)):
                alone = not (self._running or work.small.first() or work.bulk.first())
                batch = RunningBatch(bulk, entries)
                work.statistics.batches.append((len(entries), batch.started - min(entry.since for entry in entries)))
                self._running.add(batch)
                outcomes = asyncio.get_running_loop().run_in_executor(self._threads, self._run, entries, alone)
                outcomes.add_done_callback(partial(self._finish, work, batch))

    def drop(self, entry: QueuedJob) -> None:
        """A batch that has started runs to its end."""

    def longest_running(self) -> float:
        return max((time.monotonic() - batch.started for batch in self._running), default=0.0)

    def close(self) -> None:
        self._threads.shutdown()

    def _free_replicas(self, for_bulk: bool) -> int:
        bulk = sum(batch.bulk for batch in self._running)
        small = len(self._running) - bulk
        if not for_bulk:
            return min(self._replicas, self._replicas + 1 - bulk) - small
        small_is_due = time.monotonic() - self._small_finished < RETURN_SECONDS
        return max(self._replicas - max(small, small_is_due), 1) - bulk

    def _run(self, entries: list[QueuedJob], alone: bool = False) -> Sequence[Outcome]:
        """A batch that fails is halved: it may be too large, or hold a bad sentence that must harm no other."""
        try:
            answers = self.decoder.decode([self._numbering.spell_job(entry.job) for entry in entries], alone)
            return [[*map(self._numbering.number_result, hypotheses)] for hypotheses in answers]
        except Exception as error:
            if len(entries) == 1:
                return [error]
            if isinstance(error, MemoryError) or "out of memory" in str(error):
                self.batch_tokens = min(self.batch_tokens, max(padded_tokens(entries) // 2, gpu_memory.FEWEST_TOKENS))
        middle = len(entries) // 2
        return [*self._run(entries[:middle]), *self._run(entries[middle:])]

    def _finish(self, work: PendingJobs, batch: RunningBatch, outcomes: asyncio.Future[Sequence[Outcome]]) -> None:
        self._running.remove(batch)
        for entry, outcome in zip(batch.entries, outcomes.result(), strict=True):
            work.report(entry, outcome)
        loop = asyncio.get_running_loop()
        if not batch.bulk:
            self._small_finished = time.monotonic()
            loop.call_later(RETURN_SECONDS + 0.001, self.take, work)
        loop.call_soon(self.take, work)  # after the retries of this batch have joined the queue


def lone_threads(config: ModelConfig, weights: Path, device: Device) -> int:
    """For a batch that runs alone."""
    is_small = sum(file.stat().st_size for file in weights.iterdir()) <= LONE_WEIGHTS_BYTES
    return device.lone_threads if is_small or config.serving.lone_threads else 1
