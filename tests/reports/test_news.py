"""With a baseline, every rendering says what changed, and what to do about it."""

import re
from pathlib import Path

import pytest
from presenting import real, shown

from dynacheck.reports.defects.worklist import work_list
from dynacheck.reports.document import BaselineChange, Fixed
from dynacheck.reports.folder import write_report


@pytest.fixture
def report():
    """All of it is in the baseline."""
    report = real("ministack", known=True)
    for defect in work_list(report):
        for finding in defect.findings:
            finding.defect = defect.id
    return report.concluded()


def log(report):
    return "\n".join(shown(report.concluded(), 400))


def everywhere(report):
    write_report(report.concluded(), Path("out"))
    return [log(report), *(Path("out", name).read_text() for name in ("report.html", "report.md", "junit.xml"))]


def largest(report):
    return max(work_list(report), key=lambda defect: len(defect.findings))


def fix(report, findings):
    report.fixed = [Fixed(id=one.id, summary=one.summary, defect=one.defect) for one in findings]
    report.findings = [one for one in report.findings if one not in findings]


def test_known_defects_take_one_line(report):
    known, _, verdict = log(report).splitlines()
    assert known.startswith(f"Known from the baseline: {len(report.groups)} defects.")
    assert "0 new" in verdict


def test_the_order_is_the_worst_in_full_the_others_what_was_fixed_and_the_known(report):
    worst, other, fixed, *known = work_list(report)
    for finding in worst.findings + other.findings:
        finding.known = False
    fix(report, fixed.findings)
    text = log(report)
    places = [text.index(part) for part in (worst.lead.id, "  Problem  ", other.id, f"FIXED  {fixed.id}", "Known from")]
    assert places == sorted(places) and text.count("  Problem  ") == 1
    assert [defect.id for defect in known if f" {defect.id} " in text] == []


def test_a_new_finding_of_a_known_defect_is_a_further_symptom(report):
    largest(report).findings[-1].known = False
    for text in everywhere(report):
        assert "further symptoms of a known defect" in text and "0 new, 1 known with further symptoms" in text


def test_a_regression_comes_first_and_no_update_is_advised_for_the_fix_beside_it(report):
    worst, fixed, *_, mildest = work_list(report)
    worst.lead.known, mildest.lead.known, mildest.lead.regression = False, False, True
    fix(report, fixed.findings)
    assert log(report).index(mildest.id) < log(report).index(worst.id)
    for text in everywhere(report):
        assert f"1 regression ({mildest.id})" in text and "run again with" not in text.lower()
    report.baseline_changes = [BaselineChange(kind="refused", id=mildest.lead.id, detail="a regression")]
    assert "add --accept-regressions" in log(report) and log(report).endswith("1 refused")


def test_no_id_is_both_fixed_and_still_to_fix(report):
    defect = largest(report)
    fix(report, defect.findings[1:])
    report.fixed.append(Fixed(id=defect.lead.id, summary="Its case passes, but others fail.", defect=defect.id))
    for text in everywhere(report):
        assert "FIXED" not in text and len(re.findall("IMPROVED", text)) == 1


def test_a_narrow_run_calls_only_findings_fixed(report):
    defect, report.scope.operations = largest(report), ["GetItem"]
    fix(report, defect.findings)
    assert f"FIXED  {defect.lead.id}" in log(report) and f"FIXED  {defect.id}" not in log(report)


def test_requests_without_a_record_take_one_line(report):
    report.unrecorded = {"another seed": 1200, "cut off before": 3}
    [line] = [line for line in log(report).splitlines() if "no record" in line]
    assert "1,203 judged requests" in line and "another seed" in line and "cut off before" in line
