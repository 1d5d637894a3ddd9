"""Clients that create, fill and delete tables of their own during a race, as parallel test suites do.

Their replies are not judged. What counts is that the tables of the race do not suffer.
"""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

from ...strategies.tables import HASH, K0
from .client import TableClient
from .outcome import Inconclusive, Unsupported
from .pool import Pool

_MOST_TABLES = 12  # of each neighbour


@contextmanager
def neighbours(client: TableClient, pool: Pool, count: int) -> Generator[None]:
    is_over = Event()

    def work() -> None:
        with suppress(Inconclusive, Unsupported):  # it may have no room for more tables
            for _ in range(_MOST_TABLES):
                if is_over.is_set():
                    return
                lease = pool.take(HASH, fresh=True)
                try:
                    client.put(lease.name, K0)
                finally:
                    pool.give_back(lease, reusable=False)

    with ThreadPoolExecutor() as threads:
        working = [threads.submit(work) for _ in range(count)]
        try:
            yield
        finally:
            is_over.set()
    for one in working:
        one.result()
