"""Which requests were under way at the same time. None waits for another, as none would without a watch."""

import threading
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from dataclasses import dataclass

from ...reference.tables import Place


@dataclass(eq=False)
class Visit:
    places: frozenset[Place]  # one without a key is its whole table
    writes: bool
    had_company: bool = False
    was_disturbed: bool = False  # another request may have changed its items meanwhile

    def touches(self, other: "Visit") -> bool:
        return not self.places.isdisjoint(other.places) or any((name, ()) in other.places for name, _ in self.places)


class Company:
    def __init__(self) -> None:
        self._lock, self._visits = threading.Lock(), set[Visit]()

    @contextmanager
    def visit(self, places: Iterable[Place], writes: bool) -> Generator[Visit]:
        own = Visit(frozenset(places), writes)
        with self._lock:
            for other in self._visits:
                own.had_company = other.had_company = True
                if own.touches(other) or other.touches(own):
                    own.was_disturbed |= other.writes
                    other.was_disturbed |= own.writes
            self._visits.add(own)
        try:
            yield own
        finally:
            with self._lock:
                self._visits.remove(own)
