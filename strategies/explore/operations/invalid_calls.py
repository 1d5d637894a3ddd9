"""Drawing invalid single requests, transactions and statements. There is a planter for each flaw and operation."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from ....reference.actions import Action, Check, Delete, Get, Put, Update
from ....reference.apis import KB
from ....reference.documents import Json, Object
from ....reference.items.values import Item
from ....reference.operations import Call, Operation
from ....reference.operations.batch_execute import BATCH_EXECUTE
from ....reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ....reference.operations.lists import Listed
from ....reference.operations.single import UPDATE_ITEM
from ....reference.operations.tokens import MAX_TOKEN_LENGTH, TOKEN
from ....reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ... import expression_flaws
from ...build import filled, step_of
from ...operations.carriers import (
    SINGLE_WRITES,
    STATEMENT_LISTS,
    TRANSACTIONS,
    UPDATING,
    condition,
    send,
    statements,
    with_members,
)
from ...recipes import expand, text_of
from ...scenario import Step
from ...tables import HASH, INDEXED, index_keys
from ..builder import ScenarioBuilder
from . import invalid_updates
from .invalid_batches import Planter
from .valid_calls import batch_execute, execute_transaction, transact_get, transact_write

_VALID: dict[Operation, Callable[..., Call]] = {
    TRANSACT_WRITE: transact_write,
    TRANSACT_GET: transact_get,
    BATCH_EXECUTE: batch_execute,
    EXECUTE_TRANSACTION: execute_transaction,
}
_LISTS = (TRANSACT_WRITE, TRANSACT_GET, *STATEMENT_LISTS)
_SPARE, _OTHER_SPARE = 99, 96  # the serials of keys that no valid request has
_MOST_RESENT_BYTES = 50 * KB
_TEST = condition("attribute_not_exists(absent)")


def _among_others(builder: ScenarioBuilder, alone: Step) -> Step:
    """Put the flawed request's one entry anywhere in a valid list. A request without a list stays as it is."""
    operation = next((one for one in _LISTS if one.name == alone.operation), None)
    if operation is None:
        return alone
    [entry], draw = alone.body[operation.member], _VALID[operation]
    if operation in STATEMENT_LISTS:  # reads among writes would be a second flaw
        draw = partial(draw, reads=entry["Statement"].startswith("SELECT"))
    valid = step_of(draw(builder))
    entries: list[Json] = valid.body[operation.member][:20]
    entries.insert(builder.number(len(entries) + 1), entry)
    return replace(valid, body=valid.body | {operation.member: entries})


def _spare_key(builder: ScenarioBuilder, symbol: str) -> Item:
    return builder.fillers(symbol, 1, _SPARE)[0]


def _bad_members(choices: list[Object], operation: Operation, builder: ScenarioBuilder) -> Step:
    symbol = builder.pick(list(builder.tables))
    key = _spare_key(builder, symbol) if operation is TRANSACT_WRITE else builder.pick(builder.keys[symbol])
    return _among_others(builder, with_members(operation, builder.pick(choices), key, symbol))


def _bad_text(choices: list[tuple[str, list[Json]]], operation: Operation, builder: ScenarioBuilder) -> Step:
    (text, parameters), symbol = builder.pick(choices), builder.table_with(lambda table: table == HASH, HASH)
    entry: Object = {"Statement": text.replace("@a", symbol).replace("k0", f"k{_SPARE}")}
    return _among_others(builder, statements(operation, entry | ({"Parameters": parameters} if parameters else {})))


def _bad_update(draw: Callable[[ScenarioBuilder], Update], operation: Operation, builder: ScenarioBuilder) -> Step:
    alone = send(operation, draw(builder))
    return _among_others(builder, alone) if builder.rarely(2) else alone


def _bad_statement(spoil: Callable[[Action], Action], operation: Operation, builder: ScenarioBuilder) -> Step:
    symbol = builder.table_with(lambda table: table == INDEXED, INDEXED)
    alone = send(operation, spoil(Delete(builder.ref(symbol), expand(_spare_key(builder, symbol)))))
    return _among_others(builder, alone) if builder.rarely(2) else alone


def _returning(returns: str, delete: Action) -> Action:
    return replace(delete, returns=returns)


def _as(kind: type[Action], is_conditional: bool, delete: Action) -> Action:
    return kind(delete.table, delete.attributes, condition=_TEST if is_conditional else None)


def _with_bad_index_key(delete: Action) -> Action:
    return Put(delete.table, delete.attributes | {name: {"BOOL": True} for name in index_keys(delete.table.definition)})


def _too_large(delete: Action) -> Action:
    return Put(delete.table, filled(delete.attributes, 401 * KB), spelling=frozenset(["all-parameters"]))


def _duplicate(operation: Listed, builder: ScenarioBuilder) -> Step:
    call = _VALID[operation](builder)
    actions = list(call.actions[:20])
    again = builder.pick(actions)
    if not call.operation.read_only and not builder.number(2) and again.needs != "nothing":
        again = Delete(again.table, {name: again.attributes[name] for name, _ in again.table.definition.key})
    actions.insert(builder.number(len(actions) + 1), again)
    return step_of(replace(call, actions=tuple(actions)))


def _misfit(spoil: Callable[[ScenarioBuilder, Action], Action], operation: Listed, builder: ScenarioBuilder) -> Step:
    """One action or two do not fit their tables."""
    call = _VALID[operation](builder)
    actions = list(call.actions)
    for position in builder.some(range(len(actions)), 2):
        actions[position] = spoil(builder, actions[position])
    return step_of(replace(call, actions=tuple(actions)))


def _on_a_missing_table(_: ScenarioBuilder, action: Action) -> Action:
    return replace(action, table=replace(action.table, label="@missing"))


