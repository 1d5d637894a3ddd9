"""Each workload of concurrent clients."""

from ..workloads import TURNS_TOGETHER, WORKLOADS
from .common import Probes, SweepScope


def races(scope: SweepScope) -> Probes:
    for workload in WORKLOADS:
        yield workload.rule, workload.scenario(workload.turns if scope.varied else TURNS_TOGETHER)


GENERATORS = (races,)
