"""Finding out what a table really holds, without trusting the operation under test."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...reference.documents import Json
from ...reference.judge import Verdict, audit_index
from ...reference.judge.audit import index_items, unreadable_index
from ...reference.tables import Index, Key
from ...reference.values import canonical_item
from .outcome import Unsupported
from .patience import Lag
from .pool import Lease
from .store import Store, StoreError

T = TypeVar("T")


class Inspector:
    def __init__(self, store: Store, settle: float) -> None:
        self._store, self._index_lag = store, Lag(settle, store.target.raise_if_stopped)

    def observe(self, lease: Lease, keys: Iterable[Key]) -> list[Json]:
        """The table's items: a scan, corrected by consistent reads of the keys in question."""
        scanned, wanted = self._store.scan(lease.name), list(keys)
        if self._store.consistent_scans and not wanted:
            return scanned
        try:
            found = dict(zip(index_items(lease.table, scanned), scanned, strict=True))
        except ValueError:
            return scanned
        if self._store.consistent_scans:
            # One read shows an item that scans find and its key does not. If it fails, that is not the batch's fault.
            with suppress(StoreError):
                found |= {key: self._get(lease, key) for key in wanted[-1:]}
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

    def _get(self, lease: Lease, key: Key) -> Json:
        return self._store.get(lease.name, lease.table, lease.table.attributes_of(key))

    def audit_indexes(self, verdict: Verdict, lease: Lease, patient: bool) -> bool:
        """Add to the verdict how an index differs from its table. True if none does."""
        for index in lease.table.indexes:
            try:
                deviation = self._poll(lease, index, partial(audit_index, verdict, lease.name, index), patient)
            except StoreError as error:
                if error.reply.status < 500:
                    raise
                deviation = unreadable_index(index, str(error))
            if deviation:
                verdict.deviate(deviation)
                return False
        return True

    def has_empty_indexes(self, lease: Lease) -> bool:
        with suppress(Unsupported):
            return not any(self._poll(lease, index, bool) for index in lease.table.indexes)
        return True

    def _poll(self, lease: Lease, index: Index, complaint: Callable[[list[Json]], T], patient: bool = False) -> T:
        def look() -> T:
            try:
                return complaint(self._store.scan(lease.name, index.name, consistent=index.local))
            except StoreError as error:
                if error.is_refusal:
                    raise Unsupported(f"it cannot scan an index: {error}") from None
                raise

        if index.local and self._store.consistent_scans:
            return look()
        return self._index_lag.wait(look, patient=patient)
