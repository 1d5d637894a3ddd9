"""Lending a table that is seen to hold exactly what a scenario starts with, and taking it back."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from ...reference.documents import Json, dump, is_object
from ...reference.http import Request
from ...reference.items.values import Item
from ...reference.judge.audit import index_items
from ...reference.tables import Key, Table
from ...strategies import Scenario
from ...strategies.history import former_items, former_use, harmless_requests, passing_item, predecessor_of
from ...strategies.recipes import expand
from .client import ADDING, DELETING, TableClient, TableError
from .outcome import Inconclusive, NotArranged, Unsupported
from .pool import Lease, Pool
from .reader import TableReader

_MOST_IDLE_ITEMS, _MOST_IDLE_BYTES = 8, 3000
_MOST_LATE_WRITES = 100


class TableSetup:
    """What a scenario leaves stays until the next one, so that one scan shows the old items gone and the new there."""

    def __init__(self, client: TableClient, pool: Pool, reader: TableReader) -> None:
        self._client, self._pool, self._reader = client, pool, reader

    def lend(self, scenario: Scenario, symbol: str, fresh: bool) -> Lease:
        table, items = scenario.tables_to_make[symbol], scenario.contents(symbol).items
        if table.late_indexes:
            self._client.require_speed(ADDING)
        if table.predecessor != "none":
            self._client.require_speed(DELETING)
        while True:
            lease = self._take(table, items, fresh) if table.predecessor == "none" else self._successor(scenario, table)
            old, had_late_writes = lease.contents.items, self._has_late_writes(lease)
            try:
                if table.late_indexes:
                    self._arrange_and_index(scenario, lease, items)
                else:
                    self._arrange(lease, items)
                return lease
            except Unsupported:
                self._pool.give_back(lease, reusable=False)
                raise
            except Inconclusive as problem:
                lease.contents = lease.contents.after(old)  # they may still be there, whatever a stale scan says
                if had_late_writes and not table.has_history:  # one of them may be why
                    self._pool.give_back(lease, reusable=False)
                    continue
                self.take_back(lease, known=False)
                if old:
                    continue
                if isinstance(problem, TableError) and problem.is_throttle:
                    raise  # nothing is wrong with the items, so the scenario is played again as it is
                raise NotArranged(str(problem)) from None

    def _has_late_writes(self, lease: Lease) -> bool:
        return bool(self._client.late_writes.on([lease.name]))

    def _take(self, table: Table, items: Mapping[Key, Item], fresh: bool) -> Lease:
        """Take a table from the pool. Indexes can lag, so an indexed table with other items is emptied first."""
        while True:
            lease = self._pool.take(table, fresh, items)
            if not table.indexes or lease.contents.items in ({}, items) or self._empties(lease, known=True):
                return lease
            self._pool.give_back(lease, reusable=False)

    def _successor(self, scenario: Scenario, table: Table) -> Lease:
        former = predecessor_of(table)
        lease = self._pool.take(former, fresh=True)
        for item in expand(former_items(former)):
            self._client.put(lease.name, item)
        self._send(former_use(scenario, lease.name, former))
        self._client.drop(lease.name)
        self._client.await_removal(lease.name)
        self._send(harmless_requests(scenario, lease.name, table))
        return self._pool.recreate(lease.name, table)

    def _arrange_and_index(self, scenario: Scenario, lease: Lease, items: Mapping[Key, Item]) -> None:
        table, passing = lease.table, passing_item(lease.table)
        self._arrange(lease, {table.key_of(passing): passing})
        self._arrange(lease, items)
        self._send(harmless_requests(scenario, lease.name, table))
        for index in table.late_indexes:
            self._client.add_index(lease.name, table, index)

    def _send(self, requests: list[Request]) -> None:
        for request in requests:
            self._client.check_alive(self._client.send(request))

    def take_back(self, lease: Lease, known: bool) -> None:
        """Return a table to the pool. `known` says that it holds what the lease says.

        Only a few small items may stay, since some servers get slower with every item that they hold.
        """
        items = list(lease.contents.items.values())
        may_stay = known and len(items) <= _MOST_IDLE_ITEMS and len(dump(items)) <= _MOST_IDLE_BYTES
        is_worn = lease.worn or len(self._client.late_writes.on([lease.name])) > _MOST_LATE_WRITES
        self._pool.give_back(lease, reusable=not is_worn and (may_stay or self._empties(lease, known)))

    def _arrange(self, lease: Lease, items: Mapping[Key, Item]) -> None:
        old = lease.contents.items
        if old == items:
            return
        lease.contents = lease.contents.after(
            {key: items.get(key) for key in [*old, *items] if old.get(key) != items.get(key)}
        )
        self._delete(lease, [item for key, item in old.items() if key not in items], singly=False)
        for key, item in items.items():
            if old.get(key) != item:
                self._client.put(lease.name, item)
        if not self._reader.holds(lease, self._unsure_of(old)):
            raise Inconclusive("an item that the scenario starts with was not stored as it was sent")

    def _empties(self, lease: Lease, known: bool) -> bool:
        """Remove every item, and say whether that is seen to have worked."""
        expected = lease.contents.items
        try:
            items: list[Json] = (
                list(expected.values()) if known else self._reader.observe(lease, self._unsure_of(expected))
            )
            for singly in (False, True):
                if not items:
                    break
                if not known:
                    with suppress(ValueError):  # remembered for stale reads
                        lease.contents = lease.contents.after(index_items(lease.table, items))
                self._delete(lease, filter(is_object, items), singly)
                items = self._reader.observe(lease, self._unsure_of(lease.contents.items))
            lease.contents = lease.contents.after(dict.fromkeys(lease.contents.items))
            return not items and self._reader.has_empty_indexes(lease)
        except Inconclusive:
            return False

    def _unsure_of(self, deleted: Iterable[Key]) -> Iterable[Key]:
        """A stale scan may lack an item that is still there."""
        return () if self._client.consistent_scans else deleted

    def _delete(self, lease: Lease, items: Iterable[Item], singly: bool) -> None:
        """A batch is quicker, but a broken one could leave an index entry behind."""
        table, batched = lease.table, list[Item]()
        for item in items:
            own = {name: item[name] for name, _ in table.key if item.get(name)}
            if singly or any(table.entry(index, item) for index in table.indexes):
                self._client.delete(lease.name, table, own)
            else:
                batched.append(own)
        self._client.delete_in_batches(lease.name, table, batched)
