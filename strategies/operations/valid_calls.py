"""Drawing valid single requests, transactions and statements, by construction."""

from collections.abc import Sequence
from dataclasses import replace

from ...reference.actions import Action, Check, Delete, Get, Put, ReadOptions, Update
from ...reference.items.values import Item
from ...reference.operations import Call
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ...reference.operations.lists import Listed
from ...reference.operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from ...reference.operations.tokens import TOKEN
from ...reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ..actions import get, write
from ..builder import ScenarioBuilder
from .carriers import as_statement
from .valid_batches import capacity, fillers, labelled, metrics

_RETURN_VALUES = [None, "NONE", "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW", "UPDATED_OLD", "UPDATED_NEW"]


def _items(builder: ScenarioBuilder, most: int) -> list[tuple[str, Item]]:
    """Distinct ones, in any order, and more often those that are stored."""
    every = [(symbol, key) for symbol in builder.tables for key in builder.keys[symbol]]
    stored = [(symbol, key) for symbol, key in every if builder.current(symbol, key)]
    return builder.some(stored if stored and builder.number(3) else every, most)


def _returning(builder: ScenarioBuilder, action: Action) -> Action:
    if not builder.has("return values") or (isinstance(action, Put) and action.needs == "absent"):
        return action
    return replace(action, returns=builder.pick(_RETURN_VALUES if isinstance(action, Update) else _RETURN_VALUES[:3]))


def _filled_up(builder: ScenarioBuilder, operation: Listed, actions: list[Action], like: Action) -> list[Action]:
    if not builder.uses("long batches", 6):
        return actions
    more = [replace(like, attributes=key) for key in fillers(builder, like.table.name, operation.limit - len(actions))]
    return builder.pick([more + actions, actions + more])


def _token(builder: ScenarioBuilder) -> dict[str, str]:
    """As SDKs do, every transaction that writes has one. Without it, one that fails could not be sent again."""
    return {TOKEN: f"t{builder.serial()}"}


def single_write(builder: ScenarioBuilder) -> Call:
    operation, [(symbol, key)] = (
        builder.pick([UPDATE_ITEM, UPDATE_ITEM, UPDATE_ITEM, PUT_ITEM, PUT_ITEM, DELETE_ITEM]),
        _items(builder, 1),
    )
    action = _returning(builder, write(builder, symbol, key, operation.kind, alone=True))
    return Call(operation, labelled(builder, [action]), capacity(builder))


def single_read(builder: ScenarioBuilder) -> Call:
    [(symbol, key)] = _items(builder, 1)
    return Call(
        GET_ITEM, labelled(builder, [get(builder, symbol, key, builder.pick([True, True, None]))]), capacity(builder)
    )


def _writes(builder: ScenarioBuilder, kinds: Sequence[type[Action]], in_statement: bool) -> list[Action]:
    return [write(builder, symbol, key, builder.pick(kinds), in_statement) for symbol, key in _items(builder, 4)]


def transact_write(builder: ScenarioBuilder) -> Call:
    actions = _writes(builder, [Put, Update, Update, Delete, Check], in_statement=False)
    actions = _filled_up(builder, TRANSACT_WRITE, actions, builder.pick([Put, Delete])(actions[0].table, {}))
    return Call(TRANSACT_WRITE, labelled(builder, actions), capacity(builder) | metrics(builder) | _token(builder))


def _reads(builder: ScenarioBuilder, operation: Listed, in_statement: bool) -> list[Action]:
    choices = [True] if operation.atomic else [True, True, False, None]
    gets: list[Action] = [get(builder, *item, builder.pick(choices), in_statement) for item in _items(builder, 4)]
    return _filled_up(builder, operation, gets, Get(gets[0].table, {}, ReadOptions(True)))


def transact_get(builder: ScenarioBuilder) -> Call:
    return Call(TRANSACT_GET, labelled(builder, _reads(builder, TRANSACT_GET, in_statement=False)), capacity(builder))


def batch_execute(builder: ScenarioBuilder) -> Call:
    if builder.rarely(4):
        return Call(BATCH_EXECUTE, tuple(_reads(builder, BATCH_EXECUTE, in_statement=True)), capacity(builder))
    actions = [
        _returning(builder, action) for action in _writes(builder, [Put, Update, Update, Delete], in_statement=True)
    ]
    actions = _filled_up(
        builder, BATCH_EXECUTE, actions, as_statement(builder.pick([Put, Delete])(actions[0].table, {}))
    )
    return Call(BATCH_EXECUTE, tuple(actions), capacity(builder))


def execute_transaction(builder: ScenarioBuilder) -> Call:
    if builder.rarely(4):
        return Call(
            EXECUTE_TRANSACTION, tuple(_reads(builder, EXECUTE_TRANSACTION, in_statement=True)), capacity(builder)
        )
    actions = _writes(builder, [Put, Update, Update, Delete, Check], in_statement=True)
    actions = _filled_up(builder, EXECUTE_TRANSACTION, actions, as_statement(Delete(actions[0].table, {})))
    return Call(EXECUTE_TRANSACTION, tuple(actions), capacity(builder) | _token(builder))


def again(builder: ScenarioBuilder, call: Call) -> Call:
    """Mostly under its old token. What ExecuteTransaction does with that after a cancellation is open."""
    if TOKEN not in call.options:
        return call
    may_repeat = builder.has_committed(call.options[TOKEN]) or call.operation is TRANSACT_WRITE
    return call if may_repeat and builder.number(3) else replace(call, options={**call.options, **_token(builder)})
