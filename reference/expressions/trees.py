"""Conditions and updates as trees. The classic expressions and PartiQL both parse into these.

An update is a sequence of changes. Each is a node whose operator is a verb, and whose first operand is its target.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..documents import Path
from ..items.values import Value, canonical, distinct

PARENTHESES = "()"
CONNECTIVES = ("OR", "AND", "NOT")  # from the loosest to the tightest
ORDERINGS = ("<", "<=", ">", ">=")
COMPARATORS = ("=", "<>", *ORDERINGS)
TESTING_FUNCTIONS = ("attribute_exists", "attribute_not_exists", "attribute_type", "begins_with", "contains")
UPDATING_FUNCTIONS = ("if_not_exists", "list_append")
VERBS = ("SET", "REMOVE", "ADD", "DELETE")


@dataclass(frozen=True)
class At:
    """Whatever the item has at this path."""

    path: Path


@dataclass(frozen=True)
class Constant:
    value: Value  # as it is spelled

    @cached_property
    def canonical(self) -> Value:
        return canonical(self.value)


@dataclass(frozen=True)
class Placeholder:
    """A constant that is yet to be looked up."""

    name: str


@dataclass(frozen=True)
class Node:
    operator: str  # or the name of a function
    operands: tuple["Tree", ...]

    @cached_property
    def descendants(self) -> list["Tree"]:
        """Parents first, from left to right. It takes any depth."""
        found, pending = list[Tree](), list(reversed(self.operands))
        while pending:
            found.append(tree := pending.pop())
            if isinstance(tree, Node):
                pending += reversed(tree.operands)
        return found


Tree = At | Constant | Placeholder | Node


def node(operator: str, *operands: Tree) -> Node:
    return Node(operator, operands)


def at(*path: str | int) -> At:
    return At(path)


def subtrees(*trees: Tree) -> list[Tree]:
    found: list[Tree] = []
    for tree in trees:
        found += [tree, *tree.descendants] if isinstance(tree, Node) else [tree]
    return found


def nodes(*trees: Tree) -> list[Node]:
    return [tree for tree in subtrees(*trees) if isinstance(tree, Node)]


def paths_in(*trees: Tree) -> list[Path]:
    return [tree.path for tree in subtrees(*trees) if isinstance(tree, At)]


def constants_in(*trees: Tree) -> list[Value]:
    return [tree.value for tree in subtrees(*trees) if isinstance(tree, Constant)]


def sum_over_constants(measure: Callable[[Value], int], *trees: Tree) -> int:
    """Every use counts, and each value is measured once."""
    uses = constants_in(*trees)
    measured = {id(value): measure(value) for value in distinct(uses)}
    return sum(measured[id(value)] for value in uses)


def depth(tree: Tree) -> int:
    levels, level = 0, [tree]
    while level:
        levels, level = levels + 1, [operand for one in level if isinstance(one, Node) for operand in one.operands]
    return levels


def bare(tree: Tree) -> Tree:
    """Without the parentheses round it."""
    while isinstance(tree, Node) and tree.operator == PARENTHESES:
        tree = tree.operands[0]
    return tree


def operator_of(tree: Tree) -> str:
    """Nothing for a leaf."""
    return inner.operator if isinstance(inner := bare(tree), Node) else ""


def target_of(change: Node) -> Path:
    target = change.operands[0]
    assert isinstance(target, At)
    return target.path


def with_leaves(tree: Node, change: Callable[[Tree], Tree]) -> Node:
    operands = (with_leaves(one, change) if isinstance(one, Node) else change(one) for one in tree.operands)
    return Node(tree.operator, tuple(operands))


def grouped(operator: str, *operands: Tree) -> Node:
    """A node that prints as it is meant: an operand that binds more loosely than its connective gets parentheses."""
    looser = CONNECTIVES[: CONNECTIVES.index(operator) + (operator != "NOT")] if operator in CONNECTIVES else ()
    needed = (node(PARENTHESES, one) if isinstance(one, Node) and one.operator in looser else one for one in operands)
    return node(operator, *needed)
