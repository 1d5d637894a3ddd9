"""What happens to each request on its way: its items are read, a setback may meet it, and its reply is judged.

The watch cannot see TTL, or a writer that goes round it. So a deviation is only a suspicion here, and becomes a finding
when it recurs on dynacheck's own tables. Nothing that goes wrong in the judging changes what the application is told.
"""

import threading
from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ...reference.actions import Get
from ...reference.deviations import Deviation, Symptom
from ...reference.documents import Json
from ...reference.http import UNKNOWN_OPERATION, Reply, Request
from ...reference.judge import Prepared, Verdict, audit, judge_reply, prepare
from ...reference.judge.audit import index_items
from ...reference.operations import Examination
from ...reference.recent import Recent
from ...reference.server.setbacks import DIALECT, SERVICE, Proceed, Setbacks, is_judged, may_change_tables, places_of
from ...reference.tables import Contents, State, TokenUse
from ...reports.signature import Signature
from ..runner.own_errors import OwnErrors
from ..target import Target
from .client import Catalogue, Client, Unsure
from .company import Company, Visit
from .conduct import Conduct, Lapses, Served
from .exchange import Exchange

# These keep memory flat.
_TABLES_KEPT, _TOKENS_KEPT, _MOST_SUSPICIONS, _EXAMPLES = 1000, 500, 500, 3


@dataclass
class Suspicion:
    signature: Signature
    deviation: Deviation
    example: Exchange  # the first, or else the one with which it recurred
    examples: list[Exchange] = field(default_factory=list[Exchange])
    times: int = 0
    # What became of it on dynacheck's own tables.
    recurred_as: Signature | None = None
    obstacle: Exception | str | None = "the watch ended first"  # None once it has been tried


@dataclass
class Tally:
    """Of a whole watch."""

    requests: Counter[str] = field(default_factory=Counter[str])  # by why they were not judged, which may be nothing
    checks: Counter[str] = field(default_factory=Counter[str])  # by the rule
    suspicions: dict[Signature, Suspicion] = field(default_factory=dict[Signature, Suspicion])
    lapses: Lapses = field(default_factory=Lapses)
    is_overfull: bool = False  # there were more kinds of suspicion than are kept


@dataclass
class _Passage:
    """One request on its way. What the watch fails to learn of it stays None."""

    client: Client
    prepared: Prepared | None = None  # with its items
    is_misspelled: bool = False  # a stored number was not normalised before it came
    after: State | None = None
    why_unjudged: str = "a setback took the place of the target's answer"


