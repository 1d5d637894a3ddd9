"""Scenarios that were not played to their end. Unless a finding accounts for that, they are played again.

One that cannot be finished then leaves the run without a verdict.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from ...reference.model.traits import LAGGING
from ...reports.signature import Signature
from ...strategies import Scenario
from ...strategies.operations.batches import storing, unfolded
from ...strategies.operations.singles import resent, singly
from ..runner import Outcome
from ..runner.outcome import Inconclusive, NotArranged

REPLAYS = 3  # the most replays of one scenario, and the most failed replays that share a reason
_FOLLOW_UP, _MAX_FOLLOW_UPS = "follow-up", 50
_UNSTEADY = "an error or a lag stopped it, and passed only when it was looked into"


@dataclass(frozen=True)
class _Stopped:
    job: str
    scenario: Scenario
    reason: str  # none if the run has its verdict without it
    is_needed: Callable[[], bool] = lambda: True


@dataclass
class Unfinished:
    is_explained: Callable[[Signature], bool]
    operations: Collection[str]  # those that are judged
    _stopped: list[_Stopped] = field(default_factory=list[_Stopped])
    _in_vain: Counter[str] = field(default_factory=Counter[str])
    _follow_ups: int = 0

    def note(self, job: str, scenario: Scenario, outcome: Outcome, obstacle: str, replayed: bool) -> None:
        """Keep the scenario for a replay if it was stopped early. `obstacle` is `outcome.obstacle` as text."""
        if outcome.follow_up and not replayed:
            self._follow_up(outcome.follow_up)
        if isinstance(outcome.obstacle, Inconclusive):
            self._in_vain[obstacle] += replayed
            if isinstance(outcome.obstacle, NotArranged) and scenario.mode == "sequence":
                self._follow_up(resent(storing(scenario), singly))
                scenario = unfolded(scenario)
            self._stopped.append(_Stopped(job, scenario, obstacle))
            return
        shown = [found.signature for found in outcome.sightings]
        suspects = [
            *outcome.skipped_for,
            *(found for found in shown if found.may_be_transient and not found.has(LAGGING)),
        ]
        stopped = _Stopped(job, scenario, _UNSTEADY, lambda: not all(map(self.is_explained, suspects)))
        if stopped.is_needed():
            self._stopped.append(stopped)

    def offer(self, job: str, scenario: Scenario, is_needed: Callable[[], bool]) -> None:
        """Keep a scenario that ended, but that a setback kept from judging its rule."""
        self._stopped.append(_Stopped(job, scenario, "", is_needed))

    def drop_offers(self) -> None:
        self._stopped = [one for one in self._stopped if one.reason]

    def _follow_up(self, scenario: Scenario) -> None:
        """Have a request judged that went wrong when the runner used it to arrange or read a table."""
        is_judged = scenario.steps and scenario.steps[-1].operation in self.operations
        if is_judged and self._follow_ups < _MAX_FOLLOW_UPS:
            self._follow_ups += 1
            self._stopped.append(_Stopped(_FOLLOW_UP, scenario, _UNSTEADY))

    def to_replay(self) -> Iterator[tuple[str, Scenario]]:
        """The scenarios to play again. Each leaves the list, so the caller must `note` its new outcome."""
        pending, self._stopped = self._unaccounted(), []
        for stopped in pending:
            if self._in_vain[stopped.reason] < REPLAYS:
                yield stopped.job, stopped.scenario
            else:
                self._stopped.append(stopped)

    @property
    def reasons(self) -> list[tuple[str, str]]:
        """The job of each scenario that is still unfinished, and why it stopped."""
        return [(stopped.job, stopped.reason) for stopped in self._unaccounted() if stopped.reason]

    def _unaccounted(self) -> list[_Stopped]:
        return [one for one in self._stopped if one.is_needed()]
