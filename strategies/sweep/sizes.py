"""Items and bodies at their limit and one byte over it, for each way of weighing."""

from dataclasses import replace

from ...reference.apis import KB
from ...reference.items.sizes import item_size
from ...reference.items.values import Item
from ..build import filled, scenario
from ..flaws import WEIGHTS
from ..operations.batches import put, read, read_from, write
from ..recipes import expand
from ..tables import HASH, INDEXED, K0, K1, RANGE, key
from .common import RuleScenarios, SweepScope


def around(attributes: Item, boundary: int) -> tuple[Item, Item]:
    """The largest item that is surely within the boundary, and the smallest that is surely over it."""
    margin = item_size(expand(attributes)).margin
    return filled(attributes, boundary - margin), filled(attributes, boundary + margin + 1)


def items(scope: SweepScope) -> RuleScenarios:
    for rule, attributes in scope.few_of_each(WEIGHTS):
        within, over = around(K0 | attributes, scope.limits.item)
        yield rule, scenario(write(put(within)))
        yield rule, scenario(write(put(K1), put(over)))
    for item in around(key(RANGE), scope.limits.item):
        yield "size.item-limit", scenario(write(put(item)), on=RANGE)
    yield "size.string", scenario(write(put(filled(K0, scope.limits.item * 5 // 4, "é"))))
    yield "size.item-limit", scenario(write(put(filled(K0, scope.limits.item * 5 // 4))))
    large = (put(filled(one, scope.limits.item * 3 // 4)) for one in (K0, K1))
    yield "size.item-limit", scenario(write(*large), read(K0, K1))
    for item in around(key(INDEXED) | {"lsk": {"S": "a"}}, scope.limits.item // 2):
        yield "size.lsi", scenario(write(put(item)), on=INDEXED)
    yield "size.lsi", scenario(write(put(filled(key(INDEXED), scope.limits.item * 3 // 4))), on=INDEXED)


def bodies(scope: SweepScope) -> RuleScenarios:
    for distortion in ("at-size-limit", "over-size-limit"):
        yield "write.request-size", scenario(replace(write(put(K0)), distortion=distortion))
    yield "wire.request-size", scenario(replace(read_from({"@a": {"Keys": [K0]}}), distortion="over-size-limit"))
    # Over a megabyte of real items: refused in the older API, and lawful since.
    yield "write.request-size", scenario(write(*(put(filled(key(HASH, serial), 62 * KB)) for serial in range(17))))


GENERATORS = (items, bodies)
