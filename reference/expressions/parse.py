"""From the text of a condition or an update to its tree, with the placeholders looked up."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from ..items.values import Value
from .grammar import Grammar
from .syntax import BadExpression, out_of_range, resolve_paths
from .trees import (
    COMPARATORS,
    CONNECTIVES,
    PARENTHESES,
    At,
    Constant,
    Node,
    Placeholder,
    Tree,
    bare,
    depth,
    node,
    nodes,
    operator_of,
    paths_in,
    with_leaves,
)

MAX_INDEX = 2**31 - 1
MAX_OPERATORS = 300
MAX_EXPRESSION_DEPTH = 100  # dynacheck's own, far beyond any record and shallow enough for recursive code

_NO_OPERANDS = (*CONNECTIVES, *COMPARATORS, "BETWEEN", "IN")


class TreeBuilder:
    """The rules that PartiQL's grammar has too."""

    either = staticmethod(partial(node, "OR"))
    both = staticmethod(partial(node, "AND"))
    parenthesised = staticmethod(partial(node, PARENTHESES))

    def infix(self, left: Tree, operator: str, right: Tree) -> Node:
        return node(str(operator), left, right)


class _ClassicBuilder(TreeBuilder):
    negated = staticmethod(partial(node, "NOT"))
    between = staticmethod(partial(node, "BETWEEN"))
    among = staticmethod(partial(node, "IN"))

    def call(self, name: str, *arguments: Tree) -> Node:
        return Node(str(name), arguments)

    def placeholder(self, mark: str) -> Placeholder:
        return Placeholder(str(mark))

    def path(self, *steps: Any) -> At:
        for token in steps:
            if token.type == "INDEX" and int(token[:11]) > MAX_INDEX:
                raise out_of_range(token)
        return At(tuple(int(token) if token.type == "INDEX" else str(token) for token in steps))

    def assignment(self, target: At, _equals: str, value: Tree) -> tuple[Tree, ...]:
        return target, value

    def removal(self, *operands: Tree) -> tuple[Tree, ...]:
        return operands

    addition = removal

    def clause(self, verb: str, *changes: tuple[Tree, ...]) -> list[Node]:
        return [Node(verb.upper(), operands) for operands in changes]

    def update(self, *clauses: list[Node]) -> tuple[Node, ...]:
        verbs = [clause[0].operator for clause in clauses]
        if repeated := [verb for verb in verbs if verbs.count(verb) > 1]:
            problem = f'The "{repeated[0]}" section can only be used once in an update expression;'
            raise BadExpression("update.clause-once", problem)
        return tuple(change for clause in clauses for change in clause)


_GRAMMAR = Grammar("expressions/classic.lark", ["condition", "update"], _ClassicBuilder())


@lru_cache(maxsize=512)
def parse_condition(text: str) -> Node:
    tree: Tree = _GRAMMAR.parse_expression("condition", text, "condition.syntax")
    tests = [tree, *(operand for one in nodes(tree) if one.operator in CONNECTIVES for operand in one.operands)]
    operands = [part for one in nodes(tree) if one.operator not in (*CONNECTIVES, PARENTHESES) for part in one.operands]
    if not all(map(operator_of, tests)) or any(operator_of(one) in _NO_OPERANDS for one in operands):
        raise BadExpression("condition.syntax", f'Syntax error; token: "<EOF>", near: "{text[-20:]}"')
    assert isinstance(tree, Node)
    _check_form("condition", tree)
    return tree


@lru_cache(maxsize=512)
def parse_update(text: str) -> tuple[Node, ...]:
    changes: tuple[Node, ...] = _GRAMMAR.parse_expression("update", text, "update.syntax")
    for change in changes:
        _check_form("update", change)
    return changes


def operator_count(*trees: Tree) -> int:
    counted = (one for one in nodes(*trees) if one.operator != PARENTHESES)
    return sum(len(one.operands) - 1 if one.operator in ("AND", "OR") else 1 for one in counted)


def _check_form(language: str, tree: Node) -> None:
    """What must be known before anything recurses into the tree."""
    for one in nodes(tree):
        if one.operator == PARENTHESES and bare(one) is not one.operands[0]:
            raise BadExpression(f"{language}.parentheses", "The expression has redundant parentheses;")
    if language == "condition" and (count := operator_count(tree)) > MAX_OPERATORS:
        problem = f"The expression contains too many operators; operator count: {count}"
        raise BadExpression("condition.operator-count", problem)
    check_nesting(tree)


def check_nesting(tree: Tree) -> None:
    if depth(tree) > MAX_EXPRESSION_DEPTH:
        problem = f"dynacheck reads no expression of over {MAX_EXPRESSION_DEPTH} levels;"
        raise BadExpression("item.expression-nesting", problem)


def resolve(tree: Node, names: Mapping[str, str | None], values: Mapping[str, Value]) -> Node:
    return resolve_all([tree], names, values)[0]


def resolve_all(trees: Sequence[Node], names: Mapping[str, str | None], values: Mapping[str, Value]) -> list[Node]:
    """The uses of a placeholder share one constant, and so its canonical form."""
    constants = {mark: Constant(value) for mark, value in values.items()}
    return [_resolved(tree, names, constants) for tree in trees]


def _resolved(tree: Node, names: Mapping[str, str | None], values: Mapping[str, Constant]) -> Node:
    written = paths_in(tree)
    paths = dict(zip(written, resolve_paths(written, names), strict=True))

    def looked_up(leaf: Tree) -> Tree:
        if not isinstance(leaf, Placeholder):
            return At(paths[leaf.path]) if isinstance(leaf, At) else leaf
        if leaf.name not in values:
            problem = f"An expression attribute value used in expression is not defined; attribute value: {leaf.name}"
            raise BadExpression("item.placeholder-undefined", problem, "value")
        return values[leaf.name]

    return with_leaves(tree, looked_up)
