"""Keeps a few requests in flight, so that the server never waits for us."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future


def map_ahead[T, U](function: Callable[[T], U], items: Iterable[T], at_once: int = 2) -> Iterator[U]:
    """Yield the results in order, while threads work on the next few items.

    An executor's threads would hold up an exit, and its `map` would wait for further items before it yields.
    """
    # None ends each of the queues.
    results: queue.Queue[Future[U] | None] = queue.Queue(at_once - 1)
    work: queue.SimpleQueue[tuple[Future[U], T] | None] = queue.SimpleQueue()

    def take_work() -> None:
        for future, item in iter(work.get, None):
            try:
                future.set_result(function(item))
            except Exception as error:
                future.set_exception(error)
        work.put(None)  # for the next thread

    def feed() -> None:
        try:
            for number, item in enumerate(items):
                future: Future[U] = Future()
                results.put(future)  # waits while enough are in flight
                work.put((future, item))
                if number < at_once:
                    threading.Thread(target=take_work, daemon=True).start()
        except Exception as error:
            failed: Future[U] = Future()
            failed.set_exception(error)
            results.put(failed)
        results.put(None)
        work.put(None)

    threading.Thread(target=feed, daemon=True).start()
    return (future.result() for future in iter(results.get, None))
