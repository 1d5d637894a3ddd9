"""Valid writes: effects, counts, keys, indexes and partial processing."""

from ...reference.apis import KB, MAX_KEY_BYTES, MAX_WRITES
from ...reference.items.values import Item, Value
from ...reference.tables import Table
from ..build import filled, on_two, scenario, without
from ..flaws import CONDITIONS_IN_BATCHES, sized
from ..operations.batches import delete, keys, put, read, read_from, write, write_to
from ..palette import JOINED, KEY_FAMILIES, TWINS
from ..tables import (
    BINARIES,
    BINARY,
    HASH,
    INDEXED,
    K0,
    K1,
    K2,
    NEW,
    NUMBER,
    NUMBERS,
    OLD,
    PLAIN,
    RANGE,
    SLOW_WRITES,
    WITH_INDEXES,
    index_keys,
    key,
)
from .common import RuleScenarios, SweepScope

_KINDS_OF_VALUE: list[Value] = [
    {"N": "1.5"}, {"B": "/w=="}, {"BOOL": False}, {"NULL": True}, {"SS": ["a"]}, {"NS": ["1"]}, {"BS": ["/w=="]},
    {"S": ""}, {"L": []}, {"M": {"a": {"L": [{"N": "1"}]}}},
]  # fmt: skip


def effects(scope: SweepScope) -> RuleScenarios:
    for table in PLAIN:
        first, second = key(table), key(table, 1)
        yield "write.effect", scenario(write(put(first | NEW)), on=table)
        yield "write.effect", scenario(write(delete(first)), on=table, given=[first | OLD, second | OLD])
    yield "write.effect", scenario(write(put(K0)))
    yield "write.effect", scenario(write(put(K0 | NEW), put(K1 | OLD)))
    yield "write.effect", scenario(write(delete(K0), delete(K1)), given=[K0, K1, K2])
    yield "write.effect", scenario(write(delete(K0), put(K1)), given=[K0])
    yield "write.effect", scenario(write(put(K1), delete(K0)), given=[K0])
    yield "write.effect", on_two(write_to({"@a": [put(K0)], "@b": [put(K1)]}))
    unlike = write_to({"@b": [put(key(RANGE, 1))], "@a": [delete(K0)]})
    yield "write.effect", scenario(unlike, on=(HASH, RANGE), given=[K0])
    yield "write.effect", scenario(write(put(K0 | NEW)), write(delete(K0)), write(put(K0 | NEW)))
    yield "write.put-replaces", scenario(write(put(K0 | NEW)), given=[K0 | OLD])
    yield "write.put-replaces", scenario(write(put(K0)), given=[K0 | OLD])
    yield "write.put-replaces", scenario(write(put(K0 | {"v": {"M": NEW}})), given=[K0 | {"v": {"M": OLD}}])
    yield "write.put-replaces", scenario(write(put(K0 | {"v": {"SS": ["a"]}})), given=[K0 | {"v": {"SS": ["b"]}}])
    for old, new in scope.few(TWINS, 2):
        yield "write.put-replaces", scenario(write(put(K0 | {"v": new})), given=[K0 | {"v": old}])
    yield "write.delete-missing", scenario(write(delete(K0)))
    yield "write.delete-missing", scenario(write(delete(K0), delete(K1)), given=[K1])
    sibling = key(RANGE) | {"sk": {"S": "other"}}
    yield "write.delete-missing", scenario(write(delete(sibling)), on=RANGE, given=[key(RANGE)])
    yield "write.table-arn", scenario(write_to({"arn:@a": [put(K0)]}))
    yield "write.table-arn", scenario(write_to({"arn:@a": [delete(K0)]}), given=[K0])
    yield "write.table-arn", on_two(write_to({"arn:@a": [delete(K0)], "@b": [put(K1)]}), a=[K0])
    for condition in CONDITIONS_IN_BATCHES:
        yield "write.condition", scenario(write({"PutRequest": {"Item": K0 | NEW, **condition}}), given=[K0])


def counts(scope: SweepScope) -> RuleScenarios:
    items = [key(HASH, serial) for serial in range(MAX_WRITES)]
    for request in (put, delete):
        requests = [request(item) for item in items]
        stored = items[-1:] if request is delete else []
        yield "write.count-per-table", scenario(write(*requests), given=stored)
        yield "write.count-total", on_two(write_to({"@b": requests[:12], "@a": requests[12:]}), a=stored)


