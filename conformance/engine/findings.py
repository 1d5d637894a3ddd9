"""From one API's sightings to its findings, and how each stands to the baseline.

A failure of the sweep that the baseline does not expect has a triage of its own, in which no known finding explains
it. That is what keeps a known finding from hiding a new defect.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ...reference.apis import Api
from ...reference.judge import steadiness
from ...reference.rules import RULES
from ...reports.case import Signature
from ...reports.document import Finding
from ...reports.probes import job_of, leeway
from ..baseline import Baseline
from ..runner import Session, Sighting
from .defects import Defect
from .investigation import Investigation
from .ledger import Ledger
from .triage import Triage

Investigate = Callable[[list[Investigation]], Iterable[Defect | None]]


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
                self.add(Defect.named(sighting, frozenset(), minimal=False, intermittent=True))
        elif failure and self.ledger.is_unexpected(failure) and sighting.scenario.mode != "race":
            self._unexpected.observe(sighting)
        else:
            self._usual.observe(sighting)

    def add(self, defect: Defect) -> None:
        self._usual.add(defect)

    @property
    def count(self) -> int:
        return len({defect.id for defect in self._usual.defects})

    @property
    def waiting(self) -> list[Signature]:
        return [*self._usual.waiting, *self._unexpected.waiting]

    def explanation(self, signature: Signature) -> Defect | None:
        return self._usual.explanation(signature)

    def settle(self, investigate: Investigate) -> None:
        while self.waiting:
            self._unexpected.settle(lambda sightings: self._regressions(sightings, investigate))
            for defect in self._unexpected.defects:
                if defect not in self._usual.defects:
                    self.add(defect)
            self._usual.settle(lambda sightings: self._defects(sightings, self._usual, investigate))

    def _defects(self, sightings: list[Sighting], triage: Triage, investigate: Investigate) -> Iterator[Defect | None]:
        flaky = [self._known_as_intermittent(sighting) for sighting in sightings]
        investigations = [
            Investigation(sighting, self._session, only_steady=bool(known or triage.explanation(sighting.signature)))
            for sighting, known in zip(sightings, flaky, strict=True)
        ]
        for defect, known in zip(investigate(investigations), flaky, strict=True):
            yield defect or known

    def _known_as_intermittent(self, sighting: Sighting) -> Defect | None:
        for entry in self._baseline.explaining(self._api, sighting.signature):
            if entry.intermittent:
                return Defect(entry.case.id, entry.case.signature, sighting, minimal=False, intermittent=True)
        return None

    def _regressions(self, sightings: list[Sighting], investigate: Investigate) -> Iterator[Defect | None]:
        for sighting, defect in zip(sightings, self._defects(sightings, self._unexpected, investigate), strict=True):
            known = [entry.case for entry in self._baseline.explaining(self._api, (defect or sighting).signature)]
            entry = defect and self._baseline.known.get(defect.id)
            if defect is None or (entry and entry.intermittent and defect.intermittent):
                yield defect
            elif known and not defect.recurs:
                # Seen once, where a known defect fits: most likely what an earlier scenario left behind.
                yield replace(defect, id=known[0].id)
            elif any(case.id == defect.id for case in known):
                # Reduction may have slid to the known case, so the request that used to pass is shown.
                yield replace(defect, sighting=sighting, minimal=False, regression=True)
            else:
                yield replace(defect, regression=True)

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

    def _counts(self, defect: Defect) -> bool:
        """Whether to report the defect.

        Wrong data and crashes are reported even if their rule is left out. So is a refusal or an error that keeps
        a chosen rule from being judged, unless --skip names it.
        """
        if defect.severity == "data":
            return True
        if defect.rule in self._session.unsupported or (defect.severity == "wording" and not self._scope.strict):
            return False
        if self._is_chosen(defect.rule):
            return True
        own = defect.signature
        blocks = (
            own.symptom.is_fatal
            and own.context is None
            and (not own.traits or any(map(own.explains, self._in_the_way)))
        )
        return blocks and not self._scope.skips(self._api, defect.rule)

    @property
    def defects(self) -> list[Defect]:
        """Those to report, one for each id."""
        chosen: dict[str, Defect] = {}
        for defect in sorted(self._usual.defects, key=lambda defect: (not defect.regression, defect.intermittent)):
            if self._counts(defect):
                chosen.setdefault(defect.id, defect)
        return list(chosen.values())

    def describe(self, defects: Iterable[Defect]) -> list[Finding]:
        failures = self._failures_by_id()
        return [self._finding(defect, frozenset(failures.get(defect.id, ()))) for defect in defects]

    def _failures_by_id(self) -> dict[str, list[str]]:
        groups: dict[tuple[Signature, bool], list[str]] = {}
        for failure, signature in self.ledger.failures.items():
            groups.setdefault((signature, self.ledger.is_unexpected(failure)), []).append(failure)
        found: dict[str, list[str]] = {}
        for (signature, unexpected), failures in groups.items():
            defect = self._unexpected.explanation(signature) if unexpected else None
            if defect := defect or self.explanation(signature):
                found.setdefault(defect.id, []).extend(failures)
        return found

    def _finding(self, defect: Defect, failures: frozenset[str]) -> Finding:
        finding, entry = defect.finding(self._session.target.redact), self._baseline.known.get(defect.id)
        finding.failures, finding.new_rule = failures, not entry and self._baseline.predates(finding.scenario)
        if entry:
            finding.intermittent |= entry.intermittent and not defect.regression
            finding.regression |= sum(map(self.ledger.is_unexpected, failures)) > leeway(entry.failures)
            finding.known, finding.reason = not finding.regression, entry.reason
        return finding
