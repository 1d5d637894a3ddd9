"""Drawing a long list of large items, which is written and then read by each operation."""

from collections.abc import Collection

from ...reference.actions import Get, Put, ReadOptions
from ...reference.apis import KB, MAX_KEYS, MAX_WRITES, Api, Era
from ...reference.operations.batch_get import BATCH_GET
from ...reference.operations.batch_write import BATCH_WRITE
from ...reference.operations.transact import TRANSACT_GET
from ..build import filled
from ..operations.carriers import send
from ..scenario import Scenario
from ..tables import HASH
from .builder import USUAL_TABLES, ScenarioBuilder
from .chance import Source

_MARGIN = 10 * KB  # from the limit on an item, which some servers set too low


def bulk(source: Source, api: Api, limits: Era, share: float, operations: Collection[str]) -> Scenario:
    """Its items come to this share of the limit on a reply. All else is plain, since megabytes cannot be reduced."""
    builder = ScenarioBuilder(source, api, limits, [HASH] * USUAL_TABLES, {"one of each": False})
    total, symbols = int(share * builder.limits.response), list(builder.tables)
    least = 1 + total // (builder.limits.item - _MARGIN)
    count = least + builder.size(MAX_KEYS - least)
    keys = [(one, key) for at, one in enumerate(symbols) for key in builder.fillers(one, count)[at :: len(symbols)]]
    size = total // count
    puts = [Put(builder.ref(symbol), filled(key, size)) for symbol, key in keys]
    written = min(MAX_WRITES, builder.limits.request // 2 // size)
    for put in puts[written:]:
        builder.give(put.table.name, [put.attributes])
    gets = [Get(builder.ref(symbol), key, ReadOptions(True)) for symbol, key in keys]
    steps = [send(BATCH_WRITE, *puts[:written]), send(BATCH_GET, *gets)]
    if TRANSACT_GET.name in operations:
        steps.append(send(TRANSACT_GET, *gets))
    return builder.scenario(steps)
