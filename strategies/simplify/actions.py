"""Simpler actions: with fewer options, a plainer spelling, and smaller conditions and changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...reference.actions import Action, Get, Put, Update, changes_of
from ...reference.expressions.trees import (
    CONNECTIVES,
    ORDERINGS,
    PARENTHESES,
    VERBS,
    At,
    Constant,
    Node,
    Tree,
    at,
    node,
    paths_in,
    with_leaves,
)
from .containers import smaller, with_one_changed
from .selections import simpler_options
from .values import plainer_items, smaller_items

# For each operator, the plainer ones to try in its place.
_PLAINER_OPERATORS = {
    "<>": ["="],
    "IN": ["="],
    "BETWEEN": [">=", "<="],
    "-": ["+"],
    "ADD": ["SET"],
    **dict.fromkeys(ORDERINGS[1:], ("<",)),
}


def simpler_actions(action: Action) -> Iterator[Action]:
    for name in ("condition", "returns", "returns_on_failure"):
        yield replace(action, **{name: None})
    yield replace(action, spelling=frozenset())
    yield from (replace(action, spelling=action.spelling - {word}) for word in sorted(action.spelling))
    key = {name: action.attributes[name] for name, _ in action.table.definition.key if name in action.attributes}
    if isinstance(action, Get):
        yield from (replace(action, options=options) for options in simpler_options(action.options))
    elif not isinstance(action, Put) and action.needs == "nothing":
        yield Put(action.table, key, condition=action.condition, spelling=action.spelling)
    if isinstance(action, Update):
        yield replace(action, changes=(node("SET", at("v"), Constant({"S": "a"})),))
        yield from (replace(action, changes=tuple(fewer)) for fewer in smaller(list(action.changes)) if fewer)
        yield from (
            replace(action, changes=tuple(own)) for own in with_one_changed(list(action.changes), _simpler_changes)
        )
    if action.condition:
        plainest = [
            node(test, at(name)) for test in ("attribute_exists", "attribute_not_exists") for name in list(key)[:1]
        ]
        yield from (replace(action, condition=tree) for tree in _simpler_tests(action.condition, plainest))


def _simpler_changes(change: Node) -> Iterator[Node]:
    yield from (tree for tree in _simpler_trees(change) if isinstance(tree, Node) and tree.operator in VERBS)
    yield node("SET", change.operands[0], Constant({"S": "a"}))


def _simpler_tests(tree: Node, plainest: list[Node]) -> Iterator[Node]:
    if tree in plainest:
        return
    is_compound = tree.operator in (*CONNECTIVES, PARENTHESES)
    if is_compound:
        yield from (one for one in tree.operands if isinstance(one, Node))
    yield from plainest
    if not is_compound:
        yield from (
            node("attribute_exists", At(path)) for path in paths_in(tree)[:2] if tree.operator != "attribute_exists"
        )
        yield from (one for one in _simpler_trees(tree) if isinstance(one, Node))
        return
    yield from (Node(tree.operator, tuple(fewer)) for fewer in smaller(list(tree.operands)) if fewer[1:])
    for operands in with_one_changed(
        list(tree.operands), lambda one: _simpler_tests(one, plainest) if isinstance(one, Node) else iter(())
    ):
        yield Node(tree.operator, tuple(operands))
    yield from (Node(tree.operator, tuple(own)) for own in with_one_changed(list(tree.operands), _operands_of))


def _operands_of(tree: Tree) -> Iterator[Tree]:
    return iter(tree.operands if isinstance(tree, Node) and len(tree.operands) == 1 else ())


def _simpler_trees(tree: Tree) -> Iterator[Tree]:
    """Simpler trees to try in place of a test, a change or an operand."""
    if isinstance(tree, At):
        yield At(tree.path[:-1]) if tree.path[1:] else at("v")
        if isinstance(tree.path[-1], int):
            yield At((*tree.path[:-1], 0))
    elif isinstance(tree, Constant):
        yield from (
            Constant(one["v"])
            for simpler in (smaller_items, plainer_items)
            for one in simpler({"v": tree.value})
            if one
        )
    elif isinstance(tree, Node):
        first, *rest = tree.operands
        if tree.operator not in VERBS:
            yield from tree.operands
        yield from (
            node(plainer, first, other)
            for plainer in _PLAINER_OPERATORS.get(tree.operator, ())
            for other in rest[:1] + rest[1:][-1:]
        )
        yield from (node("IN", first, *fewer) for fewer in smaller(rest) if fewer and tree.operator == "IN")
        yield from (Node(tree.operator, tuple(own)) for own in with_one_changed(list(tree.operands), _simpler_trees))


def with_each_leaf(change: Callable[[Tree], Tree], action: Action) -> Action:
    """In its condition and in its changes."""
    action = replace(action, condition=action.condition and with_leaves(action.condition, change))
    changes = tuple(with_leaves(one, change) for one in changes_of(action))
    return replace(action, changes=changes) if isinstance(action, Update) else action


def with_step(old: str, new: str, leaf: Tree) -> Tree:
    return At(tuple(new if step == old else step for step in leaf.path)) if isinstance(leaf, At) else leaf
