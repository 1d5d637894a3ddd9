"""Every way to spoil a request, each with the rule that forbids it.

The sweep sends each in the smallest request, and exploration plants them anywhere in valid ones. The model is never
told the rule: the tests check that it finds the same one.
"""

from collections.abc import Iterator

from ..reference.apis import MAX_KEY_BYTES
from ..reference.documents import Json, Object
from ..reference.items.values import Item, Value
from ..reference.tables import Table
from .build import nest, without
from .operations.batches import delete, keys, projection, put
from .recipes import binary_of, repeat, text_of
from .tables import K0, SPARE, index_keys, key, scalar

_BAD_LITERALS = [
    "abc", "", " 1", "1 ", "NaN", "Infinity", "0x10", "1_000", "1e", "1.2.3", "-", ".", "1,5", "1\n", "--1", "1f",
]  # fmt: skip
_OUT_OF_RANGE = ["1E126", "-1E126", "1" + "0" * 126, "1E127", "1e400", "1E-131", "-9.9e-131", "1e-400"]
_MISTYPED_VALUES: list[Json] = [
    {"S": 1}, {"S": True}, {"S": ["a"]}, {"S": {}}, {"N": 1}, {"N": 1.5}, {"B": 1}, {"BOOL": 1}, {"BOOL": "maybe"},
    {"NULL": 1}, {"SS": "a"}, {"SS": [1]}, {"NS": [1]}, {"L": {}}, {"L": "a"}, {"L": ["a"]}, {"M": []}, {"M": "a"},
    "a", 1, [],
]  # fmt: skip

VALUES: list[tuple[str, Json]] = [
    ("value.no-type", {}),
    ("value.no-type", {"X": "a"}),
    ("value.no-type", {"s": "a"}),
    ("value.several-types", {"S": "a", "N": "1"}),
    ("value.several-types", {"S": "", "BOOL": False}),
    ("value.null-false", {"NULL": False}),
    ("value.empty-refused", {"S": ""}),
    ("value.empty-refused", {"B": ""}),
    ("value.empty-refused", {"SS": ["a", ""]}),
    *(("value.empty-set", {kind: []}) for kind in ("SS", "NS", "BS")),
    ("value.set-duplicate", {"SS": ["a", "a"]}),
    ("value.set-duplicate", {"SS": ["b", "a", "b"]}),
    ("value.set-duplicate", {"NS": ["1", "1"]}),
    ("value.set-duplicate", {"NS": ["1", "1.0"]}),
    ("value.set-duplicate", {"NS": ["100", "2", "1e2"]}),
    ("value.set-duplicate", {"NS": ["0", "-0"]}),
    ("value.set-duplicate", {"BS": ["YQ==", "YQ=="]}),
    ("value.map-key-empty", {"M": {"": {"S": "a"}}}),
    *(("value.base64-padding", value) for value in [{"B": "YQ"}, {"B": "YQ="}, {"B": "YWI"}, {"BS": ["YQ"]}]),
    *(("wire.base64", {"B": text}) for text in ["!!!!", "!!!", "a", "ab_-", "YR==", "YQ===", "YW Jj"]),
    ("wire.base64", {"BS": ["!!!!"]}),
    *(("number.syntax", {"N": text}) for text in _BAD_LITERALS),
    *(("number.syntax", {"NS": ["1", text]}) for text in ("abc", "2 ", "NaN")),
    *(("number.range", {"N": text}) for text in _OUT_OF_RANGE),
    *(("number.range", {"NS": [text]}) for text in ("1E126", "1E-131")),
    *(("number.precision", {"N": text}) for text in ["1" * 39, "-1." + "0" * 37 + "1", "0.0" + "1" * 39]),
    ("number.precision", {"NS": ["1" * 39]}),
    *(("number.zero-exponent", {"N": text}) for text in ("0e126", "0e-131")),
    *(("number.huge-exponent", {"N": text}) for text in ("1E2147483647", "1E2147483648", "3E3000000000")),
    ("wire.null-value", None),
    *(("value.set-null-member", {kind: [None]}) for kind in ("SS", "NS", "BS")),
    *(("wire.wrong-type", value) for value in _MISTYPED_VALUES),
]

_OTHER = {"S": "a"}
ATTRIBUTES: list[tuple[str, Item]] = [
    ("value.name-empty", {"": _OTHER}),
    ("value.name-long", {text_of(65_536): _OTHER}),
    ("value.name-long", {text_of(65_536, "é"): _OTHER}),
    ("value.name-long", {"v": {"M": {text_of(65_536): _OTHER}}}),
    *(("value.depth", {"v": nest(_OTHER, kinds)}) for kinds in ("M" * 32, "L" * 32, "ML" * 16)),
]

LABELS = [("missing-table", "@missing"), ("missing-table", "@longest")] + [
    ("table-name", label) for label in ("@spaced", "@accented", "@too-short", "@too-long")
]


