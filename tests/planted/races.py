"""Faults that only concurrent clients can see. Each does right as long as no two exchanges overlap."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import get_ident

from dynacheck.reference.actions import FALSE_CONDITION, Action, Check, Effect, Get, Put, Update, is_blind
from dynacheck.reference.deviations import Symptom
from dynacheck.reference.documents import member
from dynacheck.reference.http import Refusal, Reply, Request
from dynacheck.reference.items.values import Item
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.operation import Piecemeal
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Place, TokenUse

_WINDOW_SECONDS = 0.0002  # a request spends this long on its way in and out, and others get their turn meanwhile
_CREATION_SECONDS = 0.03  # making a table takes far longer than a write


@dataclass
class _Visit:
    request: Request
    overwritten: dict[Place, Item | None] = field(default_factory=dict[Place, Item | None])  # by others, since it came
    on_leaving: list[Callable[[], object]] = field(default_factory=list[Callable[[], object]])


class Racy(Fault):
    threaded, only = True, ("2012-08-10",)
    anomaly: Symptom  # by which it must be named

    def __init__(self) -> None:
        self._visits: dict[int, _Visit] = {}  # of the exchanges under way, by thread

    @property
    def visit(self) -> _Visit:
        return self._visits[get_ident()]

    def rivals(self, *operations: str) -> list[Request]:
        """The other requests of these operations that are under way."""
        others = (visit for visit in list(self._visits.values()) if visit is not self.visit)
        return [visit.request for visit in others if visit.request.operation in operations]

    def affects(self, operation: Operation) -> bool:
        return operation.heading != "batch"

    def window(self, request: Request) -> float:
        return _WINDOW_SECONDS

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        visit = self._visits[get_ident()] = _Visit(request)
        try:
            time.sleep(self.window(request))
            return proceed(request)
        finally:
            for finish in visit.on_leaving:
                time.sleep(_WINDOW_SECONDS)
                finish()
            del self._visits[get_ident()]

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        for visit in list(self._visits.values()):
            if visit is not self.visit:
                visit.overwritten.setdefault(action.place, table.items.get(action.key))
        table.write(action.key, item)


class LosesRivalInserts(Racy):
    """A table is copied on writing, so a new item is lost if another client has written to its table meanwhile."""

    rule, anomaly = "transact.serializable", Symptom.LOST_WRITE

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        has_rival = any(name == table.name for name, _ in self.visit.overwritten)
        is_insert = isinstance(action, Put) and is_blind(action) and action.key not in table.items
        if not (has_rival and is_insert and table.definition.key[1:]):
            super().write(table, action, item)


class KeepsFirstRivalPut(Racy):
    """Of overlapping puts of one item the first stays, and the others are acknowledged."""

    rule, anomaly = "transact.serializable", Symptom.LOST_WRITE

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not (isinstance(action, Put) and action.place in self.visit.overwritten):
            super().write(table, action, item)


class UpdatesWithoutLock(Racy):
    """An update is worked out from the item as it was when the request came."""

    rule, anomaly = "transact.serializable", Symptom.LOST_UPDATE

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        seen = self.visit.overwritten.get(action.place, before) if isinstance(action, Update) else before
        return super().perform(exam, action, seen)


class _LocksRows(Racy):
    """An update locks its row. If there was none when it came, it inserts one, and a rival may have done so since."""

    def is_beaten(self, action: Action, before: Item | None) -> bool:
        return isinstance(action, Update) and bool(before) and self.visit.overwritten.get(action.place, before) is None


class RefusesRivalUpserts(_LocksRows):
    """An update whose insert finds the row taken reports a false condition, although it has none."""

    rule, anomaly = "write.atomic", Symptom.REJECTED

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        if self.is_beaten(action, before):
            return Effect(action, before, before, failure=FALSE_CONDITION)
        return super().perform(exam, action, before)


class FailsRivalUpserts(_LocksRows):
    """An update whose insert finds the row taken lets the database's error through."""

    rule, anomaly = "write.atomic", Symptom.REJECTED

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        if self.is_beaten(action, before):
            raise Refusal("duplicate key value violates unique constraint", "InternalServerError", 500)
        return super().perform(exam, action, before)


class OverwritesRivalUpserts(_LocksRows):
    """An update whose insert finds the row taken replaces it."""

    rule, anomaly = "transact.serializable", Symptom.LOST_UPDATE

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        return super().perform(exam, action, None if self.is_beaten(action, before) else before)


class _OfCatalogue(Racy):
    def affects(self, operation: Operation) -> bool:
        return operation.heading == "batch"


class _CreatesSlowly(_OfCatalogue):
    def window(self, request: Request) -> float:
        return _CREATION_SECONDS if request.operation == "CreateTable" else _WINDOW_SECONDS


