"""From one API's sightings to its findings, and how each stands to the baseline.

A failure of the sweep that the baseline does not expect has a triage of its own, in which no known finding explains
it. That is what keeps a known finding from hiding a new defect.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ...reference.apis import Api
from ...reference.judge import steadiness
from ...reference.rules import RULES
from ...reports.document import Finding
from ...reports.probes import job_of, leeway
from ...reports.signature import Signature
from ..baseline import Baseline
from ..runner import Session, Sighting
from .discovery import Discovery
from .investigation import Investigation
from .ledger import Ledger
from .triage import Triage

Investigate = Callable[[list[Investigation]], Iterable[Discovery | None]]


class Findings:
    def __init__(self, session: Session, baseline: Baseline) -> None:
        self._session, self._scope, self._baseline = session, session.target.settings.scope, baseline
        self._api: Api = session.api
        self.ledger = Ledger(baseline.played.get(self._api, frozenset()), baseline.failures(self._api))
        self._usual, self._unexpected = Triage(), Triage()
        self._in_the_way: set[Signature] = set()  # what kept the sweep of a chosen rule from being judged
        self.observed = 0
        self.suspected: dict[str, str] = {}  # the summary of each unexplained sighting, and its redacted form

    def observe(self, sighting: Sighting, failure: str = "") -> None:
        """Take in a sighting. `failure` is its name in the ledger, if it comes from the sweep."""
        if failure and self._is_chosen(job_of(failure)) and sighting.deviation.symptom.is_fatal:
            self._in_the_way.add(sighting.signature)
        if not self.matters(sighting):
            return
        self.observed += 1
        summary, signature = sighting.deviation.summary, sighting.signature
        if not (summary in self.suspected or signature.may_be_transient or self.explanation(signature)):
            self.suspected[summary] = self._session.tidy(summary)
        if sighting.deviation.rule == steadiness.RULE:  # it has no case to confirm or reduce
            if not self.explanation(sighting.signature):
                self.add(Discovery.named(sighting, frozenset(), minimal=False, intermittent=True))
        elif failure and self.ledger.is_unexpected(failure) and sighting.scenario.mode != "race":
            self._unexpected.observe(sighting)
        else:
            self._usual.observe(sighting)

    def add(self, discovery: Discovery) -> None:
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
                    self.add(discovery)
            self._usual.settle(lambda sightings: self._discoveries(sightings, self._usual, investigate))

    def _discoveries(
        self, sightings: list[Sighting], triage: Triage, investigate: Investigate
    ) -> Iterator[Discovery | None]:
        flaky = [self._known_as_intermittent(sighting) for sighting in sightings]
        investigations = [
            Investigation(sighting, self._session, only_steady=bool(known or triage.explanation(sighting.signature)))
            for sighting, known in zip(sightings, flaky, strict=True)
        ]
        for discovery, known in zip(investigate(investigations), flaky, strict=True):
            yield discovery or known

    def _known_as_intermittent(self, sighting: Sighting) -> Discovery | None:
        for entry in self._baseline.explaining(self._api, sighting.signature):
            if entry.intermittent:
                return Discovery(entry.case.id, entry.case.signature, sighting, minimal=False, intermittent=True)
        return None

    def _regressions(self, sightings: list[Sighting], investigate: Investigate) -> Iterator[Discovery | None]:
        for sighting, discovery in zip(
            sightings, self._discoveries(sightings, self._unexpected, investigate), strict=True
        ):
            known = [entry.case for entry in self._baseline.explaining(self._api, (discovery or sighting).signature)]
            entry = discovery and self._baseline.known.get(discovery.id)
            if discovery is None or (entry and entry.intermittent and discovery.intermittent):
                yield discovery
            elif known and not discovery.recurs:
                # Seen once, where a known defect fits: most likely what an earlier scenario left behind.
                yield replace(discovery, id=known[0].id)
            elif any(case.id == discovery.id for case in known):
                # Reduction may have slid to the known case, so the request that used to pass is shown.
                yield replace(discovery, sighting=sighting, minimal=False, regression=True)
            else:
                yield replace(discovery, regression=True)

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
        """Whether to report the defect.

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
        chosen: dict[str, Discovery] = {}
        for discovery in sorted(
            self._usual.discoveries, key=lambda discovery: (not discovery.regression, discovery.intermittent)
        ):
            if self._counts(discovery):
                chosen.setdefault(discovery.id, discovery)
        return list(chosen.values())

    def describe(self, discoveries: Iterable[Discovery]) -> list[Finding]:
        failures = self._failures_by_id()
        return [self._finding(discovery, frozenset(failures.get(discovery.id, ()))) for discovery in discoveries]

    def _failures_by_id(self) -> dict[str, list[str]]:
        groups: dict[tuple[Signature, bool], list[str]] = {}
        for failure, signature in self.ledger.failures.items():
            groups.setdefault((signature, self.ledger.is_unexpected(failure)), []).append(failure)
        found: dict[str, list[str]] = {}
        for (signature, unexpected), failures in groups.items():
            discovery = self._unexpected.explanation(signature) if unexpected else None
            if discovery := discovery or self.explanation(signature):
                found.setdefault(discovery.id, []).extend(failures)
        return found

    def _finding(self, discovery: Discovery, failures: frozenset[str]) -> Finding:
        finding, entry = discovery.finding(self._session.target.redact), self._baseline.known.get(discovery.id)
        finding.failures, finding.new_rule = failures, not entry and self._baseline.predates(finding.scenario)
        if entry:
            finding.intermittent |= entry.intermittent and not discovery.regression
            finding.regression |= sum(map(self.ledger.is_unexpected, failures)) > leeway(entry.failures)
            finding.known, finding.reason = not finding.regression, entry.reason
        return finding
