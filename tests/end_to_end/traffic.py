import itertools
import threading
from collections import Counter
from contextlib import contextmanager

from tests.servers import sentences, wait_for

MOST_REQUESTS = 5000


@contextmanager
def traffic(server, clients=4, **options):
    """Have clients translate before, during and after the block. Yield a count of the statuses that they get."""
    statuses = Counter()
    stop = threading.Event()
    numbers = itertools.count()

    def client():
        for number in numbers:
            if stop.is_set() or number >= MOST_REQUESTS:
                return
            try:
                statuses[server.send(sentences(1, number), **options).status_code] += 1
            except OSError as error:
                statuses[type(error).__name__] += 1

    def wait_for_more():
        wanted = statuses.total() + 2 * clients
        wait_for(lambda: statuses.total() >= wanted)

    threads = [threading.Thread(target=client) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        wait_for_more()
        yield statuses
        wait_for_more()
    finally:
        stop.set()
        for thread in threads:
            thread.join()
