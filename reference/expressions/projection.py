"""ProjectionExpression: its tree, its checks, and what it selects from an item."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..documents import Path
from ..items.values import Item, Value
from .grammar import Grammar
from .syntax import check_clashes, out_of_range, path_text, resolve_paths

MAX_KNOWN_INDEX = 999  # on record as passing; the records refuse an index of 14 digits

Projection = tuple[Path, ...]  # as written, with its placeholders

_GRAMMAR = Grammar("expressions/projection.lark", ["projection"], builder=None)


@lru_cache(maxsize=256)
def parse(expression: str) -> Projection:
    tree = _GRAMMAR.parse_expression("projection", expression, "get.projection-syntax")
    return tuple(tuple(map(_step, path.children)) for path in tree.children)


def _step(token: Any) -> str | int:
    if token.type == "NAME":
        return str(token)
    if len(token.lstrip("0")) >= 14:
        raise out_of_range(token)
    return int(token)


def render(projection: Iterable[Path], separator: str = ", ") -> str:
    return separator.join(map(path_text, projection))


def resolve(projection: Projection, names: Mapping[str, str | None]) -> list[Path]:
    check_clashes(paths := resolve_paths(projection, names))
    return paths


def project(item: Item, paths: Sequence[Path] | None) -> Item:
    return item if paths is None else (_select({"M": item}, paths) or {"M": {}})["M"]


def _select(value: Value, paths: Iterable[Path]) -> Value | None:
    """None where the paths lead nowhere: a dead end leaves not even an empty parent."""
    branches: dict[str | int, list[Path]] = {}
    for path in paths:
        if not path:
            return value
        branches.setdefault(path[0], []).append(path[1:])
    children = value["M"].items() if "M" in value else enumerate(value.get("L", ()))
    chosen = {step: kept for step, child in children if step in branches and (kept := _select(child, branches[step]))}
    if not chosen:
        return None
    return {"M": chosen} if "M" in value else {"L": list(chosen.values())}
