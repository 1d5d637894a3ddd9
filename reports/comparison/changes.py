"""What was fixed and what regressed between two reports of one target."""

from ..document import JUDGED, Report
from ..files import Record
from ..finding import Finding
from ..probes import NO_PROBES, job_of, leeway, within


class Change(Record):
    """Between two reports of one target."""

    fixed: list[str]
    regressed: list[str]
    unchecked: list[str]  # findings of one report under a rule that the other did not judge


def change_between(before: Report, after: Report) -> Change:
    old, new = ({finding.id for finding in report.findings} for report in (before, after))
    gone, come = [f for f in before.findings if f.id not in new], [f for f in after.findings if f.id not in old]
    fixed = [f.id for f in gone if _would_show(f, after) and _was_judged(f, after)]
    regressed = [finding.id for finding in come if _would_show(finding, before)]
    spread = _spread(before, after)
    unchecked = [finding.id for finding in gone + come if finding.id not in fixed + regressed]
    return Change(fixed=fixed, regressed=regressed + spread + _lost(before, after), unchecked=unchecked)


def _was_judged(finding: Finding, report: Report) -> bool:
    rule = report.result_for(finding.api, finding.rule)
    return rule is not None and rule.status in JUDGED


def _would_show(finding: Finding, report: Report) -> bool:
    """Whether the report's run was looking for it. Some rules are exercised only by a target that breaks them."""
    rule = report.result_for(finding.api, finding.rule)
    if not rule or rule.status == "unsupported" or report.verdict == "incomplete":
        return False
    if report.scope.phase == "explore" and rule.status not in JUDGED:
        return False
    if finding.severity == "wording" and not report.scope.strict:
        return False
    operation = finding.scenario.operation
    had_it = (
        operation.name in report.operations[finding.api]
        if finding.api in report.operations
        else operation.in_first_release
    )
    return had_it and (rule.status in JUDGED or not report.scope.exclusion(rule.api, rule.id))


def _lost(before: Report, after: Report) -> list[str]:
    """The jobs, as API/JOB, that need what only the first report's target had."""
    gone = [(api, probes & before.played.get(api, NO_PROBES)) for api, probes in after.unsupported.items()]
    return sorted({f"{api}/{job_of(probe)} (no longer supported)" for api, probes in gone for probe in probes})


def _spread(before: Report, after: Report) -> list[str]:
    """The findings of both reports that fail what passed in the first."""
    earlier = {finding.id: finding for finding in before.findings}
    accounted = {(finding.api, failure) for finding in before.findings for failure in finding.failures}

    def has_spread(finding: Finding, same: Finding) -> bool:
        unaccounted = (failure for failure in finding.failures if (finding.api, failure) not in accounted)
        new = within(unaccounted, before.played.get(finding.api, NO_PROBES))
        return len(new) > (leeway(same.failures) if same.intermittent and finding.intermittent else 0)

    return [one.id for one in after.findings if one.id in earlier and has_spread(one, earlier[one.id])]
