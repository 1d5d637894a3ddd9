"""Which of the judge's assertions an exported test makes."""

import gzip
from dataclasses import dataclass, replace

from ...reference.actions import Get, Put
from ...reference.assertions import (
    Answers,
    AnyOf,
    Assertion,
    HandsBack,
    Has,
    Returns,
    Steady,
    Stores,
    Succeeds,
)
from ...reference.deviations import Symptom
from ...reference.documents import Json, is_object, member
from ...reference.items.typed import plain_item
from ...reference.judge import steadiness
from ...reference.judge.refusals import outcome_of
from ...reference.model.traits import PARTIAL_ANSWER
from ...reference.operations import Examination
from ...reference.operations.searches import QUERY, SCAN, Search
from ...reference.operations.tokens import TOKEN
from ...reference.tables import Place
from ...reports.case import Case
from ...strategies.recipes import expand
from ...strategies.workloads import CLIENTS
from ..cases import scenario_of
from .play import Step
from .rehearsal import Exchange, Rehearsal
from .sequence import Check, Race


@dataclass(frozen=True)
class Variable:
    """It stands in the test's source for a value that is written down once."""

    name: str


def is_a_walk(case: Case) -> bool:
    """Whether it ends in a valid search that may have several pages. An export sends only the first."""
    exam = (scenario := scenario_of(case)).examine()[-1]
    if not isinstance(search := exam.call, Search) or exam.invalid:
        return False
    return bool(search.limit or search.segments or scenario.is_large)


def needs_the_model(case: Case) -> bool:
    """Of a search, assertions decide only whether it is refused.

    Of races, they decide only those of the batches on one table, and neither rates nor garbled replies.
    """
    if case.steps[-1].operation in (QUERY.name, SCAN.name):
        return is_a_walk(case) or (case.signature.context is None and not case.signature.symptom.is_fatal)
    if case.mode != "race":
        return case.mode == "sdk"
    symptom, count = case.signature.symptom, len(case.steps)
    may_be_a_rate = symptom is Symptom.REJECTED and steadiness.is_too_frequent(count, count)
    is_of_batches = all(exam.operation.race_rule == "write.atomic" for exam in scenario_of(case).examine())
    return not is_of_batches or len(case.tables) > 1 or may_be_a_rate or symptom is Symptom.GARBLED


def is_left_open(rehearsal: Rehearsal) -> bool:
    """An older case may be about an answer that is no longer judged. Even so, a refusal must change nothing."""
    exam, symptom = rehearsal.last.verdict.exam, rehearsal.symptom
    always_holds = (
        symptom.stops_the_server or symptom is Symptom.HALF_APPLIED or rehearsal.case.rule.startswith("wire.")
    )
    return bool(exam.unjudged) and not exam.invalid and not always_holds


def check_of(rehearsal: Rehearsal) -> Check:
    *earlier, last = (_step(rehearsal, exchange) for exchange in rehearsal.exchanges)
    verdict, stated = rehearsal.last.verdict, _assertions(rehearsal)
    exam, hands_back = verdict.exam, any(isinstance(one, HandsBack) for one in stated)
    before: dict[str, list[Json]] = {}
    for action in exam.actions if hands_back else ():
        key = verdict.before[action.table.name].table.attributes_of(action.key)
        before.setdefault(action.table.name, []).append([key, verdict.before.item(action.place)])
    return Check(
        [*earlier, replace(last, expect=stated)],
        before or None,
        may_lag=any(_may_lag(one, exam) for one in stated),
        may_refuse=bool(exam.objections) and not exam.invalid and rehearsal.symptom is not Symptom.REFUSED,
        repeats=hands_back
        or rehearsal.case.signature.has(PARTIAL_ANSWER)
        or any(isinstance(one, Has) and one.when in ("unfinished", "throttled") for one in stated),
    )


