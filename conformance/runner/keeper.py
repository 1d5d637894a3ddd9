"""Bringing a table into a known state: filled before a scenario, and empty after it."""

from collections.abc import Mapping
from contextlib import suppress

from ...reference.documents import Json, dump, is_object
from ...reference.judge.audit import index_items
from ...reference.tables import Key, Table
from ...reference.values import Item
from .inspector import Inspector
from .outcome import Inconclusive
from .pool import Lease
from .store import Store, StoreError


class Keeper:
    """It reads back what it has done, unless the very same PutItem or DeleteItem has been seen to work before."""

    def __init__(self, store: Store, inspector: Inspector) -> None:
        self._store, self._inspector = store, inspector
        self._stored: set[tuple[Table, int]] = set()
        self._deleted: set[tuple[Table, Key]] = set()

    def fill(self, lease: Lease, items: Mapping[Key, Item]) -> None:
        if not items:
            return
        lease.contents = lease.contents.after(items)
        for item in items.values():
            self._store.call("PutItem", {"TableName": lease.name, "Item": item})
        filling = (lease.table, hash(dump(list(items.values()))))
        if filling not in self._stored and not self._inspector.holds(lease):
            raise Inconclusive("PutItem did not store an item as it was sent")
        self._stored.add(filling)

    def empty(self, lease: Lease, known: bool) -> bool:
        """Remove every item, and say whether that has worked. `known`: the lease's contents are right."""
        if known and not lease.contents.items:
            return True
        try:
            gone = (known and self._removes_only_item(lease)) or self._removes_all(lease, known)
            lease.contents = lease.contents.after(dict.fromkeys(lease.contents.items))
            return gone and self._inspector.has_empty_indexes(lease)
        except Inconclusive:
            return False

    def _removes_only_item(self, lease: Lease) -> bool:
        """Most scenarios leave one. Its coming back shows that its key has found it."""
        (key, item), *others = lease.contents.items.items()
        with suppress(StoreError):
            if others or self._store.delete(lease.name, lease.table, lease.table.attributes_of(key), echo=True) != item:
                return False
            if (lease.table, key) in self._deleted or not self._left_in(lease):
                self._deleted.add((lease.table, key))
                return True
        return False

    def _removes_all(self, lease: Lease, known: bool) -> bool:
        expected = lease.contents.items
        items: list[Json] = list(expected.values()) if known else self._inspector.observe(lease, expected)
        for singly in (False, True):
            if not items:
                break
            with suppress(ValueError):  # remembered for stale reads
                lease.contents = lease.contents if known else lease.contents.after(index_items(lease.table, items))
            self._delete(lease, list(filter(is_object, items)), singly)
            items = self._left_in(lease)
        return not items

    def _left_in(self, lease: Lease) -> list[Json]:
        return self._inspector.observe(lease, () if self._store.consistent_scans else lease.contents.items)

    def _delete(self, lease: Lease, items: list[Item], singly: bool) -> None:
        """A batch is quicker, but a broken one could leave an index entry behind."""
        table, batched = lease.table, list[Item]()
        for item in items:
            key = {name: item[name] for name, _ in table.key if item.get(name)}
            if singly or any(table.entry(index, item) for index in table.indexes):
                self._store.delete(lease.name, table, key)
            else:
                batched.append(key)
        self._store.delete_in_batches(lease.name, table, batched)
