"""Reading a scenario's tables after an exchange, and adding to its verdict how they are wrong."""

from dataclasses import dataclass, field, replace

from ...reference.apis import MB
from ...reference.deviations import Deviation, Deviations, Symptom
from ...reference.documents import Json
from ...reference.judge import Verdict, audit
from ...reference.judge.aftermath import audit_aftermath, is_auditable
from ...reference.judge.refusals import request_deviation
from ...reference.tables import Key
from .client import TableError
from .outcome import Inconclusive, Unsupported
from .pool import Lease
from .reader import TableReader
from .tables import Knowledge, Tables


@dataclass
class Auditor:
    reader: TableReader
    patient: bool
    size: int  # of the scenario
    lack: Unsupported | None = None  # why an index could not be audited. The rest can still be judged
    _read_by_key: set[str] = field(default_factory=set[str])

    def inspect(self, verdict: Verdict, tables: Tables) -> None:
        exposed = [lease for lease in tables.leases if self._is_exposed(lease, verdict)]
        if tables.knowledge is Knowledge.UNSETTLED:
            return
        if is_auditable(verdict):
            self._audit_aftermath(verdict, tables, exposed)
        if verdict.possible is None:
            return
        tables.assume(verdict.possible.certain)
        if verdict.exam.read_only and not exposed:
            return
        tables.lose_track()
        is_right = self._audit_items(verdict, tables, exposed)
        tables.assume(verdict.after or tables.state)
        if is_right and all(self._audit_indexes(verdict, lease) for lease in exposed if _is_written(lease, verdict)):
            tables.knowledge = Knowledge.KNOWN
        # The expected capacity and returned item assume a correct write. After a wrong one, they would only repeat it.
        if tables.knowledge is not Knowledge.KNOWN or any(found.stored for found in verdict.deviations):
            tables.misspelled.update(lease.name for lease in exposed)
            verdict.deviations[:] = [found for found in verdict.deviations if not _follows_from_effect(found)]

    def _is_exposed(self, lease: Lease, verdict: Verdict) -> bool:
        """Whether a server could have changed this table by mistake."""
        exam = verdict.exam
        if not exam.read_only:
            return not exam.tables or any(table.definition.key == lease.table.key for table in exam.tables)
        is_due = self.size < MB or _starts_or_ends_a_walk(verdict)  # megabytes are slow to scan after every read
        return is_due and lease.name in exam.operation.tables_cut(exam)

    def _audit_aftermath(self, verdict: Verdict, tables: Tables, leases: list[Lease]) -> None:
        """After an invalid write was accepted, the tables may hold what no read can return."""
        try:
            tables.seen = {one.name: self.reader.observe(one, self._unsure_keys(verdict, one)) for one in leases}
        except Inconclusive as problem:
            if isinstance(problem, TableError) and problem.reply.status >= 500:
                _note_unreadable(verdict, problem)
        else:
            audit_aftermath(verdict, tables.seen)

    def _audit_items(self, verdict: Verdict, tables: Tables, leases: list[Lease]) -> bool:
        def look() -> dict[str, list[Json]]:
            return {one.name: self.reader.items_of(one, self._keys_to_read(verdict, one)) for one in leases}

        def is_torn(seen: dict[str, list[Json]]) -> bool:
            """A transaction that failed may still be in flight, and a scan may then see a part of it."""
            in_flight = verdict.possible and any(len(changes) > 1 for changes in verdict.possible.undecided)
            return bool(in_flight) and not audit(replace(verdict, deviations=Deviations(verdict.exam.api, str)), seen)

        try:
            tables.seen = self.reader.commit_lag.wait(look, is_torn, self.patient)
        except TableError as error:
            if error.reply.status < 500:
                raise
            _note_unreadable(verdict, error)
            return False
        return audit(verdict, tables.seen)

    def _keys_to_read(self, verdict: Verdict, lease: Lease) -> list[Key]:
        """A consistent scan tells all but whether a key finds its item.

        That is asked once for each table, and whenever a write has spelled a key in another way than it is stored.
        """
        if not (self.reader.scans_consistently and _is_written(lease, verdict)):
            return self._unsure_keys(verdict, lease)
        own = [action for action in verdict.exam.actions if action.table.name == lease.name]
        if lease.name in self._read_by_key:
            return [action.key for action in own if lease.table.key_of(action.attributes) != action.key]
        self._read_by_key.add(lease.name)
        return [action.key for action in own]

    def _unsure_keys(self, verdict: Verdict, lease: Lease) -> list[Key]:
        """Those of the request, if a scan may be stale."""
        actions = () if self.reader.scans_consistently else verdict.exam.actions
        return [action.key for action in actions if action.table.name == lease.name]

    def _audit_indexes(self, verdict: Verdict, lease: Lease) -> bool:
        try:
            deviation = self.reader.audit_indexes(verdict, lease, self.patient)
        except Unsupported as lack:
            self.lack = lack
            return True
        if deviation:
            verdict.deviations.add(deviation)
        return deviation is None


def _starts_or_ends_a_walk(verdict: Verdict) -> bool:
    page = verdict.reading and verdict.reading.page
    return bool(page and not (page.previous and page.following))


def _is_written(lease: Lease, verdict: Verdict) -> bool:
    exam = verdict.exam
    return verdict.answer.outcome == "success" and not exam.read_only and bool(exam.table(lease.name))


def _note_unreadable(verdict: Verdict, error: TableError) -> None:
    event, actual = "leaves its table unreadable after {}", {"afterwards": str(error)}
    verdict.deviations.add(request_deviation(verdict, Symptom.UNREADABLE, event, actual, "data"))


def _follows_from_effect(found: Deviation) -> bool:
    return found.symptom is Symptom.MISCOUNTED or any(trait.tag == "new" for trait in found.suspects)
