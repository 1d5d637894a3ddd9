"""JUnit XML: a test case for each rule."""

from pathlib import PurePath
from xml.etree import ElementTree as xml

from ..defects.news import advice, fixes, marks
from ..defects.worklist import Defect, work_list
from ..document import Report, RuleResult
from ..handles import portable, replay_command
from ..text import one_line, visible
from .passages import plain_finding
from .summary import JUDGED, baseline_changes, headline, lacks, options, remarks, sentence


def junit(report: Report, folder: PurePath) -> str:
    """It has a failure or an error exactly when the run's exit code is not 0."""
    seconds = f"{report.totals.seconds:.2f}"
    root = xml.Element("testsuites", name="dynacheck", time=seconds)
    defects = work_list(report)
    for api in report.scope.apis:
        suite = xml.SubElement(root, "testsuite", name=f"dynacheck {api}")
        xml.SubElement(xml.SubElement(suite, "properties"), "property", name="options", value=one_line(options(report)))
        for rule in report.rules:
            if rule.api == api:
                case = xml.SubElement(suite, "testcase", classname=f"dynacheck.{api}", name=visible(rule.id))
                _rule(case, rule, report, defects, portable(folder))
    if report.problems or report.fixed or report.lost or lacks(report):
        suite = xml.SubElement(root, "testsuite", name="dynacheck run")
        if report.problems:
            case = xml.SubElement(suite, "testcase", classname="dynacheck.run", name="complete")
            xml.SubElement(case, "error", message=one_line(report.problems[0])).text = visible(
                "\n".join(report.problems)
            )
        if lacking := lacks(report):
            case = xml.SubElement(suite, "testcase", classname="dynacheck.run", name="operations")
            xml.SubElement(case, "skipped", message=one_line("; ".join(lacking), 2000))
        for fix in fixes(report):
            case = xml.SubElement(suite, "testcase", classname="dynacheck.baseline", name=visible(fix.id))
            xml.SubElement(case, "failure", message=one_line(f"{fix.label}: {fix.detail} {advice(report)}", 2000))
        if report.lost:
            case = xml.SubElement(suite, "testcase", classname="dynacheck.baseline", name="features")
            failure = xml.SubElement(
                case, "failure", message="The target lacks what it had when the baseline was made."
            )
            failure.text = visible("\n".join(report.lost))
    said = [f"{sentence(headline(report))}.", advice(report), *remarks(report), *baseline_changes(report)]
    xml.SubElement(root[0], "system-out").text = visible("\n".join(filter(None, said)))
    for element in (root, *root):
        for attribute, tag in [
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ]:
            if element is not root or attribute != "skipped":
                element.set(attribute, str(len(element.findall(f".//{tag}"))))
    # Readers insist on a time, but only the whole run is timed: one request serves many rules.
    for element in (*root, *root.iter("testcase")):
        element.set("time", "0")
    if len(report.scope.apis) == 1:
        root[0].set("time", seconds)
    xml.indent(root)
    return xml.tostring(root, encoding="unicode", xml_declaration=False) + "\n"


def _rule(case: xml.Element, rule: RuleResult, report: Report, defects: list[Defect], folder: PurePath) -> None:
    findings = [
        (one_line(f"{defect.id}: {defect.title}") + "".join(f" [{mark}]" for mark in marks(defect)), finding)
        for defect in defects
        for finding in defect.findings
        if (finding.api, finding.rule) == (rule.api, rule.id)
    ]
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
