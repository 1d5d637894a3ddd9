"""Finding out what a table really holds, without trusting any one operation."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...reference.documents import Json
from ...reference.items.values import canonical_item
from ...reference.judge import Deviation, Verdict, audit_index
from ...reference.judge.audit import index_items, unreadable_index
from ...reference.tables import Index, Key
from ...strategies import Step
from ...strategies.operations.searches import scan
from ...strategies.operations.singles import get_item
from .client import TableClient, TableError
from .outcome import Inconclusive, Unsupported
from .patience import Lag
from .pool import Lease

T = TypeVar("T")


class TableReader:
    def __init__(self, client: TableClient, settle: float) -> None:
        self._client, self._index_lag = client, Lag(settle, client.target.raise_if_stopped)
        self.commit_lag = Lag(settle, client.target.raise_if_stopped)  # of a transaction that got a server error
        self.misread: dict[str, Callable[[str], Step]] = {}  # by table, a read that the others outvoted, for its symbol
        self._scanned: set[Index] = set()  # scanned before, so a later refusal is a defect and no missing feature

    @property
    def scans_consistently(self) -> bool:
        return self._client.consistent_scans

    def observe(self, lease: Lease, keys: Iterable[Key]) -> list[Json]:
        """The table's items: a scan, corrected by consistent reads of the keys in question."""
        scanned, wanted = self._client.scan(lease.name), list(keys)
        if self._client.consistent_scans and not wanted:
            return scanned
        try:
            found = dict(zip(index_items(lease.table, scanned), scanned, strict=True))
        except ValueError:
            return scanned
        if self._client.consistent_scans:
            key = wanted[-1]  # one is enough to show an item that scans find and its key does not
            found[key] = self._read_twice(lease, key, found.get(key))
        else:
            expected = lease.contents.items
            doubtful = [
                key
                for key in found.keys() | expected.keys()
                if key not in found or canonical_item(found[key]) != expected.get(key)
            ]
            found |= {key: self._get(lease, key) for key in sorted({*wanted, *doubtful})}
        return [item for item in found.values() if item is not None]

    def holds(self, lease: Lease, keys: Iterable[Key] = ()) -> bool:
        """Whether the table holds exactly the lease's contents."""
        with suppress(ValueError):
            return index_items(lease.table, self.observe(lease, keys)) == lease.contents.items
        return False

    def items_of(self, lease: Lease, keys: Iterable[Key]) -> list[Json]:
        """What is observed just after a write, unless the scan itself is what is wrong."""
        try:
            seen = self.observe(lease, keys)
        except TableError as error:
            if error.reply.status < 500 or not self._outvotes(lease, []):
                raise
            return list(lease.contents.items.values())
        return list(lease.contents.items.values()) if self._outvotes(lease, seen) else seen

    def _outvotes(self, lease: Lease, scanned: list[Json]) -> bool:
        """Whether a scan differs from the lease's contents, and both kinds of read by key bear those out.

        A key that is stored twice, or in another spelling, is the write's doing, and no read by key could show it.
        """
        table, expected, found = lease.table, lease.contents.items, dict[Key, Json]()
        for item in scanned:
            with suppress(ValueError, KeyError, TypeError):
                key = table.key_of(item)
                if key in found or (key not in expected and table.key_of(canonical_item(item)) != key):
                    return False
                found[key] = item
        disputed = sorted(key for key in {*found, *expected} if not _same(found.get(key), expected.get(key)))
        reads = (self._get, self._get_in_batch)
        with suppress(TableError):
            if disputed and all(_same(read(lease, key), expected.get(key)) for key in disputed for read in reads):
                self.misread[lease.name] = partial(scan, index=None)
                return True
        return False

    def _read_twice(self, lease: Lease, key: Key, scanned: Json) -> Json:
        """A write is blamed only if both kinds of read contradict the scan, since either could be what is broken."""
        with suppress(TableError):
            single = self._get(lease, key)
            if _same(single, scanned):
                return scanned
            if not _same(self._get_in_batch(lease, key), scanned):
                if _same(single, lease.contents.items.get(key)):
                    self.misread[lease.name] = partial(scan, index=None)
                return single
            self.misread[lease.name] = partial(get_item, key=lease.table.attributes_of(key))
        return scanned

    def _get(self, lease: Lease, key: Key) -> Json:
        return self._client.get(lease.name, lease.table, lease.table.attributes_of(key))

    def _get_in_batch(self, lease: Lease, key: Key) -> Json:
        return self._client.get_in_batch(lease.name, lease.table, lease.table.attributes_of(key))

    def audit_indexes(self, verdict: Verdict, lease: Lease, patient: bool) -> Deviation | None:
        """How an index differs from its table, if one does."""
        for index in lease.table.indexes:
            complaint = partial(audit_index, verdict, lease.name, index)
            try:
                deviation = self._poll(lease, index, complaint, patient)
            except TableError as error:
                if error.reply.status < 500 and not error.is_refusal:
                    raise
                deviation = unreadable_index(index, str(error))
            if deviation and not self._is_right_by_query(lease, index, complaint):
                return deviation
        return None

    def _is_right_by_query(self, lease: Lease, index: Index, complaint: Callable[[list[Json]], object]) -> bool:
        """Then only its Scan is wrong. Every partition is asked that has ever had an entry."""
        name, kind = index.key[0]
        partitions = sorted({item[name][kind] for item in lease.contents.every_version if kind in item.get(name, ())})
        with suppress(Inconclusive):
            entries = [one for text in partitions for one in self._client.query(lease.name, index, {kind: text})]
            if partitions and not complaint(entries):
                self.misread[lease.name] = partial(scan, index=index)
                return True
        return False

    def has_empty_indexes(self, lease: Lease) -> bool:
        with suppress(Unsupported):
            return not any(self._poll(lease, index, bool) for index in lease.table.indexes)
        return True

    def _poll(self, lease: Lease, index: Index, complaint: Callable[[list[Json]], T], patient: bool = False) -> T:
        def look() -> T:
            try:
                entries = self._client.scan(lease.name, index.name, consistent=index.local)
            except TableError as error:
                if error.is_refusal and index not in self._scanned:
                    raise Unsupported(f"it cannot scan an index: {error}") from None
                raise
            self._scanned.add(index)
            return complaint(entries)

        if index.local and self._client.consistent_scans:
            return look()
        return self._index_lag.wait(look, patient=patient)


def _same(one: Json, other: Json) -> bool:
    with suppress(ValueError):
        return one == other or canonical_item(one) == canonical_item(other)
    return False
