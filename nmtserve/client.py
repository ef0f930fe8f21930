"""A small client of /translate, for the command line."""

import http.client
import json
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from nmtserve.contract.errors import InvalidInput, NmtserveError, Unavailable
from nmtserve.contract.replies import Hypothesis

PATIENCE_SECONDS = 60  # for a server that is overloaded, reloading or restarting
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 5.0


class ServerUnreachable(Unavailable):
    """The server did not answer at all."""


class ServerReply(msgspec.Struct):
    """The fields of a /translate reply that the client reads."""

    tgt: list[list[Hypothesis]]
    detected: list[str | None] = []


class Client:
    """A blocking client that retries while the server is unavailable. Threads may share one."""

    def __init__(self, url: str, api_key: str | None = None, on_trouble: Callable[[str], object] = str) -> None:
        """`on_trouble` is told once that the server cannot be reached, as the client then waits for it."""
        if "://" not in url:
            url = f"http://{url}"
        self._url = url.rstrip("/").removesuffix("/translate")
        self._headers = {"Content-Type": "application/json"}
        if api_key:
            self._headers["Authorization"] = f"Bearer {api_key}"
        self._on_trouble = on_trouble
        self._trouble_reported = threading.Lock()  # never released, so only the first thread reports

    def translate(self, sources: Sequence[dict[str, Any]], config: dict[str, Any]) -> list[Hypothesis]:
        """Return the best hypothesis for each source, which is an item of the request's `src`."""
        reply = self._post_with_retries(sources, config)
        return [hypotheses[0] for hypotheses in reply.tgt]

    def detect(self, text: str, config: dict[str, Any]) -> str:
        """Return the language that `source: "auto"` finds. Raise an error if it cannot be translated."""
        reply = self._post_with_retries([{"text": text}], config)
        return str(reply.detected[0])

    def _post_with_retries(self, sources: Sequence[dict[str, Any]], config: dict[str, Any]) -> ServerReply:
        body = msgspec.json.encode({"src": sources, "options": {"config": config}})
        deadline = time.monotonic() + PATIENCE_SECONDS
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                return self._post(body)
            except Unavailable as error:
                if time.monotonic() > deadline:
                    raise
                if isinstance(error, ServerUnreachable) and self._trouble_reported.acquire(blocking=False):
                    self._on_trouble(f"{error} Trying again for a minute.")
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _post(self, body: bytes) -> ServerReply:
        try:
            request = urllib.request.Request(f"{self._url}/translate", body, self._headers)
            with urllib.request.urlopen(request) as response:
                return msgspec.json.decode(response.read(), type=ServerReply)
        except urllib.error.HTTPError as error:
            error_class = Unavailable if error.code == Unavailable.status else NmtserveError
            raise error_class(read_error_message(error)) from None
        except (msgspec.DecodeError, http.client.InvalidURL):
            raise InvalidInput(f"{self._url} is not an nmtserve server.") from None
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise ServerUnreachable(f"Cannot reach {self._url} ({reason}). Is `nmtserve serve` running?") from None


def read_error_message(error: urllib.error.HTTPError) -> str:
    """Return the `message` of the response's JSON body, or else describe its status."""
    try:
        return str(json.load(error)["message"])
    except (ValueError, KeyError, TypeError):
        return f"The server answered {error.code} {error.reason}."
