"""The parts from which every family draws its valid calls."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import TypeVar

from ...reference.actions import Action, Delete, Get, Put, Update, trees_of
from ...reference.items.values import Item
from ...reference.operations.lists import Listed
from ...reference.operations.tokens import TOKEN
from ..names import OWN_TOKEN_LENGTH
from ..recipes import expand
from .actions import Form, get, with_other_values, write
from .builder import ScenarioBuilder

T = TypeVar("T")

_MOST_DRAWN = 5  # actions of a list. A longer one has copies of them
_RETURN_VALUES = [None, "NONE", "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW", "UPDATED_OLD", "UPDATED_NEW"]


def some_items(builder: ScenarioBuilder, most: int) -> list[tuple[str, Item]]:
    """Distinct ones, in any order, and more often those that are stored."""
    every = [(symbol, key) for symbol in builder.tables for key in builder.keys[symbol]]
    stored = [(symbol, key) for symbol, key in every if builder.current(symbol, key)]
    choices = stored if builder.mostly(3) and len(stored) >= min(most, 3) else every
    if most > 1 and builder.is_about("many tables"):
        return spread(builder, list(dict(choices).items()), most)
    return builder.some(choices, most)


def returning(builder: ScenarioBuilder, action: Action) -> Action:
    if not builder.has("return values") or (isinstance(action, Put) and action.needs == "absent"):
        return action
    return replace(action, returns=builder.pick(_RETURN_VALUES if isinstance(action, Update) else _RETURN_VALUES[:3]))


def new_token(builder: ScenarioBuilder) -> dict[str, str]:
    """As SDKs do, every transaction that writes has one. Without it, one that fails could not be sent again."""
    start = "t" * OWN_TOKEN_LENGTH if builder.has("long tokens") else "t"
    return {TOKEN: f"{start}{builder.serial()}"}


def kind_of_write(builder: ScenarioBuilder, symbol: str, key: Item, kinds: Sequence[type[Action]]) -> type[Action]:
    """Little can be done to an absent item, so there it is often a put."""
    kind = builder.pick(kinds)
    return Put if builder.rarely(3) and not builder.current(symbol, key) else kind


def some_writes(builder: ScenarioBuilder, form: Form, kinds: Sequence[type[Action]]) -> list[Action]:
    actions: list[Action] = []
    for symbol, key in some_items(builder, _MOST_DRAWN):
        last = actions[-1] if actions and actions[-1].table.name == symbol else None
        if last and builder.uses("other values", 2):
            actions.append(with_other_values(replace(last, attributes=last.attributes | expand(key)), builder.serial()))
        else:
            actions.append(write(builder, symbol, key, kind_of_write(builder, symbol, key, kinds), form))
    return actions


def some_reads(builder: ScenarioBuilder, operation: Listed, in_statement: bool = False) -> list[Action]:
    choices = [True] if operation.isolated else [True, True, False, None]
    items = some_items(builder, _MOST_DRAWN)
    gets: list[Action] = [get(builder, *item, builder.pick(choices), in_statement) for item in items]
    return filled_up(builder, gets, operation.limit)


def spread(builder: ScenarioBuilder, choices: Sequence[T], most: int) -> list[T]:
    """Some of them, but mostly all in a scenario that is about many tables."""
    return list(choices) if builder.is_about("many tables") and builder.mostly(3) else builder.some(choices, most)


def filled_up(builder: ScenarioBuilder, actions: list[Action], limit: int) -> list[Action]:
    """Now and then with copies of one or two actions on other keys. Mostly they fill the request."""
    if not (builder.mostly(4) if builder.is_about("long lists") else builder.uses("long lists", 5)):
        return actions
    likes = [_copiable(builder, like) for like in builder.some(actions, 2)]
    room = min(limit - len(actions), *(builder.copies_of([like.attributes, trees_of(like)]) for like in likes))
    if not room:
        return actions
    count, stride = builder.pick([room, room, builder.size(room)]), builder.pick([1, 1, 2, -1])
    keys = {like.table.name: builder.fillers(like.table.name, count * abs(stride))[::stride] for like in likes}
    copies = [
        replace(like, attributes=like.attributes | keys[like.table.name][serial])
        for serial, like in zip(range(count), cycle(likes), strict=False)
    ]
    if builder.uses("other values", 2):
        copies = list(map(with_other_values, copies, range(count)))
    at = builder.pick([0, len(copies), len(copies), builder.number(len(copies) + 1)])
    return [*copies[:at], *actions, *copies[at:]]


def _copiable(builder: ScenarioBuilder, action: Action) -> Action:
    """Now and then a write that cannot fail, so that a later action decides."""
    if isinstance(action, Get) or builder.api == "appsync" or builder.mostly(3):
        return action
    return builder.pick([Put, Delete])(action.table, {})


def capacity(builder: ScenarioBuilder) -> dict[str, str]:
    mode = builder.pick([None, "TOTAL", "INDEXES", "INDEXES", "NONE"]) if builder.has("capacity") else None
    return {"ReturnConsumedCapacity": mode} if mode else {}


def metrics(builder: ScenarioBuilder) -> dict[str, str]:
    return {"ReturnItemCollectionMetrics": builder.pick(["SIZE", "SIZE", "NONE"])} if builder.uses("metrics", 2) else {}


def labelled(builder: ScenarioBuilder, actions: list[Action], plain: bool = False) -> tuple[Action, ...]:
    """Now and then with one table named by its ARN."""
    if builder.api != "2012-08-10" or plain or not builder.uses("ARNs", 8):
        return tuple(actions)
    table = builder.pick(actions).table
    by_arn = replace(table, label=f"arn:{table.name}")
    return tuple(replace(action, table=by_arn) if action.table == table else action for action in actions)