# What stands in place of a table's entry.
ENTRIES: dict[str, list[tuple[str, Json]]] = {
    "write": [("write.empty-list", []), ("write.member-null", None), ("wire.wrong-type", {}), ("wire.wrong-type", "a")],
    "get": [
        ("get.keys-empty", keys()), ("get.keys-missing", {}), ("get.keys-missing", {"keys": [K0]}),
        ("get.keys-missing", {"Keys": None}), ("get.entry-null", None), ("wire.wrong-type", [K0]),
        ("wire.wrong-type", "a"),
    ],
}  # fmt: skip

# Enough of each that a wrong weight shows beyond the margin that the records leave.
WEIGHTS: list[tuple[str, Item]] = [
    ("size.item-limit", {}),
    ("size.string", {"v": {"S": text_of(200, "é")}}),
    ("size.string", {"v": {"S": text_of(200, "🐢")}}),
    ("size.string", {"é" * 20: {"S": "a"}}),
    ("size.item-limit", {"v": {"S": text_of(100, '"')}}),
    ("size.binary", {"v": {"B": binary_of(301)}}),
    ("size.bool-null", {"v": {"BOOL": False}}),
    ("size.bool-null", {"v": {"NULL": True}}),
    *(("size.number", {"v": {"N": text}}) for text in ("0", "123456", "-42", "1.5", "1000000", "1" * 38)),
    ("size.list-map", {"v": {"L": [{"S": f"e{serial}"} for serial in range(12)]}}),
    ("size.list-map", {"v": {"M": {f"m{serial}": {"S": "a"} for serial in range(3)}}}),
    ("size.set", {"v": {"BS": [binary_of(30), binary_of(31)]}}),
    ("size.set", {"v": {"SS": [text_of(30), text_of(31)]}}),
    ("size.set", {"v": {"NS": ["1" * 20, "2" * 20]}}),
]


def paths_of(size: int) -> str:
    """An expression of exactly `size` bytes, whose names are each of modest length."""
    count, rest = divmod(size - 1, 201)
    return "".join(f"p{n:02}{repeat('x', 197)}," for n in range(count)) + f"q{repeat('x', rest)}"


# Whether AWS refuses every one of its reserved words is open, so only those that people run into daily are sent.
RESERVED = ["name", "status", "data", "value", "type", "date", "year", "count", "timestamp", "user", "comment", "key"]
_WITH_RESERVED = ["name", "STATUS", "v, Type", "abort[0]", "v.data", "v[0].Year"]
_OVERLAPPING = ["v, v", "v, v.w", "v.w, v", "v[0], v", "v.w, x, v.w.y"]
_BAD_SYNTAX = [
    "v,", ",v", "v,,w", "v..w", "v.", "v[w]", "v[]", "v[-1]", "v[0", "v-w", ":v", "(v)", "f(v)", "_v", "v w", "1v", "*",
]  # fmt: skip
_MISTYPED_OPTIONS: list[Object] = [
    {"ConsistentRead": 1}, {"ConsistentRead": "strong"}, {"ConsistentRead": []}, {"ProjectionExpression": 1},
    {"ProjectionExpression": ["v"]}, {"AttributesToGet": "v"}, {"AttributesToGet": [1]}, projection("#n", n=1),
    {**projection("v"), "ExpressionAttributeNames": []}, {"Keys": {}}, {"Keys": "a"}, {"Keys": ["a"]}, {"Keys": [[]]},
]  # fmt: skip
CONDITIONS_IN_BATCHES: list[Object] = [
    {"ConditionExpression": "attribute_not_exists(pk)"},
    {"Expected": {"pk": {"Exists": False}}},
]
SELECTIONS: list[tuple[str, Object]] = [
    ("get.attributes-empty", {"AttributesToGet": []}),
    ("get.attributes-duplicate", {"AttributesToGet": ["v", "v"]}),
    ("get.attributes-duplicate", {"AttributesToGet": ["v", "w", "v"]}),
    ("get.empty-attribute-name", {"AttributesToGet": [""]}),
    ("get.empty-attribute-name", projection("#n", n="")),
    ("get.mixed-styles", {"AttributesToGet": ["v"], **projection("w")}),
    ("get.projection-empty", projection("")),
    *(("get.projection-syntax", projection(text)) for text in _BAD_SYNTAX),
    *(("get.projection-reserved", projection(text)) for text in _WITH_RESERVED),
    *(("get.projection-overlap", projection(text)) for text in _OVERLAPPING),
    *(("get.projection-reserved", projection(word)) for word in RESERVED[2:]),
    ("get.projection-overlap", projection("#n, v", n="v")),
    ("get.projection-overlap", projection("#n, #m", n="v", m="v")),
    *(("get.projection-conflict", projection(text)) for text in ["v.w, v[0]", "v[0], v.w", "v[1][0], v[1].w"]),
    ("get.projection-index-range", projection("v[12345678901234]")),
    ("get.projection-depth", projection("v" + repeat(".w", 32))),
    ("get.projection-depth", projection("v" + repeat("[0]", 32))),
    ("get.projection-size", projection(paths_of(4097))),
    ("get.names-undefined", projection("#n")),
    ("get.names-undefined", projection("#n.#m", n="v")),
    ("get.names-unused", projection("v", n="w")),
    ("get.names-unused", projection("#nn", nn="v", n="w")),
    ("get.names-empty", {**projection("v"), "ExpressionAttributeNames": {}}),
    ("get.names-without-expression", {"ExpressionAttributeNames": {"#n": "v"}}),
    ("get.names-without-expression", {"ExpressionAttributeNames": {}}),
    ("get.names-without-expression", {"AttributesToGet": ["v"], "ExpressionAttributeNames": {"#n": "v"}}),
    *(("get.names-bad-key", {**projection("v"), "ExpressionAttributeNames": {name: "v"}}) for name in ("v", "#a-b")),
    ("get.names-key-size", projection(f"#{text_of(255)}", **{text_of(255): "v"})),
    ("get.name-size", projection("#n", n=text_of(65_536))),
    ("wire.null-name", projection("#n", n=None)),
    *(("wire.wrong-type", options) for options in _MISTYPED_OPTIONS),
]


