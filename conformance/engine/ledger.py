"""A run's requests one by one: which were judged, which failed, and whether the baseline expects that.

Signatures cannot tell a regression from a known finding that is more general. Requests can, since a run is a function
of the versions, the seed and the effort. Their digests are stored in baselines: whatever changes them takes those
requests out of the gate.
"""

from collections import Counter
from hashlib import sha256
from importlib.metadata import version

from pydantic import TypeAdapter

from ...reference.apis import Api
from ...reference.documents import dump
from ...reference.lists import by_key
from ...reference.rules import RULES, SEVERITIES, UNJUDGED, Severity
from ...reference.tables import Table
from ...reports.document import VERSION
from ...reports.probes import exploration_of, probe_of
from ...reports.signature import Signature
from ...strategies import Scenario
from ..baseline import Baseline, Known
from ..runner import Outcome, Sighting
from ..runner.outcome import TooRisky, Unsupported
from ..settings import Settings
from .jobs import is_hunt

HYPOTHESIS = version("hypothesis")
_TABLES = TypeAdapter(dict[str, Table])


def probes_of(job: str, scenario: Scenario) -> list[str]:
    """The names of the scenario's probes: one for each step, and one more if it is also a race or sent by boto3."""
    start = _TABLES.dump_json(dict(scenario.tables), exclude_defaults=True) + dump([scenario.limits, scenario.given])
    parts = [dump([step.operation, step.distortion]) + step.text for step in scenario.steps]
    if scenario.mode != "sequence":
        parts.append(scenario.mode.encode())
    digest, probes = sha256(start), list[str]()
    digits = 8 if exploration_of(job) else 6  # an exploration has far more requests
    for part in parts:
        digest.update(part)
        probes.append(f"{job}:{digest.hexdigest()[:digits]}")
    return probes


def failure_of(probes: list[str], sighting: Sighting) -> str:
    kind = sha256(f"{sighting.deviation.rule}/{sighting.deviation.symptom}".encode())
    return f"{probes[sighting.position]}-{kind.hexdigest()[:3]}"


class Ledger:
    def __init__(self, api: Api, baseline: Baseline, settings: Settings) -> None:
        self._baseline, self._settings = baseline, settings
        self._asked_before, self._gaps_before = baseline.asked.get(api, ()), baseline.gaps.get(api, ())
        self._seeds_before = baseline.seeds
        self.owners = baseline.owners(api)
        self.expected = self.owners.keys() | baseline.tolerated.get(api, ())
        self._failed_before = by_key(self.owners, probe_of)
        self.played, self.cut_off, self.gaps, self.unsupported = set[str](), set[str](), set[str](), set[str]()
        self.failures: dict[str, Signature] = {}
        self.unexpected: set[str] = set()  # failures of requests whose record does not have them
        self.unrecorded = Counter[str]()  # judged requests without a record, by the reason
        self.lost: set[str] = set()  # why probes that were played before cannot be now

    def record(self, job: str, scenario: Scenario, outcome: Outcome) -> dict[Sighting, str]:
        """Returns the name of each sighting's failure. Only the sweep and exploration have names for theirs."""
        if job.startswith("explore-"):
            job = f"{job}-seed-{self._settings.seed}"
        elif job not in RULES and job not in UNJUDGED:
            return {}
        probes = probes_of(job, scenario)
        recorded = self._with_a_record(probes)
        judged = {probes[position] for position in outcome.judged}
        if self._baseline.exists:
            self.unrecorded.update(self._why_unrecorded(job, probe) for probe in judged - recorded - self.played)
        kept = recorded if is_hunt(self._settings) else set(probes)  # a hunt has no end
        if not isinstance(outcome.obstacle, Unsupported):
            self.played |= judged & kept
            if not is_hunt(self._settings):
                self._note_gaps(probes, judged, recorded, scenario.mode == "sequence")
        elif not isinstance(outcome.obstacle, TooRisky):
            self.unsupported |= {probes[-1]} & kept
            if probes[-1] in recorded and not exploration_of(job):  # a drawn table may be left out by chance
                self.lost.add(str(outcome.obstacle))
        sightings = (*outcome.sightings, *outcome.passing_errors)
        named = {one: failure_of(probes, one) for one in sightings if probes[one.position] in kept}
        for sighting, failure in named.items():
            self.failures[failure] = sighting.signature
            if probe_of(failure) in recorded and failure not in self.expected:
                self.unexpected.add(failure)
        return named

    def replaced_by(self, failure: str) -> list[Known]:
        """The findings that the request used to show, and no longer does."""
        earlier = self._failed_before.get(probe_of(failure), ())
        return [self.owners[old] for old in earlier if old not in self.failures]

    def is_regression(self, failure: str, severity: Severity) -> bool:
        """An unexpected failure is none if it takes the place of one that was as bad, and no data is wrong."""
        as_bad = SEVERITIES[: SEVERITIES.index(severity) + 1]
        return severity == "data" or not any(entry.severity in as_bad for entry in self.replaced_by(failure))

    def _with_a_record(self, probes: list[str]) -> set[str]:
        recorded: set[str] = set()
        for probe in probes:
            if f"{probe}+" in self._gaps_before:
                break
            if probe in self._asked_before and probe not in self._gaps_before:
                recorded.add(probe)
        return recorded

    def _note_gaps(self, probes: list[str], judged: set[str], recorded: set[str], in_sequence: bool) -> None:
        """Most steps of a race are never judged by themselves, so only its last probe can be a gap."""
        asked = probes if in_sequence else probes[-1:]
        self.cut_off.update(probe for probe in asked if probe not in judged)
        last_judged = max((at for at, probe in enumerate(asked) if probe in judged or probe in recorded), default=-1)
        self.gaps.update(probe for probe in asked[: last_judged + 1] if probe not in judged and probe not in recorded)
        self.gaps.update(f"{probe}+" for probe in asked[last_judged + 1 : last_judged + 2])

    def _why_unrecorded(self, job: str, probe: str) -> str:
        if probe in self._asked_before:
            return "an earlier failure used to cut them off"
        if self._baseline.version != VERSION:
            return f"the baseline is of dynacheck {self._baseline.version}"
        if exploration_of(job) and self._seeds_before and self._settings.seed not in self._seeds_before:
            return "they were drawn with another seed"
        return "the baseline was made with another effort or scope"
