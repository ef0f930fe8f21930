"""The requests that a model is working on, whether each came in a call of its own or in a mailbox's."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from nmtserve.contract import mail, tensors
from nmtserve.contract.errors import (
    InvalidInput,
    NmtserveError,
    TimedOut,
    TooLarge,
    Unavailable,
    coded_message,
    describe_crash,
)
from nmtserve.contract.mail import Answer
from nmtserve.translation.translator import Translator
from nmtserve.translation.workers.messages import WorkerFailed
from nmtserve.triton.inputs import read_max_batch_size, read_sources, take_glossaries
from nmtserve.triton.mailbox import Mailbox
from nmtserve.triton.shared_memory import SharedMemory

FIELDS = {
    tensors.TRANSLATION.name: attrgetter("text"),
    tensors.SCORE.name: attrgetter("score"),
    tensors.HYPOTHESES.name: attrgetter("hypotheses"),
}

Outputs = dict[str, list[Any]]


class Failure(NamedTuple):
    status: int  # 400, 500 or 503
    message: str


class Call(NamedTuple):
    inputs: dict[str, list[bytes]]
    parameters: dict[str, Any]
    outputs: Collection[str]
    timeout: float  # seconds; 0 for none
    # It is called exactly once; without that, the client and Triton's shutdown would hang.
    answer: Callable[[Outputs | Failure], None]
    is_abandoned: Callable[[], bool] | None = None  # for a client that does not say so itself


class Calls:
    """It lives on the event loop."""

    def __init__(self, translator: Translator, log_error: Callable[[str], None]) -> None:
        self._translator = translator
        self._log_error = log_error
        self._shared_memory = SharedMemory()
        self._running: dict[asyncio.Task[Outputs], Call] = {}
        self._mailboxes: dict[str, Mailbox] = {}

    def start(self, call: Call) -> None:
        if tensors.MAILBOX in call.parameters:
            self._open_letters(call)
        else:
            self._start_request(call)

    def cancel_abandoned(self) -> None:
        for task, call in self._running.items():
            if call.is_abandoned and call.is_abandoned():
                task.cancel()

    def _start_request(self, call: Call) -> None:
        loop = asyncio.get_running_loop()
        task = loop.create_task(self._outputs(call))
        self._running[task] = call
        longest = self._translator.config.serving.timeout
        deadline = loop.call_later(min(call.timeout or longest, longest), task.cancel)
        task.add_done_callback(partial(self._answer, deadline))

    async def _outputs(self, call: Call) -> Outputs:
        if call.parameters.get(tensors.DESCRIBE):
            return {tensors.HYPOTHESES.name: [msgspec.json.encode(self._translator.description)]}
        if token := call.parameters.get(tensors.CANCEL):
            for task, other in self._running.items():
                if other.parameters.get(tensors.CANCEL_TOKEN) == token:
                    task.cancel()
            return {tensors.HYPOTHESES.name: []}
        for glossary in (kept := take_glossaries(call.inputs, call.parameters)):
            await glossary.indexed()
        replies = await self._translator.translate(
            read_sources(call.inputs, call.parameters, kept),
            align=tensors.HYPOTHESES.name in call.outputs,
            max_batch_size=read_max_batch_size(call.parameters),
        )
        outputs = {name: list(map(field, replies)) for name, field in FIELDS.items() if name in call.outputs}
        self._shared_memory.check_room(size_of(outputs))
        return outputs

    def _answer(self, deadline: asyncio.TimerHandle, task: asyncio.Task[Outputs]) -> None:
        deadline.cancel()
        call = self._running.pop(task)
        error = TimedOut(tensors.TIMED_OUT) if task.cancelled() else task.exception()
        if error is None:
            call.answer(task.result())
        else:
            call.answer(self._failure(error, with_code=bool(call.parameters.get(tensors.ERROR_CODES))))

    def _failure(self, error: BaseException, with_code: bool) -> Failure:
        if isinstance(error, NmtserveError):
            # Triton has no status for a request that is too large, or for a timeout.
            status = InvalidInput.status if isinstance(error, InvalidInput | TooLarge) else Unavailable.status
            return Failure(status, coded_message(error) if with_code else str(error))
        self._log_error(str(error) if isinstance(error, WorkerFailed) else describe_crash(error))
        return Failure(NmtserveError.status, "The model failed on this request.")

    def _open_letters(self, call: Call) -> None:
        try:
            letters = mail.read_letters(b"".join(call.inputs[tensors.TEXT.name]))
            all_parameters = [msgspec.json.decode(letter.parameters, type=dict) for letter in letters]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            call.answer(Failure(InvalidInput.status, f"The parameter `{tensors.MAILBOX}` is for the frontend."))
            return
        name = str(call.parameters[tensors.MAILBOX])
        if name not in self._mailboxes:
            self._mailboxes[name] = Mailbox(on_empty=partial(self._mailboxes.pop, name))
        mailbox = self._mailboxes[name]
        mailbox.add_call(lambda answers: call.answer({tensors.HYPOTHESES.name: [answers]}), len(letters))
        for letter, parameters in zip(letters, all_parameters, strict=True):
            inputs = {name: list(values) for name, values in letter.inputs.items()}
            parameters |= {tensors.CANCEL_TOKEN: letter.token, tensors.ERROR_CODES: True}
            answer = partial(self._answer_letter, mailbox, letter.token)
            self._start_request(Call(inputs, parameters, letter.outputs, letter.timeout, answer))

    def _answer_letter(self, mailbox: Mailbox, token: str, outcome: Outputs | Failure) -> None:
        if isinstance(outcome, Failure):
            mailbox.add_answer(Answer(token, {}, outcome.status, outcome.message), len(outcome.message))
            return
        size = size_of(outcome)
        try:
            self._shared_memory.check_room(mailbox.answer_bytes + size)
        except TooLarge as error:
            self._answer_letter(mailbox, token, self._failure(error, with_code=True))
        else:
            mailbox.add_answer(Answer(token, outcome), size)


def size_of(outputs: Outputs) -> int:
    return sum([sum(map(len, values)) for name, values in outputs.items() if name != tensors.SCORE.name])
