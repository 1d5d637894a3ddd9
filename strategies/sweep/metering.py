"""Consumed capacity and item collection metrics."""

from functools import partial
from itertools import permutations

from ...reference.apis import KB
from ...reference.documents import Object
from ..build import filled, on_two, scenario
from ..flaws import WEIGHTS
from ..operations.batches import delete, keys, put, read_from, write, write_to
from ..scenario import Step
from ..tables import HASH, INDEXED, K0, K1, K2, NEW, OLD, WITH_INDEXES, index_keys, key
from .common import RuleScenarios, SweepScope
from .sizes import around


def _write(*requests: Object, mode: str = "TOTAL") -> Step:
    return write(*requests, ReturnConsumedCapacity=mode)


def _read(entry: Object, mode: str = "TOTAL") -> Step:
    return read_from({"@a": entry}, ReturnConsumedCapacity=mode)


def writes(scope: SweepScope) -> RuleScenarios:
    for mode in ("NONE", "TOTAL", "INDEXES"):
        yield "capacity.shape", scenario(_write(put(K0), mode=mode))
        yield "capacity.shape", on_two(write_to({"@a": [put(K0)], "@b": [put(K1)]}, ReturnConsumedCapacity=mode))
    yield "capacity.shape", scenario(write_to({"arn:@a": [put(K0)]}, ReturnConsumedCapacity="TOTAL"))
    yield "capacity.put", scenario(_write(put(K0), put(K1), put(K2)))
    yield "capacity.put", scenario(_write(put(filled(K0, 1100)), put(filled(K1, 2100))))
    for rule, attributes in scope.few_of_each(WEIGHTS):
        for item in around(K0 | attributes, KB):
            yield "capacity.put" if rule == "size.item-limit" else rule, scenario(_write(put(item)))
    large = filled(K0, 4000)
    for old, new in [(large, K0), (K0, large), (large, large), (K0 | OLD, K0 | NEW)]:
        yield "capacity.replace", scenario(_write(put(new)), given=[old])
    for stored in ([], [K0], [filled(K0, 3 * KB)], [filled(K0, 3 * KB + 1)]):
        yield "capacity.delete", scenario(_write(delete(K0)), given=stored)
    for table in scope.few(reversed(WITH_INDEXES)):
        bare = key(table) | OLD
        item = bare | index_keys(table)
        for new in (item, bare, filled(item, 1500)):
            yield "capacity.index", scenario(_write(put(new), mode="INDEXES"), on=table)
        for request in (delete(key(table)), put(bare)):
            yield "capacity.index", scenario(_write(request, mode="INDEXES"), on=table, given=[item])
        moved = [item | {name: value} for name, value in index_keys(table, 1).items()]
        for new in (item, item | NEW, item | {"w": {"S": "new"}}, *moved):
            yield "capacity.index-change", scenario(_write(put(new), mode="INDEXES"), on=table, given=[item])


def reads(scope: SweepScope) -> RuleScenarios:
    # An eventual read may be charged for anything that its key ever held, so these keys are used nowhere else.
    small, large, absent = (key(HASH, serial) for serial in (900, 901, 902))
    for mode in ("NONE", "TOTAL", "INDEXES"):
        yield "get.capacity-shape", scenario(_read(keys(K0), mode), given=[K0])
        both = {"@a": keys(K0), "@b": keys(absent, ConsistentRead=False)}
        yield "get.capacity-shape", on_two(read_from(both, ReturnConsumedCapacity=mode), a=[K0])
    # A table that leaves ConsistentRead out must not get that of the table before it.
    for first, second in permutations([keys(K0), {"Keys": [absent]}]):
        yield "get.capacity", on_two(read_from({"@a": first, "@b": second}, ReturnConsumedCapacity="TOTAL"))
    indexed = key(INDEXED) | index_keys(INDEXED)
    yield "get.capacity-shape", scenario(_read(keys(key(INDEXED)), "INDEXES"), on=INDEXED, given=[indexed])
    for item in (K0, *around(K0, 4 * KB), *around(K0 | {"v": {"S": "é" * 20}}, 4 * KB)):
        yield "get.capacity", scenario(_read(keys(K0)), given=[item])
    yield "get.capacity", scenario(_read({"Keys": [small]}), given=[small])
    yield "get.capacity", scenario(_read({"Keys": [large]}), given=[filled(large, 4 * KB + 1)])
    yield "get.capacity", scenario(_read(keys(K0, K1, K2)), given=[K0, K1, K2])
    yield "get.capacity-missing", scenario(_read(keys(K0)), _read({"Keys": [absent]}))
    yield "get.capacity-missing", scenario(_read(keys(K0, K1, K2)), given=[K0])
    for options in ({"ProjectionExpression": "pk"}, {"AttributesToGet": ["pk"]}):
        yield "get.capacity-projection", scenario(_read(keys(K0, **options)), given=[filled(K0, 9000)])


def metrics(scope: SweepScope) -> RuleScenarios:
    item = key(INDEXED) | index_keys(INDEXED)
    sibling, stranger = item | {"sk": {"S": "k1"}}, item | key(INDEXED, 2)
    asking = partial(write, ReturnItemCollectionMetrics="SIZE")
    for requests in ([put(item)], [put(key(INDEXED))], [put(item), put(sibling), put(stranger)]):
        yield "metrics.size", scenario(asking(*requests), on=INDEXED)
    yield "metrics.size", scenario(asking(delete(key(INDEXED))), on=INDEXED, given=[item])
    yield "metrics.size", scenario(asking(put(K0)))
    declining = write(put(item), ReturnItemCollectionMetrics="NONE")
    yield "metrics.none", scenario(declining, write(put(sibling)), on=INDEXED)


GENERATORS = (writes, reads, metrics)