def _step(rehearsal: Rehearsal, exchange: Exchange) -> Step:
    step, request, exam, raw = exchange.step, exchange.request, exchange.verdict.exam, None
    if step.distortion:
        text = gzip.decompress(request.body) if "content-encoding" in request.headers else request.body
        raw = {"text": text.decode(), "headers": dict(request.headers)}
        raw |= {"method": request.method, "signature": request.signature, "spelling": request.spelling}
    operation = rehearsal.scenario.dialect.operation(step.operation)
    body = operation.rename(step.body, rehearsal.names.__getitem__)
    can_hand_back = operation.unprocessed and is_object(body) and not exam.invalid
    tables = next((name for name in body if body[name] != step.body[name]), "") if can_hand_back else ""
    if isinstance(token := member(body, TOKEN), str):
        body = body | {TOKEN: rehearsal.names.token(expand(token))}
    return Step(step.operation, body, exam.read_only, tables, operation.unprocessed if tables else (), raw)


def _assertions(rehearsal: Rehearsal) -> list[Assertion]:
    """Those of the last step that the finding is about."""
    signature, symptom, verdict = rehearsal.case.signature, rehearsal.symptom, rehearsal.last.verdict
    stated: list[Assertion] = []
    if signature.rule == steadiness.RULE:
        stated = [Steady()]
    elif signature.context is None and not symptom.is_fatal and symptom is not Symptom.MISJUDGED:
        stated = verdict.deviations.assertions_for(signature.rule, symptom)
    if symptom is Symptom.UNREADABLE:
        state = verdict.after or verdict.before
        stated = [*stated, *(Stores((), name, list(contents.items.values())) for name, contents in state.items())]
    outcome = outcome_of(verdict.exam, symptom)
    is_plain = signature.context is None and not rehearsal.last.step.distortion
    if not stated or (is_plain and (verdict.exam.failures or outcome == Succeeds())):
        return [outcome, *stated]
    return stated


def _may_lag(assertion: Assertion, exam: Examination) -> bool:
    """Only what may be stale is looked at again, since a second look would excuse a defect that comes and goes."""
    older = exam.api == "2011-12-05"  # it has no consistent scan
    match assertion:
        case Stores():
            return older or bool(assertion.index)
        case HandsBack():
            return older and not exam.read_only
        case Returns() | Answers() | Has(when="finished") | Has(path=()):
            return any(isinstance(get, Get) and not get.options.consistent for get in exam.actions)
        case _:
            return False


def race_of(rehearsal: Rehearsal) -> dict[str, Json]:
    """The test's variables. A round ends before the next begins, so what a read may find is known beforehand."""
    variables: dict[str, Json] = {}

    def version(item: Json) -> Variable | None:
        if item:
            variables[name := f"item_{len(variables)}"] = item
            return Variable(name)
        return None

    def as_read(one: Variable | None) -> Json:
        return plain_item(variables[one.name]) if one else None

    [(table, start)] = rehearsal.exchanges[0].verdict.before.items()
    places = [action.place for exchange in rehearsal.exchanges for action in exchange.verdict.exam.actions]
    places += [(table, key) for key in start.items]
    latest = {place: [version(start.items.get(place[1]))] for place in dict.fromkeys(places)}
    ever = {place: [None, *versions] for place, versions in latest.items()}
    rounds: list[list[Step]] = []
    for first in range(0, len(rehearsal.exchanges), CLIENTS):
        exchanges, written = rehearsal.exchanges[first : first + CLIENTS], dict[Place, list[Variable | None]]()
        for action in (action for exchange in exchanges for action in exchange.verdict.exam.actions):
            if not isinstance(action, Get):
                new = version(action.canonical if isinstance(action, Put) else None)
                written.setdefault(action.place, []).append(new)
                latest[action.place].append(new)
                ever[action.place].append(new)
        rounds.append([])
        for exchange in exchanges:
            exam, expect = exchange.verdict.exam, list[Assertion]([Succeeds()])
            if gets := [action for action in exam.actions if isinstance(action, Get)]:
                choices = [list((latest if get.options.consistent else ever)[get.place]) for get in gets]
                path = exam.operation.items_at(gets[0].table)
                if exam.api == "appsync":
                    expect.append(Answers(path, [list(map(as_read, versions)) for versions in choices]))
                else:
                    expect.append(Returns(path, list(map(AnyOf, choices))))
            rounds[-1].append(replace(_step(rehearsal, exchange), expect=expect))
        latest |= written
    last = rounds[-1][-1]
    rounds[-1][-1] = replace(last, expect=[*last.expect, Stores((), table, list(map(AnyOf, latest.values())))])
    return variables | {"check": Race(rounds, may_lag=rehearsal.case.api == "2011-12-05")}
