"""Building again the requests that failed, of which reports and baselines keep only the names."""

from collections.abc import Iterator
from dataclasses import replace

from ...reference.apis import Api
from ...reports.probes import Probes, exploration_of, job_of, probe_of
from ...strategies import Scenario
from ...strategies.build import restricted
from ...strategies.explore.exploration import exploration
from ...strategies.sweep import sweep_parts
from ..settings import Settings
from .ledger import probes_of


def scenarios_behind(failures: Probes, api: Api, settings: Settings) -> Iterator[tuple[str, Scenario]]:
    """Each with its job, and cut after its last request that failed. What another version sent cannot be built."""
    wanted, operations = set(map(probe_of, failures)), tuple(settings.scope.operations_in(api))
    for job, whole in _scenarios({job_of(failure) for failure in failures}, api, settings):
        for scenario in (whole, restricted(whole, operations)):
            probes = probes_of(job, scenario)
            if failed := [position for position, probe in enumerate(probes) if probe in wanted]:
                wanted.difference_update(probes)
                yield job, replace(scenario, steps=scenario.steps[: failed[-1] + 1])
        if not wanted:
            return


def _scenarios(jobs: set[str], api: Api, settings: Settings) -> Iterator[tuple[str, Scenario]]:
    explored = {job: drawn for job in sorted(jobs) if (drawn := exploration_of(job))}
    for varied in (False, True) if jobs - explored.keys() else ():
        for part in sweep_parts(api, settings.limits, varied):
            yield from ((job, scenario) for job in part if job in jobs for scenario in part[job])
    for job, (number, seed) in explored.items():
        for scenario in exploration(api, settings.limits, seed, number, tuple(settings.scope.operations_in(api))):
            yield job, scenario
