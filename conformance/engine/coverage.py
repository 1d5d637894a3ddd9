"""What one API's run has judged, and why it has not judged the rest."""

import re
from collections import Counter
from collections.abc import Sequence

from ...reference.judge import steadiness
from ...reference.rules import RULES, Rule, client, rules_of
from ...reports.document import NOT_PLAYED, Finding, RuleResult
from ...reports.probes import job_of
from ...strategies import Scenario
from ..runner import Outcome, Session
from ..runner.outcome import LacksOperation, TooRisky, Unsupported
from .jobs import chosen_parts

_UNREACHED = "no reply of the target's was of the kind that it judges"
# Some rules apply only once a target does something that it need never do.
_OCCASIONS = {
    r".*unprocessed|.*none-processed|.*\.progress|appsync\.(null|error-type|swallow)": "left such work unprocessed",
    r".*throttle": "throttled a request in this way",
    r".*gzip": "compressed a reply",
    r".*in-flight|transact.*conflict": "reported a conflict between concurrent requests",
}


class Coverage:
    def __init__(self, session: Session) -> None:
        self._session, self._settings = session, session.target.settings
        self.judged_requests = 0
        self.checks = Counter[str]()
        self.unsupported = Counter[str]()  # scenarios, by the reason
        self._blocked: dict[str, Unsupported] = {}  # by the rule that they aimed at
        self._jobs: set[str] = set()
        self._is_of_a_watch = False

    def take_from_watch(self, judged_requests: int, checks: Counter[str]) -> None:
        """What an application's own requests have covered takes the place of what was played."""
        self.judged_requests, self.checks, self._is_of_a_watch = judged_requests, checks, True

    def tally(self, outcome: Outcome) -> None:
        self.judged_requests += outcome.judged_requests
        self.checks.update(outcome.checked)
        self.checks[steadiness.RULE] += outcome.tries.total()

    def note(self, job: str, outcome: Outcome) -> None:
        self.tally(outcome)
        self._jobs.add(job)
        obstacle = outcome.obstacle
        if isinstance(obstacle, Unsupported):
            self._blocked.setdefault(job, obstacle)
            if job not in self._session.unsupported and not isinstance(obstacle, LacksOperation):
                self.unsupported[self._session.tidy(obstacle)] += 1

    def awaits(self, job: str) -> bool:
        """Whether it is a rule that its own scenarios should judge, and none has."""
        return job in RULES and not (self.checks[job] or _no_occasion(job))

    @property
    def rules(self) -> list[Rule]:
        return rules_of(self._session.api) + (client.RULES if self._is_of_a_watch else [])

    def result(self, rule: Rule, stopped: str) -> RuleResult:
        """As if it had not been judged; concluding the report settles that from the checks and the findings.

        `stopped` says why one of its scenarios could not be finished.
        """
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
        if self._is_of_a_watch:
            return "none of the application's requests came under it"
        scenarios = [one for part in chosen_parts(self._session.api, self._settings) for one in part.get(rule.id, ())]
        if self._is_of_other_operations(rule, scenarios):
            return "of an operation that --operation leaves out"
        if not self._jobs or (scenarios and rule.id not in self._jobs):
            return NOT_PLAYED
        return _no_occasion(rule.id) or _UNREACHED

    def _is_of_other_operations(self, rule: Rule, scenarios: Sequence[Scenario]) -> bool:
        """Whether --operation leaves out all the rule's operations: those of its scenarios, or else of its area."""
        dialect = self._session.dialect
        if scenarios:
            own = {dialect.operation(step.operation).name for one in scenarios for step in one.steps}
        else:
            own = {name for name, operation in dialect.operations.items() if operation.is_subject_of(rule.id)}
        return bool(own) and own.isdisjoint(self._settings.scope.operations_in(dialect.api))


def with_blocker(result: RuleResult, findings: Sequence[Finding]) -> RuleResult:
    """If a rule's scenarios were played without judging it, the finding that most of them ran into is the reason."""
    no_occasion = _no_occasion(result.id)
    if result.checks or result.reason != (no_occasion or _UNREACHED):
        return result
    hits = {
        finding.id: sum(job_of(failure) == result.id for failure in finding.failures)
        for finding in findings
        if finding.api == result.api and _can_block(finding, result, only_fatal=bool(no_occasion))
    }
    blocker = max(hits, key=hits.__getitem__, default="")
    if not hits.get(blocker):
        return result
    return result.model_copy(update={"reason": f"blocked by {blocker}", "blocked_by": blocker})


def _can_block(finding: Finding, rule: RuleResult, only_fatal: bool) -> bool:
    signature = finding.scenario.signature
    if signature.symptom.is_fatal or only_fatal:
        return signature.symptom.is_fatal
    is_about_http = finding.rule.startswith("wire.") and signature.context is None
    # Wrong capacity or wording keeps no weightier rule from being judged.
    return not is_about_http and finding.severity in ("data", "behaviour", rule.severity)


def _no_occasion(rule: str) -> str:
    return next((f"the target never {event}" for pattern, event in _OCCASIONS.items() if re.match(pattern, rule)), "")
