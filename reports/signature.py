"""What makes two deviations the same finding."""

from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple, Self

from pydantic import BaseModel

from ..reference.deviations import ANOMALIES, Deviation, Symptom
from ..reference.documents import Json, fingerprint
from ..reference.model.traits import BARE_EARLIER_VERSION, EASILY_MISSED, GLOBAL_INDEX, LAGGING, NUMBER_KEY, Trait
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


def workload_of(given: Json, steps: Sequence[tuple[str, Json]], operation: str) -> str:
    """Tells a race's workload by its items and its operation's first request, which are the same at any length."""
    return _digest([given, next((body for name, body in steps if name == operation), None)])


def _digest(document: Json) -> str:
    return sha256(fingerprint(document).encode()).hexdigest()[:4]


class Signature(BaseModel, frozen=True, extra="forbid"):
    """A deviation without the details of its request."""

    operation: str = ""  # a case of format 1 may have none, and then stands for every batch operation
    rule: str  # before any trait took the blame
    symptom: Symptom
    traits: tuple[SavedTrait, ...] = ()  # those without which it does not occur
    context: tuple[SavedTrait, ...] | None = None  # if the request is invalid, the traits of its valid parts
    workload: str = ""  # of a race

    @classmethod
    def of(cls, found: Deviation, operation: str, workload: str = "") -> Self:
        return cls(
            operation=operation,
            rule=found.rule,
            symptom=found.symptom,
            traits=_saved(found.suspects),
            context=None if found.context is None else _saved(found.context),
            workload=workload,
        )

    def of_workload(self, other: "Signature") -> Self:
        return self.model_copy(update={"workload": other.workload})

    @property
    def digest(self) -> str:
        return _digest(self.model_dump(mode="json", exclude_defaults=True))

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
        """Whether mending this would mend the other too."""
        if not self._covers(other.operation):
            return False
        if self.is_anomaly:  # a missing lock shows now as this and now as that
            return self.workload == other.workload
        return self._generalises(other) or self._is_echoed_by(other) or self._leads_to(other)

    def _generalises(self, other: "Signature") -> bool:
        """The other is the same deviation, of a request that has at least the same traits."""
        if (
            other.symptom is Symptom.STALE
            and other.rule == BARE_EARLIER_VERSION.rule
            and self.has(BARE_EARLIER_VERSION)
        ):
            return True  # the same read, of a fuller item
        return self.rule == other.rule and self.symptom == other.symptom and _are_among(self.traits, other.traits)

    def _is_echoed_by(self, other: "Signature") -> bool:
        """What goes wrong with a valid request also spoils the answer to one that must fail."""
        if self.context is not None or other.context is None or other.symptom not in self.symptom.echoes:
            return False
        if not other.operation:
            return False
        is_of_the_request = self.rule == BY_NAME[other.operation].subjects.effect or self.symptom is Symptom.MISJUDGED
        return is_of_the_request and _are_among(self.traits, other.context)

    def _leads_to(self, other: "Signature") -> bool:
        """Where actions depend on the stored item, a missing check or a missed item has many consequences."""
        if not self.operation or BY_NAME[self.operation].in_first_release:
            return False
        if self.symptom is Symptom.ACCEPTED:
            is_same_flaw = (self.rule, self.traits) == (other.rule, other.traits) and bool(self.traits)
            return is_same_flaw and other.symptom is Symptom.WRONG_CODE
        if other.symptom is Symptom.REFUSED and BY_NAME[self.operation].read_only:
            return False  # only a write can fail for want of its item
        oddities = {trait.tag for trait in self.traits} & EASILY_MISSED
        misses_the_item = oddities and self.has(NUMBER_KEY) and self.symptom in _MISSING_THE_ITEM
        has_such_a_key = oddities <= {trait.tag for trait in other.context or other.traits}
        return bool(misses_the_item) and has_such_a_key and other.symptom in _OF_A_MISSED_ITEM

    def _covers(self, operation: str) -> bool:
        if self.operation or not operation:
            return operation == self.operation
        return BY_NAME[operation].in_first_release
