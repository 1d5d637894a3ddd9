"""Drawing invalid single requests, transactions and statements. There is a planter for each rule."""

from dataclasses import replace
from functools import cache, partial

from ...reference.actions import Delete
from ...reference.documents import Json, Object
from ...reference.operations import Operation
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.transact import TRANSACT_WRITE
from .. import expression_flaws
from ..build import step_of
from ..builder import ScenarioBuilder
from ..scenario import Step
from ..tables import HASH
from .carriers import CONDITIONAL, STATEMENT_LISTS, UPDATING, statements, with_members
from .invalid_batches import Planter
from .valid_calls import batch_execute, execute_transaction, transact_get, transact_write

_LISTS = (transact_write, transact_get, batch_execute, execute_transaction)


def _among_others(builder: ScenarioBuilder, alone: Step, valid: Step) -> Step:
    """The flawed entry anywhere in a valid list."""
    [(name, [entry])] = alone.body.items()
    entries: list[Json] = valid.body[name][:20]
    entries.insert(builder.number(len(entries) + 1), entry)
    return replace(valid, body=valid.body | {name: entries})


def _bad_members(operations: tuple[Operation, ...], choices: list[Object], builder: ScenarioBuilder) -> Step:
    operation, symbol = builder.pick(operations), builder.pick(list(builder.tables))
    key = builder.fillers(symbol, 1, 99)[0] if operation is TRANSACT_WRITE else builder.pick(builder.keys[symbol])
    step = with_members(operation, builder.pick(choices), key, symbol)
    return _among_others(builder, step, step_of(transact_write(builder))) if operation is TRANSACT_WRITE else step


def _bad_statement(choices: list[tuple[str, list[Json]]], builder: ScenarioBuilder) -> Step:
    operation, (text, parameters) = builder.pick(STATEMENT_LISTS), builder.pick(choices)
    symbol = builder.table_with(lambda table: table == HASH, HASH)
    entry = {"Statement": text.replace("@a", symbol).replace("k0", "k99")} | (
        {"Parameters": parameters} if parameters else {}
    )
    valid = (batch_execute if operation is BATCH_EXECUTE else execute_transaction)(builder)
    return _among_others(builder, statements(operation, entry), step_of(valid))


def _duplicate(builder: ScenarioBuilder) -> Step:
    call = builder.pick(_LISTS)(builder)
    actions = list(call.actions[:20])
    again = builder.pick(actions)
    if not call.operation.read_only and not builder.number(2) and again.needs != "nothing":
        again = Delete(again.table, {name: again.attributes[name] for name, _ in again.table.definition.key})
    actions.insert(builder.number(len(actions) + 1), again)
    return step_of(replace(call, actions=tuple(actions)))


def _misfit(builder: ScenarioBuilder) -> Step:
    """One action or two with an absent table, or with a key that lacks a part or has it in another type."""
    call = builder.pick(_LISTS)(builder)
    actions = list(call.actions)
    for position in builder.some(range(len(actions)), 2):
        action = actions[position]
        name, kind = builder.pick(action.table.definition.key)
        match builder.pick(["table", "type", "type", "part"]):
            case "table":
                actions[position] = replace(action, table=replace(action.table, label="@missing"))
            case "part" if len(action.table.definition.key) > 1:
                actions[position] = replace(
                    action, attributes={other: value for other, value in action.attributes.items() if other != name}
                )
            case _:
                actions[position] = replace(
                    action, attributes=action.attributes | {name: {"N" if kind == "S" else "S": "1"}}
                )
    return step_of(replace(call, actions=tuple(actions)))


@cache
def planters() -> list[tuple[str, Planter]]:
    """Each with the rule that forbids its flaw, in a single request if there is such a form."""
    found: list[tuple[str, Planter]] = []
    for flaws, operations in [(expression_flaws.CONDITIONS, CONDITIONAL[:4]), (expression_flaws.UPDATES, UPDATING[:2])]:
        for rule in dict(flaws):
            found.append((rule, partial(_bad_members, operations, [members for own, members in flaws if own == rule])))
    for rule in dict.fromkeys(rule for rule, *_ in expression_flaws.STATEMENTS):
        choices = [(text, parameters) for own, text, parameters in expression_flaws.STATEMENTS if own == rule]
        found.append((rule, partial(_bad_statement, choices)))
    return [*found, *[("transact.duplicate", _duplicate), ("transact.key-schema", _misfit)] * 4]
