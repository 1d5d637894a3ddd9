"""From a sighting to a defect: does it recur, and what is the least that provokes it?"""

from dataclasses import dataclass, field

from ...reference.deviations import Symptom
from ...reference.model.traits import LAGGING
from ...strategies import Scenario
from ...strategies.simplify import consistently
from ..runner import Outcome, Pace, Session, Sighting
from .discovery import Discovery
from .reducer import BUDGET, Reducer, Trial

RECURRENCE_TRIES = 8
_REPEATS = 3
# Used if an intermittent defect could be the cause. One that shows in 4 tries of 5 passes for steady once in 800.
_MANY_REPEATS = 30
# One answer shows that such a limit is missing, and its megabytes are slow to send again.
_SELF_EVIDENT = {
    ("write.request-size", Symptom.ACCEPTED),
    ("wire.request-size", Symptom.ACCEPTED),
    ("get.response-size", Symptom.TOO_LARGE),
}


@dataclass
class Investigation:
    sighting: Sighting
    session: Session
    only_steady: bool = False  # an intermittent defect explains it already, so look only for a steady one
    trials: Outcome = field(default_factory=Outcome)  # their requests, and the lost data and crashes that they met
    _stalls: int = 0  # trials in which a request got no answer

    def run(self) -> Discovery | None:
        """Confirm and reduce the sighting. None if it was transient, or if `only_steady` finds it unsteady."""
        if self.session.down:
            return None if self.only_steady else unreduced(self.sighting)
        if self.sighting.signature.is_anomaly:  # its history is the proof, and is already reduced
            return (
                None
                if self.only_steady
                else Discovery.named(self.sighting, frozenset(), minimal=True, intermittent=True)
            )
        if self.sighting.signature.has(LAGGING):
            self.sighting = self._trial(consistently(self.sighting.scenario)) or self.sighting
        if self.only_steady:
            scenario = self.sighting.scenario
            if scenario.mode == "race" or not self._recurs(scenario, RECURRENCE_TRIES):
                return None
            return self._as_steady(fresh=False)
        # A used table can hide a deviation behind its history, or cause one by what a defect left in it.
        steady = self._as_steady(fresh=False) or self._as_steady(fresh=True)
        return steady or (None if self.sighting.signature.may_be_transient else self._as_intermittent())

    def _as_steady(self, fresh: bool) -> Discovery | None:
        found, scenario = self.sighting.deviation, self.sighting.scenario
        may_pass = self.sighting.signature.may_be_transient
        # A server error gets its many retries only once, when its case is small.
        is_error = found.symptom is Symptom.SERVER_ERROR
        try_first = is_error or not self._is_costly(scenario)
        if try_first and not self._trial(scenario, patient=may_pass and not is_error, fresh=fresh):
            return None
        reducer = self._reduce(tries=1, fresh=fresh)
        small = reducer.best.scenario
        about_data = found.context is None and found.weight == "data"
        evident = (found.rule, found.symptom) in _SELF_EVIDENT
        if not evident and not self._trial(small, patient=True, fresh=fresh or about_data):
            return None
        repeats = _MANY_REPEATS if self.only_steady else _REPEATS
        if not (may_pass or self._is_costly(small) or self._recurs(small, repeats, fresh)):
            return None
        return Discovery.named(reducer.best, reducer.needed, reducer.minimal, intermittent=small.mode == "race")

    def _as_intermittent(self) -> Discovery:
        if self._is_costly(self.sighting.scenario) or not self._trial(self.sighting.scenario, RECURRENCE_TRIES):
            return Discovery.named(self.sighting, self.sighting.deviation.suspects, minimal=False, intermittent=True)
        reducer = self._reduce(tries=4, fresh=False)
        return Discovery.named(reducer.best, reducer.needed, reducer.minimal, intermittent=True)

    def _is_costly(self, scenario: Scenario) -> bool:
        padded = any(step.distortion and step.distortion.endswith("size-limit") for step in scenario.steps)
        return padded or scenario.is_large or self.sighting.deviation.symptom.stops_the_server

    def _reduce(self, tries: int, fresh: bool) -> Reducer:
        def play(candidate: Scenario) -> Trial:
            stalls = self._stalls
            sighting = self._trial(candidate, tries, fresh=fresh)
            return Trial(sighting, stalled=self._stalls > stalls)

        reducer = Reducer(self.sighting, play, BUDGET // 3 if fresh else BUDGET)
        reducer.run()
        return reducer

    def _recurs(self, scenario: Scenario, times: int, fresh: bool = False) -> bool:
        return all(self._trial(scenario, fresh=fresh) for _ in range(times))

    def _trial(self, scenario: Scenario, tries: int = 1, patient: bool = False, fresh: bool = False) -> Sighting | None:
        for _ in range(tries):
            outcome = self.session.play(scenario, Pace.PATIENT if patient else Pace.TRIAL, fresh)
            self._stalls += any(one.deviation.symptom is Symptom.HANG for one in outcome.sightings)
            shown = outcome.showing(self.sighting.signature)
            self.trials.judged_requests += outcome.judged_requests
            others = [found for found in outcome.sightings if found not in shown and found.deviation.weight == "data"]
            # A read that stays stale on a new table, and for as long as anyone waits, is no passing trouble.
            self.trials.sightings += [
                found
                for found in others
                if not found.signature.may_be_transient or (patient and fresh and found.signature.has(LAGGING))
            ]
            if shown:
                # Another step may fail in the same way for another reason.
                return min(shown, key=lambda found: len(found.deviation.suspects - self.sighting.deviation.suspects))
        return None


def unreduced(sighting: Sighting) -> Discovery | None:
    """When a run is cut short, what it has seen is still reported."""
    return (
        None
        if sighting.signature.may_be_transient
        else Discovery.named(sighting, sighting.deviation.suspects, minimal=False)
    )
