"""Valid conditions: each construct against each kind of operand, just true and just false."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ...reference.actions import Check
from ...reference.documents import Json
from ...reference.expressions.trees import ORDERINGS, Node
from ...reference.items.values import Item
from ...reference.operations.single import PUT_ITEM
from ..build import nest, scenario, typed
from ..operations.carriers import (
    CONDITIONAL,
    SINGLE_WRITES,
    TRANSACTIONS,
    WITH_EXPRESSIONS,
    condition,
    guarded,
    send,
    table,
    with_members,
)
from ..recipes import repeat
from ..tables import K0
from .common import RuleScenarios, SweepScope, carried

Test = tuple[str, Item | None, Node]  # its rule, what is stored beside the key, and the condition


def _test(rule: str, stored: Json, text: str, *values: Json, **names: str) -> Test:
    """`stored` is the value of a, or `...` if it has none."""
    return f"condition.{rule}", {} if stored is ... else {"a": typed(stored)}, condition(text, *values, **names)


_BIG, _BIGGER = {"N": "9007199254740992"}, {"N": "9007199254740993"}
_MAP = {"M": {"x": typed(1), "0": typed("a")}}
_EQUAL: list[tuple[Json, Json]] = [
    ("a", "a"), (1500, {"N": "1.50e3"}), ({"B": "AQ=="}, {"B": "AQ=="}), (True, True), (None, None),
    ([1, "a"], [1, "a"]),
    (_MAP, {"M": {"0": typed("a"), "x": {"N": "1.0"}}}), ({"SS": ["a", "b"]}, {"SS": ["b", "a"]}),
    ({"NS": ["1", "2"]}, {"NS": ["2.0", "1"]}), ([{"SS": ["a", "b"]}], [{"SS": ["b", "a"]}]), ("", ""),
    (False, False), (0, 0), ({"N": "1" * 38}, {"N": "1" * 38}),
]  # fmt: skip
_UNEQUAL: list[tuple[Json, Json]] = [
    ("a", "b"), ("a", "A"), (_BIG, _BIGGER), (True, False), (True, 1), ("1", 1), (None, True), ("YQ==", {"B": "YQ=="}),
    ([1, 2], [2, 1]), ([1], [1, 1]), ({"SS": ["a", "b"]}, {"SS": ["a"]}), ({"SS": ["a"]}, ["a"]), ([], {"M": {}}),
    (_MAP, {"M": {"x": typed(1)}}), (..., "a"), (..., None), (_MAP, {"M": {"x": typed(2), "0": typed("a")}}),
]  # fmt: skip
# The first of each is the smaller.
_ORDERED: list[tuple[Json, Json]] = [
    ("a", "b"), ("B", "a"), ("a", "ab"), ("10", "9"), ("z", "é"), (9, 10), (-2, -1), (_BIG, _BIGGER),
    ({"B": "fw=="}, {"B": "gA=="}), ({"B": "AQ=="}, {"B": "+A=="}),
]  # fmt: skip
_UNORDERED: list[tuple[Json, Json]] = [(1, "a"), ("1", 2), (..., "a"), (True, 1), ([1], 1)]
_MEMBERS: list[tuple[Json, Json, Json]] = [
    ("b", "a", "b"), ("c", "a", "b"), (1, "1", {"N": "1.0"}), (1, "1", "a"), ([1], "a", [1]), (..., "a", None),
]  # fmt: skip
_PREFIXES: list[tuple[Json, Json]] = [
    ("abc", "ab"), ("abc", "b"), ("abc", "abc"), ("ab", "abc"), ("abc", "A"), ("abc", "a."),
    ({"B": "AQID"}, {"B": "AQI="}),
    ({"B": "AQID"}, {"B": "AgM="}), ({"B": "+A=="}, {"B": "gA=="}),
    ({"B": "YWJj"}, "YW"), (123, "1"), (["a"], "a"), (..., "a"),
]  # fmt: skip
_PARTS: list[tuple[Json, Json]] = [
    ("abc", "b"), ("abc", "ac"), ("abc", "."), ({"B": "AQID"}, {"B": "AgM="}), ({"B": "AQID"}, {"B": "AwI="}),
    ({"B": "+A=="}, {"B": "gA=="}), ("123", 2),
    ({"SS": ["ab"]}, "ab"), ({"SS": ["ab"]}, "a"), ({"NS": ["1", "2"]}, {"N": "1.0"}), ({"NS": ["1"]}, "1"),
    ({"BS": ["AQ=="]}, {"B": "AQ=="}), ({"SS": ["a", "b"]}, {"SS": ["a"]}), (["a", "b"], "b"), (["ab"], "a"),
    ([1], "1"),
    ([[1]], [1]), ([{"SS": ["a", "b"]}], {"SS": ["b", "a"]}), (_MAP, "x"), (12, 1), (True, True), (..., "a"),
]  # fmt: skip
_SIZES: list[tuple[Json, int]] = [
    ("abc", 3), ("é", 1), ("é𝄞", 3), ("", 0), ({"B": "AQID"}, 3), ({"SS": ["ab"]}, 1), ([[1, 2, 3], 1], 2), (_MAP, 2),
]  # fmt: skip
_TYPED: dict[str, Json] = {
    "S": "a", "N": 1, "B": {"B": "AQ=="}, "BOOL": False, "NULL": None, "L": [], "M": _MAP, "SS": {"SS": ["a"]},
    "NS": {"NS": ["1"]}, "BS": {"BS": ["AQ=="]},
}  # fmt: skip
_PATHS: list[tuple[Json, str]] = [
    (_MAP, "a.x"), (_MAP, "a.y"), ([1], "a[0]"), ([1], "a[1]"), (_MAP, "a[0]"), ([1], "a.x"), ("ab", "a[0]"),
    ("ab", "a.x"), (..., "a.x"), ([_MAP], "a[0].x"), ({"SS": ["a"]}, "a[0]"),
]  # fmt: skip
_TRUTHS = {"T": "attribute_exists(pk)", "F": "attribute_not_exists(pk)"}
_LOGIC = [
    "NOT T", "NOT F", "T AND T", "T AND F", "F AND T", "F OR F", "F OR T", "T OR F", "NOT NOT T", "NOT NOT F",
    "T OR F AND F", "F AND F OR T", "NOT F AND F", "NOT T OR T", "F OR F OR T", "T AND T AND F", "T OR T",
]  # fmt: skip
_BRACKETS = ["(T)", "(T OR F) AND F", "F AND (F OR T)", "NOT (F AND F)", "NOT (NOT T)", "((T) OR (F))"]


def _comparisons() -> Iterator[Test]:
    for stored, value in [_EQUAL[0], _UNEQUAL[0], *_EQUAL[1:], *_UNEQUAL[1:]]:
        yield _test("equal", stored, "a = :v", value)
    for stored, value in [_EQUAL[0], _UNEQUAL[0], ("1", 1), (..., "a"), _EQUAL[1], _EQUAL[5], _EQUAL[7]]:
        yield _test("not-equal", stored, "a <> :v", value)
    for rule, operator in [("equal", "="), ("not-equal", "<>"), ("order", "<=")]:
        yield _test(rule, ..., f"a {operator} b")
    yield _test("equal", "a", ":v = a", "a")
    yield "condition.equal", {"a": typed("a"), "b": typed("a")}, condition("a = b")
    yield "condition.order", {"a": typed(9), "b": typed(10)}, condition("a < b")
    for operator, (stored, value) in product(ORDERINGS, [("a", "a"), ("a", "b"), ("b", "a"), (1, {"N": "1.0"})]):
        yield _test("order", stored, f"a {operator} :v", value)
    yield from (_test("order", small, "a < :v", large) for small, large in _ORDERED)
    for (stored, value), operator in product(_UNORDERED, ("<", ">=")):
        yield _test("order", stored, f"a {operator} :v", value)
    yield _test("order", "b", ":v < a", "a")
    for stored in ("b", "e", "c", "d", "a", ..., 1):
        yield _test("between", stored, "a BETWEEN :v AND :w", "b", "d")
    yield _test("between", 10, "a BETWEEN :v AND :w", 9, 11)
    yield _test("between", "a", "a BETWEEN :v AND :v", "a")
    yield "condition.between", {"a": typed("b"), "b": typed("c")}, condition("a BETWEEN b AND :v", "a")
    for stored, first, second in _MEMBERS:
        yield _test("in", stored, "a IN (:v, :w)", first, second)
    for nothing in (False, 0, "", None):  # what many languages take for no value
        yield _test("in", nothing, "a IN (:v)", nothing)
    yield "condition.in", {"a": typed("a"), "b": typed("a")}, condition("a IN (:v, b)", "c")
    yield _test("in-count", "a", f"a IN ({repeat(':v, ', 99)}:w)", "b", "a")


def _functions() -> Iterator[Test]:
    for stored, function in product(["a", ..., None, False], ["attribute_exists", "attribute_not_exists"]):
        yield _test("exists", stored, f"{function}(a)")
    for name, stored in [("S", "a"), ("N", "1"), ("NULL", ...), ("S", {"SS": ["a"]}), *_TYPED.items()]:
        yield _test("type", stored, "attribute_type(a, :v)", name)
    yield from (_test("begins-with", stored, "begins_with(a, :v)", value) for stored, value in _PREFIXES)
    yield _test("begins-with", "ab", "begins_with(:v, a)", "abc")
    yield from (_test("contains", stored, "contains(a, :v)", value) for stored, value in _PARTS)
    yield _test("size", "abc", "size(a) < :v", 3)
    yield from (_test("size", stored, "size(a) = :v", size) for stored, size in _SIZES)
    yield _test("size", "abc", "size(a) BETWEEN :v AND :w", 2, 10)
    for stored in (12, ..., True, None):
        yield _test("size-undefined", stored, "size(a) >= :v", 0)
    yield from (_test("size-not-equal", stored, "size(a) <> :v", 0) for stored in (12, ...))


def _structure() -> Iterator[Test]:
    for rule, texts in [("precedence", _LOGIC), ("parentheses", _BRACKETS)]:
        for text in texts:
            yield _test(rule, ..., re.sub(r"\b[TF]\b", lambda truth: _TRUTHS[truth[0]], text))
    yield _test("precedence", ..., "NOT a = :v", "a")
    yield _test("precedence", "b", "NOT a < :v AND a = :v", "a")
    yield _test("precedence", "b", "a BETWEEN :v AND :w AND a <> :v", "a", "c")
    yield _test("parentheses", "abc", "(a) = (:v)", "abc")
    yield _test("parentheses", "abc", "(size(a)) = :v", 3)
    yield _test("operator-count", "a", f"{repeat('a = :v OR ', 149)}NOT a = :v", "b")
    yield from (_test("path", stored, f"attribute_exists({path})") for stored, path in _PATHS)
    yield _test("path", [1], "attribute_exists(a.#v)", v="0")
    yield _test("path", [*range(11)], "a[10] = :v", 10)
    yield "item.path-depth", {"a": nest(typed("a"), "M" * 31)}, condition(f"attribute_exists(a{repeat('.a', 31)})")
    yield "item.path-index", {"a": typed([1])}, condition("attribute_not_exists(a[2147483647])")
    for name in ("name", "a.b", "a[0]"):
        yield "item.name-literal", {name: typed("a")}, condition("#v = :v", "a", v=name)
    for text in ("attribute_not_exists(pk)", "attribute_exists(pk)", "attribute_not_exists(a)"):
        yield "item.failed", {}, condition(text)
        yield "condition.absent-item", None, condition(text)
    yield from (("condition.absent-item", None, condition(f"pk {operator} :v", K0["pk"])) for operator in ("=", "<>"))
    yield "condition.absent-item", None, condition("attribute_exists(mark)")


def conditions(scope: SweepScope) -> RuleScenarios:
    """The single put gets them all. An operation that may share its evaluator gets the rest as variations."""
    tests = [*_comparisons(), *_functions(), *_structure()]
    for operation in CONDITIONAL:
        for rule, stored, test in tests if operation is PUT_ITEM else scope.few_of_each(tests, 2):
            yield from carried(operation, [(rule, guarded(operation, test), None if stored is None else K0 | stored)])


def checks(scope: SweepScope) -> RuleScenarios:
    """A check of an absent item tests its condition, where a statement that deletes does not."""
    texts = ["attribute_not_exists(a)", "attribute_exists(a)", "a <> :v", "a = :v", "NOT a = :v", "size(a) <> :v"]
    own = [("condition.absent-item", Check(table(), K0, condition=condition(text, 1)), None) for text in texts]
    for operation in TRANSACTIONS:
        yield from carried(operation, scope.few(own, 0))


def longest(scope: SweepScope) -> RuleScenarios:
    stored = K0 | {"a": typed("c"), "b": typed("c")}
    for operation in WITH_EXPRESSIONS:
        step = with_members(operation, {"ConditionExpression": "attribute_exists(a)" + repeat(" ", 4077)})
        yield operation.subjects.refusal_rule("item.expression-size")[0], scenario(step, given=[stored])


def failures(scope: SweepScope) -> RuleScenarios:
    false, stored = condition("attribute_not_exists(a)"), K0 | {"a": typed("a")}
    for operation, option in product(CONDITIONAL, ["ALL_OLD", "NONE"]):
        for test, item in [(false, stored), (condition("attribute_exists(a)"), None)]:
            action = replace(guarded(operation, test), returns_on_failure=option)
            yield from carried(operation, [("item.failed-item", action, item)])
    for operation in SINGLE_WRITES:
        step = send(operation, guarded(operation, false), ReturnConsumedCapacity="TOTAL")
        yield "item.failed", scenario(step, given=[stored])


GENERATORS = (conditions, checks, longest, failures)
