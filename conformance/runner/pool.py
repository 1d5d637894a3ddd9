"""The run's own tables. Creating one can take long, so each is lent again and again."""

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
_NOTICEABLE_SECONDS = 0.1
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
        self._spares, self._restocking = Counter[Table](), threading.Lock()
        self._longest_wait = 0.0  # for a new table

    def keep_spares(self, tables: Iterable[Table]) -> None:
        """If the target is slow to create a table, these are from now on created before they are needed."""
        self._spares = Counter(tables if self._longest_wait > _NOTICEABLE_SECONDS else ())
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

    def give_back(self, lease: Lease, reusable: bool) -> None:
        if reusable:
            self._idle[lease.table].append(lease)
            return
        with suppress(Inconclusive):
            self._drop(lease.name)

    def forget(self) -> None:
        """Remove the idle tables, since nobody knows what a restart has left of them."""
        leases = [lease for idle in self._idle.values() for lease in idle]
        self._idle.clear()
        with suppress(TargetDown):
            for lease in leases:
                self.give_back(lease, reusable=False)
        self._refused.clear()

    def anonymise(self, text: str) -> str:
        """Without our tables' names, so that the same problem reads the same."""
        return re.sub(rf"{self.prefix}[\w-]*", "<table>", text)

    def close(self) -> list[str]:
        """Remove every table of this run, and name those that remain."""
        patience = _REMOVAL_SECONDS + self._longest_wait  # a spare may have just been begun
        deadline = time.monotonic() + patience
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
                    deadline = time.monotonic() + patience
        return sorted(self._created)

    def _restock(self) -> None:
        """Any trouble ends the keeping of spares, since no scenario may suffer for them."""
        with self._restocking, suppress(Inconclusive):
            spares, self._spares = self._spares, Counter[Table]()
            for table, wanted in spares.items():
                never_lent = sum(not lease.ready for lease in self._idle[table])
                with suppress(Unsupported):
                    for _ in range(wanted - never_lent):
                        self._shelve(self._create(table))
            self._spares = spares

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
            self._longest_wait = max(self._longest_wait, waited)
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
