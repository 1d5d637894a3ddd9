import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dynacheck.conformance.target.process import free_port
from dynacheck.reference.server import Server
from support import DYNACHECK, QUICK, dynacheck, read_report, running, wait_until

MORTAL = f"{sys.executable} {Path(__file__).parent / 'mortal.py'}"
RULES = [*QUICK, "--rule", "write.member-null", "--rule", "write.effect"]
CRASH = "2012-08-10/write.member-null/null-crash"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def statuses():
    return {rule["id"]: rule["status"] for rule in read_report()["rules"]}


@pytest.mark.parametrize("workers", [1, 4])
def test_a_target_that_dies_is_restarted_and_the_killer_is_named(workers):
    done = dynacheck("run", "127.0.0.1:{port}", "--start", f"{MORTAL} {{port}}", *RULES, "--workers", workers)
    [finding] = read_report()["findings"]
    assert (done.returncode, finding["id"], finding["severity"]) == (1, CRASH, "data")
    assert finding["scenario"]["steps"][0]["body"] == {"RequestItems": {"@a": [None]}}
    assert statuses()["write.effect"] == "passed" and "fatal: a null" in read_report()["target"]["output"]


def test_a_target_that_is_not_ours_is_spared_unless_risky_and_then_its_death_is_a_finding():
    port = free_port()
    with subprocess.Popen([*MORTAL.split(), str(port)]) as server:
        try:
            wait_until(lambda: dynacheck("cleanup", f"127.0.0.1:{port}").returncode == 0)
            for no_command in ([], ["--start", ""]):
                spared = dynacheck("run", f"127.0.0.1:{port}", *RULES, "--rule", "get.key-null", *no_command)
                assert spared.returncode == 0 and "--risky" in spared.output
                assert statuses()["get.key-null"] == "not-exercised"
            assert dynacheck("run", f"127.0.0.1:{port}", *RULES, "--risky").returncode == 1
        finally:
            server.kill()
    assert [finding["id"] for finding in read_report()["findings"]] == [CRASH]
    assert statuses()["write.effect"] == "passed"


def test_a_failed_start_shows_the_output():
    done = dynacheck("run", "127.0.0.1:{port}", "--start", "echo no such database; exit 7", *RULES)
    assert done.returncode == 3 and "status 7" in done.output and "no such database" in done.output


def test_the_wait_for_a_start_can_be_set():
    done = dynacheck("run", "127.0.0.1:{port}", "--start", "sleep 600", "--start-timeout", 0.2, *RULES)
    assert done.returncode == 3 and "did not answer in 0.2 s" in done.output


def test_a_server_that_was_there_before_is_not_taken_for_the_one_started():
    with Server() as server:
        done = dynacheck("run", server.url, "--start", "sleep 60", *RULES)
    assert done.returncode == 3 and "already answers" in done.output


@pytest.mark.parametrize("ending", ["normal", "signal", "signal-while-starting"])
def test_the_whole_process_group_ends(ending):
    serve = "sleep 600" if "starting" in ending else f"{DYNACHECK} serve --port {{port}}"
    command = f"(trap '' TERM; exec sleep 600 >/dev/null 2>&1) & echo $! > child; {serve} & echo $! > server; wait"
    with running("run", "127.0.0.1:{port}", "--start", command, *(RULES if ending == "normal" else QUICK)) as process:
        wait_until(lambda: os.path.exists("server") and Path("server").read_text())
        if ending != "normal":
            process.send_signal(signal.SIGTERM)
        assert process.wait() == (0 if ending == "normal" else 3)
    wait_until(lambda: not any(is_running(Path(name).read_text().strip()) for name in ("child", "server")))


def test_a_target_gets_time_to_end_tidily_even_if_its_output_goes_elsewhere():
    command = f"exec >log 2>&1; trap 'sleep 0.2; touch tidied; exit' TERM; {DYNACHECK} serve --port {{port}} & wait"
    assert dynacheck("run", "127.0.0.1:{port}", "--start", command, *RULES).returncode == 0
    assert Path("tidied").exists()
