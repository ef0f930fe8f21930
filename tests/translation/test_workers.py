import asyncio
import shutil

import psutil
import pytest

from nmtserve.contract.errors import InvalidInput, Unavailable
from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.source import Source
from nmtserve.translation.translator import Translator
from nmtserve.translation.workers.pool import CALL_WEIGHT, Pool
from tests.servers import children_running, sentences

HTML = RequestedSettings((b'{"format": "html", "n_best": 2}',))
SOURCES = [
    Source(
        "Dear {name},\nTHE DOOR IS OPEN. It costs 1,500 euros in Łódź.",
        RequestedSettings((b'{"glossary": {"door": "Tor"}}',)),
    ),
    Source("<p>The <b>black</b> dog &amp; <code>x y</code> sleep.</p>", HTML),
    Source("The door is open.", prefix="Das Tor", alternatives=True),
    Source("12 34"),
    Source("\n".join(sentences(100))),
]


@pytest.fixture
def offloaded(starter_weights, tmp_path):
    """A translator that runs nothing inline, and whose folder is gone."""
    folder = shutil.copytree(starter_weights.parent, tmp_path / "1")
    translator = Translator("t5-small", folder)
    shutil.rmtree(folder)
    translator.workers = Pool(translator.context, translator.setup, size=3, inline_share=0)
    yield translator
    translator.close()


def workers():
    return set(children_running(psutil.Process(), "workers.process"))


def test_workers_give_what_the_event_loop_gives(translator, offloaded, run):
    inline = [run(translator.translate([source]))[0] for source in SOURCES]
    others = workers()
    assert run(offloaded.translate(SOURCES)) == inline
    assert workers() - others
    offloaded.workers.retire(idle_seconds=0)
    assert workers() == others


def test_small_requests_share_workers_and_one_that_fails_or_leaves_harms_no_other(translator, offloaded, run):
    good = [Source(text) for text in sentences(40, 500)]
    bad = Source("<a>", RequestedSettings((b'{"format": "xml"}',)))
    inline = [run(translator.translate([source])) for source in good]
    others = workers()

    async def crowd():
        while not any(member.worker.is_ready for member in offloaded.workers._members):
            await offloaded.translate([Source("1")])  # inline, until a worker has started
            await asyncio.sleep(0.01)
        started = workers() - others
        tasks = [asyncio.create_task(offloaded.translate([source])) for source in (*good, bad, Source("I leave."))]
        await asyncio.sleep(0)
        assert sum(member.load for member in offloaded.workers._members) > len(tasks) * CALL_WEIGHT
        tasks[-1].cancel()
        *replies, failure, cancelled = await asyncio.gather(*tasks, return_exceptions=True)
        assert replies == inline
        assert started <= workers()
        assert isinstance(failure, InvalidInput)
        assert isinstance(cancelled, asyncio.CancelledError)

    run(crowd())


def test_a_workers_error_reaches_the_client(offloaded, run):
    with pytest.raises(InvalidInput, match="line 1"):
        run(offloaded.translate([Source("<a>" + "b" * 3000, RequestedSettings((b'{"format": "xml"}',)))]))


@pytest.mark.parametrize("outcome", [asyncio.CancelledError, Unavailable])
def test_a_cancelled_call_ends_its_worker_and_a_dead_worker_fails_only_its_call(offloaded, run, outcome):
    async def interrupt():
        others = workers()
        task = asyncio.create_task(offloaded.translate([Source("1\n" * 900_000)]))
        while not (new := workers() - others):
            await asyncio.sleep(0.01)
        [worker] = new
        if outcome is asyncio.CancelledError:
            task.cancel()
        else:
            worker.kill()
        with pytest.raises(outcome):
            await task
        assert not worker.is_running()

    run(interrupt())
    assert run(offloaded.translate([Source("1\n" * 2000)]))[0].text == b"1\n" * 2000