def _in_another_region(_: ScenarioBuilder, action: Action) -> Action:
    return replace(action, table=replace(action.table, label=f"far-arn:{action.table.name}"))


def _with_bad_key(builder: ScenarioBuilder, action: Action) -> Action:
    """It lacks a part, or has one in another type."""
    name, kind = builder.pick(key := action.table.definition.key)
    if key[1:] and builder.rarely(3):
        return replace(action, attributes={other: value for other, value in action.attributes.items() if other != name})
    return replace(action, attributes=action.attributes | {name: {"N" if kind == "S" else "S": "1"}})


def _miscounted(operation: Listed, builder: ScenarioBuilder) -> Step:
    symbol, kind = builder.pick(list(builder.tables)), Get if operation.read_only else Delete
    count = builder.pick([operation.limit + 1, operation.limit + 1, operation.limit + builder.size(20), 0])
    return send(operation, *(kind(builder.ref(symbol), key) for key in builder.fillers(symbol, count)))


def _too_heavy(operation: Listed, builder: ScenarioBuilder) -> Step:
    symbol, count = builder.table_with(lambda table: not table.indexes, HASH), 10 + builder.size(30)
    puts = (Put(builder.ref(symbol), filled(key, 4_400_000 // count)) for key in builder.fillers(symbol, count))
    return send(operation, *puts)


def _hollow(is_whole: bool, operation: Listed, builder: ScenarioBuilder) -> Step:
    """An entry is empty, or lacks a member that it must have."""
    step = step_of(_VALID[operation](builder))
    entry = builder.pick(step.body[operation.member])
    if is_whole:
        entry.clear()
    else:
        members = entry if operation in STATEMENT_LISTS else next(iter(entry.values()))
        required = ("Statement", "TableName", "Key", "Item", "UpdateExpression")
        del members[builder.pick([name for name in required if name in members])]
    return step


def _mixed(operation: Listed, builder: ScenarioBuilder) -> Step:
    call, symbol = _VALID[operation](builder), builder.pick(list(builder.tables))
    kind = Delete if isinstance(call.actions[0], Get) else Get
    actions = list(call.actions[:20])
    actions.insert(builder.number(len(actions) + 1), kind(builder.ref(symbol), expand(_spare_key(builder, symbol))))
    return step_of(replace(call, actions=tuple(actions)))


def _bad_token(operation: Listed, builder: ScenarioBuilder) -> Step:
    call = transact_write(builder) if operation is TRANSACT_WRITE else execute_transaction(builder, reads=False)
    token = builder.pick([text_of(MAX_TOKEN_LENGTH + builder.size(100)), ""])
    return step_of(replace(call, options={**call.options, TOKEN: token}))


def with_a_second_flaw(builder: ScenarioBuilder, step: Step) -> list[Step]:
    """Two more steps for a flawed transaction that writes: one with another flaw, and one with both flaws."""
    operation = next((one for one in TRANSACTIONS if one.name == step.operation), None)
    if operation is None or b"SELECT" in step.text or step.size > _MOST_RESENT_BYTES or step.risky:
        return []
    symbol = builder.pick(list(builder.tables))
    delete = Delete(builder.ref(symbol), builder.fillers(symbol, 1, _OTHER_SPARE)[0])
    choices = [[_on_a_missing_table(builder, delete)], [_with_bad_key(builder, delete)], [delete, delete]]
    second = send(operation, *builder.pick(choices))
    first, last = (one.body[operation.member] for one in builder.pick([(step, second), (second, step)]))
    return [second, replace(second, body={operation.member: first + last})]


@cache
def planters() -> list[Planter]:
    kinds: list[tuple[Callable[..., Step], tuple[Operation, ...]]] = []
    for flaws, operations in [
        (expression_flaws.CONDITIONS, (*SINGLE_WRITES, TRANSACT_WRITE)),
        (expression_flaws.UPDATES, (UPDATE_ITEM, TRANSACT_WRITE)),
        (expression_flaws.OF_SINGLE_WRITES, SINGLE_WRITES),
    ]:
        for rule in dict(flaws):
            kinds.append((partial(_bad_members, [members for own, members in flaws if own == rule]), operations))
    for rule in dict.fromkeys(rule for rule, *_ in expression_flaws.STATEMENTS):
        choices = [(text, parameters) for own, text, parameters in expression_flaws.STATEMENTS if own == rule]
        kinds.append((partial(_bad_text, choices), STATEMENT_LISTS))
    kinds += [(partial(_bad_update, draw), UPDATING) for draw in invalid_updates.KINDS]
    for spoil in (partial(_returning, "ALL_NEW"), partial(_as, Get, True), _with_bad_index_key, _too_large):
        kinds.append((partial(_bad_statement, spoil), STATEMENT_LISTS))
    kinds += [
        (partial(_bad_statement, partial(_returning, "ALL_OLD")), (EXECUTE_TRANSACTION,)),
        (partial(_bad_statement, partial(_as, Check, False)), (EXECUTE_TRANSACTION,)),
        (partial(_bad_statement, partial(_as, Check, True)), (BATCH_EXECUTE,)),
        *[(_duplicate, _LISTS), (partial(_misfit, _with_bad_key), _LISTS)] * 2,
        (partial(_misfit, _on_a_missing_table), _LISTS),
        (partial(_misfit, _in_another_region), (TRANSACT_WRITE, TRANSACT_GET)),
        *((partial(_hollow, is_whole), _LISTS) for is_whole in (False, True)),
        (_miscounted, _LISTS),
        (_too_heavy, (TRANSACT_WRITE,)),
        (_mixed, STATEMENT_LISTS),
        (_bad_token, TRANSACTIONS),
    ]
    return [partial(plant, operation) for plant, operations in kinds for operation in operations]
