"""The run's own tables. Creating one can take long, so each is lent again and again."""

import re
import secrets
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from ...reference.apis import MB
from ...reference.documents import is_array, member
from ...reference.items.values import Item
from ...reference.tables import Contents, Key, Table
from ...strategies.names import own_name
from ...strategies.tables import FIXED, HASH, MAX_TABLES
from ..target import NoVerdict
from .client import TableClient, TableError, is_lacking
from .outcome import Inconclusive, TargetDown, Unsupported

_INDEX_RULE = "write.index-contents"
_CREATION_SECONDS = 120
_UNSEEN_SECONDS = 5  # for which a new table may not be described at all
_REMOVAL_SECONDS = 20
# A table cannot be deleted while it gets an index, which takes AWS minutes even for a few items.
_BUSY_SECONDS, _BUSY_SECONDS_ON_AWS = 180, 1800
_NOTICEABLE_SECONDS = 0.1
_PAUSES_FOR_ROOM = (0.01, 0.05, 0.2, 0.5, 1, 2, 4)  # while other tables are being given back or deleted
# A stale read may return anything that a table ever held, so all of it is remembered, and a worn table is replaced.
_MAX_VERSIONS = 2000
_MAX_BYTES = 8 * MB
_MAX_IDLE_BYTES = 16 * MB  # written to all idle tables together
# Idle tables for each worker, since reduction makes ever more kinds. More are kept where making one takes long.
_MAX_IDLE, _MAX_IDLE_IF_SLOW = 50, 150


class CreationFailed(Inconclusive):
    """The target answered CreateTable with an error."""

    crashed = False  # with a server error, which does not say that a feature is lacking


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

    def hold(self, items: Mapping[Key, Item]) -> dict[Key, Item | None]:
        """Take these for its items. Returns what that changes."""
        old = self.contents.items
        if changes := {key: items.get(key) for key in [*old, *items] if old.get(key) != items.get(key)}:
            self.contents = self.contents.after(changes)
        return changes

    @property
    def worn(self) -> bool:
        versions = sum(map(len, self.contents.past.values()))
        is_single_use = self.table.is_slow or self.table.has_history
        return is_single_use or versions > _MAX_VERSIONS or self.bytes_written > _MAX_BYTES


