"""What an operation must be able to do, and the shapes that requests and replies are read into."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from ..actions import CONDITION_REASON, Action, Effect, Get, TableRef, Update, by_table, perform
from ..apis import Api
from ..assertions import Assertion
from ..deviations import Deviation, Deviations
from ..documents import Json, Object
from ..expressions.evaluate import OPERATORS, Operators
from ..http import CONFLICTS, Answer, Refusal
from ..items.values import Item
from ..model import shapes
from ..model.checks import check_actions
from ..model.constraints import message_for
from ..model.objections import Objection, Objections, Stage
from ..model.shapes import Structure
from ..model.traits import Trait
from ..model.traits.expressions import expression_traits
from ..rules import holds
from ..rules.subjects import Subjects
from ..tables import Changes, Place, State, TokenUse
from .table_guard import Bind

if TYPE_CHECKING:
    from .searches.pages import Page

FIRST_RELEASE = "0.1.0"
ONGOING = "Transaction is ongoing for the item"

Chooser = Callable[[], bool]  # whether to give the other answer, where the records leave two open
# What may be reported of one action, the likeliest first. None is that it did not fail.
Choices = list[Objection | None]


@dataclass(frozen=True)
class Call:
    """A request as typed data. It has whatever actions could be read, valid or not, in the request's order."""

    operation: "Operation"
    actions: tuple[Action, ...] = ()
    options: Mapping[str, str] = field(default_factory=dict[str, str])  # its token, and what it asks to have returned
    entries: int = field(default=1, compare=False)  # the length of its list, unreadable entries included
    searched: tuple[TableRef, ...] = ()  # the tables in which it reads a range of keys, and no item by its key

    @property
    def capacity(self) -> str:
        return self.options.get("ReturnConsumedCapacity", "NONE")

    @property
    def asks_for_metrics(self) -> bool:
        return self.options.get("ReturnItemCollectionMetrics") == "SIZE"


def options_in(body: Object, member: str) -> Object:
    """Of a body that has all its actions in one member."""
    return {name: value for name, value in body.items() if name != member}


@dataclass
class Examination:
    """What the model makes of a request."""

    call: Call
    objections: Objections
    state: State
    actions: list[Action] = field(default_factory=list[Action])  # the sound ones
    token: TokenUse | None = None
    replays: TokenUse | None = None  # the commit that it repeats, and then it does nothing
    _effects: dict[int, Effect] = field(default_factory=dict[int, Effect], init=False, repr=False, compare=False)

    @property
    def operation(self) -> "Operation":
        return self.call.operation

    @property
    def api(self) -> Api:
        return self.objections.api

    @property
    def invalid(self) -> bool:
        """It must be refused whatever is stored."""
        return self.objections.first_certain is not None

    @property
    def may_be_a_replay(self) -> bool:
        """An earlier try under its token may have committed unseen."""
        is_used = self.token is not None and self.token.token in self.state.tokens
        return is_used and not (self.replays and self.replays.items)

    @cached_property
    def read_only(self) -> bool:
        """Whether the request only reads. For PartiQL, that depends on the statements."""
        reads = [action for action in self.call.actions if isinstance(action, Get)]
        only_reads = len(reads) == len(self.call.actions) == self.call.entries
        return self.operation.read_only or (bool(reads) and only_reads)

    @cached_property
    def effects(self) -> list[Effect]:
        """What each sound action would do by itself."""
        return [] if self.replays else list(map(self.effect_of, self.actions))

    def effect_of(self, action: Action) -> Effect:
        """Of one of its sound actions, worked out once."""
        if id(action) not in self._effects:
            self._effects[id(action)] = self.operation.perform(action, self.state.item(action.place), self.objections)
        return self._effects[id(action)]

    @cached_property
    def failures(self) -> list[Objection]:
        """The failures of single actions, in a request that is valid as a whole."""
        if not self.operation.has_expressions:
            return []
        return [*self.objections.of_entries, *(effect.failure for effect in self.effects if effect.failure)]

    @property
    def flaw(self) -> Objection | None:
        """The first thing that is wrong with it. A false condition is no flaw."""
        if first := self.objections.first_certain:
            return first
        return next((one for one in self.failures if one.stage != Stage.CONDITION), None)

    @property
    def unjudged(self) -> list[str]:
        """The open questions on which the outcome depends."""
        return [one.rule for one in (*self.objections, *self.objections.of_entries) if not holds(one.rule, self.api)]

    @property
    def lawful(self) -> list[Objection]:
        """The objections that a correct server may report."""
        # Of each stage, table and rule, the first certain objection beats whatever a later one beats.
        leaders = {(one.stage, one.table, one.rule): one for one in reversed(self.objections) if one.certain}.values()
        raisable = (one for one in self.objections if one.certainty != "open")
        return [one for one in raisable if not any(self.operation.precedence(first, one) for first in leaders)]

    @cached_property
    def tables(self) -> list[TableRef]:
        """Those of its tables that exist."""
        named = [*self.call.searched, *(table for table, _ in by_table(self.call.actions))]
        return [table for table in named if table.exists]

    def table(self, label: str) -> TableRef | None:
        """A reply may name a table by its name or by the ARN that was sent."""
        name = label.rpartition(":table/")[2]
        return next((table for table in self.tables if table.name == name), None)

    def on(self, table: TableRef) -> list[Action]:
        return [action for action in self.actions if action.table.name == table.name]

    def action_at(self, position: int) -> Action | None:
        """None if the one at this position is not sound."""
        return next((action for action in self.actions if action.position == position), None)


