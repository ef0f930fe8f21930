"""The model's side of `contract/mail.py`: which of a frontend's calls carries which answers back."""

import asyncio
from collections import deque
from collections.abc import Callable

from nmtserve.contract import mail
from nmtserve.contract.mail import Answer

Reply = Callable[[bytes], None]  # ends one call


class Mailbox:
    """One frontend's open calls, and the answers that wait to leave with one of them."""

    def __init__(self, on_empty: Callable[[], object]) -> None:
        self.answer_bytes = 0  # of the answers that have yet to leave
        self._on_empty = on_empty
        self._calls: deque[Reply] = deque()
        self._answers: list[Answer] = []
        self._unanswered = 0  # letters
        self._is_delivery_due = False

    def add_call(self, reply: Reply, letters: int) -> None:
        """Hold a call that has brought that many letters."""
        self._calls.append(reply)
        self._unanswered += letters
        self._deliver_soon()

    def add_answer(self, answer: Answer, size: int) -> None:
        """Send a letter's answer, of `size` bytes, with the first call that can be spared."""
        self._answers.append(answer)
        self.answer_bytes += size
        self._unanswered -= 1
        self._deliver_soon()

    def _deliver_soon(self) -> None:
        # No timer: this only lets the answers that are ready on the loop leave together.
        if not self._is_delivery_due:
            self._is_delivery_due = True
            asyncio.get_running_loop().call_soon(self._deliver)

    def _deliver(self) -> None:
        self._is_delivery_due = False
        # The last call stays for the last answer. It also keeps Triton from unloading the model before then.
        can_spare_a_call = len(self._calls) > 1 or not self._unanswered
        if self._answers and can_spare_a_call:
            answers = self._answers
            self._answers = []
            self.answer_bytes = 0
            self._end_oldest_call(answers)
        # One call for each unanswered letter is the most that can be needed.
        while len(self._calls) > self._unanswered:
            self._end_oldest_call([])
        if not self._calls:
            self._on_empty()

    def _end_oldest_call(self, answers: list[Answer]) -> None:
        reply = self._calls.popleft()
        reply(mail.write(answers))
