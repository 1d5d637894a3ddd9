"""What playing a scenario showed."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from ...reference.deviations import Symptom
from ...reference.documents import Json
from ...reference.judge import Deviation
from ...reference.tables import Stored
from ...reports.case import Fate
from ...reports.signature import Signature, workload_of
from ...strategies import Names, Scenario


class Unsupported(Exception):
    """The target lacks something that the scenario needs."""


class TooRisky(Unsupported):
    def __str__(self) -> str:
        return "requests known to kill servers go only to a target that --start started, or under --risky"


class LacksOperation(Unsupported):
    def __init__(self, name: str) -> None:
        super().__init__(f"it lacks {name}")


class Inconclusive(Exception):
    """The scenario could not be played to its end, through no fault that a rule describes."""

    rule = ""  # set if this is the only rule that it leaves unjudged


class NotArranged(Inconclusive):
    """The items that the scenario starts with could not be stored."""


class TargetDown(Exception):
    """The target no longer answers anything."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """A deviation, with the scenario up to the step that showed it."""

    deviation: Deviation
    scenario: Scenario
    names: Names
    reply: Json
    operation: str
    position: int  # of that step; one past the last if the steps were sent in another mode than sequence
    before: Stored | None = None  # the items before that step
    output: str = ""  # the last lines that the target printed, if it died
    page: int = 1  # of a walk

    @cached_property
    def signature(self) -> Signature:
        scenario = self.scenario
        if scenario.mode != "race":
            return Signature.of(self.deviation, self.operation)
        steps = [(scenario.dialect.operation(step.operation).name, step.body) for step in scenario.steps]
        return Signature.of(self.deviation, self.operation, workload_of(scenario.given, steps, self.operation))


@dataclass
class Outcome:
    sightings: list[Sighting] = field(default_factory=list[Sighting])
    checked: Counter[str] = field(default_factory=Counter[str])
    judged_requests: int = 0
    judged: list[int] = field(default_factory=list[int])  # the positions of the judged steps
    skipped_for: list[Signature] = field(default_factory=list[Signature])  # what kept a step from being judged
    tries: Counter[str] = field(default_factory=Counter[str])  # by operation, of requests that were answered in the end
    passing_errors: list[Sighting] = field(default_factory=list[Sighting])  # the server errors among `tries`
    had_setback: bool = False  # a throttle or an error that passed, or work that was handed back
    reply: Json = None  # the last one
    names: Names | None = None
    open_answer: str = ""  # to a request that the records leave open
    had_to_refuse: bool = False  # that request, so only the form of the refusal is open
    follow_up: Scenario | None = None  # to judge a read that went wrong while the runner inspected a table
    obstacle: Unsupported | Inconclusive | TargetDown | None = None

    @property
    def why_unchecked(self) -> str:
        """Why the lack of a sighting does not show the target to be right."""
        if self.obstacle:
            return str(self.obstacle)
        return "the records leave the answer to its request open" if self.open_answer else ""

    def showing(self, signature: Signature) -> list[Sighting]:
        return [found for found in self.sightings if signature.is_of_the_kind(found.signature)]

    def result_for(self, signature: Signature) -> tuple[Fate, Sighting | None]:
        """The fate of the saved case with this signature, and the sighting that keeps it from passing."""
        if own := self.showing(signature):
            return "fails", own[0]
        for sighting in self.sightings:
            found = sighting.deviation
            # What is wrong with the HTTP around a reply does not keep the reply itself from being judged.
            hides = signature.rule not in self.checked and not found.rule.startswith("wire.")
            if found.weight == "data" or (
                not found.cosmetic and (found.rule == signature.rule or found.symptom.is_fatal or hides)
            ):
                return "blocked", sighting
        is_settled = not self.open_answer or (self.had_to_refuse and signature.symptom is Symptom.ACCEPTED)
        return "passes" if is_settled and not self.obstacle else "unchecked", None
