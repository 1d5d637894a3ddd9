"""Baselines that earlier releases wrote still recognise their findings, whatever those would be called today."""

import pytest

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.engine.ledger import probes_of
from dynacheck.reference.server import Service
from dynacheck.reports.folder import read_report, write_report
from dynacheck.strategies import sweep
from support import BATCHES, ROOT, fault, ids, run

SAMPLES = ROOT / "tests/samples"


@pytest.mark.parametrize("file", sorted((SAMPLES / "baselines-1").iterdir()), ids=lambda file: file.stem)
def test_format_1_knows_the_fault_that_it_was_made_of(file):
    baseline = load_baseline(file)
    report = run(Service(fault=fault(file.stem)), baseline, operation=BATCHES)
    assert (report.exit_code, ids(report)) == (0, list(baseline.known))
    rules = [entry.case.rule for entry in baseline.known.values()]
    assert [fixed.id for fixed in run(Service(), baseline, rule=rules).fixed] == list(baseline.known)


def test_an_entry_of_format_1_does_not_stand_for_a_single_operation():
    baseline, lenient = load_baseline(SAMPLES / "baselines-1/lenient-wire.base64.toml"), fault("lenient-wire.base64")
    lenient.affects = lambda _: True
    report = run(Service(fault=lenient), baseline, rule="wire.base64")
    new = list(filter(report.fails, report.findings))
    assert new and all(finding.new_rule and not finding.scenario.operation.in_first_release for finding in new)


def test_the_requests_that_format_2_records_are_still_those_of_the_sweep():
    [(api, played)] = load_baseline(SAMPLES / "baseline-2.toml").asked.items()
    job = "write.count-total"
    assert played <= {probe for scenario in sweep(api)[job] for probe in probes_of(job, scenario)}


def test_a_report_of_format_1_is_written_again_in_the_current_one(tmp_path):
    old = read_report(SAMPLES / "report-1.json")
    write_report(old, tmp_path)
    assert read_report(tmp_path) == old and old.format == 4
