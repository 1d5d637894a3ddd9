"""The judge holds a reply against every outcome that the model allows. It is pure, and no reply makes it raise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..apis import Api
from ..deviations import Deviation, Deviations, Symptom
from ..dialects import Dialect, dialect_of
from ..http import CANCELLED, IN_PROGRESS, Reply, Request
from ..model.traits import Traits
from ..model.traits.requests import traits_of
from ..operations import Examination
from ..operations.operation import Result
from ..tables import Contents, State
from .audit import audit, audit_index
from .capacity import judge_capacity
from .claims import Possible
from .headers import judge_headers, judge_health
from .items import judge_items
from .metrics import judge_metrics
from .positions import judge_positions
from .reasons import as_meant, judge_cancellation, judge_reasons
from .refusals import judge_error, mistreated
from .returned import judge_returned
from .verdict import Verdict

__all__ = ["Deviation", "Prepared", "Verdict", "audit", "audit_index", "judge", "judge_reply", "prepare"]

_PAGES_KEPT = 200


@dataclass(frozen=True)
class Prepared:
    """What can be known of an exchange before its reply is there."""

    request: Request
    dialect: Dialect
    exam: Examination
    traits: Traits


def judge(state: Mapping[str, Contents], request: Request, reply: Reply, api: Api | Dialect = "2012-08-10") -> Verdict:
    """Say which rules the reply breaks and which state follows. Never changes `state`."""
    return judge_reply(prepare(state, request, api), reply)


def prepare(state: Mapping[str, Contents], request: Request, api: Api | Dialect = "2012-08-10") -> Prepared:
    dialect = dialect_of(api) if isinstance(api, str) else api
    exam = dialect.examine(request, state if isinstance(state, State) else State(state))
    return Prepared(request, dialect, exam, traits_of(exam, exam.state))


def judge_reply(prepared: Prepared, reply: Reply) -> Verdict:
    """The same preparation serves any number of replies."""
    request, exam = prepared.request, prepared.exam
    answer = prepared.dialect.decode_reply(reply, exam)
    deviations = Deviations(exam.api, exam.operation.subjects.outcome_rule)
    verdict = Verdict(exam, reply, answer, prepared.traits, exam.state, Possible(exam.state), deviations)
    if request.method == "GET":
        judge_health(verdict)
        return verdict
    if exam.api != "appsync":
        judge_headers(verdict, request)
    is_refused_whole = answer.outcome == "refusal" and not exam.operation.may_refuse_halfway
    may_have_used_its_token = exam.token and not exam.invalid  # then what the token means later is unknown
    if exam.unjudged and is_refused_whole and not may_have_used_its_token:
        pass  # its open corner may be why, but the tables must be as they were
    elif exam.unjudged and not exam.invalid:
        _lose_track(verdict)
    elif answer.outcome == "success" and exam.invalid:
        deviations.add(mistreated(verdict, Symptom.ACCEPTED))
        _lose_track(verdict)
    elif answer.outcome == "success":
        _judge_success(verdict)
    else:
        _judge_error(verdict)
    return verdict


def _judge_success(verdict: Verdict) -> None:
    exam = verdict.exam
    verdict.deviations.check(*(trait.rule for trait in verdict.traits))
    reading = verdict.reading = exam.operation.read(exam, verdict.answer, verdict.deviations)
    if reading is None:
        _lose_track(verdict)
        return
    verdict.claims, verdict.possible = reading.claims, Possible.after(verdict.before, reading.claims)
    if not judge_reasons(verdict, as_meant(verdict, reading.reasons or [None] * exam.call.entries)):
        _lose_track(verdict)
        return
    if reading.page:
        verdict.possible = Possible(replace(verdict.before, pages=(*verdict.before.pages[-_PAGES_KEPT:], reading.page)))
    if reading.lag:
        verdict.lag(*reading.lag)
    if reading.results is not None:
        judge_positions(verdict, reading.results)
    if reading.items is None:
        is_right = judge_returned(verdict, reading.returned)
    else:
        is_right = judge_items(verdict, reading.items)
    # What a read costs depends on the items that it found.
    if (is_right or not exam.read_only) and exam.operation.metered:
        judge_capacity(verdict, reading.capacity)
        judge_metrics(verdict, reading.metrics)


def _judge_error(verdict: Verdict) -> None:
    exam, answer = verdict.exam, verdict.answer
    if answer.outcome != "refusal" or not judge_cancellation(verdict):
        judge_error(verdict)
    earlier = exam.token and verdict.before.tokens.get(exam.token.token)
    is_pending = answer.code == IN_PROGRESS and earlier and earlier.outcome == "unknown"  # that try may yet commit
    if (answer.outcome == "failure" or is_pending) and not exam.invalid:
        verdict.claims = exam.operation.claims(exam, Result.UNKNOWN)
        verdict.possible = Possible.after(verdict.before, verdict.claims)
    elif exam.token:
        outcome = "cancelled" if answer.outcome == "refusal" and answer.code == CANCELLED else "unknown"
        verdict.possible = Possible(verdict.before.remembering(replace(exam.token, outcome=outcome)))


def _lose_track(verdict: Verdict) -> None:
    if not verdict.exam.read_only:
        verdict.possible = None
