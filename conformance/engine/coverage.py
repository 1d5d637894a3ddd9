"""What one API's run has judged, and why it has not judged the rest."""

from collections import Counter
from collections.abc import Mapping

from ...reference.judge import steadiness
from ...reference.rules import Rule, rules_of
from ...reports.document import RuleResult
from ...strategies import sweep
from ..runner import Outcome, Session
from ..runner.outcome import LacksOperation, TooRisky, Unsupported

_UNPROVOKED = (
    "nothing called for it: the target never deferred, throttled or compressed, or a finding stands in the way"
)


class Coverage:
    def __init__(self, session: Session) -> None:
        self._session, self._settings = session, session.target.settings
        self.batch_requests = 0
        self.checks = Counter[str]()
        self.unsupported = Counter[str]()  # scenarios, by the reason
        self._blocked: dict[str, Unsupported] = {}  # by the rule that they aimed at
        self._jobs: set[str] = set()

    def tally(self, outcome: Outcome) -> None:
        self.batch_requests += outcome.batch_requests
        self.checks.update(outcome.checked)
        self.checks[steadiness.RULE] += outcome.tries.total()

    def note(self, job: str, obstacle: Exception | None) -> None:
        self._jobs.add(job)
        if isinstance(obstacle, Unsupported):
            self._blocked.setdefault(job, obstacle)
            if job not in self._session.unsupported and not isinstance(obstacle, LacksOperation):
                self.unsupported[self._session.tidy(obstacle)] += 1

    def results(self, stopped: Mapping[str, str]) -> list[RuleResult]:
        """As if none had been judged; concluding the report settles that from the checks and the findings.

        `stopped` says, by job, why one of its scenarios could not be finished.
        """
        return [self._result(rule, stopped.get(rule.id, "")) for rule in rules_of(self._session.api)]

    def _result(self, rule: Rule, stopped: str) -> RuleResult:
        session, api = self._session, self._session.api
        excluded, lacking = self._settings.scope.exclusion(api, rule.id), session.unsupported.get(rule.id)
        obstacle = self._blocked.get(rule.id) or self._lack_of_operation(rule)
        unsupported = lacking or (obstacle and not isinstance(obstacle, TooRisky))
        return RuleResult(
            api=api,
            id=rule.id,
            severity=rule.severity,
            requirement=rule.requirement,
            evidence=rule.evidence[api],
            checks=0 if excluded or lacking or stopped else self.checks[rule.id],
            status="unsupported" if unsupported and not excluded else "not-exercised",
            reason=excluded or lacking or stopped or session.tidy(obstacle) or self._why_unplayed(rule),
        )

    def _lack_of_operation(self, rule: Rule) -> LacksOperation | None:
        lacking = (self._session.dialect.operation(name) for name in self._session.lacking)
        return next((LacksOperation(one.name) for one in lacking if rule.id.startswith(one.areas)), None)

    def _why_unplayed(self, rule: Rule) -> str:
        settings, dialect = self._settings, self._session.dialect
        scenarios, chosen = (
            sweep(dialect.api, settings.limits, settings.varied).get(rule.id),
            settings.scope.operations_in(dialect.api),
        )
        if scenarios:
            own = {dialect.operation(step.operation).name for scenario in scenarios for step in scenario.steps}
        else:
            own = {name for name, operation in dialect.operations.items() if rule.id.startswith(operation.areas)}
        if own and own.isdisjoint(chosen):
            return "its operation was not chosen by --operation"
        unplayed = not self._jobs or (scenarios and rule.id not in self._jobs)
        return "its scenarios were not played in this run" if unplayed else _UNPROVOKED
