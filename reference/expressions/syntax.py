"""What the three kinds of expression have in common: their size, their syntax errors, and their paths."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from ..apis import MAX_DEPTH
from ..documents import Path
from ..items.sizes import utf8_length

MAX_EXPRESSION_BYTES = 4096
MAX_PLACEHOLDER_BYTES = 255
PLACEHOLDER = re.compile(r"#[A-Za-z0-9_]+")

_FILES = files("dynacheck.reference.expressions")
RESERVED_WORDS = frozenset(_FILES.joinpath("reserved-words.txt").read_text().split())


class BadExpression(ValueError):
    def __init__(self, rule: str, problem: str, kind: str = "") -> None:
        super().__init__(problem)
        self.rule, self.kind = rule, kind


@cache
def parser_for(grammar: str, starts: tuple[str, ...], builder: object) -> Any:
    """`builder` has a method for each rule of the grammar, or is None."""
    return _lark(grammar, starts, parser="lalr", transformer=builder)


@cache
def lexer_for(grammar: str, starts: tuple[str, ...]) -> Any:
    """A parser can lex too, but builds its lexer anew for each text."""
    return _lark(grammar, starts, parser=None)


def _lark(grammar: str, starts: tuple[str, ...], **options: Any) -> Any:
    from lark import Lark  # slow to import

    text = files("dynacheck.reference").joinpath(f"{grammar}.lark").read_text()
    return Lark(text, start=[*starts, "stray"], lexer="basic", g_regex_flags=re.ASCII, **options)


def parse_with(grammar: str, starts: tuple[str, ...], builder: object, start: str, text: str, rule: str) -> Any:
    """`rule` is the one that a syntax error breaks."""
    from lark import UnexpectedToken

    if not text:
        raise BadExpression("item.expression-empty", "The expression can not be empty;")
    if utf8_length(text) > MAX_EXPRESSION_BYTES:
        raise BadExpression("item.expression-size", "Expression size has exceeded the maximum allowed size;")
    try:
        return parser_for(grammar, starts, builder).parse(text, start=start)
    except UnexpectedToken as error:
        tokens = list(lexer_for(grammar, starts).lex(text))
        raise BadExpression(rule, _syntax_error(text, tokens, error.token)) from None


def _syntax_error(text: str, tokens: list[Any], token: Any) -> str:
    """AWS quotes the token with its two neighbours."""
    at_end = token.type == "$END"
    position = len(tokens) if at_end else [found.start_pos for found in tokens].index(token.start_pos)
    around = tokens[max(position - 1, 0) : position + 2]
    near = text[around[0].start_pos : around[-1].end_pos] if around else text
    return f'Syntax error; token: "{"<EOF>" if at_end else token}", near: "{near}"'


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
