"""Playing a scenario's steps in sequence: send, judge, audit, and follow what is unprocessed to its end."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache

from ...reference.dialects import Dialect
from ...reference.documents import Json
from ...reference.http import Reply, Request
from ...reference.judge import Deviation, Verdict, audit, await_reply, judge
from ...reference.judge.audit import index_items
from ...reference.judge.refusals import against, shown
from ...reference.judge.symptoms import CRASH, HANG, SERVER_ERROR, UNREADABLE
from ...reference.model.batch import Stage
from ...reference.tables import State
from ...reports.case import Signature
from ...strategies import Names, Scenario
from ..target.transport import TIMED_OUT, Send
from .inspector import Inspector
from .outcome import Inconclusive, Outcome, Sighting, signature_of
from .pool import Lease
from .store import HASTY, PATIENT, THROTTLED, Store, StoreError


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
    patient: bool = False
    avoided: list[Signature] = field(default_factory=list[Signature])  # what has hung or killed the target
    in_step: bool = True  # the leases' contents are what the tables hold
    adrift: bool = False  # a write may have happened unseen, or may yet
    last: Verdict | None = None
    _read_by_key: set[str] = field(default_factory=set[str])
    _position: int = 0
    _before: State | None = None

    @property
    def state(self) -> State:
        return {lease.name: lease.contents for lease in self.leases}

    def play(self) -> None:
        with suppress(_Derailed):
            for position, step in enumerate(self.scenario.steps):
                self.store.target.raise_if_stopped()
                self._position, self._before = position, self.state if position else None
                request = step.request(self.dialect, self.names)
                if not self._is_pointless(request):
                    self._follow(request)

    def record(self, deviation: Deviation, reply: Json) -> None:
        steps = self.scenario.steps[: self._position + 1] if self.scenario.mode == "sequence" else self.scenario.steps
        self.outcome.sightings.append(
            Sighting(deviation, replace(self.scenario, steps=steps), self.names, reply, self._before)
        )

    def record_crash(self, cause: str) -> None:
        if self.last:
            actual = {"no answer": f"{cause}, and none to any later request"}
            self.record(against(self.last, CRASH, "brings the server down", actual, "data"), actual)

    def _is_pointless(self, request: Request) -> bool:
        """It tests the rank of a fault that the target has just missed, or its like has hung or killed the target."""
        found = [sighting.deviation for sighting in self.outcome.sightings]
        missed = {deviation.rule for deviation in found if deviation.context is not None and not deviation.cosmetic}
        objections = self.dialect.examine(request, self.state).objections if missed else []
        if len(objections) > 1 and objections[0].rule in missed:
            return True
        if not self.avoided:
            return False
        verdict = judge(self.state, request, Reply(0), self.dialect)
        fates = [signature_of(against(verdict, symptom, "", None)) for symptom in (CRASH, HANG)]
        return any(signature.explains(fate) for signature in self.avoided for fate in fates)

    def _follow(self, request: Request) -> None:
        """Each round processes something, so there are at most as many as the batch has entries."""
        tables = {lease.name: lease.table for lease in self.leases}
        while (verdict := self._round(request)).progressed and verdict.remainder:
            operation = "BatchGetItem" if verdict.batch.reads else "BatchWriteItem"
            request = self.dialect.request(*self.dialect.spell(operation, verdict.remainder, tables))

    def _round(self, request: Request) -> Verdict:
        """Send one request until it is neither throttled nor failed, within a bound."""
        starved = any(lease.table.throughput for lease in self.leases)
        failures, throttles = iter(PATIENT if self.patient else HASTY), iter(HASTY if starved else THROTTLED)
        timed_out = False
        while True:
            reply, verdict = self._exchange(request)
            if any(deviation.symptom.endswith(SERVER_ERROR) for deviation in verdict.deviations):
                if timed_out and reply.body.startswith(TIMED_OUT):
                    verdict.deviations = [against(verdict, HANG, "is never answered", shown(reply))]
                elif (pause := next(failures, None)) is not None:
                    timed_out |= reply.body.startswith(TIMED_OUT)
                    self._recover(verdict)
                    time.sleep(pause)
                    continue
            elif self.adrift:
                raise Inconclusive("a write failed once, and nobody can tell whether it happened")
            self._conclude(verdict, reply)
            if not verdict.throttled:
                return verdict
            if (pause := next(throttles, None)) is not None:
                time.sleep(pause)
            elif starved:
                return verdict
            else:
                raise Inconclusive("a batch was throttled every time")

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
            raise Inconclusive(f"a batch was not authorised: {reply}")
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
                if error.reply.status < 500 or not written:
                    raise
                verdict.deviate(
                    against(verdict, UNREADABLE, "leaves its table unreadable", {"afterwards": str(error)}, "data")
                )
                yield False
            else:
                yield audit(verdict, lease.name, observed)
                yield not written or self.inspector.audit_indexes(verdict, lease, self.patient)
