"""Valid values, names and keys, chosen to tell the shortcuts that emulators take from the real thing."""

import re
from contextlib import suppress
from functools import cache

from ..reference.apis import Api
from ..reference.items.typed import from_modern, map_leaves
from ..reference.items.values import SETS, Item, Value, unwrap
from ..reference.model.attributes import check_attributes
from .build import nest
from .recipes import expand, repeat

STRINGS = [
    "a", "Text", " padded ", "two words", "é", "e\u0301", "日本語", "🐢", "\0", "a\0b", "line\nbreak\t", "\u2028",
    "\ufeff\uffff", 'q"uo\'te', "back\\slash\\u0041", "<a&b>", "%41+%", "12", "1.50", "007", "true", "null",
    '{"S":"a"}', "2020-01-02T03:04:05Z",
]  # fmt: skip
NUMBERS = {
    "value.round-trip": ["1", "0", "-1", "42", "100", "1.5", "-0.25", "0.1", "0.0001", "2147483648", "0.0000001"],
    "number.syntax": ["+5", ".5", "5.", "-.5", "1e2", "1E+2", "25e-1", "1.5E3", "1e-7", "1e21"],
    "number.normalise": [
        "1.50",
        "007",
        "1.0",
        "-0",
        "0.0",
        "-0.00",
        "00.10",
        "100.00",
        "1." + "0" * 45,
        "0" * 45 + "1",
    ],
    "number.precision": [
        "9007199254740993",
        "0.12345678901234567891",
        "1" * 29,
        "9" * 38,
        "-0." + "9" * 38,
        "1" * 38 + "00",
    ],
    "number.range": [
        "1" + "0" * 125,
        "9" * 38 + "0" * 88,
        "-" + "9" * 38 + "0" * 88,
        "0." + "0" * 129 + "1",
        "1E125",
        "-1E-130",
    ],
}
BINARIES = ["AP+A", "YQ==", "AA==", "/w==", "+/+/", "AAAA", "w6k=", "YWJjZA==", "WVE9PQ==", repeat("AQEB", 40)]
OTHERS: list[Value] = [
    {"BOOL": True},
    {"BOOL": False},
    {"NULL": True},
    {"SS": ["a"]},
    {"SS": ["b", "a", "c"]},
    {"SS": ["a", "A"]},
    {"SS": ["1", "1.0"]},
    {"SS": ["é", "e\u0301"]},
    {"SS": ["a,b", "a", "b"]},
    {"SS": ["a", "a "]},
    {"SS": ["constructor", "__proto__"]},
    {"NS": ["1"]},
    {"NS": ["10", "9", "-1.5"]},
    {"NS": ["9007199254740992", "9007199254740993"]},
    {"NS": ["2.0", "3e1"]},
    {"BS": ["YQ=="]},
    {"BS": ["AA==", "AAA="]},
    {"BS": ["/w==", "/g=="]},
    {"L": [{"S": "b"}, {"S": "a"}]},
    {"L": [{"S": "a"}, {"S": "a"}]},
    {"L": [{"S": f"e{n}"} for n in range(12)]},
    {"L": [{"NULL": True}, {"S": "a"}]},
    {"L": [{"BOOL": False}, {"N": "0"}]},
    {"L": [{"N": "1.0"}]},
    {"L": [{"B": "/w=="}]},
    {"M": {"b": {"S": "a"}, "a": {"S": "b"}}},
    {"M": {"a": {"NULL": True}}},
    {"M": {"a": {"N": "1.50"}}},
    {"M": {"a": {"B": "/w=="}}},
    {"M": {"pk": {"N": "1"}}},
    {"M": {"a": {"SS": ["a"]}}},
    nest({"S": "a"}, "MLM"),
    nest({"S": "a"}, "LL"),
    *(
        nest(inner, kind)
        for inner in [{"SS": ["a"]}, {"NS": ["1"]}, {"NS": ["1.0"]}, {"BS": ["YQ=="]}]
        for kind in "LM"
    ),
]
EMPTIES: list[Value] = [
    {"S": ""}, {"B": ""}, {"L": []}, {"M": {}}, {"SS": [""]}, {"BS": [""]}, {"SS": ["", "a"]},
    nest({"S": ""}, "L"), nest({"S": ""}, "M"), nest({"M": {}}, "L"), nest({"L": []}, "M"),
]  # fmt: skip
# For conditions and updates: values that differ in order, length or equality by how they are compared.
OPERANDS: list[Value] = [
    *({"S": text} for text in ["ab", "abc", "B", "10", "9", "aé𝄞", "it's", "a?b", "a -- b", "a,  (b)", "x AND y",
      "a\\"]),
    *({"N": text} for text in ["2", "10", "9", "-1", "0", "0.1", "0.2", "1.5", "9007199254740993", "1e2", "1" * 29]),
    *({"B": text} for text in ["AQI=", "AQID", "fw==", "gA==", "+A==", "YWJj"]),
    {"BOOL": True}, {"BOOL": False}, {"NULL": True},
    {"SS": ["a"]}, {"SS": ["ab", "b", "c"]}, {"NS": ["1", "2"]}, {"NS": ["10", "1.5"]}, {"BS": ["AQ==", "AQI="]},
    {"L": []}, {"L": [{"N": "1"}]}, {"L": [{"S": "a"}, {"S": "b"}, {"N": "1"}, {"S": "a"}]},
    {"L": [{"SS": ["a", "b"]}, {"L": [{"N": "1"}]}, {"M": {"a": {"N": "1"}}}]},
    {"M": {}}, {"M": {"a": {"N": "1"}, "0": {"S": "a"}}},
    {"M": {"a": {"L": [{"N": "1"}, {"N": "2"}]}, "b": {"SS": ["a"]}}},
]  # fmt: skip

