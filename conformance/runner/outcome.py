"""What playing a scenario showed."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ...reference.documents import Json
from ...reference.judge import Deviation
from ...reference.judge.symptoms import FATAL
from ...reference.tables import State
from ...reports.case import Signature
from ...strategies import Names, Scenario

# What became of a saved case. Blocked: another deviation stands in the place of its own.
Fate = Literal["fails", "blocked", "passes", "unchecked"]


class Unsupported(Exception):
    """The target lacks something that the scenario needs."""


class TooRisky(Unsupported):
    def __str__(self) -> str:
        return "requests known to kill servers go only to a target that --start started, or under --risky"


class Inconclusive(Exception):
    """The scenario could not be played to its end, through no fault that a rule describes."""


class TargetDown(Exception):
    """The target no longer answers anything."""


@dataclass(frozen=True)
class Sighting:
    """A deviation, with the scenario up to the step that showed it."""

    deviation: Deviation
    scenario: Scenario
    names: Names
    reply: Json
    before: State | None = None  # the state before that step

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.deviation)


def signature_of(found: Deviation) -> Signature:
    context = None if found.context is None else tuple(sorted(found.context))
    return Signature(rule=found.rule, symptom=found.symptom, traits=tuple(sorted(found.suspects)), context=context)


@dataclass
class Outcome:
    sightings: list[Sighting] = field(default_factory=list[Sighting])
    checked: Counter[str] = field(default_factory=Counter[str])
    batch_requests: int = 0
    reply: Json = None  # the last one
    names: Names | None = None
    open_answer: str = ""  # to a request that the records leave open
    obstacle: Unsupported | Inconclusive | TargetDown | None = None

    def showing(self, signature: Signature) -> list[Sighting]:
        """The sightings with this rule and symptom."""
        kind = (signature.rule, signature.symptom)
        return [found for found in self.sightings if (found.deviation.rule, found.deviation.symptom) == kind]

    def result_for(self, signature: Signature) -> tuple[Fate, Sighting | None]:
        """Of the case with this signature, and the sighting that keeps it from passing."""
        if own := self.showing(signature):
            return "fails", own[0]
        for sighting in self.sightings:
            found = sighting.deviation
            if not found.cosmetic and (found.rule == signature.rule or found.symptom.endswith(FATAL)):
                return "blocked", sighting
        return "unchecked" if self.obstacle else "passes", None
