"""What decides between the targets of a comparison: their defects, counted in a few ways."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ...reference.apis import Api
from ...reference.lists import by_key, distinct
from ...reference.operations import OPERATIONS, Operation
from ..defects.effects import EFFECTS, effect_of
from ..defects.ranking import is_ordinary
from ..defects.worklist import having, work_list
from ..document import Report
from ..finding import Finding
from ..text import count
from . import Comparison
from .changes import Change

Asked = list[tuple[Api, Operation]]

_MAIN_EFFECTS = 5
_FAMILIES = {
    "single": "Single items",
    "batch": "Batches",
    "transaction": "Transactions",
    "statements": "PartiQL",
    "search": "Query and Scan",
}


@dataclass(frozen=True)
class Standing:
    """How one target fares in some operations."""

    shown_by: list[Finding]  # one for each defect, the worst first
    checked: list[str]
    lacking: list[str]
    incomplete: bool

    def __str__(self) -> str:
        if self.lacking and not self.checked:
            return "✗ lacks it"
        lacks = f"; lacks {', '.join(self.lacking)}" if self.lacking else ""
        if self.shown_by:
            return f"✗ {'at least ' * self.incomplete}{count(len(self.shown_by), 'defect')}{lacks}"
        if self.incomplete:
            return f"? unknown{lacks}"
        if self.lacking:
            return f"✗ lacks {', '.join(self.lacking)}"
        return "✓ none found" if self.checked else "- not checked"


def ordinary(report: Report) -> list[Finding]:
    """A finding for each defect that an ordinary application would meet."""
    return [own[0] for _, own in having(report, filter(is_ordinary, report.findings))]


def families(comparison: Comparison) -> dict[str, list[Standing]]:
    """Only the defects that an ordinary application would meet."""
    asked = sorted(_asked(comparison), key=lambda asked: list(_FAMILIES).index(asked[1].heading))
    return _rows(comparison, asked, lambda operation: _FAMILIES[operation.heading], is_ordinary)


def operations(comparison: Comparison) -> dict[str, list[Standing]]:
    """A defect counts in each operation that it shows in."""
    return _rows(comparison, _asked(comparison), lambda operation: operation.name, lambda _: True)


def effects(comparison: Comparison) -> dict[str, list[str]]:
    """Each defect counts under the worst effect of its findings. The lesser effects are listed only if they occur."""
    order, reports = list[str](EFFECTS), comparison.targets.values()
    counts = [Counter(min(map(effect_of, one.findings), key=order.index) for one in work_list(r)) for r in reports]
    listed = [effect for effect in order if effect in order[:_MAIN_EFFECTS] or any(own[effect] for own in counts)]
    rows = {effect: [own[effect] for own in counts] for effect in listed} | {"all": [c.total() for c in counts]}
    return {label: list(map(_figure, row, reports)) for label, row in rows.items()}


def progress(comparison: Comparison, change: Change) -> str:
    """A defect is fixed once all its findings are."""
    before, after = map(work_list, comparison.targets.values())
    fixed = sum(all(finding.id in change.fixed for finding in defect.findings) for defect in before)
    worse = sum(any(finding.id in change.regressed for finding in defect.findings) for defect in after)
    findings = f"findings: {len(change.fixed)} fixed, {len(change.regressed)} regressed"
    return f"{count(fixed, 'defect')} fixed, {worse} new or worse ({findings})"


def _asked(comparison: Comparison) -> Asked:
    """The operations that some run was asked about."""
    scopes = [report.scope for report in comparison.targets.values()]
    return distinct(
        (api, OPERATIONS[api][name]) for scope in scopes for api in scope.apis for name in scope.operations_in(api)
    )


def _rows(
    comparison: Comparison, asked: Asked, label: Callable[[Operation], str], counts: Callable[[Finding], bool]
) -> dict[str, list[Standing]]:
    """The operations of an API that have one label share a row."""
    reports, rows = comparison.targets.values(), dict[str, list[Standing]]()
    several_apis = len({api for report in reports for api in report.scope.apis}) > 1
    for (api, text), own in by_key(asked, lambda one: (one[0], label(one[1]))).items():
        names = [operation.name for _, operation in own]
        row = [_standing(report, api, names, counts) for report in reports]
        rows[f"{text} ({api})" if several_apis else text] = row
    return rows


def _standing(report: Report, api: Api, names: list[str], counts: Callable[[Finding], bool]) -> Standing:
    findings = (one for one in report.findings if one.api == api and one.operation in names and counts(one))
    return Standing(
        [own[0] for _, own in having(report, findings)],
        checked=[name for name in names if name in report.operations.get(api, ())],
        lacking=[name for name in names if name in report.lacking.get(api, ())],
        incomplete=report.may_have_missed,
    )


def _figure(defects: int, report: Report) -> str:
    if not report.may_have_missed:
        return str(defects)
    return f"at least {defects}" if defects else "?"
