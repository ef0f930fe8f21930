"""Keeps a few requests in flight, so that the server never waits for us."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future


def map_ahead[T, U](function: Callable[[T], U], items: Iterable[T], at_once: int = 2) -> Iterator[U]:
    """Results in order, with a few items in work at once. Its threads never hold up an exit, as an executor's would."""
    pending: queue.Queue[Future[U] | None] = queue.Queue(at_once - 1)
    waiting: queue.SimpleQueue[tuple[Future[U], T] | None] = queue.SimpleQueue()

    def work() -> None:
        for future, item in iter(waiting.get, None):
            try:
                future.set_result(function(item))
            except Exception as error:
                future.set_exception(error)
        waiting.put(None)  # for the next thread

    def feed() -> None:
        try:
            for number, item in enumerate(items):
                future: Future[U] = Future()
                pending.put(future)
                waiting.put((future, item))
                if number < at_once:
                    threading.Thread(target=work, daemon=True).start()
        except Exception as error:
            pending.put(future := Future())
            future.set_exception(error)
        pending.put(None)
        waiting.put(None)

    threading.Thread(target=feed, daemon=True).start()
    return (future.result() for future in iter(pending.get, None))
