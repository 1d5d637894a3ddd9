"""The run's own tables. Creating one can take long, so each is emptied and lent again."""

import re
import secrets
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from ...reference.apis import MB
from ...reference.documents import is_array, member
from ...reference.http import THROTTLING_RULES
from ...reference.tables import Contents, Table
from ...strategies.tables import HASH
from .outcome import Inconclusive, TargetDown, Unsupported
from .store import Store, StoreError

OWN_TABLE = re.compile(r"dynacheck-(?P<created>[0-9]{10})-[0-9a-f]{8}-[0-9]{4,}")
_CREATION_SECONDS = 120
_REMOVAL_SECONDS = 20
# A stale read may return anything that a table ever held, so all of it is remembered, and a worn table is replaced.
_MAX_VERSIONS = 2000
_MAX_BYTES = 8 * MB


class CreationFailed(Inconclusive):
    """With a server error, which may pass."""


@dataclass(eq=False)
class Lease:
    name: str
    contents: Contents
    ready: bool = False
    arn: str | None = None
    bytes_written: int = 0

    @property
    def table(self) -> Table:
        return self.contents.table

    @property
    def worn(self) -> bool:
        versions = sum(map(len, self.contents.past.values()))
        return bool(self.table.throughput) or versions > _MAX_VERSIONS or self.bytes_written > _MAX_BYTES


class Pool:
    def __init__(self, store: Store) -> None:
        self.prefix = f"dynacheck-{int(time.time())}-{secrets.token_hex(4)}"
        self._store, self._serials, self._lock = store, count(1), threading.Lock()
        self._idle: defaultdict[Table, list[Lease]] = defaultdict(list)
        self._created: set[str] = set()
        self._refused: dict[Table, str] = {}
        self._spares: Counter[Table] = Counter()

    def keep_spares(self, tables: Iterable[Table]) -> None:
        """From now on, these are created before they are needed, so that their delays pass unnoticed."""
        self._spares = Counter(tables)
        self._restock()

    def take(self, table: Table, fresh: bool = False) -> Lease:
        with self._lock:
            idle = [lease for lease in self._idle[table] if not (fresh and lease.contents.past)]
            if lease := idle[-1] if idle else None:
                self._idle[table].remove(lease)
        lease = lease or self._create(table)
        if not lease.ready:
            self._restock()
            self._await(lease)
        return lease

    def give_back(self, lease: Lease, empty: bool) -> None:
        if empty and not lease.worn:
            self._idle[lease.table].append(lease)
            return
        with suppress(Inconclusive):
            self._drop(lease.name)

    def forget(self) -> None:
        """After a restart, the tables may be gone, or may not."""
        leases = [lease for idle in self._idle.values() for lease in idle]
        self._idle.clear()
        with suppress(TargetDown):
            for lease in leases:
                self.give_back(lease, empty=False)
        self._refused.clear()

    def anonymise(self, text: str) -> str:
        """Without our tables' names, so that the same problem reads the same."""
        return re.sub(rf"{self.prefix}[\w-]*", "<table>", text)

    def close(self) -> list[str]:
        """Remove every table of this run, and name those that remain."""
        deadline = time.monotonic() + _REMOVAL_SECONDS
        with suppress(TargetDown):
            with suppress(Inconclusive):  # a lax target makes a table of any name that it is sent
                names = self._store.table_names() if self._created else ()
                self._created.update(name for name in names if name.startswith(f"{self.prefix}-"))
            pending = sorted(self._created)
            while pending and time.monotonic() < deadline:
                name = pending.pop(0)
                try:
                    self._drop(name)
                except StoreError as error:
                    if error.reply.code in ("ResourceInUseException", "LimitExceededException"):
                        pending.append(name)
                        time.sleep(0.1)
                else:
                    deadline = time.monotonic() + _REMOVAL_SECONDS
        return sorted(self._created)

    def _restock(self) -> None:
        for table, wanted in self._spares.items():
            with suppress(Unsupported, Inconclusive):
                for _ in range(wanted - sum(not lease.ready for lease in self._idle[table])):
                    self._shelve(self._create(table))

    def _shelve(self, spare: Lease) -> None:
        """Behind the others, which are lent first."""
        self._idle[spare.table].insert(0, spare)

    def _drop(self, name: str) -> None:
        self._store.drop(name)
        self._created.discard(name)

    def _create(self, table: Table) -> Lease:
        if table in self._refused:
            raise Unsupported(self._refused[table])
        with suppress(CreationFailed):
            return self._new(table)
        # A server error is a refusal of this kind of table only if it recurs once the plainest could be made.
        self._shelve(self._new(HASH))
        try:
            return self._new(table)
        except CreationFailed as failure:
            raise self._refuse(table, str(failure)) from None

    def _new(self, table: Table) -> Lease:
        name = f"{self.prefix}-{next(self._serials):04}"
        self._created.add(name)  # first, since it may come to exist whatever the answer
        try:
            self._store.create(name, table)
        except StoreError as error:
            reply = error.reply
            if reply.status >= 500:
                raise CreationFailed(str(error)) from None
            if reply.status:
                self._created.discard(name)
            if reply.denied or reply.status in (0, 429) or reply.code in ("LimitExceededException", *THROTTLING_RULES):
                raise
            raise self._refuse(table, str(error)) from None
        return Lease(name, Contents(table))

    def _refuse(self, table: Table, problem: str) -> Unsupported:
        kind = " with indexes" if table.indexes else " of little throughput" if table.throughput else ""
        self._refused[table] = f"it cannot make a table{kind}: {problem}"
        return Unsupported(self._refused[table])

    def _await(self, lease: Lease) -> None:
        started = time.monotonic()
        while member(described := self._store.describe(lease.name), "TableStatus") != "ACTIVE":
            waited = time.monotonic() - started
            if waited > (_CREATION_SECONDS if member(described, "TableStatus") == "CREATING" else 5):
                raise Inconclusive("a new table never became ACTIVE")
            self._store.target.raise_if_stopped()
            time.sleep(min(0.005 + waited / 4, 1))
        for index in lease.table.indexes:
            listed = member(described, index.kind)
            if not is_array(listed) or index.name not in [member(entry, "IndexName") for entry in listed]:
                raise self._refuse(lease.table, "DescribeTable does not list them")
        arn = member(described, "TableArn")
        # What the target calls the ARN is sent back to it, so it must name our table and no other.
        own = isinstance(arn, str) and re.fullmatch(rf"arn:aws[a-z-]*:dynamodb:[\w-]+:\w+:table/{lease.name}", arn)
        lease.ready, lease.arn = True, arn if own else None
