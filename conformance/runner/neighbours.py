"""Clients that create, fill and delete tables of their own during a race, as parallel test suites do.

Their replies are not judged. What counts is that the tables of the race do not suffer.
"""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event, Semaphore

from ...strategies.tables import HASH, K0
from .client import TableClient
from .outcome import Inconclusive, Unsupported
from .pool import Pool

_TABLES_AT_A_TIME = 3  # of each neighbour


@contextmanager
def neighbours(client: TableClient, pool: Pool, count: int) -> Generator[Callable[[], None]]:
    """Yields what to call at each release of the clients. Without it, all could be over before the first write."""
    is_over, due = Event(), Semaphore(0)

    def release() -> None:
        for _ in range(count * _TABLES_AT_A_TIME):
            due.release()

    def work() -> None:
        with suppress(Inconclusive, Unsupported):  # it may have no room for more tables
            while due.acquire() and not is_over.is_set():
                lease = pool.take(HASH, fresh=True)
                try:
                    client.put(lease.name, K0)
                finally:
                    pool.give_back(lease, reusable=False)

    with ThreadPoolExecutor() as threads:
        working = [threads.submit(work) for _ in range(count)]
        try:
            yield release
        finally:
            is_over.set()
            release()
    for one in working:
        one.result()
