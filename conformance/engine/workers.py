"""Running scenarios on a few threads, while the caller draws the next ones and takes in what they show."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_LOOKAHEAD = 64  # so that one slow scenario does not hold up the others


class Workers(ThreadPoolExecutor):
    def do(self, work: Callable[[T], R], item: T) -> R:
        """Run one piece of work and wait for it. On the main thread, Ctrl-C could interrupt a request or a start."""
        return self.submit(work, item).result()

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Results in the order of the items, which are taken only as they are needed."""
        pending: deque[tuple[T, Future[R]]] = deque()
        try:
            for item in items:
                pending.append((item, self.submit(work, item)))
                while pending and (len(pending) > _LOOKAHEAD or pending[0][1].done()):
                    yield pending[0][0], pending.popleft()[1].result()
            while pending:
                yield pending[0][0], pending.popleft()[1].result()
        finally:
            for _, future in pending:
                future.cancel()
