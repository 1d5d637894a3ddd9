"""Mutants: the evaluator's table of operators with one entry changed."""

import operator
from base64 import b64decode
from collections.abc import Callable, Mapping
from decimal import Context, Decimal
from typing import Any

from dynacheck.reference.actions import Action, Effect
from dynacheck.reference.documents import Path, fingerprint
from dynacheck.reference.expressions.evaluate import OPERATORS, Operand, Operators, equal, look_up, store
from dynacheck.reference.items.numbers import normalise
from dynacheck.reference.items.values import SETS, Item, Value, unwrap
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.single import DELETE_ITEM, PUT_ITEM
from dynacheck.reference.server.faults import Fault

_Results = Mapping[Path, Operand]
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NULL: Value = {"NULL": True}
_NO_SIZE: Value = {"none": None}


class Mutant(Fault):
    def __init__(self, rule: str, name: str, description: str, wrong: Operators, related: str = "") -> None:
        self.rule, self.related = rule, tuple(related.split())
        self.name, self.description, self._wrong = f"mutant-{name}", description, wrong

    def affects(self, operation: Operation) -> bool:
        # An update follows paths too, and other rules judge that.
        return operation in (PUT_ITEM, DELETE_ITEM) if "path" in self._wrong else super().affects(operation)

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        return exam.operation.perform(action, before, exam.objections, {**OPERATORS, **self._wrong})


