"""One Triton and its models. Triton reports a model healthy after its process has died, so each is asked itself."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal

from nmtserve.contract import tensors
from nmtserve.contract.errors import NmtserveError, TimedOut, Unavailable
from nmtserve.contract.replies import Description
from nmtserve_frontend.cluster.connection import (
    Connection,
    Inference,
    ModelDied,
    Outputs,
    Unreachable,
    plain_reason,
)

logger = logging.getLogger("nmtserve")

# From the most hopeful to the least.
State = Literal["ready", "loading", "recovering", "unloaded", "failed", "unavailable"]

POLL_SECONDS = 0.5  # for each model up to four, so that idle models take little from a busy one
EAGER_POLL_SECONDS = 0.1
ANSWER_SECONDS = 10  # a Triton or model that is silent for longer is taken for dead
UNLOAD_SECONDS = 120
RECOVERY_PAUSE_SECONDS = 2


@dataclass(eq=False)
class Model:
    name: str
    state: State = "loading"
    description: Description | None = None  # outlives an unload, so that its pairs are still known
    error: str | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # held while it is loaded, unloaded or recovered
    probe: asyncio.Task[None] | None = None
    calls: set[asyncio.Task[Outputs]] = field(default_factory=set)

    def fail_calls(self) -> None:
        """Triton never answers the requests that a dead process held."""
        while self.calls:
            self.calls.pop().cancel()


class Replica:
    def __init__(self, connection: Connection, unloaded: set[str]) -> None:
        """`unloaded` is shared by all replicas: the models that an operator does not want served."""
        self.connection = connection
        self.models: dict[str, Model] = {}
        self.error: str | None = "Triton cannot be reached."
        self.busy = 0  # bytes of text in flight
        self._unloaded = unloaded
        self._tasks: set[asyncio.Task[None]] = set()
        self._spawn(self._watch())

    def serves(self, name: str) -> bool:
        return name in self.models and self.models[name].state == "ready"

    async def infer(self, call: Inference) -> Outputs:
        model, size = self.models[call.model], sum(map(len, call.inputs[tensors.TEXT.name])) + 20
        task = asyncio.create_task(self.connection.infer(call))
        model.calls.add(task)
        self.busy += size
        try:
            return await task
        except asyncio.CancelledError:
            if task in model.calls:  # our caller was cancelled, not the call
                raise
            raise ModelDied("The model's process has died; it is being started again.") from None
        finally:
            model.calls.discard(task)
            self.busy -= size

    async def list_models(self) -> set[str]:
        """Includes those added to the repository since the start."""
        return {entry["name"] for entry in await self.connection.index()}

    async def drop_removed(self, wanted: str | None) -> None:
        for name in self.models.keys() - await self.list_models():
            if wanted in (None, name):
                await self.unload(name)
                self.models.pop(name, None)

    async def reload(self, name: str) -> None:
        model = self.models.setdefault(name, Model(name))
        async with model.lock:
            await self._load(model)

    async def unload(self, name: str) -> None:
        model = self.models.setdefault(name, Model(name))
        async with model.lock:
            model.state = "unloaded"
            await self.connection.unload(name)
            # Triton answers at once, and frees the memory when the last request is done.
            for _ in range(round(UNLOAD_SECONDS / EAGER_POLL_SECONDS)):
                if not await self._is_unloading(model):
                    return
                await asyncio.sleep(EAGER_POLL_SECONDS)
        raise TimedOut(f"{name} takes no more requests, and will be unloaded when those that it has are done.")

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for model in self.models.values():
            model.fail_calls()
        await self.connection.close()

    async def _is_unloading(self, model: Model) -> bool:
        # A version whose process died stays UNLOADING for ever, so only the one that was last served counts.
        entries = [entry for entry in await self.connection.index() if entry["name"] == model.name]
        current = model.description and model.description.version
        return any(entry.get("state") in ("READY", "UNLOADING") and entry["version"] == current for entry in entries)

    async def _load(self, model: Model) -> None:
        """Reads the model's files again, whatever Triton thinks has changed."""
        was_serving = model.state == "ready"
        before = await self._describe(model.name) if was_serving else None
        model.state = model.state if was_serving or model.state == "recovering" else "loading"
        try:
            await self.connection.load(model.name)
            after = await self._describe(model.name)
            if after is None or after == before:
                await self.connection.force_load(model.name)
                after = await self.connection.describe(model.name)
        except Unreachable:
            raise
        except NmtserveError as error:
            model.error = plain_reason(str(error))
            model.state = "ready" if before else "failed"
            outcome = f"Version {before.version} is still served." if before else "It is not served."
            raise NmtserveError(f"{model.name} failed to load: {model.error.rstrip('.')}. {outcome}") from None
        model.state, model.description, model.error = "ready", after, None

    async def _describe(self, name: str) -> Description | None:
        """None if the model's process is dead or hung."""
        try:
            return await asyncio.wait_for(self.connection.describe(name), ANSWER_SECONDS)
        except (ModelDied, asyncio.TimeoutError):
            return None

    async def _watch(self) -> None:
        while True:
            # What Triton says of a model that is changing hands may be out of date when it arrives.
            settled = {name for name, model in self.models.items() if not model.lock.locked()}
            try:
                self._follow(await asyncio.wait_for(self.connection.index(), ANSWER_SECONDS), settled)
            except (NmtserveError, asyncio.TimeoutError) as error:
                self._lose_contact(str(error) or "Triton does not answer.")
            waiting = self.error or any(model.state == "loading" for model in self.models.values())
            await asyncio.sleep(EAGER_POLL_SECONDS if waiting else POLL_SECONDS * min(max(len(self.models), 1), 4))

    def _lose_contact(self, error: str) -> None:
        if error != self.error:
            logger.warning("%s: %s", self.connection.address, error)
        self.error = error
        for model in self.models.values():
            model.state = "unavailable"
            model.fail_calls()

    def _follow(self, index: list[dict[str, str]], settled: set[str]) -> None:
        restarted, self.error = self.error is not None, None
        versions: dict[str, list[dict[str, str]]] = defaultdict(list)
        for entry in index:
            versions[entry["name"]].append(entry)
        for name in settled - versions.keys():
            if not self.serves(name):  # one that was removed from the repository is served until /reload_model
                self.models.pop(name, None)
        for name, entries in versions.items():
            states = {entry.get("state") for entry in entries}
            if name not in self.models and states == {None} and not restarted:
                continue  # added since the start: it waits for /reload_model
            if name in self.models and name not in settled:
                continue
            model = self.models.setdefault(name, Model(name))
            if not model.lock.locked() and (model.probe is None or model.probe.done()):
                model.probe = self._spawn(self._check(model, entries, restarted or model.state == "unavailable"))

    async def _check(self, model: Model, entries: list[dict[str, str]], restarted: bool) -> None:
        """Bring our view in line with Triton's; after a restart, bring Triton in line with ours."""
        states = {entry.get("state") for entry in entries}
        reasons = [entry["reason"] for entry in entries if entry.get("reason", "unloaded") != "unloaded"]
        if "READY" in states and not (restarted and model.name in self._unloaded):
            await self._probe(model)
        elif "READY" in states:
            await self.unload(model.name)
        elif states == {None} and model.name not in self._unloaded:
            await self.reload(model.name)
        elif "LOADING" in states:
            model.state = "loading"
        elif model.name not in self._unloaded and (reasons or model.state == "failed"):
            model.state, model.error = "failed", plain_reason(reasons[-1]) if reasons else model.error
        else:  # perhaps through another frontend
            model.state = "unloaded"
            self._unloaded.add(model.name)

    async def _probe(self, model: Model) -> None:
        state = model.state
        description = await self._describe(model.name)
        if model.lock.locked() or model.state != state:
            return
        if description:
            model.state, model.description = "ready", description
            self._unloaded.discard(model.name)
            return
        logger.warning("%s: the process of %s has died; starting another.", self.connection.address, model.name)
        async with model.lock:
            model.state = "recovering"
            model.fail_calls()
            try:
                await self._load(model)
            finally:
                await asyncio.sleep(0 if self.serves(model.name) else RECOVERY_PAUSE_SECONDS)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def logged() -> None:
            try:
                await work
            except Unavailable:
                pass  # the next poll finds out why
            except NmtserveError as error:
                logger.error("%s: %s", self.connection.address, error)

        task = asyncio.create_task(logged())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
