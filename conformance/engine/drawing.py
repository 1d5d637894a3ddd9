"""Drawing explorations in another process, ahead of the run. No draw depends on a reply."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.pool import Pool
from typing import Self

from ...strategies import Scenario
from .jobs import Job

_AHEAD = 8  # a standard run's explorations are all drawn during its sweep


class Drawing:
    """Leaving ends the process."""

    def __init__(self) -> None:
        self._pool: Pool | None = None
        self._begun: dict[tuple[str, str], Callable[[], Sequence[Scenario]]] = {}
        self._upcoming: Iterator[Job] = iter(())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.terminate()

    def expect(self, jobs: Iterator[Job]) -> None:
        """These will be asked for, in this order."""
        self._begun, self._upcoming = {}, jobs
        self._begin_more()

    def scenarios_of(self, job: Job) -> Sequence[Scenario]:
        result = self._begun.pop((job.api, job.name), job.scenarios)
        self._begin_more()
        return result()

    def _begin_more(self) -> None:
        while len(self._begun) < _AHEAD and (job := next(self._upcoming, None)):
            self._pool = self._pool or get_context("spawn").Pool(1, _stand_back)
            self._begun[job.api, job.name] = self._pool.apply_async(job.scenarios).get


def _stand_back() -> None:
    """Ctrl-C is the run's to handle, and the target needs the processor more."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):
        os.nice(10)
