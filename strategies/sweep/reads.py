"""Valid reads: hits and misses, counts, the choice of attributes, and answers too large for one page."""

from ...reference.apis import KB, MAX_KEYS
from ...reference.items.values import Item, Value
from ..build import filled, nest, on_two, scenario, typed, without
from ..flaws import paths_of
from ..operations.batches import delete, keys, projection, put, read, read_from, write, write_to
from ..palette import EMPTIES
from ..recipes import repeat, text_of
from ..scenario import Step
from ..tables import HASH, K0, K1, K2, NEW, OLD, PLAIN, RANGE, SLOW_READS, key
from .common import RuleScenarios, SweepScope

_MAP: Item = {"m": {"M": {**OLD, "n": {"M": OLD}}}}
_LIST: Item = {"l": typed(["e0", "e1", "e2"])}
_LONG_LIST: Item = {"l": typed([f"e{serial}" for serial in range(11)])}
_RECORDS: Item = {"l": typed([{"M": OLD}, ["e0", "e1"]])}
_LEAVES: list[Value] = [
    {"N": "1"}, {"B": "YQ=="}, {"BOOL": True}, {"NULL": True}, {"SS": ["a"]}, {"NS": ["1"]}, {"BS": ["YQ=="]},
]  # fmt: skip
_EXPRESSIONS: list[tuple[str, Item, str]] = [
    *(("get.projection", OLD, text) for text in ("v", "pk", "w, v", "pk,v", "v, absent")),
    ("get.projection", {"v": {"S": "a"}, "V": {"S": "b"}, "vv": {"S": "c"}}, "v"),
    ("get.projection", {"v": {"S": "a"}, "vv": {"S": "c"}, "names_1": {"S": "b"}}, "v, vv, names_1"),
    ("get.projection", {"v": {"S": ""}}, "v"),
    ("get.projection-syntax", OLD, "  v ,w "),
    *(("get.projection-nested", _MAP, text) for text in ("m", "m.v", "m.v, m.w", "m.n.v", "m.n.v, m.w, m.n.w")),
    ("get.projection-nested", {"m": {"M": {"v": {"S": "a"}, "vv": {"S": "b"}}}}, "m.v, m.vv"),
    *(("get.projection-list", _LIST, text) for text in ("l[0]", "l[2]", "l[0], l[2]", "l[1], l[0]", "l[0], l[7]")),
    ("get.projection-list", _LONG_LIST, "l[10], l[2]"),
    *(("get.projection-list", _RECORDS, text) for text in ("l[0].v", "l[0].v, l[0].w", "l[1][1]", "l[1][1], l[0].w")),
    ("get.projection-list", {"m": {"M": _LIST}}, "m.l[1]"),
    ("get.projection-no-match", OLD, "absent"),
    *(("get.projection-no-match", OLD, f"w, {text}") for text in ("v.x", "v[0]", "absent.x", "absent[0]")),
    *(("get.projection-no-match", _MAP | NEW, f"v, {text}") for text in ("m.x", "m[0]", "m.n.x", "m.v.x")),
    *(("get.projection-no-match", _LIST | NEW, f"v, {text}") for text in ("l[3]", "l.x", "l[0].x", "l[0][0]")),
    ("get.projection-index-range", _LIST, "l[0], l[999]"),
    ("get.projection-depth", {"v": nest({"S": "a"}, "M" * 31)}, "v" + repeat(".a", 31)),
]  # fmt: skip


