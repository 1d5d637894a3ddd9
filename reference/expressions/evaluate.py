"""What conditions and updates mean. The trees have passed their checks, and all values are canonical.

An operand is a value, or None where a path leads nowhere. A test is true or false, and never an error.
"""

# The table of operators is clearer without a type for each lambda.
# pyright: reportUnknownLambdaType=false, reportUnknownArgumentType=false
# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false

import operator
import re
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal
from typing import Any

from ..documents import Path
from ..items.numbers import OVERFLOW, BadNumber, normalise
from ..items.values import SETS, Item, Value, unwrap
from .syntax import BadExpression
from .trees import PARENTHESES, At, Constant, Node, Tree, target_of

Operand = Value | None
Operators = Mapping[str, Callable[..., Any]]

MISSING = "The provided expression refers to an attribute that does not exist in the item"
WRONG_TYPE = "An operand in the update expression has an incorrect data type"
NO_PARENT = "The document path provided in the update expression is invalid for update"

_EXACT = Context(prec=400)  # enough for the sum of the largest number and the smallest


def evaluate(tree: Tree, item: Item, operators: Operators) -> Any:
    if isinstance(tree, Node):
        return operators[tree.operator](*(evaluate(operand, item, operators) for operand in tree.operands))
    assert isinstance(tree, At | Constant)
    return operators["path"](item, tree.path) if isinstance(tree, At) else tree.canonical


def update(changes: Sequence[Node], item: Item, operators: Operators) -> Item:
    """Every path means what it did before the update, so the order of the changes does not matter."""
    results = {target_of(change): evaluate(change, item, operators) for change in changes}
    return operators["store"]({"M": item}, results)["M"]


def creates(changes: Sequence[Node]) -> bool:
    """Whether the update makes an item where there is none."""
    return not changes or any(change.operator in ("SET", "ADD") for change in changes)


def look_up(item: Item, path: Path) -> Operand:
    value: Operand = {"M": item}
    for step in path:
        if value is None:
            break
        if isinstance(step, str):
            value = value.get("M", {}).get(step)
        else:
            value = value["L"][step] if step < len(value.get("L", ())) else None
    return value


def has_parent(item: Item, path: Path) -> bool:
    """Whether its last step is into the right kind of container."""
    return ("L" if isinstance(path[-1], int) else "M") in (look_up(item, path[:-1]) or ())


def _children(value: Value, step: str | int) -> dict[Any, Value] | None:
    """None unless the value is the kind of container that the step leads into."""
    if isinstance(step, str):
        return value.get("M")
    return dict(enumerate(value["L"])) if "L" in value else None


# Conditions


def equal(a: Operand, b: Operand) -> bool:
    return a is not None and a == b


def has_open_order(a: Value, b: Value) -> bool:
    """Whether UTF-8 and UTF-16 may order two strings differently."""
    both = a.get("S", "") + b.get("S", "")
    return bool(re.search("[\ue000-\uffff]", both) and re.search("[\U00010000-\U0010ffff]", both))


def order_of(value: Value) -> Any:
    kind, content = unwrap(value)
    return Decimal(content) if kind == "N" else b64decode(content) if kind == "B" else content


def _on(kinds: Sequence[str], test: Callable[[Any, Any], bool]) -> Callable[[Operand, Operand], bool]:
    """A test that is false unless both operands have the same one of these types."""

    def typed(a: Operand, b: Operand) -> bool:
        if a is None or b is None:
            return False
        return any(kind in a and kind in b for kind in kinds) and test(order_of(a), order_of(b))

    return typed


_at_most, _has_substring = _on("SNB", operator.le), _on("SB", operator.contains)


def _contains(whole: Operand, part: Operand) -> bool:
    if whole is None or part is None:
        return False
    kind, content = unwrap(whole)
    if kind in SETS:
        return part.get(SETS[kind]) in content
    return part in content if kind == "L" else _has_substring(whole, part)


