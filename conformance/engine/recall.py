"""Building again the requests that failed, of which reports and baselines keep only the names."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, product

from ...reference.apis import Api
from ...reference.lists import by_key
from ...reference.operations import OPERATIONS
from ...reports.probes import Probes, exploration_of, job_of, probe_of
from ...strategies import Scenario
from ...strategies.build import restricted
from ...strategies.explore.exploration import exploring
from ...strategies.families import FAMILIES
from ...strategies.sweep import sweep_parts
from ..settings import Settings
from .ledger import probes_of

Wanted = dict[str, set[str]]  # the probes that have not been found yet, by their job. It shrinks during the search
Found = Iterator[tuple[str, Scenario]]


def scenarios_behind(failures: Probes, api: Api, settings: Settings, headings: Collection[str] = ()) -> Found:
    """Each with its job, and cut after its last request that failed. What another version sent cannot be built.

    Building takes seconds, so it starts with the operations under `headings`, and stops once nothing is missing.
    """
    wanted = {job: set(probes) for job, probes in by_key(map(probe_of, failures), job_of).items()}
    operations = settings.scope.operations_in(api)
    for job, whole in chain(_swept(wanted, api, settings, headings), _explored(wanted, api, settings, headings)):
        for scenario in (whole, restricted(whole, operations)):
            probes = probes_of(job, scenario)
            if failed := [position for position, probe in enumerate(probes) if probe in wanted[job]]:
                wanted[job].difference_update(probes)
                yield job, replace(scenario, steps=scenario.steps[: failed[-1] + 1])


def _swept(wanted: Wanted, api: Api, settings: Settings, headings: Collection[str]) -> Found:
    jobs = [job for job in wanted if not exploration_of(job)]
    tries = product((headings, ()), (settings.varied, not settings.varied))
    parts = (part for under, varied in tries for part in sweep_parts(api, settings.limits, varied, under))
    while any(wanted[job] for job in jobs) and (part := next(parts, None)) is not None:
        yield from ((job, scenario) for job in sorted(jobs) for scenario in part.get(job, ()) if wanted[job])


def _explored(wanted: Wanted, api: Api, settings: Settings, headings: Collection[str]) -> Found:
    tries = [operations := settings.scope.operations_in(api)]
    if FAMILIES.keys().isdisjoint(headings):  # searches are drawn apart from the families, and alike without them
        tries.insert(0, [name for name in operations if OPERATIONS[api][name].heading in headings])
    for job in sorted(wanted):
        if drawn := exploration_of(job):
            number, seed = drawn
            scenarios = (one for own in tries for one in exploring(api, settings.limits, seed, number, own))
            while wanted[job] and (scenario := next(scenarios, None)):
                yield job, scenario
