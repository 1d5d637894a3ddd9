"""The sweep visits both sides of every boundary and every kind of invalid request, so that no rule depends on luck.

Each module has generators of (rule, scenario). A scenario holds one thing of interest, so a failure has one cause.
Variations try the same thing with other key schemas, nestings and values. A generator marks them
through its SweepScope.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from ...reference.apis import MB, Api, Era
from ...reference.model.traits import Traits
from ...reference.rules import UNJUDGED, holds
from ..build import translate
from ..families import FAMILIES
from ..families.batches import BATCHES
from ..families.searches import SWEEP_OF_SEARCHES
from ..operations import resolvers
from ..operations.singles import in_transaction, resent, singly
from ..palette import is_valid_in
from ..scenario import Scenario
from ..workloads import TURNS_TOGETHER, WORKLOADS
from . import invalid, metering, writes
from .common import Generator, RuleScenarios, SweepScope, as_examined, first_of_each

# The rules on one action, which hold whichever operation carries it.
_OF_ACTIONS = re.compile(
    r"(value|number|size)\..*|capacity\.(?!shape).*|wire\.(wrong-type|base64|null-value)"
    r"|(write|get)\.(key-.*|missing-.*|number-key|distinct-keys|table-name|empty-attribute-name)"
    r"|write\.(effect|put-replaces|delete-missing|index-.*|table-arn|bad-arn)|get\.(items|consistent-read|arn|arn-invalid|capacity.*)"
)
_IN_TRANSACTIONS = re.compile(
    rf"{_OF_ACTIONS.pattern}|write\.(duplicate-key|enum|all-or-nothing)|capacity\.shape|metrics\..*"
    r"|get\.(duplicate-key|projection.*|names-.*)|wire\.null-name"
)
_MOST_IN_TRANSACTIONS = 5
# Exploration sends single requests like these all the time, so only their batches have variations.
_DRAWN_SINGLY = (writes.lookalikes, writes.indexes, metering.writes)

Sweep = dict[str, list[Scenario]]


def sweep(api: Api = "2012-08-10", limits: Era = "documented", varied: bool = True) -> Sweep:
    """The fixed scenarios, by the rule or open question that each aims at. `varied` includes the variations."""
    whole = Sweep()
    for part in sweep_parts(api, limits, varied):
        for rule, scenarios in part.items():
            whole.setdefault(rule, []).extend(scenarios)
    return whole


def sweep_parts(api: Api, limits: Era, varied: bool, headings: Collection[str] = ()) -> Iterator[Sweep]:
    """Those of the batches, of the other operations on items, and of the searches.

    A part may take seconds to build, so it is left empty if it has nothing for the operations under these headings.
    """
    parts = {_of_batches: set(FAMILIES), _of_others: FAMILIES.keys() - {"batch"}, _of_searches: {"search"}}
    for build, own in list(parts.items())[: None if api == "2012-08-10" else 1]:
        yield Sweep() if headings and own.isdisjoint(headings) else _part(build, SweepScope(api, limits, varied))


@cache
def _part(build: Generator, scope: SweepScope) -> Sweep:
    found: dict[str, dict[str, Scenario]] = {}
    for rule, scenario in build(scope):
        found.setdefault(rule, {})[repr(scenario)] = scenario  # == would not see the order of members
    return {rule: list(distinct.values()) for rule, distinct in found.items()}


def races(scope: SweepScope) -> RuleScenarios:
    for workload in WORKLOADS:
        yield workload.rule, workload.scenario(workload.turns if scope.varied else TURNS_TOGETHER)


def _of_batches(scope: SweepScope) -> RuleScenarios:
    for generator in (*BATCHES.sweep, races):
        modern = _holding(generator, scope)
        yield from modern if scope.api == "2012-08-10" else _translated(modern, scope.api, scope.era)
    if scope.api == "appsync":
        yield from resolvers.scenarios()


def _of_others(scope: SweepScope) -> RuleScenarios:
    """First the batches' own scenarios, sent singly and in transactions."""
    for generator in BATCHES.sweep:
        batches, plain = _holding(generator, scope), _holding(generator, replace(scope, varied=False))
        yield from _sent_singly(plain if generator in _DRAWN_SINGLY else batches)
        together = list(first_of_each(plain, _MOST_IN_TRANSACTIONS))
        if scope.varied:
            together += first_of_each(batches, _MOST_IN_TRANSACTIONS)
            together += first_of_each(batches, 1, _kind_of_flaw) if generator in invalid.GENERATORS else []
        yield from _sent_together(together)
    for family in FAMILIES.values():
        for generator in family.sweep if family is not BATCHES else ():
            yield from generator(scope)


def _of_searches(scope: SweepScope) -> RuleScenarios:
    return (found for generator in SWEEP_OF_SEARCHES for found in generator(scope))


@cache  # two parts need them
def _holding(generator: Generator, scope: SweepScope) -> list[tuple[str, Scenario]]:
    return [(rule, one) for rule, one in generator(scope) if rule in UNJUDGED or holds(rule, scope.api)]


def _kind_of_flaw(batch: Scenario) -> Traits:
    flaw = batch.examine()[-1].flaw
    return flaw.traits if flaw else frozenset()


def _sent_singly(batches: list[tuple[str, Scenario]]) -> RuleScenarios:
    for rule, batch in batches:
        if _OF_ACTIONS.fullmatch(rule) and rule not in UNJUDGED and batch.mode == "sequence":
            scenario = resent(batch, singly)
            if scenario.steps and scenario.size < MB and not scenario.examine()[-1].unjudged:
                yield rule, scenario


def _sent_together(batches: list[tuple[str, Scenario]]) -> RuleScenarios:
    """Under the transaction's own rule. Each is examined once, however often it is listed."""
    for rule, batch in {repr(listed): listed for listed in batches}.values():
        if _IN_TRANSACTIONS.fullmatch(rule) and batch.size < MB and (one := resent(batch, in_transaction)).steps:
            yield from as_examined(one, rule)


def _translated(probes: list[tuple[str, Scenario]], api: Api, limits: Era) -> RuleScenarios:
    for rule, modern in probes:
        if rule not in UNJUDGED and _can_be_said(modern, api):
            scenario = translate(modern, api, limits)
            if scenario.steps and _is_on_record(rule, scenario):
                yield rule, scenario


def _can_be_said(modern: Scenario, api: Api) -> bool:
    if api == "2011-12-05" and any(table.indexes for table in modern.tables.values()):
        return False
    if any("arn:" in symbol for symbol in modern.symbols):
        return False
    if api == "appsync" and any(step.distortion for step in modern.steps):
        return False
    return all(is_valid_in(item, api) for items in modern.given.values() for item in items)


def _is_on_record(rule: str, scenario: Scenario) -> bool:
    exams = scenario.examine()
    # In API 2011-12-05 a null key element is a missing one, and only a null value in an item has a documented code.
    lost_in_translation = rule == "wire.null-value" and all(found.rule != rule for found in exams[-1].objections)
    return not lost_in_translation and not any(exam.unjudged for exam in exams)