class Pool:
    def __init__(self, client: TableClient) -> None:
        self.prefix = f"dynacheck-{int(time.time())}-{secrets.token_hex(4)}"
        self._own = f"{self.prefix}-".replace("-", "[-_]")  # how every name of this run starts, as a pattern
        self._client, self._serials, self._lock = client, count(1), threading.Lock()
        self._idle: defaultdict[Table, list[Lease]] = defaultdict(list)
        self._created: set[str] = set()
        self._refused: dict[Table, CreationFailed] = {}  # why the target makes no table of this kind
        self._spares, self._restocking = Counter[Table](), threading.Lock()
        self.is_cramped = False  # it has failed to make a table beside a few others
        self._longest_wait = 0.0  # for a new table

    @property
    def _is_slow(self) -> bool:
        return self._longest_wait > _NOTICEABLE_SECONDS

    @property
    def creates_at_once(self) -> bool:
        return not (self._is_slow or self._client.target.budget)

    def keep_spares(self, tables: Iterable[Table]) -> None:
        """If the target is slow to create a table, these are from now on created before they are needed."""
        self._spares = Counter(tables if self._is_slow else ())
        self._restock()

    def take(self, table: Table, fresh: bool = False, items: Mapping[Key, Item] | None = None) -> Lease:
        """Lend a table: an idle one that holds these items, or else the last one given back, or else a new one."""
        with self._lock:
            idle = [lease for lease in reversed(self._idle[table]) if not (fresh and self._is_used(lease))]
            if lease := max(idle, key=lambda one: one.ready and one.contents.items == items, default=None):
                self._idle[table].remove(lease)
        lease = lease or self._create(table)
        if not lease.ready:
            self._restock()
            self._await(lease)
        return lease

    def _is_used(self, lease: Lease) -> bool:
        return bool(lease.contents.past or self._client.late_writes.on([lease.name]))

    def recreate(self, name: str, table: Table) -> Lease:
        """Make a table under the name of one that was deleted."""
        try:
            lease = self._new(table, name)
        except CreationFailed as failure:
            raise Unsupported(f"it cannot make one of the drawn tables: {failure}") from None
        self._await(lease)
        return lease

    def give_back(self, lease: Lease, reusable: bool) -> None:
        unwanted = self._keep(lease) if reusable else lease
        if unwanted:
            with suppress(Inconclusive):
                self._drop(unwanted.name)

    def _keep(self, lease: Lease) -> Lease | None:
        """Make the table idle. Returns a table to drop if too many are idle, since some servers slow down with each."""
        workers = self._client.target.settings.workers
        with self._lock:
            alike = self._idle[lease.table] = [*self._idle.pop(lease.table, ()), lease]  # now last in the dict
            if len(alike) > (MAX_TABLES + 2) * workers:
                return alike.pop(0)
            idle = [one for leases in self._idle.values() for one in leases]
            if sum(one.bytes_written for one in idle) > _MAX_IDLE_BYTES:
                unwanted = max(idle, key=lambda one: one.bytes_written)
            elif len(idle) > (_MAX_IDLE_IF_SLOW if self._is_slow else _MAX_IDLE) * workers:
                unwanted = idle[0]
            else:
                return None
            self._idle[unwanted.table].remove(unwanted)
            return unwanted

    def forget(self) -> None:
        """Remove the idle tables, since nobody knows what a restart has left of them."""
        leases = [lease for idle in self._idle.values() for lease in idle]
        self._idle.clear()
        self._client.activated.clear()
        with suppress(TargetDown):
            for lease in leases:
                self.give_back(lease, reusable=False)
        self._refused.clear()

    def anonymise(self, text: str) -> str:
        """Without our tables' names, so that the same problem reads the same."""
        return re.sub(rf"{self._own}[\w-]*(\.Odd_name-)?", "<table>", text)

    @property
    def remaining(self) -> list[str]:
        return sorted(self._created)

    def close(self, is_urgent: Callable[[], bool]) -> None:
        """Remove every table of this run, as far as the target allows."""
        brief = _REMOVAL_SECONDS + self._longest_wait  # a spare may have just been begun
        long = brief + (_BUSY_SECONDS_ON_AWS if self._client.target.budget else _BUSY_SECONDS)
        progressed = time.monotonic()
        with suppress(NoVerdict):
            with suppress(Inconclusive):  # a lax target makes a table of any name that it is sent
                names = self._client.table_names() if self._created else ()
                self._created.update(name for name in names if re.match(self._own, name))
            pending = sorted(self._created)
            while pending:
                waited = time.monotonic() - progressed
                if waited > (long if self._client.has_slow_indexes and not is_urgent() else brief):
                    return
                name = pending.pop(0)
                try:
                    self._drop(name)
                except TableError as error:
                    if error.reply.code in ("ResourceInUseException", "LimitExceededException"):
                        pending.append(name)
                        time.sleep(min(0.1 + waited / 20, 2))
                else:
                    progressed = time.monotonic()

    def _restock(self) -> None:
        """Any trouble ends the keeping of spares, since no scenario may suffer for them."""
        with self._restocking, suppress(Inconclusive):
            spares, self._spares = self._spares, Counter[Table]()
            for table, wanted in spares.items():
                never_lent = sum(not lease.ready for lease in self._idle.get(table, ()))
                if table not in self._refused:
                    for _ in range(wanted - never_lent):
                        self._shelve(self._new(table))
            self._spares = spares

    def _shelve(self, spare: Lease) -> None:
        """Add a spare to the idle tables, where it is the last to be lent."""
        with self._lock:
            self._idle[spare.table].insert(0, spare)

    def _drop(self, name: str) -> None:
        self._client.drop(name)
        self._created.discard(name)
        self._client.late_writes.forget_table(name)

    def _create(self, table: Table) -> Lease:
        """An error counts against this kind of table only if the plainest can be made, and the error then recurs."""
        if table in self._refused:
            raise self._refusal(table)
        try:
            return self._new_within_limit(table)
        except CreationFailed:
            if not self._can_make_the_plainest():
                raise
        try:
            return self._new_within_limit(table)
        except CreationFailed as failure:
            self._refused[table] = failure
            raise self._refusal(table) from None

    def _can_make_the_plainest(self) -> bool:
        try:
            self.give_back(self._new(HASH), reusable=False)
        except CreationFailed:
            return False
        return True

    def _new_within_limit(self, table: Table) -> Lease:
        """A target may limit the number of tables, and say so with any error. Idle ones then make room."""
        pauses = iter(_PAUSES_FOR_ROOM)
        while True:
            try:
                return self._new(table)
            except CreationFailed as failure:
                if self._drop_an_idle_table():
                    continue
                if "LimitExceededException" not in str(failure):
                    raise
                if (pause := next(pauses, None)) is None:
                    raise CreationFailed(f"it has no room for another table: {failure}") from None
                self._client.target.raise_if_stopped()
                time.sleep(pause)

    def _drop_an_idle_table(self) -> bool:
        with self._lock:
            fullest = max(self._idle.values(), key=len, default=None)
            lease = fullest.pop(0) if fullest else None
        if lease:
            self._spares = Counter[Table]()
            self.give_back(lease, reusable=False)
        return lease is not None

    def _new(self, table: Table, name: str = "") -> Lease:
        name = name or own_name(self.prefix, next(self._serials), table)
        self._created.add(name)  # first, since it may come to exist whatever the answer
        try:
            self._client.create(name, table.as_created)
        except TableError as error:
            if 0 < error.reply.status < 500:
                self._created.discard(name)
            if not error.is_about_the_request:
                raise
            failure = CreationFailed(str(error))
            failure.crashed = error.reply.status >= 500 and not is_lacking(str(error.reply))
            raise failure from None
        return Lease(name, Contents(table))

    def _refusal(self, table: Table) -> Exception:
        """A target may lack indexes and provisioned throughput. It may not lack a kind of key."""
        problem = self._refused[table]
        # The sweep has every kind of key and of index, and is not let off so easily.
        if table.naming not in ("usual", "bare") or replace(table, naming="usual") not in FIXED:
            return Unsupported(f"it cannot make one of the drawn tables: {problem}")
        if table.indexes:
            text = f"it cannot make a table with indexes: {problem}"
            if not problem.crashed or self._client.target.settings.scope.skips(self._client.dialect.api, _INDEX_RULE):
                return Unsupported(text)
            return CreationFailed(f"{text}. If it has none, say --skip {_INDEX_RULE}")
        if table.throughput:
            return Unsupported(f"it cannot make a table of little throughput: {problem}")
        key = ", ".join(f"{name} {kind}" for name, kind in table.key)
        return CreationFailed(f"it cannot make a table with the key ({key}): {problem}")

    def _await(self, lease: Lease) -> None:
        started, unseen_at_most = time.monotonic(), max(_UNSEEN_SECONDS, self._client.target.settings.settle)
        while member(described := self._client.describe(lease.name), "TableStatus") != "ACTIVE":
            waited = time.monotonic() - started
            self._longest_wait = max(self._longest_wait, waited)
            if waited > (_CREATION_SECONDS if member(described, "TableStatus") == "CREATING" else unseen_at_most):
                raise Inconclusive("a new table never became ACTIVE")
            self._client.target.raise_if_stopped()
            time.sleep(min(0.005 + waited / 4, 1))
        for index in lease.table.as_created.indexes:
            listed = member(described, index.kind)
            if not is_array(listed) or index.name not in [member(entry, "IndexName") for entry in listed]:
                self._refused[lease.table] = CreationFailed("DescribeTable does not list them")
                self.give_back(lease, reusable=False)
                raise self._refusal(lease.table)
        arn = member(described, "TableArn")
        # What the target calls the ARN is sent back to it, so it must name our table and no other.
        own = isinstance(arn, str) and re.fullmatch(rf"arn:aws[a-z-]*:dynamodb:[\w-]+:\w+:table/{lease.name}", arn)
        lease.ready, lease.arn = True, arn if own else None
        self._client.activated[lease.name] = time.monotonic()