def _size(value: Operand) -> Operand:
    kind, content = unwrap(value) if value else ("NULL", None)
    if kind == "S":
        return {"N": str(len(str(content).encode("utf-16-le", "surrogatepass")) // 2)}
    return None if kind in ("N", "BOOL", "NULL") else {"N": str(len(order_of(value or {})))}


# Updates


def _present(value: Operand) -> Value:
    if value is None:
        raise BadExpression("update.missing-operand", MISSING)
    return value


def _contents(kind: str, verb: str, *values: Operand) -> list[Any]:
    present = [_present(value) for value in values]
    if any(kind not in value for value in present):
        raise BadExpression("update.stored-type", WRONG_TYPE, verb)
    return [value[kind] for value in present]


def _sum(a: Operand, b: Operand, add: Callable[[Decimal, Decimal], Decimal] = _EXACT.add, verb: str = "") -> Value:
    try:
        return {"N": normalise(format(add(*map(Decimal, _contents("N", verb, a, b))).normalize(_EXACT), "f"))}
    except BadNumber as bad:
        kind = "" if bad.kind == "overflow" else bad.kind or "digits"
        raise BadExpression("update.overflow", OVERFLOW, kind) from None


def _list_append(a: Operand, b: Operand) -> Value:
    first, second = _contents("L", "list-append", a, b)
    return {"L": first + second}


def _add(old: Operand, value: Value) -> Value:
    if old is None:
        return value
    kind, _ = unwrap(value)
    if kind == "N":
        return _sum(old, value, verb="add")
    members, more = _contents(kind, "add", old, value)
    return {kind: sorted({*members, *more})}


def _delete(old: Operand, value: Value) -> Operand:
    if old is None:
        return None
    kind, _ = unwrap(value)
    members, gone = _contents(kind, "from-set", old, value)
    kept = sorted({*members} - {*gone})
    return {kind: kept} if kept else None


def store(value: Operand, results: Mapping[Path, Operand]) -> Operand:
    """Put each result at its path, or remove what is there. Gaps in a list close only at the end."""
    if () in results:
        return results[()]
    branches: dict[str | int, dict[Path, Operand]] = {}
    for path, result in results.items():
        branches.setdefault(path[0], {})[path[1:]] = result
    first = next(iter(branches))
    old = _children(value, first) if value else None
    if old is None:
        raise BadExpression("update.parent", NO_PARENT, "" if value is None else "wrong-type")
    new: dict[Any, Operand] = old | {step: store(old.get(step), below) for step, below in branches.items()}
    kept = {step: child for step, child in new.items() if child is not None}
    return {"M": kept} if isinstance(first, str) else {"L": [kept[index] for index in sorted(kept)]}


# fmt: off
OPERATORS: Operators = {
    "path": look_up,
    PARENTHESES: lambda inner: inner,

    "OR": lambda *tests: any(tests),
    "AND": lambda *tests: all(tests),
    "NOT": operator.not_,
    "=": equal,
    "<>": lambda a, b: not equal(a, b),
    "<": _on("SNB", operator.lt),
    "<=": _at_most,
    ">": _on("SNB", operator.gt),
    ">=": _on("SNB", operator.ge),
    "BETWEEN": lambda a, low, high: _at_most(low, a) and _at_most(a, high),
    "IN": lambda a, *members: any(equal(a, member) for member in members),
    "attribute_exists": lambda a: a is not None,
    "attribute_not_exists": lambda a: a is None,
    "attribute_type": lambda a, name: a is not None and name["S"] in a,
    "begins_with": _on("SB", lambda whole, start: whole.startswith(start)),
    "contains": _contains,
    "size": _size,

    "+": _sum,
    "-": lambda a, b: _sum(a, b, _EXACT.subtract),
    "if_not_exists": lambda a, default: default if a is None else a,
    "list_append": _list_append,
    # A verb is given what its target holds, and returns what that is to hold.
    "SET": lambda _old, value: _present(value),
    "REMOVE": lambda _old: None,
    "ADD": _add,
    "DELETE": _delete,
    "store": store,
}
# fmt: on
