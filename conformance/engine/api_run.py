"""Everything that a run learns about one API of its target."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from ...reference.deviations import Symptom
from ...reference.judge import steadiness
from ...reference.rules import UNJUDGED, client, holds
from ...reports.case import Case
from ...reports.document import STOPPED_ANSWERING, RuleResult
from ...reports.signature import Signature
from ...reports.text import count
from ...strategies import Scenario
from ...strategies.build import restricted
from ...strategies.distortions import BETWEEN_PAGES
from ..baseline import Baseline
from ..cases import scenario_of
from ..runner import Outcome, Pace, Session, Sighting
from ..runner.lags import Lags
from ..runner.outcome import Inconclusive, LacksOperation, TargetDown, Unsupported
from ..target import NoVerdict
from .coverage import Coverage
from .discovery import Discovery
from .findings import Findings
from .investigation import RECURRENCE_TRIES, Investigation, unreduced
from .kinship import kin_of
from .unfinished import REPLAYS, Unfinished
from .workers import Workers

_MAX_INCONCLUSIVE_IN_A_ROW = 100
_MAX_WAITING = 5000  # signatures. More than a sweep has, and few enough to keep a long exploration's memory flat
_TRIES_FOR_A_RATE = 1000


class ApiRun:
    def __init__(self, session: Session, baseline: Baseline, workers: Workers, on_progress: Callable[[], None]) -> None:
        self.session, self.workers, self.findings = session, workers, Findings(session, baseline)
        self._settings, self._baseline, self._on_progress = session.target.settings, baseline, on_progress
        self.coverage = Coverage(session)
        self.operations: list[str] = []  # those that were asked for, and that the target has
        self.open_answers: dict[str, str] = {}
        self._tries, self._errors = Counter[str](), Counter[str]()
        self._plainest_errors: dict[str, Sighting] = {}  # by operation, like _tries and _errors
        self._unfinished = Unfinished(lambda found: self.findings.explanation(found) is not None, self.operations)
        self._rechecked: set[str] = set()
        self._in_a_row = 0

    def find_operations(self) -> None:
        for name in self._settings.scope.operations_in(self.session.api):
            scenario, outcome = self.workers.do(self.session.try_plainest, self.session.dialect.operation(name))
            if name not in self.session.lacking:
                self.operations.append(name)
            if isinstance(outcome.obstacle, TargetDown):  # whatever else it shows, the sweep shows again
                self._note("operations", scenario, outcome)

    def play(self, scenario: Scenario, fresh: bool = False) -> Outcome:
        """Play one scenario by itself, with the full time for retries and lag."""
        outcome = self.workers.do(partial(self.session.play, pace=Pace.PATIENT, fresh=fresh), scenario)
        outcome.sightings += self.session.take_deaths()
        return outcome

    def recheck(self, case: Case) -> Outcome:
        """Replay a saved case. While it fails, it is a finding under its own id."""
        self._rechecked.add(case.id)
        self._on_progress()
        if case.rule in client.IDS:
            return Outcome(obstacle=Unsupported("it is about an application, so only `dynacheck watch` can tell"))
        if reason := self.session.unsupported.get(case.rule):
            return Outcome(obstacle=Unsupported(reason))
        outcome = self._measure_errors(case) if case.signature.symptom is Symptom.FREQUENT else self._provoke(case)
        entry, shown = self._baseline.known.get(case.id), outcome.showing(case.signature)
        intermittent = bool(entry and entry.intermittent)
        fate, blocker = outcome.result_for(case.signature)
        if shown:
            self.findings.recognise(Discovery.recognised(case, shown[0], intermittent))
        elif not intermittent and (fate != "unchecked" or outcome.open_answer):
            self.findings.outdated.add(case.id)
        for sighting in outcome.sightings:
            if sighting not in shown and (sighting is blocker or sighting.deviation.weight == "data"):
                self.findings.observe(sighting)
        if not shown:
            self._note_stop("known findings", scenario_of(case), outcome)
        return outcome

    def _recheck_once(self, case: Case) -> None:
        if case.id not in self._rechecked:
            self.recheck(case)

    def _provoke(self, case: Case) -> Outcome:
        scenario, outcome = scenario_of(case), Outcome()
        for attempt in range(1 if scenario.is_large else RECURRENCE_TRIES):
            self.coverage.tally(outcome := self.play(scenario, fresh=attempt == 1))
            fate, sighting = outcome.result_for(case.signature)
            if fate == "blocked" and sighting and sighting.signature.may_be_transient:
                continue  # one timeout says nothing about the case
            if fate in ("fails", "blocked") or isinstance(outcome.obstacle, Unsupported):
                break
            if fate == "passes" and case.signature.may_be_transient:
                break
        return outcome

    def _measure_errors(self, case: Case) -> Outcome:
        tries, errors = 0, list[Sighting]()
        while True:
            self.coverage.tally(outcome := self.play(scenario_of(case)))
            tries += outcome.tries[case.signature.operation]
            errors += [found for found in outcome.passing_errors if case.signature.explains(found.signature)]
            if steadiness.is_too_frequent(len(errors), tries):
                outcome.sightings.append(errors[0])
                return outcome
            if tries >= _TRIES_FOR_A_RATE or not outcome.tries[case.signature.operation]:
                return outcome

    def collect(self, work: Iterable[tuple[str, Scenario]]) -> set[Signature]:
        """Play scenarios, each with the name of its job, and note what they show."""
        seen: set[Signature] = set()
        possible = ((job, self._without_lacking(scenario)) for job, scenario in work)
        for (job, scenario), outcome in self.workers.each(self._play_routinely, possible):
            self._note(job, scenario, outcome)
            if len(seen) < 1000:
                seen.update(sighting.signature for sighting in outcome.sightings)
            if outcome.sightings and len(self.findings.waiting) > _MAX_WAITING:
                self.findings.settle(self._investigate)
        self.raise_if_down()
        return seen

    def _without_lacking(self, scenario: Scenario) -> Scenario:
        """Drop the steps whose operations the target lacks. If none would be left, keep all, to report the lack."""
        kept = restricted(scenario, self.operations) if self.session.lacking else scenario
        return kept if kept.steps else scenario

    def _play_routinely(self, work: tuple[str, Scenario]) -> Outcome:
        job, scenario = work
        if reason := self.session.unsupported.get(job):
            return Outcome(obstacle=Unsupported(reason))
        outcome = self.session.play(scenario)
        if any(step.distortion == BETWEEN_PAGES for step in scenario.steps):  # sent even if they are not to be judged
            outcome.sightings = [one for one in outcome.sightings if one.operation in self.operations or _is_grave(one)]
        return outcome

    def raise_if_down(self) -> None:
        if self.session.down:
            advice = "With --start, a run restarts it and goes on."
            if self._settings.workers > 1:
                advice += " Several requests were in flight, so only --workers 1 is sure which it was."
            raise NoVerdict(f"{STOPPED_ANSWERING} {advice}")

    def settle(self) -> None:
        """Turn the sightings into findings, and replay the unfinished scenarios that no finding accounts for."""
        self._on_progress()
        self._explain()
        for attempt in range(REPLAYS):
            for job, scenario in self._unfinished.to_replay():
                self._note(job, scenario, self.play(scenario, fresh=attempt == 1), replayed=True)
            self._explain()
        self._unfinished.drop_offers()
        self._find_kin()

    def _find_kin(self) -> None:
        """The baseline already says which defect a known finding belongs to."""
        grouped = {id for id, entry in self._baseline.known.items() if entry.defect} | self.findings.kin.keys()
        new = [found for found in self.findings.discoveries if found.id not in grouped]
        self.findings.kin |= {found.id: kin for found, kin in self.workers.each(self._kin_of, new)}

    def _kin_of(self, found: Discovery) -> dict[str, list[Signature]]:
        with self.session.own_errors.contained("grouping findings"):
            return kin_of(found, self.session, self.operations)
        return {}

    def settle_without_target(self) -> None:
        self._observe_unsteadiness()
        self.findings.settle(lambda investigations: [unreduced(one.sighting) for one in investigations])

    def _explain(self) -> None:
        for sighting in self.workers.do(Lags.lasting_reads, self.session.lags):
            self.findings.observe(sighting)
        # A baseline entry may explain a sighting even if it is out of scope or in another shard, so replay it first.
        for signature in self.findings.waiting:
            for entry in self._baseline.explaining(self.session.api, signature):
                self._recheck_once(entry.case)
        self.findings.settle(self._investigate)
        for sighting in self.workers.do(self.session.lags.lasting_indexes, self.findings.explanation):
            self.findings.add(Discovery.named(sighting, frozenset(), minimal=False, intermittent=True))
        self._observe_unsteadiness()
        experience = self.session.experience
        experience.fatal = [signature for signature in experience.fatal if self.findings.explanation(signature)]

    def _investigate(self, investigations: list[Investigation]) -> Iterator[Discovery | None]:
        for investigation, discovery in self.workers.each(self._run_contained, investigations):
            self.coverage.judged_requests += investigation.trials.judged_requests
            for sighting in investigation.trials.sightings:
                self.findings.observe(sighting)
            self._on_progress()
            yield discovery

    def _run_contained(self, investigation: Investigation) -> Discovery | None:
        with self.session.own_errors.contained("reducing a finding"):
            return investigation.run()
        return unreduced(investigation.sighting)

    def _observe_unsteadiness(self) -> None:
        for death in self.session.take_deaths():
            self.findings.observe(death)
        for operation, sighting in self._plainest_errors.items():
            if steadiness.is_too_frequent(self._errors[operation], self._tries[operation]):
                self.findings.observe(sighting)

    def _note(self, job: str, scenario: Scenario, outcome: Outcome, replayed: bool = False) -> None:
        self.coverage.note(job, outcome)
        if outcome.had_setback and self.coverage.awaits(job):
            self._unfinished.offer(job, scenario, partial(self.coverage.awaits, job))
        if job in UNJUDGED and outcome.open_answer:
            self.open_answers[job] = outcome.open_answer
        failures = self.findings.ledger.record(job, scenario, outcome)
        for sighting in outcome.sightings:
            failure = failures.get(sighting, "")
            if (entry := self.findings.ledger.owners.get(failure)) and self.findings.matters(sighting):
                self._recheck_once(entry.case)
            self.findings.observe(sighting, failure)
        self._tries.update(outcome.tries)
        for error in outcome.passing_errors:
            self._errors[error.operation] += 1
            plainest = self._plainest_errors.get(error.operation, error)
            self._plainest_errors[error.operation] = min(plainest, error, key=_replay_cost)
        self._note_stop(job, scenario, outcome, replayed)
        self._on_progress()

    def _note_stop(self, job: str, scenario: Scenario, outcome: Outcome, replayed: bool = False) -> None:
        obstacle, api = outcome.obstacle, self.session.api
        if isinstance(obstacle, TargetDown):
            self.raise_if_down()
        rule = obstacle.rule if isinstance(obstacle, Inconclusive) else ""
        unasked = job in UNJUDGED or (rule and (not holds(rule, api) or self._settings.scope.exclusion(api, rule)))
        if not unasked:
            asked = replace(outcome, sightings=list(filter(self.findings.matters, outcome.sightings)))
            self._unfinished.note(job, scenario, asked, self.session.tidy(obstacle), replayed)
        self._in_a_row = self._in_a_row + 1 if isinstance(obstacle, Inconclusive | TargetDown) else 0
        if self._in_a_row >= _MAX_INCONCLUSIVE_IN_A_ROW:
            raise NoVerdict(f"No scenario can be played any more: {self.session.tidy(obstacle)}")

    @property
    def notes(self) -> list[str]:
        return self._of_scenarios(self.coverage.unsupported, "not judged")

    @property
    def problems(self) -> list[str]:
        return self._of_scenarios(Counter(why for _, why in self._unfinished.reasons), "could not be judged")

    @property
    def lost(self) -> list[str]:
        api, operations = self.session.api, map(self.session.dialect.operation, self.session.lacking)
        lacks = {str(LacksOperation(one.name)) for one in operations if self._baseline.had(api, one)}
        return sorted({f"{api}: {self.session.tidy(reason)}" for reason in self.findings.ledger.lost | lacks})

    def _of_scenarios(self, reasons: Counter[str], fate: str) -> list[str]:
        return [f"{self.session.api}: {count(n, 'scenario')} {fate}: {why}" for why, n in reasons.most_common(5)]

    def rule_results(self, only: str = "") -> list[RuleResult]:
        rules, stopped = (one for one in self.coverage.rules if only in ("", one.id)), dict(self._unfinished.reasons)
        return [self.coverage.result(rule, stopped.get(rule.id, "")) for rule in rules]


def _is_grave(sighting: Sighting) -> bool:
    """Whether it may have kept the rest of its scenario from being judged."""
    return sighting.deviation.weight == "data" or sighting.signature.may_be_transient


def _replay_cost(sighting: Sighting) -> tuple[bool, int]:
    """How hard the sighting is to replay, as a sort key. Risky requests come last, since not every target gets them."""
    return sighting.scenario.risky, sighting.scenario.size
