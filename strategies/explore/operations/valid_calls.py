"""Drawing valid single requests, transactions and statements, by construction."""

from collections.abc import Sequence
from dataclasses import replace

from ....reference.actions import Action, Check, Delete, Put, Update
from ....reference.items.values import Item
from ....reference.operations import Call
from ....reference.operations.batch_execute import BATCH_EXECUTE
from ....reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ....reference.operations.lists import Listed
from ....reference.operations.single import GET_ITEM
from ....reference.operations.tokens import TOKEN
from ....reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ...names import OWN_TOKEN_LENGTH
from ...operations.carriers import SINGLE_WRITES, as_statement
from ...recipes import expand
from ..actions import get, with_other_values, write
from ..builder import ScenarioBuilder
from .valid_batches import capacity, filled_up, labelled, metrics, spread

_MOST_DRAWN = 5  # actions of a list. A longer one has copies of them
_RETURN_VALUES = [None, "NONE", "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW", "UPDATED_OLD", "UPDATED_NEW"]


def _items(builder: ScenarioBuilder, most: int) -> list[tuple[str, Item]]:
    """Distinct ones, in any order, and more often those that are stored."""
    every = [(symbol, key) for symbol in builder.tables for key in builder.keys[symbol]]
    stored = [(symbol, key) for symbol, key in every if builder.current(symbol, key)]
    choices = stored if builder.mostly(3) and len(stored) >= min(most, 3) else every
    if most > 1 and builder.is_about("many tables"):
        return spread(builder, list(dict(choices).items()), most)
    return builder.some(choices, most)


def _returning(builder: ScenarioBuilder, action: Action) -> Action:
    if not builder.has("return values") or (isinstance(action, Put) and action.needs == "absent"):
        return action
    return replace(action, returns=builder.pick(_RETURN_VALUES if isinstance(action, Update) else _RETURN_VALUES[:3]))


def new_token(builder: ScenarioBuilder) -> dict[str, str]:
    """As SDKs do, every transaction that writes has one. Without it, one that fails could not be sent again."""
    start = "t" * OWN_TOKEN_LENGTH if builder.has("long tokens") else "t"
    return {TOKEN: f"{start}{builder.serial()}"}


def _kind_of_write(builder: ScenarioBuilder, symbol: str, key: Item, kinds: Sequence[type[Action]]) -> type[Action]:
    """Little can be done to an absent item, so there it is often a put."""
    kind = builder.pick(kinds)
    return Put if builder.rarely(3) and not builder.current(symbol, key) else kind


def single_write(builder: ScenarioBuilder) -> Call:
    [(symbol, key)] = _items(builder, 1)
    kind = _kind_of_write(
        builder, symbol, key, [Update] * (20 if builder.is_about("few attributes") else 6) + [Put, Put, Delete, Delete]
    )
    operation = next(one for one in SINGLE_WRITES if one.kind is kind)
    action = _returning(builder, write(builder, symbol, key, kind, alone=True))
    return Call(operation, labelled(builder, [action]), capacity(builder))


def single_read(builder: ScenarioBuilder) -> Call:
    [(symbol, key)] = _items(builder, 1)
    return Call(
        GET_ITEM, labelled(builder, [get(builder, symbol, key, builder.pick([True, True, None]))]), capacity(builder)
    )


def _writes(builder: ScenarioBuilder, kinds: Sequence[type[Action]], in_statement: bool) -> list[Action]:
    actions: list[Action] = []
    for symbol, key in _items(builder, _MOST_DRAWN):
        last = actions[-1] if actions and actions[-1].table.name == symbol else None
        if last and builder.uses("other values", 2):
            actions.append(with_other_values(replace(last, attributes=last.attributes | expand(key)), builder.serial()))
        else:
            actions.append(write(builder, symbol, key, _kind_of_write(builder, symbol, key, kinds), in_statement))
    return actions


def transact_write(builder: ScenarioBuilder) -> Call:
    actions = _writes(builder, [Put, Update, Update, Delete, Check], in_statement=False)
    actions = filled_up(builder, actions, TRANSACT_WRITE.limit)
    return Call(TRANSACT_WRITE, labelled(builder, actions), capacity(builder) | metrics(builder) | new_token(builder))


def _reads(builder: ScenarioBuilder, operation: Listed, in_statement: bool) -> list[Action]:
    choices = [True] if operation.isolated else [True, True, False, None]
    gets: list[Action] = [
        get(builder, *item, builder.pick(choices), in_statement) for item in _items(builder, _MOST_DRAWN)
    ]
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
    return Call(EXECUTE_TRANSACTION, tuple(actions), capacity(builder) | new_token(builder))
