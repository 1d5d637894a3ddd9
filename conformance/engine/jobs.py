"""A run's work in named pieces, which shards and pytest's workers can share out."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...reference.apis import Api, Era
from ...reference.rules import RULES, rules_of
from ...strategies import Scenario, sweep
from ...strategies.build import restricted
from ...strategies.operations.singles import mixed
from ..settings import Settings

EXPLORATIONS = {"quick": 0, "standard": 8, "thorough": 80}
SCENARIOS_PER_EXPLORATION = 50
_MIXED_ONE_IN = 8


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
    scope, operations = settings.scope, settings.scope.operations_in(api)
    whole = sweep(api, settings.limits, settings.varied)
    chosen = {rule.id for rule in rules_of(api) if not scope.exclusion(api, rule.id)}
    if not chosen or not operations:
        return []
    if settings.rule and chosen - whole.keys():
        # A rule without scenarios of its own is judged on the replies to the others.
        chosen |= {name for name in whole if name in RULES and RULES[name].severity != "wording"}
    names = [name for name in whole if name in chosen or (name not in RULES and not settings.rule)]
    jobs = [Job(api, name, own.copy) for name in names if (own := _of_operations(whole[name], operations))]
    for name in (f"explore-{number + 1:02}" for number in range(EXPLORATIONS[settings.effort])):
        seed = zlib.crc32(f"{settings.seed}/{api}/{name}".encode())
        jobs.append(
            Job(api, name, lambda seed=seed: _of_operations(exploration(api, settings.limits, seed), operations))
        )
    return jobs


def _of_operations(scenarios: list[Scenario], operations: list[str]) -> list[Scenario]:
    return [kept for scenario in scenarios if (kept := restricted(scenario, operations)).steps]


def exploration(api: Api, limits: Era, seed: int) -> list[Scenario]:
    from ...strategies import sample, scenarios  # Hypothesis takes long to import

    batches = sample(scenarios(api, limits), SCENARIOS_PER_EXPLORATION, seed)
    return batches + [mixed(scenario) for scenario in batches[::_MIXED_ONE_IN] if api == "2012-08-10"]
