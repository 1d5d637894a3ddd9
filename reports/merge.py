"""Several shards of one run as one report."""

from collections import Counter
from collections.abc import Sequence

from ..reference.lists import distinct
from .document import NOT_PLAYED, NOTHING_CHECKED, Report, RuleResult, Totals
from .files import BadInput
from .probes import united

_REQUESTS = ("played", "cut_off", "unsupported", "gaps", "tolerated")


def merge_shards(reports: Sequence[Report]) -> Report:
    """A report that is no shard stays as it is."""
    first = reports[0]
    if len(reports) == 1 and not first.scope.shard:
        return first.concluded()
    shards = [report.scope.shard for report in reports if report.scope.shard]
    if len(shards) < len(reports):
        raise BadInput("only the shards of one run can be merged; `dynacheck compare` takes reports of different runs")
    runs = {(one.version, one.seed, one.scope.model_dump_json(exclude={"shard"})) for one in reports}
    if len(runs) > 1 or len({count for _, count in shards}) > 1:
        raise BadInput("these shards are of different runs: their version, seed, number of shards or options differ")
    targets = {(report.target.name, *report.target.arguments) for report in reports}
    if len(targets) > 1 or len({report.target.fingerprint for report in reports} - {""}) > 1:
        raise BadInput(
            "these shards are of different targets: their names, URLs or start commands differ, or their servers "
            "describe a table differently"
        )
    if len(set(shards)) < len(shards):
        raise BadInput("a shard is given twice")
    count = shards[0][1]
    missing = [f"Shard {number}/{count} is missing." for number in range(1, count + 1) if (number, count) not in shards]
    whole = combine(sorted(reports, key=lambda report: report.scope.shard or ()))
    scope = whole.scope.model_copy(update={"shard": None})
    return whole.model_copy(update={"scope": scope, "problems": whole.problems + missing}).concluded()


def combine(parts: Sequence[Report]) -> Report:
    """Add up reports that were made with the same options. The sum is yet to be concluded."""
    rules = {(rule.api, rule.id): rule.model_copy(update={"checks": 0}) for part in parts for rule in part.rules}
    for rule in (rule for part in parts for rule in part.rules):
        total = rules[rule.api, rule.id]
        total.checks += rule.checks
        if _explanation_rank(rule) > _explanation_rank(total):
            total.status, total.reason, total.blocked_by = rule.status, rule.reason, rule.blocked_by
    totals = Totals(
        batch_requests=sum(part.totals.batch_requests for part in parts),
        http_requests=sum(part.totals.http_requests for part in parts),
        seconds=max(part.totals.seconds for part in parts),
        passing_errors=sum(part.totals.passing_errors for part in parts),
        throttles=sum(part.totals.throttles for part in parts),
    )
    return parts[0].model_copy(
        update={
            "totals": totals,
            "rules": list(rules.values()),
            "findings": [finding for part in parts for finding in part.findings],
            "fixed": list({fixed.id: fixed for part in parts for fixed in part.fixed}.values()),
            "lost": distinct(text for part in parts for text in part.lost),
            "operations": {api: names for part in parts for api, names in part.operations.items()},
            "lacking": {api: names for part in parts for api, names in part.lacking.items()},
            "outdated": list({entry.id: entry for part in parts for entry in part.outdated}.values()),
            "ended_by_crash": any(part.ended_by_crash for part in parts),
            "unrecorded": dict(sum((Counter(part.unrecorded) for part in parts), Counter[str]())),
            **{name: united(*(getattr(part, name) for part in parts)) for name in _REQUESTS},
            "problems": distinct(problem for part in parts for problem in part.problems if problem != NOTHING_CHECKED),
            "notes": distinct(note for part in parts for note in part.notes),
            "open_answers": {question: answer for part in parts for question, answer in part.open_answers.items()},
        }
    )


def _explanation_rank(rule: RuleResult) -> tuple[bool, bool, bool, int]:
    """The part that played a rule's scenarios knows best why it was not judged."""
    return rule.status == "unsupported", bool(rule.blocked_by), rule.reason != NOT_PLAYED, len(rule.reason)
