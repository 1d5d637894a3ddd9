"""Texts with fewer kinds of character. A character goes from all at once, so texts that are alike stay alike."""

from collections.abc import Callable, Iterator
from functools import partial

from ...reference.actions import trees_of
from ...reference.documents import Json, is_array, is_object, walk
from ...reference.expressions.trees import Constant, Tree, constants_in
from ..scenario import Scenario
from .actions import with_each_leaf
from .containers import smaller
from .draft import Draft, Edit
from .values import PLAIN_WORD


def of_characters(draft: Draft) -> Iterator[Edit]:
    constants = [constants_in(*trees_of(action)) for action in draft.actions]
    texts = dict.fromkeys(node for path, node in walk([draft.items, constants]) if _is_text(path, node))
    odd = [text for text in texts if not PLAIN_WORD.fullmatch(text)]
    if len(odd) > 1:  # one alone is cut where it stands
        characters = sorted(set[str]().union(*odd))
        yield from (partial(_with_only, draft, set(fewer), set(odd)) for fewer in smaller(characters))


def _is_text(path: tuple[str | int, ...], node: Json) -> bool:
    return isinstance(node, str) and (path[-1] == "S" or path[-2] == "SS")


def _with_only(draft: Draft, characters: set[str], odd: set[str]) -> Scenario:
    def cut(text: str) -> str:
        gone = dict.fromkeys(map(ord, set(text) - characters))
        return text.translate(gone) or "a" if text in odd else text

    def in_leaf(leaf: Tree) -> Tree:
        return Constant(_changed(cut, leaf.value)) if isinstance(leaf, Constant) else leaf

    return draft.with_items(lambda _, item: _changed(cut, item), partial(with_each_leaf, in_leaf))


def _changed(change: Callable[[str], str], node: Json, name: str = "") -> Json:
    if is_object(node):
        return {own: _changed(change, child, own) for own, child in node.items()}
    if is_array(node):
        return [_changed(change, child, name) for child in node]
    return change(node) if name in ("S", "SS") and isinstance(node, str) else node
