"""The flaws that any list of actions can have, whether it is a transaction or a batch of statements."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...reference.actions import Action, Delete
from ...reference.apis import KB
from ...reference.operations import Call
from ...reference.operations.lists import Listed
from ...reference.operations.transact import TRANSACT_WRITE
from ..build import step_of, without
from ..explore.builder import ScenarioBuilder
from ..explore.placing import Planters, with_action
from ..operations.carriers import TRANSACTIONS, as_statement, send
from ..scenario import Step
from ..tables import key_in

Draw = Callable[[ScenarioBuilder], Call]

_MOST_VALID = 20  # actions beside a flaw
_SECOND_SPARE = 96  # the serial of a key that no first flaw has
_MOST_RESENT_BYTES = 50 * KB


def with_room(call: Call) -> Call:
    return replace(call, actions=call.actions[:_MOST_VALID])


def of_any_list(operation: Listed, valid: Draw) -> Planters:
    common: Planters = [
        (operation.duplicate_rule, partial(_duplicate, valid)),
        ("write.key-schema", partial(misfit, valid, _with_bad_key)),
    ]
    return [*common, *common, ("write.missing-table", partial(misfit, valid, _on_a_missing_table))]


def _duplicate(valid: Draw, builder: ScenarioBuilder) -> Step:
    call = with_room(valid(builder))
    again = builder.pick(call.actions)
    if not call.operation.read_only and not builder.number(2) and again.needs != "nothing":
        again = Delete(again.table, key_in(again.table.definition, again.attributes))
    return with_action(builder, call, again)


def misfit(valid: Draw, spoil: Callable[[ScenarioBuilder, Action], Action], builder: ScenarioBuilder) -> Step:
    """One action or two do not fit their tables."""
    call = valid(builder)
    actions = list(call.actions)
    for position in builder.some(range(len(actions)), 2):
        actions[position] = spoil(builder, actions[position])
    return step_of(replace(call, actions=tuple(actions)))


def _on_a_missing_table(_: ScenarioBuilder, action: Action) -> Action:
    return replace(action, table=replace(action.table, label="@missing"))


def _with_bad_key(builder: ScenarioBuilder, action: Action) -> Action:
    """It lacks a part, or has one in another type."""
    name, kind = builder.pick(key := action.table.definition.key)
    if key[1:] and builder.rarely(3):
        return replace(action, attributes=without(action.attributes, name))
    return replace(action, attributes=action.attributes | {name: {"N" if kind == "S" else "S": "1"}})


def with_a_second_flaw(builder: ScenarioBuilder, step: Step) -> list[list[Step]]:
    """A flawed transaction that writes is followed by one with another flaw, and by one with both flaws."""
    operation = next((one for one in TRANSACTIONS if one.name == step.operation), None)
    can_be_resent = step.size <= _MOST_RESENT_BYTES and not step.risky
    if operation is None or operation.member not in step.body or b"SELECT" in step.text or not can_be_resent:
        return [[step]]
    symbol = builder.pick(list(builder.tables))
    delete = Delete(builder.ref(symbol), builder.spare_key(symbol, _SECOND_SPARE))
    choices = [[_on_a_missing_table(builder, delete)], [_with_bad_key(builder, delete)], [delete, delete]]
    second = send(operation, *builder.pick(choices))
    first, last = (one.body[operation.member] for one in builder.pick([(step, second), (second, step)]))
    return [[step, second, replace(second, body={operation.member: first + last})]]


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
            other = as_statement(Delete(table, builder.spare_key(table.name)))
            at = len(first.actions) - builder.size(len(first.actions))  # it differs in one place, mostly a late one
            return step_of(replace(first, actions=(*first.actions[:at], other, *first.actions[at + 1 :])))
