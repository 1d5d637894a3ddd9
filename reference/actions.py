"""What a request asks of one item, whichever operation carries it. `perform` is the specification of that.

An action holds what was sent, valid or not. Its key, and `perform`, are for actions that the model has found sound.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from operator import attrgetter
from typing import Literal, Self, TypeVar, assert_never

from .documents import Object, Path
from .expressions.evaluate import OPERATORS, Operators, creates, evaluate, update
from .expressions.projection import parse, project, resolve
from .expressions.syntax import BadExpression
from .expressions.trees import Node, target_of
from .http import CONDITION_FAILED
from .items.sizes import Size, item_size
from .items.values import Item, canonical_item
from .lists import by_key
from .model.objections import Objection, Stage
from .model.results import check_result, objection_at_run_time
from .tables import Key, Place, Table

_ARN = re.compile(r"arn:aws[a-z-]*:dynamodb:[^:]+:[^:]+:table/(.*)", re.DOTALL)
_READ_MEMBERS = ("ConsistentRead", "AttributesToGet", "ProjectionExpression", "ExpressionAttributeNames")


def table_name(label: str) -> str:
    return arn[1] if (arn := _ARN.fullmatch(label)) else label


@dataclass(frozen=True)
class TableRef:
    label: str  # the name or ARN, as sent
    name: str
    definition: Table = Table(key=())  # noqa: RUF009 - it is frozen

    @property
    def exists(self) -> bool:
        return bool(self.definition.key)


@dataclass(frozen=True)
class ReadOptions:
    consistent: bool | None = None
    attributes: list[str] | None = None
    expression: str | None = None
    names: dict[str, str] | None = None

    @classmethod
    def decode(cls, members: Object) -> Self:
        return cls(*map(members.get, _READ_MEMBERS))

    def encode(self) -> Object:
        values = (getattr(self, field.name) for field in fields(self))
        return {member: value for member, value in zip(_READ_MEMBERS, values, strict=True) if value is not None}

    @cached_property
    def paths(self) -> list[Path] | None:
        """None selects the whole item."""
        with suppress(BadExpression):
            if self.expression is not None:
                return resolve(parse(self.expression), self.names or {})
        return None if self.attributes is None else [(name,) for name in self.attributes]


@dataclass(frozen=True)
class _OnItem:
    table: TableRef
    attributes: Item  # the item or its key, as the request spells it
    _: KW_ONLY
    condition: Node | None = None
    # What a statement needs of the item beside that. With "if-present", the condition counts only if there is one.
    needs: Literal["nothing", "absent", "present", "if-present"] = "nothing"
    returns: str | None = None  # ReturnValues
    returns_on_failure: str | None = None
    spelling: frozenset[str] = frozenset()  # of its expressions or its statement
    position: int = field(default=0, compare=False)  # where a reply reports on it, if it does so for each action

    @cached_property
    def canonical(self) -> Item:
        return canonical_item(self.attributes)

    @cached_property
    def key(self) -> Key:
        return self.table.definition.key_of(self.canonical)

    @property
    def place(self) -> Place:
        return self.table.name, self.key


@dataclass(frozen=True)
class Put(_OnItem):
    @cached_property
    def size(self) -> Size:
        return item_size(self.canonical)


@dataclass(frozen=True)
class Update(_OnItem):
    changes: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Delete(_OnItem):
    pass


@dataclass(frozen=True)
class Check(_OnItem):
    pass


@dataclass(frozen=True)
class Get(_OnItem):
    options: ReadOptions = ReadOptions()


Action = Put | Update | Delete | Check | Get
A = TypeVar("A", bound=Action)

CONDITION_REASON = "ConditionalCheckFailed"
_FAILED = "The conditional request failed"
FALSE_CONDITION = Objection("item.failed", _FAILED, Stage.CONDITION, CONDITION_FAILED, reason=CONDITION_REASON)
_NO_ITEM = replace(FALSE_CONDITION, rule="statement.update-missing", stage=Stage.UPDATE)
_TAKEN = Objection("statement.insert", "Duplicate primary key exists in table", Stage.UPDATE, reason="DuplicateItem")


@dataclass(slots=True)
class Effect:
    """What became of one action. Without an item, `before` and `after` are None."""

    action: Action
    before: Item | None = None
    after: Item | None = None
    returned: Item | None = None
    done: bool = True  # False if the server left it unprocessed
    failure: Objection | None = None  # why the stored item did not let it happen


def perform(action: Action, before: Item | None, operators: Operators = OPERATORS) -> Effect:
    """The only place where an item changes. The judge and the server both call it."""
    if failure := _precondition(action, before, operators):
        return Effect(action, before, before, failure=failure)
    match action:
        case Put():
            after = action.canonical
        case Update():
            try:
                after = _updated(action, before, operators)
            except BadExpression as bad:
                return Effect(action, before, before, failure=objection_at_run_time(bad, action.changes))
        case Delete():
            after = None
        case Check():
            after = before
        case Get():
            return Effect(action, before, before, returned=before and project(before, action.options.paths))
        case _:
            assert_never(action)
    return Effect(action, before, after, _returned(action, before, after))


def _precondition(action: Action, before: Item | None, operators: Operators) -> Objection | None:
    if before is None and action.needs in ("present", "if-present"):
        return _NO_ITEM if action.needs == "present" else None
    if before is not None and action.needs == "absent":
        return _TAKEN
    return FALSE_CONDITION if is_false(action, before, operators) else None


def is_false(action: Action, before: Item | None, operators: Operators = OPERATORS) -> bool:
    """Whether it has a condition that does not hold."""
    return action.condition is not None and not evaluate(action.condition, before or {}, operators)


def _updated(action: Update, before: Item | None, operators: Operators) -> Item | None:
    """Unlike a condition, an update can read the key of an absent item."""
    if before is None and not creates(action.changes):
        return None
    old = before or action.canonical
    new = update(action.changes, old, operators) if action.changes else old
    check_result(new, action.changes, action.table.definition)
    return new


def _returned(action: Action, before: Item | None, after: Item | None) -> Item | None:
    if action.returns in (None, "NONE"):
        return None
    item = before if action.returns.endswith("_OLD") else after
    if item and isinstance(action, Update) and action.returns.startswith("UPDATED_"):
        return project(item, list(map(target_of, action.changes))) or None
    return item


def changes_of(action: Action) -> tuple[Node, ...]:
    return action.changes if isinstance(action, Update) else ()


def trees_of(action: Action) -> tuple[Node, ...]:
    return (*changes_of(action), *([action.condition] if action.condition else []))


def is_blind(action: Action) -> bool:
    """Whether it does the same whatever is stored, so that it can safely be sent twice."""
    return not isinstance(action, Update) and action.condition is None and action.needs in ("nothing", "if-present")


def by_table(actions: Iterable[A]) -> list[tuple[TableRef, list[A]]]:
    """In the order in which the tables first appear."""
    return [(group[0].table, group) for group in by_key(actions, attrgetter("table.label")).values()]
