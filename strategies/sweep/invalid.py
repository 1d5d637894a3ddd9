"""Every flaw in the smallest request. A write has a valid put before the flaw, which must not be stored."""

from ...reference.apis import MAX_KEYS, MAX_WRITES
from ...reference.documents import Json, Object, is_object
from ...reference.model.traits import Traits
from .. import flaws
from ..build import filled, nest, on_two, scenario
from ..operations.batches import EMPTY_READ, EMPTY_WRITE, delete, keys, put, read, read_from, write, write_to
from ..scenario import Scenario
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
    RANGE,
    WITH_INDEXES,
    index_keys,
    key,
)
from .common import RuleScenarios, SweepScope, first_of_each

_KEYED = (HASH, RANGE, NUMBERS, BINARIES, NUMBER, BINARY)  # the first four have every type in both parts of a key


def _traits_of_flaw(flawed: Scenario) -> Traits:
    """A flaw is a variation if the model describes an earlier one in the same way."""
    return flawed.examine()[0].objections[0].traits


def values(scope: SweepScope) -> RuleScenarios:
    # Most servers check a value in one place, so only the first flaws of a rule go everywhere.
    everywhere = list(first_of_each(flaws.VALUES, 7 if scope.varied else 1))
    for rule, value in flaws.VALUES:
        for kinds in ("", "L", "M") if (rule, value) in everywhere and value is not None else ("",):
            yield rule, scenario(write(put(K1), put(K0 | {"v": nest(value, kinds)})))
    for table, kind in [(NUMBER, "N"), (BINARY, "B")]:
        keyed = [(rule, value) for rule, value in flaws.VALUES if is_object(value) and value.keys() == {kind}]
        for rule, value in scope.few_of_each(keyed):
            if rule != "value.empty-refused":
                for request in (put, delete):
                    yield rule, scenario(write(request({"pk": value})), on=table)
    malformed: Object = {"value.no-type": {}, "value.several-types": {"S": "k0", "N": "1"}, "wire.null-value": None}
    for rule, value in malformed.items():
        yield rule, scenario(write(delete({"pk": value})), given=[K0])
    for rule, attributes in flaws.ATTRIBUTES:
        yield rule, scenario(write(put(K1), put(K0 | attributes)))


def writes(scope: SweepScope) -> RuleScenarios:
    for table in (*scope.few(_KEYED, 4), *WITH_INDEXES):
        probes: list[tuple[str, Scenario]] = []
        for rule, request in flaws.bad_writes(table):
            if not table.indexes or "index" in rule:
                before = put if "PutRequest" in request else delete
                stored = [key(table, 1)] if before is delete and table is HASH else []
                probes.append((rule, scenario(write(before(key(table, 1)), request), on=table, given=stored)))
        yield from scope.few_of_each(probes, kind=_traits_of_flaw)
    for rule, request in flaws.malformed_writes(HASH):
        yield rule, scenario(write(put(K1), request))
    yield from frames_of_writes(scope)


def frames_of_writes(scope: SweepScope) -> RuleScenarios:
    """The flaw is in no single request, but in what is round them."""
    for rule, label in [*((f"write.{rule}", label) for rule, label in flaws.LABELS), ("write.bad-arn", "arn:@spaced")]:
        yield rule, scenario(write_to({"@a": [put(K0)], label: [delete(K0)]}))
        yield rule, scenario(write_to({label: [put(K0)]}))
    yield "write.missing-table", scenario(write_to({"@a": [put(K0)], "@missing": [put(K1)]}))
    yield "write.missing-table", scenario(write_to({"@missing": [delete(K1)], "@a": [delete(K0)]}), given=[K0])
    yield "write.no-tables", scenario(write_to({}))
    yield "write.no-request-items", scenario(EMPTY_WRITE)
    yield "write.no-request-items", scenario(write_to(None))
    for rule, content in flaws.ENTRIES["write"]:
        yield rule, scenario(write_to({"@a": content}))
        yield rule, on_two(write_to({"@a": [put(K0)], "@b": content}))
    for option in ("ReturnConsumedCapacity", "ReturnItemCollectionMetrics"):
        for rule, value in [("write.enum", "ALL"), ("wire.wrong-type", True), ("wire.wrong-type", ["NONE"])]:
            yield rule, scenario(write(put(K0), **{option: value}))
    for tables in ("a", 1, list[Json]()):
        yield "wire.wrong-type", scenario(write_to(tables), read_from(tables))


