"""From a statement's text to its parts. Tests and changes become the trees of the classic expressions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ..apis import MAX_DEPTH
from ..documents import Path
from ..expressions.parse import TreeBuilder, check_nesting
from ..expressions.syntax import BadExpression, lexer_for, parser_for
from ..expressions.trees import At, Constant, Node, Placeholder, Tree, node, operator_of
from ..items.values import Value, descend, unwrap
from .tokens import MALFORMED, OPEN, check_tokens, spelling_in, syntax_error

MAX_STATEMENT_LENGTH = 8192


@dataclass(frozen=True)
class Statement:
    """A placeholder in its trees is named by the offset of its question mark."""

    verb: str
    table: str
    index: str | None = None
    paths: tuple[Path, ...] | None = None  # None selects the whole item
    item: tuple[tuple[str, Tree], ...] = ()
    changes: tuple[Node, ...] = ()
    where: Node | None = None
    returning: str | None = None  # such as "ALL OLD"
    parameters: tuple[str, ...] = ()
    spelling: frozenset[str] = frozenset()
    is_settled: bool = True


def _text(token: Any) -> str:
    """Of a name or a string."""
    return {"QUOTED": token[1:-1], "STRING": token[1:-1].replace("''", "'")}.get(token.type, str(token))


def _literal(tree: Tree) -> Value:
    if isinstance(tree, Placeholder):
        raise BadExpression("statement.parameter-nested", "Unsupported data type: Parameter")
    if not isinstance(tree, Constant):
        rule = OPEN if operator_of(tree) == "MISSING" else "statement.literal-tuple"
        raise BadExpression(rule, "Unsupported data type: Id", "no-literal")
    return tree.value


def _container(value: Value) -> Constant:
    if any(level > MAX_DEPTH for *_, level in descend({"v": value})):
        raise BadExpression("statement.literal-depth", "Nesting Levels have exceeded supported limits")
    return Constant(value)


class _Builder(TreeBuilder):
    def statement(self, children: list[Any]) -> Statement:
        return children[0]

    def select(self, children: list[Any]) -> Statement:
        paths, source, where = children
        return Statement("SELECT", *source, paths=paths, where=where)

    def insert(self, children: list[Any]) -> Statement:
        for _, value in children[1]:
            if not isinstance(value, Placeholder):
                _literal(value)
        return Statement("INSERT", *children[0], item=tuple(children[1]))

    def update(self, children: list[Any]) -> Statement:
        source, changes, where, returning = children
        return Statement("UPDATE", *source, changes=changes, where=where, returning=returning)

    def delete(self, children: list[Any]) -> Statement:
        source, where, returning = children
        return Statement("DELETE", *source, where=where, returning=returning)

    def exists(self, children: list[Statement]) -> Statement:
        return replace(children[0], verb="EXISTS", is_settled=children[0].paths is None)

    def selection(self, children: list[Any]) -> tuple[Path, ...] | None:
        return tuple(one.path for one in children) if isinstance(children[0], At) else None

    def source(self, children: list[Any]) -> tuple[str, str | None]:
        return _text(children[0]), children[1] and _text(children[1])

    def returning(self, children: list[str]) -> str:
        words = " ".join(children[:2]).upper()
        if not re.fullmatch("(ALL|MODIFIED) (OLD|NEW)", words):
            raise BadExpression(OPEN, MALFORMED)
        return words

    def clauses(self, children: list[list[Node]]) -> tuple[Node, ...]:
        return tuple(change for clause in children for change in clause)

    def clause(self, children: list[Node]) -> list[Node]:
        return children

    def removal(self, children: list[Tree]) -> list[Node]:
        return [node("REMOVE", *children)]

    def assignment(self, children: list[Any]) -> Node:
        target, _, value = children
        if not isinstance(value, Node) or value.operator not in ("set_add", "set_delete") or len(value.operands) != 2:
            return node("SET", target, value)
        if value.operands[0] != target:
            problem = f"The first argument to {value.operator.upper()} must equal the assignment value"
            raise BadExpression("statement.set-refused", problem, "other-set")
        return node("ADD" if value.operator == "set_add" else "DELETE", *value.operands)

    def negated(self, children: list[Tree]) -> Node:
        return node("NOT", children[1])

    def comparison(self, children: list[Any]) -> Node:
        left, operator, right = children
        return node("<>" if operator == "!=" else operator.lower(), left, right)

    def between(self, children: list[Any]) -> Node:
        return _unless(children[1], node("BETWEEN", children[0], *children[2:]))

    def among(self, children: list[Any]) -> Node:
        return _unless(children[1], node("IN", children[0], *children[2]))

    square_list = round_list = clause

    def is_test(self, children: list[Any]) -> Node:
        subject, negation, word = children
        if word.type == "NULL":
            return _unless(negation, node("attribute_type", subject, Constant({"S": "NULL"})))
        return node("attribute_exists" if negation else "attribute_not_exists", subject)

    def call(self, children: list[Any]) -> Node:
        return node(children[0].lower(), *children[1:])

    def path(self, children: list[Any]) -> At:
        if any(token.type == "NUMBER" and not re.fullmatch("[0-9]{1,9}", token) for token in children):
            raise BadExpression(OPEN, MALFORMED)
        return At(tuple(int(token) if token.type == "NUMBER" else _text(token) for token in children))

    def parameter(self, children: list[Any]) -> Placeholder:
        return Placeholder(str(children[0].start_pos))

    def string(self, children: list[Any]) -> Constant:
        return Constant({"S": _text(children[0])})

    def number(self, children: list[Any]) -> Constant:
        text = "".join(filter(None, children))
        if re.fullmatch(r"-0?(\.0+([eE].*)?|[eE].*)", text):
            raise BadExpression("statement.literal-negative-zero", "Negative zero decimal is not supported")
        return Constant({"N": text})

    def word(self, children: list[Any]) -> Tree:
        kind = children[0].type
        if kind == "MISSING":
            return node("MISSING")
        return Constant({"NULL": True} if kind == "NULL" else {"BOOL": kind == "TRUE"})

    def list_literal(self, children: Sequence[Tree]) -> Constant:
        return _container({"L": [_literal(child) for child in children]})

    def bag(self, children: Sequence[Tree]) -> Constant:
        members = [unwrap(child.value) if isinstance(child, Constant) else ("", None) for child in children]
        if not members:
            raise BadExpression("statement.literal-set", "Empty bags are not supported", "empty")
        if {kind for kind, _ in members} not in ({"S"}, {"N"}):
            problem = "Unsupported data type in Bag. DynamoDB only supports either numbers or strings in bags"
            is_parameter = any(isinstance(child, Placeholder) for child in children)
            raise BadExpression(
                "statement.parameter-nested" if is_parameter else "statement.literal-set", problem, "in-bag"
            )
        return Constant({f"{members[0][0]}S": [text for _, text in members]})

    def members(self, children: Sequence[Any]) -> Sequence[tuple[str, Tree]]:
        names = [_text(name) for name in children[::2]]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise BadExpression("statement.literal-tuple", f"Duplicate keys in tuple. Key: {repeated}")
        return [*zip(names, children[1::2], strict=True)]

    def tuple_literal(self, children: Sequence[Any]) -> Constant:
        return _container({"M": {name: _literal(value) for name, value in children[0]}})


def _unless(negation: object, test: Node) -> Node:
    return node("NOT", test) if negation else test


_GRAMMAR, _BUILDER = ("partiql/statement", ("statement",)), _Builder()


@lru_cache(maxsize=512)
def parse(text: str) -> Statement:
    """Raises BadExpression, under the rule OPEN if no record says that AWS refuses the text."""
    from lark import UnexpectedToken

    tokens = list(lexer_for(*_GRAMMAR).lex(text))
    if not text.strip():
        raise BadExpression("statement.syntax", "The statement was empty.", "blank")
    parser = parser_for(*_GRAMMAR, _BUILDER).parse_interactive("", start="statement")  # spares lexing it again
    try:
        for token in tokens:
            parser.feed_token(token)
        statement: Statement = parser.feed_eof()
    except UnexpectedToken as error:
        raise syntax_error(tokens, error.token, error.expected) from None
    for tree in (*statement.changes, *filter(None, [statement.where])):
        check_nesting(tree)
    return replace(
        statement,
        parameters=tuple(str(token.start_pos) for token in tokens if token.type == "PARAMETER"),
        spelling=spelling_in(text, tokens),
        is_settled=check_tokens(tokens) and statement.is_settled,
    )
