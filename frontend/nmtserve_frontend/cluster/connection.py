"""Calls to one Triton over HTTP, with its errors turned into ours. Not gRPC: cancelling a call can crash Triton."""

import asyncio
import io
import json
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import aiohttp
import msgspec
from cachetools import TTLCache
from yarl import URL

from nmtserve.contract import mail, tensors
from nmtserve.contract.access import KEY_NAME, triton_key
from nmtserve.contract.errors import InvalidInput, NmtserveError, Unavailable, UnknownGlossary, error_with_code
from nmtserve.contract.mail import Letter
from nmtserve.contract.replies import Description
from nmtserve_frontend.cluster.binary_tensors import HEADER_LENGTH, Outputs, read_reply, write_request

LARGE_BYTES = 1 << 20  # such a body is sent in parts
SENDING_TERMS_SECONDS = 0.5  # how long other calls leave it to the one that is sending a glossary
TERMS_RETRY_SECONDS = SENDING_TERMS_SECONDS / 10
CANCEL_SECONDS = 5
NO_TEXT: Mapping[str, Sequence[bytes]] = {tensors.TEXT.name: [b""]}

ERROR_PREFIXES = re.compile(r"^(?:Internal: )?(?:\w+(?:Error|Input): )?")  # Internal: ValueError:
FOLDERS_OF_PATH = re.compile(r"(?<![\w.])/(?:[^\s/'\"]+/)+")  # /models/en-de/1/ in /models/en-de/1/model.bin

Index = list[dict[str, str]]  # Triton's list of its repository: an entry for each version of each model


class Unreachable(Unavailable):
    """Triton is down."""


class ModelDied(Unavailable):
    """Triton is up, and reports the model ready, but its process is gone."""


class Terms(NamedTuple):
    """A stored dictionary, which models cache by name. It is read from the store only for a model that lacks it."""

    name: str
    load: Callable[[], Awaitable[bytes]]  # as settings in JSON


class Inference(NamedTuple):
    """One request to a model."""

    model: str
    inputs: Mapping[str, Sequence[bytes]] = NO_TEXT
    outputs: Sequence[str] = (tensors.HYPOTHESES.name,)
    parameters: Mapping[str, Any] = {}
    timeout: float | None = None
    version: str = ""
    terms: Sequence[Terms] = ()


