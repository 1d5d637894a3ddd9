"""Which of the judge's assertions an exported test makes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...reference.actions import Get, by_table
from ...reference.assertions import Answers, AnyOf, Assertion, HandsBack, Has, Returns, Stores, Succeeds
from ...reference.deviations import Symptom
from ...reference.documents import Json, is_object, member
from ...reference.http import NOT_FOUND
from ...reference.items.typed import plain_item
from ...reference.judge import Verdict, steadiness
from ...reference.judge.refusals import outcome_of
from ...reference.model.traits import PARTIAL_ANSWER
from ...reference.operations import Examination
from ...reference.operations.searches import Search
from ...reference.operations.tokens import TOKEN
from ...reference.tables import Place, State
from ...reports.case import Case
from ...strategies.recipes import expand
from ...strategies.workloads import CLIENTS
from ..cases import scenario_of
from .play import Step
from .race import Race
from .rehearsal import Exchange, Rehearsal, plain_body
from .sequence import Check

# What the judge holds the form of a batch's reply to.
_RULES_OF_FORM = ("write.response", "get.response", "wire.crc32")


@dataclass(frozen=True)
class Variable:
    """It stands in the test's source for a value that is written down once."""

    name: str


_Choices = dict[Place, list[Variable | None]]  # None stands for no item


def is_a_walk(case: Case) -> bool:
    """Whether it ends in a valid search that may have several pages. An export sends only the first."""
    exam = (scenario := scenario_of(case)).examine()[-1]
    if not isinstance(search := exam.call, Search) or exam.invalid:
        return False
    return bool(search.limit or search.segments or scenario.is_large)


def needs_the_model(case: Case) -> bool:
    """Of a search, assertions decide only whether it is refused. Of races, they decide only the plain ones."""
    exams = scenario_of(case).examine()
    if case.mode != "sequence":
        return case.mode == "sdk" or not all(map(_is_plain, exams))
    is_of_a_page = case.signature.context is None and not case.signature.symptom.is_fatal
    return bool(exams[-1].call.searched) and (is_of_a_page or is_a_walk(case))


def _is_plain(exam: Examination) -> bool:
    """Whether it puts, deletes or gets whole items, and must succeed whatever is stored."""
    selects = any(isinstance(action, Get) and action.options.paths is not None for action in exam.actions)
    return bool(exam.actions) and not (exam.operation.has_expressions or exam.objections or selects)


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
        may_refuse=rehearsal.may_refuse and rehearsal.symptom is not Symptom.REFUSED,
        repeats=hands_back
        or rehearsal.case.signature.has(PARTIAL_ANSWER)
        or any(isinstance(one, Has) and one.when in ("unfinished", "throttled") for one in stated),
    )


def _step(rehearsal: Rehearsal, exchange: Exchange) -> Step:
    step, request, exam, raw = exchange.step, exchange.request, exchange.verdict.exam, None
    if step.distortion:
        raw = {"text": plain_body(request).decode(), "headers": dict(request.headers)}
        raw |= {"method": request.method, "signature": request.signature, "spelling": request.spelling}
    operation = rehearsal.scenario.dialect.operation(step.operation)
    body = operation.rename(step.body, rehearsal.names.__getitem__)
    can_hand_back = operation.unprocessed and is_object(body) and not exam.invalid
    tables = next((name for name in body if body[name] != step.body[name]), "") if can_hand_back else ""
    if isinstance(token := member(body, TOKEN), str):
        body = body | {TOKEN: rehearsal.names.token(expand(token))}
    may_miss = any(objection.code == NOT_FOUND for objection in exam.objections)
    return Step(step.operation, body, exam.read_only, tables, operation.unprocessed if tables else (), raw, may_miss)


def _assertions(rehearsal: Rehearsal) -> list[Assertion]:
    """Those of the last step that the finding is about."""
    signature, symptom, verdict = rehearsal.case.signature, rehearsal.symptom, rehearsal.last.verdict
    stated: list[Assertion] = []
    if signature.rule == steadiness.RULE:
        stated = [steadiness.STEADY]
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
    """The test's variables."""
    exchanges, tables = rehearsal.exchanges, rehearsal.scenario.tables.values()
    rounds = [exchanges[first : first + CLIENTS] for first in range(0, len(exchanges), CLIENTS)]
    race = Race([], crowded=len(tables) > 1 and not any(table.has_history for table in tables))
    variables: dict[str, Json] = {}
    stated: list[list[Assertion]]
    if rehearsal.symptom is Symptom.GARBLED:
        race.of_form, stated = True, [_form_of(exchange.verdict) for exchange in exchanges]
    elif rehearsal.symptom is Symptom.REJECTED:
        race.most_errors, stated = steadiness.most_errors(len(exchanges)), [[] for _ in exchanges]
    else:
        versions = _Versions(exchanges[0].verdict.before)
        stated = [own for together in rounds for own in versions.during([one.verdict.exam for one in together])]
        race.stored, race.overwrites = list(versions.stored()), versions.has_overwrites
        race.may_lag, variables = rehearsal.case.api == "2011-12-05", versions.items
    each = iter(stated)
    for together in rounds:
        race.rounds.append([replace(_step(rehearsal, one), expect=[Succeeds(), *next(each)]) for one in together])
    return variables | {"check": race}


def _form_of(verdict: Verdict) -> list[Assertion]:
    return [one for rule in _RULES_OF_FORM for one in verdict.deviations.assertions_for(rule, Symptom.MALFORMED)]


class _Versions:
    """A round ends before the next begins, so the versions of an item that a read may find are known beforehand."""

    def __init__(self, start: State) -> None:
        self.items: dict[str, Json] = {}  # by the name of its variable
        self._tables = list(start)
        given = {(name, key): item for name, contents in start.items() for key, item in contents.items.items()}
        self._latest: _Choices = {place: [self._named(item)] for place, item in given.items()}
        self._ever = {place: [None, *versions] for place, versions in self._latest.items()}

    def during(self, exams: list[Examination]) -> list[list[Assertion]]:
        """What each request of the next round must return."""
        written: _Choices = {}
        for effect in (effect for exam in exams if not exam.read_only for effect in exam.effects):
            place, new = effect.action.place, self._named(effect.after) if effect.after else None
            written.setdefault(place, []).append(new)
            self._latest.setdefault(place, [None]).append(new)
            self._ever.setdefault(place, [None]).append(new)
        stated = [list(self._returns(exam)) for exam in exams]
        self._latest |= written
        return stated

    @property
    def has_overwrites(self) -> bool:
        return any(len(versions) > 2 for versions in self._ever.values())  # the first is the item's absence

    def stored(self) -> Iterator[Assertion]:
        for table in self._tables:
            yield Stores((), table, [AnyOf(versions) for (name, _), versions in self._latest.items() if name == table])

    def _named(self, item: Json) -> Variable:
        self.items[name := f"item_{len(self.items)}"] = item
        return Variable(name)

    def _returns(self, exam: Examination) -> Iterator[Assertion]:
        for table, gets in by_table(action for action in exam.actions if isinstance(action, Get)):
            choices = [(self._latest if get.options.consistent else self._ever).get(get.place, [None]) for get in gets]
            path = exam.operation.items_at(table)
            if exam.api == "appsync":
                yield Answers(path, [[one and plain_item(self.items[one.name]) for one in own] for own in choices])
            else:
                yield Returns(path, [AnyOf(list(own)) for own in choices])
