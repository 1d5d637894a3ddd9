"""PutItem, UpdateItem, DeleteItem and GetItem."""

from functools import cache, partial

from ...reference.actions import Delete, Put, Update
from ...reference.apis import Api
from ...reference.documents import Object
from ...reference.operations import Call, Operation
from ...reference.operations.single import GET_ITEM, UPDATE_ITEM
from .. import expression_flaws
from ..build import scenario
from ..explore.actions import get, write
from ..explore.bad_updates import bad_updates
from ..explore.builder import ScenarioBuilder
from ..explore.calls import capacity, kind_of_write, labelled, returning, some_items
from ..explore.placing import Planters, each
from ..operations.carriers import SINGLE_WRITES, send, with_members
from ..scenario import Step
from ..sweep import bad_expressions, conditions, updates
from ..sweep.common import RuleScenarios, SweepScope
from ..tables import K0, K1, NEW, OLD
from .batches import BATCHES
from .family import Family


def _options(scope: SweepScope) -> RuleScenarios:
    """What no batch can say."""
    for operation, members in [("PutItem", {"Item": K0 | NEW}), ("DeleteItem", {"Key": K0})]:
        body = {"TableName": "@a", **members}
        for value in ("ALL_OLD", "NONE"):
            for given in ([K0 | OLD], [K1 | OLD]):
                yield "item.return-all", scenario(Step(operation, body | {"ReturnValues": value}), given=given)
        for value in ("ALL_NEW", "UPDATED_OLD", "UPDATED_NEW", "EVERYTHING"):
            yield "item.return-enum", scenario(Step(operation, body | {"ReturnValues": value}), given=[K0 | OLD])
    for operation, name in [("PutItem", "Item"), ("DeleteItem", "Key"), ("GetItem", "Key")]:
        for mode in ("NONE", "TOTAL", "INDEXES"):
            step = Step(operation, {"TableName": "@a", name: K0, "ReturnConsumedCapacity": mode})
            yield "item.capacity", scenario(step, given=[K0])


def _write(builder: ScenarioBuilder) -> Call:
    [(symbol, key)] = some_items(builder, 1)
    weight = 20 if builder.is_about("few attributes") else 6
    kind = kind_of_write(builder, symbol, key, [Update] * weight + [Put, Put, Delete, Delete])
    operation = next(one for one in SINGLE_WRITES if one.kind is kind)
    action = returning(builder, write(builder, symbol, key, kind, "alone"))
    return Call(operation, labelled(builder, [action]), capacity(builder))


def _read(builder: ScenarioBuilder) -> Call:
    [(symbol, key)] = some_items(builder, 1)
    action = get(builder, symbol, key, builder.pick([True, True, None]))
    return Call(GET_ITEM, labelled(builder, [action]), capacity(builder))


def _bad_members(operation: Operation, builder: ScenarioBuilder, members: Object) -> Step:
    symbol = builder.pick(list(builder.tables))
    return with_members(operation, members, builder.pick(builder.keys[symbol]), symbol)


@cache
def _planters(_: Api) -> Planters:
    found = each(expression_flaws.UPDATES, partial(_bad_members, UPDATE_ITEM)) + bad_updates(UPDATE_ITEM)
    for operation in SINGLE_WRITES:
        found += each(expression_flaws.CONDITIONS, partial(_bad_members, operation))
        found += each(expression_flaws.OF_SINGLE_WRITES, partial(_bad_members, operation))
    return found


SINGLES = Family(
    # The other families' writes carry these expressions too.
    sweep=[_options, *conditions.GENERATORS, *updates.GENERATORS, *bad_expressions.GENERATORS],
    calls=[_write] * 4 + [_read],
    read=lambda gets: [send(GET_ITEM, one) for one in gets],
    mean_steps=15,
    kinds={"usual": 3, "dense": 3, "long": 1, "bulky": 2, "narrow": 2, "large": 1},
    planters=_planters,
    borrows=[BATCHES],
)
