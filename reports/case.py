"""A saved case: one scenario, and the deviation that it shows."""

from collections.abc import Collection, Iterable
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from ..reference.apis import Api, Era, Mode
from ..reference.deviations import ANOMALIES, Deviation, Symptom
from ..reference.dialects import dialect_of
from ..reference.documents import Json, Object
from ..reference.judge import steadiness
from ..reference.model.traits import EASILY_MISSED, GLOBAL_INDEX, LAGGING, NUMBER_KEY, Trait
from ..reference.operations import BY_NAME, Operation
from ..reference.rules import RULES, Evidence
from ..reference.tables import Table
from .files import Record
from .migration import migrate_case

_WORD = r"[a-z0-9][a-z0-9.-]*"
FindingId = Annotated[str, Field(pattern=rf"^{_WORD}/{_WORD}/{_WORD}$", max_length=200)]
_MISSING_THE_ITEM = (Symptom.NOT_APPLIED, Symptom.NOT_RETURNED, Symptom.CORRUPTED)
_OF_A_MISSED_ITEM = (
    *_MISSING_THE_ITEM, Symptom.MISJUDGED, Symptom.REFUSED, Symptom.COLLATERAL, Symptom.ABSENT, Symptom.WRONG,
    Symptom.WRONG_REASONS,
)  # fmt: skip
# What became of a saved case. Blocked: another deviation stands in the place of its own.
Fate = Literal["fails", "blocked", "passes", "unchecked"]


class SavedTrait(NamedTuple):
    tag: str
    rule: str = ""


def _saved(traits: Iterable[Trait]) -> tuple[SavedTrait, ...]:
    return tuple(sorted({SavedTrait(trait.tag, trait.rule) for trait in traits}))


def _are_among(traits: Iterable[SavedTrait], others: Collection[SavedTrait]) -> bool:
    """Whether `others` has each of the traits. Where one of `others` has no rule, its tag alone is compared."""
    return all(trait in others or (trait.tag, "") in others for trait in traits)


class Signature(BaseModel, frozen=True, extra="forbid"):
    """What makes two deviations the same defect."""

    operation: str = ""  # a case of format 1 may have none, and then stands for every batch operation
    rule: str  # before any trait took the blame
    symptom: Symptom
    traits: tuple[SavedTrait, ...] = ()  # those without which it does not occur
    context: tuple[SavedTrait, ...] | None = None  # if the request is invalid, the traits of its valid parts

    @classmethod
    def of(cls, found: Deviation, operation: str) -> Self:
        context = None if found.context is None else _saved(found.context)
        traits = _saved(found.suspects)
        return cls(operation=operation, rule=found.rule, symptom=found.symptom, traits=traits, context=context)

    def has(self, trait: Trait) -> bool:
        return any(own.tag == trait.tag for own in self.traits)

    @property
    def may_be_transient(self) -> bool:
        """A correct server may do this now and then. It is a defect only if it happens every time."""
        return self.symptom.may_be_transient or self.has(LAGGING) or self.has(GLOBAL_INDEX)

    @property
    def is_anomaly(self) -> bool:
        """Whether it is an anomaly of concurrent clients. Older cases under write.atomic use other symptoms."""
        return self.symptom in ANOMALIES or (
            self.rule == "write.atomic" and self.symptom not in (Symptom.REJECTED, Symptom.GARBLED)
        )

    def is_of_the_kind(self, other: "Signature") -> bool:
        """One race shows now as this anomaly and now as that, so an operation's anomalies are all of one kind."""
        is_alike = (self.rule, self.symptom) == (other.rule, other.symptom) or (self.is_anomaly and other.is_anomaly)
        return self._covers(other.operation) and is_alike

    def explains(self, other: "Signature") -> bool:
        if self.is_anomaly and (other.is_anomaly or other.rule == "write.atomic"):
            return True  # a missing lock shows now in this operation and now in that
        if self.is_of_the_kind(other) and _are_among(self.traits, other.traits):
            return True
        return self._is_echoed_by(other) or self._leads_to(other)

    def _is_echoed_by(self, other: "Signature") -> bool:
        """What goes wrong with a valid request also spoils the answer to one that must fail."""
        if self.context is not None or other.context is None or other.symptom not in self.symptom.echoes:
            return False
        if not (other.operation and self._covers(other.operation)):
            return False
        is_of_the_request = self.rule == BY_NAME[other.operation].subjects.effect or self.symptom is Symptom.MISJUDGED
        return is_of_the_request and _are_among(self.traits, other.context)

    def _leads_to(self, other: "Signature") -> bool:
        """Where actions depend on the stored item, a missing check or a missed item has many consequences."""
        if not self.operation or self.operation != other.operation or BY_NAME[self.operation].is_batch:
            return False
        if self.symptom is Symptom.ACCEPTED:
            is_same_flaw = (self.rule, self.traits) == (other.rule, other.traits) and bool(self.traits)
            return is_same_flaw and other.symptom is Symptom.WRONG_CODE
        oddities = {trait.tag for trait in self.traits} & EASILY_MISSED
        misses_the_item = oddities and self.has(NUMBER_KEY) and self.symptom in _MISSING_THE_ITEM
        has_such_a_key = oddities <= {trait.tag for trait in other.context or other.traits}
        return bool(misses_the_item) and has_such_a_key and other.symptom in _OF_A_MISSED_ITEM

    def _covers(self, operation: str) -> bool:
        if self.operation or not operation:
            return operation == self.operation
        return BY_NAME[operation].is_batch


class CaseStep(Record):
    operation: str
    body: Json
    distortion: str | None = None


class Case(Record):
    format: Literal[1, 2, 3]
    id: FindingId
    api: Api
    limits: Era = "documented"
    mode: Mode = "sequence"
    tables: dict[str, Table]
    given: dict[str, list[Object]] = {}
    steps: list[CaseStep] = Field(min_length=1, max_length=200)
    signature: Signature

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, document: Json) -> Json:
        return migrate_case(document)

    @property
    def operation(self) -> Operation:
        """The one that went wrong."""
        return dialect_of(self.api).operation(self.signature.operation or self.steps[-1].operation)

    @property
    def narrowed(self) -> Self:
        """A case from format 1 that stood for several operations, tied to its last step's."""
        if self.signature.operation or self.mode != "sequence" or self.signature.rule == steadiness.RULE:
            return self
        return self.model_copy(
            update={"signature": self.signature.model_copy(update={"operation": self.operation.name})}
        )

    @property
    def rule(self) -> str:
        return self.id.split("/")[1]

    @property
    def evidence(self) -> Evidence:
        """The evidence for this case's own input and operation, which may be weaker than that of its rule."""
        tags = {trait.tag for trait in self.signature.traits} | {self.steps[-1].distortion or ""}
        operation = self.operation
        found = RULES[self.rule].evidence_for(self.api, tags | {operation.tag, operation.tag.partition("-")[0]})
        is_borrowed = not operation.is_batch and not operation.is_subject_of(self.rule)
        return found.for_single(operation.name) if is_borrowed else found

    @property
    def filename(self) -> str:
        return f"{self.id.replace('/', '_')}.json"

    def document(self) -> Object:
        return self.model_dump(mode="json", exclude_defaults=True)
