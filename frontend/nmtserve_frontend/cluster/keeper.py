"""Watches one Triton's models, and loads, unloads and recovers them.

Triton reports a model healthy after its process has died, so each is asked itself.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any

from nmtserve.contract.errors import NmtserveError, TimedOut, Unavailable
from nmtserve.contract.replies import Description
from nmtserve_frontend.cluster.connection import Connection, ModelDied, Unreachable, plain_reason
from nmtserve_frontend.cluster.state import Answered, Event, LoadFailed, ModelStatus, TritonStatus, after

logger = logging.getLogger("nmtserve")

POLL_SECONDS = 0.5  # for each model up to four, so that idle models take little from a busy one
EAGER_POLL_SECONDS = 0.1
ANSWER_SECONDS = 10  # a Triton or model that is silent for longer is taken for dead
UNLOAD_SECONDS = 120
RECOVERY_PAUSE_SECONDS = 2

Index = list[dict[str, str]]


class Keeper:
    def __init__(self, connection: Connection, unloaded: set[str], show: Callable[[TritonStatus], None]) -> None:
        """`unloaded` is shared by all keepers: the models that an operator does not want served."""
        self.view = TritonStatus()
        self._connection, self._unloaded, self._show = connection, unloaded, show
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # held to load, unload or recover
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._watcher = asyncio.create_task(self._watch())

    async def list_models(self) -> set[str]:
        """Includes those added to the repository since the start."""
        return {entry["name"] for entry in await self._connection.index()}

    async def drop_removed(self, wanted: str | None) -> None:
        for name in self.view.models.keys() - await self.list_models():
            if wanted in (None, name):
                await self.unload(name)
                self._forget(name)

    async def reload(self, name: str) -> None:
        async with self._locks[name]:
            await self._load(name)

    async def unload(self, name: str) -> None:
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
        for task in (tasks := [self._watcher, *self._checks.values()]):
            task.cancel()
        await asyncio.wait(tasks)

    def _status(self, name: str) -> ModelStatus:
        return self.view.models.get(name, ModelStatus())

    def _apply(self, name: str, event: Event) -> None:
        self._publish(self.view._replace(models={**self.view.models, name: after(self._status(name), event)}))

    def _forget(self, name: str) -> None:
        self._publish(self.view._replace(models={other: it for other, it in self.view.models.items() if other != name}))

    def _publish(self, view: TritonStatus) -> None:
        if view != self.view:
            self.view = view
            self._show(view)

    async def _is_unloading(self, name: str) -> bool:
        # A version whose process died stays UNLOADING for ever, so only the one that was last served counts.
        entries = [entry for entry in await self._connection.index() if entry["name"] == name]
        current = (description := self._status(name).description) and description.version
        return any(entry.get("state") in ("READY", "UNLOADING") and entry["version"] == current for entry in entries)

    async def _load(self, name: str) -> None:
        """Reads the model's files again, whatever Triton thinks has changed."""
        old = await self._describe(name) if self._status(name).state == "ready" else None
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
            self._apply(name, LoadFailed(reason := plain_reason(str(error)), old_one_serves=old is not None))
            outcome = f"Version {old.version} is still served." if old else "It is not served."
            raise NmtserveError(f"{name} failed to load: {reason.rstrip('.')}. {outcome}") from None
        self._apply(name, Answered(new, is_new=True))

    async def _describe(self, name: str) -> Description | None:
        """None if the model's process is dead or hung."""
        try:
            return await asyncio.wait_for(self._connection.describe(name), ANSWER_SECONDS)
        except (TimeoutError, ModelDied):
            return None

    async def _watch(self) -> None:
        while True:
            # What Triton says of a model that is changing hands may be out of date when it arrives.
            settled = {name for name in self.view.models if not self._locks[name].locked()}
            try:
                self._follow(await asyncio.wait_for(self._connection.index(), ANSWER_SECONDS), settled)
            except (TimeoutError, NmtserveError) as error:
                self._lose_contact(str(error) or "Triton does not answer.")
            models = self.view.models.values()
            waiting = self.view.error or any(status.state == "loading" for status in models)
            await asyncio.sleep(EAGER_POLL_SECONDS if waiting else POLL_SECONDS * min(max(len(models), 1), 4))

    def _lose_contact(self, error: str) -> None:
        if error != self.view.error:
            logger.warning("%s: %s", self._connection.url, error)
        self._publish(
            TritonStatus({name: after(status, "lost contact") for name, status in self.view.models.items()}, error)
        )

    def _follow(self, index: Index, settled: set[str]) -> None:
        restarted, models = self.view.error is not None, dict(self.view.models)
        versions: dict[str, Index] = defaultdict(list)
        for entry in index:
            versions[entry["name"]].append(entry)
        for name in settled - versions.keys():
            if self._status(name).state != "ready":  # one that left the repository is served until /reload_model
                models.pop(name, None)
        for name, entries in versions.items():
            is_new = name not in models and all("state" not in entry for entry in entries)
            if (is_new and not restarted) or (name in models and name not in settled):
                continue  # one that was added since the start waits for /reload_model
            after_restart = models.setdefault(name, ModelStatus()).state == "unavailable" or restarted
            if not self._locks[name].locked() and (name not in self._checks or self._checks[name].done()):
                self._checks[name] = asyncio.create_task(self._logged(self._check(name, entries, after_restart)))
        self._publish(TritonStatus(models, error=None))

    async def _check(self, name: str, entries: Index, restarted: bool) -> None:
        """Bring our view in line with Triton's; after a restart, bring Triton in line with ours."""
        states, is_wanted = {entry.get("state") for entry in entries}, name not in self._unloaded
        reasons = [entry["reason"] for entry in entries if entry.get("reason", "unloaded") != "unloaded"]
        if "READY" in states:
            await (self._probe(name) if is_wanted or not restarted else self.unload(name))
        elif states == {None} and is_wanted:
            await self.reload(name)
        elif "LOADING" in states:
            self._apply(name, "seen loading")
        elif is_wanted and (reasons or self._status(name).state == "failed"):
            self._apply(name, LoadFailed(plain_reason(reasons[-1]) if reasons else None))
        else:  # perhaps through another frontend
            self._apply(name, "unloaded")
            self._unloaded.add(name)

    async def _probe(self, name: str) -> None:
        state = self._status(name).state
        description = await self._describe(name)
        if self._locks[name].locked() or self._status(name).state != state:
            return
        if description:
            self._apply(name, Answered(description))
            self._unloaded.discard(name)
            return
        logger.warning("%s: the process of %s has died; starting another.", self._connection.url, name)
        async with self._locks[name]:
            self._apply(name, "died")
            try:
                await self._load(name)
            except NmtserveError:
                await asyncio.sleep(RECOVERY_PAUSE_SECONDS)
                raise

    async def _logged(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Unavailable:
            pass  # the next poll finds out why
        except NmtserveError as error:
            logger.error("%s: %s", self._connection.url, error)
