"""What the three kinds of expression have in common: their errors, their names and their paths."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files

from ..apis import MAX_DEPTH
from ..documents import Path

MAX_PLACEHOLDER_BYTES = 255
PLACEHOLDER = re.compile(r"#[A-Za-z0-9_]+")

RESERVED_WORDS = frozenset(files("dynacheck.reference.expressions").joinpath("reserved-words.txt").read_text().split())


class BadExpression(ValueError):
    def __init__(self, rule: str, problem: str, kind: str = "") -> None:
        super().__init__(problem)
        self.rule, self.kind = rule, kind


def out_of_range(index: str) -> BadExpression:
    return BadExpression("item.path-index", f"List index is not within the allowable range; index: [{index}]")


def is_plain_name(name: str) -> bool:
    """Whether it can do without a placeholder."""
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,30}", name)) and name.upper() not in RESERVED_WORDS


def path_text(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def path_in_message(path: Path) -> str:
    return f"[{', '.join(f'[{step}]' if isinstance(step, int) else step for step in path)}]"


def resolve_paths(written: Sequence[Path], names: Mapping[str, str | None]) -> list[Path]:
    """With their placeholders replaced. Checks run in AWS's order."""
    for path in written:
        for level, step in enumerate(path):
            if isinstance(step, str) and step.upper() in RESERVED_WORDS:
                problem = f"Attribute name is a reserved keyword; reserved keyword: {step}"
                raise BadExpression("item.reserved-word", problem, "nested" if level else "")
    paths = [tuple(_resolve(step, names) for step in path) for path in written]
    for path in paths:
        if len(path) > MAX_DEPTH:
            problem = f"The document path has too many nesting levels; nesting levels: {len(path)}"
            raise BadExpression("item.path-depth", problem)
    return paths


def _resolve(step: str | int, names: Mapping[str, str | None]) -> str | int:
    if isinstance(step, int) or not step.startswith("#"):
        return step
    if step not in names:
        problem = f"An expression attribute name used in the document path is not defined; attribute name: {step}"
        raise BadExpression("item.placeholder-undefined", problem)
    return names[step] or ""


def check_clashes(paths: Sequence[Path]) -> None:
    ends: dict[Path, Path] = {}
    through: dict[Path, Path] = {}  # for each proper prefix, the first path that passes through it
    conflict: BadExpression | None = None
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


def _clash(verb: str, first: Path, second: Path, kind: str = "") -> BadExpression:
    problem = f"Two document paths {verb} with each other; must remove or rewrite one of these paths; "
    problem += f"path one: {path_in_message(first)}, path two: {path_in_message(second)}"
    return BadExpression(f"update.{verb}", problem, kind)