def lookups(scope: SweepScope) -> RuleScenarios:
    for table in PLAIN:
        yield "get.items", scenario(read(key(table)), on=table, given=[key(table) | OLD, key(table, 1) | NEW])
    stored = [K0 | OLD, K1 | NEW, K2]
    yield "get.items", scenario(read(K2, K0, K1), read(K1, K2, K0), given=stored)
    yield "get.items", scenario(read_from({"@a": {"Keys": [K0]}}), read(K0, ConsistentRead=False), given=stored)
    yield "get.items", scenario(read({"sk": {"S": "k0"}} | K0), on=RANGE, given=[key(RANGE)])
    eventual = read_from({"@a": {"Keys": [K0]}})  # it may lag, but it must catch up
    for change in (put(K0 | NEW), delete(K0)):
        yield "get.items", scenario(eventual, write(change), eventual, given=[K0 | OLD])
    yield "get.missing-item", scenario(read(K1, K0, K2), given=[K0])
    yield "get.missing-item", scenario(read(K0))
    siblings = [key(RANGE) | {"sk": one["pk"]} for one in (K2, K0, K1)]
    yield "get.items", scenario(read(*siblings), on=RANGE, given=siblings)
    second = read_from({"@b": keys(K1)})
    both = write_to({"@a": [put(K0)], "@b": [put(K1)]})
    yield "get.consistent-read", on_two(second, both, second)
    for rule, wanted, in_second in [
        ("get.items", K1, [K1 | NEW]),
        ("get.distinct-keys", K0, [K1 | NEW, K0 | NEW]),
        ("get.empty-table-listed", K2, [K1 | NEW]),
    ]:
        yield rule, on_two(read_from({"@a": keys(K0), "@b": keys(wanted)}), a=[K0 | OLD], b=in_second)
    rereading = read(K0), write(put(K0 | NEW)), read(K0)
    yield "get.consistent-read", scenario(*rereading, write(delete(K0)), read(K0), given=[K0 | OLD])
    yield "get.consistent-read", scenario(*rereading)
    for tables in ({"@a": keys(K0), "@b": {"Keys": [K1]}}, {"@b": {"Keys": [K1]}, "@a": keys(K0)}):
        yield "get.consistent-read", on_two(write(put(K0 | NEW)), read_from(tables), a=[K0 | OLD])
    yield "get.arn", scenario(read_from({"arn:@a": keys(K0)}), given=[K0])
    yield "get.arn", on_two(read_from({"arn:@a": keys(K0), "@b": keys(K1)}), a=[K0])
    yield "get.arn-and-name", scenario(read_from({"@a": keys(K0), "arn:@a": keys(K0)}), given=[K0])
    many = [key(HASH, serial) for serial in range(MAX_KEYS)]
    yield "get.max-keys-table", scenario(read(*many), given=[many[0], many[-1]])
    yield "get.max-keys-total", on_two(read_from({"@b": keys(*many[:60]), "@a": keys(*many[60:])}), a=many[-1:])


def _projected(expression: str, **names: str) -> Step:
    return read(K0, **projection(expression, **names))


