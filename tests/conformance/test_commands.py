import json
import subprocess
from pathlib import Path

import pytest
import requests
from presenting import invoke

from dynacheck.reference.server import Server, Service
from support import (
    BATCHES,
    DYNACHECK,
    NOWHERE,
    QUICK,
    ROOT,
    Tampering,
    dynacheck,
    error,
    fault,
    read_report,
    run,
    running,
)


@pytest.fixture
def faulty():
    with Server(Service(fault=fault("lenient-write.duplicate-key"))) as server:
        yield server.url


def test_the_reference_conforms_in_every_api():
    done = invoke("run", "reference", "--api", "all", "--effort", "quick", "--operation", "BatchGetItem")
    assert done.returncode == 0 and done.stdout.splitlines()[-1] == "CONFORMS  reference: no findings"
    assert {rule["api"] for rule in read_report()["rules"] if rule["status"] == "passed"} == {
        "2012-08-10",
        "2011-12-05",
        "appsync",
    }
    assert [path.name for path in Path().iterdir()] == ["dynacheck-report"]


def test_what_a_finding_looks_like_and_that_its_command_replays_it():
    with Server(Service(fault=fault("merges-puts"))) as server:
        done = invoke("run", server.url, *QUICK, "--rule", "write.put-replaces", "--out", "my report")
        [defect] = invoke("show", "--oneline", "--report", "my report").stdout.splitlines()
        command = f"dynacheck replay {server.url} {defect.split()[1]} --report 'my report'"
        assert done.returncode == 1
        id, problem, *rest = done.stdout.split("\n\n")[2].splitlines()
        assert id == "  2012-08-10/write.put-replaces/overwrite-altered (data)" and problem.startswith("  Problem  ")
        assert rest == [
            "  Rule            A put replaces the whole stored item. Nothing is merged.",
            "  Table @a        key (pk S)",
            '  Stored in @a    [{"pk": {"S": "k0"}, "w": {"S": "old"}}]',
            '  BatchWriteItem  {"RequestItems": {"@a": [{"PutRequest": {"Item": {"pk": {"S": "k0"}}}}]}}',
            '  Reply           {"status": 200, "body": {"UnprocessedItems": {}}}',
            "  Items           (- expected, + actual)",
            '                  - {"@a": [{"pk": {"S": "k0"}}]}',
            '                  + {"@a": [{"pk": {"S": "k0"}, "w": {"S": "old"}}]}',
            "  Evidence        observed: https://github.com/scylladb/scylladb/blob/HEAD/test/alternator/test_batch.py",
            f"  Replay          {command}",
        ]
        assert subprocess.run(command.replace("dynacheck", DYNACHECK, 1), shell=True).returncode == 1
    assert invoke("replay", "reference", "my report").returncode == 0
    assert invoke("replay", server.url, "my report").returncode == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run"], "Missing argument"),
        (["run", ""], "TARGET is empty"),
        (["run", "ftp://127.0.0.1"], "http://"),
        (["run", "reference", "--api", "2013"], "api"),
        (["run", "reference", "--rule", "nothing.*"], "no rule matches"),
        (["run", "reference", "--shard", "3/2"], "I/N"),
        (["run", "reference", "--baseline", "absent.toml"], "--update-baseline"),
        (["run", NOWHERE, "--api", "appsync"], "--store"),
        (["run", NOWHERE, "--store", NOWHERE], "--store is for"),
        (["run", "reference", "--rule", "appsync.echo", "--rule", "get.items"], "no rule matches"),
        (["run", "reference", "--baseline", "/dev/null/known.toml", "--update-baseline"], "cannot be written"),
        (["replay", "reference", "."], "no case"),
        (["serve", "--fault", "absent"], "--fault list"),
        (["rules", "nothing"], "no rule matches"),
    ],
    ids=lambda value: str(value).replace(NOWHERE, "nowhere"),  # xdist's workers must agree on them
)
def test_bad_usage_exits_2_and_names_the_cause(arguments, cause):
    done = invoke(*arguments)
    assert done.returncode == 2 and cause in done.stderr


def test_skip_and_fail_on_choose_what_counts_and_are_shown(faulty):
    rules = [*QUICK, "--rule", "write.duplicate-*"]
    tolerated = invoke("run", faulty, *rules, "--fail-on", "data")
    assert (
        tolerated.returncode == 0
        and "1 below --fail-on data" in tolerated.stdout
        and len(read_report()["findings"]) == 3
    )
    skipped = invoke("run", faulty, *rules, "--skip", "write.duplicate-key")
    assert (
        skipped.returncode == 0
        and "left out by --skip" in skipped.stdout
        and read_report()["scope"]["skip"] == ["write.duplicate-key"]
    )


