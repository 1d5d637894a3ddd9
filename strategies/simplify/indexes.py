"""Lower list indexes. An index and its list have to shrink together, or the index would miss its element."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...reference.actions import Action, Get, trees_of
from ...reference.documents import Json, Path, is_array, is_object
from ...reference.expressions.projection import parse, render
from ...reference.expressions.trees import At, Tree, paths_in
from ..scenario import Scenario
from .actions import with_each_leaf
from .draft import Draft


def paths_of(action: Action) -> Iterator[Path]:
    """Those that its expressions and its selection name."""
    yield from paths_in(*trees_of(action))
    if isinstance(action, Get):
        yield from action.options.paths or ()


def with_low_indexes(draft: Draft) -> Scenario:
    """Every list keeps only the positions that some path names, and the paths count those from 0."""
    paths = (path for action in draft.actions for path in paths_of(action))
    used = sorted({step for path in paths for step in path if isinstance(step, int)})
    if used == list(range(len(used))):
        return draft.scenario
    return draft.with_items(lambda _, item: _keeping(used, item), partial(_renumbered, used))


def _keeping(used: list[int], node: Json) -> Json:
    if not is_object(node):
        return node
    if node.keys() == {"L"} and is_array(elements := node["L"]):
        return {"L": [_keeping(used, elements[index]) for index in used if index < len(elements)]}
    return {name: _keeping(used, child) for name, child in node.items()}


def _renumbered(used: list[int], action: Action) -> Action:
    def lower(path: Path) -> Path:
        return tuple(used.index(step) if isinstance(step, int) else step for step in path)

    def in_leaf(leaf: Tree) -> Tree:
        return At(lower(leaf.path)) if isinstance(leaf, At) else leaf

    if isinstance(action, Get) and action.options.expression and action.options.paths:
        expression = render(list(map(lower, parse(action.options.expression))))
        action = replace(action, options=replace(action.options, expression=expression))
    return with_each_leaf(in_leaf, action)
