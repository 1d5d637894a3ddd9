"""What makes two deviations the same finding."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from pydantic import BaseModel

from ..reference.deviations import ANOMALIES, Deviation, Symptom
from ..reference.model.traits import EASILY_MISSED, GLOBAL_INDEX, LAGGING, NUMBER_KEY, Trait
from ..reference.operations import BY_NAME

_MISSING_THE_ITEM = (Symptom.NOT_APPLIED, Symptom.NOT_RETURNED, Symptom.CORRUPTED)
_OF_A_MISSED_ITEM = (
    *_MISSING_THE_ITEM, Symptom.MISJUDGED, Symptom.REFUSED, Symptom.COLLATERAL, Symptom.ABSENT, Symptom.WRONG,
    Symptom.WRONG_REASONS,
)  # fmt: skip


class SavedTrait(NamedTuple):
    tag: str
    rule: str = ""


def _saved(traits: Iterable[Trait]) -> tuple[SavedTrait, ...]:
    return tuple(sorted({SavedTrait(trait.tag, trait.rule) for trait in traits}))


def _are_among(traits: Iterable[SavedTrait], others: Collection[SavedTrait]) -> bool:
    """Whether `others` has each of the traits. Where one of `others` has no rule, its tag alone is compared."""
    return all(trait in others or (trait.tag, "") in others for trait in traits)


class Signature(BaseModel, frozen=True, extra="forbid"):
    """A deviation without the details of its request."""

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
