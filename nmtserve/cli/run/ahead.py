"""Keeps a few requests in flight, so that the server never waits for us."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future


def map_ahead[T, U](function: Callable[[T], U], items: Iterable[T], at_once: int = 2) -> Iterator[U]:
    """Results in order, with a few items in work at once. Its threads never hold up an exit, as an executor's would."""
    pending: queue.Queue[Future[U] | None] = queue.Queue(at_once - 1)

    def work(future: Future[U], item: T) -> None:
        try:
            future.set_result(function(item))
        except Exception as error:
            future.set_exception(error)

    def feed() -> None:
        try:
            for item in items:
                future: Future[U] = Future()
                pending.put(future)
                threading.Thread(target=work, args=(future, item), daemon=True).start()
        except Exception as error:
            pending.put(future := Future())
            future.set_exception(error)
        pending.put(None)

    threading.Thread(target=feed, daemon=True).start()
    return (future.result() for future in iter(pending.get, None))