class Result(Enum):
    DONE = auto()
    SKIPPED = auto()
    FAILED = auto()  # for what the stored item is
    UNKNOWN = auto()  # after a server error


@dataclass(frozen=True)
class Claim:
    """What a reply says happened to some actions, atomically."""

    actions: tuple[Action, ...]
    result: Result
    token: TokenUse | None = None
    returned: Changes = field(default_factory=dict[Place, Item | None])  # the returned items that are judged


class Reason(NamedTuple):
    """Why a reply says that one action failed."""

    code: str
    message: str = ""
    item: Json = None


@dataclass(frozen=True)
class Reading:
    """What a success says, in terms that do not depend on the operation. The judge holds that against the state."""

    claims: Sequence[Claim]
    items: Mapping[str, list[Json]] | None = None  # of a read, by the table's name, in any order
    results: Mapping[str, list[Json]] | None = None  # as plain JSON, by the table's name, one for each action
    reasons: Sequence[Reason | None] = ()  # by position, if it can report failures
    returned: Sequence[Json] = ()  # an item or None, by position
    capacity: Json = None  # the entries that it reports
    metrics: Json = None
    # If it has judged the items itself: those that it found stale, and what is wrong if they never catch up.
    lag: tuple[Deviation, Sequence[Place]] | None = None
    page: "Page | None" = None  # of a search


class Chance(Protocol):
    def random(self) -> float: ...
    def randrange(self, stop: int, /) -> int: ...


class Server(Protocol):
    """What the bundled server offers to an operation that runs itself. Each gives one effect for each action."""

    def run_together(self, exam: Examination) -> list[Effect]:
        """All or none. Raises Refusal if an action fails."""
        ...

    def run_each(self, exam: Examination) -> list[Effect]:
        """Each by itself, and some perhaps not at all."""
        ...

    def run_search(self, exam: Examination) -> list[Effect]:
        """Here the effects are those of one page."""
        ...


