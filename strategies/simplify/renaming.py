"""Plain names for attributes. A name changes wherever it stands: in items, expressions, selections and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count

from ...reference.actions import Action, Get
from ...reference.documents import Json
from ...reference.expressions.syntax import is_plain_name
from ...reference.items.values import Item
from ...reference.tables import Attribute, Index, Table
from ..scenario import Scenario
from .actions import with_each_leaf, with_step
from .draft import Draft, Edit
from .indexes import paths_of
from .selections import with_name
from .values import PLAIN_WORD, parts_of, shorter_texts

_FEW = 8  # the names that one round tries, and the elements of a list that are searched for names


def of_names(draft: Draft) -> Iterator[Edit]:
    """An odd name gives way to a plain one, or else loses the characters that do not matter."""
    names = _names_in(draft)
    taken = {*names, *(name for table in draft.scenario.tables.values() for name in _declared(table))}
    plain = next(name for name in chain("vyzu", (f"u{serial}" for serial in count())) if name not in taken)
    for old in [name for name in names if not (PLAIN_WORD.fullmatch(name) and is_plain_name(name))][:_FEW]:
        yield from (partial(_renamed, draft, old, new) for new in (plain, *shorter_texts(old)) if new not in taken)


def _renamed(draft: Draft, old: str, new: str) -> Scenario:
    def in_action(action: Action) -> Action:
        if isinstance(action, Get):
            action = replace(action, options=with_name(action.options, old, new))
        table = replace(action.table, definition=_in_table(action.table.definition, old, new))
        return replace(with_each_leaf(lambda leaf: with_step(old, new, leaf), action), table=table)

    tables = {symbol: _in_table(table, old, new) for symbol, table in draft.scenario.tables.items()}
    return replace(draft.with_items(lambda _, item: _in_item(item, old, new), in_action), tables=tables)


def _names_in(draft: Draft) -> list[str]:
    in_items = (name for item in draft.items for name in _names_of(item))
    in_paths = (step for action in draft.actions for path in paths_of(action) for step in path if isinstance(step, str))
    in_indexes = (name for table in draft.scenario.tables.values() for one in table.indexes for name, _ in one.key)
    return list(dict.fromkeys(chain(in_items, in_paths, in_indexes)))


def _declared(table: Table) -> Iterator[str]:
    """The attributes of its key, and those that its indexes project."""
    yield from (name for name, _ in table.key)
    for index in table.indexes:
        yield from index.projected or ()


def _names_of(item: Item) -> Iterator[str]:
    """The names of its attributes, and of map members at every depth."""
    yield from item
    for value in item.values():
        yield from _names_within(value)


def _names_within(value: Json) -> Iterator[str]:
    kind, content = parts_of(value)
    if kind == "M":
        yield from _names_of(content)
    elif kind == "L":
        yield from (name for element in content[:_FEW] for name in _names_within(element))


def _in_item(item: Item, old: str, new: str) -> Item:
    return {new if name == old else name: _in_value(value, old, new) for name, value in item.items()}


def _in_value(value: Json, old: str, new: str) -> Json:
    kind, content = parts_of(value)
    if kind == "M":
        return {kind: _in_item(content, old, new)}
    return {kind: [_in_value(element, old, new) for element in content]} if kind == "L" else value


def _in_table(table: Table, old: str, new: str) -> Table:
    def in_key(key: Sequence[Attribute]) -> tuple[Attribute, ...]:
        return tuple(Attribute(new, one.type) if one.name == old else one for one in key)

    def in_index(index: Index) -> Index:
        projected = index.projected and tuple(new if name == old else name for name in index.projected)
        return replace(index, key=in_key(index.key), projected=projected)

    return replace(table, key=in_key(table.key), indexes=tuple(map(in_index, table.indexes)))
