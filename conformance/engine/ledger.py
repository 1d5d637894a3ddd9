"""The sweep's requests one by one: which were judged, which failed, and whether the baseline expects that.

Signatures cannot tell a regression from a known finding that is more general. The sweep is the same in every run, so
its requests can. Their digests are stored in baselines: whatever changes them takes those requests out of the gate.
"""

from dataclasses import dataclass, field
from hashlib import sha256

from pydantic import TypeAdapter

from ...reference.documents import dump
from ...reference.tables import Table
from ...reports.probes import Probes, probe_of
from ...reports.signature import Signature
from ...reports.text import count
from ...strategies import Scenario
from ..runner import Outcome, Sighting
from ..runner.outcome import TooRisky, Unsupported

UNRECORDED = "had no record in the baseline, so a known finding may hide a new one there. --update-baseline adds it."
_TABLES = TypeAdapter(dict[str, Table])


def probes_of(job: str, scenario: Scenario) -> list[str]:
    """The names of the scenario's probes: one for each step, and one more if it is also a race or sent by boto3."""
    start = _TABLES.dump_json(dict(scenario.tables), exclude_defaults=True) + dump([scenario.limits, scenario.given])
    parts = [dump([step.operation, step.distortion]) + step.text for step in scenario.steps]
    if scenario.mode != "sequence":
        parts.append(scenario.mode.encode())
    digest, probes = sha256(start), list[str]()
    for part in parts:
        digest.update(part)
        probes.append(f"{job}:{digest.hexdigest()[:6]}")
    return probes


def failure_of(probes: list[str], sighting: Sighting) -> str:
    kind = sha256(f"{sighting.deviation.rule}/{sighting.deviation.symptom}".encode())
    return f"{probes[sighting.position]}-{kind.hexdigest()[:3]}"


@dataclass
class Ledger:
    played_before: Probes
    failed_before: Probes
    played: set[str] = field(default_factory=set[str])
    unsupported: set[str] = field(default_factory=set[str])
    failures: dict[str, Signature] = field(default_factory=dict[str, Signature])
    lost: set[str] = field(default_factory=set[str])  # why probes that were played before cannot be now

    def record(self, probes: list[str], outcome: Outcome) -> None:
        if not isinstance(outcome.obstacle, Unsupported):
            self.played.update(probes[position] for position in outcome.judged)
        elif not isinstance(outcome.obstacle, TooRisky):
            self.unsupported.add(probes[-1])
            if probes[-1] in self.played_before:
                self.lost.add(str(outcome.obstacle))
        for sighting in outcome.sightings + outcome.unrepeated + outcome.passing_errors:
            self.failures[failure_of(probes, sighting)] = sighting.signature

    def is_unexpected(self, failure: str) -> bool:
        return probe_of(failure) in self.played_before and failure not in self.failed_before

    @property
    def notes(self) -> list[str]:
        unrecorded = len(self.played - self.played_before)
        return [f"{count(unrecorded, 'request')} of the sweep {UNRECORDED}"] if unrecorded else []