def test_fail_fast_and_max_time_end_a_run_early(faulty):
    assert invoke("run", faulty, "--fail-fast", "--operation=BatchWriteItem", "--rule", "write.dupl*").returncode == 1
    assert read_report()["totals"]["batch_requests"] < 300
    assert invoke("run", "reference", *QUICK, "--max-time", 0.01).returncode == 3


def test_shards_merge_to_the_findings_of_one_run(faulty):
    rules = [*QUICK, "--rule", "write.dupl*", "--rule", "write.all-*", "--rule", "write.key-extra"]
    invoke("run", faulty, *rules, "--out", "whole")
    for number in "12":
        invoke("run", faulty, *rules, "--shard", f"{number}/2", "--out", number)
    assert invoke("report", "1", "2/report.json").returncode == 1
    merged, whole = read_report(), read_report("whole")
    assert [finding["id"] for finding in merged["findings"]] == [finding["id"] for finding in whole["findings"]]
    assert [rule["status"] for rule in merged["rules"]] == [rule["status"] for rule in whole["rules"]]
    lacking = invoke("report", "1")
    assert lacking.returncode == 3 and "Shard 2/2 is missing" in lacking.stdout
    assert invoke("report", "1", "1").returncode == invoke("report", "1", "whole").returncode == 2


def test_a_case_that_now_fails_in_another_way_does_not_pass():
    def tamper(request, proceed):
        return error("InternalError", status=500) if b'"k25"' in request.body else proceed(request)

    with Server(Service(fault=Tampering(tamper))) as server:
        done = invoke("replay", server.url, ROOT / "tests/samples/case-1.json")
    assert done.returncode == 1 and "write.count-total/server-error" in done.stdout


def test_the_reference_passes_a_case_of_either_limits():
    for limits, service in [("later", "documented"), ("documented", "later")]:
        report = run(Service(limits=service), api="2011-12-05", rule="size.item-limit", limits=limits)
        Path(f"{limits}.json").write_text(json.dumps(report.findings[0].scenario.document()))
    assert "2 cases: 0 failing, 2 passing" in invoke("replay", "reference", ".").stdout


def test_a_reader_that_leaves_changes_no_exit_code():
    command = f"set -o pipefail; {DYNACHECK} run reference {' '.join(QUICK)} --rule write.key-extra 2>&1 | true"
    assert subprocess.run(["bash", "-c", command]).returncode == 0 and read_report()["verdict"] == "conforms"


def test_serve_prints_its_url_first():
    with (
        running("serve", "--port", 0, "--throttle", 1, stdout=subprocess.PIPE, text=True) as server,
        requests.Session() as session,
    ):
        session.trust_env = False
        reply = session.post(f"{server.stdout.readline().strip()}/graphql", json={"query": "{ __typename }"})
    assert reply.json() == {"data": {"__typename": "Query"}}


def test_rules_lists_requirement_severity_and_evidence():
    assert invoke("rules", "write.count-tables").stdout.splitlines() == [
        "write.count-tables  (behaviour)",
        "    A batch that names 26 tables is refused.",
        "    2012-08-10, observed: ExtendDB/extenddb, crates/engine/src/request_limits.rs",
    ]
    assert "deliberately unjudged" in invoke("rules").stdout


def test_resolvers_are_written_and_never_over_a_changed_file():
    assert invoke("resolvers", "api").returncode == 0
    assert sorted(path.name for path in Path("api").iterdir()) == [
        "request.vtl",
        "resolver.js",
        "response.vtl",
        "schema.graphql",
    ]
    Path("api/resolver.js").write_text("mine")
    assert invoke("resolvers", "api").returncode == 2 and Path("api/resolver.js").read_text() == "mine"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_stdout_that_is_not_utf_8_changes_no_exit_code(faulty, encoding):
    locale = {"PYTHONIOENCODING": encoding, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    Path("dynacheck.toml").write_text(
        f"effort = 'quick'\noperation = {BATCHES}\nrule = 'write.duplicate-key'\n"
        f"[targets.mine]\nname = '名'\nurl = '{faulty}'\n",
        "utf-8",
    )
    for code, *arguments in [
        (1, "run", "mine"),
        (1, "report", "dynacheck-report"),
        (1, "replay", "mine", "dynacheck-report"),
        (1, "compare", "dynacheck-report", "reference"),
        (0, "export", ROOT / "tests/samples/case-1.json"),
        (0, "rules"),
        (0, "rules", "--markdown"),
        (0, "serve", "--fault", "list"),
        (0, "resolvers", "名"),
    ]:
        done = dynacheck(*arguments, env=locale, errors="replace")
        assert done.returncode == code, (arguments, done.stderr)