class LosesWritesBesideNewTables(_CreatesSlowly):
    """CreateTable copies the database and swaps the copy in, without what batches have written meanwhile."""

    rule, anomaly = "write.atomic", Symptom.LOST_WRITE

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not self.rivals("CreateTable"):
            super().write(table, action, item)


class FailsBatchesBesideNewTables(_OfCatalogue):
    """CreateTable and DeleteTable empty the cache of schemas and fill it again. A batch fails meanwhile."""

    rule, anomaly = "write.atomic", Symptom.REJECTED

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if self.rivals("CreateTable", "DeleteTable"):
            raise Refusal("Unknown table", "InternalServerError", 500)
        return super().objections(exam, store)


class NumbersNewTablesWithoutLock(_CreatesSlowly):
    """Tables that are created at the same time get one number, so batches write to the first of them."""

    rule, anomaly = "write.atomic", Symptom.LOST_WRITE

    def __init__(self) -> None:
        super().__init__()
        self._twins: dict[str, str] = {}
        self._tables: dict[str, StoredTable] = {}

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        def numbering(request: Request) -> Reply:
            if request.operation == "CreateTable":
                names = [member(json.loads(one.body), "TableName") for one in (request, *self.rivals("CreateTable"))]
                self._twins = dict.fromkeys(names, min(names)) | self._twins
            return proceed(request)

        return super().exchange(request, numbering)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        self._tables = store.tables
        return super().objections(exam, store)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        super().write(self._tables.get(self._twins.get(table.name, ""), table), action, item)


class ChecksASnapshot(Racy):
    """A transaction locks only what it writes, and checks other items as they were when it came."""

    rule, anomaly = "transact.serializable", Symptom.WRITE_SKEW

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        seen = self.visit.overwritten.get(action.place, before) if isinstance(action, Check) else before
        return super().perform(exam, action, seen)


class ReadsItemByItem(Racy):
    """A transaction that reads lets writers in after its first item."""

    rule, anomaly = "transact-get.snapshot", Symptom.TORN_READ

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        now = super().read(store, exam, get)
        return now if get.position else self.visit.overwritten.get(get.place, now)


class ShowsUncommittedWrites(Racy):
    """A transaction writes in place and undoes that when it is cancelled, and readers are let in between."""

    rule, anomaly = "transact.read-committed", Symptom.DIRTY_READ

    def __init__(self) -> None:
        super().__init__()
        self._uncommitted: dict[Place, Item | None] = {}

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if failures := super().failures(exam, effects, store):
            self._uncommitted |= {one.action.place: one.after for one in effects if one.after != one.before}
            self.visit.on_leaving.append(self._uncommitted.clear)
        return failures

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        committed = super().read(store, exam, get)
        return committed if self.waits(exam, get) else self._uncommitted.get(get.place, committed)

    def waits(self, exam: Examination, get: Get) -> bool:
        """Whether the read waits for the transaction's lock."""
        return False


class ReadsUncommittedByDefault(ShowsUncommittedWrites):
    """A GetItem without ConsistentRead takes no lock, and sees what a transaction is about to undo."""

    def waits(self, exam: Examination, get: Get) -> bool:
        return get.options.consistent is not None or exam.operation.heading != "single"


class ListsUncommittedWrites(ShowsUncommittedWrites):
    """A batch of eventually consistent reads takes no lock, and sees what a transaction is about to undo."""

    def affects(self, operation: Operation) -> bool:
        return True

    def waits(self, exam: Examination, get: Get) -> bool:
        return bool(get.options.consistent) or not isinstance(exam.operation, Piecemeal)


class ReadsReplicaWhenBusy(Racy):
    """While other requests are under way, GetItem goes to a replica that is some writes behind."""

    rule, anomaly = "transact.visible", Symptom.STALE_READ

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.past = table.past or {}
        super().write(table, action, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        now, past = super().read(store, exam, get), (store.tables[get.table.name].past or {}).get(get.key, ())
        is_busy = len(self._visits) > 1 and exam.operation.heading == "single"
        return next(filter(None, past), now) if is_busy else now


class HidesItemsBeingWritten(Racy):
    """A write removes its item and then stores it, so a GetItem that overlaps it finds nothing."""

    rule, anomaly = "transact.visible", Symptom.STALE_READ

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        is_hidden = exam.operation.heading == "single" and get.place in self.visit.overwritten
        return None if is_hidden else super().read(store, exam, get)


class RemembersTokensLate(Racy):
    """A token is remembered only as the reply leaves, so a copy that comes before then is applied too."""

    rule, anomaly = "transact.token-concurrent", Symptom.APPLIED_TWICE

    def remember(self, store: Store, use: TokenUse) -> None:
        self.visit.on_leaving.append(lambda: store.remember(use))
