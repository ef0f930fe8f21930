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
LONGEST_PAUSE = 5.0


class ServerUnreachable(Unavailable):
    pass


class TranslateReply(msgspec.Struct):
    tgt: list[list[Hypothesis]]
    detected: list[str | None] = []


class Client:
    def __init__(self, url: str, api_key: str | None = None, on_trouble: Callable[[str], object] = str) -> None:
        """`on_trouble` is told once that the server cannot be reached, as the client then waits for it."""
        self._url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/translate")
        self._headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {api_key}"} if api_key else {}
        )
        self._on_trouble = on_trouble
        self._has_told = threading.Lock()

    def translate(self, sources: Sequence[dict[str, Any]], config: dict[str, Any]) -> list[Hypothesis]:
        """The best hypothesis for each item of `src`."""
        return [hypotheses[0] for hypotheses in self._ask(sources, config).tgt]

    def detect(self, text: str, config: dict[str, Any]) -> str:
        """The language that `source: "auto"` finds. One that cannot be translated is an error."""
        return str(self._ask([{"text": text}], config).detected[0])

    def _ask(self, sources: Sequence[dict[str, Any]], config: dict[str, Any]) -> TranslateReply:
        body = msgspec.json.encode({"src": sources, "options": {"config": config}})
        give_up, pause = time.monotonic() + PATIENCE_SECONDS, 0.25
        while True:
            try:
                return self._post(body)
            except Unavailable as error:
                if time.monotonic() > give_up:
                    raise
                if isinstance(error, ServerUnreachable) and self._has_told.acquire(blocking=False):
                    self._on_trouble(f"{error} Trying again for a minute.")
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    def _post(self, body: bytes) -> TranslateReply:
        try:
            with urllib.request.urlopen(
                urllib.request.Request(f"{self._url}/translate", body, self._headers)
            ) as answer:
                return msgspec.json.decode(answer.read(), type=TranslateReply)
        except urllib.error.HTTPError as error:
            raise (Unavailable if error.code == Unavailable.status else NmtserveError)(message_of(error)) from None
        except (msgspec.DecodeError, http.client.InvalidURL):
            raise InvalidInput(f"{self._url} is not an nmtserve server.") from None
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise ServerUnreachable(f"Cannot reach {self._url} ({reason}). Is `nmtserve serve` running?") from None


def message_of(error: urllib.error.HTTPError) -> str:
    try:
        return str(json.load(error)["message"])
    except (ValueError, KeyError, TypeError):
        return f"The server answered {error.code} {error.reason}."
