"""Plainer tables, with the items and requests moved onto them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...reference.actions import Action
from ...reference.documents import fingerprint
from ...reference.items.values import Item, Value, canonical
from ...reference.operations.searches import Search
from ...reference.tables import Attribute, Index, Table
from ..scenario import Scenario
from ..tables import FIXED, HASH, RANGE
from .actions import with_constants, with_steps
from .containers import smaller
from .draft import Draft, Edit
from .searches import KeyCondition

Schema = tuple[Attribute, ...]


def of_tables(draft: Draft) -> Iterator[Edit]:
    for search in draft.calls.values():
        if isinstance(search, Search) and search.source:
            yield partial(_with_index_as_table, draft, draft.symbol(search.table), search.source)
            yield partial(_with_index_of_strings, draft, draft.symbol(search.table), search.source)
    for symbol, table in draft.scenario.tables.items():
        plainly_named = tuple(plain._replace(type=own.type) for plain, own in zip(RANGE.key, table.key, strict=False))
        plainer = [HASH, *([RANGE] if len(table.key) == 2 else []), Table(plainly_named), Table(table.key)]
        for other in plainer[: plainer.index(table)] if table in plainer else plainer:
            yield partial(_with_table, draft, symbol, other)
        if table not in FIXED:
            if not any(index.local for index in table.indexes):  # which would not fit another key
                for other in plainer[:2]:
                    yield partial(_with_table, draft, symbol, replace(table, key=other.key))
            for name in ("throughput", "naming", "predecessor"):
                yield partial(_with_table, draft, symbol, replace(table, **{name: getattr(HASH, name)}))
            early = tuple(replace(index, late=False) for index in table.indexes)
            yield partial(_with_table, draft, symbol, replace(table, indexes=early))
            for fewer in smaller(table.indexes):
                yield partial(_with_table, draft, symbol, replace(table, indexes=fewer))


def _with_index_as_table(draft: Draft, symbol: str, index: Index) -> Scenario:
    """The searches of the index read a table that has its key."""
    table, calls = Table(index.key), dict(draft.calls)
    for position, search in draft.calls.items():
        if isinstance(search, Search) and (draft.symbol(search.table), search.source) == (symbol, index):
            start = search.start and {name: value for name, value in search.start.items() if name in dict(index.key)}
            searched = (replace(search.table, definition=table),)
            calls[position] = replace(search, searched=searched, index=None, start=start, consistent=True)
    return replace(draft.with_calls(calls), tables={**draft.scenario.tables, symbol: table})


def _with_index_of_strings(draft: Draft, symbol: str, index: Index) -> Scenario:
    """The table keeps only this index, and that has strings for keys."""

    def of_strings(key: Schema) -> Schema:
        return tuple(one._replace(type="S") if one in index.key else one for one in key)

    old, plain = draft.scenario.tables[symbol], replace(index, key=of_strings(index.key))
    if plain == index:
        return draft.scenario
    return _moved(draft, symbol, replace(old, key=of_strings(old.key), indexes=(plain,)), index.key, plain.key)


def _with_table(draft: Draft, symbol: str, table: Table) -> Scenario:
    return _moved(draft, symbol, table, draft.scenario.tables[symbol].key, table.key)


def _moved(draft: Draft, symbol: str, table: Table, old_key: Schema, new_key: Schema) -> Scenario:
    """Move a table's items and requests onto another table, in which one key has given way to another."""
    names = dict(zip([name for name, _ in old_key], [*(name for name, _ in new_key), None], strict=False))
    serials: dict[str, int] = {}

    keeps_types = [kind for _, kind in new_key] == [kind for _, kind in old_key]

    def as_string(value: Value) -> Value:
        if keeps_types or not value or "S" in value:
            return value
        return {"S": f"k{serials.setdefault(fingerprint(_by_meaning(value)), len(serials))}"}

    def rekey(owner: str, item: Item) -> Item:
        if owner != symbol:
            return item
        key = {new: as_string(item[name]) for name, new in names.items() if name in item and new}
        return key | {name: value for name, value in item.items() if name not in names}

    def move(action: Action) -> Action:
        if draft.symbol(action.table) != symbol:
            return action
        if isinstance(action, KeyCondition):
            action = with_constants(as_string, action)
        action = with_steps({name: new for name, new in names.items() if new and new != name}, action)
        return replace(action, table=replace(action.table, definition=table))

    return replace(draft.with_items(rekey, move), tables={**draft.scenario.tables, symbol: table})


def _by_meaning(value: Value) -> Value:
    """So that two spellings of one key stay one key."""
    with suppress(ValueError):
        return canonical(value)
    return value
