"""Drawing valid single requests, transactions and statements, by construction."""

from collections.abc import Sequence
from dataclasses import replace

from ...reference.actions import Action, Check, Delete, Get, Put, Update
from ...reference.items.values import Item
from ...reference.operations import Call
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ...reference.operations.lists import Listed
from ...reference.operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from ...reference.operations.tokens import TOKEN
from ...reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ..actions import get, write
from ..build import step_of
from ..builder import ScenarioBuilder
from ..recipes import expand
from ..scenario import Step
from .carriers import as_statement
from .valid_batches import capacity, filled_up, labelled, metrics

_RETURN_VALUES = [None, "NONE", "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW", "UPDATED_OLD", "UPDATED_NEW"]


def _items(builder: ScenarioBuilder, most: int) -> list[tuple[str, Item]]:
    """Distinct ones, in any order, and more often those that are stored."""
    every = [(symbol, key) for symbol in builder.tables for key in builder.keys[symbol]]
    stored = [(symbol, key) for symbol, key in every if builder.current(symbol, key)]
    choices = stored if stored and builder.number(3) else every
    if most == 1 or not builder.features.get("many tables"):
        return builder.some(choices, most)
    return builder.several(list(dict(choices).items()), most)


def _returning(builder: ScenarioBuilder, action: Action) -> Action:
    if not builder.has("return values") or (isinstance(action, Put) and action.needs == "absent"):
        return action
    return replace(action, returns=builder.pick(_RETURN_VALUES if isinstance(action, Update) else _RETURN_VALUES[:3]))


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
    actions = filled_up(builder, actions, TRANSACT_WRITE.limit)
    return Call(TRANSACT_WRITE, labelled(builder, actions), capacity(builder) | metrics(builder) | _token(builder))


def _reads(builder: ScenarioBuilder, operation: Listed, in_statement: bool) -> list[Action]:
    choices = [True] if operation.atomic else [True, True, False, None]
    gets: list[Action] = [get(builder, *item, builder.pick(choices), in_statement) for item in _items(builder, 4)]
    return filled_up(builder, gets, operation.limit)


def transact_get(builder: ScenarioBuilder) -> Call:
    return Call(TRANSACT_GET, labelled(builder, _reads(builder, TRANSACT_GET, in_statement=False)), capacity(builder))


def batch_execute(builder: ScenarioBuilder, reads: bool | None = None) -> Call:
    if builder.rarely(4) if reads is None else reads:
        return Call(BATCH_EXECUTE, tuple(_reads(builder, BATCH_EXECUTE, in_statement=True)), capacity(builder))
    actions = [
        _returning(builder, action) for action in _writes(builder, [Put, Update, Update, Delete], in_statement=True)
    ]
    actions = list(map(as_statement, filled_up(builder, actions, BATCH_EXECUTE.limit)))
    return Call(BATCH_EXECUTE, tuple(actions), capacity(builder))


def execute_transaction(builder: ScenarioBuilder, reads: bool | None = None) -> Call:
    if builder.rarely(4) if reads is None else reads:
        return Call(
            EXECUTE_TRANSACTION, tuple(_reads(builder, EXECUTE_TRANSACTION, in_statement=True)), capacity(builder)
        )
    actions = _writes(builder, [Put, Update, Update, Delete, Check], in_statement=True)
    actions = list(map(as_statement, filled_up(builder, actions, EXECUTE_TRANSACTION.limit)))
    return Call(EXECUTE_TRANSACTION, tuple(actions), capacity(builder) | _token(builder))


def again(builder: ScenarioBuilder, call: Call) -> Call:
    """The same request on another state, or one like it on other items, shows what a server has cached."""
    if builder.uses("look-alike requests", 2):
        return _with_new_token(
            builder, replace(call, actions=tuple(_on_the_next_key(builder, one) for one in call.actions))
        )
    # What ExecuteTransaction does with its old token after a cancellation is open.
    may_repeat = builder.has_committed(call.options.get(TOKEN, "")) or call.operation is TRANSACT_WRITE
    return call if may_repeat and builder.number(3) else _with_new_token(builder, call)


def _with_new_token(builder: ScenarioBuilder, call: Call) -> Call:
    return replace(call, options={**call.options, **_token(builder)}) if TOKEN in call.options else call


def _on_the_next_key(builder: ScenarioBuilder, action: Action) -> Action:
    keys = builder.keys[action.table.name]
    places = [Get(action.table, expand(key)).key for key in keys]
    own = replace(action, attributes=expand(action.attributes)).key
    if own not in places:
        return action
    return replace(action, attributes=action.attributes | expand(keys[places.index(own) - 1]))


def misusing_a_token(builder: ScenarioBuilder, first: Call) -> Step:
    """Under the token of a committed transaction: another request, other options, or its members in another order."""
    step = step_of(first)
    match builder.pick(["request", *(["options", "order"] if first.operation is TRANSACT_WRITE else [])]):
        case "options":
            mode = "NONE" if first.capacity != "NONE" else "TOTAL"
            return replace(step, body=step.body | {"ReturnConsumedCapacity": mode})
        case "order":
            entries = step.body[TRANSACT_WRITE.member]
            backwards = [{kind: dict(reversed(own.items())) for kind, own in entry.items()} for entry in entries]
            return replace(step, body=step.body | {TRANSACT_WRITE.member: backwards})
        case _:
            table = first.actions[0].table
            other = as_statement(Delete(table, builder.fillers(table.name, 1, 99)[0]))
            at = len(first.actions) - builder.size(len(first.actions))  # it differs in one place, mostly a late one
            return step_of(replace(first, actions=(*first.actions[:at], other, *first.actions[at + 1 :])))
