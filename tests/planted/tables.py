"""Faults in what a table keeps of its history. Only exploration makes such tables."""

import json
from collections.abc import Callable, Iterable

from dynacheck.reference.actions import Action, Get
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.items.values import Item
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Index, Key

_OF_STATEMENTS = ("batch-execute.responses", "execute-transaction.responses")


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


class _ForgetsSortKey(_OfHistory):
    """UpdateTable replaces the attribute definitions by those of its request. An undefined sort key is left out."""

    def __init__(self) -> None:
        self._defined: dict[str, list[str]] = {}

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        reply = proceed(request)
        if request.operation in ("CreateTable", "UpdateTable") and reply.status == 200:
            body = json.loads(request.body)
            self._defined[body["TableName"]] = [one["AttributeName"] for one in body.get("AttributeDefinitions", ())]
        return reply

    def found(self, table: StoredTable, key: Key) -> Key:
        """The key of the item that a lookup comes to."""
        if not key[1:] or table.definition.key[1].name in self._defined[table.name]:
            return key
        return min((other for other in table.items if other[0] == key[0]), default=key)


class ReadsByPartitionAfterIndexing(_ForgetsSortKey):
    """Once an index was added without defining the sort key again, a read finds its partition's first item."""

    rule, related = (
        "get.items",
        ("get.missing-item", "transact-get.order", "transact-get.absent", "write.effect", *_OF_STATEMENTS),
    )

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        table = store.tables[get.table.name]
        return table.items.get(self.found(table, get.key))


class GetsByPartitionAfterIndexing(ReadsByPartitionAfterIndexing):
    """Once an index was added without defining the sort key again, GetItem finds its partition's first item."""

    def affects(self, operation: Operation) -> bool:
        return operation.heading == "single"


class DeletesByPartitionAfterIndexing(_ForgetsSortKey):
    """Once an index was added without defining the sort key again, a delete removes its partition's first item."""

    rule, related = (
        "write.effect",
        (
            "write.delete-absent",
            "transact.commit",
            "write.distinct-keys",
            "capacity.put",
            "batch-execute.independent",
            *_OF_STATEMENTS,
        ),
    )

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key if item else self.found(table, action.key), item)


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
