"""Playing a scenario's steps in sequence: send, judge, audit, and follow pages and unprocessed work to their end.

A step is judged only while its tables are KNOWN. A write that got a server error is sent again only if an audit shows
that it has changed nothing, and one that timed out never is. It may still happen later, so a deviation that it could
explain is not recorded. Wherever a step cannot go on, it is played again on other tables.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from ...reference.actions import Action
from ...reference.deviations import Deviation, Symptom
from ...reference.dialects import Dialect
from ...reference.documents import Json
from ...reference.http import NOT_FOUND, Answer, Reply, Request
from ...reference.judge import Verdict, judge, judge_reply, prepare
from ...reference.judge.refusals import reply_summary, request_deviation
from ...reference.judge.steadiness import transient_error
from ...reference.model.objections import Stage
from ...reference.model.traits import LAGGING
from ...reference.tables import Stored
from ...reports.signature import Signature
from ...strategies import Scenario
from ...strategies.recipes import condense, map_strings
from ..target.transport import Send
from .auditor import Auditor
from .late_writes import would_change
from .outcome import Inconclusive, Outcome, Sighting
from .patience import HASTY, THROTTLED, Lag, Pace, Retries, Setback, patience_for
from .setup import TableSetup
from .tables import Knowledge, Tables

# A target whose reads lag, but do catch up, is waited for this long in a whole run. Later ones are checked later.
_MAX_SECONDS_FOR_STALE_READS = 60
_MAX_DOUBTS = 4


@dataclass
class Experience:
    """What earlier scenarios have shown of a target, so that later ones lose no time on the same."""

    stale_reads: Lag
    fatal: list[Signature] = field(default_factory=list[Signature])  # what has hung or killed it
    throttles_for_ever: bool = False


class _Exchange(NamedTuple):
    reply: Reply
    verdict: Verdict

    @property
    def has_failed(self) -> bool:
        return any(found.symptom in (Symptom.SERVER_ERROR, Symptom.HANG) for found in self.verdict.deviations)


class _Derailed(Exception):
    """The tables no longer hold what the model expects, so later steps could not be judged."""


class _Unrepeatable(Exception):
    """A write got a server error, and sending it again could apply it twice."""


class _InDoubt(Exception):
    """The step deviates, but a write that failed earlier and happened late could be why."""


class Player:
    def __init__(
        self, scenario: Scenario, dialect: Dialect, send: Send, setup: TableSetup, experience: Experience, pace: Pace
    ) -> None:
        self.scenario, self.dialect, self.send, self._pace = scenario, dialect, send, pace
        self._setup, self.client, self.reader, self._experience = setup, setup.client, setup.reader, experience
        self._patience = patience_for(pace, self.client.target.errors_seldom_pass)
        self._auditor = Auditor(self.reader, pace is Pace.PATIENT, scenario.size)
        self.position, self._page = 0, 1
        self._held: list[int] = []  # the steps that wait for a page of this one
        self.last: Verdict | None = None
        self.stale_reads: list[int] = []  # the steps that are yet to be seen to catch up
        self._before: Stored | None = None  # the items that the step met, unless they are the given ones
        self._late_writes: list[Action] = []  # those that were pending when the last request was sent
        self._errors: dict[int, list[Sighting]] = {}  # by position, those of the requests that are yet to be answered
        self._restarts, self._doubts = Counter[int](), Counter[int]()  # by position

    def begin(self, outcome: Outcome, fresh: bool) -> None:
        self.outcome = outcome
        self._take_tables(self.scenario, fresh)

    def play(self) -> None:
        positions = list(dict.fromkeys(map(self.scenario.carrier_of, range(len(self.scenario.steps)))))
        left = deque(positions)
        with suppress(_Derailed):
            while left:
                self.client.target.raise_if_stopped()
                self._before = self.tables.state.stored if left[0] else None
                if self._undisturbed(partial(self._play_with_held, left[0])):
                    left.popleft()
                elif not self._before:
                    left = deque(positions)

    def play_whole(self, play: Callable[[], None]) -> None:
        """For a race, or through boto3."""
        while not self._undisturbed(play):
            self.client.target.raise_if_stopped()

    def _undisturbed(self, play: Callable[[], None]) -> bool:
        """False if it must be played again, on the new tables that it then has."""
        try:
            play()
            return True
        except _Unrepeatable:
            # The steps before it may be its cause, so they are played again too. Doing so for every step might not end.
            self._restart(fresh=False, from_the_start=self.position == next(iter(self._restarts)))
        except _InDoubt:
            self.tables.knowledge = Knowledge.UNSETTLED
            self._doubts[self.position] += 1
            if self._doubts[self.position] > _MAX_DOUBTS:
                raise Inconclusive("writes failed so often that a late one could explain what went wrong") from None
            self._restart(fresh=True, from_the_start=self._doubts.total() == 1)
        return False

    def reread_stale(self) -> list[Sighting]:
        """Send the reads again that were not waited for. Returns those that have still not caught up."""
        self.outcome, self._before = Outcome(), None
        with suppress(_Derailed, _InDoubt, Inconclusive):
            for position in self.stale_reads:
                self.position = position
                if (verdict := self._walk(request := self._request())).stale:
                    self._await_current(request, verdict)
        return [found for found in self.outcome.sightings if found.signature.has(LAGGING)]

    def record(self, deviation: Deviation, reply: Json) -> None:
        self._doubt([deviation])
        self.outcome.sightings.append(self._sighting(deviation, reply))

    def record_crash(self, cause: str) -> None:
        if self.last:
            actual = {"no answer": f"{cause}, and none to any later request"}
            crash = request_deviation(self.last, Symptom.CRASH, "brings the server down with {}", actual, "data")
            self.record(crash, actual)

    def note_late_writes(self) -> None:
        self._late_writes = self.tables.late_writes

    def _take_tables(self, start: Scenario, fresh: bool) -> None:
        self.tables = Tables(self._setup, start, fresh)
        self.outcome.names = self.tables.names
        self.note_late_writes()

    def _restart(self, fresh: bool, from_the_start: bool) -> None:
        self._before = None if from_the_start else self._before
        start = self.scenario.starting_from(self._before, self.tables.names) if self._before else self.scenario
        earlier = self.tables
        self._take_tables(start, fresh)  # first, or they could be the same
        earlier.give_back()
        self._before = self._before and self.tables.state.stored

    def _request(self) -> Request:
        return self.scenario.steps[self.position].request(self.dialect, self.tables.names)

    def _play_with_held(self, position: int) -> None:
        """Those that no page was left for follow it."""
        first = position
        while first and self.scenario.carrier_of(first - 1) == position:
            first -= 1
        self.position, self._held = position, list(range(first, position))
        self._play_step()
        while self._held:
            self._play_held()

    def _play_held(self) -> None:
        walk, page, (self.position, *later), self._held = self.position, self._page, self._held, []
        self._play_step()
        self.position, self._page, self._held = walk, page, later

    def _play_step(self) -> None:
        """Each round processes something, so there are at most as many as the call has actions."""
        request = self._request()
        if self._is_pointless(request):
            return
        while True:
            verdict = self._walk(request)
            has_waited_enough = self._experience.stale_reads.waited > _MAX_SECONDS_FOR_STALE_READS
            if verdict.stale and has_waited_enough and self._pace is Pace.ROUTINE:
                self.stale_reads.append(self.position)
            elif verdict.stale:
                self._await_current(request, verdict)
            if not verdict.remainder:
                return
            request = self.dialect.request_for(verdict.remainder)

    def _walk(self, request: Request) -> Verdict:
        """Its last page's verdict. The judge builds each next request from ours, and ends a walk that would not."""
        self._page = 1
        while following := (verdict := self._round(request)).next_page:
            if self._held:
                self._play_held()
            request, self._page = self.dialect.request_for(following), self._page + 1
        return verdict

    def _is_pointless(self, request: Request) -> bool:
        """Whether it would only repeat a known crash, or has two flaws of which the target got one wrong alone."""
        found = [sighting.deviation for sighting in self.outcome.sightings]
        missed = {deviation.rule for deviation in found if deviation.context is not None and not deviation.cosmetic}
        fatal = self._experience.fatal if self._pace is Pace.ROUTINE else []
        if not (missed or fatal):
            return False
        verdict = judge(self.tables.state, request, Reply(0), self.dialect)
        rules = {one.rule for one in verdict.exam.objections}
        if len(rules) > 1 and rules & missed:
            return True
        deaths = (request_deviation(verdict, symptom, "", None) for symptom in (Symptom.CRASH, Symptom.HANG))
        fates = [Signature.of(death, verdict.exam.operation.name) for death in deaths]
        repeated = [known for known in fatal if any(map(known.explains, fates))]
        self.outcome.skipped_for += repeated[:1]
        return bool(repeated)

    def _await_current(self, request: Request, verdict: Verdict) -> None:
        """An eventually consistent read may be stale, but each of its keys must catch up."""
        stale = set(verdict.stale)

        def read_again() -> Deviation | None:
            latest = self._walk(request)
            stale.intersection_update(latest.stale)
            return latest.if_never_current if stale else None

        if deviation := self._experience.stale_reads.wait(read_again, patient=self._auditor.patient):
            self.record(deviation, self.outcome.reply)

    def _round(self, request: Request) -> Verdict:
        """Send one request until it is neither throttled nor failed, within a bound."""
        has_used = self.outcome.judged or self.scenario.given
        used_up = has_used and any(lease.table.is_slow for lease in self.tables.leases)
        hopeless = used_up or (self._experience.throttles_for_ever and self._pace is not Pace.PATIENT)
        retries = Retries(self._patience.pauses, HASTY if hopeless else THROTTLED)
        exchange = retries.persist(lambda: self._audited_exchange(request), self._setback_of)
        errors = self._errors.pop(self.position, [])
        if not (exchange.has_failed or exchange.verdict.throttled):
            self.client.target.setbacks.update(error=len(errors), throttle=retries.setbacks.count("throttle"))
            self.outcome.tries[exchange.verdict.exam.operation.name] += len(errors) + 1
            self.outcome.passing_errors += errors
            self.outcome.had_setback |= bool(errors or retries.setbacks or exchange.verdict.remainder)
        self._conclude(exchange)
        if exchange.verdict.throttled and not used_up:
            self._experience.throttles_for_ever = True
            raise Inconclusive("a request was throttled every time")
        return exchange.verdict

    def _setback_of(self, exchange: _Exchange) -> Setback | None:
        """Why the request is to be sent again. None if this exchange is its last, for better or worse."""
        if self.tables.knowledge is not Knowledge.KNOWN:
            return None
        if exchange.verdict.throttled:
            self._conclude(exchange)
            return "throttle"
        if not exchange.has_failed:
            return None
        reply, verdict = exchange
        self._errors.setdefault(self.position, []).append(self._sighting(transient_error(reply), reply_summary(reply)))
        if verdict.may_resend:
            return setback_in(verdict.answer, reply)
        self._leave_tables(verdict)
        return None

    def _leave_tables(self, failed: Verdict) -> None:
        """After a write that cannot be sent again. Raises _Unrepeatable if its step has a restart left."""
        if not failed.has_changed:  # a transaction may yet commit
            self.tables.knowledge = Knowledge.UNSETTLED
        if self._restarts[self.position] < self._patience.restarts:
            self._restarts[self.position] += 1
            raise _Unrepeatable

    def _audited_exchange(self, request: Request) -> _Exchange:
        exchange = self.client.new_tables.wait(lambda: self._exchange(request), self._is_early, self._auditor.patient)
        self._auditor.inspect(exchange.verdict, self.tables)
        self.outcome.obstacle = self._auditor.lack
        for symbol, name in self.tables.names.tables.items():
            if read := self.reader.misread.pop(name, None):
                steps = (*self.scenario.steps[: self.position + 1], read(symbol))
                self.outcome.follow_up = replace(self.scenario, steps=steps)
        return exchange

    def _is_early(self, exchange: _Exchange) -> bool:
        """Whether a table was not found although it exists, and is so new that this may pass."""
        exam, answer = exchange.verdict.exam, exchange.verdict.answer
        if not answer.code.endswith(NOT_FOUND) or any(not exam.table(o.table) for o in exam.objections if o.table):
            return False
        flaw = exam.objections.first_certain
        is_refused_earlier = flaw and flaw.stage < Stage.TABLE and len(exam.tables) == 1
        return not is_refused_earlier and any(self.client.is_new(table.name) for table in exam.tables)

    def _exchange(self, request: Request) -> _Exchange:
        self.note_late_writes()
        prepared = cache(partial(prepare, self.tables.state, request, self.dialect))
        reply = self.send(request, meanwhile=prepared)
        verdict = self.last = judge_reply(prepared(), reply)
        exam = verdict.exam
        if not exam.read_only:
            self.tables.lose_track()
            if reply.timed_out:
                self.tables.knowledge = Knowledge.UNSETTLED
        self.outcome.judged_requests += 1
        self.outcome.reply = reply_summary(reply)
        self.client.check_alive(reply)
        if verdict.answer.outcome == "denial" and all(o.stage != Stage.SIGNATURE for o in exam.objections):
            denial = Inconclusive(f"a request was not authorised: {reply}")
            denial.rule = next((objection.rule for objection in (*exam.objections, *exam.objections.of_entries)), "")
            raise denial
        return _Exchange(reply, verdict)

    def _conclude(self, exchange: _Exchange) -> None:
        reply, verdict = exchange
        self._doubt(verdict.deviations)
        if verdict.exam.unjudged:
            accepted, self.outcome.had_to_refuse = verdict.answer.outcome == "success", verdict.exam.invalid
            self.outcome.open_answer = "accepted" if accepted else verdict.answer.code[:60] or f"status {reply.status}"
        self.outcome.checked.update(verdict.deviations.checked)
        if not verdict.throttled:
            self.outcome.judged.append(self.position)
        # A number that an earlier step stored in a wrong spelling is not this one's doing, but a replay shows it.
        earlier = self.outcome.sightings if self._pace is Pace.ROUTINE else ()
        is_misspelled = any(one.deviation.symptom is Symptom.NOT_NORMALISED for one in earlier)
        for deviation in verdict.deviations:
            if not (is_misspelled and deviation.symptom is Symptom.NOT_NORMALISED):
                self.record(deviation, self.outcome.reply)
        if verdict.after is None or self.tables.knowledge is not Knowledge.KNOWN:
            raise _Derailed

    def _doubt(self, deviations: Iterable[Deviation]) -> None:
        """Raises _InDoubt if a late write could explain one of them."""
        if not (self._late_writes and self.last and any(_depends_on_items(one, self.last) for one in deviations)):
            return
        states = self.last.before, self.last.after or self.tables.state
        if self.scenario.mode != "sequence" or any(would_change(self._late_writes, state) for state in states):
            raise _InDoubt

    def _sighting(self, deviation: Deviation, reply: Json) -> Sighting:
        assert self.last
        scenario, names = replace(self.scenario, steps=self.scenario.steps[: self.position + 1]), self.tables.names
        if self.scenario.is_large:  # a run holds thousands of sightings
            reply = condense(map_strings(reply, names.unbind))
        operation = self.last.exam.operation.name
        return Sighting(deviation, scenario, names, reply, operation, self.position, self._before, page=self._page)


def setback_in(answer: Answer, reply: Reply) -> Setback | None:
    if answer.outcome == "failure":
        return "timeout" if reply.timed_out else "error"
    return "throttle" if answer.outcome == "throttle" else None


def _depends_on_items(found: Deviation, verdict: Verdict) -> bool:
    is_unanswered = found.symptom.may_be_transient or found.symptom.stops_the_server
    is_of_form = found.symptom is Symptom.NOT_NORMALISED or found.rule.startswith("wire.")
    is_always_invalid = found.symptom is Symptom.ACCEPTED and verdict.exam.invalid
    return not (is_unanswered or is_of_form or is_always_invalid)
