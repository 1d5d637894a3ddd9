"""Drawing valid actions on the items that a scenario has stored so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from ...reference.actions import A, Action, Check, Get, Put, ReadOptions, Update
from ...reference.documents import Path
from ...reference.expressions import render
from ...reference.expressions.evaluate import creates
from ...reference.expressions.spacing import FILLINGS
from ...reference.expressions.trees import Constant, Node, Tree, at, node
from ...reference.items.values import Item
from ...reference.partiql import render as statements
from ...reference.partiql.check import label_of
from ..operations.carriers import as_statement
from ..palette import OPERANDS
from ..recipes import expand
from ..spelling import everywhere, spacings
from ..tables import index_keys
from .builder import ScenarioBuilder
from .expressions import can_say, changes, clash, condition, paths_into

Form = Literal["alone", "in a list", "statement"]  # in which an action is sent

_MOST_PATHS, _MOST_PLAIN_PATHS = 14, 100
_CREATING = node("SET", at("made"), Constant({"BOOL": True}))


def write(builder: ScenarioBuilder, symbol: str, key: Item, kind: type[Action], form: Form) -> Action:
    table, key, in_statement = builder.tables[symbol], expand(key), form == "statement"
    stored = builder.current(symbol, key)
    action = kind(builder.ref(symbol), expand(builder.item(symbol, key)) if kind is Put else builder.spelling(key))
    is_flawed = kind is Update and stored is not None and builder.uses("flawed updates", 5)
    if isinstance(action, Update):
        drawn = changes(builder, table, stored or key, in_statement, is_flawed)
        # What REMOVE or DELETE alone does to an absent item is on record only for a single update without a condition.
        may_not_create = stored is not None or (form == "alone" and not builder.has("conditions"))
        action = replace(action, changes=drawn if may_not_create or creates(drawn) else (*drawn, _CREATING))
    if is_flawed and not in_statement and builder.has("items on failure"):  # which is only for a false condition
        exists = node("attribute_exists", at(table.key[0].name))
        action = replace(action, condition=exists, returns_on_failure="ALL_OLD")
    is_insert = in_statement and kind is Put
    if kind is Check or (not is_flawed and not is_insert and builder.has("conditions") and builder.mostly(3)):
        on_failure = builder.pick([None, "ALL_OLD", "ALL_OLD", "NONE"]) if builder.has("items on failure") else None
        test = condition(builder, action, stored, in_statement)
        action = replace(action, condition=test, returns_on_failure=on_failure)
    if is_insert:
        action = replace(action, attributes={name: one for name, one in action.attributes.items() if can_say([name])})
    action = spelled(builder, action, in_statement)
    return as_statement(action) if in_statement else action


def with_other_values(action: Action, shift: int) -> Action:
    """Its expressions keep their text, and each value its type."""

    def changed(tree: Tree) -> Tree:
        if isinstance(tree, Constant):
            alike = [value for value in OPERANDS if value.keys() == tree.value.keys()]
            return Constant(alike[shift % len(alike)])
        if isinstance(tree, Node) and tree.operator not in ("BETWEEN", "attribute_type"):  # not any value will do
            return node(tree.operator, *map(changed, tree.operands))
        return tree

    own: dict[str, Any] = {"changes": tuple(map(changed, action.changes))} if isinstance(action, Update) else {}
    return replace(action, condition=action.condition and changed(action.condition), **own)


def spelled(builder: ScenarioBuilder, action: A, in_statement: bool) -> A:
    if builder.uses("spellings", 2):
        words = frozenset(builder.some(statements.SPELLINGS if in_statement else render.SPELLINGS, 4))
        action = replace(action, spelling=words - {"bracketed-name"} if isinstance(action, Get) else words)
    if builder.uses("spacings", 2) and (choices := spacings(action, in_statement)):
        gaps = everywhere(choices, builder.pick(list(FILLINGS))) if builder.rarely(4) else builder.some(choices, 6)
        action = replace(action, spelling=action.spelling.union(gaps))
    return action


def get(builder: ScenarioBuilder, symbol: str, key: Item, consistent: bool | None, in_statement: bool = False) -> Get:
    stored = builder.current(symbol, key := expand(key))
    options = ReadOptions(consistent)
    if builder.has("selections") and builder.mostly(4):
        paths = selected_paths(builder, symbol, [stored or {}])
        if in_statement:  # each needs a label of its own, and that of l[0][1] is open
            paths = list({label_of(path): path for path in filter(can_say, paths)}.values())
            paths = [path for path in paths if "][" not in label_of(path)]
        options = projecting(paths or [("v",)], options, () if in_statement else placeholder_styles(builder))
    action = Get(builder.ref(symbol), builder.spelling(key), options)
    return spelled(builder, action, True) if in_statement else action


def aims(items: Sequence[Item]) -> list[Path]:
    paths = (path for item in items for path in paths_into({"M": item}) if path and isinstance(path[0], str))
    return list(dict.fromkeys([("v",), *paths]))


def selected_paths(builder: ScenarioBuilder, symbol: str, items: list[Item], first: Sequence[Path] = ()) -> list[Path]:
    table, chosen = builder.tables[symbol], list(first)
    scalars = {name for name, _ in table.key} | index_keys(table).keys()
    choices = aims(items)
    if builder.uses("inner paths", 2):  # a whole attribute would leave no room for them
        choices = [path for path in choices if path[1:]] or choices
    for path in builder.some(choices, _MOST_PATHS if builder.is_about("dense") else builder.size(_MOST_PATHS)):
        if not (path[1:] and path[0] in scalars) and not any(clash(path, other) for other in chosen):
            chosen.append(path)
    if builder.uses("many paths", 6):
        # Attributes of an item that has many, or elements of a long list.
        lists = [name for item in items for name, value in item.items() if "L" in value and len(name) < 9]
        serials, within = range(builder.size(_MOST_PLAIN_PATHS)), builder.pick([None, *lists[:1]])
        more: list[Path] = [(within, serial) if within else (f"e{serial}",) for serial in serials]
        chosen[:0] = [path for path in more if not any(clash(path, other) for other in chosen)]
    return chosen


def placeholder_styles(builder: ScenarioBuilder) -> list[str]:
    """How a scenario spells the names in all its projections, so that their texts recur."""
    return [word for word in ("placeholders", "prefix-placeholders", "numbered-placeholders") if builder.has(word)]


def projecting(paths: list[Path], options: ReadOptions, spelling: Sequence[str], separator: str = ", ") -> ReadOptions:
    printer = render.Printer(spelling)
    return replace(options, expression=separator.join(map(printer.path, paths)), names=printer.names or None)
