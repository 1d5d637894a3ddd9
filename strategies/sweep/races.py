"""Each workload of concurrent clients."""

from ..workloads import TURNS_TOGETHER, WORKLOADS
from .common import RuleScenarios, SweepScope


def races(scope: SweepScope) -> RuleScenarios:
    for workload in WORKLOADS:
        yield workload.rule, workload.scenario(workload.turns if scope.varied else TURNS_TOGETHER)


GENERATORS = (races,)
