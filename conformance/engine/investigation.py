"""From a sighting to a defect: does it recur, and what is the least that provokes it?"""

from dataclasses import dataclass

from ...reference.judge.refusals import SERVER_ERROR
from ...reference.model.batch import Trait
from ...reference.rules import RULES
from ...reports.case import Signature
from ...strategies import Scenario
from ..runner import Outcome, Session, Sighting
from ..runner.player import CRASH, HANG, UNREADABLE
from .defects import Defect
from .reducer import BUDGET, Reducer

RECURRENCE_TRIES = 8


def same_kind(outcome: Outcome, signature: Signature) -> list[Sighting]:
    return [
        s for s in outcome.sightings if (s.deviation.rule, s.deviation.symptom) == (signature.rule, signature.symptom)
    ]


def may_pass(signature: Signature) -> bool:
    """A correct server may do this now and then. It is a defect only if it happens every time."""
    lag = signature.rule == "write.index-contents" and Trait("global") in signature.traits
    return lag or signature.symptom.endswith((SERVER_ERROR, HANG, UNREADABLE))


@dataclass
class Investigation:
    sighting: Sighting
    session: Session
    batch_requests: int = 0

    def run(self) -> Defect | None:
        """None if it was a passing failure."""
        found, scenario = self.sighting.deviation, self.sighting.scenario
        if self.session.down:
            return unreduced(self.sighting)
        # A used table can hide a deviation behind its history, or cause one by what a defect left in it.
        delicate = found.context is None and (found.severity or RULES[found.rule].severity) == "data"
        for fresh in (False, True):
            if self._is_costly(scenario) or self._trial(scenario, fresh=fresh):
                reducer = self._reduce(tries=1, fresh=fresh)
                small = reducer.best.scenario
                repeats = 0 if self._is_costly(small) or may_pass(self.sighting.signature) else 3
                if self._trial(small, patient=True, fresh=fresh or delicate) and all(
                    self._trial(small, fresh=fresh) for _ in range(repeats)
                ):
                    return Defect.named(
                        reducer.best, reducer.needed, reducer.minimal, intermittent=small.mode == "race"
                    )
        if may_pass(self.sighting.signature):
            return None
        if self._is_costly(scenario) or not self._trial(scenario, RECURRENCE_TRIES):
            return Defect.named(self.sighting, found.suspects, minimal=False, intermittent=True)
        reducer = self._reduce(tries=4, fresh=False)
        return Defect.named(reducer.best, reducer.needed, reducer.minimal, intermittent=True)

    def _is_costly(self, scenario: Scenario) -> bool:
        padded = any(step.distortion and step.distortion.endswith("size-limit") for step in scenario.steps)
        return padded or scenario.size > 100_000 or self.sighting.deviation.symptom.endswith((CRASH, HANG))

    def _reduce(self, tries: int, fresh: bool) -> Reducer:
        budget = BUDGET // 20 if self.sighting.deviation.symptom.endswith(HANG) else BUDGET // 3 if fresh else BUDGET
        reducer = Reducer(self.sighting, lambda candidate: self._trial(candidate, tries, fresh=fresh), budget)
        reducer.run()
        return reducer

    def _trial(self, scenario: Scenario, tries: int = 1, patient: bool = False, fresh: bool = False) -> Sighting | None:
        for _ in range(tries):
            outcome = self.session.play(scenario, insist=True, patient=patient, fresh=fresh)
            self.batch_requests += outcome.batch_requests
            if found := same_kind(outcome, self.sighting.signature):
                return found[0]
        return None


def unreduced(sighting: Sighting) -> Defect | None:
    """When a run is cut short, what it has seen is still reported."""
    return None if may_pass(sighting.signature) else Defect.named(sighting, sighting.deviation.suspects, minimal=False)
