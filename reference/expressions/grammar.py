"""Between Lark and the three grammars. Lark is slow to import, so that waits for the first text."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any

from ..items.sizes import utf8_length
from .syntax import BadExpression

MAX_EXPRESSION_BYTES = 4096


class Grammar:
    """`builder` has a method for each rule, which gets that rule's children as its arguments."""

    def __init__(self, file: str, starts: Sequence[str], builder: object) -> None:
        self._file, self._starts, self._builder = file, [*starts, "stray"], builder

    @cached_property
    def parser(self) -> Any:
        return self._lark(parser="lalr", transformer=_Spreading(self._builder))

    @cached_property
    def lexer(self) -> Any:
        """A parser can lex too, but builds its lexer anew for each text."""
        return self._lark(parser=None)

    def _lark(self, **options: Any) -> Any:
        from lark import Lark

        text = files("dynacheck.reference").joinpath(self._file).read_text()
        return Lark(text, start=self._starts, lexer="basic", g_regex_flags=re.ASCII, **options)

    def parse_expression(self, start: str, text: str, rule: str) -> Any:
        """`rule` is the one that a syntax error breaks."""
        from lark import UnexpectedToken

        if not text:
            raise BadExpression("item.expression-empty", "The expression can not be empty;")
        if utf8_length(text) > MAX_EXPRESSION_BYTES:
            raise BadExpression("item.expression-size", "Expression size has exceeded the maximum allowed size;")
        try:
            return self.parser.parse(text, start=start)
        except UnexpectedToken as error:
            raise BadExpression(rule, _syntax_error(text, list(self.lexer.lex(text)), error.token)) from None


class _Spreading:
    """Lark passes a rule's children as one list."""

    def __init__(self, builder: object) -> None:
        self._builder = builder

    def __getattr__(self, rule: str) -> Callable[[list[Any]], Any]:
        method = getattr(self._builder, rule)
        return lambda children: method(*children)


def place_of(token: Any, tokens: Sequence[Any]) -> int:
    return len(tokens) if token.type == "$END" else [one.start_pos for one in tokens].index(token.start_pos)


def _syntax_error(text: str, tokens: list[Any], token: Any) -> str:
    """AWS quotes the token with its two neighbours."""
    at = place_of(token, tokens)
    around = tokens[max(at - 1, 0) : at + 2]
    near = text[around[0].start_pos : around[-1].end_pos] if around else text
    return f'Syntax error; token: "{"<EOF>" if at == len(tokens) else token}", near: "{near}"'
