"""Drawing valid batches, by construction."""

from copy import deepcopy
from dataclasses import replace

from ...reference.actions import Action, Delete, Get, Put, ReadOptions, trees_of
from ...reference.apis import MAX_KEYS, MAX_WRITES
from ...reference.documents import is_array
from ...reference.operations import Call
from ...reference.operations.batch_get import BATCH_GET
from ...reference.operations.batch_write import BATCH_WRITE
from ..actions import aims, projecting, selected_paths
from ..builder import ScenarioBuilder, is_small
from ..scenario import Step


def valid_write(builder: ScenarioBuilder, plain: bool = False) -> Call:
    """A `plain` batch has room for more, and names its tables by name."""
    # A resolver document has only puts or only deletes.
    kinds = [builder.pick([Put, Put, Delete])] if builder.api == "appsync" else [Put, Put, Delete]
    actions: list[Action] = []
    for symbol in builder.several(list(builder.tables), 3):
        for key in map(builder.spelling, builder.some(builder.keys[symbol], 3)):
            kind = builder.pick(kinds)
            actions.append(kind(builder.ref(symbol), builder.item(symbol, key) if kind is Put else key))
    if not plain:
        actions = filled_up(builder, actions, MAX_WRITES)
    return Call(BATCH_WRITE, labelled(builder, actions, plain), capacity(builder) | metrics(builder))


def valid_read(builder: ScenarioBuilder, plain: bool = False) -> Call:
    styles = {
        "2012-08-10": [_expression, _expression, _attributes],
        "2011-12-05": [_attributes],
        "appsync": [_expression],
    }
    select, gets = builder.pick(styles[builder.api]), list[Action]()
    for symbol in builder.several(list(builder.tables), 3):
        options = ReadOptions(builder.pick([True, True, True, False, None]))
        if not plain and builder.has("selections") and not builder.rarely(4):
            options = select(builder, symbol, options)
        gets += [
            Get(builder.ref(symbol), builder.spelling(key), options) for key in builder.some(builder.keys[symbol], 4)
        ]
    if not plain:
        gets = filled_up(builder, gets, MAX_KEYS)
    return Call(BATCH_GET, labelled(builder, gets, plain), capacity(builder))


def filled_up(builder: ScenarioBuilder, actions: list[Action], limit: int) -> list[Action]:
    """Now and then with copies of one action on other keys. Half of the time, they fill the request."""
    small = (
        [action for action in actions if is_small([action.attributes, trees_of(action)])] if builder.lengthens() else []
    )
    if not small:
        return actions
    like, room = builder.pick(small), limit - len(actions)
    count, stride = builder.pick([room, builder.size(room)]), 2 if builder.uses("gaps", 2) else 1
    keys = builder.fillers(like.table.name, count * stride)[::stride]
    if not isinstance(like, Get) and builder.api != "appsync" and builder.rarely(2):
        like = builder.pick([Put, Delete])(like.table, {})  # which cannot fail, so that a later action decides
    copies = [replace(like, attributes=like.attributes | key) for key in keys]
    at = builder.pick([0, len(copies), len(copies), builder.number(len(copies) + 1)])
    return [*copies[:at], *actions, *copies[at:]]


def with_unknown_member(builder: ScenarioBuilder, step: Step) -> Step:
    """Now and then, if it is a batch."""
    if "RequestItems" not in step.body or not builder.uses("unknown members", 16):
        return step
    body = deepcopy(step.body)
    entry = builder.pick(list(body["RequestItems"].values()))
    builder.pick([body, entry[-1] if is_array(entry) else entry])["Unknown"] = builder.pick([[1], "a"])
    return replace(step, body=body)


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


def _attributes(builder: ScenarioBuilder, _symbol: str, options: ReadOptions) -> ReadOptions:
    names = [str(path[0]) for path in aims(builder.items[-6:]) if len(path) == 1]
    return replace(options, attributes=builder.some(names, 4))


def _expression(builder: ScenarioBuilder, symbol: str, options: ReadOptions) -> ReadOptions:
    keys = [(name,) for name, _ in builder.tables[symbol].key if builder.api == "appsync"]
    paths = selected_paths(builder, symbol, builder.items[-6:], keys) or [("v",)]
    return projecting(paths, options, builder.rarely(4), builder.pick([", ", ","]))
