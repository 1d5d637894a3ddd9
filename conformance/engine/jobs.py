"""A run's work in named pieces, which shards and pytest's workers can share out."""

import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ...reference.apis import Api, Era
from ...reference.rules import RULES, rules_of
from ...reference.tables import Table
from ...strategies import Scenario, sweep
from ...strategies.build import restricted
from ...strategies.operations.singles import mixed
from ..settings import Settings

EXPLORATIONS = {"quick": 0, "standard": 8, "thorough": 80}
SCENARIOS_PER_EXPLORATION = 50
_MIXED_ONE_IN = 8
_DRAWN_TABLES = 10  # for a whole run, since creating one can take long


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


def _sweeping(api: Api, settings: Settings, chosen: set[str]) -> list[Job]:
    whole = sweep(api, settings.limits, settings.varied)
    if settings.rule and chosen - whole.keys():
        # A rule without scenarios of its own is judged on the replies to the others.
        chosen = chosen | {name for name in whole if name in RULES and RULES[name].severity != "wording"}
    names = [name for name in whole if name in chosen or (name not in RULES and not settings.rule)]
    return [Job(api, name, own.copy) for name in names if (own := _of_operations(whole[name], settings))]


def _exploring(api: Api, settings: Settings, number: int) -> Job:
    name = f"explore-{number:02}"
    seed = zlib.crc32(f"{settings.seed}/{api}/{name}".encode())
    return Job(api, name, lambda: _of_operations(exploration(api, settings.limits, seed, settings.seed), settings))


def _of_operations(scenarios: list[Scenario], settings: Settings) -> list[Scenario]:
    scope = settings.scope
    return [kept for one in scenarios if (kept := restricted(one, scope.operations_in(one.api))).steps]


def exploration(api: Api, limits: Era, seed: int, seed_of_tables: int = 0) -> list[Scenario]:
    from ...strategies import sample, scenarios  # Hypothesis takes long to import

    batches = sample(scenarios(api, limits, tables=_drawn_tables(api, seed_of_tables)), SCENARIOS_PER_EXPLORATION, seed)
    return batches + [mixed(scenario) for scenario in batches[::_MIXED_ONE_IN] if api == "2012-08-10"]


@cache
def _drawn_tables(api: Api, seed: int) -> list[Table]:
    from ...strategies import sample
    from ...strategies.schemas import tables

    return sample(tables(api), _DRAWN_TABLES, seed)
