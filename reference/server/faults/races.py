"""Faults that only concurrent clients can see. Each does right as long as no two exchanges overlap."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import get_ident

from ...actions import Action, Check, Effect, Get, Put, Update, is_blind
from ...deviations import Symptom
from ...http import Reply, Request
from ...items.values import Item
from ...model.objections import Objection
from ...operations import Examination, Operation
from ...tables import Place, TokenUse
from ..store import Store, StoredTable
from .fault import Fault

_WINDOW_SECONDS = 0.0002  # a request spends this long on its way in and out, and others get their turn meanwhile


@dataclass
class _Visit:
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

    def affects(self, operation: Operation) -> bool:
        return operation.family != "batch"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        visit = self._visits[get_ident()] = _Visit()
        try:
            time.sleep(_WINDOW_SECONDS)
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
        return self._uncommitted.get(get.place, super().read(store, exam, get))


class ReadsReplicaWhenBusy(Racy):
    """While other requests are under way, GetItem goes to a replica that is some writes behind."""

    rule, anomaly = "transact.visible", Symptom.STALE_READ

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.past = table.past or {}
        super().write(table, action, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        now, past = super().read(store, exam, get), (store.tables[get.table.name].past or {}).get(get.key, ())
        is_busy = len(self._visits) > 1 and exam.operation.family == "single"
        return next(filter(None, past), now) if is_busy else now


class HidesItemsBeingWritten(Racy):
    """A write removes its item and then stores it, so a GetItem that overlaps it finds nothing."""

    rule, anomaly = "transact.visible", Symptom.STALE_READ

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        is_hidden = exam.operation.family == "single" and get.place in self.visit.overwritten
        return None if is_hidden else super().read(store, exam, get)


class RemembersTokensLate(Racy):
    """A token is remembered only as the reply leaves, so a copy that comes before then is applied too."""

    rule, anomaly = "transact.token-concurrent", Symptom.APPLIED_TWICE

    def remember(self, store: Store, use: TokenUse) -> None:
        self.visit.on_leaving.append(lambda: store.remember(use))
