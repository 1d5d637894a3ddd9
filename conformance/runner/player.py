"""Playing a scenario's steps in sequence: send, judge, audit, and follow what is unprocessed to its end.

A step is judged only while the leases' contents are known to be what the tables hold. A write that failed is sent again
only once an audit has shown what it left, and not if it would then be applied twice. One that timed out never is, since
it may still happen, and neither is a transaction without a token. A write that failed may happen later too, so a
deviation that it could explain is not recorded: the step is played again on other tables.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ...reference.actions import Action, Get, is_blind
from ...reference.apis import MB
from ...reference.deviations import Deviation, Deviations, Symptom
from ...reference.dialects import Dialect
from ...reference.documents import Json
from ...reference.http import NOT_FOUND, Answer, Reply, Request
from ...reference.judge import Verdict, audit, judge
from ...reference.judge.aftermath import audit_aftermath, is_auditable
from ...reference.judge.refusals import reply_summary, request_deviation
from ...reference.judge.steadiness import transient_error
from ...reference.model.objections import Stage
from ...reference.model.traits import LAGGING
from ...reference.operations import Examination
from ...reference.tables import Key, State, Stored, TokenUse
from ...reports.signature import Signature
from ...strategies import Names, Scenario
from ...strategies.operations.singles import get_item
from ...strategies.recipes import condense, map_strings
from ..target.transport import Send
from .client import TableClient, TableError
from .late_writes import would_change
from .outcome import Inconclusive, Outcome, Sighting, Unsupported
from .patience import HASTY, PATIENT, THROTTLED, Lag, Retries, Setback
from .pool import Lease
from .reader import TableReader

# A target whose reads lag, but do catch up, is waited for this long in a whole run. Later ones are checked later.
_MAX_SECONDS_FOR_STALE_READS = 60
_FEW_STEPS = 3


def setback_in(answer: Answer, reply: Reply) -> Setback | None:
    if answer.outcome == "failure":
        return "timeout" if reply.timed_out else "error"
    return "throttle" if answer.outcome == "throttle" else None


def _follows_from_effect(found: Deviation) -> bool:
    return found.symptom is Symptom.MISCOUNTED or any(trait.tag == "new" for trait in found.suspects)


def _note_unreadable(verdict: Verdict, error: TableError) -> None:
    event, actual = "leaves its table unreadable after {}", {"afterwards": str(error)}
    verdict.deviations.add(request_deviation(verdict, Symptom.UNREADABLE, event, actual, "data"))


def _depends_on_items(found: Deviation) -> bool:
    is_unanswered = found.symptom.may_be_transient or found.symptom.stops_the_server
    return not (is_unanswered or found.symptom is Symptom.ACCEPTED or found.rule.startswith("wire."))


@dataclass
class Experience:
    """What earlier scenarios have shown of a target, so that later ones lose no time on the same."""

    stale_reads: Lag
    fatal: list[Signature] = field(default_factory=list[Signature])  # what has hung or killed it
    throttles_for_ever: bool = False


class InDoubt(Exception):
    """The step deviates, but a write that failed earlier and happened late could be why."""


class _Derailed(Exception):
    """The tables no longer hold what the model expects, so later steps could not be judged."""


@dataclass
class Player:
    scenario: Scenario
    dialect: Dialect
    names: Names
    leases: list[Lease]
    send: Send
    client: TableClient
    reader: TableReader
    outcome: Outcome
    experience: Experience
    patient: bool = False
    routine: bool = False  # as in PlayOptions
    in_step: bool = True  # the leases' contents are what the tables hold
    unsettled: bool = False  # a write may yet happen, so the tables must not be used again
    last: Verdict | None = None
    position: int = 0
    before: Stored | None = None  # the items before that step
    stale_reads: list[int] = field(default_factory=list[int])  # the steps that are yet to be seen to catch up
    _late_writes: list[Action] = field(default_factory=list[Action])  # as of the last request
    _read_by_key: set[str] = field(default_factory=set[str])
    _tokens: Mapping[str, TokenUse] = field(default_factory=dict[str, TokenUse])
    _has_progressed: bool = False

    def __post_init__(self) -> None:
        self._note_late_writes()

    @property
    def state(self) -> State:
        return State({lease.name: lease.contents for lease in self.leases}, self._tokens, self.names.region)

    def assume(self, state: State) -> None:
        self._tokens = state.tokens
        for lease in self.leases:
            lease.contents = state[lease.name]

    def play(self) -> None:
        """From the step at `position`."""
        with suppress(_Derailed):
            for position in range(self.position, len(self.scenario.steps)):
                self.client.target.raise_if_stopped()
                self.position, self.before = position, self.state.stored if position else None
                request = self.scenario.steps[position].request(self.dialect, self.names)
                if not self._is_pointless(request):
                    self._follow(request)

    def reread_stale(self) -> list[Sighting]:
        """Send the reads again that were not waited for. Returns those that have still not caught up."""
        self.outcome, self.before = Outcome(), None
        with suppress(_Derailed, InDoubt, Inconclusive):
            for position in self.stale_reads:
                self.position = position
                request = self.scenario.steps[position].request(self.dialect, self.names)
                if (verdict := self._round(request)).stale:
                    self._await_current(request, verdict)
        return [found for found in self.outcome.sightings if found.signature.has(LAGGING)]

    def record(self, deviation: Deviation, reply: Json) -> None:
        self._doubt([deviation])
        self.outcome.sightings.append(self._sighting(deviation, reply))

    def _note_late_writes(self) -> None:
        self._late_writes = self.client.late_writes.on(lease.name for lease in self.leases)

    def _doubt(self, deviations: Iterable[Deviation]) -> None:
        """Raises InDoubt if a late write could explain one of them. A race's history accounts for its own."""
        if self.scenario.mode == "sdk":  # boto3 sends a failed write again by itself
            self._note_late_writes()
        if not (self._late_writes and self.last and any(map(_depends_on_items, deviations))):
            return
        states = self.last.before, self.last.after or self.state
        if self.scenario.mode != "sequence" or any(would_change(self._late_writes, state) for state in states):
            raise InDoubt

    def record_crash(self, cause: str) -> None:
        if self.last:
            actual = {"no answer": f"{cause}, and none to any later request"}
            self.record(
                request_deviation(self.last, Symptom.CRASH, "brings the server down with {}", actual, "data"), actual
            )

    def _sighting(self, deviation: Deviation, reply: Json) -> Sighting:
        assert self.last
        scenario = replace(self.scenario, steps=self.scenario.steps[: self.position + 1])
        if self.scenario.is_large:  # a run holds thousands of sightings
            reply = condense(map_strings(reply, self.names.unbind))
        return Sighting(
            deviation, scenario, self.names, reply, self.last.exam.operation.name, self.position, self.before
        )

    def _is_pointless(self, request: Request) -> bool:
        """Whether it would only repeat a known crash, or has two flaws of which the target got one wrong alone."""
        found = [sighting.deviation for sighting in self.outcome.sightings]
        missed = {deviation.rule for deviation in found if deviation.context is not None and not deviation.cosmetic}
        if missed:
            rules = {one.rule for one in self.dialect.examine(request, self.state).objections}
            if len(rules) > 1 and rules & missed:
                return True
        if not (self.routine and self.experience.fatal):
            return False
        verdict = judge(self.state, request, Reply(0), self.dialect)
        deaths = (request_deviation(verdict, symptom, "", None) for symptom in (Symptom.CRASH, Symptom.HANG))
        fates = [Signature.of(death, verdict.exam.operation.name) for death in deaths]
        repeated = [known for known in self.experience.fatal if any(map(known.explains, fates))]
        self.outcome.skipped_for += repeated[:1]
        return bool(repeated)

    def _follow(self, request: Request) -> None:
        """Each round processes something, so there are at most as many as the call has actions."""
        while True:
            verdict = self._round(request)
            if verdict.stale and self.routine and self.experience.stale_reads.waited > _MAX_SECONDS_FOR_STALE_READS:
                self.stale_reads.append(self.position)
            elif verdict.stale:
                self._await_current(request, verdict)
            if not verdict.remainder:
                return
            request = self.dialect.request_for(verdict.remainder)

    def _await_current(self, request: Request, verdict: Verdict) -> None:
        """An eventually consistent read may be stale, but each of its keys must catch up."""
        lag, stale = self.experience.stale_reads, set(verdict.stale)

        def read_again() -> Deviation | None:
            latest = self._round(request)
            stale.intersection_update(latest.stale)
            return latest.if_never_current if stale else None

        if deviation := lag.wait(read_again, patient=self.patient):
            self.record(deviation, self.outcome.reply)

    def _round(self, request: Request) -> Verdict:
        """Send one request until it is neither throttled nor failed, within a bound."""
        has_used = self._has_progressed or bool(self.scenario.given)
        used_up = has_used and any(lease.table.is_slow for lease in self.leases)
        hopeless = used_up or (self.experience.throttles_for_ever and not self.patient)
        retries = Retries(PATIENT if self.patient else HASTY, HASTY if hopeless else THROTTLED)
        while True:
            verdict = self._outlast_errors(request, retries)
            if not verdict.throttled:
                self._has_progressed = True
                return verdict
            if not retries.allow("throttle"):
                if used_up:
                    return verdict
                self.experience.throttles_for_ever = True
                raise Inconclusive("a request was throttled every time")

    def _outlast_errors(self, request: Request, retries: Retries) -> Verdict:
        failures: list[tuple[Reply, Verdict]] = []
        while True:
            reply, verdict = self.client.new_tables.wait(lambda: self._exchange(request), self._is_early, self.patient)
            self._inspect(verdict)
            if not any(found.symptom in (Symptom.SERVER_ERROR, Symptom.HANG) for found in verdict.deviations):
                if not verdict.throttled:
                    self._count_tries(verdict, [reply for reply, _ in failures])
                    self.client.setbacks.update(retries.setbacks)
                    self.outcome.had_setback |= bool(retries.setbacks or verdict.remainder)
                    if failures and failures[0][1].has_changed:
                        self._note_unrepeated(*failures[0])
                break
            failures.append((reply, verdict))
            if not self.in_step:
                break
            if not self._may_resend(verdict):
                self._leave_unanswered(reply, verdict)
                return verdict
            if not retries.allow(setback_in(verdict.answer, reply)):
                verdict = failures[0][1]  # the later tries may have met what this one wrote
                break
        self._conclude(verdict, reply)
        return verdict

    def _may_resend(self, verdict: Verdict) -> bool:
        """Whether a request that got a server error can be sent again without applying a write twice."""
        exam = verdict.exam
        if exam.operation.family != "transaction":
            return not verdict.has_changed or all(map(is_blind, exam.actions))
        cannot_commit = exam.read_only or exam.invalid or bool(exam.failures)
        return cannot_commit or (exam.token is not None and not verdict.has_changed)

    def _leave_unanswered(self, reply: Reply, verdict: Verdict) -> None:
        """Give up on a write that got a server error and cannot be sent again.

        The error is investigated later, on other tables. A short scenario is played again, to have its reply judged.
        """
        self._note_unrepeated(reply, verdict)
        self.outcome.has_unanswered_write = True
        self.client.setbacks["error"] += 1
        self.unsettled = not verdict.has_changed  # a transaction may yet commit
        if self.unsettled or len(self.scenario.steps) <= _FEW_STEPS:
            self.outcome.skipped_for.append(self.outcome.unrepeated[-1].signature)
        if self.unsettled:
            raise _Derailed

    def _note_unrepeated(self, reply: Reply, verdict: Verdict) -> None:
        errors = (found for found in verdict.deviations if found.symptom is Symptom.SERVER_ERROR)
        self.outcome.unrepeated += [self._sighting(found, reply_summary(reply)) for found in errors]

    def _count_tries(self, verdict: Verdict, errors: list[Reply]) -> None:
        """Count the tries of a request that was answered in the end, and keep its errors for the error rate."""
        self.outcome.tries[verdict.exam.operation.name] += len(errors) + 1
        self.outcome.passing_errors += [
            self._sighting(transient_error(reply), reply_summary(reply)) for reply in errors
        ]

    def _is_early(self, exchange: tuple[Reply, Verdict]) -> bool:
        """Whether a table was not found although it exists, and is so new that this may pass."""
        exam, answer = exchange[1].exam, exchange[1].answer
        if not answer.code.endswith(NOT_FOUND) or any(not exam.table(o.table) for o in exam.objections if o.table):
            return False
        return any(self.client.is_new(table.name) for table in exam.tables)

    def _exchange(self, request: Request) -> tuple[Reply, Verdict]:
        in_step, self.in_step = self.in_step, False
        self._note_late_writes()
        reply = self.send(request)
        verdict = self.last = judge(self.state, request, reply, self.dialect)
        exam = verdict.exam
        self.in_step = in_step and exam.read_only
        self.unsettled |= reply.timed_out and not exam.read_only
        self.outcome.judged_requests += 1
        self.outcome.reply = reply_summary(reply)
        self.client.check_alive(reply)
        if verdict.answer.outcome == "denial" and all(o.stage != Stage.SIGNATURE for o in exam.objections):
            denial = Inconclusive(f"a request was not authorised: {reply}")
            denial.rule = next((objection.rule for objection in (*exam.objections, *exam.objections.of_entries)), "")
            raise denial
        return reply, verdict

    def _conclude(self, verdict: Verdict, reply: Reply) -> None:
        self._doubt(verdict.deviations)
        if verdict.exam.unjudged:
            accepted = verdict.answer.outcome == "success"
            self.outcome.open_answer = "accepted" if accepted else verdict.answer.code[:60] or f"status {reply.status}"
        self.outcome.checked.update(verdict.deviations.checked)
        if not verdict.throttled:
            self.outcome.judged.append(self.position)
        # A number that an earlier step stored in a wrong spelling is not this one's doing, but a replay shows it.
        earlier = self.outcome.sightings if self.routine else ()
        is_misspelled = any(one.deviation.symptom is Symptom.NOT_NORMALISED for one in earlier)
        for deviation in verdict.deviations:
            if not (is_misspelled and deviation.symptom is Symptom.NOT_NORMALISED):
                self.record(deviation, self.outcome.reply)
        if verdict.after is None or not self.in_step:
            raise _Derailed

    def _inspect(self, verdict: Verdict) -> None:
        """Find out what the tables hold now, and add to the verdict how that is wrong."""
        if is_auditable(verdict) and not self.unsettled:
            self._audit_aftermath(verdict)
        if verdict.possible is None or self.unsettled:
            return
        exam, exposed = verdict.exam, [lease for lease in self.leases if self._is_exposed(lease, verdict.exam)]
        if not exposed and exam.read_only:
            self._tokens = verdict.possible.certain.tokens
            return
        self.assume(verdict.possible.certain)
        written = exam.tables if verdict.answer.outcome == "success" and not exam.read_only else []
        self.in_step = self._audit_tables(verdict, exposed, {table.name for table in written})
        self.assume(verdict.after or self.state)
        for lease in exposed:
            if self.in_step and any(table.name == lease.name for table in written):
                self.in_step = self._audit_indexes(verdict, lease)
        # The expected capacity and returned item assume a correct write. After a wrong one, they would only repeat it.
        if not self.in_step or any(found.stored for found in verdict.deviations):
            verdict.deviations[:] = [found for found in verdict.deviations if not _follows_from_effect(found)]

    def _audit_aftermath(self, verdict: Verdict) -> None:
        """Look at the tables after an invalid write was accepted. They may hold what no read can return."""
        exam = verdict.exam
        try:
            observed = {
                lease.name: self.reader.observe(lease, self._keys_to_read(verdict, lease, set()))
                for lease in self.leases
                if self._is_exposed(lease, exam)
            }
        except Inconclusive as problem:
            if isinstance(problem, TableError) and problem.reply.status >= 500:
                _note_unreadable(verdict, problem)
        else:
            audit_aftermath(verdict, observed)

    def _is_exposed(self, lease: Lease, exam: Examination) -> bool:
        """Whether a server could have changed this table by mistake."""
        if not exam.read_only:
            return not exam.tables or any(table.definition.key == lease.table.key for table in exam.tables)
        # A projection is the one read that gives a server reason to cut into an item, and it may be the stored one.
        gets = [get for get in exam.actions if isinstance(get, Get) and get.table.name == lease.name]
        cuts = any(get.options.paths and get.key in lease.contents.items for get in gets)
        return cuts and self.scenario.size < MB  # megabytes are slow to scan after every read

    def _audit_tables(self, verdict: Verdict, leases: list[Lease], written: set[str]) -> bool:
        try:
            if verdict.exam.operation.family == "transaction" and verdict.possible and verdict.possible.undecided:
                self._await_whole(verdict, leases)
            observed = {one.name: self.reader.observe(one, self._keys_to_read(verdict, one, written)) for one in leases}
        except TableError as error:
            if error.reply.status < 500:
                raise
            _note_unreadable(verdict, error)
            return False
        for symbol, name in self.names.tables.items():
            if key := self.reader.misread.pop(name, None):
                steps = (*self.scenario.steps[: self.position + 1], get_item(symbol, key))
                self.outcome.follow_up = replace(self.scenario, steps=steps)
        return audit(verdict, observed)

    def _await_whole(self, verdict: Verdict, leases: list[Lease]) -> None:
        """A transaction that failed may still be in flight, and a scan may then see a part of it."""

        def is_torn() -> bool:
            trial = replace(verdict, deviations=Deviations(verdict.exam.api, str))
            return not audit(trial, {lease.name: self.reader.observe(lease, ()) for lease in leases})

        self.reader.commit_lag.wait(is_torn, patient=self.patient)

    def _keys_to_read(self, verdict: Verdict, lease: Lease, written: set[str]) -> list[Key]:
        """A consistent scan tells all but whether a key finds its item.

        That is asked once for each table, and whenever a write has spelled a key in another way than it is stored.
        """
        own = [action for action in verdict.exam.actions if action.table.name == lease.name]
        if self.client.consistent_scans:
            if lease.name not in written:
                return []
            if lease.name in self._read_by_key:
                return [action.key for action in own if lease.table.key_of(action.attributes) != action.key]
            self._read_by_key.add(lease.name)
        return [action.key for action in own]

    def _audit_indexes(self, verdict: Verdict, lease: Lease) -> bool:
        try:
            deviation = self.reader.audit_indexes(verdict, lease, self.patient)
        except Unsupported as lack:
            self.outcome.obstacle = lack  # the rest of the scenario can still be judged
            return True
        if deviation:
            verdict.deviations.add(deviation)
        return deviation is None
