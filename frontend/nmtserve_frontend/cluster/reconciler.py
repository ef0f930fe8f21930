"""Watches one Triton's models, and loads, unloads and recovers them.

Triton reports a model healthy after its process has died, so each model is also asked directly.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable

from nmtserve.contract.errors import NmtserveError, TimedOut, Unavailable
from nmtserve.contract.replies import Description
from nmtserve_frontend.cluster.connection import Connection, Index, ModelDied, Unreachable, plain_reason
from nmtserve_frontend.cluster.state import Answered, Event, LoadFailed, ModelStatus, TritonStatus, apply_event

logger = logging.getLogger("nmtserve")

POLL_SECONDS_PER_MODEL = 0.5  # so that idle models take little from a busy one
LONGEST_POLL_SECONDS = 2
EAGER_POLL_SECONDS = 0.1
ANSWER_SECONDS = 10  # a Triton or model that is silent for longer is taken for dead
UNLOAD_SECONDS = 120
RECOVERY_PAUSE_SECONDS = 2


class Reconciler:
    """Keeps one Triton's models, and the frontend's status of them, in agreement."""

    def __init__(self, connection: Connection, unloaded: set[str], on_change: Callable[[TritonStatus], None]) -> None:
        self.status = TritonStatus()
        self._connection = connection
        self._unloaded = unloaded  # the models that an operator does not want served; all reconcilers share the set
        self._on_change = on_change
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # held to load, unload or recover
        self._checks: dict[str, asyncio.Task[None]] = {}  # the latest of each model
        self._poller = asyncio.create_task(self._poll())

    async def list_models(self) -> set[str]:
        """Return the names in the repository, including those added since the start."""
        return {entry["name"] for entry in await self._connection.index()}

    async def drop_removed(self, wanted: str | None) -> None:
        """Unload and forget the wanted model, or any model, if it has left the repository."""
        for name in self.status.models.keys() - await self.list_models():
            if wanted in (None, name):
                await self.unload(name)
                self._forget(name)

    async def reload(self, name: str) -> None:
        async with self._locks[name]:
            await self._load(name)

    async def unload(self, name: str) -> None:
        """Unload a model, and wait until its memory is free."""
        async with self._locks[name]:
            self._apply(name, "unloaded")
            await self._connection.unload(name)
            # Triton answers at once, and frees the memory when the last request is done.
            for _ in range(round(UNLOAD_SECONDS / EAGER_POLL_SECONDS)):
                if not await self._is_unloading(name):
                    return
                await asyncio.sleep(EAGER_POLL_SECONDS)
        raise TimedOut(f"{name} takes no more requests, and will be unloaded when those that it has are done.")

    async def close(self) -> None:
        tasks = [self._poller, *self._checks.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    def _model(self, name: str) -> ModelStatus:
        return self.status.models.get(name, ModelStatus())

    def _apply(self, name: str, event: Event) -> None:
        models = {**self.status.models, name: apply_event(self._model(name), event)}
        self._publish(self.status._replace(models=models))

    def _forget(self, name: str) -> None:
        models = dict(self.status.models)
        models.pop(name, None)
        self._publish(self.status._replace(models=models))

    def _publish(self, status: TritonStatus) -> None:
        if status != self.status:
            self.status = status
            self._on_change(status)

    async def _is_unloading(self, name: str) -> bool:
        entries = [entry for entry in await self._connection.index() if entry["name"] == name]
        # A version whose process died stays UNLOADING for ever, so only the one that was last served counts.
        description = self._model(name).description
        served = description.version if description else None
        return any(entry.get("state") in ("READY", "UNLOADING") and entry["version"] == served for entry in entries)

    async def _load(self, name: str) -> None:
        """Have Triton read the model's files again, whether or not it thinks that they have changed."""
        old = await self._describe(name) if self._model(name).state == "ready" else None
        self._apply(name, "load started")
        try:
            await self._connection.load(name)
            new = await self._describe(name)
            if new is None or new == old:
                await self._connection.force_load(name)
                new = await self._connection.describe(name)
        except Unreachable:
            raise
        except NmtserveError as error:
            reason = plain_reason(str(error))
            self._apply(name, LoadFailed(reason, old_one_serves=old is not None))
            outcome = f"Version {old.version} is still served." if old else "It is not served."
            raise NmtserveError(f"{name} failed to load: {reason.rstrip('.')}. {outcome}") from None
        self._apply(name, Answered(new, is_new=True))

    async def _describe(self, name: str) -> Description | None:
        """Return what a model says of itself, or None if its process is dead or hung."""
        try:
            return await asyncio.wait_for(self._connection.describe(name), ANSWER_SECONDS)
        except (TimeoutError, ModelDied):
            return None

    async def _poll(self) -> None:
        while True:
            # What Triton says of a model that is being loaded or unloaded may be out of date when it arrives.
            settled = {name for name in self.status.models if not self._locks[name].locked()}
            try:
                index = await asyncio.wait_for(self._connection.index(), ANSWER_SECONDS)
                self._follow_index(index, settled)
            except (TimeoutError, NmtserveError) as error:
                self._lose_contact(str(error) or "Triton does not answer.")
            await asyncio.sleep(self._seconds_to_next_poll())

    def _seconds_to_next_poll(self) -> float:
        if self.status.is_starting:
            return EAGER_POLL_SECONDS
        model_count = max(len(self.status.models), 1)
        return min(POLL_SECONDS_PER_MODEL * model_count, LONGEST_POLL_SECONDS)

    def _lose_contact(self, error: str) -> None:
        if error != self.status.error:
            logger.warning("%s: %s", self._connection.url, error)
        models = {name: apply_event(model, "lost contact") for name, model in self.status.models.items()}
        self._publish(TritonStatus(models, error))

    def _follow_index(self, index: Index, settled: set[str]) -> None:
        """Update the list of models from Triton's index, and start a check of each model."""
        triton_restarted = self.status.error is not None
        models = dict(self.status.models)
        entries_by_name: dict[str, Index] = defaultdict(list)
        for entry in index:
            entries_by_name[entry["name"]].append(entry)

        for name in settled - entries_by_name.keys():
            if self._model(name).state != "ready":  # one that left the repository is served until /reload_model
                models.pop(name, None)

        for name, entries in entries_by_name.items():
            is_new = name not in models and all("state" not in entry for entry in entries)
            if is_new and not triton_restarted:
                continue  # one that was added since the start waits for /reload_model
            if name in models and name not in settled:
                continue
            model = models.setdefault(name, ModelStatus())
            self._start_check(name, entries, after_restart=triton_restarted or model.state == "unavailable")
        self._publish(TritonStatus(models, error=None))

    def _start_check(self, name: str, entries: Index, after_restart: bool) -> None:
        """Check a model in the background, unless it is being changed or checked already."""

        async def check_and_log() -> None:
            try:
                await self._check(name, entries, after_restart)
            except Unavailable:
                pass  # the next poll finds out why
            except NmtserveError as error:
                logger.error("%s: %s", self._connection.url, error)

        is_being_checked = name in self._checks and not self._checks[name].done()
        if not is_being_checked and not self._locks[name].locked():
            self._checks[name] = asyncio.create_task(check_and_log())

    async def _check(self, name: str, entries: Index, after_restart: bool) -> None:
        """Bring our status of a model in line with Triton's; after a restart, bring Triton in line with ours."""
        states = {entry.get("state") for entry in entries}
        is_wanted = name not in self._unloaded
        failures = [entry["reason"] for entry in entries if entry.get("reason", "unloaded") != "unloaded"]

        if "READY" in states:
            if after_restart and not is_wanted:
                await self.unload(name)
            else:
                await self._probe(name)
        elif states == {None} and is_wanted:  # this Triton has never tried to load it
            await self.reload(name)
        elif "LOADING" in states:
            self._apply(name, "seen loading")
        elif is_wanted and (failures or self._model(name).state == "failed"):
            self._apply(name, LoadFailed(plain_reason(failures[-1]) if failures else None))
        else:  # perhaps through another frontend
            self._apply(name, "unloaded")
            self._unloaded.add(name)

    async def _probe(self, name: str) -> None:
        """Ask a model that Triton calls ready whether it is alive, and recover it if it is not."""
        state_before = self._model(name).state
        description = await self._describe(name)
        if self._locks[name].locked() or self._model(name).state != state_before:
            return  # the answer is out of date
        if description:
            self._apply(name, Answered(description))
            self._unloaded.discard(name)
        else:
            await self._recover(name)

    async def _recover(self, name: str) -> None:
        logger.warning("%s: the process of %s has died; starting another.", self._connection.url, name)
        async with self._locks[name]:
            self._apply(name, "died")
            try:
                await self._load(name)
            except NmtserveError:
                await asyncio.sleep(RECOVERY_PAUSE_SECONDS)
                raise
