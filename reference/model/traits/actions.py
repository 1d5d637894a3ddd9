"""The traits of actions: of their tables, their keys, their items and what they select."""

import re
from collections.abc import Iterator, Sequence
from typing import assert_never

from ...actions import Action, Check, Delete, Get, Put, ReadOptions, Update, by_table, perform, trees_of
from ...apis import KB, MAX_KEY_BYTES
from ...documents import Path
from ...expressions.projection import project
from ...expressions.syntax import PLACEHOLDER
from ...expressions.trees import paths_in
from ...items.sizes import item_size, scalar_bytes, utf8_length
from ...items.values import Item
from ...lists import by_key
from ...tables import State, Table
from .. import traits
from . import Kind, Trait
from .values import JAVASCRIPT_NAMES, LONG, size_traits, value_traits

_LARGE = 32 * KB
_FIRST = {Kind.KEYS: Kind.TRAP, Kind.ODDITY: Kind.LIMIT}


def action_traits(actions: Sequence[Action], state: State) -> Iterator[Trait]:
    for table, group in by_table(actions):
        stored = state[table.name].items
        yield from _of_table(table.definition)
        # In a batch, all keys of a table share their options.
        for gets in by_key((one for one in group if isinstance(one, Get)), lambda get: id(get.options)).values():
            yield from _of_selection(gets[0].options, [stored[one.key] for one in gets if one.key in stored])
        for action in group:
            yield from _of_key(action)
            yield from _of_action(action, stored.get(action.key))


def key_traits(action: Action) -> Iterator[Trait]:
    """An odd key that misses its item makes any expression seem wrong, so it takes the blame first."""
    return (one._replace(kind=_FIRST[one.kind]) for one in _of_key(action) if one.kind in _FIRST)


def _of_table(table: Table) -> Iterator[Trait]:
    if table.late_indexes:
        yield traits.LATE_INDEX
    if table.predecessor != "none":
        yield traits.RECREATED_TABLE
    if table.naming in ("punctuated", "longest"):
        yield traits.ODD_TABLE_NAME
    if table.throughput and not table.is_slow:
        yield traits.PROVISIONED


def _of_key(action: Action) -> Iterator[Trait]:
    area, key = "get" if isinstance(action, Get) else "write", action.table.definition.key
    for position, (name, kind) in enumerate(key):
        text = action.attributes[name][kind]
        if position:
            yield traits.RANGE_KEY
        if kind != "S":
            yield traits.NUMBER_KEY if kind == "N" else traits.BINARY_KEY
        if kind == "N" and text != action.key[position]:
            yield traits.RESPELLED_KEY.under(f"{area}.number-key")
        if scalar_bytes(kind, text) > MAX_KEY_BYTES[position] // 8:
            yield traits.LONG_KEY.under(f"{area}.key-size")
    yield from value_traits({name: action.attributes[name] for name, _ in key}, keys=True)


def _of_action(action: Action, stored: Item | None) -> Iterator[Trait]:
    if action.table.definition.indexes and not isinstance(action, Get):
        yield traits.INDEXED
    match action:
        case Put():
            yield from _of_put(action)
            if stored is not None:
                yield traits.OVERWRITE
        case Delete():
            yield traits.DELETE
            if stored is None:
                yield traits.ABSENT_ITEM.under("write.delete-missing")
        case Update():
            yield traits.UPDATE
            named = {*action.attributes, *(path[0] for path in paths_in(*trees_of(action)))}
            yield from value_traits({name: value for name, value in (stored or {}).items() if name not in named})
            if (after := perform(action, stored).after) and item_size(after).bytes > _LARGE:
                yield traits.LARGE_ITEM.under("update.item-size")
        case Check():
            yield traits.CHECK.under("transact.absent-item")
        case Get():
            yield from value_traits(stored) if stored else [traits.ABSENT_ITEM.under("get.missing-item")]
        case _:
            assert_never(action)


def _of_put(put: Put) -> Iterator[Trait]:
    table, item = put.table.definition, put.canonical
    keys, large = dict(table.key), put.size.bytes > _LARGE
    yield from value_traits({name: value for name, value in put.attributes.items() if name not in keys})
    if large:
        yield traits.LARGE_ITEM
        yield from size_traits(item)
    for index in table.indexes:
        if table.entry(index, item) is None:
            yield traits.ABSENT_INDEX_KEY
        elif index.local and large:
            yield traits.LARGE_WITH_LOCAL_INDEX
        if any(len(item.get(name, {}).get(kind, "")) > LONG for name, kind in index.key if name not in keys):
            yield traits.LONG_INDEX_KEY


def _of_selection(options: ReadOptions, found: list[Item]) -> Iterator[Trait]:
    if sum(item_size(item).bytes for item in found) > 512 * KB:
        yield traits.LARGE_ANSWER
    paths = options.paths
    if paths is None:
        return
    if options.expression is None:
        yield traits.ATTRIBUTES_TO_GET
        yield from path_traits(paths, found, traits.ATTRIBUTES_TO_GET.rule)
    else:
        yield from _of_expression(options.expression)
        yield from path_traits(paths, found, traits.PLACEHOLDER.rule)


def path_traits(paths: Sequence[Path], found: list[Item], naming: str) -> Iterator[Trait]:
    """Of what is selected from these items. `naming` is the rule by which a name is taken literally."""
    names = [step for path in paths for step in path if isinstance(step, str)]
    if any(not project(item, paths) for item in found):
        yield traits.NOTHING_SELECTED
    if any(utf8_length(name) > 4 * KB for name in names):
        yield traits.LONG_SELECTED_NAME
    if any(name in JAVASCRIPT_NAMES for name in names):
        yield traits.SELECTING_JAVASCRIPT_NAME.under(naming)
    if any(re.search(r"[.\[]", name) for name in names):
        yield traits.SELECTING_PATH_LIKE_NAME.under(naming)
    if any(not project(item, [path]) for item in found for path in paths if len(path) > 1 and path[0] in item):
        yield traits.DEAD_END
    for path in paths:
        if len(path) > 8:
            yield traits.LONG_PATH
        for step in path[1:]:
            yield traits.NESTED_PATH if isinstance(step, str) else traits.LIST_INDEX
            if isinstance(step, int) and step > 99:
                yield traits.HIGH_INDEX


def _of_expression(expression: str) -> Iterator[Trait]:
    yield traits.PROJECTION
    if len(expression) > KB:
        yield traits.LONG_EXPRESSION
    if re.search(r"^ | $| ,|  ", expression):
        yield traits.SPACES
    for placeholder in PLACEHOLDER.findall(expression):
        yield traits.PLACEHOLDER
        if len(placeholder) > LONG:
            yield traits.LONG_PLACEHOLDER