def _seeing(change: Callable[[Operand], Operand], *names: str) -> Operators:
    """These operators are right, but their operands are changed first."""

    def changed(right: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *operands: right(*map(change, operands))

    return {name: changed(OPERATORS[name]) for name in names}


def _of(kinds: str, change: Callable[[Any], Operand]) -> Callable[[Operand], Operand]:
    """A change to the content of values of these types."""
    return lambda value: change(unwrap(value)[1]) if value and unwrap(value)[0] in kinds.split() else value


def _ordering_by(kind: str, key: Callable[[str], Any]) -> Operators:
    def changed(name: str) -> Callable[[Operand, Operand], bool]:
        def test(a: Operand, b: Operand) -> bool:
            if a and b and kind in a and kind in b:
                return _ORDERINGS[name](key(a[kind]), key(b[kind]))
            return OPERATORS[name](a, b)

        return test

    return {name: changed(name) for name in _ORDERINGS}


def _between(low: str, high: str) -> Operators:
    return {"BETWEEN": lambda a, least, most: OPERATORS[low](least, a) and OPERATORS[high](a, most)}


def _number(value: object) -> Value:
    return {"N": normalise(str(value))}


def _rounded(digits: int) -> Operators:
    """Towards zero, which cannot overflow."""
    shorten = _of("N", lambda text: _number(Context(digits, "ROUND_DOWN").plus(Decimal(text))))
    return {"+": lambda a, b: shorten(OPERATORS["+"](a, b)), "-": lambda a, b: shorten(OPERATORS["-"](a, b))}


def _then(name: str, change: Callable[..., Operand]) -> Operators:
    """`change` is given the right result, and then the operands."""
    return {name: lambda *operands: change(OPERATORS[name](*operands), *operands)}


def _last_for_past_the_end(item: Item, path: Path) -> Operand:
    parent = look_up(item, path[:-1]) if isinstance(path[-1], int) else None
    return look_up(item, path) or (parent["L"][-1] if parent and parent.get("L") else None)


def _stopping_at_a_scalar(item: Item, path: Path) -> Operand:
    on_the_way = (look_up(item, path[:length]) for length in range(1, len(path)))
    return next((value for value in on_the_way if value and not value.keys() & {"L", "M"}), look_up(item, path))


def _removing_in_turn(value: Value, results: _Results) -> Operand:
    right, stored = (
        store(value, results),
        store(value, {path: one for path, one in results.items() if one} or {(): value}),
    )
    for path in [path for path, result in results.items() if result is None]:
        if not look_up((stored or {})["M"], path[:-1]):
            return right
        stored = store(stored, {path: None})
    return stored


def _dropping_past_the_end(value: Value, results: _Results) -> Operand:
    store(value, results)  # for its errors
    kept = {path: one for path, one in results.items() if isinstance(path[-1], str) or look_up(value["M"], path)}
    return store(value, kept) if kept else value


def _pruning(value: Value, results: _Results) -> Operand:
    stored = store(value, results) or value
    emptied = [path[:-1] for path in results if path[1:] and look_up(stored["M"], path[:-1]) in ({"M": {}}, {"L": []})]
    return store(stored, dict.fromkeys(emptied)) if emptied else stored


def _has_in_a_member(whole: Operand, part: Operand) -> bool:
    members: list[str] = (whole or {}).get("SS", [])
    return any(OPERATORS["contains"]({"S": one}, part) for one in members) or OPERATORS["contains"](whole, part)


_EQUALITY, _EXISTENCE = ("=", "<>", "IN"), ("attribute_exists", "attribute_not_exists")
_ALL_SETS = " ".join(SETS)
_number_as_text = _of("N", lambda text: {"S": text})
_binary_as_text = _of("B", lambda text: {"S": text})
_null_as_missing = _of("NULL", lambda _: None)
_in_lower_case = _of("S", lambda text: {"S": text.lower()})

# fmt: off
MUTANTS = [
    Mutant("condition.precedence", "or-is-exclusive", "OR is false if two of its tests hold.",
           {"OR": lambda *tests: sum(tests) == 1}),
    Mutant("condition.precedence", "and-takes-two", "AND looks only at its first two tests.",
           {"AND": lambda *tests: all(tests[:2])}),
    Mutant("condition.precedence", "not-does-nothing", "NOT is skipped.", {"NOT": bool}),
    Mutant("condition.path", "index-is-clamped", "An index past the end of a list gives its last element.",
           {"path": _last_for_past_the_end}),
    Mutant("condition.path", "path-stops-at-scalar", "A path through a scalar gives that scalar.",
           {"path": _stopping_at_a_scalar}),

    Mutant("item.name-literal", "dots-split-names", "A dot in the name for a placeholder makes a path.",
           {"path": lambda item, path: look_up(item, (*str(path[0]).split("."), *path[1:]))}),

    Mutant("condition.equal", "missing-equals-missing", "Two missing operands are equal.", {"=": operator.eq}),
    Mutant("condition.equal", "equal-ignores-type", "A number equals the string that spells it.",
           _seeing(_number_as_text, *_EQUALITY)),
    Mutant("condition.equal", "equal-ignores-list-order", "Lists with the same elements are equal in any order.",
           _seeing(_of("L", lambda elements: {"L": sorted(elements, key=fingerprint)}), *_EQUALITY)),
    Mutant("condition.equal", "equal-is-shallow", "Maps with the same names are equal.",
           _seeing(_of("M", lambda members: {"M": dict.fromkeys(members)}), *_EQUALITY)),
    Mutant("condition.equal", "equal-as-doubles", "Numbers are equal if they are as doubles.",
           _seeing(_of("N", lambda text: {"N": float(text)}), *_EQUALITY)),
    Mutant("condition.not-equal", "unequal-needs-both", "<> is false where an operand is missing.",
           {"<>": lambda a, b: bool(a and b) and a != b}, "condition.size-not-equal"),
    Mutant("condition.not-equal", "unequal-needs-one-type", "<> is false across types.",
           {"<>": lambda a, b: not equal(a, b) and not (a and b and a.keys() != b.keys())}),

    Mutant("condition.order", "less-includes-equal", "< is <=.", {"<": OPERATORS["<="]}),
    Mutant("condition.order", "at-most-excludes-equal", "<= is <.", {"<=": OPERATORS["<"]}),
    Mutant("condition.order", "greater-includes-equal", "> is >=.", {">": OPERATORS[">="]}),
    Mutant("condition.order", "at-least-excludes-equal", ">= is >.", {">=": OPERATORS[">"]}),
    Mutant("condition.order", "at-least-negates-less", ">= holds wherever < does not, also across types.",
           {">=": lambda a, b: not OPERATORS["<"](a, b)}, "condition.size-undefined"),
    Mutant("condition.order", "numbers-ordered-as-text", "Numbers are ordered as text.", _ordering_by("N", str),
           "condition.size"),
    Mutant("condition.order", "numbers-ordered-as-doubles", "Numbers are ordered as doubles.",
           _ordering_by("N", float)),
    Mutant("condition.order", "bytes-are-signed", "Binaries are ordered by signed bytes.",
           _ordering_by("B", lambda text: [byte ^ 128 for byte in b64decode(text)])),
    Mutant("condition.order", "order-ignores-case", "Strings are ordered without regard to case.",
           _ordering_by("S", str.lower)),
    Mutant("condition.between", "between-excludes-low", "BETWEEN excludes its lower bound.", _between("<", "<=")),
    Mutant("condition.between", "between-excludes-high", "BETWEEN excludes its upper bound.", _between("<=", "<")),
    Mutant("condition.between", "between-has-no-top", "BETWEEN ignores its upper bound.",
           {"BETWEEN": lambda a, low, _: OPERATORS["<="](low, a)}),
    Mutant("condition.in", "in-takes-first", "IN looks only at its first member.",
           {"IN": lambda a, first, *_: equal(a, first)}),
    Mutant("condition.in", "in-takes-scalars", "IN never finds a set, a list or a map.",
           _seeing(_of(f"L M {_ALL_SETS}", lambda _: None), "IN")),

    Mutant("condition.exists", "null-does-not-exist", "A NULL does not exist.", _seeing(_null_as_missing, *_EXISTENCE)),
    Mutant("condition.exists", "falsy-does-not-exist", "False, and what is empty, does not exist.",
           _seeing(lambda value: value if value and unwrap(value)[1] else None, *_EXISTENCE)),
    Mutant("condition.type", "type-by-first-letter", "attribute_type takes a set for the type of its members.",
           {"attribute_type": lambda a, name: bool(a) and name["S"] in (unwrap(a)[0], SETS.get(unwrap(a)[0]))}),
    Mutant("condition.type", "missing-has-type-null", "A missing attribute has the type NULL.",
           _seeing(lambda value: value or _NULL, "attribute_type")),
    Mutant("condition.begins-with", "prefix-anywhere", "begins_with finds its prefix anywhere.",
           {"begins_with": lambda a, b: bool(a and a.keys() & {"S", "B"}) and OPERATORS["contains"](a, b)}),
    Mutant("condition.begins-with", "prefix-is-proper", "Nothing begins with itself.",
           {"begins_with": lambda a, b: a != b and OPERATORS["begins_with"](a, b)}),
    Mutant("condition.begins-with", "prefix-of-base64", "begins_with compares binaries in base64.",
           _seeing(_binary_as_text, "begins_with")),
    Mutant("condition.contains", "contains-skips-lists", "contains finds nothing in a list.",
           _seeing(_of("L", lambda _: None), "contains")),
    Mutant("condition.contains", "contains-looks-into-members", "contains finds a substring of a member of a set.",
           {"contains": _has_in_a_member}),
    Mutant("condition.contains", "contains-skips-number-sets", "contains finds nothing in a set of numbers.",
           _seeing(_of("NS", lambda _: None), "contains")),
    Mutant("condition.size", "size-in-utf8", "The size of a string is its bytes.",
           _seeing(_of("S", lambda text: {"L": list(text.encode(errors="replace"))}), "size")),
    Mutant("condition.size", "size-of-base64", "The size of a binary is that of its base64.",
           _seeing(_binary_as_text, "size")),
    Mutant("condition.size", "maps-have-no-size", "A map has no size.", _seeing(_of("M", lambda _: None), "size")),
    Mutant("condition.size-undefined", "missing-has-size-zero", "The size of a missing attribute is 0.",
           _seeing(lambda value: value or {"L": []}, "size"), "condition.size-not-equal"),
    Mutant("condition.size-undefined", "numbers-have-a-size", "The size of a number is that of its text.",
           _seeing(_number_as_text, "size"), "condition.size-not-equal"),
    Mutant("condition.size-not-equal", "no-size-is-not-unequal", "<> is false of a size that is missing.",
           {**_then("size", lambda size, _: size or _NO_SIZE), "=": lambda a, b: a != _NO_SIZE and equal(a, b),
            "<>": lambda a, b: _NO_SIZE not in (a, b) and not equal(a, b)}),

    Mutant("update.arithmetic", "sums-as-doubles", "A sum has the 16 digits of a double.", _rounded(16)),
    Mutant("update.arithmetic", "sums-of-28-digits", "A sum has the 28 digits of Python's decimals.", _rounded(28)),
    Mutant("update.arithmetic", "difference-is-swapped", "a - b is b - a.", {"-": lambda a, b: OPERATORS["-"](b, a)}),
    Mutant("update.missing-operand", "missing-counts-as-zero", "A missing term of a sum counts as 0.",
           _seeing(lambda value: value or _number(0), "+", "-")),
    Mutant("update.if-not-exists", "default-always", "if_not_exists always gives its default.",
           {"if_not_exists": lambda _, default: default}),
    Mutant("update.if-not-exists", "default-for-null", "if_not_exists gives its default for a NULL.",
           {"if_not_exists": lambda a, default: _null_as_missing(a) or default}),
    Mutant("update.list-append", "append-prepends", "list_append takes its lists in the wrong order.",
           {"list_append": lambda a, b: OPERATORS["list_append"](b, a)}),
    Mutant("update.list-append", "append-unites", "list_append drops elements that the first list has.",
           _then("list_append", lambda _, a, b: {"L": a["L"] + [one for one in b["L"] if one not in a["L"]]})),
    Mutant("update.list-positions", "gaps-close-at-once", "Each REMOVE shifts the indexes of the next.",
           {"store": _removing_in_turn}, "update.list-past-end"),
    Mutant("update.list-past-end", "past-end-is-dropped", "SET past the end of a list does nothing.",
           {"store": _dropping_past_the_end}),
    Mutant("update.remove", "remove-leaves-null", "REMOVE leaves a NULL in place of a string.",
           {"REMOVE": lambda old: _NULL if old and "S" in old else None}),
    Mutant("update.remove", "remove-prunes", "A map or a list that an update empties is removed.", {"store": _pruning},
           "update.delete"),
    Mutant("update.add", "add-replaces-sets", "ADD replaces a set.",
           _then("ADD", lambda right, _, value: right if "N" in value else value)),
    Mutant("update.add", "add-needs-attribute", "ADD does nothing to a missing attribute.",
           _then("ADD", lambda right, old, _: old and right)),
    Mutant("update.add", "add-drops-sign", "ADD of a negative number adds its magnitude.",
           {"ADD": lambda old, value: OPERATORS["ADD"](old, _of("N", lambda text: {"N": text.lstrip("-")})(value))}),
    Mutant("update.delete", "delete-takes-all", "DELETE removes the whole set.", _then("DELETE", lambda *_: None)),
    Mutant("update.delete", "delete-takes-one", "DELETE takes only the first of its members.",
           {"DELETE": lambda old, value: OPERATORS["DELETE"](old, {kind: value[kind][:1] for kind in value})}),
    Mutant("update.delete", "delete-never-empties", "A DELETE that would empty a set does nothing.",
           _then("DELETE", lambda right, old, _: right or old)),

    Mutant("statement.test", "where-less-includes-equal", "In a statement, < is <=.", {"<": OPERATORS["<="]}),
    Mutant("statement.test", "where-ignores-case", "In a statement, strings are compared without regard to case.",
           _seeing(_in_lower_case, *_EQUALITY, *_ORDERINGS, "begins_with", "contains")),
    Mutant("statement.set", "statement-difference-is-swapped", "In a statement, a - b is b - a.",
           {"-": lambda a, b: OPERATORS["-"](b, a)}),
    Mutant("statement.set-functions", "set-add-replaces", "set_add replaces a set.",
           _then("ADD", lambda _right, _old, value: value)),
]
# fmt: on
