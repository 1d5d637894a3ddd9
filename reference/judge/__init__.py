"""The judge holds a reply against every outcome that the model allows. It is pure, and raises for no reply."""

from ..apis import Api
from ..deviations import Deviation, Deviations
from ..dialects import Dialect, dialect_of
from ..http import Reply, Request
from ..operations.operation import Result
from ..tables import State
from .audit import audit, audit_index
from .capacity import judge_capacity
from .claims import Possible
from .headers import judge_headers, judge_health
from .items import judge_items
from .metrics import judge_metrics
from .positions import judge_positions
from .refusals import judge_acceptance, judge_error
from .traits import traits_of
from .verdict import Verdict

__all__ = ["Deviation", "Verdict", "audit", "audit_index", "judge"]


def judge(state: State, request: Request, reply: Reply, api: Api | Dialect = "2012-08-10") -> Verdict:
    """Say which rules the reply breaks and which state follows. Never changes `state`."""
    dialect = dialect_of(api) if isinstance(api, str) else api
    exam = dialect.examine(request, state)
    answer = dialect.decode_reply(reply, exam)
    verdict = Verdict(exam, answer, traits_of(exam, state), state, Possible(state), Deviations(exam.api))
    if request.method == "GET":
        judge_health(verdict, reply)
        return verdict
    if exam.api != "appsync":
        judge_headers(verdict, request, reply)
    if exam.unjudged and not exam.invalid:
        _lose_track(verdict)
    elif answer.outcome == "success" and exam.invalid:
        judge_acceptance(verdict, reply)
        _lose_track(verdict)
    elif answer.outcome == "success":
        _judge_success(verdict)
    else:
        judge_error(verdict, reply)
        if answer.outcome == "failure" and not exam.invalid:
            verdict.claims = exam.operation.claims(exam, Result.UNKNOWN)
            verdict.possible = Possible.after(state, verdict.claims)
    return verdict


def _judge_success(verdict: Verdict) -> None:
    exam = verdict.exam
    verdict.deviations.check(*(trait.rule for trait in verdict.traits))
    reading = exam.operation.read(exam, verdict.answer, verdict.before, verdict.deviations)
    if reading is None:
        _lose_track(verdict)
        return
    verdict.claims, verdict.possible = reading.claims, Possible.after(verdict.before, reading.claims)
    lists = (reading.items or reading.results or {}).values()
    verdict.returned = sum(item is not None for items in lists for item in items)
    if reading.results is not None:
        judge_positions(verdict, reading.results)
    # What a read costs depends on the items that it found.
    if (reading.items is None or judge_items(verdict, reading.items)) and exam.operation.metered:
        judge_capacity(verdict, reading.capacity)
        judge_metrics(verdict, reading.metrics)


def _lose_track(verdict: Verdict) -> None:
    if not verdict.exam.operation.read_only:
        verdict.possible = None
