"""JUnit XML: a test case for each rule."""

from pathlib import PurePath
from xml.etree import ElementTree as xml

from ...reference.lists import by_key
from ..defects.news import advice, fixes, marked_title
from ..defects.worklist import Defect, work_list
from ..document import JUDGED, Report, RuleResult
from ..finding import Finding
from ..handles import portable, replay_command
from ..text import one_line, visible
from .passages import plain_finding
from .summary import balance, baseline_changes, lacks, options, remarks, sentence

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(report: Report, folder: PurePath) -> str:
    """It has a failure or an error exactly when the run's exit code is not 0."""
    seconds = f"{report.totals.seconds:.2f}"
    root = xml.Element("testsuites", name="dynacheck", time=seconds)
    findings = ((defect, finding) for defect in work_list(report) for finding in defect.findings)
    by_rule = by_key(findings, lambda pair: (pair[1].api, pair[1].rule))
    for api in report.scope.apis:
        # Readers insist on a time, but only the whole run is timed: one request serves many rules.
        suite = xml.SubElement(
            root, "testsuite", name=f"dynacheck {api}", time="0" if report.scope.apis[1:] else seconds
        )
        xml.SubElement(xml.SubElement(suite, "properties"), "property", name="options", value=one_line(options(report)))
        for rule in report.rules:
            if rule.api == api:
                _rule(_case(suite, api, rule.id), rule, report, by_rule.get((api, rule.id), []), portable(folder))
    if report.problems or report.fixed or report.lost or lacks(report):
        _run(xml.SubElement(root, "testsuite", name="dynacheck run", time="0"), report)
    said = [f"{sentence(balance(report))}.", advice(report), *remarks(report), *baseline_changes(report)]
    xml.SubElement(root[0], "system-out").text = visible("\n".join(filter(None, said)))
    for element in (root, *root):
        element.attrib |= {attribute: str(len(element.findall(f".//{tag}"))) for attribute, tag in _COUNTED.items()}
    del root.attrib["skipped"]
    xml.indent(root)
    return xml.tostring(root, encoding="unicode", xml_declaration=False) + "\n"


def _case(suite: xml.Element, kind: str, name: str) -> xml.Element:
    return xml.SubElement(suite, "testcase", classname=f"dynacheck.{kind}", name=visible(name), time="0")


def _run(suite: xml.Element, report: Report) -> None:
    """What belongs to no rule."""
    if report.problems:
        error = xml.SubElement(_case(suite, "run", "complete"), "error", message=one_line(report.problems[0]))
        error.text = visible("\n".join(report.problems))
    if lacking := lacks(report):
        xml.SubElement(_case(suite, "run", "operations"), "skipped", message=one_line("; ".join(lacking), 2000))
    for fix in fixes(report):
        message = one_line(f"{fix.label}: {fix.detail} {advice(report)}", 2000)
        xml.SubElement(_case(suite, "baseline", fix.id), "failure", message=message)
    if report.lost:
        message = "The target lacks what it had when the baseline was made."
        failure = xml.SubElement(_case(suite, "baseline", "features"), "failure", message=message)
        failure.text = visible("\n".join(report.lost))


def _rule(
    case: xml.Element, rule: RuleResult, report: Report, found: list[tuple[Defect, Finding]], folder: PurePath
) -> None:
    """Each finding comes after its defect's title."""
    findings = [(one_line(f"{defect.id}: {marked_title(defect)}", 2000), finding) for defect, finding in found]
    details = "\n\n".join(
        f"Defect {defect}\n{plain_finding(finding, replay_command(report, finding.id, folder))}"
        for defect, finding in findings
    )
    if failing := [(defect, finding) for defect, finding in findings if report.fails(finding)]:
        defect, finding = failing[0]
        xml.SubElement(case, "failure", type=finding.severity, message=defect).text = details
    elif findings:
        why = "known defect" if rule.status == "known" else f"below --fail-on {report.scope.fail_on}"
        xml.SubElement(case, "skipped", message=why)
        xml.SubElement(case, "system-out").text = details
    elif rule.status not in JUDGED:
        xml.SubElement(case, "skipped", message=one_line(f"{rule.status}: {rule.reason}"))
