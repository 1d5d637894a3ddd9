"""--update-baseline: taking a run's findings into the baseline.

An update changes only what its run has checked, and applies that to the files as they are by then. So a partial run
drops nothing, and neither do two updates at once.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from ..reference.apis import Api
from ..reference.operations import OPERATIONS
from ..reports.document import BaselineChange, Report
from ..reports.files import BadInput, resolved
from ..reports.finding import Finding
from ..reports.probes import NO_PROBES, Probes, exploration_of, job_of, probe_of, united, within
from ..reports.text import count
from .baseline import Baseline, Known, load_baseline
from .baseline.files import locked, write_baseline

_CRASHED = "A crash ended the run, so later runs would pass with the rest unjudged. Use --start, or fix the crash."


def load_for_update(path: Path | None, accept_regressions: bool = False) -> Baseline:
    """Load the baseline that is to be updated.

    An entry of format 1 is narrowed to one operation, so that the other operations' defects get entries of their own.
    """
    if not path:
        raise BadInput("--update-baseline needs --baseline FILE")
    folder = next(parent for parent in resolved(path).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadInput(f"{path} cannot be written")
    baseline = _current(path, accept_regressions)
    for entry in baseline.known.values():
        entry.case = entry.case.narrowed
    return baseline


def update_baseline(path: Path, report: Report, accept_regressions: bool = False) -> Report:
    """Write the files anew, and return the report as it reads against them."""
    if report.ended_by_crash:
        report = report.model_copy(update={"problems": [*report.problems, _CRASHED]}).concluded()
    refused = [finding for finding in report.findings if finding.regression and not accept_regressions]
    lost = [] if accept_regressions else report.lost
    # Otherwise the run is no picture of the target as it is meant to be, and the record of requests stays.
    is_accepted = report.verdict != "incomplete" and not refused and not lost
    reported = {finding.id for finding in report.findings}
    with locked(path):
        old = _current(path, accept_regressions)
        if old.stray_reasons.keys() - reported and not (is_accepted and _is_whole(report)):
            raise BadInput(f"{path} lists findings whose cases are lost, so only a whole run may update it")
        taken = [finding for finding in report.findings if finding not in refused and _is_final(finding, old, report)]
        # A regression can also hide a known finding, or stand in its way, so nothing is dropped beside one.
        gone = [] if refused else [*report.fixed, *(report.outdated if is_accepted else ())]
        new = _with_findings(old, report, taken, ({entry.id for entry in gone} - reported) & old.known.keys())
        new.operations = _operations(old, report, is_accepted)
        if is_accepted:
            _renew_record(new, old, report)
        if report.verdict != "incomplete" or new.known != old.known:
            write_baseline(new, path)
    accepted = {one.id: _as_known(one, new.known[one.id]) for one in taken}
    update = {
        "findings": [accepted.get(finding.id, finding) for finding in report.findings],
        "baseline_changes": list(_changes(old, new, report, refused)),
        "unrecorded": {} if is_accepted else report.unrecorded,
        "fixed": report.fixed if refused else [],
        "outdated": [] if is_accepted else report.outdated,
        "lost": lost,
    }
    return report.model_copy(update=update).concluded()


def _current(path: Path, anew: bool) -> Baseline:
    return load_baseline(path, repair=True, anew=anew) if resolved(path).exists() else Baseline()


def _is_whole(report: Report) -> bool:
    scope = report.scope
    return not (scope.operations or scope.rules or scope.shard or scope.phase)


def _renews_all(old: Baseline, report: Report) -> bool:
    """Whether the run sent every job that the baseline records. Until one does, the baseline keeps its version.

    That tells later runs which rules are new to it, and that its explorations may have been drawn otherwise.
    """
    left = _jobs_in(old.asked) - _jobs_in(united(report.played, report.cut_off, report.unsupported))
    if _is_whole(report):  # a job of the sweep that it did not send is gone
        return not any(api not in report.scope.apis or isinstance(job, int) for api, job in left)
    return not left and bool(old.asked or not old.exists)


def _jobs_in(record: dict[Api, Probes]) -> set[tuple[Api, str | int]]:
    """An exploration goes by its number, whatever its seed."""
    jobs: set[tuple[Api, str]] = {(api, job_of(probe)) for api, probes in record.items() for probe in probes}
    return {(api, drawn[0] if (drawn := exploration_of(job)) else job) for api, job in jobs}


def _is_final(finding: Finding, old: Baseline, report: Report) -> bool:
    """What an interrupted run could not reduce may not have its final id."""
    return report.verdict != "incomplete" or finding.minimal or finding.id in old.known


def _as_known(finding: Finding, entry: Known) -> Finding:
    flags = {"known": True, "regression": False, "changed": False, "new_rule": False}
    return finding.model_copy(update=flags | {"defect": entry.defect, "reason": entry.reason})


def _with_findings(old: Baseline, report: Report, taken: list[Finding], gone: set[str]) -> Baseline:
    known = {id: entry for id, entry in old.known.items() if id not in gone}
    owned = {(entry.case.api, failure) for entry in known.values() for failure in entry.failures}
    defects = {id: defect for defect in report.groups for id in defect.findings}
    outdated = {entry.id for entry in report.outdated}
    for finding in taken:
        entry = _entry_for(finding, known.get(finding.id), finding.id in outdated)
        failures = frozenset(failure for failure in finding.failures if (finding.api, failure) not in owned)
        if entry.intermittent and finding.known:  # its failures differ from run to run
            failures -= within(failures, old.asked.get(finding.api, NO_PROBES))
        entry.failures |= failures
        entry.defect = entry.defect or defects[finding.id].id
        entry.reason = entry.reason or _inherited_reason(finding, old, gone)
        known[finding.id] = entry
    new = old.model_copy(update={"known": known, "asked": dict(old.asked), "gaps": dict(old.gaps)})
    new.tolerated = dict(old.tolerated)
    for entry in map(old.known.__getitem__, gone):  # those of its requests that this run did not send may still fail
        api, failures = entry.case.api, entry.failures
        new.tolerated = united(new.tolerated, {api: failures - within(failures, report.played.get(api, NO_PROBES))})
    new.titles = old.titles | _titles(new, report)
    return new


def _entry_for(finding: Finding, entry: Known | None, is_outdated: bool) -> Known:
    """Always a new object. An entry keeps its case for as long as that shows the finding."""
    shown = Known(
        summary=finding.summary, severity=finding.severity, intermittent=finding.intermittent, case=finding.scenario
    )
    if entry is None:
        return shown
    if is_outdated:
        return shown.model_copy(update={"defect": entry.defect, "reason": entry.reason, "failures": entry.failures})
    if finding.regression or finding.intermittent or not finding.minimal:
        return entry.model_copy(update={"severity": finding.severity, "case": entry.case.narrowed})
    return entry.model_copy(update={"summary": shown.summary, "severity": shown.severity, "case": shown.case.narrowed})


def _inherited_reason(finding: Finding, old: Baseline, gone: set[str]) -> str:
    """That of a dropped entry whose place the finding takes."""
    probes = frozenset(map(probe_of, finding.failures))
    replaced = (old.known[id] for id in sorted(gone) if finding.id not in old.known)
    reasons = (entry.reason for entry in replaced if entry.reason and within(entry.failures, probes))
    return next(reasons, old.stray_reasons.get(finding.id, ""))


def _titles(new: Baseline, report: Report) -> dict[str, str]:
    """A defect keeps its title if the run saw only a part of it, or may see it otherwise the next time."""
    defects = new.defects
    return {
        one.id: one.title
        for one in report.groups
        if one.id not in new.titles
        or all(entry.case.id in one.findings and not entry.intermittent for entry in defects.get(one.id, ()))
    }


def _operations(old: Baseline, report: Report, is_accepted: bool) -> dict[Api, list[str]]:
    had = dict(old.operations)
    for api, found in report.operations.items():
        before = {name for name, operation in OPERATIONS[api].items() if old.had(api, operation)}
        had[api] = sorted((before | set(found)) - set(report.lacking.get(api, ()) if is_accepted else ()))
    return had


def _renew_record(new: Baseline, old: Baseline, report: Report) -> None:
    for api in report.played:
        _record_requests(new, old, report, api)
    if any(isinstance(job, int) for _, job in _jobs_in(report.played)):
        new.hypothesis = report.hypothesis
    if _renews_all(old, report):
        new.version = report.version


def _record_requests(new: Baseline, old: Baseline, report: Report, api: Api) -> None:
    """Each request that the run judged gets the record of how it fared."""
    played, tolerated = report.played[api], report.tolerated.get(api, NO_PROBES)
    sent, earlier = played | report.cut_off.get(api, NO_PROBES), old.asked.get(api, NO_PROBES)
    obsolete = NO_PROBES if old.version == report.version else _drawn_otherwise(earlier, sent, report)
    asked = ((earlier - obsolete) | sent) - report.unsupported.get(api, NO_PROBES)
    seen = tolerated.union(*(one.failures for one in report.findings if one.api == api))
    for id, entry in new.known.items():
        if entry.case.api == api:
            passing = NO_PROBES if entry.intermittent else within(entry.failures, played) - seen
            new.known[id] = entry.model_copy(update={"failures": within(entry.failures - passing, asked)})
    new.asked[api] = asked
    new.tolerated[api] = _renewed(new.tolerated.get(api, NO_PROBES), played, tolerated).difference(new.owners(api))
    new.gaps[api] = _renewed(new.gaps.get(api, NO_PROBES), played, report.gaps.get(api, NO_PROBES))


def _renewed(names: Probes, played: Probes, now: Probes) -> Probes:
    return (names - within(names, played)) | now


def _drawn_otherwise(earlier: Probes, sent: Probes, report: Report) -> Probes:
    """The requests of this run's explorations that only another version drew."""
    jobs = {job for job in map(job_of, sent) if exploration_of(job) and not report.scope.operations}
    return frozenset(probe for probe in earlier - sent if job_of(probe) in jobs)


