"""For properties of your own: play any scenario on a target, with the runner's tables, retries and audits."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any

from ..reference.judge import Deviation
from ..strategies import Scenario
from .engine import Run
from .settings import configure
from .target import NoVerdict, Target


@contextmanager
def connect(target: str, **settings: Any) -> Generator[Callable[[Scenario], list[Deviation]]]:
    """Yields a function from a scenario to its deviations, which raises NoVerdict for one that cannot be played.

    `settings` are those of dynacheck.toml.
    """
    with Run(Target(configure(target, **settings))) as run:

        def play(scenario: Scenario) -> list[Deviation]:
            if scenario.api not in run.settings.api:
                raise ValueError(f"this scenario needs connect(..., api={scenario.api!r})")
            outcome = run.play(scenario)
            found = [s.deviation for s in outcome.sightings if run.settings.strict or not s.deviation.cosmetic]
            if not found and (run.problems or outcome.obstacle):
                raise NoVerdict(run.problems[0] if run.problems else outcome.why_unchecked)
            return found

        yield play
