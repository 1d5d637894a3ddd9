"""The judge holds a reply against every outcome that the model allows. It is pure, and raises for no reply."""

from ..apis import Api
from ..dialects import Dialect, dialect_of
from ..http import Reply, Request
from ..model.traits import traits_of
from ..tables import State
from .appsync import judge_resolver, judge_resolver_error
from .audit import audit, audit_index
from .capacity import judge_capacity
from .headers import judge_headers, judge_health
from .metrics import judge_metrics
from .reads import judge_read
from .refusals import judge_acceptance, judge_error
from .verdict import Deviation, Verdict
from .writes import judge_write

__all__ = ["Deviation", "Verdict", "audit", "audit_index", "judge"]


def judge(state: State, request: Request, reply: Reply, api: Api | Dialect = "2012-08-10") -> Verdict:
    """Say which rules the reply breaks and which state follows. Never changes `state`."""
    dialect = dialect_of(api) if isinstance(api, str) else api
    batch = dialect.examine(request, state)
    verdict = Verdict(batch, dialect.hear(reply, batch), traits_of(batch, state), state, state)
    if request.method == "GET":
        judge_health(verdict, reply)
        return verdict
    if batch.api != "appsync":
        judge_headers(verdict, request, reply)
    if batch.unjudged and not batch.invalid:
        verdict.after = state if batch.reads else None
    elif verdict.answer.outcome != "success":
        judge_error(verdict, reply)
        if batch.api == "appsync":
            judge_resolver_error(verdict)
    elif batch.invalid:
        judge_acceptance(verdict, reply)
    else:
        _judge_success(verdict)
    return verdict


def _judge_success(verdict: Verdict) -> None:
    batch, state = verdict.batch, verdict.before
    verdict.check(*(trait.rule for trait in verdict.traits))
    understood = (judge_resolver if batch.api == "appsync" else judge_read if batch.reads else judge_write)(verdict)
    if understood and batch.api != "appsync":
        judge_capacity(verdict)
        judge_metrics(verdict)
    if not batch.reads:
        changed = {p.name: state[p.name].after({e.key: e.item for e in verdict.processed(p)}) for p in batch.parts}
        verdict.after = {**state, **changed} if understood else None
