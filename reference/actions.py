"""What a request asks of one item, whichever operation carries it. `perform` is the specification of that.

An action holds what was sent, valid or not. Its key, and `perform`, are for actions that the model has found sound.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self, TypeVar, assert_never

from .documents import Object, Path
from .expressions.projection import BadProjection, parse, project, resolve
from .items.values import Item, canonical_item
from .tables import Key, Table

_ARN = re.compile(r"arn:aws[a-z-]*:dynamodb:[^:]+:[^:]+:table/(.*)", re.DOTALL)
_READ_MEMBERS = ("ConsistentRead", "AttributesToGet", "ProjectionExpression", "ExpressionAttributeNames")

Place = tuple[str, Key]  # of an item: its table's name, and its key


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
        with suppress(BadProjection):
            if self.expression is not None:
                return resolve(parse(self.expression), self.names or {})
        return None if self.attributes is None else [(name,) for name in self.attributes]


@dataclass(frozen=True)
class _OnItem:
    table: TableRef
    attributes: Item  # the item or its key, as the request spells it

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
    pass


@dataclass(frozen=True)
class Delete(_OnItem):
    pass


@dataclass(frozen=True)
class Get(_OnItem):
    options: ReadOptions = ReadOptions()


Action = Put | Delete | Get
A = TypeVar("A", bound=Action)


@dataclass(slots=True)
class Effect:
    """What became of one action. Without an item, `before` and `after` are None."""

    action: Action
    before: Item | None = None
    after: Item | None = None
    returned: Item | None = None
    done: bool = True  # False if the server left it unprocessed


def perform(action: Action, before: Item | None) -> Effect:
    """The only place where an item changes. The judge and the server both call it."""
    match action:
        case Put():
            return Effect(action, before, after=action.canonical)
        case Delete():
            return Effect(action, before, after=None)
        case Get():
            return Effect(action, before, after=before, returned=before and project(before, action.options.paths))
        case _:
            assert_never(action)


def by_table(actions: Iterable[A]) -> list[tuple[TableRef, list[A]]]:
    """In the order in which the tables first appear."""
    groups: dict[str, tuple[TableRef, list[A]]] = {}
    for action in actions:
        groups.setdefault(action.table.label, (action.table, []))[1].append(action)
    return list(groups.values())
