"""Drawing valid batches, by construction."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import cycle
from typing import TypeVar

from ....reference.actions import Action, Delete, Get, Put, ReadOptions, trees_of
from ....reference.apis import MAX_KEYS, MAX_WRITES
from ....reference.documents import is_array
from ....reference.operations import Call
from ....reference.operations.batch_get import BATCH_GET
from ....reference.operations.batch_write import BATCH_WRITE
from ...scenario import Step
from ..actions import aims, placeholders, projecting, selected_paths, with_other_values
from ..builder import ScenarioBuilder

T = TypeVar("T")


def valid_write(builder: ScenarioBuilder, plain: bool = False) -> Call:
    """A `plain` batch has room for more, and names its tables by name."""
    # A resolver document has only puts or only deletes.
    kinds = [builder.pick([Put, Put, Delete])] if builder.api == "appsync" else [Put, Put, Delete]
    actions: list[Action] = []
    for symbol in spread(builder, list(builder.tables), 3):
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
    for symbol in spread(builder, list(builder.tables), 3):
        options = ReadOptions(builder.pick([True, True, True, False, None]))
        if not plain and builder.has("selections") and builder.mostly(4):
            options = select(builder, symbol, options)
        gets += [
            Get(builder.ref(symbol), builder.spelling(key), options) for key in builder.some(builder.keys[symbol], 4)
        ]
    if not plain:
        gets = filled_up(builder, gets, MAX_KEYS)
    return Call(BATCH_GET, labelled(builder, gets, plain), capacity(builder))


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


def with_unknown_member(builder: ScenarioBuilder, step: Step) -> Step:
    """Now and then, add a member that DynamoDB does not know to a batch."""
    if "RequestItems" not in step.body or not builder.uses("unknown members", 16):
        return step
    body = deepcopy(step.body)
    entry = builder.pick(list(body["RequestItems"].values()))
    places = [body, entry[-1] if is_array(entry) else entry]
    if is_array(entry) and "PutRequest" in entry[-1]:
        places += list(entry[-1]["PutRequest"]["Item"].values())[-1:]
    builder.pick(places)["Unknown"] = builder.pick([[1], "a"])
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


def _attributes(builder: ScenarioBuilder, symbol: str, options: ReadOptions) -> ReadOptions:
    names = [str(path[0]) for path in aims(builder.stored_in(symbol)) if len(path) == 1]
    return replace(options, attributes=builder.some(names, 4))


def _expression(builder: ScenarioBuilder, symbol: str, options: ReadOptions) -> ReadOptions:
    keys = [(name,) for name, _ in builder.tables[symbol].key if builder.api == "appsync"]
    paths = selected_paths(builder, symbol, builder.stored_in(symbol), keys) or [("v",)]
    return projecting(paths, options, placeholders(builder), builder.pick([", ", ","]))
