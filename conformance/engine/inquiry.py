"""Everything that a run learns about one API of its target."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...reference.apis import Api
from ...reference.judge.symptoms import REFUSED
from ...reference.rules import RULES, UNJUDGED, Rule, rules_of
from ...reports.case import Case, Signature
from ...reports.document import RuleResult
from ...strategies import Scenario, sweep
from ..cases import scenario_of
from ..runner import Manner, Outcome, Session, Sighting
from ..runner.outcome import Inconclusive, TargetDown, TooRisky, Unsupported
from ..settings import Settings
from ..target import NoVerdict
from .defects import Defect
from .investigation import RECURRENCE_TRIES, Investigation, may_pass, unreduced
from .triage import Triage
from .workers import Workers

_MAX_INCONCLUSIVE_IN_A_ROW = 100
_PROVOKED = "nothing called for it: the target never deferred, throttled or compressed, or a finding stands in the way"


@dataclass
class Inquiry:
    session: Session
    settings: Settings
    workers: Workers
    on_progress: Callable[[], None]
    triage: Triage = field(default_factory=Triage)
    checks: Counter[str] = field(default_factory=Counter[str])
    batch_requests: int = 0
    played: int = 0
    open_answers: dict[str, str] = field(default_factory=dict[str, str])
    obstacles: Counter[str] = field(default_factory=Counter[str])  # why scenarios were not played to their end
    _blocked: dict[str, Exception] = field(default_factory=dict[str, Exception])  # by the rule that they aimed at
    _jobs: set[str] = field(default_factory=set[str])
    _inconclusive: int = 0
    _in_a_row: int = 0

    def recheck(self, case: Case) -> Outcome:
        """Replay a saved case, several times if that is what it takes to see its deviation again."""
        if reason := self.session.unsupported.get(case.rule):
            return Outcome(obstacle=Unsupported(reason))
        scenario, outcome = scenario_of(case), Outcome()
        for attempt in range(1 if scenario.is_large else RECURRENCE_TRIES):
            outcome = self.session.play(scenario, Manner(patient=True, fresh=attempt == 1))
            self._tally(outcome)
            if outcome.showing(case.signature) or may_pass(case.signature) or isinstance(outcome.obstacle, Unsupported):
                break
        return outcome

    def collect(self, work: Iterable[tuple[str, Scenario]]) -> set[Signature]:
        """Play scenarios, each with the name of its job, and note what they show."""
        seen: set[Signature] = set()
        playable = (pair for pair in work if pair[0] not in self.session.unsupported)
        for (job, _), outcome in self.workers.each(lambda pair: self.session.play(pair[1]), playable):
            self._tally(outcome)
            self.played += 1
            if job in UNJUDGED and outcome.open_answer:
                self.open_answers[job] = outcome.open_answer
            for sighting in filter(self._matters, outcome.sightings):
                self.triage.observe(sighting)
                if len(seen) < 1000:
                    seen.add(sighting.signature)
            self._note(job, outcome)
            self.on_progress()
        self.raise_if_down()
        return seen

    def raise_if_down(self) -> None:
        if self.session.down:
            advice = "With --start, a run restarts it and goes on."
            if self.settings.workers > 1:
                advice += " Several requests were in flight, so only --workers 1 is sure which it was."
            raise NoVerdict(f"The target stopped answering. {advice}")

    def settle(self) -> None:
        def investigate(sightings: list[Sighting]) -> Iterator[Defect | None]:
            for investigation, defect in self.workers.each(
                Investigation.run, (Investigation(s, self.session) for s in sightings)
            ):
                self.batch_requests += investigation.batch_requests
                self.on_progress()
                yield defect

        self.triage.settle(investigate)

    def settle_without_target(self) -> None:
        self.triage.settle(lambda sightings: map(unreduced, sightings))

    @property
    def defects(self) -> Sequence[Defect]:
        """Those that this run was asked about."""
        return [defect for defect in self.triage.defects.values() if self.counts(defect)]

    def counts(self, defect: Defect) -> bool:
        return not self.settings.exclusion(self.session.api, defect.rule) and (
            self.settings.strict or defect.severity != "wording"
        )

    @property
    def mostly_inconclusive(self) -> bool:
        return self._inconclusive * 2 > self.played

    def rule_results(self) -> list[RuleResult]:
        """As if none had been judged; concluding the report settles that from the checks and the findings."""
        return [self._result(rule) for rule in rules_of(self.session.api)]

    def _result(self, rule: Rule) -> RuleResult:
        api: Api = self.session.api
        excluded, obstacle = self.settings.exclusion(api, rule.id), self._blocked.get(rule.id)
        unsupported = rule.id in self.session.unsupported or (
            isinstance(obstacle, Unsupported) and not isinstance(obstacle, TooRisky)
        )
        fixed = sweep(api, self.settings.limits, self.settings.varied)
        skipped = not self.played or (rule.id in fixed and rule.id not in self._jobs)
        reason = excluded or self.session.unsupported.get(rule.id) or (obstacle and self._tidy(obstacle))
        return RuleResult(
            api=api,
            id=rule.id,
            severity=rule.severity,
            requirement=rule.requirement,
            evidence=rule.evidence[api],
            checks=0 if excluded else self.checks[rule.id],
            status="unsupported" if unsupported and not excluded else "not-exercised",
            reason=reason or ("its scenarios were not played in this run" if skipped else _PROVOKED),
        )

    def _matters(self, sighting: Sighting) -> bool:
        found = sighting.deviation
        if found.cosmetic and not self.settings.strict:
            return False
        # The refusal of a valid request is looked into whatever its rule, since it can explain other sightings.
        rules = {found.rule, *(trait.rule for trait in found.suspects if trait.rule)}
        return found.symptom.endswith(REFUSED) or not all(
            self.settings.exclusion(self.session.api, rule) for rule in rules
        )

    def _tally(self, outcome: Outcome) -> None:
        self.batch_requests += outcome.batch_requests
        self.checks.update(outcome.checked)

    def _note(self, job: str, outcome: Outcome) -> None:
        obstacle = outcome.obstacle
        self._jobs.add(job)
        inconclusive = isinstance(obstacle, Inconclusive | TargetDown) and not outcome.sightings
        self._inconclusive += inconclusive
        self._in_a_row = self._in_a_row + 1 if inconclusive else 0
        if obstacle and not outcome.sightings:
            self.obstacles[self._tidy(obstacle)] += 1
        if obstacle and job in RULES:
            self._blocked.setdefault(job, obstacle)
        if isinstance(obstacle, TargetDown) and outcome.sightings:
            self.raise_if_down()
        if self._in_a_row >= _MAX_INCONCLUSIVE_IN_A_ROW:
            self.raise_if_down()
            raise NoVerdict(f"No scenario can be played any more: {self._tidy(obstacle)}")

    def _tidy(self, obstacle: Exception | None) -> str:
        return self.session.target.redact(self.session.pool.anonymise(str(obstacle)))
