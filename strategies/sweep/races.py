"""Each workload of concurrent clients."""

from ..tables import RANGE
from ..workloads import MAX_TURNS, TURNS_TOGETHER, WORKLOADS
from .common import Probes, SweepScope


def races(scope: SweepScope) -> Probes:
    for workload in WORKLOADS:
        # A race among the writers of one partition can be as rare as one put in several hundred.
        turns = MAX_TURNS if RANGE in workload.tables else 2 * TURNS_TOGETHER
        yield workload.rule, workload.scenario(turns if scope.varied else TURNS_TOGETHER)


GENERATORS = (races,)
