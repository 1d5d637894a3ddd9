import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from presenting import invoke

from dynacheck.conformance.target.process import free_port
from dynacheck.reference.server import Server, Service
from support import BATCHES, NOWHERE, fault, read_report

RULES = ["write.count-total", "write.key-extra", "write.put-replaces", "get.keys-empty"]
FINDING = "2012-08-10/write.count-total/accepted"


@pytest.fixture
def faulty():
    with Server(Service(fault=fault("lenient-write.count-total"))) as server:
        yield server


@pytest.fixture
def suite(pytester):
    Path("dynacheck.toml").write_text(f"effort = 'quick'\nrule = {RULES}\noperation = {BATCHES}")

    def run(*arguments):
        is_distributed = "-n" in arguments or "--dist" in arguments
        return (pytester.runpytest_subprocess if is_distributed else pytester.runpytest_inprocess)(*arguments)

    return run


def findings():
    return [(finding["id"], finding["scenario"]) for finding in read_report()["findings"]]


def test_without_the_option_nothing_is_collected_or_imported(pytester):
    pytester.makepyfile("""
        import sys
        def test_light():
            ours = [name for name in sys.modules if name.startswith("dynacheck.")]
            assert [name for name in ours if ".plugin" not in name] == ["dynacheck.conformance"] and len(ours) == 2
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_ids_are_readable(suite):
    listed = suite("--dynacheck", "reference", "--dynacheck-effort", "standard", "--collect-only", "-q").outlines
    assert {"dynacheck::2012-08-10/write.count-total", "dynacheck::2012-08-10/explore-01"} <= set(listed)


@pytest.mark.parametrize("distribution", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_the_same_findings_as_the_command_line(suite, faulty, distribution):
    invoke("run", faulty.url)
    expected = findings()
    result = suite("--dynacheck", faulty.url, "--junitxml", "results.xml", *distribution)
    result.assert_outcomes(passed=3, failed=1)
    assert findings() == expected and FINDING in ElementTree.parse("results.xml").find(".//failure").text
    assert faulty.service.store.tables == {}


def test_remote_workers_through_two_gateways(suite, faulty, tmp_path):
    ports = [free_port(), free_port()]
    program = """
import sys, execnet
from execnet.script import socketserver
socketserver.execmodel = execnet.gateway_base.get_execmodel("thread")
listener = socketserver.bind_and_listen(sys.argv[1], socketserver.execmodel)
print("ready", flush=True)
socketserver.startserver(listener, loop=False)
"""
    gateways = [
        subprocess.Popen([sys.executable, "-c", program, f"127.0.0.1:{port}"], cwd=tmp_path, stdout=subprocess.PIPE)
        for port in ports
    ]
    try:
        for gateway in gateways:
            assert any(b"ready" in line for line in gateway.stdout)
        transports = [word for port in ports for word in ("--tx", f"socket=127.0.0.1:{port}//chdir={tmp_path}")]
        result = suite("--dynacheck", faulty.url, "--dist", "load", "-v", *transports)
    finally:
        for gateway in gateways:
            gateway.kill()
            gateway.wait()
    result.assert_outcomes(passed=3, failed=1)
    assert "[gw0]" in result.stdout.str() and "[gw1]" in result.stdout.str() and findings()[0][0] == FINDING


def test_selecting_and_stopping(suite, faulty):
    suite("--dynacheck", faulty.url, "-k", "key-extra").assert_outcomes(passed=1, deselected=3)
    suite("--dynacheck", faulty.url, "-k", "nothing")
    assert read_report()["notes"] == ["pytest deselected 3 tests of the suite."]
    assert suite("--dynacheck", faulty.url, "-x").parseoutcomes()["failed"] == 1
    assert read_report()["verdict"] == "incomplete" and faulty.service.store.tables == {}


def test_known_findings_are_strict_xfails(suite, faulty):
    invoke("run", faulty.url, "--baseline", "known.toml", "--update-baseline")
    known = suite("--dynacheck", faulty.url, "--dynacheck-baseline=known.toml")
    assert known.ret == 0 and known.parseoutcomes()["xfailed"] == 2
    fixed = suite("--dynacheck", "reference", "--dynacheck-baseline=known.toml")
    assert fixed.ret == 1 and "XPASS(strict)" in fixed.stdout.str()


def test_an_unreachable_target_fails_once(suite):
    suite("--dynacheck", NOWHERE).assert_outcomes(failed=1, skipped=3)
    assert suite("--dynacheck", "").ret == pytest.ExitCode.USAGE_ERROR