class Connection:
    """An HTTP client for one Triton's inference and repository APIs."""

    def __init__(self, url: str, secret: str | None) -> None:
        self.url = url
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=["Accept", "Accept-Encoding", "User-Agent"],  # compressing takes longer than sending
        )
        self._key_header = {KEY_NAME: triton_key(secret)} if secret else {}
        self._cancellations: set[asyncio.Task[None]] = set()
        # The models and dictionary names whose terms a call has just sent.
        self._just_sent: TTLCache[tuple[str, str], None] = TTLCache(maxsize=1024, ttl=SENDING_TERMS_SECONDS)

    async def infer(self, call: Inference) -> Outputs:
        """Make a call. If the caller is cancelled, tell the model to drop the work."""
        token = secrets.token_hex(12)
        try:
            parameters = {**call.parameters, tensors.CANCEL_TOKEN: token, tensors.ERROR_CODES: True}
            if call.terms:
                return await self._infer_with_terms(call, parameters)
            return await self._infer(call, parameters)
        except asyncio.CancelledError:
            self.cancel_soon(call.model, token)
            raise

    async def post(self, model: str, version: str, mailbox: str, letters: list[Letter]) -> memoryview:
        """Send letters, and return whichever answers come back."""
        call = Inference(model, {tensors.TEXT.name: [mail.write(letters)]}, version=version)
        outputs = await self._infer(call, {tensors.MAILBOX: mailbox})
        answers: memoryview = outputs[tensors.HYPOTHESES.name][0]
        return answers

    def cancel_soon(self, model: str, token: str) -> None:
        """Tell a model, in the background, to drop the request that has this token."""
        cancellation = asyncio.create_task(self._cancel(model, token))
        self._cancellations.add(cancellation)
        cancellation.add_done_callback(self._cancellations.discard)

    async def describe(self, model: str) -> Description:
        outputs = await self._infer(Inference(model), {tensors.DESCRIBE: True})
        return msgspec.json.decode(outputs[tensors.HYPOTHESES.name][0], type=Description)

    async def index(self) -> Index:
        return list(await self._manage("repository", "index"))

    async def load(self, model: str) -> None:
        """Load a model. Triton does nothing to a loaded model whose files have not changed."""
        await self._manage("repository", "models", model, "load")

    async def force_load(self, model: str) -> None:
        """Change a parameter of a model, which makes Triton start a new process while the old one serves on."""
        config = await self._manage("models", model, "config", method="GET")
        config["parameters"] = {**config.get("parameters", {}), "load": {"string_value": secrets.token_hex(8)}}
        await self._manage("repository", "models", model, "load", body={"parameters": {"config": json.dumps(config)}})

    async def unload(self, model: str) -> None:
        await self._manage("repository", "models", model, "unload")

    async def close(self) -> None:
        if self._cancellations:
            await asyncio.wait(self._cancellations, timeout=1)
        await self._session.close()

    async def _infer_with_terms(self, call: Inference, parameters: dict[str, Any]) -> Outputs:
        """Name the call's stored dictionaries, and send their terms only if the model lacks them.

        Of many calls that find a glossary missing at once, one sends it and the others ask again.
        """
        names = ",".join([terms.name for terms in call.terms])
        parameters[tensors.GLOSSARIES] = names
        while True:
            with suppress(UnknownGlossary):
                return await self._infer(call, parameters)
            if (call.model, names) not in self._just_sent:
                break
            await asyncio.sleep(TERMS_RETRY_SECONDS)

        self._just_sent[call.model, names] = None
        configs = [await terms.load() for terms in call.terms]
        configs += call.inputs.get(tensors.CONFIG.name, ())
        call_with_terms = call._replace(inputs={**call.inputs, tensors.CONFIG.name: configs})
        return await self._infer(call_with_terms, parameters | {tensors.WITH_TERMS: True})

    async def _infer(self, call: Inference, parameters: dict[str, Any]) -> Outputs:
        if call.timeout:
            microseconds = round(call.timeout * 1e6)
            parameters["timeout"] = max(microseconds, 1)
        body, header_length = write_request(call.inputs, call.outputs, parameters)
        version_path = ("versions", call.version) if call.version else ()
        path = ("models", call.model, *version_path, "infer")

        reply, headers = await self._send("POST", path, body, {HEADER_LENGTH: str(header_length)})
        return read_reply(reply, header_length=int(headers.get(HEADER_LENGTH, len(reply))))

    async def _cancel(self, model: str, token: str) -> None:
        with suppress(NmtserveError, TimeoutError):
            await asyncio.wait_for(self._infer(Inference(model), {tensors.CANCEL: token}), CANCEL_SECONDS)

    async def _manage(self, *path: str, method: str = "POST", body: Any = None) -> Any:
        """Call one of Triton's JSON routes with the frontend's key, and return the decoded reply."""
        reply, _ = await self._send(method, path, msgspec.json.encode(body) if body else b"", self._key_header)
        return msgspec.json.decode(reply) if reply else None

    async def _send(
        self, method: str, path: tuple[str, ...], body: bytes, headers: dict[str, str]
    ) -> tuple[memoryview, Mapping[str, str]]:
        """Return the body and headers of a successful reply, or raise the error that any other stands for."""
        data = io.BytesIO(body) if len(body) > LARGE_BYTES else body
        try:
            async with self._session.request(method, v2_url(self.url, path), data=data, headers=headers) as response:
                reply = bytearray()
                while part := await response.content.readany():
                    reply += part
        except (aiohttp.ClientError, OSError):
            raise Unreachable("Triton cannot be reached.") from None
        if response.status != 200:
            raise error_from_reply(response.status, reply)
        return memoryview(reply), response.headers


@lru_cache(maxsize=1024)
def v2_url(url: str, path: tuple[str, ...]) -> URL:
    return URL(url).joinpath("v2", *path)


def error_from_reply(status: int, body: bytearray) -> NmtserveError:
    try:
        message = str(json.loads(body)["error"])
    except (ValueError, KeyError, TypeError):
        return Unreachable(f"Triton's address answered with status {status}.")
    return error_for(status, message)


def error_for(status: int, message: str) -> NmtserveError:
    """Return our error for a status and message from Triton or from a model."""
    if error := error_with_code(message):
        return error
    # The rest may be Triton's own errors, which only their words tell apart.
    if status == 500 and "is not healthy" in message:
        return ModelDied("The model's process has died.")
    if status == 500 and "increase the shared memory" in message:
        return InvalidInput(tensors.NO_SHARED_MEMORY)
    if status == 403:
        return Unreachable("Triton refuses the frontend's key. Give both the same admin key.")
    if status == 404 or message.startswith("Request for unknown model"):
        return Unavailable("The model is not loaded.")
    if status == 503:
        return Unavailable(message)
    if status == 400:
        return InvalidInput(message)
    return NmtserveError(plain_reason(message))


def plain_reason(message: str) -> str:
    """Return Triton's account of a failure without its traceback, its paths and its layers of prefixes."""
    first_line = message.partition("\n")[0]
    reason = first_line.rpartition("UNAVAILABLE state: ")[2]
    reason = ERROR_PREFIXES.sub("", reason)
    return FOLDERS_OF_PATH.sub("", reason).rstrip("; ")