def lookalikes(scope: SweepScope) -> RuleScenarios:
    """Both operations, since each may have its own idea of when two keys are one."""
    groups: list[tuple[Table, list[Item]]] = []
    for table, kind in [(HASH, "S"), (NUMBER, "N"), (BINARY, "B")]:
        for family in scope.few(KEY_FAMILIES[kind][1:], 3):
            groups.append((table, [{"pk": {kind: text}} for text in family]))
    for table, kind in [(RANGE, "S"), (NUMBERS, "N"), (BINARIES, "B")]:
        for pairs in scope.few(JOINED[kind], 2 if table is RANGE else 1):
            groups.append((table, list(map(table.attributes_of, pairs))))
        for part in ("sk", "pk"):
            groups.append((table, [key(table), key(table) | {part: key(table, 1)[part]}]))
        for family in scope.few(KEY_FAMILIES[kind][1:], 2 if table is RANGE else 0):
            groups.append((table, [key(table) | {"sk": {kind: text}} for text in family]))
    for table, group in groups:
        items = [attributes | {"v": {"S": f"v{serial}"}} for serial, attributes in enumerate(group)]
        steps = write(*map(put, items)), read(*group), read(group[0]), write(delete(group[0]))
        yield "write.distinct-keys", scenario(*steps, on=table)
    for request, given in [(put, []), (delete, [K0])]:
        yield "write.distinct-keys", on_two(write_to({"@a": [request(K0)], "@b": [request(K0)]}), a=given)
    yield "write.distinct-keys", on_two(write_to({"@a": [put(K0 | OLD)], "@b": [put(K0 | NEW)]}))
    yield "write.distinct-keys", on_two(write_to({"@b": [delete(K0)]}), a=[K0])


def key_forms(scope: SweepScope) -> RuleScenarios:
    for table, name in [(NUMBER, "pk"), (NUMBERS, "sk")]:
        stored = key(table) | {name: {"N": "1000"}}
        for spelling in scope.few(["1e3", "1000.0", "01000"]):
            other = stored | {name: {"N": spelling}}
            yield "write.number-key", scenario(write(delete(other)), on=table, given=[stored])
            yield "write.number-key", scenario(write(put(other | NEW)), on=table, given=[stored])
            yield "write.number-key", scenario(write(put(other)), on=table)
            yield "get.number-key", scenario(read(other), on=table, given=[stored])
            yield "get.duplicate-number", scenario(read(stored, other), on=table, given=[stored])
    for table in (RANGE, BINARIES):
        for position, (name, kind) in enumerate(table.key):
            for value in sized(kind, MAX_KEY_BYTES[position]):
                longest = key(table) | {name: value}
                yield "write.key-size", scenario(write(put(longest)), write(delete(longest)), on=table)
                yield "get.key-size", scenario(read(longest), on=table, given=[longest])


def indexes(scope: SweepScope) -> RuleScenarios:
    for table in scope.few(reversed(WITH_INDEXES)):
        bare = key(table) | OLD
        item = bare | index_keys(table)
        yield "write.index-contents", scenario(write(put(item)), on=table)
        for request in (delete(key(table)), put(item | NEW), put(bare | index_keys(table, 1)), put(bare)):
            yield "write.index-contents", scenario(write(request), on=table, given=[item])
        yield "write.index-contents", scenario(write(put(item), put(item | key(table, 1))), on=table)
        tie = item | dict(list(key(table, 1).items())[-1:])  # another item with the same index keys
        yield "write.index-contents", scenario(write(put(tie)), on=table, given=[item])
        yield "write.index-sparse", scenario(write(put(bare)), on=table)
        for name in index_keys(table):
            yield "write.index-contents", scenario(write(put(without(item, name))), on=table, given=[item])
            yield "write.index-sparse", scenario(write(put(bare | {name: item[name]})), on=table)


def index_key_sizes(scope: SweepScope) -> RuleScenarios:
    for table in scope.few(reversed(WITH_INDEXES), 2):
        item = key(table) | OLD | index_keys(table)
        for index in table.indexes:
            for position, (name, kind) in enumerate(index.key):
                if name in index_keys(table):
                    for value in sized(kind, MAX_KEY_BYTES[position])[:2]:
                        yield "write.index-key-size", scenario(write(put(item | {name: value})), on=table)


def index_ties(scope: SweepScope) -> RuleScenarios:
    """An index needs the table's key to tell equal index keys apart, and may join its parts."""
    for pairs in scope.few(JOINED["S"][:3]):
        items = [INDEXED.attributes_of(pair) | index_keys(INDEXED) for pair in pairs]
        yield "write.index-contents", scenario(write(*map(put, items)), on=INDEXED)


def pressure(scope: SweepScope) -> RuleScenarios:
    # 400 units, where one a second has saved up 300.
    heavy = [put(filled(key(HASH, serial), 16 * KB)) for serial in range(MAX_WRITES)]
    for rule in ("write.unprocessed", "appsync.unprocessed"):
        yield rule, scenario(write(*heavy), on=SLOW_WRITES)
        # Whatever comes back has been through the server's own types, so every kind of key and value gets its turn.
        for table in PLAIN:
            wanted = [key(table, serial) for serial in range(4)]
            puts = write(*(put(one | NEW) for one in wanted))
            yield rule, scenario(puts, read(*wanted), write(*map(delete, wanted)), on=table)
        for value in _KINDS_OF_VALUE:
            yield rule, scenario(write(*(put(one | {"v": value}) for one in (K0, K1, K2))))
        both = write_to({"@a": [put(K0), put(K1)], "@b": [put(K1), put(K2)]})
        yield rule, on_two(both, read_from({"@a": keys(K0, K1), "@b": keys(K1, K2, ConsistentRead=False)}))


GENERATORS = (effects, counts, lookalikes, key_forms, indexes, index_key_sizes, index_ties, pressure)
