"""Both ends of `contract/mail.py`, joined by a link that delays each call and each reply at random."""

import asyncio
import random

import pytest

from nmtserve.contract import mail
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.mail import Answer
from nmtserve.triton.mailbox import Mailbox
from nmtserve_frontend.cluster.connection import Inference, Unreachable
from nmtserve_frontend.cluster.merger import Merger


class Link:
    """Stands in for a connection to Triton. A letter is answered with its own text when the test says so."""

    def __init__(self, seed=0, instances=1):
        self.chance = random.Random(seed)
        self.instances = [{} for _ in range(instances)]  # each one's mailboxes
        self.waiting = {}  # the mailbox and token of each unanswered letter, by its text
        self.calls = 0
        self.cancelled = []  # tokens
        self.loses_a_reply = False

    async def post(self, model, version, name, letters):
        self.calls += 1
        await self.delay()
        mailboxes = self.chance.choice(self.instances)
        reply = asyncio.get_running_loop().create_future()
        mailbox = mailboxes.setdefault(name, Mailbox(on_empty=lambda: mailboxes.pop(name)))
        mailbox.add_call(reply.set_result, len(letters))
        for letter in mail.read_letters(mail.write(letters)):
            self.waiting[letter.inputs["text"][0]] = mailbox, letter.token
        answers = await asyncio.shield(reply)
        await self.delay()
        if self.loses_a_reply:
            self.loses_a_reply = False
            raise Unreachable("Triton cannot be reached.")
        return answers

    def cancel_soon(self, model, token):
        self.cancelled.append(token)

    def answer(self, text):
        """Echo the letter with that text, or refuse it if the text starts with "bad"."""
        mailbox, token = self.waiting.pop(text)
        if text.startswith(b"bad"):
            mailbox.add_answer(Answer(token, {}, status=400, message=text.decode()), 0)
        else:
            mailbox.add_answer(Answer(token, {"echo": [text]}), 0)

    async def delay(self, most_turns=5):
        for _ in range(self.chance.randrange(most_turns)):
            await asyncio.sleep(0)


async def settle():
    """Let the event loop run until all that is under way has arrived."""
    for _ in range(60):
        await asyncio.sleep(0)


def send(merger, text):
    return asyncio.ensure_future(merger.infer(Inference("model", {"text": [text]})))


@pytest.mark.parametrize("seed", range(20))
def test_each_request_gets_its_own_answer_without_waiting_for_another(seed):
    async def run():
        link = Link(seed)
        merger = Merger(link, "model", "")
        requests = {}
        for turn in range(40):
            new_requests = link.chance.choice([0, 0, 1, 5, 40]) if turn < 30 else 0
            for index in range(new_requests):
                quality = link.chance.choice(["good", "good", "bad"])
                text = f"{quality} {turn} {index}".encode()
                requests[text] = send(merger, text)
            await settle()

            answered = list(link.waiting)
            if turn < 39:  # the last turn answers all that are left
                count = min(link.chance.choice([1, 2, 30]), len(answered))
                answered = link.chance.sample(answered, count)
            for text in answered:
                link.answer(text)
                await link.delay()
            await settle()

            for text in answered:
                request = requests.pop(text)
                if text.startswith(b"bad"):
                    assert isinstance(request.exception(), InvalidInput)
                    assert str(request.exception()) == text.decode()
                else:
                    assert request.result() == {"echo": [text]}

        calls = link.calls
        await settle()
        assert not requests
        assert link.instances == [{}]
        assert link.calls == calls

    asyncio.run(run())


def test_requests_that_wait_together_share_calls_also_to_several_instances():
    async def run():
        link = Link(instances=3)
        merger = Merger(link, "model", "")
        requests = [send(merger, b"%d" % number) for number in range(100)]
        await settle()
        assert link.calls == 4
        for text in [*link.waiting]:
            link.answer(text)
            await link.delay()
        await settle()
        assert [request.result()["echo"] for request in requests] == [[b"%d" % number] for number in range(100)]
        assert link.instances == [{}] * 3

    asyncio.run(run())


def test_a_request_that_is_called_off_is_not_sent_or_is_cancelled_alone():
    async def run():
        link = Link()
        merger = Merger(link, "model", "")
        early, late, staying = (send(merger, text) for text in (b"early", b"late", b"staying"))
        early.cancel()
        await settle()
        late.cancel()
        await settle()
        assert set(link.waiting) == {b"late", b"staying"}
        _, late_token = link.waiting[b"late"]
        assert link.cancelled == [late_token]
        link.answer(b"staying")
        await settle()
        assert staying.result() == {"echo": [b"staying"]}

    asyncio.run(run())


def test_a_lost_reply_fails_those_that_it_may_have_carried_and_no_later_one():
    async def run():
        link = Link()
        merger = Merger(link, "model", "")
        earlier = [send(merger, b"%d" % number) for number in range(3)]
        await settle()
        link.loses_a_reply = True
        link.answer(b"2")
        await settle()
        assert all(isinstance(request.exception(), Unreachable) for request in earlier)
        later = send(merger, b"later")
        await settle()
        link.answer(b"later")
        await settle()
        assert later.result() == {"echo": [b"later"]}

    asyncio.run(run())
