"""ProjectionExpression: its tree, its checks, and what it selects from an item."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from ..apis import MAX_DEPTH
from ..documents import Path
from ..items.sizes import utf8_length
from ..items.values import Item, Value

MAX_EXPRESSION_BYTES = 4096
MAX_KNOWN_INDEX = 999  # on record as passing; the records refuse an index of 14 digits
_FILES = files("dynacheck.reference.expressions")
RESERVED_WORDS = frozenset(_FILES.joinpath("reserved-words.txt").read_text().split())
PLACEHOLDER = re.compile(r"#[A-Za-z0-9_]+")

Projection = tuple[Path, ...]  # as written, with its placeholders


class BadProjection(ValueError):
    def __init__(self, rule: str, problem: str, kind: str = "") -> None:
        super().__init__(f"Invalid ProjectionExpression: {problem}")
        self.rule, self.kind = rule, kind


@cache
def _parser() -> Any:
    from lark import Lark  # slow to import

    grammar = _FILES.joinpath("projection.lark").read_text()
    return Lark(grammar, start=["projection", "stray"], parser="lalr", lexer="basic")


@lru_cache(maxsize=256)
def parse(expression: str) -> Projection:
    from lark import UnexpectedToken

    if not expression:
        raise BadProjection("get.projection-empty", "The expression can not be empty;")
    if utf8_length(expression) > MAX_EXPRESSION_BYTES:
        raise BadProjection("get.projection-size", "Expression size has exceeded the maximum allowed size;")
    try:
        tree = _parser().parse(expression, start="projection")
    except UnexpectedToken as error:
        raise _syntax_error(expression, error.token) from None
    return tuple(tuple(map(_step, path.children)) for path in tree.children)


def _step(token: Any) -> str | int:
    if token.type == "NAME":
        return str(token)
    if len(token.lstrip("0")) >= 14:
        problem = f"List index is not within the allowable range; index: [{token}]"
        raise BadProjection("get.projection-index-range", problem)
    return int(token)


def _syntax_error(expression: str, token: Any) -> BadProjection:
    """AWS quotes the token with its two neighbours."""
    tokens = list(_parser().lex(expression))
    at_end = token.type == "$END"
    position = len(tokens) if at_end else [found.start_pos for found in tokens].index(token.start_pos)
    around = tokens[max(position - 1, 0) : position + 2]
    near = expression[around[0].start_pos : around[-1].end_pos] if around else expression
    return BadProjection(
        "get.projection-syntax", f'Syntax error; token: "{"<EOF>" if at_end else token}", near: "{near}"'
    )


def render(projection: Iterable[Path], separator: str = ", ") -> str:
    steps = ([f"[{step}]" if isinstance(step, int) else f".{step}" for step in path] for path in projection)
    return separator.join("".join(path)[1:] for path in steps)


def resolve(projection: Projection, names: Mapping[str, str | None]) -> list[Path]:
    """The paths with their placeholders replaced. Checks run in AWS's order."""
    for path in projection:
        for level, step in enumerate(path):
            if isinstance(step, str) and step.upper() in RESERVED_WORDS:
                problem = f"Attribute name is a reserved keyword; reserved keyword: {step}"
                raise BadProjection("get.projection-reserved", problem, "nested" if level else "")
    paths = [tuple(_resolve(step, names) for step in path) for path in projection]
    for path in paths:
        if len(path) > MAX_DEPTH:
            problem = f"The document path has too many nesting levels; nesting levels: {len(path)}"
            raise BadProjection("get.projection-depth", problem)
    _check_clashes(paths)
    return paths


def _resolve(step: str | int, names: Mapping[str, str | None]) -> str | int:
    if isinstance(step, int) or not step.startswith("#"):
        return step
    if step not in names:
        problem = f"An expression attribute name used in the document path is not defined; attribute name: {step}"
        raise BadProjection("get.names-undefined", problem)
    return names[step] or ""


def _check_clashes(paths: Sequence[Path]) -> None:
    ends: dict[Path, Path] = {}
    through: dict[Path, Path] = {}  # for each proper prefix, the first path that passes through it
    conflict: BadProjection | None = None
    for path in paths:
        prefixes = [path[:length] for length in range(1, len(path))]
        other = through.get(path) or next((prefix for prefix in [*prefixes, path] if prefix in ends), None)
        if other:
            raise _clash("overlap", other, path, "same-path" if other == path else "prefix")
        for prefix in prefixes:
            other = through.setdefault(prefix, path)
            if type(other[len(prefix)]) is not type(path[len(prefix)]):
                conflict = conflict or _clash("conflict", other, path)
        ends[path] = path
    if conflict:
        raise conflict


def _clash(verb: str, first: Path, second: Path, kind: str = "") -> BadProjection:
    one, two = (", ".join(f"[{s}]" if isinstance(s, int) else s for s in path) for path in (first, second))
    problem = f"Two document paths {verb} with each other; must remove or rewrite one of these paths; "
    return BadProjection(f"get.projection-{verb}", f"{problem}path one: [{one}], path two: [{two}]", kind)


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
