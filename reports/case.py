"""A saved case: one scenario, and the deviation that it shows."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..reference.apis import Api, Era, Mode
from ..reference.documents import Json, Object
from ..reference.judge.symptoms import ECHOES
from ..reference.model.batch import Trait
from ..reference.rules import RULES, Evidence
from ..reference.tables import Table
from .files import Record

_WORD = r"[a-z0-9][a-z0-9.-]*"
FindingId = Annotated[str, Field(pattern=rf"^{_WORD}/{_WORD}/{_WORD}$", max_length=200)]


class Signature(BaseModel, frozen=True, extra="forbid"):
    """What makes two deviations the same defect."""

    operation: str = ""  # in format 1 there is none, and the signature stands for every operation
    rule: str  # before any trait took the blame
    symptom: str
    traits: tuple[Trait, ...] = ()  # those without which it does not occur
    context: tuple[Trait, ...] | None = None  # if the request is invalid, the traits of its valid parts

    def is_of_the_kind(self, other: "Signature") -> bool:
        return self.operation in ("", other.operation) and (self.rule, self.symptom) == (other.rule, other.symptom)

    def explains(self, other: "Signature") -> bool:
        if self.is_of_the_kind(other):
            return set(self.traits) <= set(other.traits)
        echoes = ECHOES.get(self.symptom.removeprefix("read-"), ())
        if self.context is not None or other.context is None or other.symptom not in echoes:
            return False
        both_read = (Trait("read") in other.context) == self.symptom.startswith("read-")
        return self.operation in ("", other.operation) and both_read and set(self.traits) <= set(other.context)


class CaseStep(Record):
    operation: str
    body: Json
    distortion: str | None = None


class Case(Record):
    format: Literal[1, 2]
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
    def evidence(self) -> Evidence:
        """What covers this very input."""
        tags = {trait.tag for trait in self.signature.traits} | {self.steps[-1].distortion or ""}
        if self.steps[-1].operation == "BatchGetItem":
            tags.add("get")
        return RULES[self.rule].evidence_for(self.api, tags)

    @property
    def filename(self) -> str:
        return f"{self.id.replace('/', '_')}.json"

    def document(self) -> Object:
        return self.model_dump(mode="json", exclude_defaults=True)
