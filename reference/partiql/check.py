"""What a statement shows to be wrong before its table is looked up. Each check raises BadExpression."""

from collections.abc import Sequence

from ..documents import Path
from ..expressions.check import check_condition, check_update, evident_type
from ..expressions.parse import operator_count
from ..expressions.syntax import BadExpression, check_clashes, path_text
from ..expressions.trees import (
    CONNECTIVES,
    ORDERINGS,
    PARENTHESES,
    At,
    Constant,
    Node,
    bare,
    nodes,
    operator_of,
    paths_in,
    target_of,
)
from ..items.values import SETS
from .tokens import MALFORMED, OPEN

# 301 operators are refused in a SELECT, and a write adds tests of its own.
_OPERATORS = (290, 310)


def label_of(path: Path) -> str:
    """Under which a batch returns a selected path: from its last name on."""
    last = max(position for position, step in enumerate(path) if isinstance(step, str))
    return path_text(path[last:])


def check_paths(paths: Sequence[Path]) -> None:
    labels = list(map(label_of, paths))
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise BadExpression("statement.projection", f"Duplicate identifiers in select clause: {repeated[0]}")
    try:
        check_clashes(paths)
    except BadExpression as bad:
        raise BadExpression(
            "statement.projection" if bad.rule == "update.overlap" else OPEN, str(bad), "overlap"
        ) from None


def check_tests(where: Node) -> None:
    for one in nodes(where):
        if one.operator in ("+", "like"):
            raise _refused_test(f"Unsupported operator in Condition Expression. Operator: {one.operator}", "operator")
        if one.operator == "=" and "MISSING" in map(operator_of, one.operands):
            raise _refused_test("MISSING must be compared using IS operator", "equals-missing")
        if not one.operands:
            raise BadExpression(OPEN, MALFORMED)
    if (count := operator_count(where)) > _OPERATORS[1]:
        raise _refused_test(f"The expression contains too many operators; operator count: {count}", "operator-count")
    try:
        check_condition(where)
    except BadExpression as bad:
        is_ordering = bad.rule == "condition.operand-type" and not bad.kind  # only functions have a kind
        if is_ordering or bad.rule == "condition.in-count":
            raise _refused_test(str(bad), bad.rule.partition(".")[2]) from None
        raise BadExpression(OPEN, str(bad)) from None


def _refused_test(problem: str, kind: str) -> BadExpression:
    return BadExpression("statement.test-refused", problem, kind)


def check_changes(changes: Sequence[Node]) -> None:
    for one in nodes(*changes):
        if one.operator in ("*", "/"):
            raise _refused_change(f"Unsupported operator in Update Expression. Operator: {one.operator}", "operator")
        if one.operator in ("ADD", "DELETE") and evident_type(one.operands[1]) not in SETS:
            if not isinstance(one.operands[1], Constant):
                raise BadExpression(OPEN, MALFORMED)
            raise _refused_change(f"The second argument to SET_{one.operator} must be a value with type SET", "no-set")
        if one.operator in ("MISSING", "set_add", "set_delete"):
            raise BadExpression(OPEN, MALFORMED)
    try:
        check_update(changes)
    except BadExpression as bad:
        problem = str(bad).replace("Invalid function name; function", "Unrecognized function")
        if (
            bad.rule in ("update.operand-type", "update.overlap")
            or problem.startswith("Unrecognized")
            or problem.endswith("function: size")
        ):
            raise _refused_change(problem, bad.rule.partition(".")[2]) from None
        raise BadExpression(OPEN, problem) from None


def _refused_change(problem: str, kind: str) -> BadExpression:
    return BadExpression("statement.set-refused", problem, kind)


def are_settled_tests(factors: Node) -> bool:
    """Each compares a path or its size with values."""
    for test in nodes(factors):
        first, *others = test.operands
        if test.operator in (*CONNECTIVES, PARENTHESES):
            if test.operator == "NOT" and isinstance(first, Node) and first.operator == "NOT":
                return False
        elif not all(isinstance(other, Constant) for other in others) or (
            not isinstance(first, At) and (operator_of(first) != "size" or test.operator not in ("=", "<>", *ORDERINGS))
        ):
            return False
    return operator_count(factors) < _OPERATORS[0] - 2


def are_settled_changes(changes: Sequence[Node]) -> bool:
    """None reads what another changes, no list loses two elements, and only top-level sets are added to."""
    targets = list(map(target_of, changes))
    lists = [
        path[:-1]
        for change, path in zip(changes, targets, strict=True)
        if change.operator == "REMOVE" and isinstance(path[-1], int)
    ]
    for change, own in zip(changes, targets, strict=True):
        read = {path[0] for path in paths_in(*change.operands[1:])}
        if read & {path[0] for path in targets if path is not own} or (
            change.operator in ("ADD", "DELETE") and own[1:]
        ):
            return False
        value = change.operands[-1]
        if any(one.operator == "list_append" and one is not value for one in nodes(value)):
            return False
        if any(one.operator == "if_not_exists" and isinstance(bare(one.operands[1]), Node) for one in nodes(value)):
            return False
    return len(set(lists)) == len(lists)
