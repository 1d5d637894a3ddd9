"""Are a report's defects the root causes? Precision and recall over the pairs of findings that are put together.

CAUSES lists some causes, each with all its findings, like tests/interop/ministack-causes.json. A pair of a listed
finding and another is therefore wrong. It counts half, as its other finding's cause is not listed.

python benchmarks/grouping.py REPORT.json CAUSES.json
"""

import argparse
import json
from itertools import combinations
from pathlib import Path

from dynacheck.reports.defects.grouping import group
from dynacheck.reports.document import Report


def pairs(groups: list[list[str]]) -> set[frozenset[str]]:
    return {frozenset(pair) for ids in groups for pair in combinations(ids, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", type=Path)
    parser.add_argument("causes", type=Path)
    options = parser.parse_args()
    findings = Report.model_validate_json(options.report.read_bytes()).findings
    ids, listed = {finding.id for finding in findings}, json.loads(options.causes.read_bytes())["causes"]
    causes = [[id for id in cause["findings"] if id in ids] for cause in listed.values()]
    labelled, defects = {id for cause in causes for id in cause}, [one.findings for one in group(findings)]
    # A finding of an operation that nobody has labelled may well have a listed cause.
    operations = {one.operation for one in findings if one.id in labelled}
    counted = {one.id for one in findings if one.operation in operations}
    true, found = pairs(causes), pairs([[id for id in defect if id in counted] for defect in defects])
    right, claimed = len(true & found), sum(len(pair & labelled) / 2 for pair in found)
    if not true or not claimed:
        parser.error("the causes have too few of the report's findings")
    print(f"{len(findings)} findings in {len(defects)} defects; {len(labelled)} findings have a listed cause")
    print(f"precision {right / claimed:.2f}, recall {right / len(true):.2f}")


if __name__ == "__main__":
    main()
