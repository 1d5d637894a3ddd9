"""What a dialect must be able to do. "Modern" means the shapes of API 2012-08-10."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from ..apis import Api, Limits
from ..documents import Json, Object
from ..http import Answer, Reply, Request
from ..operations import OPERATIONS, Call, Examination, Operation
from ..tables import State, Table


@dataclass(frozen=True)
class Dialect(ABC):
    api: ClassVar[Api]
    limits: Limits

    @property
    def operations(self) -> Mapping[str, Operation]:
        """Those that are judged."""
        return OPERATIONS[self.api]

    def operation(self, name: str) -> Operation:
        """A request for an unknown one is read as if it were for the first."""
        return self.operations.get(name) or next(iter(self.operations.values()))

    def encode(self, call: Call) -> Object:
        """Raises ValueError if this dialect has no words for the call."""
        return call.operation.encode(call)

    @abstractmethod
    def translate(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        """A well-typed modern request in this dialect's words. Raises ValueError if it has none for it."""

    @abstractmethod
    def request(self, operation: str, body: Json) -> Request:
        """Put a body of this dialect into its envelope."""

    def request_for(self, call: Call) -> Request:
        return self.request(call.operation.name, self.encode(call))

    @abstractmethod
    def examine(self, request: Request, state: State) -> Examination:
        """Understand any request, however malformed."""

    @abstractmethod
    def decode_reply(self, reply: Reply, exam: Examination) -> Answer:
        """Understand any reply, however malformed."""