class Observer:
    """For one run of the application."""

    def __init__(self, target: Target, tally: Tally, setbacks: Setbacks, own_errors: OwnErrors) -> None:
        self._target, self._tally, self._setbacks, self._own_errors = target, tally, setbacks, own_errors
        self.conduct = Conduct(tally.lapses)
        self._lock, self._company, self._catalogue = threading.Lock(), Company(), Catalogue(_TABLES_KEPT)
        self._tokens = Recent[str, tuple[TokenUse, Exchange]](_TOKENS_KEPT)  # each with the request that first used it

    def handle(self, request: Request, forward: Proceed) -> Reply:
        reply, why_unjudged = (self._follow if is_judged(request) else self._let_pass)(request, forward)
        with self._lock:
            self._tally.requests[why_unjudged] += 1
        return reply

    def _let_pass(self, request: Request, forward: Proceed) -> tuple[Reply, str]:
        reply = forward(request)
        if may_change_tables(request):
            self._catalogue.clear()
        self._setbacks.note_unjudged(request)
        is_dynamodb = request.headers.get("x-amz-target", "").startswith(SERVICE)
        return reply, "they are of other operations" if is_dynamodb else "they are for other services or APIs"

    def _follow(self, request: Request, forward: Proceed) -> tuple[Reply, str]:
        passage, exam = _Passage(Client(self._target, self._catalogue, request)), None
        with self._attempt(passage):
            exam = DIALECT.examine(request, State(passage.client))
        if exam:
            return self._accompany(passage, exam, request, forward), passage.why_unjudged
        with self._lock:
            self.conduct.note_unread()
        return forward(request), passage.why_unjudged

    def _accompany(self, passage: _Passage, bare: Examination, request: Request, forward: Proceed) -> Reply:
        with self._company.visit(places_of(bare), writes=not bare.read_only) as visit:
            exam = replace(bare, state=State(dict(passage.client)))
            with self._attempt(passage):
                passage.prepared = prepare(self._state_before(passage, bare), request, DIALECT)
                exam = passage.prepared.exam

            def proceed(sent: Request) -> Reply:
                reply = forward(sent)
                with self._attempt(passage):
                    self._judge(passage, exam, sent, reply, visit)
                if exam.token:
                    use = replace(exam.token, outcome="committed") if reply.status == 200 else exam.token
                    with self._lock:  # for a request that was not judged
                        self._tokens.setdefault(use.token, (use, Exchange(sent.body, exam)))
                return reply

            is_aimed = bool(self._setbacks.aims)
            reply = (
                self._setbacks.meet(exam, request, proceed, bool(passage.prepared)) if is_aimed else proceed(request)
            )
            served = Served(Exchange(request.body, exam), request, reply, passage.after, not visit.had_company)
            with self._lock, self._own_errors.contained("judging the application"):
                self.conduct.note(served)
        return reply

    @contextmanager
    def _attempt(self, passage: _Passage) -> Generator[None]:
        with self._own_errors.contained("judging a request"):
            try:
                yield
            except Unsure as unsure:
                passage.why_unjudged = str(unsure)
            return
        passage.why_unjudged = "they met an error of dynacheck's own"

    def _state_before(self, passage: _Passage, bare: Examination) -> State:
        client = passage.client
        stored = {name: list[Json]() for name in client} if _is_evident(bare) else client.read(bare)
        if (tables := _holding(client, stored)) is None:
            client.forget()
            raise Unsure("their tables hold what AWS's cannot")
        passage.is_misspelled = any(list(tables[name].items.values()) != items for name, items in stored.items())
        use = bare.token and self._tokens.get(bare.token.token)
        return State(tables.tables, {use[0].token: use[0]} if use else {}, client.region)

    def _judge(self, passage: _Passage, exam: Examination, sent: Request, reply: Reply, visit: Visit) -> None:
        if not (prepared := passage.prepared):
            return
        verdict = judge_reply(prepared if sent is prepared.request else prepare(exam.state, sent, DIALECT), reply)
        if verdict.answer.outcome == "denial":
            raise Unsure("the target did not authorise them")
        if reply.code == UNKNOWN_OPERATION:
            raise Unsure(f"the target lacks {exam.operation.name}")
        # A projection gives a server reason to cut into an item, and it may be the stored one.
        cuts = any(isinstance(action, Get) and action.options.paths for action in exam.actions)
        if verdict.possible and not _is_evident(exam) and (cuts or not exam.read_only):
            observed = passage.client.read(exam)
            audit(verdict, observed)
            passage.after = None if visit.was_disturbed else _holding(exam.state, observed)
        if visit.was_disturbed and not exam.invalid:
            raise Unsure("another request wrote to their items at the same time")
        with self._lock:
            self._record(passage, verdict, self._remember(verdict, sent))
        if verdict.exam.unjudged and not verdict.exam.invalid:
            raise Unsure(f"what AWS does with them is open ({verdict.exam.unjudged[0]})")
        passage.why_unjudged = ""

    def _remember(self, verdict: Verdict, sent: Request) -> Exchange:
        token = verdict.exam.token
        _, first = (token and self._tokens.get(token.token)) or (None, None)
        exchange = Exchange(sent.body, verdict.exam, first)
        if token:
            known = (verdict.possible.certain if verdict.possible else verdict.before).tokens
            self._tokens[token.token] = known.get(token.token, token), first or exchange
        return exchange

    def _record(self, passage: _Passage, verdict: Verdict, exchange: Exchange) -> None:
        tally, settings = self._tally, self._target.settings
        tally.checks.update(verdict.deviations.checked)
        for found in [*verdict.deviations, *filter(None, [verdict.if_never_current])]:
            if (found.cosmetic and not settings.strict) or _may_be_of_earlier_requests(found, passage):
                continue
            if found.symptom.is_fatal or found.symptom in (Symptom.ACCEPTED, Symptom.WRONG_CODE):
                passage.client.forget()  # a table may have been replaced without passing the watch
            signature = Signature.of(found, exchange.operation)
            if signature not in tally.suspicions and len(tally.suspicions) >= _MOST_SUSPICIONS:
                tally.is_overfull = True
                continue
            suspicion = tally.suspicions.setdefault(signature, Suspicion(signature, found, exchange))
            suspicion.times += 1
            suspicion.examples[_EXAMPLES - 1 :] = [exchange]  # the first ones, and the latest


def _may_be_of_earlier_requests(found: Deviation, passage: _Passage) -> bool:
    """An earlier write may have misspelled a number, and an earlier page handed out a start key."""
    if found.symptom is Symptom.NOT_NORMALISED:
        return passage.is_misspelled
    return found.symptom is Symptom.ACCEPTED and found.rule in ("query.start-partition", "query.start-far-end")


def _is_evident(exam: Examination) -> bool:
    """Whether it is invalid in a way that leaves no item to read."""
    return exam.invalid and (exam.read_only or not exam.actions)


def _holding(tables: Mapping[str, Contents], observed: dict[str, list[Json]]) -> State | None:
    try:
        return State(
            {name: Contents(one.table, index_items(one.table, observed[name])) for name, one in tables.items()}
        )
    except ValueError:
        return None
