"""An exported shell script sends what its case says, and nothing in a case is ever run as a command."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from exporting import case_showing, serving
from presenting import real

from dynacheck.conformance.cases import case_of, load_cases, scenario_of
from dynacheck.conformance.export.curl import export_curl
from dynacheck.conformance.export.rehearsal import PREFIX
from dynacheck.reference.deviations import Symptom
from dynacheck.reference.http import AUTHENTICATION_CODES, CANCELLED, CONFLICTS, THROTTLING_RULES
from dynacheck.reference.server import Service
from dynacheck.reports.signature import Signature
from dynacheck.strategies import Names, Scenario, Step
from dynacheck.strategies.tables import HASH
from support import ROOT, Tampering, body_of, error, fault, json_reply

TRICKY = "'\"$(touch pwned)`touch pwned`\\ %s é 名 \u202e \x9b \n" + "$'" * 40 + "${é*50} ${'*33}"


def play(case, service):
    Path("case.sh").write_text(export_curl(case))
    done = subprocess.run(["sh", "case.sh"], env=os.environ | serving(service), capture_output=True, errors="replace")
    assert service.store.tables == {} and done.stderr == ""
    return done


@pytest.fixture(scope="module")
def case():
    return case_showing("lenient-write.count-total")


def sent_by(case):
    """The last request of the case's operation that reaches a server, and the run's prefix."""
    seen = []
    play(case, Service(fault=Tampering(lambda request, proceed: seen.append(request) or proceed(request))))
    prefix = re.search(rb"dynacheck-\d{10}-[0-9a-f]{8}", seen[0].body)[0]
    return [one for one in seen if not one.operation.endswith(("Table", "Scan"))][-1], prefix


@pytest.mark.parametrize("name", ["lenient-write.count-total", "lenient-write.key-size", "fussy-write.table-arn"])
def test_it_fails_on_the_defect_and_passes_without(name):
    case = case_showing(name)
    assert [play(case, service).returncode for service in (Service(fault=fault(name)), Service())] == [1, 0]


@pytest.mark.parametrize(
    "name",
    [
        "lenient-condition.syntax",
        "lenient-transact.duplicate",
        "lenient-execute-transaction.mixed",
        "lenient-statement.insert",
        "lenient-statement.reserved",
    ],
)
def test_so_does_one_of_an_expression_a_transaction_or_a_statement(name):
    case = case_showing(name)
    assert [play(case, service).returncode for service in (Service(fault=fault(name)), Service())] == [1, 0]


def case_with(symptom, *steps):
    signature = Signature(operation=steps[-1].operation, rule="write.effect", symptom=symptom)
    return case_of(f"2012-08-10/write.effect/{symptom}", Scenario("2012-08-10", {"@a": HASH}, steps), signature)


def answering(operation, reply):
    return Service(fault=Tampering(lambda request, go: reply if request.operation == operation else go(request)))


def statements(*texts):
    return Step("BatchExecuteStatement", {"Statements": [{"Statement": text} for text in texts]})


def failures(*codes):
    return json_reply(200, {"Responses": [{"Error": {"Code": code}} if code else {} for code in codes]})


def cancellation(*codes):
    return json_reply(400, {"CancellationReasons": [{"Code": code} for code in codes], "__type": f"x#{CANCELLED}"})


KEY = {"pk": {"S": "k"}}
INSERT, MALFORMED = """INSERT INTO "@a" VALUE {'pk': 'k'}""", 'INSERT INTO "@a"'
PUT = Step("PutItem", {"TableName": "@a", "Item": KEY})
IF_ABSENT = Step("PutItem", PUT.body | {"ConditionExpression": "attribute_not_exists(pk)"})
CHECK = {"ConditionCheck": {"TableName": "@a", "Key": KEY, "ConditionExpression": "attribute_exists(pk)"}}
CANCELS = Step("TransactWriteItems", {"TransactItems": [CHECK]})
WRITE = Step("BatchWriteItem", {"RequestItems": {"@a": [{"PutRequest": {"Item": KEY}}]}})


@pytest.mark.parametrize(
    ("symptom", "step", "reply", "statuses"),
    [
        (Symptom.REFUSED, statements(INSERT), failures("ValidationError"), [1, 0]),
        (Symptom.WRONG_CODE, statements(MALFORMED), failures("ResourceNotFound"), [1, 0]),
        (Symptom.ACCEPTED, statements(MALFORMED, INSERT), failures(None, "ValidationError"), [3, 3]),
        (Symptom.WRONG_CODE, CANCELS, cancellation("ConditionalCheckFailedException"), [1, 0]),
        (Symptom.REFUSED, statements(INSERT), failures("ThrottlingError"), [3, 0]),
        (Symptom.WRONG_CODE, CANCELS, cancellation("TransactionConflict"), [3, 0]),
        (Symptom.REFUSED, PUT, error("InternalServerError", status=500), [3, 0]),
        (Symptom.SERVER_ERROR, PUT, error("InternalServerError", status=500), [1, 0]),
        (Symptom.ACCEPTED, Step("PutItem", PUT.body | {"Item": {}}), error("Other", "no ValidationException"), [1, 0]),
    ],
)
def test_the_codes_decide(symptom, step, reply, statuses):
    case = case_with(symptom, step)
    assert [play(case, service).returncode for service in (answering(step.operation, reply), Service())] == statuses


@pytest.mark.parametrize(
    "reply",
    [
        *map(error, [*THROTTLING_RULES, *CONFLICTS, *AUTHENTICATION_CODES.values(), "AccessDeniedException"]),
        *(error("", status=status) for status in (401, 403, 429)),
    ],
    ids=str,
)
def test_a_throttle_a_conflict_or_a_denial_decides_nothing(reply):
    assert play(case_with(Symptom.REFUSED, WRITE), answering(WRITE.operation, reply)).returncode == 3


@pytest.mark.parametrize(
    "reply", [error("ThrottlingException"), json_reply(200, {"UnprocessedItems": WRITE.body["RequestItems"]})]
)
def test_nor_does_a_reply_after_a_step_that_was_not_carried_out(reply):
    assert play(case_with(Symptom.ACCEPTED, WRITE, IF_ABSENT), answering(WRITE.operation, reply)).returncode == 3


def test_a_denial_is_no_refusal_of_a_large_request():
    case = case_with(Symptom.ACCEPTED, replace(WRITE, distortion="over-size-limit"))
    refusals = [error("AccessDeniedException"), error("ValidationException")]
    assert [play(case, answering(WRITE.operation, reply)).returncode for reply in refusals] == [3, 0]


def test_a_denial_decides_a_case_about_authentication():
    case = case_with(Symptom.WRONG_CODE, replace(WRITE, distortion="unsigned"))
    denials = [error("AccessDeniedException"), error("MissingAuthenticationTokenException")]
    assert [play(case, answering(WRITE.operation, reply)).returncode for reply in denials] == [1, 0]


def test_each_run_has_its_own_tokens():
    tokens = ["t", "t", "u", "", "${x*37}", "${x*32}éééé"]
    steps = [Step(CANCELS.operation, {"TransactItems": [{"Put": PUT.body}], "ClientRequestToken": t}) for t in tokens]
    case, seen = case_with(Symptom.REFUSED, *steps), []
    service = Service(fault=Tampering(lambda request, proceed: seen.append(body_of(request)) or proceed(request)))
    assert [play(case, service).returncode for _ in range(2)] == [0, 0]
    sent = [body["ClientRequestToken"] for body in seen if "ClientRequestToken" in body]
    assert list(map(len, sent)) == [32, 32, 32, 0, 37, 36] * 2
    assert sent[0] == sent[1] != sent[2] and set(sent[:6]) & set(sent[6:]) == {""}


def test_it_arranges_the_tables_of_a_transaction_and_a_statement():
    done = play(load_cases([ROOT / "tests/samples/case-3.json"])[0], Service())
    found, expected = re.findall(r": (\d{3}) ", done.stdout)[-2:]
    assert done.returncode in (0, 3) and found == expected and "TransactionCanceledException" in done.stdout


def test_what_it_cannot_judge_stands_beside_what_is_expected():
    done = play(case_showing("merges-puts"), Service(fault=fault("merges-puts")))
    found, expected = done.stdout.splitlines()[-3:-1]
    assert done.returncode == 3 and '"old"' in found and "expected: 200" in expected and '"old"' not in expected


@pytest.mark.parametrize("distortion", [None, "indented", "byte-order-mark", "raw-control-character", "put", "empty"])
def test_it_sends_the_very_bytes(case, distortion):
    body = {"RequestItems": {"@a": [{"PutRequest": {"Item": {"pk": {"S": "k"}, TRICKY: {"S": TRICKY}}}}]}}
    scenario = replace(scenario_of(case), steps=(Step("BatchWriteItem", body, distortion),))
    tricky = case_of(case.id, scenario, case.signature)
    request, prefix = sent_by(tricky)
    meant = scenario.steps[0].request(scenario.dialect, Names(PREFIX, {"@a": f"{prefix.decode()}-0001"}))
    assert (request.body, request.method) == (meant.body, meant.method)
    assert not Path("pwned").exists() and not re.search("[\x01\x9b\u202e\ufeff]", export_curl(tricky))


@pytest.mark.parametrize(
    "distortion",
    ["gzip", "accept-gzip", "no-content-type", "no-target", "health-check", "sdk-headers", "over-size-limit"],
)
def test_a_correct_server_is_never_called_wrong(case, distortion):
    scenario = Scenario("2012-08-10", {"@a": HASH}, (replace(WRITE, distortion=distortion),))
    done = play(case_of(case.id, scenario, case.signature), Service())
    found, expected = re.findall(r": (\d{3}) ", done.stdout)[:2]
    assert done.returncode in (0, 3) and found == expected


@pytest.mark.parametrize("name", ["dynalite", "conduit"])
def test_real_findings_are_played_to_their_end(name):
    cases = [f.scenario for f in real(name).findings if not scenario_of(f.scenario).is_large][::6]
    endings = {play(case, Service()).stdout.splitlines()[-1].split()[0] for case in cases}
    assert endings and endings <= {"Right.", "Compare"}
