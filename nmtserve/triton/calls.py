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

# How each output tensor's element is read from a text's reply.
OUTPUT_FIELDS = {
    tensors.TRANSLATION.name: attrgetter("text"),
    tensors.SCORE.name: attrgetter("score"),
    tensors.HYPOTHESES.name: attrgetter("hypotheses"),
}

Outputs = dict[str, list[Any]]  # the elements of each tensor, by its name


class Failure(NamedTuple):
    """An error as Triton can pass it on."""

    status: int  # 400, 500 or 503
    message: str


class Call(NamedTuple):
    """One request, free of Triton's types."""

    inputs: dict[str, list[bytes]]
    parameters: dict[str, Any]
    outputs: Collection[str]  # the names of those that are wanted
    timeout: float  # seconds; 0 for none
    # It is called exactly once; without that, the client and Triton's shutdown would hang.
    answer: Callable[[Outputs | Failure], None]
    is_abandoned: Callable[[], bool] | None = None  # for a client that does not say so itself


class Calls:
    """Runs each request as a task, and sees that it is answered. Use it on the event loop only."""

    def __init__(self, translator: Translator, log_error: Callable[[str], None]) -> None:
        self._translator = translator
        self._log_error = log_error
        self._shared_memory = SharedMemory()
        self._running: dict[asyncio.Task[Outputs], Call] = {}
        self._mailboxes: dict[str, Mailbox] = {}

    def start(self, call: Call) -> None:
        """Start the call's request, or all the requests that it carries."""
        if tensors.MAILBOX in call.parameters:
            self._start_letters(call)
        else:
            self._start_request(call)

    def cancel_abandoned(self) -> None:
        """Cancel the requests whose clients have left."""
        for task, call in self._running.items():
            if call.is_abandoned and call.is_abandoned():
                task.cancel()

    def _start_request(self, call: Call) -> None:
        loop = asyncio.get_running_loop()
        task = loop.create_task(self._handle(call))
        self._running[task] = call

        max_timeout = self._translator.config.serving.timeout
        timeout = min(call.timeout, max_timeout) if call.timeout else max_timeout
        deadline = loop.call_later(timeout, task.cancel)
        task.add_done_callback(partial(self._answer, deadline))

    async def _handle(self, call: Call) -> Outputs:
        """Do what the request asks: describe the model, cancel another request, or translate."""
        if call.parameters.get(tensors.DESCRIBE):
            return {tensors.HYPOTHESES.name: [msgspec.json.encode(self._translator.description)]}
        if token := call.parameters.get(tensors.CANCEL):
            self._cancel(token)
            return {tensors.HYPOTHESES.name: []}

        glossaries = take_glossaries(call.inputs, call.parameters)
        for glossary in glossaries:
            await glossary.indexed()
        replies = await self._translator.translate(
            read_sources(call.inputs, call.parameters, glossaries),
            align=tensors.HYPOTHESES.name in call.outputs,
            max_batch_size=read_max_batch_size(call.parameters),
        )
        outputs = {name: list(map(field, replies)) for name, field in OUTPUT_FIELDS.items() if name in call.outputs}
        self._shared_memory.check_room(size_of(outputs))
        return outputs

    def _cancel(self, token: str) -> None:
        for task, call in self._running.items():
            if call.parameters.get(tensors.CANCEL_TOKEN) == token:
                task.cancel()

    def _answer(self, deadline: asyncio.TimerHandle, task: asyncio.Task[Outputs]) -> None:
        """Answer the request of a task that has ended, however it did."""
        deadline.cancel()
        call = self._running.pop(task)
        error = TimedOut(tensors.TIMED_OUT) if task.cancelled() else task.exception()
        if error is None:
            call.answer(task.result())
        else:
            wants_code = bool(call.parameters.get(tensors.ERROR_CODES))
            call.answer(self._failure(error, with_code=wants_code))

    def _failure(self, error: BaseException, with_code: bool) -> Failure:
        """Return what the client is told of an error. An unexpected one is logged, and its details stay there."""
        if isinstance(error, NmtserveError):
            # Triton has no status for a request that is too large, or for a timeout.
            status = InvalidInput.status if isinstance(error, InvalidInput | TooLarge) else Unavailable.status
            message = coded_message(error) if with_code else str(error)
            return Failure(status, message)
        self._log_error(str(error) if isinstance(error, WorkerFailed) else describe_crash(error))
        return Failure(NmtserveError.status, "The model failed on this request.")

    def _start_letters(self, call: Call) -> None:
        """Start a request for each letter of a shared call, and leave the call with its mailbox for answers."""
        try:
            letters = mail.read_letters(b"".join(call.inputs[tensors.TEXT.name]))
            all_parameters = [msgspec.json.decode(letter.parameters, type=dict) for letter in letters]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            call.answer(Failure(InvalidInput.status, f"The parameter `{tensors.MAILBOX}` is for the frontend."))
            return

        mailbox = self._mailbox(str(call.parameters[tensors.MAILBOX]))
        mailbox.add_call(lambda answers: call.answer({tensors.HYPOTHESES.name: [answers]}), len(letters))
        for letter, parameters in zip(letters, all_parameters, strict=True):
            inputs = {name: list(elements) for name, elements in letter.inputs.items()}
            parameters |= {tensors.CANCEL_TOKEN: letter.token, tensors.ERROR_CODES: True}
            answer = partial(self._answer_letter, mailbox, letter.token)
            self._start_request(Call(inputs, parameters, letter.outputs, letter.timeout, answer))

    def _mailbox(self, name: str) -> Mailbox:
        """Return the mailbox of that name. It is made when needed, and dropped when it holds no call."""
        if name not in self._mailboxes:
            self._mailboxes[name] = Mailbox(on_empty=partial(self._mailboxes.pop, name))
        return self._mailboxes[name]

    def _answer_letter(self, mailbox: Mailbox, token: str, outcome: Outputs | Failure) -> None:
        if isinstance(outcome, Failure):
            mailbox.add_answer(Answer(token, {}, outcome.status, outcome.message), len(outcome.message))
            return
        size = size_of(outcome)
        try:
            self._shared_memory.check_room(mailbox.answer_bytes + size)  # they will leave together
        except TooLarge as error:
            self._answer_letter(mailbox, token, self._failure(error, with_code=True))
        else:
            mailbox.add_answer(Answer(token, outcome), size)


def size_of(outputs: Outputs) -> int:
    """Return the bytes in the outputs' strings. The scores are too small to count."""
    size = 0
    for name, elements in outputs.items():
        if name != tensors.SCORE.name:
            size += sum(map(len, elements))
    return size