# Different values that a careless comparison takes for the same, so that an overwrite is skipped.
TWINS: list[tuple[Value, Value]] = [
    ({"S": "1"}, {"N": "1"}), ({"S": "YQ=="}, {"B": "YQ=="}), ({"BOOL": True}, {"NULL": True}),
    ({"S": "a"}, {"S": "A"}), ({"SS": ["1"]}, {"NS": ["1"]}), ({"L": []}, {"M": {}}),
    ({"N": "9007199254740992"}, {"N": "9007199254740993"}),
    ({"L": [{"S": "a"}, {"S": "b"}]}, {"L": [{"S": "b"}, {"S": "a"}]}),
    (nest({"S": "a"}, "MM"), nest({"S": "b"}, "MM")),
]  # fmt: skip
NAMES = [
    "V", "name", "a.b", "a[0]", "a b", " a", "#a", ":a", "$a", "_a", "a-b", "0", "é", "🐢", "a\0", 'a"b', "PK", "S",
    "N", "M", "L", "B", "NULL", "__proto__", "constructor", "toString", "length", "Item", "_id",
]  # fmt: skip

_LONG = repeat("x", 255)
# Within a family, the keys are distinct to DynamoDB and the same to some shortcut.
KEY_FAMILIES = {
    "S": [
        ["k0", "k1", "k2"],
        ["a", "A"],
        ["a", "ab", "abc"],
        ["a", "a "],
        ["é", "e\u0301", "e"],
        ["a", "a\0", "a\0b"],
        ["1", "01", "1.0"],
        ["🐢", "🐍"],
        ["a%", "a_", "ab"],
        [f"{_LONG}a", f"{_LONG}b"],
        ["__proto__", "constructor"],
        ["null", "undefined", "None"],
        ["a/b", "a%2Fb", "../b"],
        ["a'", 'a"', "a\\"],
        ["ß", "ss"],
    ],
    "N": [
        ["1", "2", "10"],
        ["0", "1", "-1"],
        ["0.1", "0.01", "1.5"],
        ["9007199254740992", "9007199254740993"],
        ["1" * 37 + "1", "1" * 37 + "2"],
        ["0.1", "0.10000000000000000001"],
        ["1" + "0" * 125, "0." + "0" * 127 + "1"],
    ],
    "B": [
        ["azA=", "azE="],
        ["/w==", "/g=="],
        ["AA==", "AAA=", "AAAA"],
        ["YQ==", "YQA="],
        ["YQ==", "QQ=="],
        ["YWFh", "YWFH"],
        ["YQ==", "WVE9PQ=="],
        ["++++", "////"],
    ],
}
# Pairs of hash and range keys that are the same once joined.
JOINED = {
    "S": [
        [("a", "bc"), ("ab", "c")],
        *([("a", f"b{mark}c"), (f"a{mark}b", "c")] for mark in [*"#|:/,._- ~\0\x1f", "::", "||"]),
        [("a", "b"), ("b", "a")],
    ],
    "N": [[("1", "23"), ("12", "3")], [("1", "2"), ("2", "1")], [("1", "2.3"), ("1.2", "3")]],
    "B": [[("YQ==", "YmM="), ("YWI=", "Yw==")], [("YQ==", "AGI="), ("YQA=", "Yg==")]],
}


def suits(item: Item, api: Api) -> bool:
    """Whether the API has these valid attributes of API 2012-08-10 too. This does not ask the model."""
    if api == "appsync":
        with suppress(ValueError):
            return bool(map_leaves(item, from_modern))
        return False
    return api == "2012-08-10" or all(map(_is_of_2011, expand(item).values()))


def _is_of_2011(value: Value) -> bool:
    kind, content = unwrap(value)
    if kind in SETS:
        return all(_is_of_2011({SETS[kind]: member}) for member in content)
    if kind == "N":
        return (
            bool(re.fullmatch(r"0|-?(0(?=\.)|[1-9][0-9]*)(\.[0-9]*[1-9])?", content)) and len(content.strip("-")) <= 39
        )
    return kind in ("S", "B") and content != ""


def is_valid_in(item: Item, api: Api) -> bool:
    """Whether the API surely takes these attributes."""
    try:
        if api == "appsync":
            map_leaves(item, from_modern)
    except ValueError:
        return False
    return not check_attributes(expand(item), api)


@cache
def values_of(api: Api) -> list[Value]:
    """The plainest first."""
    numbers = [number for group in NUMBERS.values() for number in group]
    scalars = [{kind: text} for kind, texts in [("S", STRINGS), ("N", numbers), ("B", BINARIES)] for text in texts]
    values = [*scalars, *OTHERS, *EMPTIES]
    return [value for value in values if suits({"v": value}, api)]
