"""From what a watch has seen to findings. The engine reduces a suspicion, and holds it against the baseline."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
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
from ..runner.outcome import LacksOperation
from .conduct import Lapse
from .exchange import Exchange
from .observer import Suspicion

Redact = Callable[[str], str]


def confirm(run: Run, suspicions: list[Suspicion]) -> None:
    """Send each suspect request to tables of dynacheck's own, and reduce what recurs."""
    with run.api_run("2012-08-10") as api_run:
        if api_run:
            for suspicion in suspicions:
                with run.own_errors.contained("sending a request again"):
                    _try_again(api_run, suspicion)
            api_run.settle()


def _try_again(api_run: ApiRun, suspicion: Suspicion) -> None:
    redact, signature = api_run.session.target.redact, suspicion.signature
    playable = [(one, scenario) for one in suspicion.examples if (scenario := _scenario(one, signature, redact))]
    suspicion.obstacle = "no case can hold such a request"
    tries = len(playable) if signature.may_be_transient else RECURRENCE_TRIES
    for example, scenario in islice(cycle(playable), tries):
        outcome = api_run.play(scenario)
        shown = [one for one in outcome.showing(signature) if one.position == len(scenario.steps) - 1]
        suspicion.obstacle = None if shown else outcome.obstacle
        if shown:
            suspicion.example, suspicion.recurred_as = example, shown[0].signature
            api_run.findings.observe(shown[0])
            return
    flaw = suspicion.example.exam.flaw
    if playable and signature.symptom is Symptom.ACCEPTED and flaw and flaw.stage < Stage.TABLE:
        # AWS refuses it whatever the tables are, so one answer is proof. A table's name of two letters gets here.
        suspicion.example, scenario = playable[0]
        found, last = suspicion.deviation, len(scenario.steps) - 1
        found = replace(found, actual={"status": 200})  # its reply may hold anything
        sighting = Sighting(found, scenario, Names.of(scenario.tables), found.actual, signature.operation, last)
        api_run.findings.add(Discovery.named(sighting, found.suspects, minimal=False, intermittent=True))
        suspicion.recurred_as, suspicion.obstacle = signature, None


def _scenario(exchange: Exchange, signature: Signature, redact: Redact) -> Scenario | None:
    """None unless it passes the guard that every case file must."""
    with suppress(ValueError, BadInput):
        scenario = exchange.scenario(redact)
        check_case(case_of(f"{scenario.api}/{signature.rule}/watched", scenario, signature), "")
        return scenario
    return None


def of_the_application(report: Report, suspicions: list[Suspicion], redact: Redact) -> Report:
    """With only the findings that its requests met, since reduction also comes upon others."""
    met: dict[str, list[Suspicion]] = {}
    for suspicion in suspicions:
        if suspicion.recurred_as and (finding := _finding_for(suspicion.recurred_as, report)):
            met.setdefault(finding.id, []).append(suspicion)

    def sent(own: list[Suspicion]) -> Sent:
        plainest = min((one.example for one in own), key=lambda example: len(example.body))
        return _sent(plainest, sum(one.times for one in own), redact)

    findings = [one.model_copy(update={"sent": sent(met[one.id])}) for one in report.findings if one.id in met]
    return report.model_copy(update={"findings": findings})


def _finding_for(signature: Signature, report: Report) -> Finding | None:
    """Reduction may have exchanged a trait for another, and then its finding is only of the same kind."""
    explaining = [one for one in report.findings if one.scenario.signature.explains(signature)]
    alike = [one for one in report.findings if one.scenario.signature.is_of_the_kind(signature)]
    return min(explaining or alike, key=lambda one: (one.intermittent, one.known), default=None)


def remarks(suspicions: Iterable[Suspicion]) -> tuple[list[str], list[str]]:
    """The notes and the problems about the suspicions that did not become findings."""
    notes, problems = Counter[str](), Counter[str]()
    for suspicion in (one for one in suspicions if not one.recurred_as):
        operation, times = suspicion.example.operation, suspicion.times
        seen = f"{operation} seemed to break {suspicion.deviation}"
        if isinstance(suspicion.obstacle, LacksOperation):
            notes[f"the target lacks {operation}."] += times
        elif suspicion.obstacle:
            problems[f"{seen} That could not be tried again: {suspicion.obstacle}."] += times
        elif not suspicion.signature.may_be_transient:
            notes[f"{seen} That did not recur on dynacheck's own tables, so another writer may be why."] += times
    said = [[f"No verdict on {count(n, 'request')}: {text}" for text, n in some.items()] for some in (notes, problems)]
    return said[0], said[1]


def finding_of(lapse: Lapse, redact: Redact) -> Finding:
    """Its case has the application's requests as they were. No server is at fault, so there is nothing to reduce."""
    found, operation = lapse.deviation, lapse.exchange.exam.operation
    rule, api, signature = RULES[found.rule], lapse.exchange.exam.api, Signature.of(found, operation.name)
    plainest = Step(operation.name, operation.encode(operation.plainest(TableRef("@a", "@a", HASH), K0)))
    scenario = _scenario(lapse.exchange, signature, redact) or Scenario(api, {"@a": HASH}, (plainest,))
    case = case_of(f"{api}/{rule.id}/{operation.tag or operation.handler}-{found.symptom}", scenario, signature)
    return Finding.of(
        case,
        severity=rule.severity,
        summary=found.summary,
        evidence=rule.evidence[api],
        about="stored items" if found.stored else "reply",
        expected=presentable(found.expected, redact),
        actual=presentable(found.actual, redact),
        reply=None,
        sendable=True,
        sent=_sent(lapse.exchange, lapse.times, redact),
    )


def _sent(exchange: Exchange, times: int, redact: Redact) -> Sent:
    return Sent(operation=exchange.operation, body=presentable(exchange.document(redact), str), times=times)
