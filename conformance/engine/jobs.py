"""A run's work in named pieces, which shards and pytest's workers can share out."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...reference.apis import Api, Era
from ...reference.operations import OPERATIONS
from ...reference.rules import RULES, rules_of
from ...strategies import Scenario, sweep
from ...strategies.build import restricted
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


def plan(settings: Settings) -> list[Job]:
    """The same for the same settings. An exploration's scenarios depend on the seed and its own name alone."""
    jobs = [job for api in settings.api for job in _jobs(api, settings)]
    number, count = settings.shard or (1, 1)
    return jobs[number - 1 :: count]


def _jobs(api: Api, settings: Settings) -> list[Job]:
    chosen = {rule.id for rule in rules_of(api) if not settings.scope.exclusion(api, rule.id)}
    if not chosen or not settings.scope.operations_in(api):
        return []
    count = EXPLORATIONS[settings.effort]
    if settings.phase:
        count = 0 if settings.phase == "sweep" else count or EXPLORATIONS["standard"]
    sweeping = [] if settings.phase == "explore" else _sweeping(api, settings, chosen)
    return sweeping + [_exploring(api, settings, number) for number in range(1, count + 1)]


def hunt(api: Api, settings: Settings) -> Iterator[Job]:
    """Explorations without end, and in each shard others."""
    return (_exploring(api, settings, number) for number in itertools.count(*settings.shard or (1, 1)))


def sweep_for(api: Api, settings: Settings) -> dict[str, list[Scenario]]:
    """It has every scenario of the chosen operations, and may have others."""
    only_batches = all(OPERATIONS[api][name].divisible for name in settings.scope.operations_in(api))
    return sweep(api, settings.limits, settings.varied, only_batches)


def _sweeping(api: Api, settings: Settings, chosen: set[str]) -> list[Job]:
    whole = sweep_for(api, settings)
    if settings.rule and (without := chosen - whole.keys()):
        # A rule without scenarios of its own is judged on the replies to others: those of its area, or the plainest.
        areas = {rule.partition(".")[0] for rule in without}
        chosen = chosen | {
            name for name in whole if name in _PLAINEST or (name in RULES and name.partition(".")[0] in areas)
        }
    names = [name for name in whole if name in chosen or (name not in RULES and not settings.rule)]
    return [Job(api, name, own.copy) for name in names if (own := _of_operations(whole[name], settings))]


def _exploring(api: Api, settings: Settings, number: int) -> Job:
    def scenarios() -> list[Scenario]:
        operations = tuple(settings.scope.operations_in(api))
        return _of_operations(exploration(api, settings.limits, settings.seed, number, operations), settings)

    return Job(api, f"explore-{number:02}", scenarios)


def _of_operations(scenarios: list[Scenario], settings: Settings) -> list[Scenario]:
    scope = settings.scope
    return [kept for one in scenarios if (kept := restricted(one, scope.operations_in(one.api))).steps]


def exploration(api: Api, limits: Era, seed: int, number: int, operations: tuple[str, ...]) -> list[Scenario]:
    from ...strategies.explore.exploration import exploration  # Hypothesis takes long to import

    return exploration(api, limits, seed, number, operations)
