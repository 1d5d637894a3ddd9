"""A statement as one of the classic actions."""

from collections.abc import Container, Sequence
from dataclasses import replace

from ..actions import Action, Check, Delete, Get, Put, ReadOptions, TableRef, Update
from ..expressions.render import Printer
from ..expressions.syntax import BadExpression
from ..expressions.trees import At, Constant, Node, Placeholder, Tree, bare, node, paths_in, with_leaves
from ..items.values import Item, Value
from .parse import RETURN_VALUES, Statement


def bound(statement: Statement, parameters: Sequence[Value]) -> Statement:
    """With a value for each question mark."""
    if len(parameters) < len(statement.parameters):
        raise BadExpression("statement.parameters", "Number of parameters in request and statement don't match.")
    values = dict(zip(statement.parameters, parameters, strict=False))

    def filled(leaf: Tree) -> Tree:
        return Constant(values[leaf.name]) if isinstance(leaf, Placeholder) else leaf

    return replace(
        statement,
        item=tuple((name, filled(value)) for name, value in statement.item),
        changes=tuple(with_leaves(change, filled) for change in statement.changes),
        where=statement.where and with_leaves(statement.where, filled),
    )


def action_of(statement: Statement, table: TableRef) -> Action:
    key, condition = _split(statement.where, table)
    match statement.verb:
        case "INSERT":
            item = {name: value.value for name, value in statement.item if isinstance(value, Constant)}
            action = Put(table, item, needs="absent")
        case "UPDATE":
            action = Update(table, key, statement.changes, needs="present")
        case "DELETE":
            action = Delete(table, key, needs="if-present")
        case "EXISTS":
            action = Check(table, key)
        case _:
            printer = Printer()
            expression = ", ".join(map(printer.path, statement.paths or ()))
            action = Get(table, key, ReadOptions(expression=expression or None, names=printer.names or None))
    returns = statement.returning and RETURN_VALUES[statement.returning]
    return replace(action, condition=condition, returns=returns, spelling=statement.spelling)


def _split(where: Node | None, table: TableRef) -> tuple[Item, Node | None]:
    """The key, and the rest. Of a table that is absent, the first equality is taken for the key."""
    if where is None:
        return {}, None
    key, rest = Item(), list[Node]()
    for factor in _factors(where, dict(table.definition.key)):
        match factor:
            case Node("=", (At((str(name),)), Constant(value))) if name not in key and (
                name in dict(table.definition.key) if table.exists else not key
            ):
                key[name] = value
            case _:
                assert isinstance(factor, Node)
                rest.append(factor)
    return key, node("AND", *rest) if rest[1:] else next(iter(rest), None)


def _factors(test: Tree, key: Container[object]) -> Sequence[Tree]:
    """What is joined by AND. Parentheses are opened where they hold a part of the key."""
    inner = bare(test)
    if not isinstance(inner, Node) or (inner is not test and not any(path[0] in key for path in paths_in(inner))):
        return [test]
    if inner.operator == "AND":
        return [factor for operand in inner.operands for factor in _factors(operand, key)]
    return [inner if inner.operator == "=" else test]
