"""Drawing explorations in another process, ahead of the run. No draw depends on a reply."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import Connection
from typing import Self

from ...strategies import Scenario
from .jobs import Job

_AHEAD = 8  # a standard run's explorations are all drawn during its sweep


class Drawing:
    """The process starts with the first job, and ends when this is left or its parent is killed."""

    def __init__(self) -> None:
        self._begun: dict[str, Callable[[], Sequence[Scenario]]] = {}
        self._upcoming: Iterator[Job] = iter(())
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._lifeline.close()
            self._pool.shutdown(cancel_futures=True)

    def expect(self, jobs: Iterator[Job]) -> None:
        """These will be asked for, in this order."""
        self._upcoming = jobs
        self._begin_more()

    def scenarios_of(self, job: Job) -> Sequence[Scenario]:
        result = self._begun.pop(job.name, job.scenarios)
        self._begin_more()
        return result()

    def _begin_more(self) -> None:
        while len(self._begun) < _AHEAD and (job := next(self._upcoming, None)):
            if not self._pool:
                watched, self._lifeline = multiprocessing.Pipe(duplex=False)
                self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _stand_back, (watched,))
            self._begun[job.name] = self._pool.submit(job.scenarios).result


def _stand_back(lifeline: Connection) -> None:
    """Ctrl-C is the run's to handle, and the target needs the processor more."""

    def end_with_the_run() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    threading.Thread(target=end_with_the_run, daemon=True).start()
