"""The frontend's side of `contract/mail.py`: small requests for one model of one Triton share their calls."""

import asyncio
import itertools
import math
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


def can_share_a_call(call: Inference) -> bool:
    """Return whether a request is small and needs no stored terms, which may take a second try."""
    size = sum([len(value) + 1 for values in call.inputs.values() for value in values])
    return size <= SMALL_BYTES and not call.terms


class Merger:
    """Sends requests as letters, several to a call, and hands out the answers that any call brings back."""

    def __init__(self, connection: Connection, model: str, version: str) -> None:
        self._connection = connection
        self._model = model
        self._version = version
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
            self._withdraw(token)
            raise

    def fail_all(self, make_error: Callable[[], NmtserveError]) -> None:
        """Fail every request that has no answer yet, each with an error of its own."""
        for call in self._calls:
            call.cancel()
        self._calls.clear()
        self._mailbox = secrets.token_hex(12)  # the old one would put answers into calls that nobody reads
        self._unsent.clear()
        for token in [*self._unanswered]:
            self._settle(token, make_error())

    def _withdraw(self, token: str) -> None:
        """Forget a request, and cancel it at the model if it has been sent."""
        if self._unanswered.pop(token, None) is None:
            return
        was_sent = self._unsent.pop(token, None) is None
        if was_sent:
            self._connection.cancel_soon(self._model, token)

    def _send_soon(self) -> None:
        """Send on the event loop's next turn. There is no timer: only requests that are already on the loop join."""
        if not self._is_sending_due:
            self._is_sending_due = True
            asyncio.get_running_loop().call_soon(self._send)

    def _send(self) -> None:
        self._is_sending_due = False
        letters = list(self._unsent.values())
        self._unsent = {}
        call_count = self._count_new_calls(len(letters))
        for index in range(call_count):
            self._calls.add(asyncio.create_task(self._call(letters[index::call_count])))

    def _count_new_calls(self, letter_count: int) -> int:
        """Return how many calls to open, so that the letters fit and enough calls are open to bring answers back."""
        lacking = min(len(self._unanswered), OPEN_CALLS) - len(self._calls)
        if letter_count:
            needed_to_fit = math.ceil(letter_count / LETTERS_PER_CALL)
            return min(max(lacking, needed_to_fit), letter_count)
        if lacking > 0 and self._calls:
            return 1  # an empty one, only to carry answers back
        return 0

    async def _call(self, letters: list[Letter]) -> None:
        """Make one call, and settle the requests whose answers it brings, whichever call carried them."""
        answers: list[Answer] = []
        try:
            reply = await self._connection.post(self._model, self._version, self._mailbox, letters)
            answers = mail.read_answers(reply)
        except Unreachable as error:  # the reply may have been lost, with anyone's answers in it
            self.fail_all(partial(Unreachable, str(error)))
        except NmtserveError as error:
            for letter in letters:
                self._settle(letter.token, type(error)(str(error)))
        finally:
            self._calls.discard(asyncio.current_task())

        for answer in answers:
            outcome = error_for(answer.status, answer.message) if answer.message else answer.outputs
            self._settle(answer.token, outcome)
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
