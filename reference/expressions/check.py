"""What a condition or an update shows to be wrong by itself. Each check raises BadExpression."""

from collections.abc import Sequence

from ..items.values import SETS, TYPE_NAMES, unwrap
from .evaluate import has_open_order, order_of
from .syntax import BadExpression, check_clashes, path_in_message
from .trees import (
    COMPARATORS,
    CONNECTIVES,
    ORDERINGS,
    PARENTHESES,
    TESTING_FUNCTIONS,
    UPDATING_FUNCTIONS,
    VERBS,
    At,
    Constant,
    Node,
    Tree,
    bare,
    nodes,
    operator_of,
    target_of,
)

MAX_IN_OPERANDS = 100

_SCALARS = ("S", "N", "B")
_CONDITION_FUNCTIONS = (*TESTING_FUNCTIONS, "size")
_UNARY = ("attribute_exists", "attribute_not_exists", "size")
_NO_FUNCTIONS = (*CONNECTIVES, *COMPARATORS, "BETWEEN", "IN", PARENTHESES, "+", "-", *VERBS)
# The types that an operator takes, where it does not take all.
_OPERAND_TYPES = {
    **dict.fromkeys([*ORDERINGS, "BETWEEN"], _SCALARS),
    "begins_with": ("S", "B"),
    "size": ("S", "B", "L", "M", *SETS),
    "+": ("N",),
    "-": ("N",),
    "list_append": ("L",),
}
_RESULT_TYPES = {"size": "N", "+": "N", "-": "N", "list_append": "L"}


def evident_type(tree: Tree) -> str:
    """The type that the tree has whatever is stored. Empty if that depends on the item."""
    leaf = bare(tree)
    return unwrap(leaf.value)[0] if isinstance(leaf, Constant) else _RESULT_TYPES.get(operator_of(tree), "")


def check_condition(tree: Node) -> None:
    if operator_of(tree) == "size":
        raise _misplaced("condition.function-place", "size")
    for one in nodes(tree):
        _check_function(one, "condition", _CONDITION_FUNCTIONS)
    for one in nodes(tree):
        if one.operator != PARENTHESES:
            _check_test(one)


def _check_test(test: Node) -> None:
    operator, (first, *others) = test.operator, map(bare, test.operands)
    misplaced = ("size",) if operator in CONNECTIVES else TESTING_FUNCTIONS
    for inner in map(operator_of, test.operands):
        if inner in misplaced:
            raise _misplaced("condition.function-place", inner)
    if operator in ("attribute_exists", "attribute_not_exists"):
        _check_path(test, "condition.needs-path")
    _check_types(test, "condition.operand-type")
    if operator == "attribute_type":
        _check_type_name(others[0])
    if isinstance(first, At) and first in others:
        problem = "The first operand must be distinct from the remaining operands for this operator or function; "
        problem += f"operator: {operator}, first operand: {path_in_message(first.path)}"
        raise BadExpression("condition.distinct", problem, _kind_of(operator))
    if operator == "BETWEEN" and isinstance(others[0], Constant) and isinstance(others[1], Constant):
        _check_bounds(others[0], others[1])
    if operator == "IN" and len(others) > MAX_IN_OPERANDS:
        problem = f"The IN operator is provided with too many operands; number of operands: {len(others)}"
        raise BadExpression("condition.in-count", problem)


def _check_type_name(name: Tree) -> None:
    if not isinstance(name, Constant) or "S" not in name.value:
        raise _mistyped(
            "condition.type-name", "attribute_type", evident_type(name) or "{NS,SS,L,BS,N,M,B,BOOL,NULL,S}", "no-string"
        )
    if name.value["S"] not in TYPE_NAMES:
        problem = f"Invalid attribute type name found; type: {name.value['S']}, valid types: {{{','.join(TYPE_NAMES)}}}"
        raise BadExpression("condition.type-name", problem)


