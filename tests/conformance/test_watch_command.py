import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from watching import KEY, PUTS, MergesPuts, client_of, shop

from dynacheck.conformance.baseline import Baseline
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.signals import interrupting
from dynacheck.conformance.watch import Watch
from dynacheck.conformance.watch.command import run_command
from dynacheck.reference.server import Service
from dynacheck.reports.files import BadInput
from support import DYNACHECK, NOWHERE, dynacheck, read_report, running, wait_until

# It drops what is handed back, and exits with the status that it is given.
APPLICATION = f"""
import json, os, sys
from http.client import HTTPConnection
connection = HTTPConnection(os.environ["AWS_ENDPOINT_URL_DYNAMODB"].removeprefix("http://"))
headers = {{"content-type": "application/x-amz-json-1.0", "x-amz-target": "DynamoDB_20120810.BatchWriteItem"}}
connection.request("POST", "/", json.dumps({{"RequestItems": {{"shop": {PUTS}}}}}), headers)
connection.getresponse()
sys.exit(int(sys.argv[1]))
"""


def command(status=0):
    return "--", sys.executable, "-c", APPLICATION, status


@pytest.mark.parametrize(("status", "expected"), [(0, 0), (7, 1)])
def test_the_command_decides_the_exit_code_of_a_watch_without_findings(status, expected):
    with shop() as server:
        assert dynacheck("watch", server.url, *command(status)).returncode == expected
    assert read_report()["totals"]["batch_requests"] == 1


def test_each_kind_gets_a_run_and_a_row():
    with shop() as server:
        done = dynacheck("watch", server.url, "--inject", "unprocessed", "--inject", "stale", *command())
        rows = [line.split(maxsplit=2) for line in done.stdout.splitlines()[-2:]]
        assert rows == [["unprocessed", "1", "passed, client.unprocessed"], ["stale", "0", "passed"]]
        assert done.returncode == 1
        [finding] = read_report()["findings"]
        assert "only `dynacheck watch` can tell" in dynacheck("replay", server.url, finding["id"]).output
        assert "about an application" in dynacheck("export", finding["id"]).output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_without_a_command_a_signal_ends_it_and_its_case_replays(number):
    with shop(Service(fault=MergesPuts())) as server:
        with running("watch", server.url, stdout=subprocess.PIPE, text=True) as process:
            client = client_of(process.stdout.readline().strip())
            for name in ("one", "other"):
                client.put_item(TableName="shop", Item=KEY | {name: {"S": "x"}})
            process.send_signal(number)
            assert "In 1 request of the application's" in process.communicate()[0]
        assert process.returncode == 1
        assert dynacheck("replay", server.url, "dynacheck-report/cases").returncode == 1


def test_an_interrupted_command_leaves_no_process():
    with running("watch", "reference", "--", "sh", "-c", "sleep 600 & echo $! > pid; wait") as process:
        wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
        process.terminate()
        assert process.wait() == 3
    assert read_report()["problems"] == ["The run was interrupted."]
    state = ["ps", "-o", "stat=", "-p", Path("pid").read_text().strip()]
    wait_until(lambda: subprocess.run(state, capture_output=True).stdout.strip()[:1] in (b"", b"Z"))


def test_nor_does_one_that_is_interrupted_as_it_starts(monkeypatch):
    children = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            children.append(self)
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    with pytest.raises(KeyboardInterrupt), interrupting():
        run_command(["sleep", "20"], "")
    assert children[0].returncode < 0


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ([NOWHERE, "--", "true"], 3, "Nothing answers at"),
        (["reference", "--", "true"], 3, "No request came"),
        (["reference", "--", os.path.abspath("absent")], 2, "cannot run the command"),
        (["reference", "--port", NOWHERE.split(":")[1], "--", "true"], 2, "cannot listen on port"),
    ],
)
def test_a_mishap_gets_a_message_and_a_report(arguments, code, said):
    done = dynacheck("watch", *arguments)
    assert done.returncode == code and said in done.output and said in read_report()["problems"][0]


@pytest.mark.parametrize(("kind", "said"), [("slow", "--inject takes"), ("all", "need a command")])
def test_bad_kinds_are_refused(kind, said):
    done = dynacheck("watch", "reference", "--inject", kind)
    assert done.returncode == 2 and said in done.output


def test_an_aws_host_is_refused_even_with_the_opt_in():
    with pytest.raises(BadInput, match="only for emulators"):
        Watch(Settings(url="https://dynamodb.us-east-1.amazonaws.com", allow_aws=True), Baseline())


def test_a_target_that_dies_is_no_verdict_and_no_finding():
    start = f"echo $$ > pid; exec {DYNACHECK} serve --port {{port}}"
    script = 'kill -9 $(cat pid); "$@" 2> errors'
    done = dynacheck("watch", "127.0.0.1:{port}", "--start", start, "--", "sh", "-c", script, "sh", *command()[1:])
    report = read_report()
    assert done.returncode == 3 and report["problems"][0].startswith("The target stopped answering.")
    assert not report["findings"]
