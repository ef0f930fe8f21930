"""The frontend's side of `contract/mail.py`: small requests for one model of one Triton share their calls."""

import asyncio
import itertools
import secrets
from collections.abc import Callable
from functools import partial

import msgspec

from nmtserve.contract import mail
from nmtserve.contract.errors import NmtserveError
from nmtserve.contract.mail import Answer, Letter
from nmtserve_frontend.cluster.binary_tensors import Outputs
from nmtserve_frontend.cluster.connection import Connection, Inference, Unreachable, error_for

SMALL_BYTES = 4096
LETTERS_PER_CALL = 32  # so that a call always fits Triton's shared memory
OPEN_CALLS = 2  # the model keeps one back, and needs another for the answer that is ready first


def is_small(call: Inference) -> bool:
    """Stored terms may take a second try, so such a call goes alone."""
    size = sum([len(value) + 1 for values in call.inputs.values() for value in values])
    return size <= SMALL_BYTES and not call.terms


class Merger:
    def __init__(self, connection: Connection, model: str, version: str) -> None:
        self._connection = connection
        self._model, self._version = model, version
        self._mailbox = secrets.token_hex(12)
        self._numbers = itertools.count()
        self._unsent: dict[str, Letter] = {}
        self._unanswered: dict[str, asyncio.Future[Outputs]] = {}  # by token, the unsent ones too
        self._calls: set[asyncio.Task[None]] = set()
        self._is_sending_due = False

    async def infer(self, call: Inference) -> Outputs:
        token = f"{self._mailbox}-{next(self._numbers)}"
        parameters = msgspec.json.encode(call.parameters)
        self._unsent[token] = Letter(token, call.inputs, call.outputs, parameters, call.timeout or 0)
        future: asyncio.Future[Outputs] = asyncio.get_running_loop().create_future()
        self._unanswered[token] = future
        self._send_soon()
        try:
            return await future
        except asyncio.CancelledError:
            if self._unanswered.pop(token, None) and not self._unsent.pop(token, None):
                self._connection.cancel_soon(self._model, token)
            raise

    def fail_all(self, error: Callable[[], NmtserveError]) -> None:
        for call in self._calls:
            call.cancel()
        self._calls.clear()
        self._mailbox = secrets.token_hex(12)  # the old one would put answers into calls that nobody reads
        self._unsent.clear()
        for token in [*self._unanswered]:
            self._settle(token, error())

    def _send_soon(self) -> None:
        """No timer: this only lets the requests that are already on the loop join first."""
        if not self._is_sending_due:
            self._is_sending_due = True
            asyncio.get_running_loop().call_soon(self._send)

    def _send(self) -> None:
        self._is_sending_due = False
        letters, self._unsent = [*self._unsent.values()], {}
        lacking = min(len(self._unanswered), OPEN_CALLS) - len(self._calls)
        if letters:
            count = min(max(lacking, -(-len(letters) // LETTERS_PER_CALL)), len(letters))
        else:
            count = int(lacking > 0 and bool(self._calls))  # an empty one, only to carry answers back
        for index in range(count):
            self._calls.add(asyncio.create_task(self._call(letters[index::count])))

    async def _call(self, letters: list[Letter]) -> None:
        answers: list[Answer] = []
        try:
            answers = mail.read_answers(await self._connection.post(self._model, self._version, self._mailbox, letters))
        except Unreachable as error:  # the reply may have been lost, with anyone's answers in it
            self.fail_all(partial(Unreachable, str(error)))
        except NmtserveError as error:
            for letter in letters:
                self._settle(letter.token, type(error)(str(error)))
        finally:
            self._calls.discard(asyncio.current_task())
        for answer in answers:
            self._settle(answer.token, error_for(answer.status, answer.message) if answer.message else answer.outputs)
        if answers and self._unanswered:
            self._send_soon()

    def _settle(self, token: str, outcome: Outputs | NmtserveError) -> None:
        future = self._unanswered.pop(token, None)
        if future is None or future.done():
            return
        if isinstance(outcome, NmtserveError):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