def _changes(old: Baseline, new: Baseline, report: Report, refused: list[Finding]) -> Iterator[BaselineChange]:
    for one in refused:
        yield BaselineChange(kind="refused", id=one.id, defect=one.defect, detail=f"{one.severity}: {one.summary}")
    fixed = {entry.id for entry in report.fixed}
    for id in sorted(old.known.keys() | new.known.keys()):
        before, after = old.known.get(id), new.known.get(id)
        if after and not before:
            yield BaselineChange(kind="added", id=id, defect=after.defect, detail=f"{after.severity}: {after.summary}")
        elif before and not after:
            why = "its case passes" if id in fixed else "its case now fails in another way, or is no longer judged"
            yield BaselineChange(kind="dropped", id=id, defect=before.defect, detail=why)
        elif before and after and (differences := ", ".join(_differences(before, after, id in old.disputed))):
            yield BaselineChange(kind="changed", id=id, defect=after.defect, detail=differences)


def _differences(before: Known, after: Known, is_disputed: bool) -> Iterator[str]:
    if is_disputed:
        yield "kept, although one side of the merge conflict had dropped it"
    if before.severity != after.severity:
        yield f"now {after.severity}"
    if before.case.narrowed.signature != before.case.signature:
        yield "now for its own operation alone"
    elif (before.case.steps, before.case.given) != (after.case.steps, after.case.given):
        yield "another case"
    if more := after.failures - before.failures:
        yield f"{count(len(more), 'more request')} failing"
    if fewer := before.failures - after.failures:
        yield f"{count(len(fewer), 'request')} no longer failing"
