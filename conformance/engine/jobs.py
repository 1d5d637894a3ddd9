"""A run's work in named pieces, which shards and pytest's workers can share out."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ...reference.apis import Api
from ...reference.lists import by_key
from ...reference.operations import OPERATIONS
from ...reference.rules import RULES, rules_of
from ...strategies import Scenario
from ...strategies.build import restricted
from ...strategies.explore.exploration import exploration
from ...strategies.sweep import Sweep, sweep_parts
from ..settings import Settings

EXPLORATIONS = {"quick": 0, "standard": 8, "thorough": 80}
_PLAINEST = (
    "write.effect",
    "get.items",
    "write.unprocessed",
    "appsync.unprocessed",
    "write.missing-table",
    "value.round-trip",
)


@dataclass(frozen=True)
class Job:
    api: Api
    name: str  # the rule or open question that it aims at, or explore-NN
    scenarios: Callable[[], Sequence[Scenario]]

    @property
    def explores(self) -> bool:
        return self.name.startswith("explore-")


@dataclass(frozen=True)
class Stage:
    """Jobs whose deviations are reduced together, before the next stage begins."""

    activity: str
    jobs: list[Job]


def plan(settings: Settings) -> list[Job]:
    """All stages at once, with one job of each name."""
    every = (job for api in settings.api for stage in stages(api, settings) for job in stage.jobs)
    namesakes = by_key(every, lambda job: (job.api, job.name))
    return [Job(api, name, partial(_scenarios_of, jobs)) for (api, name), jobs in namesakes.items()]


def _scenarios_of(jobs: list[Job]) -> list[Scenario]:
    return [scenario for job in jobs for scenario in job.scenarios()]


def stages(api: Api, settings: Settings) -> Iterator[Stage]:
    """The parts of the sweep, and exploration. Each is built when it is asked for, so that a run starts at once.

    They are the same for the same settings. An exploration's scenarios depend on the seed and its own name alone.
    """
    chosen = chosen_rules(api, settings)
    if not chosen:
        return
    number, count = settings.shard or (1, 1)
    if settings.phase != "explore":
        shards = itertools.cycle(range(1, count + 1))
        for turn, jobs in enumerate(filter(None, _sweeping(api, settings, chosen)), 1):
            yield Stage(f"sweeping, round {turn}", [job for job in jobs if next(shards) == number])
    if settings.phase != "sweep":
        last = EXPLORATIONS[settings.effort] or (EXPLORATIONS["standard"] if settings.phase else 0)
        yield Stage("exploring", [_exploring(api, settings, one) for one in range(number, last + 1, count)])


def is_hunt(settings: Settings) -> bool:
    return settings.phase == "explore" and bool(settings.max_time)


def hunt(api: Api, settings: Settings) -> Iterator[Stage]:
    """An endless series of explorations. Each shard gets different ones."""
    if chosen_rules(api, settings):
        for number in itertools.count(*settings.shard or (1, 1)):
            yield Stage("exploring", [_exploring(api, settings, number)])


def chosen_rules(api: Api, settings: Settings) -> set[str]:
    if not settings.scope.operations_in(api):
        return set()
    return {rule.id for rule in rules_of(api) if not settings.scope.exclusion(api, rule.id)}


def chosen_parts(api: Api, settings: Settings) -> Iterator[Sweep]:
    """The parts of the sweep that hold the chosen operations' scenarios. They may hold other scenarios too."""
    headings = {OPERATIONS[api][name].heading for name in settings.scope.operations_in(api)}
    return sweep_parts(api, settings.limits, settings.varied, headings)


def _sweeping(api: Api, settings: Settings, chosen: set[str]) -> Iterator[list[Job]]:
    if settings.rule:
        chosen = _with_stand_ins(chosen, {name for part in chosen_parts(api, settings) for name in part})
    for part in chosen_parts(api, settings):
        names = [name for name in part if name in chosen or (name not in RULES and not settings.rule)]
        yield [Job(api, name, own.copy) for name in names if (own := _of_operations(part[name], settings))]


def _with_stand_ins(rules: set[str], swept: set[str]) -> set[str]:
    """A rule without scenarios of its own is judged on the replies to others: those of its area, or the plainest."""
    areas = {rule.partition(".")[0] for rule in rules - swept}
    if not areas:
        return rules
    return rules | {name for name in swept if name in _PLAINEST or (name in RULES and name.partition(".")[0] in areas)}


def _exploring(api: Api, settings: Settings, number: int) -> Job:
    def draw() -> list[Scenario]:
        operations = tuple(settings.scope.operations_in(api))
        return _of_operations(exploration(api, settings.limits, settings.seed, number, operations), settings)

    return Job(api, f"explore-{number:02}", draw)


def _of_operations(scenarios: list[Scenario], settings: Settings) -> list[Scenario]:
    scope = settings.scope
    return [kept for one in scenarios if (kept := restricted(one, scope.operations_in(one.api))).steps]
