"""Calls to one Triton over HTTP, with its errors turned into ours. Not gRPC: cancelling a call can crash Triton."""

import asyncio
import json
import re
import secrets
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import aiohttp
import msgspec
import numpy as np
from tritonclient.http.aio import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException

from nmtserve.contract import tensors
from nmtserve.contract.access import KEY_NAME, triton_key
from nmtserve.contract.errors import InvalidInput, NmtserveError, TimedOut, Unavailable
from nmtserve.contract.replies import Description

T = TypeVar("T")
LARGEST_REPLY_BYTES = 2**31
NO_TEXT: Mapping[str, Sequence[bytes]] = {tensors.TEXT.name: [b""]}


class Unreachable(Unavailable):
    """Triton is down."""


class ModelDied(Unavailable):
    """Triton is up, and reports the model ready, but its process is gone."""


class Inference(NamedTuple):
    model: str
    inputs: Mapping[str, Sequence[bytes]] = NO_TEXT
    outputs: Sequence[str] = (tensors.HYPOTHESES.name,)
    parameters: Mapping[str, Any] = {}
    timeout: float | None = None
    version: str = ""


Outputs = dict[str, list[Any]]


class Connection:
    def __init__(self, address: str, secret: str | None, *, tls: bool = False) -> None:
        self.address = address
        self._client = InferenceServerClient(
            address, conn_limit=0, conn_timeout=None, ssl=tls, ssl_context=True, max_response_size=LARGEST_REPLY_BYTES
        )
        self._key = {KEY_NAME: triton_key(secret)} if secret else {}
        self._cancellations: set[asyncio.Task[None]] = set()

    async def infer(self, call: Inference) -> Outputs:
        token = secrets.token_hex(12)
        try:
            return await self._infer(call, {**call.parameters, tensors.CANCEL_TOKEN: token})
        except asyncio.CancelledError:
            cancellation = asyncio.create_task(self._cancel(call.model, token))
            self._cancellations.add(cancellation)
            cancellation.add_done_callback(self._cancellations.discard)
            raise

    async def describe(self, model: str) -> Description:
        outputs = await self._infer(Inference(model), {tensors.DESCRIBE: True})
        return msgspec.json.decode(outputs[tensors.HYPOTHESES.name][0], type=Description)

    async def index(self) -> list[dict[str, str]]:
        return list(await self._checked(self._client.get_model_repository_index(self._key)))

    async def load(self, model: str) -> None:
        """Does nothing to a loaded model whose files have not changed."""
        await self._checked(self._client.load_model(model, self._key))

    async def force_load(self, model: str) -> None:
        """A changed parameter makes Triton start a new process, while the old one serves on."""
        config: dict[str, Any] = await self._checked(self._client.get_model_config(model))
        config["parameters"] = {**config.get("parameters", {}), "load": {"string_value": secrets.token_hex(8)}}
        await self._checked(self._client.load_model(model, self._key, config=json.dumps(config)))

    async def unload(self, model: str) -> None:
        await self._checked(self._client.unload_model(model, self._key))

    async def close(self) -> None:
        if self._cancellations:
            await asyncio.wait(self._cancellations, timeout=1)
        await self._client.close()

    async def _infer(self, call: Inference, parameters: dict[str, Any]) -> Outputs:
        inputs = [
            InferInput(name, [len(values)], "BYTES").set_data_from_numpy(np.array(values, dtype=object))
            for name, values in call.inputs.items()
        ]
        result: Any = await self._checked(
            self._client.infer(
                call.model,
                inputs,
                call.version,
                [InferRequestedOutput(name) for name in call.outputs],
                timeout=call.timeout and max(round(call.timeout * 1e6), 1),
                headers={"Accept-Encoding": "identity"},  # compressing would take longer than sending
                parameters=parameters,
            )
        )
        return {name: result.as_numpy(name).tolist() for name in call.outputs}

    async def _cancel(self, model: str, token: str) -> None:
        with suppress(NmtserveError, asyncio.TimeoutError):
            await asyncio.wait_for(self._infer(Inference(model), {tensors.CANCEL: token}), 5)

    @staticmethod
    async def _checked(call: Awaitable[T]) -> T:
        try:
            return await call
        except (aiohttp.ClientError, OSError):
            raise Unreachable("Triton cannot be reached.") from None
        except InferenceServerException as error:
            raise our_error(error.status(), error.message()) from None


def our_error(status: str, message: str) -> NmtserveError:
    if message == tensors.TIMED_OUT:
        return TimedOut(message)
    if status == "500" and "is not healthy" in message:
        return ModelDied("The model's process has died.")
    if status == "403":
        return Unreachable("Triton refuses the frontend's key. Give both the same admin key.")
    if status == "404" or message.startswith("Request for unknown model"):
        return Unavailable("The model is not loaded.")
    if status == "503":
        return Unavailable(message)
    return InvalidInput(message) if status == "400" else NmtserveError(plain_reason(message))


def plain_reason(message: str) -> str:
    """Triton's account of a failure without its traceback, its paths and its layers of prefixes."""
    reason = message.partition("\n")[0].rpartition("UNAVAILABLE state: ")[2]
    reason = re.sub(r"^(?:Internal: )?(?:\w+(?:Error|Input): )?", "", reason)
    return re.sub(r"(?<![\w.])/(?:[^\s/'\"]+/)+", "", reason).rstrip("; ")
