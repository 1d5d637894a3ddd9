"""Playing a scenario's steps in sequence: send, judge, audit, and follow what is unprocessed to its end."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from ...reference.dialects import Answer, Dialect
from ...reference.documents import Json
from ...reference.http import NOT_FOUND, Reply, Request
from ...reference.judge import Deviation, Verdict, audit, await_reply, judge
from ...reference.judge.audit import index_items
from ...reference.judge.refusals import against, shown
from ...reference.judge.steadiness import passing_error
from ...reference.judge.symptoms import CRASH, HANG, SERVER_ERROR, UNREADABLE
from ...reference.model.batch import Stage
from ...reference.tables import State
from ...reports.case import Signature
from ...strategies import Names, Scenario
from ..target.transport import TIMED_OUT, Send
from .inspector import Inspector
from .outcome import Inconclusive, Outcome, Sighting, Unsupported, signature_of
from .patience import HASTY, PATIENT, THROTTLED, Lag, Retries, Setback
from .pool import Lease
from .store import Store, StoreError

# A target whose reads lag, but do catch up, is waited for this long in a whole run. Later stale reads are let pass.
_MAX_SECONDS_FOR_STALE_READS = 60


def setback_in(answer: Answer, reply: Reply) -> Setback | None:
    if answer.outcome == "failure":
        return "timeout" if reply.body.startswith(TIMED_OUT) else "error"
    return "throttle" if answer.outcome == "throttle" else None


@dataclass
class Experience:
    """What earlier scenarios have shown of a target, so that later ones lose no time on the same."""

    stale_reads: Lag
    fatal: list[Signature] = field(default_factory=list[Signature])  # what has hung or killed it
    throttles_for_ever: bool = False


class _Derailed(Exception):
    """The tables no longer hold what the model expects, so later steps could not be judged."""


@dataclass
class Player:
    scenario: Scenario
    dialect: Dialect
    names: Names
    leases: list[Lease]
    send: Send
    store: Store
    inspector: Inspector
    outcome: Outcome
    experience: Experience
    patient: bool = False
    insistent: bool = True  # it sends even what has hung or killed the target
    in_step: bool = True  # the leases' contents are what the tables hold
    adrift: bool = False  # a write may have happened unseen, or may yet
    last: Verdict | None = None
    _read_by_key: set[str] = field(default_factory=set[str])
    position: int = 0
    _before: State | None = None

    @property
    def state(self) -> State:
        return {lease.name: lease.contents for lease in self.leases}

    def play(self) -> None:
        with suppress(_Derailed):
            for position, step in enumerate(self.scenario.steps):
                self.store.target.raise_if_stopped()
                self.position, self._before = position, self.state if position else None
                request = step.request(self.dialect, self.names)
                if not self._is_pointless(request):
                    self._follow(request)

    def record(self, deviation: Deviation, reply: Json) -> None:
        self.outcome.sightings.append(self.sighting(deviation, reply))

    def sighting(self, deviation: Deviation, reply: Json) -> Sighting:
        scenario = replace(self.scenario, steps=self.scenario.steps[: self.position + 1])
        operation = scenario.steps[-1].operation
        if scenario.mode != "sequence":
            operation = self.last.batch.operation if self.last else scenario.steps[0].operation
        return Sighting(deviation, scenario, self.names, reply, operation, self.position, self._before)

    def record_crash(self, cause: str) -> None:
        if self.last:
            actual = {"no answer": f"{cause}, and none to any later request"}
            self.record(against(self.last, CRASH, "brings the server down", actual, "data"), actual)

    def count_tries(self, operation: str, errors: list[Reply]) -> None:
        """Of a request that was answered in the end."""
        self.outcome.tries[operation] += len(errors) + 1
        for reply in errors:
            sighting = self.sighting(passing_error(reply), shown(reply))
            self.outcome.passing_errors.append(replace(sighting, operation=operation))

    def _is_pointless(self, request: Request) -> bool:
        """Whether it would only repeat a known crash, or tests the order of a check which the target lacks."""
        found = [sighting.deviation for sighting in self.outcome.sightings]
        missed = {deviation.rule for deviation in found if deviation.context is not None and not deviation.cosmetic}
        objections = self.dialect.examine(request, self.state).objections if missed else []
        if len(objections) > 1 and objections[0].rule in missed:
            return True
        if self.insistent or not self.experience.fatal:
            return False
        verdict = judge(self.state, request, Reply(0), self.dialect)
        operation = self.scenario.steps[self.position].operation
        fates = [signature_of(against(verdict, symptom, "", None), operation) for symptom in (CRASH, HANG)]
        repeated = [known for known in self.experience.fatal if any(map(known.explains, fates))]
        self.outcome.skipped_for += repeated[:1]
        return bool(repeated)

    def _follow(self, request: Request) -> None:
        """Each round processes something, so there are at most as many as the batch has entries."""
        tables = {lease.name: lease.table for lease in self.leases}
        while True:
            verdict = self._round(request)
            if verdict.stale_keys:
                self._await_current(request, verdict)
            if not (verdict.progressed and verdict.remainder):
                return
            operation = "BatchGetItem" if verdict.batch.reads else "BatchWriteItem"
            request = self.dialect.request(*self.dialect.spell(operation, verdict.remainder, tables))

    def _await_current(self, request: Request, verdict: Verdict) -> None:
        """An eventually consistent read may be stale, but each of its keys must catch up."""
        lag, stale = self.experience.stale_reads, set(verdict.stale_keys)
        if self.scenario.is_large or (lag.waited > _MAX_SECONDS_FOR_STALE_READS and not self.patient):
            return

        def read_again() -> Deviation | None:
            latest = self._round(request)
            stale.intersection_update(latest.stale_keys)
            return latest.if_never_current if stale else None

        if deviation := lag.wait(read_again, patient=self.patient):
            self.record(deviation, self.outcome.reply)

    def _round(self, request: Request) -> Verdict:
        """Send one request until it is neither throttled nor failed, within a bound."""
        starved = any(lease.table.throughput for lease in self.leases)
        hopeless = starved or (self.experience.throttles_for_ever and not self.patient)
        retries, errors = Retries(PATIENT if self.patient else HASTY, HASTY if hopeless else THROTTLED), list[Reply]()
        while True:
            reply, verdict = self.store.new_tables.wait(lambda: self._exchange(request), self._is_early, self.patient)
            if any(deviation.symptom.endswith(SERVER_ERROR) for deviation in verdict.deviations):
                setback = setback_in(verdict.answer, reply)
                if retries.allow(setback):
                    errors.append(reply)
                    self._recover(verdict)
                    continue
                if setback == "timeout":
                    verdict.deviations = [against(verdict, HANG, "is never answered", shown(reply))]
            elif self.adrift:
                raise Inconclusive("a write failed once, and nobody can tell whether it happened")
            elif not verdict.throttled:
                self.count_tries(self.scenario.steps[self.position].operation, errors)
                self.store.setbacks.update(retries.setbacks)
            self._conclude(verdict, reply)
            if not verdict.throttled:
                return verdict
            if not retries.allow("throttle"):
                if starved:
                    return verdict
                self.experience.throttles_for_ever = True
                raise Inconclusive("a batch was throttled every time")

    def _is_early(self, exchange: tuple[Reply, Verdict]) -> bool:
        """Whether a table was not found although it exists, and is so new that this may pass."""
        batch, answer = exchange[1].batch, exchange[1].answer
        if not answer.code.endswith(NOT_FOUND) or any(not batch.part(o.table) for o in batch.objections if o.table):
            return False
        return any(self.store.is_new(part.name) for part in batch.parts)

    def _exchange(self, request: Request) -> tuple[Reply, Verdict]:
        in_step, self.in_step = self.in_step, False
        awaited = cache(lambda: await_reply(self.state, request, self.dialect))
        reply = self.send(request, awaited)  # the model works while the target does
        verdict = self.last = awaited()(reply)
        self.in_step = in_step and verdict.batch.reads
        self.outcome.batch_requests += 1
        self.outcome.reply = shown(reply)
        self.adrift |= reply.body.startswith(TIMED_OUT) and not verdict.batch.reads
        self.store.check_alive(reply)
        if verdict.answer.outcome == "denial" and all(o.stage != Stage.SIGNATURE for o in verdict.batch.objections):
            denial = Inconclusive(f"a batch was not authorised: {reply}")
            denial.rule = next((objection.rule for objection in verdict.batch.objections), "")
            raise denial
        return reply, verdict

    def _recover(self, verdict: Verdict) -> None:
        """A write that failed may or may not have happened. Whichever it was, the next try starts from there."""
        for lease in self.leases if not (verdict.batch.reads or verdict.batch.invalid) else ():
            if part := verdict.batch.part(lease.name):
                try:
                    observed = self.inspector.observe(lease, [entry.key for entry in part.entries])
                    found = index_items(lease.table, observed)
                except (ValueError, StoreError):
                    self.adrift = True
                else:
                    landed = {entry.key: entry.item for entry in part.entries if found.get(entry.key) == entry.item}
                    lease.contents = lease.contents.after(landed)

    def _conclude(self, verdict: Verdict, reply: Reply) -> None:
        if verdict.after is not None and (exposed := [one for one in self.leases if self._is_exposed(one, verdict)]):
            for lease in self.leases:
                lease.contents = verdict.after[lease.name]
            self.in_step = all(self._audits(verdict, exposed))
            # The capacity was reckoned for the right effect, down to how numbers are stored.
            if not self.in_step or any(found.stored for found in verdict.deviations):
                verdict.deviations = [found for found in verdict.deviations if found.symptom != "miscounted"]
        if verdict.batch.unjudged:
            accepted = verdict.answer.outcome == "success"
            self.outcome.open_answer = "accepted" if accepted else verdict.answer.code[:60] or f"status {reply.status}"
        self.outcome.checked.update(verdict.checked)
        if not verdict.throttled:
            self.outcome.judged.append(self.position)
        for deviation in verdict.deviations:
            self.record(deviation, self.outcome.reply)
        if verdict.after is None or not self.in_step:
            raise _Derailed

    def _is_exposed(self, lease: Lease, verdict: Verdict) -> bool:
        """Whether a server could have changed this table by mistake."""
        batch, part = verdict.batch, verdict.batch.part(lease.name)
        if not batch.reads:
            return not batch.parts or any(other.table.key == lease.table.key for other in batch.parts)
        # A projection is the one read that gives a server reason to cut into an item, and it may be the stored one.
        cuts = part and part.paths and any(entry.key in lease.contents.items for entry in part.entries)
        return bool(cuts) and not self.scenario.is_large

    def _audits(self, verdict: Verdict, leases: list[Lease]) -> Iterator[bool]:
        for lease in leases:
            part = verdict.batch.part(lease.name)
            written = bool(part) and verdict.answer.outcome == "success" and not verdict.batch.reads
            keys = [entry.key for entry in part.entries] if part else []
            if self.store.consistent_scans:
                # A scan tells all but whether a key finds its item, and that is asked once for each table.
                if written and lease.name not in self._read_by_key:
                    self._read_by_key.add(lease.name)
                else:
                    keys = []
            try:
                observed = self.inspector.observe(lease, keys)
            except StoreError as error:
                if error.reply.status < 500:
                    raise
                verdict.deviate(
                    against(verdict, UNREADABLE, "leaves its table unreadable", {"afterwards": str(error)}, "data")
                )
                yield False
            else:
                yield audit(verdict, lease.name, observed)
                yield not written or self._audit_indexes(verdict, lease)

    def _audit_indexes(self, verdict: Verdict, lease: Lease) -> bool:
        try:
            return self.inspector.audit_indexes(verdict, lease, self.patient)
        except Unsupported as lack:
            self.outcome.obstacle = lack  # the rest of the scenario can still be judged
            return True