def atomicity(scope: SweepScope) -> RuleScenarios:
    """The flaw stands first, or in another table than the writes that must not happen."""
    for bad in (put({}), put(K1 | {"v": {"SS": []}}), put(filled(K1, scope.limits.item + 1))):
        yield "write.all-or-nothing", scenario(write(bad, put(K0)))
        yield "write.all-or-nothing", scenario(write(put(K0 | NEW), bad), given=[K0 | OLD])
        yield "write.all-or-nothing", scenario(write(delete(K0), bad), given=[K0])
        yield "write.all-or-nothing", on_two(write_to({"@a": [put(K0)], "@b": [bad]}))
        yield "write.all-or-nothing", on_two(write_to({"@b": [bad], "@a": [put(K0)]}))
    yield "write.all-or-nothing", on_two(write_to({"@a": [put(K0)], "@b": [put(K1), put(K1)]}))


def aftermath(scope: SweepScope) -> RuleScenarios:
    """What a refused batch had staged must not be stored with the next."""
    for bad in (put({}), put(K1 | {"v": {"SS": []}}), put(K0)):
        yield "write.all-or-nothing", scenario(write(put(K0), bad), write(put(K2)))
    yield "write.all-or-nothing", scenario(write_to({"@a": [put(K0)], "@missing": [put(K1)]}), write(put(K2)))


def overwrites(scope: SweepScope) -> RuleScenarios:
    """Replacing an item is often another path than adding one, with checks of its own."""
    for table in scope.few(WITH_INDEXES):
        for rule, request in dict(reversed(list(flaws.bad_writes(table)))).items():
            if "index" in rule:
                yield rule, scenario(write(request), on=table, given=[key(table, 99) | index_keys(table)])
    yield "value.empty-set", scenario(write(put(K0 | {"v": {"SS": list[str]()}})), given=[K0 | OLD])
    yield "size.item-limit", scenario(write(put(filled(K0, scope.limits.item + 1))), given=[K0 | OLD])


def duplicates(scope: SweepScope) -> RuleScenarios:
    for table in scope.few(_KEYED, 2):
        one, other = key(table), key(table, 1)
        reordered = dict(reversed(one.items()))
        for first, second in [
            (put(one), put(one)),
            (put(one | OLD), put(one | NEW)),
            (put(one), delete(one)),
            (delete(one), put(one)),
            (delete(one), delete(one)),
            (delete(one), delete(reordered)),
            (put(one), put(reordered)),
        ]:
            between = [put(other) if "PutRequest" in first else delete(other)] if table is RANGE else []
            yield "write.duplicate-key", scenario(write(first, *between, second), on=table)
        yield "get.duplicate-key", scenario(read(one, one), read(one, other, reordered), on=table)
    yield "get.duplicate-key", on_two(read_from({"@a": keys(K0), "@b": keys(K1, K1)}))
    many = [key(HASH, serial) for serial in range(MAX_KEYS - 1)]  # a server may work in chunks
    yield "get.duplicate-key", scenario(read(*many, K0))
    yield "write.duplicate-key", scenario(write(*map(put, [*many[: MAX_WRITES - 1], K0])))
    for table, name in [(NUMBER, "pk"), (NUMBERS, "sk")]:
        for spellings in scope.few([("1000", "1e3"), ("1", "1.0"), ("0", "-0")]):
            first, second = (key(table) | {name: {"N": text}} for text in spellings)
            for request in (put, delete):
                yield "write.duplicate-number-key", scenario(write(put(first), request(second)), on=table)


def counts(scope: SweepScope) -> RuleScenarios:
    many = [key(HASH, serial) for serial in range(MAX_KEYS + 1)]
    puts, deletes = ([request(one) for one in many[: MAX_WRITES + 1]] for request in (put, delete))
    for requests in (puts, deletes, puts[:13] + deletes[13:]):
        yield "write.count-per-table", scenario(write(*requests))
        yield "write.count-total", on_two(write_to({"@a": requests[:13], "@b": requests[13:]}))
    yield "write.count-tables", scenario(write_to({f"@missing-{n}": [one] for n, one in enumerate(puts)}), on=())
    yield "get.max-keys-table", scenario(read(*many))
    yield "get.max-keys-total", on_two(read_from({"@a": keys(*many[:51]), "@b": keys(*many[51:])}))
    yield "get.max-tables", scenario(read_from({f"@missing-{n}": {"Keys": [K0]} for n in range(len(many))}), on=())