def sized(kind: str, size: int) -> list[Value]:
    """Key values of exactly `size` bytes."""
    contents = {"S": [text_of(size, character) for character in "xé🐢"], "B": [binary_of(size)], "N": []}
    return [{kind: content} for content in contents[kind]]


def _other_types(kind: str) -> list[Value]:
    scalars = [scalar(other, 0) if other != "S" else {"S": "1"} for other in "SNB" if other != kind]
    return [*scalars, {f"{kind}S": [scalar(kind, 0)[kind]]}, {"L": [scalar(kind, 0)]}, {"BOOL": True}, {"NULL": True}]


def bad_keys(table: Table) -> Iterator[tuple[str, Item]]:
    """Each with the end of its rule's id."""
    good = key(table, SPARE)
    for position, (name, kind) in enumerate(table.key):
        yield "key-schema", without(good, name)
        yield from (("key-schema", good | {name: value}) for value in _other_types(kind))
        yield from (("key-size", good | {name: value}) for value in sized(kind, MAX_KEY_BYTES[position] + 1))
        if kind != "N":
            yield "key-empty", good | {name: {kind: ""}}


def bad_writes(table: Table) -> Iterator[tuple[str, Json]]:
    good = key(table, SPARE)
    for rule, attributes in bad_keys(table):
        yield f"write.{rule}", put(attributes)
        yield f"write.{rule}", delete(attributes)
    yield "write.key-extra", delete(good | {"v": _OTHER})
    parts = (part for index in table.indexes for part in enumerate(index.key) if part[1] not in table.key)
    for position, (name, kind) in parts:
        empty: list[Value] = [] if kind == "N" else [{kind: ""}]
        flawed = {"type": _other_types(kind), "empty": empty, "size": sized(kind, MAX_KEY_BYTES[position] + 1)}
        for rule, values in flawed.items():
            yield from ((f"write.index-key-{rule}", put(good | index_keys(table) | {name: one})) for one in values)


def malformed_writes(table: Table) -> Iterator[tuple[str, Json]]:
    good = key(table, SPARE)
    yield "write.neither-member", {}
    yield "write.neither-member", {"UpdateRequest": {"Key": good}}
    yield "write.both-members", put(good) | delete(key(table, SPARE - 1))
    hollow: list[Json] = [{"PutRequest": {}}, {"DeleteRequest": {}}, None, put(None)]
    yield from (("write.member-null", request) for request in hollow)
    wrong: list[Json] = ["a", [], {"PutRequest": "a"}, {"PutRequest": []}, put("a"), put([]), delete([])]
    yield from (("wire.wrong-type", request) for request in wrong)


def bad_read_keys(table: Table) -> Iterator[tuple[str, Json]]:
    good, (name, kind) = key(table, SPARE), table.key[0]
    for rule, attributes in bad_keys(table):
        yield "get.key-empty-value" if rule == "key-empty" else f"get.{rule}", attributes
    yield "get.key-schema", good | {"v": _OTHER}
    malformed: list[Value] = [{}, {"S": "a", "N": "1"}, {"SS": []}, {"NULL": False}]
    if kind == "N":
        malformed += [{"N": text} for text in ("abc", "", "NaN", "77 ", "1" * 39, "1E126")]
    yield from (("get.key-value", good | {name: value}) for value in malformed)
    yield "get.empty-attribute-name", good | {"": _OTHER}
    yield from (("wire.wrong-type", good | {name: value}) for value in [{kind: 77}, "a"])
    yield from (("wire.base64", good | {name: {"B": text}}) for text in ("!!!!", "a", "ax==") if kind == "B")
    yield "wire.null-value", good | {name: None}
    yield "get.key-null", None
