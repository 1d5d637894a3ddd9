"""A case played on the bundled server, which tells an export what to send and what to expect.

The judge states its assertions whether or not they hold. So they are taken from its verdicts here, and a case need
not store them.
"""

import gzip
from dataclasses import dataclass

from ...reference.apis import table_api
from ...reference.deviations import Symptom
from ...reference.dialects import dialect_of
from ...reference.dialects.appsync import GRAPHQL_PATH
from ...reference.documents import Object
from ...reference.http import Reply, Request
from ...reference.judge import Verdict, audit, audit_index, judge
from ...reference.server import Service
from ...reference.tables import ARN_PREFIX
from ...reports.case import Case
from ...strategies import Names, Step
from ...strategies.names import own_name
from ...strategies.recipes import expand
from ..cases import scenario_of
from .client import RUN, Setup
from .setup import setup_of

PREFIX = f"dynacheck-{RUN}"  # like a run's, so that `dynacheck cleanup` finds what a killed export leaves


def plain_body(request: Request) -> bytes:
    """An export compresses it again, once it has put in its own names."""
    return gzip.decompress(request.body) if "content-encoding" in request.headers else request.body


class _Names(Names):
    def token(self, symbol: str) -> str:
        """Each run of an export has its own."""
        return symbol and RUN + super().token(symbol)[len(RUN) :]


@dataclass(frozen=True)
class Exchange:
    step: Step
    request: Request
    reply: Reply
    verdict: Verdict


class Rehearsal:
    def __init__(self, case: Case) -> None:
        self.case, self.scenario = case, scenario_of(case)
        self.store, self.service = dialect_of(table_api(case.api)), Service(limits=case.limits)
        made = enumerate(self.scenario.tables_to_make.items(), 1)
        tables = {symbol: own_name(PREFIX, serial, table) for serial, (symbol, table) in made}
        self.names = _Names(PREFIX, tables, {symbol: ARN_PREFIX + name for symbol, name in tables.items()}, RUN)
        self.setup = [one for symbol, name in tables.items() for one in setup_of(self.scenario, symbol, name)]
        for one in self.setup:
            self.service.handle(self.request_of(one), "/")
        self.exchanges = self._play()
        self.last = self.exchanges[-1]
        self._audit(self.last.verdict)

    @property
    def symptom(self) -> Symptom:
        """What an accepted invalid write leaves behind is mended by refusing it."""
        symptom = self.case.signature.symptom
        is_aftermath = self.last.verdict.exam.invalid and symptom in (Symptom.COLLATERAL, Symptom.NOT_APPLIED)
        return Symptom.ACCEPTED if is_aftermath else symptom

    @property
    def may_refuse(self) -> bool:
        """Whether the records leave it open if the last request is valid."""
        exam = self.last.verdict.exam
        return bool(exam.objections) and not exam.invalid

    def request_of(self, setup: Setup) -> Request:
        operation, table, members = setup
        named: Object = {"TableName": table} if table else {}
        return self.store.request(operation, named | expand(members))

    def _play(self) -> list[Exchange]:
        dialect, state, exchanges = self.scenario.dialect, self.scenario.state(self.names), list[Exchange]()
        for step in self.scenario.steps:
            request = step.request(dialect, self.names)
            reply = self.service.handle(request, GRAPHQL_PATH if self.case.api == "appsync" else "/")
            verdict = judge(state, request, reply, dialect)
            exchanges.append(Exchange(step, request, reply, verdict))
            state = verdict.after or state
        return exchanges

    def _audit(self, verdict: Verdict) -> None:
        """So that the judge also states what the tables and their indexes must hold."""
        state = verdict.after or verdict.before
        audit(verdict, {name: list(contents.items.values()) for name, contents in state.items()})
        for name, contents in state.items():
            for index in contents.table.indexes:
                entries = (contents.table.entry(index, item) for item in contents.items.values())
                audit_index(verdict, name, index, list(filter(None, entries)))
