"""Sending steps from concurrent clients."""

import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from threading import Event
from unittest import SkipTest

from ...reference.assertions import Assertion
from .client import Client, Setup
from .play import Step, insist
from .sequence import ATTEMPTS, MUST_SUCCEED, Trial, is_unsure


@dataclass
class Race:
    """The steps of a round are sent at the same time."""

    rounds: list[list[Step]]
    stored: Sequence[Assertion] = ()  # in the end
    may_lag: bool = False  # a scan
    overwrites: bool = False  # so a write that got a server error could later undo another
    crowded: bool = False  # its tables are made all at once, and other clients make and delete theirs meanwhile
    of_form: bool = False  # its assertions are about the form of replies
    most_errors: float = math.inf  # so many steps may get a server error at their first try

    def run(self, setup: list[Setup], api: str, names: dict[str, str]) -> None:
        finished = 0
        for _ in range(ATTEMPTS):
            client = Client(api, names)
            with client.tables(setup, at_once=self.crowded):
                # A form that a single client gets too is another finding.
                alone = [trial_of(client, step) for step in self.rounds[0] if self.of_form]
                excused = {problem for trial in alone for problem in trial.problems()} - {MUST_SUCCEED}
                with neighbourhood(2 if self.crowded else 0, partial(Client, api, names), setup):
                    finished += self.play(client, excused)
        if not finished:
            raise SkipTest("a write got a server error in every race, so none could be judged to its end")

    def play(self, client: Client, excused: set[str]) -> bool:
        """False if it could not be judged to its end."""
        errors, trials = 0, list[Trial]()
        with ThreadPoolExecutor(len(self.rounds[0])) as clients:
            for steps in self.rounds:
                trials = list(clients.map(partial(trial_of, client), steps))
                heard = [(trial.step, reply) for trial in trials for reply in trial.tries + trial.replies]
                errors += sum(trial.tries[0].failed for trial in trials)
                for trial in trials:
                    trial.require(may_lag=False, excused=excused)
                if self.overwrites and any(is_unsure(step, reply) for step, reply in heard):
                    return False
        assert errors <= self.most_errors, f"{errors} steps got a server error"
        replace(trials[-1], step=replace(trials[-1].step, expect=self.stored)).require(self.may_lag)
        return True


def trial_of(client: Client, step: Step) -> Trial:
    return Trial(client, step, insist(client, step))


@contextmanager
def neighbourhood(count: int, new_client: Callable[[], Client], setup: list[Setup]) -> Generator[None]:
    """What goes wrong for a neighbour ends it, and fails no test."""
    is_over = Event()

    def come_and_go() -> None:
        while not is_over.is_set():
            with new_client().tables(setup):
                pass

    with ThreadPoolExecutor() as threads:
        try:
            for _ in range(count):
                threads.submit(come_and_go)
            yield
        finally:
            is_over.set()
