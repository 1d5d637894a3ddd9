from pathlib import Path

import pytest

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.updating import load_for_update, update_baseline
from dynacheck.reference.server import Server, Service
from dynacheck.reports.document import VERSION
from support import NOWHERE, QUICK, Tampering, dynacheck, error, fault, read_report, run

FILE = Path("known.toml")
BINARY, REPEATS = (f"2012-08-10/value.round-trip/{kind}-altered" for kind in ("binary", "repeats-in-list"))


def check(*names, update=False, **settings):
    kinds = tuple(type(fault(name)) for name in names)

    class Both(*kinds):
        def mangle(self, kind, content):
            for one in kinds:
                content = one.mangle(self, kind, content)
            return content

    baseline = (load_for_update if update else load_baseline)(FILE)
    report = run(Service(fault=Both() if kinds else None), baseline, **{"rule": "value.round-trip"} | settings)
    return update_baseline(FILE, report, accept_regressions=True) if update else report


def entries():
    return load_baseline(FILE).known


@pytest.fixture(autouse=True)
def known(sandbox):
    assert check("garbles-binaries", update=True).exit_code == 0
    assert list(entries()) == [BINARY]


def edit(old, new):
    FILE.write_text(FILE.read_text().replace(old, new))


def test_a_known_finding_does_not_fail_the_run():
    report = check("garbles-binaries")
    assert report.exit_code == 0 and [rule.status for rule in report.rules if rule.checks] == ["known"]


def test_a_new_finding_does_even_under_the_same_rule():
    report = check("garbles-binaries", "drops-repeats-in-lists")
    assert report.exit_code == 1
    assert {finding.id: (finding.known, finding.new_rule) for finding in report.findings} == {
        BINARY: (True, False),
        REPEATS: (False, False),
    }


def test_a_fixed_finding_does_too_unless_it_is_intermittent():
    assert ([fixed.id for fixed in check().fixed], check().exit_code) == ([BINARY], 1)
    edit('reason = ""', 'reason = ""\nintermittent = true')
    assert check().exit_code == 0


def test_a_case_that_now_gets_a_server_error_is_not_fixed():
    def tamper(request, proceed):
        failing = request.operation == "BatchWriteItem" and b'"B":' in request.body
        return error("InternalError", status=500) if failing else proceed(request)

    report = run(Service(fault=Tampering(tamper)), load_baseline(FILE), rule="value.round-trip")
    assert (report.fixed, report.exit_code) == ([], 1)
    assert [entry.id for entry in report.outdated] == [BINARY]


def test_updates_keep_reasons_add_what_is_new_and_drop_what_is_fixed():
    edit('reason = ""', 'reason = "Won\'t fix, see our tracker"')
    check("garbles-binaries", "drops-repeats-in-lists", update=True)
    assert {id: entry.reason for id, entry in entries().items()} == {
        BINARY: "Won't fix, see our tracker",
        REPEATS: "",
    }
    check("drops-repeats-in-lists", update=True)
    assert list(entries()) == [REPEATS]


def test_an_update_that_finds_the_same_changes_no_byte():
    before = FILE.read_bytes()
    check("garbles-binaries", update=True, seed=5)
    assert FILE.read_bytes() == before


@pytest.mark.parametrize(
    "partial",
    [
        {"rule": "write.key-extra"},
        {"api": "appsync", "rule": "write.key-extra"},
        {"skip": "value.*", "rule": ["value.*", "write.key-extra"]},
    ],
)
def test_a_partial_run_drops_nothing_that_it_did_not_check(partial):
    assert check(update=True, **partial).exit_code == 0
    assert list(entries()) == [BINARY]


def test_an_unreachable_target_changes_nothing():
    before = FILE.read_bytes()
    assert dynacheck("run", NOWHERE, *QUICK, "--baseline", FILE, "--update-baseline").returncode == 3
    assert FILE.read_bytes() == before


def test_a_finding_under_a_younger_rule_is_labelled():
    edit(f'version = "{VERSION}"', 'version = "0.0.9"')
    assert [finding.id for finding in check("drops-repeats-in-lists").findings if finding.new_rule] == [REPEATS]


def test_only_an_update_that_renews_the_whole_record_advances_its_version():
    edit(f'version = "{VERSION}"', 'version = "0.0.9"')
    check(update=True, rule="write.put-replaces")
    report = check("drops-repeats-in-lists", rule=["value.round-trip", "write.effect"])
    assert [finding.id for finding in report.findings if finding.new_rule] == [REPEATS]
    assert "the baseline is of dynacheck 0.0.9" in report.unrecorded
    check(update=True, rule=["value.round-trip", "write.put-replaces"])
    assert load_baseline(FILE).version == VERSION


def test_the_command_says_to_update():
    with Server() as server:
        done = dynacheck("run", server.url, *QUICK, "--rule", "value.round-trip", "--baseline", FILE)
    assert done.returncode == 1 and "--update-baseline" in done.output and read_report()["fixed"][0]["id"] == BINARY
