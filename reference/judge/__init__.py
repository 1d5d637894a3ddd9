"""The judge holds a reply against every outcome that the model allows. It is pure, and raises for no reply."""

from collections.abc import Callable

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

__all__ = ["Deviation", "Verdict", "audit", "audit_index", "await_reply", "judge"]


def judge(state: State, request: Request, reply: Reply, api: Api | Dialect = "2012-08-10") -> Verdict:
    """Say which rules the reply breaks and which state follows. Never changes `state`."""
    return await_reply(state, request, dialect_of(api) if isinstance(api, str) else api)(reply)


def await_reply(state: State, request: Request, dialect: Dialect) -> Callable[[Reply], Verdict]:
    """Do the part of judging that needs no reply, and return the rest."""
    batch = dialect.examine(request, state)
    traits = traits_of(batch, state)
    return lambda reply: _weigh(Verdict(batch, dialect.hear(reply, batch), traits, state, state), request, reply)


def _weigh(verdict: Verdict, request: Request, reply: Reply) -> Verdict:
    batch = verdict.batch
    if request.method == "GET":
        judge_health(verdict, reply)
        return verdict
    if batch.api != "appsync":
        judge_headers(verdict, request, reply)
    if batch.unjudged and not batch.invalid:
        verdict.after = verdict.before if batch.reads else None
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
