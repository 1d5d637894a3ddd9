"""A saved case: one scenario, and the deviation that it shows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..reference.apis import Api, Era, Mode
from ..reference.dialects import dialect_of
from ..reference.documents import Json, Object
from ..reference.judge import steadiness
from ..reference.operations import Operation
from ..reference.tables import Table
from .files import FORMAT, Format, Record
from .migration import migrate_case
from .signature import Signature

_WORD = r"[a-z0-9][a-z0-9.-]*"
FindingId = Annotated[str, Field(pattern=rf"^{_WORD}/{_WORD}/{_WORD}$", max_length=200)]
# What became of a saved case. Blocked: another deviation stands in the place of its own.
Fate = Literal["fails", "blocked", "passes", "unchecked"]


class CaseStep(Record):
    operation: str
    body: Json
    distortion: str | None = None


class Script(Record):
    """What is sent: the part of a case that a person can write."""

    api: Api
    limits: Era = "documented"
    mode: Mode = "sequence"
    tables: dict[str, Table]
    given: dict[str, list[Object]] = {}
    steps: list[CaseStep] = Field(min_length=1, max_length=200)


class HandWritten(Script):
    """A case without a signature. Its replay reports whatever deviates."""

    format: Format = FORMAT
    id: str


class Case(Script):
    format: Format
    id: FindingId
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
    def filename(self) -> str:
        return f"{self.id.replace('/', '_')}.json"

    def document(self) -> Object:
        return {"format": self.format, "id": self.id} | self.model_dump(mode="json", exclude_defaults=True)
