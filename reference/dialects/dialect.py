"""What a dialect must be able to do. "Modern" means the shapes of API 2012-08-10."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from ..apis import Api, Limits
from ..documents import Json, Object
from ..http import Reply, Request
from ..model.batch import Batch
from ..tables import State, Table

AnswerKind = Literal["success", "refusal", "throttle", "failure", "denial"]


@dataclass(frozen=True)
class Answer:
    """A reply without its envelope. A failure is a 5xx or no answer; a denial is an authorisation error."""

    outcome: AnswerKind
    document: Json = None
    code: str = ""
    message: str = ""


@dataclass(frozen=True)
class Dialect(ABC):
    api: ClassVar[Api]
    limits: Limits

    @abstractmethod
    def spell(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        """A well-typed modern request in this dialect's words. Raises ValueError if it has none for it."""

    @abstractmethod
    def request(self, operation: str, body: Json) -> Request:
        """Put a body of this dialect into its envelope."""

    @abstractmethod
    def examine(self, request: Request, state: State) -> Batch:
        """Understand any request, however malformed."""

    @abstractmethod
    def hear(self, reply: Reply, batch: Batch) -> Answer:
        """Understand any reply, however malformed."""
