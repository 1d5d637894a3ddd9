"""How long the runner bears with what a correct server may do for a while: fail, throttle and lag."""

import time
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")

Setback = Literal["error", "timeout", "throttle"]

# Pauses before each retry, in seconds. A defect answers 500 hundreds of times in a run, so errors usually get little
# time. That accuses no one: such a finding is reported only after it has also outlasted the patient pauses.
ONCE = (0,)  # it would show that errors have begun to pass
HASTY = (0, 0, 0)
PATIENT = (0, 0, 0, 0, 0, 0, 0, 0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.04)
THROTTLED = (0, 0, 0, 0, 0.01, 0.05, 0.1, 0.2, 0.5, 1, 2)

_TRIES_WITHOUT_WAITING = 8


class Pace(Enum):
    """What a scenario is played for."""

    ROUTINE = auto()  # it is one of thousands, so what would only repeat a known crash is skipped
    TRIAL = auto()  # a deviation is being looked into
    PATIENT = auto()  # the verdict rests on it, so errors and lags get all their time


class Patience(NamedTuple):
    """With a request that gets server errors."""

    pauses: Iterable[float]
    restarts: int  # how often a write that cannot be sent again is played again on other tables


def patience_for(pace: Pace, errors_seldom_pass: bool) -> Patience:
    if pace is Pace.PATIENT:
        return Patience(PATIENT, restarts=7)
    if not errors_seldom_pass:
        return Patience(HASTY, restarts=1)
    return Patience(ONCE, restarts=1) if pace is Pace.ROUTINE else Patience((), restarts=0)


class Retries:
    """The retries that are left to one request."""

    def __init__(self, errors: Iterable[float] = PATIENT, throttles: Iterable[float] = THROTTLED) -> None:
        self._pauses = {"error": iter(errors), "throttle": iter(throttles), "timeout": iter([0])}
        self.setbacks: list[Setback] = []

    def persist(self, attempt: Callable[[], T], setback_of: Callable[[T], Setback | None]) -> T:
        """Repeat the attempt until its result is no setback, or no retry is left for that."""
        while setback := setback_of(result := attempt()):
            if (pause := next(self._pauses[setback], None)) is None:
                self.setbacks.clear()
                break
            self.setbacks.append(setback)
            if pause:
                time.sleep(pause)
        return result


class Lag:
    """Waiting for something that is eventually consistent.

    Once a wait has been in vain, later ones get only twice what the slowest success needed, unless they are patient.
    """

    def __init__(self, settle: float, check_stopped: Callable[[], None], in_vain: bool = False) -> None:
        self._settle, self._check_stopped, self._in_vain = settle, check_stopped, in_vain
        self._longest = 0.0
        self.waited = 0.0  # in all, by the waits that succeeded

    def wait(self, attempt: Callable[[], T], lags: Callable[[T], object] = bool, patient: bool = False) -> T:
        """Repeat the attempt until its result no longer lags, or the time is up."""
        limit = min(self._settle, 2 * self._longest) if self._in_vain and not patient else self._settle
        started, tries, waited = time.monotonic(), 1, 0.0
        while lags(result := attempt()):
            tries += 1
            if tries > _TRIES_WITHOUT_WAITING:
                waited = time.monotonic() - started
                if waited >= limit:
                    self._in_vain = True
                    return result
                self._check_stopped()
                time.sleep(min(waited / 2, 0.25))
        self._longest, self.waited = max(self._longest, waited), self.waited + waited
        return result
