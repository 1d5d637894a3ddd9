"""Faults in what a table keeps of its history. Only exploration makes such tables."""

from collections.abc import Iterable

from ...actions import Action, Get
from ...items.values import Item
from ...operations import Examination, Operation
from ...tables import Index, Key
from ..store import Store, StoredTable
from .fault import Fault


class _OfHistory(Fault):
    only = ("2012-08-10",)
    swept = False

    def affects(self, operation: Operation) -> bool:
        return True


class IndexesAsCreated(_OfHistory):
    """A write maintains only the indexes that its table had at its first write."""

    rule, related = "write.index-contents", ("transact.indexes",)

    def __init__(self) -> None:
        self._first: dict[tuple[str, float], tuple[Index, ...]] = {}
        self._unindexed: dict[int, Item | None] = {}  # by identity

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, own := item and dict(item))
        if self._first.setdefault((table.name, table.active_at), table.definition.indexes) != table.definition.indexes:
            self._unindexed[id(own)] = own

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        is_late = index not in self._first.get((table.name, table.active_at), [index])
        return super().index(table, index, [item for item in items if not (is_late and id(item) in self._unindexed)])


class CachesAcrossTables(_OfHistory):
    """Items are cached under their table's name, so a table that is created again shows those of the deleted one."""

    rule, related = "get.missing-item", ("get.items", "transact-get.absent")

    def __init__(self) -> None:
        self._cached: dict[tuple[str, Key], Item | None] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item)
        self._cached[action.place] = item

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return super().read(store, exam, get) or self._cached.get(get.place)