def selections(scope: SweepScope) -> RuleScenarios:
    dead_ends = [(value, text) for value in _LEAVES for text in ("x[0]", "x.y")]
    for rule, attributes, text in [
        *_EXPRESSIONS,
        *(("get.projection-no-match", {"x": value} | NEW, f"v, {text}") for value, text in scope.few(dead_ends, 2)),
    ]:
        expressions = [text]
        if rule in ("get.projection-nested", "get.projection-list") or text == "v":
            expressions.insert(0, f"pk, {text}")  # AppSync is judged only where the key is selected
        for expression in scope.few(expressions):
            yield rule, scenario(_projected(expression), given=[K0 | attributes])
    yield "get.projection", scenario(_projected("v"), read(K0), given=[K0 | OLD])
    yield "get.projection-nested", scenario(_projected("m.v"), read(K0), given=[K0 | _MAP])
    yield "get.projection-no-match", scenario(read(K0, K1, **projection("absent")), given=[K0, K1])
    yield "get.projection", scenario(read(K0, K1, **projection("v")), given=[K0 | NEW, K1 | NEW])
    for empty in (EMPTIES[0], EMPTIES[2], EMPTIES[3]):
        yield "get.projection-nested", scenario(_projected("m.v"), given=[K0 | {"m": {"M": {"v": empty}}}])
    renamed = [_projected("pk, #cached", cached=name) for name in "vw"]
    yield "get.names-literal", scenario(*renamed, given=[K0 | OLD])
    yield "get.projection-size", scenario(_projected("v," + paths_of(4094)), given=[K0 | OLD])
    for name in scope.few(["v", "name", "a.b", "a[0]", "_a", "a b", "#n", "é", "0"], 3):
        stored = [K0 | OLD | {name: {"S": "literal"}, "a": {"M": {"b": {"S": "nested"}}}}]
        yield "get.names-literal", scenario(_projected("pk, #n", n=name), given=stored)
        yield "get.attributes-to-get", scenario(read(K0, AttributesToGet=[name]), given=[without(stored[0], "a")])
    for name in scope.few(["l", "a.b", "a[0]"]):
        for text, stored in [
            ("#n[0]", {name: _LIST["l"]}),
            ("#n.v", {name: {"M": OLD}}),
            ("m.#n", {"m": {"M": {name: OLD["v"]}}}),
        ]:
            yield (
                "get.names-literal",
                scenario(_projected(f"pk, {text}", n=name), given=[K0 | stored]),
            )
    for name in scope.few(["__proto__", "constructor"]):  # every JavaScript object seems to have these
        yield "get.attributes-to-get", scenario(read(K0, AttributesToGet=["pk", name]), given=[K0])
        yield "get.names-literal", scenario(_projected("pk, #n", n=name), given=[K0])
        yield "get.names-literal", scenario(_projected("pk, m.#n", n=name), given=[K0 | _MAP])
    for text, names in [("pk, #1, #10", {"1": "v", "10": "w"}), ("pk, #m.#_, #m.w", {"m": "m", "_": "v"})]:
        yield "get.names-literal", scenario(_projected(text, **names), given=[K0 | OLD | _MAP])
    longest = text_of(254)
    yield "get.names-key-size", scenario(_projected(f"#{longest}", **{longest: "v"}), given=[K0 | OLD])
    yield "get.name-size", scenario(_projected("v, #n", n=text_of(65_535)), given=[K0 | OLD])
    yield "get.attributes-to-get", scenario(read(K0, AttributesToGet=["v"]), given=[K0 | OLD | {"V": {"S": "a"}}])
    for names in (["pk", "w"], ["absent"], ["v", "absent"]):
        yield "get.attributes-to-get", scenario(read(K0, AttributesToGet=names), given=[K0 | OLD])
    for rule, options in [("projection", projection("pk, v")), ("attributes-to-get", {"AttributesToGet": ["v"]})]:
        for tables in ({"@a": keys(K0, **options), "@b": keys(K1)}, {"@b": keys(K1), "@a": keys(K0, **options)}):
            yield f"get.{rule}", on_two(read_from(tables), a=[K0 | OLD], b=[K1 | OLD])


def pages(scope: SweepScope) -> RuleScenarios:
    size = scope.limits.item * 125 // 128  # 400,000 bytes: clear of the item limit, which some servers set too low
    # Some servers end a page early, and a small scenario is quicker to reduce.
    for count in sorted({min(5, scope.limits.response // size + 1), scope.limits.response // size + 1}):
        wanted = [key(HASH, serial) for serial in range(count)]
        first, second = wanted[::2], wanted[1::2]  # the limit is on the answer, not on each table
        selections = [{"ConsistentRead": True}, projection("pk, #f", f="f"), {"AttributesToGet": ["pk", "f"]}]
        steps = [read_from({"@a": {"Keys": first, **own}, "@b": {"Keys": second, **own}}) for own in selections]
        steps[-1].body["ReturnConsumedCapacity"] = "TOTAL"
        stored = [filled(one, size) for one in wanted]
        rule = "get.response-size" if count * size > scope.limits.response else "get.unprocessed-shape"
        yield rule, on_two(*steps, a=stored[::2], b=stored[1::2])
    # 360 units, where one a second has saved up 300.
    wanted = [key(HASH, serial) for serial in range(24)]
    yield "get.progress", scenario(read(*wanted), on=SLOW_READS, given=[filled(one, 60 * KB) for one in wanted])


GENERATORS = (lookups, selections, pages)