class Operation(ABC):
    """The defaults are those of an operation whose actions happen whole or not at all."""

    name: str
    tag: str  # in the id of a finding whose rule does not say which operation it is about
    heading: Literal["batch", "single", "transaction", "statements", "search"]  # under which a comparison lists it
    kind: type[Action]  # of the action that `plainest` sends
    shape: Structure
    read_only: bool
    since = FIRST_RELEASE  # the release that first judged it

    # Its rules
    subjects: Subjects
    areas: tuple[str, ...] = ()  # id prefixes of the rules that only this operation has
    language = ""  # the area of the rules of a language in which it puts its actions, if it has one of its own
    race_rule = "transact.serializable"  # on what its concurrent clients may see

    # Its actions
    has_expressions = True  # each action has its own, and so may fail for what is stored
    may_match_any_item = False  # a lax server may take an action whose key does not fit for a search
    may_refuse_halfway = False  # no record says that a refusal for an open corner leaves the tables alone
    meets_rivals = False  # it may be refused for a transaction that is in flight
    isolated = False  # its reads wait for such a transaction, and its writes may be in flight themselves
    resumes = False  # it is on record that a cancelled request is evaluated afresh under its token
    refused = Result.SKIPPED  # what a refusal says of them. The reasons of a cancellation need not be of one moment

    # Its reply
    unprocessed: tuple[str, ...] = ()  # where it hands work back
    by_position = False  # it reports on each action in a list
    may_do_nothing = False  # a success may have throttled every action

    # Its price
    metered = True  # its reply reports capacity and metrics
    price_factor = 1
    collects_by_action = False  # ItemCollectionMetrics may repeat a collection, and has no table that has none

    # The request

    def members(self, body: Object, shape: Structure, objections: Objections) -> Object:
        """The body as AWS's deserialiser sees it. `shape` is its own, or that of an older version."""
        return shapes.read(body, shape, objections)

    @abstractmethod
    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        """Read its members into a call, and object to their form."""

    @abstractmethod
    def encode(self, call: Call) -> Object:
        """The inverse of decode. Raises ValueError if it has no words for an action."""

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
        return Examination(call, objections, state, self.check(call, state, objections))

    def precedence(self, first: Objection, second: Objection) -> str | None:
        """The rule by which `first` is reported before `second`. Where no record says, a target may report either."""
        if not first.certain or first.stage > second.stage:
            return None
        if first.stage > Stage.TYPES:
            return self.order(first, second)
        rule = "order.transport" if first.rule == "value.base64-padding" else "wire.order"
        return rule if first.stage < second.stage else None

    def order(self, first: Objection, second: Objection) -> str | None:
        """Its own precedence, in a request that could be read. `second` is of the same stage or a later one."""
        return None

    def traits(self, exam: Examination) -> Iterable[Trait]:
        """Those that only this operation can have."""
        return ()

    def action_traits(self, action: Action, stored: Item | None) -> Iterable[Trait]:
        """Those of how it puts one action."""
        return expression_traits(action, stored)

    def open_corners(self, action: Action, stored: Item | None) -> Iterable[Objection]:
        """Those of how it puts one action, on this item."""
        return ()

    # What must come of it

    def must_be_refused(self, exam: Examination) -> bool:
        return exam.invalid or bool(exam.failures)

    def surviving(self, effects: list[Effect]) -> list[Effect]:
        """Of what each action would do by itself, what comes to pass."""
        return [] if any(effect.failure for effect in effects) else effects

    def tables_cut(self, exam: Examination) -> set[str]:
        """The names of those of whose items a read returns a part. A server may cut the stored item by mistake."""
        gets = (get for get in exam.actions if isinstance(get, Get) and get.options.paths)
        return {get.table.name for get in gets if exam.state.item(get.place)}

    def may_resend(self, exam: Examination) -> bool:
        """Whether a request that got a server error, and has changed nothing so far, can be sent again."""
        return True

    def has_exact_price(self, exam: Examination) -> bool:
        """If not, only the form of what it reports is judged."""
        return not exam.objections

    def has_open_price(self, action: Action, stored: Item | None) -> bool:
        """No record gives the price of an update that creates nothing."""
        return isinstance(action, Update) and stored is None and perform(action, None).after is None

    def perform(
        self, action: Action, before: Item | None, objections: Objections, operators: Operators = OPERATORS
    ) -> Effect:
        """Perform the action. A failure gets the action's position, and this operation's own rule."""
        effect = perform(action, before, operators)
        effect.failure = effect.failure and objections.as_own(effect.failure.at(action.position))
        return effect

    def outcomes(self, exam: Examination) -> list[Choices]:
        """For each position in the request, what the reply may report there."""
        return [[one for one in exam.failures if one.position == at] or [None] for at in range(exam.call.entries)]

    def images(self, effect: Effect) -> list[Item | None]:
        """What its reply may have at the position of an action that was done."""
        return [effect.returned]

    def item_on_failure(self, exam: Examination, failure: Objection) -> Object:
        """The member that ReturnValuesOnConditionCheckFailure adds, if it does."""
        action = exam.action_at(failure.position)
        if action and action.returns_on_failure == "ALL_OLD" and failure.reason == CONDITION_REASON:
            return {"Item": item} if (item := exam.state.item(action.place)) else {}
        return {}

    def outcome_assertion(self, exam: Examination) -> Assertion | None:
        """For an exported test, if more is to be said than that the request succeeds or is refused."""
        return None

    # The reply

    def items_at(self, table: TableRef) -> tuple[str, ...]:
        """Where its reply has a table's items or results."""
        return ()

    def capacity_at(self, table: TableRef) -> tuple[str, ...]:
        return "ConsumedCapacity", table.label

    def in_units(self, exam: Examination, amount: Json) -> Object:
        """The members of a capacity entry, or of a share of it, that give this amount."""
        return {"CapacityUnits": amount}

    def as_sent(self, listed: Json) -> Json:
        """A list of items or of capacity entries, in the form that its reply gives them."""
        return listed

    def at_position(self, position: int, entries: int, pattern: Json, failed: bool = False) -> Object:
        """A pattern for the whole reply, from one for the item that it has of one action."""
        raise NotImplementedError

    @abstractmethod
    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        """Understand a success, and judge what it leaves out of the reading. None if it does not tell what happened."""

    def reasons_in(self, exam: Examination, answer: Answer, deviations: Deviations) -> list[Reason | None] | None:
        """By position, if this is a refusal that reports on each action. Its form is judged too."""
        return None

    def claims(self, exam: Examination, result: Result) -> list[Claim]:
        return [] if exam.replays else [Claim(tuple(exam.actions), result, exam.token)]

    # In the bundled server

    def can_waive(self, objection: Objection) -> bool:
        """Whether there is something to run if the server lets a likely objection pass."""
        return False

    def run(self, exam: Examination, server: Server) -> list[Effect]:
        return server.run_together(exam)

    def conflict(self, exam: Examination, chance: Chance) -> Refusal:
        """Its answer when it meets a rival."""
        return Refusal(ONGOING, CONFLICTS[0])

    @abstractmethod
    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        """A success."""

    def refusal(self, exam: Examination, objections: Sequence[Objection]) -> Refusal:
        """For these objections to the request, or for these failures of its actions."""
        return Refusal(message_for(objections), objections[0].code, objections[0].status)

    # In reports

    @property
    def in_first_release(self) -> bool:
        """Stored files that name no operation mean these, and a rule's own evidence is about them."""
        return self.since == FIRST_RELEASE

    @property
    def handler(self) -> str:
        """A word for the part of a server that handles it."""
        return re.sub(r"(?<=.)(?=[A-Z])", "-", re.sub(r"(Items?|Statement)$", "", self.name)).lower()

    def is_subject_of(self, rule: str) -> bool:
        """Whether the rule's area is its own, or that of the language that it speaks."""
        return rule.startswith((*self.areas, f"{self.language}."))

    def variant(self, rule: str, judged: str = "") -> str:
        """What tells its findings from another operation's. `rule` takes the blame for a deviation from `judged`."""
        return "" if rule.startswith(self.areas) else self.tag

    def __repr__(self) -> str:
        return self.name


class Piecemeal(Operation):
    """Each of its actions happens, or does not, by itself."""

    def must_be_refused(self, exam: Examination) -> bool:
        return exam.invalid

    def surviving(self, effects: list[Effect]) -> list[Effect]:
        return effects

    def claims(self, exam: Examination, result: Result, skipped: Collection[Place] = ()) -> list[Claim]:
        return [Claim((one,), Result.SKIPPED if skipped and one.place in skipped else result) for one in exam.actions]

    def run(self, exam: Examination, server: Server) -> list[Effect]:
        return server.run_each(exam)
