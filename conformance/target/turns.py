"""One request at a time, from threads that judge while the target works."""

import threading
from collections.abc import Generator
from contextlib import contextmanager

_HANDOVER_SECONDS = 0.005


class Turns:
    """A thread that ends its turn lets the next one send before it goes on.

    Otherwise it would keep the interpreter to itself, and the target would sit idle while it judges.
    """

    def __init__(self, enforced: bool = True) -> None:
        self._enforced, self._wire, self._sent = enforced, threading.Lock(), threading.Event()
        self._waiting: set[int] = set()
        self.last_answered: int | None = None  # the thread whose request that was
        self.first_unanswered: int | None = None  # since then

    @contextmanager
    def take(self) -> Generator[None]:
        if not self._enforced:
            yield
            return
        self._waiting.add(me := threading.get_ident())
        self._wire.acquire()
        self._waiting.discard(me)
        try:
            yield
        finally:
            is_awaited = bool(self._waiting)
            self._sent.clear()
            self._wire.release()
            if is_awaited:
                self._sent.wait(_HANDOVER_SECONDS)

    def note_sent(self) -> None:
        self._sent.set()

    def note_answer(self, is_answered: bool) -> None:
        if is_answered:
            self.last_answered, self.first_unanswered = threading.get_ident(), None
        elif self.first_unanswered is None:
            self.first_unanswered = threading.get_ident()

    def may_have_killed(self, was_answered: bool) -> bool:
        """Whether this thread's latest judged request is the one suspect of a death."""
        me = threading.get_ident()
        is_first = self.first_unanswered == me and (not was_answered or self.last_answered == me)
        return is_first or self.first_unanswered is None or not self._enforced

    @contextmanager
    def suspended(self) -> Generator[None]:
        """For a race, beside which nothing else may be sent."""
        enforced, self._enforced = self._enforced, False
        try:
            yield
        finally:
            self._enforced = enforced
