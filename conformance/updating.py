"""--update-baseline: taking a run's findings into the baseline.

An update changes only what its run has checked, and applies that to the file as it is by then. So a partial run drops
nothing, and neither do two updates at once.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from ..reference.apis import Api
from ..reference.operations import OPERATIONS
from ..reports.document import STOPPED_ANSWERING, BaselineChange, Finding, Report
from ..reports.files import BadInput, resolved
from ..reports.probes import Probes, within
from ..reports.text import count
from .baseline import Baseline, Known, load_baseline, locked
from .engine.ledger import UNRECORDED


def load_for_update(path: Path | None) -> Baseline:
    """Load the baseline that is to be updated.

    An entry of format 1 is narrowed to one operation, so that the other operations' defects get entries of their own.
    """
    if not path:
        raise BadInput("--update-baseline needs --baseline FILE")
    folder = next(parent for parent in resolved(path).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadInput(f"{path} cannot be written")
    baseline = _current(path)
    return baseline.model_copy(update={"known": {id: _narrowed(entry) for id, entry in baseline.known.items()}})


def update_baseline(path: Path, report: Report) -> Report:
    """Write the file anew, and return the report as it reads against that."""
    report = _incomplete_if_crashed(report)
    with locked(path):
        old = _current(path)
        new = _updated(old, report)
        if report.verdict != "incomplete" or new.known != old.known:
            new.write(path)
    accepted = {"known": True, "regression": False, "new_rule": False}
    findings = [one.model_copy(update=accepted) if one.id in new.known else one for one in report.findings]
    notes = [note for note in report.notes if UNRECORDED not in note]
    changed = {"findings": findings, "notes": notes, "baseline_changes": list(_changes(old, new))}
    return report.model_copy(update=changed | {"fixed": [], "lost": []}).concluded()


def _incomplete_if_crashed(report: Report) -> Report:
    """Make the run incomplete if a crash ended it. Otherwise later runs would pass with the rest unjudged."""
    ended = [note for note in report.notes if note.startswith(STOPPED_ANSWERING)]
    notes = [note for note in report.notes if note not in ended]
    return report.model_copy(update={"problems": report.problems + ended, "notes": notes}).concluded()


def _current(path: Path) -> Baseline:
    return load_baseline(path) if resolved(path).exists() else Baseline()


def _narrowed(entry: Known) -> Known:
    return entry.model_copy(update={"case": entry.case.narrowed})


def _updated(old: Baseline, report: Report) -> Baseline:
    fixed, complete = {entry.id for entry in report.fixed}, report.verdict != "incomplete"
    # What an interrupted run could not reduce may not have its final id.
    findings = {one.id: one for one in report.findings if complete or one.minimal or one.id in old.known}
    known = {id: entry for id, entry in old.known.items() if id not in fixed or id in findings}
    for id, finding in findings.items():
        known[id] = _entry_for(finding, known.get(id), id in fixed)
    played = dict(old.played)
    if complete:
        for api, probes in report.played.items():
            played[api] = (played.get(api, frozenset()) | probes) - report.unsupported.get(api, frozenset())
            seen = frozenset[str]().union(*(one.failures for one in findings.values() if one.api == api))
            for entry in known.values():
                # Lost data is looked for even under a rule that is left out.
                if (
                    entry.case.api == api
                    and not entry.intermittent
                    and (entry.case.id in findings or entry.severity == "data")
                ):
                    known[entry.case.id] = _with(entry, entry.failures - (within(entry.failures, probes) - seen))
    new = Baseline(version=report.version, operations=_operations(old, report), known=known, played=played)
    for id, finding in findings.items():
        failures = finding.failures - new.failures(finding.api)
        if id in old.known and old.known[id].intermittent and not finding.regression:
            failures -= within(failures, old.played.get(finding.api, frozenset()))  # they differ from run to run
        new.known[id] = _with(new.known[id], new.known[id].failures | failures)
    return new


def _operations(old: Baseline, report: Report) -> dict[Api, list[str]]:
    had = dict(old.operations)
    for api, found in report.operations.items():
        before = {name for name, operation in OPERATIONS[api].items() if old.had(api, operation)}
        had[api] = sorted((before | set(found)) - set(report.lacking.get(api, ())))
    return had


def _entry_for(finding: Finding, entry: Known | None, is_fixed: bool) -> Known:
    """An entry keeps its case for as long as that shows the defect."""
    shown = Known(
        summary=finding.summary, severity=finding.severity, intermittent=finding.intermittent, case=finding.scenario
    )
    if entry is None:
        return shown
    same_case = (entry.case.steps, entry.case.given) == (shown.case.steps, shown.case.given)
    if is_fixed or not (same_case or finding.regression or finding.intermittent or not finding.minimal):
        return shown.model_copy(update={"reason": entry.reason, "failures": entry.failures})
    return _narrowed(entry).model_copy(update={"severity": finding.severity})


def _with(entry: Known, failures: Probes) -> Known:
    return entry.model_copy(update={"failures": failures})


def _changes(old: Baseline, new: Baseline) -> Iterator[BaselineChange]:
    for id in sorted(old.known.keys() | new.known.keys()):
        before, after = old.known.get(id), new.known.get(id)
        if after and not before:
            yield BaselineChange(kind="added", id=id, detail=f"{after.severity}: {after.summary}")
        elif before and not after:
            yield BaselineChange(kind="dropped", id=id, detail="its case passes")
        elif before and after and before != after:
            yield BaselineChange(kind="changed", id=id, detail=", ".join(_differences(before, after)))


def _differences(before: Known, after: Known) -> Iterator[str]:
    if before.severity != after.severity:
        yield f"now {after.severity}"
    if before.case != after.case:
        yield "now for its own operation alone" if before.case.narrowed == after.case else "another case"
    if more := after.failures - before.failures:
        yield f"{count(len(more), 'more failure')} in the sweep"
    if fewer := before.failures - after.failures:
        yield f"{count(len(fewer), 'failure')} gone from the sweep"
