"""From a statement's text to its parts. Tests and changes become the trees of the classic expressions."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ..apis import MAX_DEPTH
from ..documents import Path
from ..expressions.grammar import Grammar
from ..expressions.parse import TreeBuilder, check_nesting
from ..expressions.syntax import BadExpression
from ..expressions.trees import At, Constant, Node, Placeholder, Tree, node, operator_of
from ..items.values import Value, descend, unwrap
from .tokens import MALFORMED, OPEN, check_tokens, spelling_in, syntax_error

MAX_STATEMENT_LENGTH = 8192
RETURN_VALUES = {
    "ALL OLD": "ALL_OLD",
    "ALL NEW": "ALL_NEW",
    "MODIFIED OLD": "UPDATED_OLD",
    "MODIFIED NEW": "UPDATED_NEW",
}

_Source = tuple[str, str | None]  # a table, and perhaps its index
_Members = tuple[tuple[str, Tree], ...]


@dataclass(frozen=True)
class Statement:
    """A placeholder in its trees is named by the offset of its question mark."""

    verb: str
    table: str
    index: str | None = None
    paths: tuple[Path, ...] | None = None  # None selects the whole item
    item: _Members = ()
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
    def statement(self, statement: Statement, _semicolon: str = "") -> Statement:
        return statement

    def select(self, paths: tuple[Path, ...] | None, source: _Source, where: Node | None) -> Statement:
        return Statement("SELECT", *source, paths=paths, where=where)

    def insert(self, source: _Source, members: _Members) -> Statement:
        for _, value in members:
            if not isinstance(value, Placeholder):
                _literal(value)
        return Statement("INSERT", *source, item=members)

    def update(self, source: _Source, changes: tuple[Node, ...], where: Node | None, words: str | None) -> Statement:
        return Statement("UPDATE", *source, changes=changes, where=where, returning=words)

    def delete(self, source: _Source, where: Node | None, words: str | None) -> Statement:
        return Statement("DELETE", *source, where=where, returning=words)

    def exists(self, select: Statement) -> Statement:
        return replace(select, verb="EXISTS", is_settled=select.paths is None)

    def selection(self, *chosen: Any) -> tuple[Path, ...] | None:
        return tuple(one.path for one in chosen) if isinstance(chosen[0], At) else None

    def source(self, table: str, index: str | None) -> _Source:
        return _text(table), index and _text(index)

    def returning(self, extent: str, age: str, _star: str) -> str:
        if (words := f"{extent} {age}".upper()) not in RETURN_VALUES:
            raise BadExpression(OPEN, MALFORMED)
        return words

    def clauses(self, *changes: Node) -> tuple[Node, ...]:
        return changes

    def removal(self, target: At) -> Node:
        return node("REMOVE", target)

    def assignment(self, target: At, _equals: str, value: Tree) -> Node:
        if not isinstance(value, Node) or value.operator not in ("set_add", "set_delete") or len(value.operands) != 2:
            return node("SET", target, value)
        if value.operands[0] != target:
            problem = f"The first argument to {value.operator.upper()} must equal the assignment value"
            raise BadExpression("statement.set-refused", problem, "other-set")
        return node("ADD" if value.operator == "set_add" else "DELETE", *value.operands)

    def negated(self, negation: str | None, test: Node) -> Node:
        return node("NOT", test) if negation else test

    def comparison(self, left: Tree, operator: str, right: Tree) -> Node:
        return node("<>" if operator == "!=" else operator.lower(), left, right)

    def between(self, subject: Tree, negation: str | None, low: Tree, high: Tree) -> Node:
        return self.negated(negation, node("BETWEEN", subject, low, high))

    def among(self, subject: Tree, negation: str | None, *members: Tree) -> Node:
        return self.negated(negation, node("IN", subject, *members))

    def is_test(self, subject: Tree, negation: str | None, word: Any) -> Node:
        if word.type == "NULL":
            return self.negated(negation, node("attribute_type", subject, Constant({"S": "NULL"})))
        return node("attribute_exists" if negation else "attribute_not_exists", subject)

    def call(self, name: str, *arguments: Tree) -> Node:
        return Node(name.lower(), arguments)

    def path(self, *steps: Any) -> At:
        if any(token.type == "NUMBER" and not re.fullmatch("[0-9]{1,9}", token) for token in steps):
            raise BadExpression(OPEN, MALFORMED)
        return At(tuple(int(token) if token.type == "NUMBER" else _text(token) for token in steps))

    def parameter(self, mark: Any) -> Placeholder:
        return Placeholder(str(mark.start_pos))

    def string(self, token: str) -> Constant:
        return Constant({"S": _text(token)})

    def number(self, minus: str | None, digits: str) -> Constant:
        text = f"-{digits}" if minus else str(digits)
        if re.fullmatch(r"-0?(\.0+([eE].*)?|[eE].*)", text):
            raise BadExpression("statement.literal-negative-zero", "Negative zero decimal is not supported")
        return Constant({"N": text})

    def word(self, token: Any) -> Tree:
        if token.type == "MISSING":
            return node("MISSING")
        return Constant({"NULL": True} if token.type == "NULL" else {"BOOL": token.type == "TRUE"})

    def list_literal(self, *elements: Tree) -> Constant:
        return _container({"L": list(map(_literal, elements))})

    def bag(self, *elements: Tree) -> Constant:
        members = [unwrap(one.value) if isinstance(one, Constant) else ("", None) for one in elements]
        if not members:
            raise BadExpression("statement.literal-set", "Empty bags are not supported", "empty")
        if {kind for kind, _ in members} not in ({"S"}, {"N"}):
            problem = "Unsupported data type in Bag. DynamoDB only supports either numbers or strings in bags"
            is_parameter = any(isinstance(one, Placeholder) for one in elements)
            rule = "statement.parameter-nested" if is_parameter else "statement.literal-set"
            raise BadExpression(rule, problem, "in-bag")
        return Constant({f"{members[0][0]}S": [text for _, text in members]})

    def members(self, *names_and_values: Any) -> _Members:
        names = [_text(name) for name in names_and_values[::2]]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise BadExpression("statement.literal-tuple", f"Duplicate keys in tuple. Key: {repeated}")
        return tuple(zip(names, names_and_values[1::2], strict=True))

    def tuple_literal(self, members: _Members) -> Constant:
        return _container({"M": {name: _literal(value) for name, value in members}})


_GRAMMAR = Grammar("partiql/statement.lark", ["statement"], _Builder())


@lru_cache(maxsize=512)
def parse(text: str) -> Statement:
    """Raises BadExpression, under the rule OPEN if no record says that AWS refuses the text."""
    from lark import UnexpectedToken

    tokens = list(_GRAMMAR.lexer.lex(text))
    if not text.strip():
        raise BadExpression("statement.syntax", "The statement was empty.", "blank")
    parser = _GRAMMAR.parser.parse_interactive("", start="statement")  # spares lexing it again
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
