"""The corners of statements that no record settles. A request that enters one is not judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..actions import Action, Check, Get, Put, Update, changes_of, is_false, perform, trees_of
from ..documents import Path
from ..expressions.evaluate import has_parent, look_up
from ..expressions.parse import operator_count
from ..expressions.trees import (
    CONNECTIVES,
    ORDERINGS,
    PARENTHESES,
    At,
    Constant,
    Node,
    bare,
    nodes,
    operator_of,
    paths_in,
    target_of,
)
from ..items.values import Item
from ..model.expressions import check_sums, has_heavy_values, is_heavy, open_corner
from ..model.objections import Objection
from ..model.selection import check_paths
from .check import OPERATOR_LIMITS
from .parse import Statement


def is_settled(statement: Statement, action: Action) -> bool:
    """Whether the records cover its form, whatever is stored."""
    return (
        statement.is_settled
        and _has_settled_key(statement.where, action)
        and _has_settled_paths(statement.paths, action)
        and (not action.condition or are_settled_tests(action.condition))
        and are_settled_changes(statement.changes)
        and not any(check_sums(statement.changes))
    )


def may_name_the_key(action: Action) -> bool:
    """AWS takes a repeated equality, and IN in a SELECT. No record says whether it takes `'a' = pk`."""
    operators = ("=", "IN") if isinstance(action, Get | Check) else ("=",)
    return any(test.operator in operators for test in _key_tests(action))


def _key_tests(action: Action) -> list[Node]:
    """The condition's tests of key attributes. The plain equalities that give the key are not among them."""
    key = dict(action.table.definition.key)
    tests = (one for one in nodes(*filter(None, [action.condition])) if one.operator not in (*CONNECTIVES, PARENTHESES))
    return [test for test in tests if any(path[0] in key for path in paths_in(test))]


def _has_settled_key(where: Node | None, action: Action) -> bool:
    """It is of scalars, its equalities come first, and nothing else tests it."""
    key = action.attributes
    factors = [] if where is None else where.operands if where.operator == "AND" else [where]
    for test in factors[: len(key)]:
        if not (isinstance(test, Node) and test.operator == "=" and any(path[0] in key for path in paths_in(test))):
            return False
    is_scalar = all(key[name].keys() <= {"S", "N", "B"} for name, _ in action.table.definition.key if name in key)
    return is_scalar and not _key_tests(action)


def _has_settled_paths(selected: Sequence[Path] | None, action: Action) -> bool:
    """Only a SELECT selects, and nothing that ends in two indexes. No path that is read leads into a key."""
    if selected is not None and not (isinstance(action, Get) and action.options.paths is not None):
        return False
    if any(all(isinstance(step, int) for step in path[-2:]) for path in selected or ()):
        return False
    operands = [operand for change in changes_of(action) for operand in change.operands[1:]]
    read = [*(selected or ()), *paths_in(*operands, *filter(None, [action.condition]))]
    return not any(check_paths(read, action.table.definition))


def are_settled_tests(factors: Node) -> bool:
    """Each compares a path or its size with values."""
    for test in nodes(factors):
        first, *others = test.operands
        if test.operator in (*CONNECTIVES, PARENTHESES):
            if test.operator == "NOT" and isinstance(first, Node) and first.operator == "NOT":
                return False
        elif not all(isinstance(other, Constant) for other in others) or (
            not isinstance(first, At) and (operator_of(first) != "size" or test.operator not in ("=", "<>", *ORDERINGS))
        ):
            return False
    return operator_count(factors) < OPERATOR_LIMITS[0] - 2


def are_settled_changes(changes: Sequence[Node]) -> bool:
    """None reads what another changes, no list loses two elements, and only top-level sets are added to."""
    targets = list(map(target_of, changes))
    removed = [target_of(change) for change in changes if change.operator == "REMOVE"]
    lists = [path[:-1] for path in removed if isinstance(path[-1], int)]
    for change, own in zip(changes, targets, strict=True):
        read = {path[0] for path in paths_in(*change.operands[1:])}
        if read & {path[0] for path in targets if path is not own}:
            return False
        if change.operator in ("ADD", "DELETE") and own[1:]:
            return False
        value = change.operands[-1]
        if any(one.operator == "list_append" and one is not value for one in nodes(value)):
            return False
        if any(one.operator == "if_not_exists" and isinstance(bare(one.operands[1]), Node) for one in nodes(value)):
            return False
    return len(set(lists)) == len(lists)


def open_corners_of(action: Action, before: Item | None) -> Iterator[Objection]:
    if isinstance(action, Put) and before and action.returns_on_failure == "ALL_OLD":
        yield open_corner("statement.duplicate-old-item")
    if has_heavy_values(trees_of(action)):
        yield open_corner("item.substitution-margin")
    if any(one.operator == "OR" for one in nodes(*trees_of(action))):
        yield open_corner("statement.or")
    if isinstance(action, Update) and before:
        yield from map(open_corner, _doubts_about_update(action, before))


def _doubts_about_update(action: Update, before: Item) -> Iterator[str]:
    effect = perform(replace(action, condition=None), before)
    if effect.failure and (
        effect.failure.rule.startswith(("update.index-key", "update.overflow")) or is_false(action, before)
    ):
        yield "statement.update-corner"
    elif is_heavy(action.changes):
        yield "update.request-size"
    targets = [(change.operator, target_of(change)) for change in action.changes]
    if any(verb == "REMOVE" and not has_parent(before, path) for verb, path in targets):
        yield "statement.remove-parent"
    ends = [path[:-1] for _, path in targets if isinstance(path[-1], int) and not look_up(before, path)]
    if len(set(ends)) < len(ends):
        yield "statement.past-the-end"
    if action.returns in ("UPDATED_OLD", "UPDATED_NEW") and effect.after and not effect.failure:
        pairs = ((look_up(before, path), look_up(effect.after, path)) for _, path in targets)
        if any(old and old == new for old, new in pairs):
            yield "statement.modified-unchanged"