def _check_bounds(low: Constant, high: Constant) -> None:
    shown = [f"AttributeValue: {{{kind}:{content}}}" for kind, content in (unwrap(low.value), unwrap(high.value))]
    bounds = f"lower bound operand: {shown[0]}, upper bound operand: {shown[1]}"
    if low.value.keys() != high.value.keys():
        problem = f"The BETWEEN operator requires same data type for lower and upper bounds; {bounds}"
        raise BadExpression("condition.between-bounds", problem, "mixed-types")
    if order_of(low.canonical) > order_of(high.canonical):
        problem = f"The BETWEEN operator requires upper bound to be greater than or equal to lower bound; {bounds}"
        is_open = has_open_order(low.value, high.value)
        raise BadExpression("condition.order-astral" if is_open else "condition.between-bounds", problem)


def check_update(changes: Sequence[Node]) -> None:
    for one in nodes(*changes):
        _check_function(one, "update", UPDATING_FUNCTIONS)
    for one in nodes(*changes):
        if one.operator == "if_not_exists":
            _check_path(one, "update.needs-path")
        if one.operator in ("+", "-", "list_append") and "list_append" in map(operator_of, one.operands):
            raise _misplaced("update.nesting", "list_append")
        _check_types(one, "update.operand-type")
        if one.operator in ("ADD", "DELETE"):
            _check_addition(one.operator, evident_type(one.operands[1]))
    check_clashes([target_of(change) for change in changes])


def _check_addition(verb: str, kind: str) -> None:
    if kind not in SETS and (verb, kind) != ("ADD", "N"):
        problem = f"Incorrect operand type for operator or function; operator: {verb}, "
        problem += f"operand type: {TYPE_NAMES[kind].upper()}, typeSet: ALLOWED_FOR_{verb}_OPERAND"
        raise BadExpression("update.add-operand", problem, "" if verb == "ADD" else "from-set")


def _check_function(call: Node, language: str, known: Sequence[str]) -> None:
    name, count = call.operator, len(call.operands)
    if name in _NO_FUNCTIONS:
        return
    if name in known:
        if count != (1 if name in _UNARY else 2):
            problem = "Incorrect number of operands for operator or function; "
            rule = "condition.operand-count" if language == "condition" else "update.function-name"
            raise BadExpression(rule, f"{problem}operator or function: {name}, number of operands: {count}")
    elif name in (*_CONDITION_FUNCTIONS, *UPDATING_FUNCTIONS):
        problem = (
            f"The function is not allowed in {'a condition' if language == 'condition' else 'an update'} expression"
        )
        raise BadExpression(f"{language}.function-name", f"{problem}; function: {name}", "other-language")
    else:
        rule = f"{language}.case" if name.lower() in known else f"{language}.function-name"
        raise BadExpression(rule, f"Invalid function name; function: {name}")


def _check_path(call: Node, rule: str) -> None:
    if not isinstance(bare(call.operands[0]), At):
        raise BadExpression(
            rule, f"Operator or function requires a document path; operator or function: {call.operator}"
        )


def _check_types(one: Node, rule: str) -> None:
    for kind in filter(None, map(evident_type, one.operands)):
        if kind not in _OPERAND_TYPES.get(one.operator, TYPE_NAMES):
            raise _mistyped(rule, one.operator, kind, _kind_of(one.operator))


def _kind_of(operator: str) -> str:
    """Servers check the comparators in one place, and each function in another."""
    return "" if operator in (*COMPARATORS, "+", "-") else operator.lower().replace("_", "-")


def _mistyped(rule: str, operator: str, found: str, kind: str) -> BadExpression:
    problem = (
        f"Incorrect operand type for operator or function; operator or function: {operator}, operand type: {found}"
    )
    return BadExpression(rule, problem, kind)


def _misplaced(rule: str, name: str) -> BadExpression:
    return BadExpression(rule, f"The function is not allowed to be used this way in an expression; function: {name}")
