"""A saved case: one scenario, and the deviation that it shows."""

from typing import Annotated, Literal

from pydantic import Field

from ..reference.apis import Api, Era
from ..reference.documents import Json, Object
from ..reference.model.batch import Trait
from ..reference.tables import Table
from .files import Record

_WORD = r"[a-z0-9][a-z0-9.-]*"
FindingId = Annotated[str, Field(pattern=rf"^{_WORD}/{_WORD}/{_WORD}$", max_length=200)]


class Signature(Record, frozen=True):
    """What makes two deviations the same defect."""

    rule: str  # before any trait took the blame
    symptom: str
    traits: tuple[Trait, ...] = ()  # those without which it does not occur
    context: tuple[Trait, ...] | None = None  # if the request is invalid, the traits of its valid parts

    def explains(self, other: "Signature") -> bool:
        if (self.rule, self.symptom) == (other.rule, other.symptom):
            return set(self.traits) <= set(other.traits)
        # A target that rejects some valid feature rejects it in an invalid request too, with whatever code.
        rejects = self.context is None and self.symptom.removeprefix("read-") in ("refused", "server-error", "crash", "hang")
        if not rejects or other.context is None or other.symptom == "accepted":
            return False
        reads = other.rule.startswith("get.") or Trait("get") in other.traits
        return (bool(self.traits) or reads == self.symptom.startswith("read-")) and set(self.traits) <= set(other.context)


class CaseStep(Record):
    operation: str
    body: Json
    distortion: str | None = None


class Case(Record):
    format: Literal[1]
    id: FindingId
    api: Api
    limits: Era = "documented"
    mode: Literal["sequence", "race", "sdk"] = "sequence"
    tables: dict[str, Table]
    given: dict[str, list[Object]] = {}
    steps: list[CaseStep] = Field(min_length=1, max_length=200)
    signature: Signature

    @property
    def rule(self) -> str:
        return self.id.split("/")[1]

    @property
    def filename(self) -> str:
        return f"{self.id.replace('/', '_')}.json"

    def document(self) -> Object:
        return self.model_dump(mode="json", exclude_defaults=True)
