"""The sweep visits both sides of every boundary and every kind of invalid request, so that no rule depends on luck.

Each module has generators of (rule, scenario). A scenario holds one thing of interest, so a failure has one cause.
Variations try the same thing with other key schemas, nestings and values. A generator marks them through its Reach.
"""

from collections.abc import Iterator
from functools import cache

from ...reference.apis import Api, Era, limits_of
from ...reference.rules import UNJUDGED, holds
from ..build import translate
from ..palette import speakable
from ..scenario import Scenario
from . import appsync, invalid, metering, questions, reads, sizes, values, wire, writes
from .common import Reach

_AREAS = (writes, values, sizes, reads, metering, invalid, wire, questions)


@cache
def sweep(api: Api = "2012-08-10", limits: Era = "documented", varied: bool = True) -> dict[str, list[Scenario]]:
    """The fixed scenarios, by the rule or open question that each aims at. `varied` includes the variations."""
    found: dict[str, dict[str, Scenario]] = {}
    for rule, scenario in _scenarios(api, limits, varied):
        found.setdefault(rule, {})[repr(scenario)] = scenario  # == would not see the order of members
    return {rule: list(distinct.values()) for rule, distinct in found.items()}


def _scenarios(api: Api, limits: Era, varied: bool) -> Iterator[tuple[str, Scenario]]:
    for area in _AREAS:
        for generator in area.GENERATORS:
            for rule, modern in generator(Reach(limits_of(api, limits), varied)):
                if api == "2012-08-10" and (rule in UNJUDGED or holds(rule, api)):
                    yield rule, modern
                elif holds(rule, api) and _can_be_said(modern, api):
                    scenario = translate(modern, api, limits)
                    if scenario.steps and _is_on_record(rule, scenario):
                        yield rule, scenario
    if api == "appsync":
        yield from appsync.scenarios()


def _can_be_said(modern: Scenario, api: Api) -> bool:
    if api == "2011-12-05" and any(table.indexes for table in modern.tables.values()):
        return False
    if any("arn:" in symbol for symbol in modern.symbols):
        return False
    if api == "appsync" and any(step.distortion for step in modern.steps):
        return False
    return all(speakable(item, api) for items in modern.given.values() for item in items)


def _is_on_record(rule: str, scenario: Scenario) -> bool:
    batches = scenario.examine()
    # In API 2011-12-05 a null key element is a missing one, and only a null value in an item has a documented code.
    lost_in_translation = rule == "wire.null-value" and all(found.rule != rule for found in batches[-1].objections)
    return not lost_in_translation and not any(batch.unjudged for batch in batches)
