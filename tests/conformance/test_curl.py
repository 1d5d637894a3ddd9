"""An exported shell script sends what its case says, and nothing in a case is ever run as a command."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from presenting import real

from dynacheck.conformance.cases import case_of, load_cases, scenario_of
from dynacheck.conformance.export.client import PLACEHOLDER
from dynacheck.conformance.export.curl import export_curl
from dynacheck.reference.server import Server, Service
from dynacheck.strategies import Names, Step, sweep
from support import ROOT, Tampering, fault, hunt

TRICKY = "'\"$(touch pwned)`touch pwned`\\ %s é 名 \u202e \x9b \n" + "$'" * 40 + "${é*50} ${'*33}"


def play(case, service):
    Path("case.sh").write_text(export_curl(case))
    with Server(service) as server:
        endpoints = {"DYNAMODB_ENDPOINT": server.url, "APPSYNC_ENDPOINT": server.graphql_url}
        done = subprocess.run(["sh", "case.sh"], env=os.environ | endpoints, capture_output=True, errors="replace")
    assert service.store.tables == {} and done.stderr == ""
    return done


@pytest.fixture(scope="module")
def case():
    return hunt("lenient-write.count-total").findings[0].scenario


def sent_by(case):
    """The last request of the case's operation that reaches a server, and the run's prefix."""
    seen = []
    play(case, Service(fault=Tampering(lambda request, proceed: seen.append(request) or proceed(request))))
    prefix = re.search(rb"dynacheck-\d{10}-[0-9a-f]{8}", seen[0].body)[0]
    return [one for one in seen if not one.operation.endswith("Table")][-1], prefix


@pytest.mark.parametrize("name", ["lenient-write.count-total", "lenient-write.key-size", "fussy-write.table-arn"])
def test_it_fails_on_the_defect_and_passes_without(name):
    case = hunt(name).findings[0].scenario
    assert [play(case, service).returncode for service in (Service(fault=fault(name)), Service())] == [1, 0]


@pytest.mark.parametrize(
    "name", ["lenient-condition.syntax", "lenient-transact.duplicate", "lenient-execute-transaction.mixed"]
)
def test_so_does_one_of_an_expression_a_transaction_or_a_statement(name):
    case = hunt(name).findings[0].scenario
    assert [play(case, service).returncode for service in (Service(fault=fault(name)), Service())] == [1, 0]


def test_it_arranges_the_tables_of_a_transaction_and_a_statement():
    done = play(load_cases([ROOT / "tests/samples/case-3.json"])[0], Service())
    found, expected = re.findall(r": (\d{3}) ", done.stdout)[-2:]
    assert done.returncode in (0, 3) and found == expected and "TransactionCanceledException" in done.stdout


def test_what_it_cannot_judge_stands_beside_what_is_expected():
    done = play(hunt("merges-puts").findings[0].scenario, Service(fault=fault("merges-puts")))
    found, expected = done.stdout.splitlines()[-3:-1]
    assert done.returncode == 3 and '"old"' in found and "expected: 200" in expected and '"old"' not in expected


@pytest.mark.parametrize("distortion", [None, "indented", "byte-order-mark", "raw-control-character", "put", "empty"])
def test_it_sends_the_very_bytes(case, distortion):
    body = {"RequestItems": {"@a": [{"PutRequest": {"Item": {"pk": {"S": "k"}, TRICKY: {"S": TRICKY}}}}]}}
    scenario = replace(scenario_of(case), steps=(Step("BatchWriteItem", body, distortion),))
    tricky = case_of(case.id, scenario, case.signature)
    request, prefix = sent_by(tricky)
    meant = scenario.steps[0].request(scenario.dialect, Names(PLACEHOLDER, {"@a": f"{prefix.decode()}-0001"}))
    assert (request.body, request.method) == (meant.body, meant.method)
    assert not Path("pwned").exists() and not re.search("[\x01\x9b\u202e\ufeff]", export_curl(tricky))


@pytest.mark.parametrize(
    "distortion",
    ["gzip", "accept-gzip", "no-content-type", "no-target", "health-check", "sdk-headers", "over-size-limit"],
)
def test_a_correct_server_is_never_called_wrong(case, distortion):
    scenario = sweep()["write.effect"][0]
    scenario = replace(scenario, steps=(replace(scenario.steps[0], distortion=distortion),))
    done = play(case_of(case.id, scenario, case.signature), Service())
    found, expected = re.findall(r": (\d{3}) ", done.stdout)[:2]
    assert done.returncode in (0, 3) and found == expected


@pytest.mark.parametrize("name", ["dynalite", "conduit"])
def test_real_findings_are_played_to_their_end(name):
    cases = [f.scenario for f in real(name).findings if not scenario_of(f.scenario).is_large][::6]
    endings = {play(case, Service()).stdout.splitlines()[-1].split()[0] for case in cases}
    assert endings and endings <= {"Right.", "Compare"}
