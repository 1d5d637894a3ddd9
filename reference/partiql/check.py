"""What a statement shows to be wrong before its table is looked up. Most checks raise BadExpression."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from ..apis import Api
from ..documents import Path
from ..expressions.check import check_condition, check_update, evident_type
from ..expressions.parse import operator_count
from ..expressions.syntax import BadExpression, check_clashes, path_text
from ..expressions.trees import Constant, Node, constants_in, nodes, operator_of
from ..items.values import SETS, Item, Value
from ..model.attributes import check_attributes
from ..model.constraints import TABLE_NAME
from ..model.expressions import check_value
from ..model.objections import ENOUGH, Objection
from .parse import Statement
from .tokens import MALFORMED, OPEN

# 301 operators are refused in a SELECT, and a write adds tests of its own.
OPERATOR_LIMITS = (290, 310)
PARAMETER_VALUE = "statement.parameter-value"

_BAD_TABLE_NAME = "Table name should be within the length [3, 255] and only contain 'a-z', 'A-Z', '0-9', '-', '_', '.'."
_LITERAL_RULES = {
    "number.range": "statement.literal-number",
    "number.precision": "statement.literal-number",
    "value.set-duplicate": "statement.literal-set",
}


def check_parameters(parameters: Sequence[Value], api: Api) -> list[Objection]:
    each = (check_value(str(at), value, PARAMETER_VALUE, api) for at, value in enumerate(parameters))
    return [
        replace(one, rule=OPEN if one.rule.startswith("wire.") else one.rule, wordings=(one.message.split("[")[0],))
        for one in islice(chain.from_iterable(each), ENOUGH)
    ]


def check_statement(statement: Statement) -> None:
    """Its parameters are bound."""
    _check_source(statement)
    _check_literals(statement)
    check_paths(statement.paths or ())
    check_changes(statement.changes)
    if statement.where:
        check_tests(statement.where)


def _check_source(statement: Statement) -> None:
    if not TABLE_NAME.fullmatch(statement.table):
        is_open = statement.table.startswith("arn:") or not statement.table
        raise BadExpression(OPEN if is_open else "statement.table-name", _BAD_TABLE_NAME)
    if statement.index is not None and statement.verb in ("UPDATE", "DELETE"):
        raise BadExpression("statement.index-write", "This operation is not supported on an index")
    if statement.index is not None and statement.verb == "INSERT":
        problem = "FROM clause may only contain a single table name in data manipulation statements"
        raise BadExpression("statement.index-write", problem, "insert")


def _check_literals(statement: Statement) -> None:
    trees = [*(value for _, value in statement.item), *statement.changes, *filter(None, [statement.where])]
    literals = {str(serial): value for serial, value in enumerate(constants_in(*trees))}
    names: Item = {name: {"S": "a"} for name, _ in statement.item}
    for flaw in check_attributes(literals, "2012-08-10") or check_attributes(names, "2012-08-10"):
        rule, kind = _LITERAL_RULES.get(flaw.rule, OPEN), flaw.rule.partition(".")[2]
        raise BadExpression(rule, flaw.message.split(" [")[0], kind)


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
        rule = "statement.projection" if bad.rule == "update.overlap" else OPEN
        raise BadExpression(rule, str(bad), "overlap") from None


def check_tests(where: Node) -> None:
    for one in nodes(where):
        if one.operator in ("+", "like"):
            raise _refused_test(f"Unsupported operator in Condition Expression. Operator: {one.operator}", "operator")
        if one.operator == "=" and "MISSING" in map(operator_of, one.operands):
            raise _refused_test("MISSING must be compared using IS operator", "equals-missing")
        if not one.operands:
            raise BadExpression(OPEN, MALFORMED)
    if (count := operator_count(where)) > OPERATOR_LIMITS[1]:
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
        is_of_a_function = problem.startswith("Unrecognized") or problem.endswith("function: size")
        if is_of_a_function or bad.rule in ("update.operand-type", "update.overlap"):
            raise _refused_change(problem, bad.rule.partition(".")[2]) from None
        raise BadExpression(OPEN, problem) from None


def _refused_change(problem: str, kind: str) -> BadExpression:
    return BadExpression("statement.set-refused", problem, kind)
