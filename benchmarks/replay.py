"""A model for Triton whose engine answers at once whatever the real one has answered before, and has no cache."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from nmtserve.engine.lane import QueuedJob
from nmtserve.engine.protocol import Engine, PendingJobs
from nmtserve.engine.queue import Queue
from nmtserve.translation.workers.pool import Pool
from nmtserve.triton import model

OFFLOAD_WORKERS = 3


class ReplayingEngine:
    """Wraps an engine, and answers from a recording each job that the engine has answered before."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recorded: dict[Hashable, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def take(self, work: PendingJobs) -> None:
        def record(entry: QueuedJob, outcome: Any) -> None:
            self._recorded[entry.job] = outcome
            work.report(entry, outcome)

        for lane in (work.small, work.bulk):
            while entry := lane.first():
                if entry.job not in self._recorded:
                    break
                lane.start(entry)
                work.report(entry, self._recorded[entry.job])
        self._engine.take(work._replace(report=record))


class TritonPythonModel(model.TritonPythonModel):
    """The usual model with that engine. Triton looks for a class of this name."""

    def initialize(self, args: dict[str, str]) -> None:
        super().initialize(args)
        # `overhead.py` finds the event loop's thread by this name.
        Path(f"/proc/self/task/{self._thread.native_id}/comm").write_text("loop")
        translator = self._translator
        translator.queue = Queue(ReplayingEngine(translator.engine), cache_bytes=0, statistics=translator.statistics)
        if os.environ.get("REPLAY_OFFLOAD"):
            translator.workers = Pool(translator.context, translator.setup, OFFLOAD_WORKERS, inline_share=0)
