"""What an operation must be able to do, and the shapes that requests and replies are read into."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ..actions import Action, Effect, Place, TableRef, by_table
from ..apis import Api
from ..deviations import Deviations
from ..documents import Json, Object
from ..http import Answer
from ..items.values import Item
from ..model import shapes
from ..model.checks import check_actions
from ..model.objections import Objection, Objections
from ..model.precedence import lawful
from ..model.shapes import Structure
from ..model.traits import Trait
from ..rules import holds
from ..rules.subjects import Subjects
from ..tables import State
from .table_guard import Bind

Chooser = Callable[[], bool]  # whether to give the other answer, where the records leave two open


@dataclass(frozen=True)
class Call:
    """A request as typed data. It has whatever actions could be read, valid or not, in the request's order."""

    operation: "Operation"
    actions: tuple[Action, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict[str, str])  # what it asks to have returned

    @property
    def capacity(self) -> str:
        return self.options.get("ReturnConsumedCapacity", "NONE")

    @property
    def asks_for_metrics(self) -> bool:
        return self.options.get("ReturnItemCollectionMetrics") == "SIZE"


@dataclass
class Examination:
    """What the model makes of a request."""

    call: Call
    objections: Objections
    actions: list[Action] = field(default_factory=list[Action])  # the sound ones

    @property
    def operation(self) -> "Operation":
        return self.call.operation

    @property
    def api(self) -> Api:
        return self.objections.api

    @property
    def invalid(self) -> bool:
        return self.objections.first_certain is not None

    @property
    def unjudged(self) -> list[str]:
        """The open questions on which the outcome depends."""
        return [objection.rule for objection in self.objections if not holds(objection.rule, self.api)]

    @property
    def lawful(self) -> list[Objection]:
        return lawful(self.objections, self.operation.order)

    @property
    def tables(self) -> list[TableRef]:
        """Those of its tables that exist."""
        return [table for table, _ in by_table(self.call.actions) if table.exists]

    def table(self, label: str) -> TableRef | None:
        """A reply may name a table by its name or by the ARN that was sent."""
        name = label.rpartition(":table/")[2]
        return next((one.table for one in self.call.actions if one.table.name == name and one.table.exists), None)

    def on(self, table: TableRef) -> list[Action]:
        return [action for action in self.actions if action.table.name == table.name]


class Result(Enum):
    DONE = auto()
    SKIPPED = auto()
    UNKNOWN = auto()  # after a server error


@dataclass(frozen=True)
class Claim:
    """What a reply says happened to some actions, atomically."""

    actions: tuple[Action, ...]
    result: Result


@dataclass(frozen=True)
class Reading:
    """What a success says, in terms that do not depend on the operation. The judge holds that against the state."""

    claims: Sequence[Claim]
    items: Mapping[str, list[Json]] | None = None  # of a read, by the table's name, in any order
    results: Mapping[str, list[Json]] | None = None  # as plain JSON, by the table's name, one for each action
    capacity: Json = None  # the entries that it reports
    metrics: Json = None


class Operation(ABC):
    name: str
    tag: str  # in the id of a finding whose rule does not say which operation it is about
    kind: type[Action]  # of the action that `plainest` sends
    shape: Structure
    subjects: Subjects
    areas: tuple[str, ...] = ()  # id prefixes of the rules that only this operation has
    read_only: bool
    divisible: bool  # a server may leave some of its actions unprocessed
    since = "0.1.0"  # the release that first judged it
    metered = True  # its reply reports capacity and metrics
    unprocessed: tuple[str, ...] = ()  # where its reply hands work back

    def items_at(self, table: TableRef) -> tuple[str, ...]:
        """Where its reply has a table's items or results."""
        return ()

    def members(self, body: Object, shape: Structure, objections: Objections) -> Object:
        """The body as AWS's deserialiser sees it. `shape` is its own, or that of an older version."""
        return shapes.read(body, shape, objections)

    @abstractmethod
    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        """Read its members into a call, and object to their form."""

    @abstractmethod
    def encode(self, call: Call) -> Object:
        """The inverse of decode."""

    def plainest(self, table: TableRef, key: Item) -> Call:
        """A call that every target which has this operation must take."""
        return Call(self, (self.kind(table, key),))

    @abstractmethod
    def rename(self, body: Json, bind: Bind) -> Json:
        """Bind every table that a server could find in the body. Raises ValueError if one could hide in it."""

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        """Object to the actions, and return the sound ones."""
        return check_actions(call.actions, objections)

    def examine(self, body: Object, state: State, objections: Objections) -> Examination:
        call = self.decode(body, state, objections)
        return Examination(call, objections, self.check(call, state, objections))

    def order(self, first: Objection, second: Objection) -> str | None:
        """The rule by which one objection is reported before another of its own or a later stage, if there is one."""
        return None

    def traits(self, exam: Examination) -> Iterable[Trait]:
        """Those that only this operation can have."""
        return ()

    @abstractmethod
    def read(self, exam: Examination, answer: Answer, state: State, deviations: Deviations) -> Reading | None:
        """Understand a success, and judge its form. None if it does not tell what happened."""

    def claims(self, exam: Examination, result: Result, skipped: Iterable[Place] = ()) -> list[Claim]:
        """Each action stands alone."""
        places = set(skipped)
        return [Claim((one,), Result.SKIPPED if places and one.place in places else result) for one in exam.actions]

    @abstractmethod
    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        """The bundled server's success."""

    def variant(self, rule: str) -> str:
        """What tells its findings under this rule from another operation's."""
        return "" if rule.startswith(self.areas) else self.tag

    def __repr__(self) -> str:
        return self.name
