"""The corners of conditions and updates that no record settles. A request that enters one is not judged."""

import re
from collections.abc import Iterator, Sequence

from ..documents import Path
from ..items.values import Item, unwrap
from .check import evident_type
from .evaluate import OPERATORS, Operand, creates, evaluate, has_open_order, has_parent, look_up
from .parse import MAX_OPERATORS, operator_count
from .syntax import BadExpression
from .trees import ORDERINGS, PARENTHESES, At, Constant, Node, Tree, bare, nodes, operator_of, target_of

# Spaces inside a path, AND:v, and IN ((:v)).
_OPEN_IF_PARSED = r"\s[.\[\]]|[.\[]\s|\w[:#]|\bIN\s*\(([^()]*,)?\s*\("
_SIZE = r"(?<![\w#:])size\b(?!\s*\()"
# `remove` where no clause can start, or before what no clause starts with.
_REMOVE = r"([=.(,<>+-]|\b(SET|REMOVE|ADD|DELETE))\s*remove\b|\bremove\s*[=<>.\[]"
_OPEN_IF_REFUSED = {
    "condition": rf"{_SIZE}|(?<![\w#:])remove\b|(?<!\w)\([^()]*\)[.\[]",  # also (a).b
    # Also parentheses round a target, an argument, or the operand of ADD or DELETE.
    "update": rf"{_SIZE}|{_REMOVE}|(,|\w\(|[\w\]]\s|\b(SET|REMOVE|ADD|DELETE))\s*\(|\w\(:\w+\)",
    "projection": rf"{_SIZE}|^ +$|#(?!\w)",
}


def has_open_spelling(text: str) -> bool:
    """Whether a condition or an update that parses is spelled in a way that no record settles."""
    return bool(re.search(_OPEN_IF_PARSED, text, re.IGNORECASE))


def is_open_refusal(bad: BadExpression, language: str, text: str) -> bool:
    """Whether AWS may accept the text that the model cannot read."""
    is_unread = bad.rule.endswith(("syntax", "reserved-word"))
    return is_unread and bool(re.search(_OPEN_IF_REFUSED[language], text, re.IGNORECASE))


def doubts_about_condition(tree: Node, item: Item) -> Iterator[str]:
    for test in nodes(tree):
        operator, first = test.operator, bare(test.operands[0])
        if operator in (*ORDERINGS, "BETWEEN", "begins_with", "contains"):
            subject, *others = (evaluate(operand, item, OPERATORS) for operand in test.operands)
            yield from (doubt for other in others for doubt in _about_pair(operator, subject, other))
            if operator == "BETWEEN":
                yield from _about_pair("<", *others)
            if operator != "contains" and len({evident_type(operand) for operand in test.operands} - {""}) > 1:
                yield "condition.evident-types"
        if (operator == "contains" and not isinstance(first, At)) or (
            operator == "attribute_type" and isinstance(first, Node)
        ):
            yield "condition.evident-types"


def _about_pair(operator: str, a: Operand, b: Operand) -> Iterator[str]:
    if a is None or b is None or a.keys() != b.keys():
        return
    kind, second = unwrap(b)
    if operator in ("begins_with", "contains"):
        if second == "":
            yield "condition.empty-pattern"
    elif has_open_order(a, b):
        yield "condition.order-astral"
    elif kind not in ("S", "N", "B") and a == b and operator not in ("<", ">"):
        yield "condition.order-unordered"


def doubts_about_update(changes: Sequence[Node], item: Item, exists: bool) -> Iterator[str]:
    """If there is no item, `item` is its key."""
    if operator_count(*changes) - len(changes) > MAX_OPERATORS:
        yield "update.operator-count"
    for one in nodes(*changes):
        inner = list(map(operator_of, one.operands))
        is_call = one.operator in ("if_not_exists", "list_append")
        if one.operator == PARENTHESES and inner[0] in ("if_not_exists", "list_append"):
            yield "item.open-spelling"
        if one.operator in ("+", "-") and {"+", "-"} & set(inner):
            yield "update.bracketed-sum"
        if is_call and isinstance(one.operands[0], At) and one.operands[0] == one.operands[1]:
            yield "update.same-arguments"
        if one.operator == "if_not_exists" and _has_open_default(one, item):
            yield "update.default"
        if one.operator in ("+", "-"):
            for call in one.operands:
                if isinstance(call, Node) and call.operator == "if_not_exists" and _is_idly_mistyped(call, item):
                    yield "update.default"
    nested = [change.operator for change in changes if len(target_of(change)) > 1]
    if not exists and ("DELETE" in nested or ("REMOVE" in nested and creates(changes))):
        yield "update.nested-on-absent"


def _has_open_default(call: Node, item: Item) -> bool:
    first, default = call.operands
    path = _path_of(first)
    if any(one.operator == "list_append" for one in nodes(default)) or not has_parent(item, path):
        return True
    return look_up(item, path) is not None and evaluate(default, item, OPERATORS) is None


def _is_idly_mistyped(call: Node, item: Item) -> bool:
    first, default = call.operands
    return isinstance(default, Constant) and "N" not in default.value and look_up(item, _path_of(first)) is not None


def _path_of(tree: Tree) -> Path:
    leaf = bare(tree)
    assert isinstance(leaf, At)
    return leaf.path
