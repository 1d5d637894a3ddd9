"""From a sighting to a defect: does it recur, and what is the least that provokes it?"""

from dataclasses import dataclass

from ...reference.judge.symptoms import ACCEPTED, CRASH, HANG, SERVER_ERROR, TOO_LARGE, UNREADABLE
from ...reference.model.batch import Trait
from ...reports.case import Signature
from ...strategies import Scenario
from ..runner import Manner, Session, Sighting
from .defects import Defect
from .reducer import BUDGET, Reducer

RECURRENCE_TRIES = 8
# One answer shows that such a limit is missing, and its megabytes are slow to send again.
_SELF_EVIDENT = {("write.request-size", ACCEPTED), ("wire.request-size", ACCEPTED), ("get.response-size", TOO_LARGE)}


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
        if self.session.down:
            return unreduced(self.sighting)
        # A used table can hide a deviation behind its history, or cause one by what a defect left in it.
        steady = self._as_steady(fresh=False) or self._as_steady(fresh=True)
        return steady or (None if may_pass(self.sighting.signature) else self._as_intermittent())

    def _as_steady(self, fresh: bool) -> Defect | None:
        found, scenario = self.sighting.deviation, self.sighting.scenario
        if not self._is_costly(scenario) and not self._trial(scenario, fresh=fresh):
            return None
        reducer = self._reduce(tries=1, fresh=fresh)
        small = reducer.best.scenario
        about_data = found.context is None and found.weight == "data"
        evident = (found.rule, found.symptom) in _SELF_EVIDENT
        if not evident and not self._trial(small, patient=True, fresh=fresh or about_data):
            return None
        repeats = 0 if self._is_costly(small) or may_pass(self.sighting.signature) else 3
        if not all(self._trial(small, fresh=fresh) for _ in range(repeats)):
            return None
        return Defect.named(reducer.best, reducer.needed, reducer.minimal, intermittent=small.mode == "race")

    def _as_intermittent(self) -> Defect:
        if self._is_costly(self.sighting.scenario) or not self._trial(self.sighting.scenario, RECURRENCE_TRIES):
            return Defect.named(self.sighting, self.sighting.deviation.suspects, minimal=False, intermittent=True)
        reducer = self._reduce(tries=4, fresh=False)
        return Defect.named(reducer.best, reducer.needed, reducer.minimal, intermittent=True)

    def _is_costly(self, scenario: Scenario) -> bool:
        padded = any(step.distortion and step.distortion.endswith("size-limit") for step in scenario.steps)
        return padded or scenario.is_large or self.sighting.deviation.symptom.endswith((CRASH, HANG))

    def _reduce(self, tries: int, fresh: bool) -> Reducer:
        budget = BUDGET // 20 if self.sighting.deviation.symptom.endswith(HANG) else BUDGET // 3 if fresh else BUDGET
        reducer = Reducer(self.sighting, lambda candidate: self._trial(candidate, tries, fresh=fresh), budget)
        reducer.run()
        return reducer

    def _trial(self, scenario: Scenario, tries: int = 1, patient: bool = False, fresh: bool = False) -> Sighting | None:
        for _ in range(tries):
            outcome = self.session.play(scenario, Manner(patient=patient, fresh=fresh))
            self.batch_requests += outcome.batch_requests
            if found := outcome.showing(self.sighting.signature):
                return found[0]
        return None


def unreduced(sighting: Sighting) -> Defect | None:
    """When a run is cut short, what it has seen is still reported."""
    return None if may_pass(sighting.signature) else Defect.named(sighting, sighting.deviation.suspects, minimal=False)
