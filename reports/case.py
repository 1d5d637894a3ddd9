"""A saved case: one scenario, and the deviation that it shows."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..reference.apis import Api, Era, Mode
from ..reference.documents import Json, Object
from ..reference.judge.symptoms import ECHOES
from ..reference.model.batch import Trait
from ..reference.tables import Table
from .files import Record

_WORD = r"[a-z0-9][a-z0-9.-]*"
FindingId = Annotated[str, Field(pattern=rf"^{_WORD}/{_WORD}/{_WORD}$", max_length=200)]


class Signature(BaseModel, frozen=True, extra="forbid"):
    """What makes two deviations the same defect."""

    rule: str  # before any trait took the blame
    symptom: str
    traits: tuple[Trait, ...] = ()  # those without which it does not occur
    context: tuple[Trait, ...] | None = None  # if the request is invalid, the traits of its valid parts

    def explains(self, other: "Signature") -> bool:
        if (self.rule, self.symptom) == (other.rule, other.symptom):
            return set(self.traits) <= set(other.traits)
        echoes = ECHOES.get(self.symptom.removeprefix("read-"), ())
        if self.context is not None or other.context is None or other.symptom not in echoes:
            return False
        same_operation = (Trait("read") in other.context) == self.symptom.startswith("read-")
        return same_operation and set(self.traits) <= set(other.context)


class CaseStep(Record):
    operation: str
    body: Json
    distortion: str | None = None


class Case(Record):
    format: Literal[1]
    id: FindingId
    api: Api
    limits: Era = "documented"
    mode: Mode = "sequence"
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
