"""Many scenarios at a time, or one alone."""

import threading
from collections.abc import Generator
from contextlib import contextmanager


class SharedLock:
    def __init__(self) -> None:
        self._entrance, self._change, self._inside = threading.Lock(), threading.Condition(), 0

    @contextmanager
    def shared(self) -> Generator[None]:
        with self._entrance, self._change:
            self._inside += 1
        try:
            yield
        finally:
            with self._change:
                self._inside -= 1
                self._change.notify_all()

    @contextmanager
    def alone(self) -> Generator[None]:
        with self._entrance:
            with self._change:
                self._change.wait_for(lambda: not self._inside)
            yield
