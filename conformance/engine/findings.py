"""From one API's sightings to its findings, and how each stands to the baseline.

A failure that its request's record does not have gets a triage of its own, in which no known finding explains it. That
is what keeps a known finding from hiding a new defect.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal

from ...reference.apis import Api
from ...reference.judge import steadiness
from ...reference.rules import RULES
from ...reports.finding import Finding
from ...reports.probes import Probes, job_of, leeway
from ...reports.signature import Signature
from ..baseline import Baseline, Known
from ..runner import Session, Sighting
from .describing.summaries import summarise
from .discovery import Discovery
from .investigation import Investigation
from .ledger import Ledger
from .triage import Triage

_MOST_SUSPECTED = 5  # wording one examines its scenario, and a reader needs only the first few

Investigate = Callable[[list[Investigation]], Iterable[Discovery | None]]
Standing = Literal["as recorded", "changed", "regression"]


class Findings:
    def __init__(self, session: Session, baseline: Baseline) -> None:
        self._session, self._scope, self._baseline = session, session.target.settings.scope, baseline
        self._api: Api = session.api
        self.ledger = Ledger(self._api, baseline, session.target.settings)
        self._usual, self._unexpected = Triage(), Triage()
        self._recognised: dict[str, Discovery] = {}  # the saved cases that still fail
        self.outdated: set[str] = set()  # and those that pass, or fail in another way
        self._holders = {id: entry.case.signature for id, entry in baseline.known.items()}  # of each id that is taken
        self._in_the_way: set[Signature] = set()  # what kept the sweep of a chosen rule from being judged
        self.kin: dict[str, dict[str, list[Signature]]] = {}  # by the finding's id
        self._described: dict[Discovery, Finding] = {}  # a large one takes long, and pytest asks again and again
        self.observed = 0
        self.suspected: dict[str, str] = {}  # the summary of each unexplained sighting, and its redacted form

    def observe(self, sighting: Sighting, failure: str = "") -> None:
        """Take in a sighting. `failure` is its name in the ledger, if it has one."""
        signature = sighting.signature
        if failure and self._is_chosen(job_of(failure)) and signature.symptom.is_fatal:
            self._in_the_way.add(signature)
        if not self.matters(sighting):
            return
        self.observed += 1
        if (owner := self._owner(failure)) and not self.explanation(signature):
            self._usual.add(replace(owner, signature=signature))  # the record says so, whatever the names do
        is_unexpected = failure in self.ledger.unexpected and sighting.scenario.mode != "race"
        self._suspect(sighting, is_unexpected)
        if signature.rule == steadiness.RULE:  # it has no case to confirm or reduce
            if not self.explanation(signature):
                self.add(Discovery.named(sighting, frozenset(), minimal=False, intermittent=True))
        elif is_unexpected:
            self._unexpected.observe(sighting)
        elif not owner:
            self._usual.observe(sighting)

    def _suspect(self, sighting: Sighting, is_unexpected: bool) -> None:
        summary, signature = sighting.deviation.summary, sighting.signature
        if len(self.suspected) >= _MOST_SUSPECTED or summary in self.suspected or signature.may_be_transient:
            return
        if is_unexpected or not (self.explanation(signature) or self._baseline.explaining(self._api, signature)):
            with self._session.own_errors.contained("describing a sighting"):
                self.suspected[summary] = self._session.tidy(summarise(sighting, self._session.target.redact))

    def _owner(self, failure: str) -> Discovery | None:
        """The known finding under which the baseline records the failure, if its case still fails."""
        entry = self.ledger.owners.get(failure)
        return self._recognised.get(entry.case.id) if entry else None

    def add(self, discovery: Discovery) -> None:
        self._usual.add(self._under_a_free_id(discovery))

    def recognise(self, discovery: Discovery) -> None:
        """Take in a saved case that still fails."""
        self._recognised[discovery.id] = discovery
        self._usual.add(discovery)

    @property
    def count(self) -> int:
        return len({discovery.id for discovery in self._usual.discoveries})

    @property
    def waiting(self) -> list[Signature]:
        return [*self._usual.waiting, *self._unexpected.waiting]

    def explanation(self, signature: Signature) -> Discovery | None:
        return self._usual.explanation(signature)

    def settle(self, investigate: Investigate) -> None:
        while self.waiting:
            self._unexpected.settle(lambda sightings: self._regressions(sightings, investigate))
            for discovery in self._unexpected.discoveries:
                if discovery not in self._usual.discoveries:
                    self._usual.add(discovery)
            self._usual.settle(lambda sightings: self._discover(sightings, self._usual, investigate))

    def _discover(
        self, sightings: list[Sighting], triage: Triage, investigate: Investigate
    ) -> Iterator[Discovery | None]:
        flaky = [self._known_as_intermittent(sighting) for sighting in sightings]
        investigations = [
            Investigation(sighting, self._session, only_steady=bool(known or triage.explanation(sighting.signature)))
            for sighting, known in zip(sightings, flaky, strict=True)
        ]
        for discovery, known in zip(investigate(investigations), flaky, strict=True):
            yield self._under_a_free_id(discovery) if discovery else known

    def _under_a_free_id(self, discovery: Discovery) -> Discovery:
        """Two findings share an id only if one explains the other, and a known one never gives way."""
        if discovery.signature.is_anomaly:  # it stands for its own workload alone
            discovery = replace(discovery, signature=discovery.signature.of_workload(discovery.sighting.signature))
        signature = discovery.signature
        holder = self._holders.setdefault(discovery.id, signature)
        if holder.explains(signature):
            return discovery
        if discovery.id not in self._baseline.known and signature.explains(holder):
            self._holders[discovery.id] = signature
            return discovery
        return replace(discovery, id=f"{discovery.id}-{signature.digest}")

    def _known_as_intermittent(self, sighting: Sighting) -> Discovery | None:
        for entry in self._baseline.explaining(self._api, sighting.signature):
            if entry.intermittent:
                return Discovery(entry.case.id, entry.case.signature, sighting, minimal=False, intermittent=True)
        return None

    def _regressions(self, sightings: list[Sighting], investigate: Investigate) -> Iterator[Discovery | None]:
        for sighting, found in zip(sightings, self._discover(sightings, self._unexpected, investigate), strict=True):
            entry = found and self._baseline.known.get(found.id)
            fitting = self._baseline.explaining(self._api, sighting.signature)
            if found is None or (entry and entry.intermittent and found.intermittent):
                yield found
            elif fitting and not found.recurs:
                # Seen once, where a known defect fits: most likely what an earlier scenario left behind.
                yield replace(found, id=fitting[0].case.id, signature=fitting[0].case.signature)
            elif entry:
                # Reduction may have slid to the known case, so the request that used to pass is shown.
                yield replace(found, sighting=sighting, minimal=False, regression=True)
            else:
                yield replace(found, regression=True)

    def matters(self, sighting: Sighting) -> bool:
        found = sighting.deviation
        if found.cosmetic and not self._scope.strict:
            return False
        # The failure of a valid request is looked into whatever its rule, since it can explain other sightings.
        if found.weight == "data" or (found.symptom.is_fatal and found.context is None):
            return True
        rules = {found.rule, *(trait.rule for trait in found.suspects if trait.rule)}
        return not all(self._scope.exclusion(self._api, rule) for rule in rules)

    def _is_chosen(self, rule: str) -> bool:
        return rule in RULES and not self._scope.exclusion(self._api, rule)

    def _counts(self, discovery: Discovery) -> bool:
        """Whether to report it.

        Wrong data and crashes are reported even if their rule is left out. So is a refusal or an error that keeps
        a chosen rule from being judged, unless --skip names it.
        """
        if discovery.severity == "data":
            return True
        if discovery.rule in self._session.unsupported or (discovery.severity == "wording" and not self._scope.strict):
            return False
        if self._is_chosen(discovery.rule):
            return True
        own = discovery.signature
        blocks = (
            own.symptom.is_fatal
            and own.context is None
            and (not own.traits or any(map(own.explains, self._in_the_way)))
        )
        return blocks and not self._scope.skips(self._api, discovery.rule)

    @property
    def discoveries(self) -> list[Discovery]:
        """Those to report, one for each id."""

        def precedence(one: Discovery) -> tuple[int, ...]:
            return (
                not one.regression,
                one.intermittent,
                one is not self._recognised.get(one.id),
                len(one.signature.traits),
            )

        chosen: dict[str, Discovery] = {}
        for discovery in sorted(self._usual.discoveries, key=precedence):
            if self._counts(discovery):
                chosen.setdefault(discovery.id, discovery)
        return list(chosen.values())

    def describe(self, discoveries: Iterable[Discovery], job: str = "") -> list[Finding]:
        """With a `job`, they list only its failures and the unexpected ones, which is enough for their standing."""
        return self._describe(discoveries, self._failures_by_id(job))

    def met_by(self, job: str) -> list[Finding]:
        failures = self._failures_by_id(job)
        return self._describe((discovery for discovery in self.discoveries if discovery.id in failures), failures)

    def _describe(self, discoveries: Iterable[Discovery], failures: dict[str, list[str]]) -> list[Finding]:
        findings: list[Finding] = []
        for discovery in discoveries:
            with self._session.own_errors.contained(f"describing {discovery.id}"):
                findings.append(self._finding(discovery, frozenset(failures.get(discovery.id, ()))))
        return findings

    def tolerated(self, findings: Iterable[Finding]) -> Probes:
        """The failures that belong in the record, although these findings do not account for them."""
        ledger = self.ledger

        def belongs(failure: str) -> bool:
            signature = ledger.failures[failure]
            if signature.may_be_transient or signature.rule == steadiness.RULE:
                return failure in ledger.expected
            return failure not in ledger.unexpected or bool(ledger.replaced_by(failure))

        return frozenset(filter(belongs, set(ledger.failures).difference(*(one.failures for one in findings))))

    def _failures_by_id(self, job: str) -> dict[str, list[str]]:
        groups: dict[tuple[Signature, bool, Discovery | None], list[str]] = {}
        for failure, signature in self.ledger.failures.items():
            unexpected = failure in self.ledger.unexpected
            if unexpected or not job or job_of(failure) == job:
                groups.setdefault((signature, unexpected, self._owner(failure)), []).append(failure)
        found: dict[str, list[str]] = {}
        for (signature, unexpected, owner), failures in groups.items():
            discovery = self._unexpected.explanation(signature) if unexpected else owner
            if discovery := discovery or self.explanation(signature):
                found.setdefault(discovery.id, []).extend(failures)
        return found

    def _finding(self, discovery: Discovery, failures: Probes) -> Finding:
        if discovery not in self._described:
            self._described[discovery] = discovery.finding(self._session.target.redact)
        finding, entry = self._described[discovery].model_copy(), self._baseline.known.get(discovery.id)
        finding.failures, finding.kin = failures, self.kin.get(discovery.id, {})
        finding.new_rule = not entry and self._baseline.predates(finding.scenario)
        standing = self._standing(discovery, finding, entry)
        finding.regression, finding.changed = standing == "regression", standing == "changed"
        if entry:
            finding.known, finding.reason, finding.defect = standing == "as recorded", entry.reason, entry.defect
            finding.intermittent |= entry.intermittent and not discovery.regression
        return finding

    def _standing(self, discovery: Discovery, finding: Finding, entry: Known | None) -> Standing:
        """A regression fails requests that passed, or fails them worse, under a rule that was judged then."""
        unexpected = finding.failures & self.ledger.unexpected
        by_chance = leeway(entry.failures if entry.intermittent else frozenset()) if entry else 0
        if not discovery.regression and len(unexpected) <= by_chance:
            return "changed" if discovery.id in self.outdated else "as recorded"
        is_worse = any(self.ledger.is_regression(failure, finding.severity) for failure in unexpected)
        return "regression" if is_worse and not finding.new_rule else "changed"
