"""Simpler actions: with fewer options, a plainer spelling, and smaller conditions and changes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from ...reference.actions import Action, Get, Put, ReadOptions, Update
from ...reference.documents import Json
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
from ...reference.items.values import Value
from .containers import smaller, with_one_changed
from .selections import redirected, selecting_others, simpler_options
from .values import plainer_items, smaller_items

_FEW_OPERANDS = 4  # of more, halving finds the one that matters sooner than trying each alone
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


def _simpler_tests(tree: Tree, plainest: list[Node]) -> Iterator[Node]:
    if tree in plainest or not isinstance(tree, Node):
        return
    if tree.operator not in (*CONNECTIVES, PARENTHESES):
        yield from plainest
        if tree.operator != "attribute_exists":
            yield from (node("attribute_exists", At(path)) for path in paths_in(tree)[:2])
        yield from (one for one in _simpler_trees(tree) if isinstance(one, Node))
        return
    operands = list(tree.operands)
    alone = [one for one in operands if isinstance(one, Node)] + plainest
    fewer = [Node(tree.operator, tuple(own)) for own in smaller(operands) if own[1:]]
    yield from fewer + alone if len(operands) > _FEW_OPERANDS else alone + fewer
    for simpler in (partial(_simpler_tests, plainest=plainest), _operands_of):
        yield from (Node(tree.operator, tuple(own)) for own in with_one_changed(operands, simpler))


def _operands_of(tree: Tree) -> Iterator[Tree]:
    return iter(tree.operands if isinstance(tree, Node) and len(tree.operands) == 1 else ())


def _simpler_trees(tree: Tree) -> Iterator[Tree]:
    """Simpler trees to try in place of a test, a change or an operand."""
    if isinstance(tree, At):
        if tree.path[2:]:
            yield At(tree.path[:1])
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


def with_constants(change: Callable[[Value], Value], action: Action) -> Action:
    return _with_leaves(lambda leaf: Constant(change(leaf.value)) if isinstance(leaf, Constant) else leaf, action)


def with_steps(steps: Mapping[Json, Json], action: Action) -> Action:
    """With other names and indexes in its paths."""
    action = with_options(lambda options: selecting_others(steps, options), action)
    return _with_leaves(lambda leaf: At(redirected(steps, leaf.path)) if isinstance(leaf, At) else leaf, action)


def with_options(change: Callable[[ReadOptions], ReadOptions], action: Action) -> Action:
    return replace(action, options=change(action.options)) if isinstance(action, Get) else action


def _with_leaves(change: Callable[[Tree], Tree], action: Action) -> Action:
    """In its condition and in its changes."""
    if isinstance(action, Update):
        action = replace(action, changes=tuple(with_leaves(one, change) for one in action.changes))
    return replace(action, condition=with_leaves(action.condition, change)) if action.condition else action
