"""How a report's defects stand to the baseline, and what to do about that."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ...reference.lists import by_key
from ..document import Fixed, Report
from ..finding import Finding
from ..text import bracketed, count, one_line
from .worklist import Defect, work_list

Standing = Literal["regression", "new", "further symptoms", "known"]
_MAX_NAMED = 10


@dataclass(frozen=True)
class Fix:
    """Entries of the baseline whose cases now pass. FIXED is never said of an id that is still to fix."""

    label: Literal["FIXED", "IMPROVED"]
    id: str
    detail: str

    @property
    def noun(self) -> str:
        return "finding" if "/" in self.id else "defect"

    def __str__(self) -> str:
        return f"{self.label}  {self.id}  {self.detail}"


def has_baseline(report: Report) -> bool:
    """Reports before format 4 do not name theirs."""
    return bool(report.baseline or report.fixed) or any(one.known or one.regression for one in report.findings)


def standing(defect: Defect) -> Standing:
    if any(finding.regression for finding in defect.findings):
        return "regression"
    if defect.known:
        return "known"
    return "further symptoms" if defect.in_baseline else "new"


def labels(finding: Finding) -> list[str]:
    marks = [
        ("known", finding.known),
        ("regression", finding.regression),
        ("changed", finding.changed),
        ("not yet judged when the baseline was made", finding.new_rule),
        ("intermittent", finding.intermittent),
        ("not fully reduced", not finding.minimal),
    ]
    return [label for label, applies in marks if applies]


def marks(defect: Defect) -> list[str]:
    """What stands beside its title: how it stands to the baseline, and the labels that all its findings have."""
    first, *others = map(labels, defect.new or defect.findings)
    shared = [label for label in first if all(label in other for other in others)]
    if standing(defect) == "regression":
        return list(dict.fromkeys(["regression", *shared]))
    if standing(defect) != "further symptoms":
        return shared
    if any(finding.changed for finding in defect.findings):
        return ["a known defect that now shows in another way", *shared]
    return ["further symptoms of a known defect", *shared]


def marked_title(defect: Defect) -> str:
    return defect.title + bracketed(marks(defect))


def changed(report: Report) -> list[Defect]:
    """The defects that the baseline does not excuse. Regressions come first, since the last change caused them."""
    defects = [defect for defect in work_list(report) if not defect.known]
    return sorted(defects, key=lambda defect: standing(defect) != "regression")


def worst_of(defect: Defect) -> Finding:
    return next((finding for finding in defect.findings if finding.regression), defect.lead)


def fixes(report: Report) -> list[Fix]:
    scope, left = report.scope, {defect.id for defect in work_list(report)}
    # A narrow run has not replayed all of a defect's cases, so it can speak only of findings.
    is_narrow = bool(scope.rules or scope.skip or scope.operations or scope.shard)

    def subject(fixed: Fixed) -> str:
        return fixed.defect if fixed.defect and (fixed.defect in left or not is_narrow) else fixed.id

    found: list[Fix] = []
    for id, entries in by_key(report.fixed, subject).items():
        if id in left:
            detail = f"It still shows, but no longer in {count(len(entries), 'saved case')}."
            found.append(Fix("IMPROVED", id, detail))
        else:
            extent = f" ({len(entries)} findings)" if entries[1:] else ""
            found.append(Fix("FIXED", id, one_line(entries[0].summary) + extent))
    return found


def updates(report: Report) -> list[tuple[str, str]]:
    """What --update-baseline did to each defect, as a kind and a line. What it refused comes first."""
    defects = work_list(report)
    owners = {finding.id: defect.id for defect in defects for finding in defect.findings}
    sizes = {defect.id: len(defect.findings) for defect in defects}
    in_order = sorted(report.baseline_changes or (), key=lambda change: change.kind != "refused")
    found: list[tuple[str, str]] = []
    for id, changes in by_key(in_order, lambda one: owners.get(one.id) or one.defect or one.id).items():
        kinds = Counter(change.kind for change in changes)
        is_whole = kinds["added"] == sizes.get(id) or (kinds["dropped"] == len(changes) and id not in sizes)
        kind = changes[0].kind if is_whole or kinds["refused"] else "changed"
        several = ", ".join(f"{count(number, 'finding')} {what}" for what, number in kinds.items())
        is_plain = not changes[1:] and changes[0].kind == kind
        detail = f"{changes[0].id}, {changes[0].detail}" if is_plain else several
        found.append((kind, f"{kind.capitalize()}: {id} ({detail})"))
    return found


def advice(report: Report) -> str:
    """What to do about the baseline."""
    regressed = [defect.id for defect in changed(report) if standing(defect) == "regression"]
    if regressed := regressed + ["a lost feature"] * len(report.lost):
        named = ", ".join(dict.fromkeys(regressed[:_MAX_NAMED])) + (", …" if regressed[_MAX_NAMED:] else "")
        lead = f"{count(len(regressed), 'regression')} ({named}): what passed when the baseline was made now fails."
        if report.baseline_changes is not None:
            return f"{lead} The baseline has not taken that in. Fix it, or add --accept-regressions."
        return f"{lead} Fix that first. --update-baseline takes in no regression without --accept-regressions."
    if not has_baseline(report) or report.verdict == "incomplete" or report.scope.watch:
        return ""
    if any(map(report.fails, report.findings)):
        return "Fix what is new, or run again with --update-baseline to accept it."
    return "Run again with --update-baseline to record what was fixed." if report.fixed else ""