def reads(scope: SweepScope) -> RuleScenarios:
    for table in scope.few(_KEYED, 4):
        probes = [(rule, scenario(read(key(table), bad), on=table)) for rule, bad in flaws.bad_read_keys(table)]
        yield from scope.few_of_each(probes, kind=_traits_of_flaw)
    for rule, options in scope.few_of_each(flaws.SELECTIONS, 5):
        # Some servers look at a selection only when there is an item to apply it to.
        yield rule, scenario(read(K0, **options), read(K1, **options), given=[K0 | OLD])
    mixed = {"@a": keys(K0, ProjectionExpression="v"), "@b": keys(K0, AttributesToGet=["v"])}
    yield "get.mixed-styles", on_two(read_from(mixed))
    for text, table in [("pk.v", RANGE), ("sk[0]", RANGE), ("gpk.v", INDEXED)]:
        yield "get.projection-into-key", scenario(read(key(table), ProjectionExpression=text), on=table)
    yield from frames_of_reads(scope)


def frames_of_reads(scope: SweepScope) -> RuleScenarios:
    invalid_arns = [("get.arn-invalid", label) for label in ("arn:@spaced", "index-arn:@a")]
    for rule, label in [*((f"get.{rule}", label) for rule, label in flaws.LABELS), *invalid_arns]:
        yield rule, scenario(read_from({label: keys(K0)}), read_from({"@a": keys(K0), label: keys(K0)}))
    yield "get.request-items-empty", scenario(read_from({}))
    yield "get.request-items-missing", scenario(EMPTY_READ)
    yield "get.request-items-missing", scenario(read_from(None))
    for rule, entry in flaws.ENTRIES["get"]:
        yield rule, on_two(read_from({"@a": entry}), read_from({"@b": keys(K0), "@a": entry}))
    for rule, value in [("get.capacity-enum", "ALL"), ("wire.wrong-type", True)]:
        yield rule, scenario(read_from({"@a": keys(K0)}, ReturnConsumedCapacity=value))


def order(scope: SweepScope) -> RuleScenarios:
    """The winning flaw is sent alone first. A target that misses it there is not blamed for the order as well."""
    bad_number, too_deep = put(K0 | {"v": {"N": "ten"}}), put(K1 | {"v": nest({"S": "a"}, "M" * 32)})
    empty_set, too_large = put(K0 | {"v": {"SS": []}}), put(filled(K0, scope.limits.item + 1))
    too_many = [put(key(HASH, serial)) for serial in range(MAX_WRITES + 1)]
    on_missing: list[tuple[str, list[Json]]] = [
        ("order.constraints-first", too_many),
        ("order.constraints-first", []),
        ("wire.order", [put(K0 | {"v": {"S": 1}})]),
        ("order.transport", [put(K0 | {"v": {"B": "YQ"}})]),
        *(("order.values-before-table", [bad]) for bad in (bad_number, too_deep, {}, empty_set, too_large)),
    ]
    for rule, requests in on_missing:
        yield rule, scenario(write(*requests), write_to({"@missing": requests}))
    enum = {"ReturnConsumedCapacity": "ALL"}
    yield "order.constraints-first", scenario(write(put(K0), **enum), write_to({"@missing": [put(K0)]}, **enum))
    for requests in ([put(K0), put(K0)], [put({})]):
        yield "order.table-before-keys", scenario(write_to({"@missing": [put(K0)]}), write_to({"@missing": requests}))
    for requests in ([put(K2), put(K2)], [put({"pk": {"N": "1"}})]):
        yield "order.values-before-keys", scenario(write(bad_number), write(*requests, bad_number))
    for first, second in [(bad_number, too_deep), (too_deep, bad_number)]:
        yield "order.request-order", scenario(write(first), write(first, second))
    for entry in (keys(), keys(K0, K0), keys({"pk": {"N": "ten"}}), keys(K0, ProjectionExpression="v,")):
        table = NUMBER if {"pk": {"N": "ten"}} in entry["Keys"] else HASH
        yield "get.error-order", scenario(read_from({"@a": entry}), read_from({"@missing": entry}), on=table)
    yield "get.error-order", scenario(read_from({"@a": keys(K0)}, **enum), read_from({"@missing": keys(K0)}, **enum))


GENERATORS = (values, writes, atomicity, aftermath, overwrites, duplicates, counts, reads, order)
