"""Reading one page of a Query or a Scan. That takes no longer in a large table."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import merge

from ..actions import Effect, Get
from ..apis import MAX_KEY_BYTES, MB
from ..items.sizes import item_size, utf8_length
from ..items.values import Item, received_item
from ..operations.searches.search import Search
from ..tables import Key
from .hooks import Hooks
from .store import Store, StoredTable


def read_page(store: Store, hooks: Hooks, search: Search) -> list[Effect]:
    """An effect for each entry that is read. If the page has a last key, one more that is not done."""
    rest, read, size = _entries(store, hooks, search), list[Item](), 0
    stops_early = not search.key_condition and store.picks_other_answer() and store.happens(0.2)
    limit = min(search.limit or MB, store.random.randint(1, 3)) if stops_early else search.limit
    if stops_early and search.start_key and store.happens(0.3) and (gap := _gap_after(store, search, search.start_key)):
        return [Effect(Get(search.table, gap), done=False)]
    while len(read) != limit and size <= MB and (seen := next(rest, None)):
        read.append(seen)
        size += item_size((search.fetches and search.entry(seen)) or seen).bytes
    effects = [Effect(Get(search.table, seen), seen, seen, search.returned(seen)) for seen in read]
    if (len(read) == limit or size > MB) and _has_last_key(store, search, read[-1], rest):
        last = {name: read[-1][name] for name in search.full_key if name in read[-1]}
        effects.append(Effect(Get(search.table, last), done=False))
    return effects


def _has_last_key(store: Store, search: Search, last: Item, rest: Iterator[Item]) -> bool:
    if search.key_condition and not search.source and (len(search.key) == 1 or search.is_far_end(last)):
        return False  # it would be refused as a start key
    is_open = search.may_see_its_end or search.sort_test or not search.ascends
    return not (is_open and store.picks_other_answer()) or next(rest, None) is not None


def _gap_after(store: Store, search: Search, start: Item) -> Item | None:
    """A key that names no item and skips none, for a page that reads nothing."""
    name, kind = search.key[-1]
    if search.source or len(search.key) == 1 or kind != "S" or utf8_length(start[name]["S"]) >= MAX_KEY_BYTES[1]:
        return None
    gap = start | {name: {"S": start[name]["S"] + "\0"}}
    return None if search.position(gap).key in store.tables[search.table.name].items else gap


def _entries(store: Store, hooks: Hooks, search: Search) -> Iterator[Item]:
    """Those after the start key, or their items if it fetches. Only what the kept order may misplace is sorted here."""
    table, index = store.tables[search.table.name], search.source
    index = replace(index, projected=None) if index and search.fetches else index
    stale = not search.consistent and store.happens(store.chaos.stale)
    unsure = set[Key](table.past or () if stale else ())

    def entries_of(items: Iterable[Item]) -> list[Item]:
        return hooks.index(table, index, items) if index else list(items)

    def versions_of(keys: set[Key]) -> list[Item]:
        return entries_of([item for key in sorted(keys) if (item := store.version(table, key, not stale))])

    if type(hooks) is not Hooks:  # a planted fault may change any item behind the table's back
        return iter(_in_order(search, versions_of(unsure.union(table.items))))
    moved = _in_order(search, versions_of(unsure))
    others = (one for key in _keys_ahead(table, search) if key not in unsure for one in entries_of([table.items[key]]))
    return iter(merge(moved, others, key=search.position, reverse=not search.ascends)) if moved else others


def _keys_ahead(table: StoredTable, search: Search) -> Iterator[Key]:
    """Those that are yet to be read, by the table's kept order."""
    order = table.order(search.source)
    low, high = 0, len(order)
    if search.key_condition or search.segments:
        low, high = (
            find(order, 0, key=lambda at: search.side(table.items[at.key])) for find in (bisect_left, bisect_right)
        )
    if search.start_key and search.ascends:
        low = bisect_right(order, search.position(search.start_key), low, high)
    elif search.start_key:
        high = bisect_left(order, search.position(search.start_key), low, high)
    return (order[at].key for at in range(low, high)[:: 1 if search.ascends else -1])


def _in_order(search: Search, entries: list[Item]) -> list[Item]:
    """Those of them that are yet to be read."""
    keyed = ((_key_of(search, entry), entry) for entry in entries)
    placed = [(search.position(key), entry) for key, entry in keyed if not search.side(key)]
    if placed and search.start_key:
        start = search.position(search.start_key)
        placed = [(at, entry) for at, entry in placed if (at > start if search.ascends else at < start)]
    return [entry for _, entry in sorted(placed, key=lambda pair: pair[0], reverse=not search.ascends)]


def _key_of(search: Search, entry: Item) -> Item:
    """Under a planted fault, it may be spelled in any way, or lack a part."""
    parts = {name: {kind: entry.get(name, {}).get(kind, "0000")} for name, kind in search.full_key.items()}
    return received_item(parts) or parts
