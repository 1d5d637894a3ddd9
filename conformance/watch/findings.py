"""From what a watch has seen to findings. The engine reduces a suspicion, and holds it against the baseline."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice

from ...reference.actions import TableRef
from ...reference.deviations import Symptom
from ...reference.model.objections import Stage
from ...reference.rules import RULES
from ...reports.document import Report
from ...reports.files import BadInput
from ...reports.finding import Finding, Sent
from ...reports.signature import Signature
from ...reports.text import count
from ...strategies import Names, Scenario, Step
from ...strategies.tables import HASH, K0
from ..cases import case_of, check_case
from ..engine import Run
from ..engine.api_run import ApiRun
from ..engine.discovery import Discovery, presentable
from ..engine.investigation import RECURRENCE_TRIES
from ..runner import Sighting
from .conduct import Lapse
from .exchange import Exchange
from .observer import Suspicion

Redact = Callable[[str], str]


@dataclass
class Inquiry:
    """What became of one suspicion."""

    signature: Signature
    suspicion: Suspicion
    example: Exchange
    recurred_as: Signature | None = None
    obstacle: str = "the watch ended first"  # empty once it has been tried

    def __str__(self) -> str:
        found = self.suspicion.deviation
        return f"{count(self.suspicion.times, 'request')} to {self.example.operation} seemed to break {found}"


def confirm(run: Run, inquiries: list[Inquiry]) -> None:
    """Send each suspect request to tables of dynacheck's own, and reduce what recurs."""
    with run.api_run("2012-08-10") as api_run:
        for inquiry in inquiries:
            inquiry.obstacle = "the target could not be used"
        if api_run:
            for inquiry in inquiries:
                _try_again(api_run, inquiry)
            api_run.settle()


def _try_again(api_run: ApiRun, inquiry: Inquiry) -> None:
    redact, signature = api_run.session.target.redact, inquiry.signature
    playable = [
        (one, scenario) for one in inquiry.suspicion.examples if (scenario := _scenario(one, signature, redact))
    ]
    inquiry.obstacle = "no case can hold such a request"
    tries = len(playable) if signature.may_be_transient else RECURRENCE_TRIES
    for example, scenario in islice(cycle(playable), tries):
        outcome = api_run.play(scenario)
        shown = [one for one in outcome.showing(signature) if one.position == len(scenario.steps) - 1]
        inquiry.obstacle = "" if shown else api_run.session.tidy(outcome.obstacle)
        if shown:
            inquiry.example, inquiry.recurred_as = example, shown[0].signature
            api_run.findings.observe(shown[0])
            return
    flaw = inquiry.example.exam.flaw
    if playable and signature.symptom is Symptom.ACCEPTED and flaw and flaw.stage < Stage.TABLE:
        # AWS refuses it whatever the tables are, so one answer is proof. A table's name of two letters gets here.
        inquiry.example, scenario = playable[0]
        found, last = inquiry.suspicion.deviation, len(scenario.steps) - 1
        found = replace(found, actual={"status": 200})  # its reply may hold anything
        sighting = Sighting(found, scenario, Names.of(scenario.tables), found.actual, signature.operation, last)
        api_run.findings.add(Discovery.named(sighting, found.suspects, minimal=False, intermittent=True))
        inquiry.recurred_as, inquiry.obstacle = signature, ""


def _scenario(exchange: Exchange, signature: Signature, redact: Redact) -> Scenario | None:
    """None unless it passes the guard that every case file must."""
    with suppress(ValueError, BadInput):
        scenario = exchange.scenario(redact)
        check_case(case_of(f"{scenario.api}/{signature.rule}/watched", scenario, signature), "")
        return scenario
    return None


def of_the_application(report: Report, inquiries: list[Inquiry], redact: Redact) -> Report:
    """With only the findings that its requests met, since reduction also comes upon others."""
    findings: list[Finding] = []
    for finding in report.findings:
        explains = finding.scenario.signature.explains
        if own := [one for one in inquiries if one.recurred_as and explains(one.recurred_as)]:
            plainest = min((one.example for one in own), key=lambda example: len(example.body))
            times = sum(one.suspicion.times for one in own)
            findings.append(finding.model_copy(update={"sent": _sent(plainest, times, redact)}))
    return report.model_copy(update={"findings": findings})


def remarks(inquiries: Iterable[Inquiry]) -> tuple[list[str], list[str]]:
    """The notes and the problems about the suspicions that did not become findings."""
    left = [one for one in inquiries if not one.recurred_as]
    notes = [
        f"Not judged: {one} That did not recur on dynacheck's own tables, so another writer or TTL may be why."
        for one in left
        if not (one.obstacle or one.signature.may_be_transient)
    ]
    return notes, [f"{one} That could not be confirmed: {one.obstacle}." for one in left if one.obstacle]


def finding_of(lapse: Lapse, redact: Redact) -> Finding:
    """Its case has the application's requests as they were. No server is at fault, so there is nothing to reduce."""
    found, operation = lapse.deviation, lapse.exchange.exam.operation
    rule, api, signature = RULES[found.rule], lapse.exchange.exam.api, Signature.of(found, operation.name)
    plainest = Step(operation.name, operation.encode(operation.plainest(TableRef("@a", "@a", HASH), K0)))
    scenario = _scenario(lapse.exchange, signature, redact) or Scenario(api, {"@a": HASH}, (plainest,))
    case = case_of(f"{api}/{rule.id}/{operation.tag or operation.handler}-{found.symptom}", scenario, signature)
    return Finding(
        id=case.id,
        api=api,
        rule=rule.id,
        severity=rule.severity,
        summary=found.summary,
        case=f"cases/{case.filename}",
        requirement=rule.requirement,
        evidence=rule.evidence[api],
        about="stored items" if found.stored else "reply",
        expected=presentable(found.expected, redact),
        actual=presentable(found.actual, redact),
        reply=None,
        sendable=True,
        sent=_sent(lapse.exchange, lapse.times, redact),
        scenario=case,
    )


def _sent(exchange: Exchange, times: int, redact: Redact) -> Sent:
    return Sent(operation=exchange.operation, body=presentable(exchange.document(redact), str), times=times)
