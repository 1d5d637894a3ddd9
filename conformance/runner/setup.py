"""Lending a table that is seen to hold exactly what a scenario starts with, and taking it back."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from ...reference.documents import Json, dump, is_object
from ...reference.http import Request
from ...reference.items.numbers import normalise
from ...reference.items.values import Item, numbers_in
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
_FEW_REQUESTS = 4  # about what a new table costs
_FEWEST_BATCHED = 4  # puts. What a batch loses here is not judged, so most of its puts should be a scenario's own
_MOST_BATCHED_BYTES = 500_000  # well inside the limit of every API


class TableSetup:
    """What a scenario leaves stays until the next one, so that one scan shows the old items gone and the new there."""

    def __init__(self, client: TableClient) -> None:
        self.client, self.pool, self.reader = client, Pool(client), TableReader(client, client.target.settings.settle)

    def lend(self, scenario: Scenario, symbol: str, fresh: bool) -> Lease:
        table, items = scenario.tables_to_make[symbol], scenario.contents(symbol).items
        if table.late_indexes:
            self.client.require_speed(ADDING)
        if table.predecessor != "none":
            self.client.require_speed(DELETING)
        while True:
            lease = self._take(table, items, fresh) if table.predecessor == "none" else self._successor(scenario, table)
            was_used = not table.has_history and bool(lease.contents.items or self.client.late_writes.on([lease.name]))
            try:
                if table.late_indexes:
                    self._arrange_and_index(scenario, lease, items)
                else:
                    self._arrange(lease, items)
                return lease
            except Unsupported:
                self.pool.give_back(lease, reusable=False)
                raise
            except Inconclusive as problem:
                self.pool.give_back(lease, reusable=False)
                if was_used:  # what it held, or a write that failed on it, may be why
                    continue
                if isinstance(problem, TableError) and problem.is_throttle:
                    raise  # nothing is wrong with the items, so the scenario is played again as it is
                raise NotArranged(str(problem)) from None

    def _take(self, table: Table, items: Mapping[Key, Item], fresh: bool) -> Lease:
        """Take a table from the pool. Indexes can lag, so an indexed table with other items is emptied first."""
        while True:
            lease = self.pool.take(table, fresh, items)
            if (
                not table.indexes
                or lease.contents.items in ({}, items)
                or self._empties(lease, list(lease.contents.items.values()))
            ):
                return lease
            self.pool.give_back(lease, reusable=False)

    def _successor(self, scenario: Scenario, table: Table, left_out: Collection[str] = ()) -> Lease:
        """`left_out` are the operations with which the former table is not used."""
        former = predecessor_of(table)
        lease = self.pool.take(former, fresh=True)
        for item in expand(former_items(former)):
            self.client.put(lease.name, item)
        failed = self._send([one for one in former_use(scenario, lease.name, former) if one.operation not in left_out])
        if failed and self.client.late_writes.on([lease.name]):  # they could reach the next table of this name
            self.pool.give_back(lease, reusable=False)
            return self._successor(scenario, table, {*left_out, *failed})
        self.client.drop(lease.name)
        self.client.await_removal(lease.name)
        self._send(harmless_requests(scenario, lease.name, table))
        return self.pool.recreate(lease.name, table)

    def _arrange_and_index(self, scenario: Scenario, lease: Lease, items: Mapping[Key, Item]) -> None:
        table, passing = lease.table, passing_item(lease.table)
        self._arrange(lease, {table.key_of(passing): passing})
        self._arrange(lease, items)
        self._send(harmless_requests(scenario, lease.name, table))
        for index in table.late_indexes:
            self.client.add_index(lease.name, table, index)

    def _send(self, requests: list[Request]) -> set[str]:
        """Returns the operations that got a server error or no answer."""
        failed: set[str] = set()
        for request in requests:
            self.client.check_alive(reply := self.client.send(request))
            if not 0 < reply.status < 500:
                failed.add(request.operation)
        return failed

    def take_back(self, lease: Lease, known: bool, seen: list[Json] | None = None) -> None:
        """Return a table to the pool. It is `known` to hold what the lease says, or was last read as `seen`."""
        is_worn = lease.worn or len(self.client.late_writes.on([lease.name])) > _MOST_LATE_WRITES
        self.pool.give_back(lease, reusable=not is_worn and self._tidies(lease, known, seen))

    def _tidies(self, lease: Lease, known: bool, seen: list[Json] | None) -> bool:
        """Only a few small, well-formed items may stay, since some servers get slower with each that they hold."""
        try:
            if seen is None:
                seen = list(lease.contents.items.values()) if known else self._look(lease)
        except Inconclusive:
            return False
        is_light = len(seen) <= _MOST_IDLE_ITEMS and len(dump(seen)) <= _MOST_IDLE_BYTES
        # What is stored in another spelling may be under another key, too. And nobody has looked at the indexes.
        is_plain = (is_light or not known) and _adopts(lease, seen) and (known or not lease.table.indexes)
        return (is_light and is_plain) or self._empties(lease, seen)

    def _arrange(self, lease: Lease, items: Mapping[Key, Item]) -> None:
        """Batches are quicker. What they leave undone is done singly, since no one operation is trusted."""
        for singly in (False, True):
            old = lease.contents.items
            if old == items:
                return
            changes = lease.hold(items)
            puts, deletes = filter(None, changes.values()), (old[key] for key in changes if key not in items)
            self._write(lease, list(puts), list(deletes), singly)
            seen = self.reader.items_of(lease, self._unsure_of(old))
            with suppress(ValueError):
                if index_items(lease.table, seen) == items:
                    return
            if not _adopts(lease, seen):
                break
        raise Inconclusive("an item that the scenario starts with was not stored as it was sent")

    def _empties(self, lease: Lease, items: list[Json]) -> bool:
        """Remove these items and any other, and say whether that is seen to have worked.

        An indexed table takes a request for each item and each index, so it is rather replaced where that is quick.
        """
        if lease.table.indexes and len(items) + len(lease.table.indexes) > _FEW_REQUESTS and self.pool.creates_at_once:
            return False
        try:
            for singly in (False, True):
                if items:
                    self._write(lease, [], list(filter(is_object, items)), singly)
                    items = self._look(lease)
            lease.hold({})
            return not items and self.reader.has_empty_indexes(lease)
        except Inconclusive:
            return False

    def _look(self, lease: Lease) -> list[Json]:
        return self.reader.observe(lease, self._unsure_of(lease.contents.items))

    def _unsure_of(self, deleted: Iterable[Key]) -> Iterable[Key]:
        """A stale scan may lack an item that is still there."""
        return () if self.client.consistent_scans else deleted

    def _write(self, lease: Lease, puts: list[Item], deletes: list[Item], singly: bool) -> None:
        table = lease.table
        keys = [{name: item[name] for name, _ in table.key if item.get(name)} for item in deletes]
        # A broken batch could leave a wrong index entry behind, which a scan of the table would not show.
        is_indexed = any(table.entry(index, item) for index in table.indexes for item in (*puts, *deletes))
        batched_keys = [] if singly or is_indexed else keys
        is_worth_it = len(puts) >= _FEWEST_BATCHED and len(dump(puts)) < _MOST_BATCHED_BYTES
        batched_puts = puts if is_worth_it and not (singly or is_indexed) else []
        self.client.write_in_batches(lease.name, table, batched_puts, batched_keys)
        for key in keys[len(batched_keys) :]:
            self.client.delete(lease.name, table, key)
        for item in puts[len(batched_puts) :]:
            self.client.put(lease.name, item)


def _adopts(lease: Lease, seen: list[Json]) -> bool:
    """Take what a table was seen to hold for its contents. False unless every item is stored in its plain spelling."""
    try:
        lease.hold(index_items(lease.table, seen))
    except ValueError:
        return False
    return all(number == normalise(number) for item in seen for number in numbers_in(item))
