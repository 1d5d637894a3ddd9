import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import pytest
from botocore.exceptions import ClientError
from pynamodb.attributes import UnicodeAttribute
from pynamodb.models import Model
from watching import ADD, KEY, PUTS, SESSION, MergesPuts, client_of, create, shop, watched

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.updating import update_baseline
from dynacheck.reference.http import Request
from dynacheck.reference.server import Chaos, Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reference.server.setbacks import KINDS
from dynacheck.reports.folder import write_report
from support import Tampering, body_of, error, raw_server, respond, run


class ForgetsTokens(Hooks):
    def remember(self, store, use):
        pass


def rules(report):
    assert not report.problems
    return sorted(finding.rule for finding in report.findings)


def write_all(client, requests=PUTS):
    left = {"shop": requests}
    while left:
        left = client.batch_write_item(RequestItems=left)["UnprocessedItems"]


def everyday(url):
    client = client_of(url, attempts=10)
    write_all(client)
    with suppress(client.exceptions.TransactionConflictException):
        client.put_item(TableName="shop", Item=KEY | {"n": {"N": "1.50"}})
    client.get_item(TableName="shop", Key=KEY)
    client.scan(TableName="shop")
    left = {"shop": {"Keys": [put["PutRequest"]["Item"] for put in PUTS]}}
    while left:
        left = client.batch_get_item(RequestItems=left)["UnprocessedKeys"]
    for _ in range(2):
        with suppress(ClientError):
            client.transact_write_items(TransactItems=[{"Update": ADD}], ClientRequestToken="once")


def overwrite(url):
    for value in ("first", "second", "third"):
        client_of(url).put_item(TableName="shop", Item=KEY | {value: {"S": value}})


def test_a_correct_server_gets_only_reads_beside_the_applications_requests():
    seen = []

    def note(request, proceed):
        seen.append((request.operation, "amz-sdk-invocation-id" in request.headers))
        return proceed(request)

    with shop(Service(fault=Tampering(note))) as server:
        report = watched(server.url, everyday)
    assert (rules(report), report.exit_code, report.totals.batch_requests) == ([], 0, 7)
    own = {operation for operation, is_the_applications in seen if not is_the_applications}
    assert own == {"ListTables", "DescribeTable", "GetItem", "BatchGetItem", "Scan"}


@pytest.mark.parametrize("kind", [None, *KINDS])
def test_neither_a_correct_client_nor_a_chaotic_server_is_accused(kind):
    chaos = Chaos(seed=3, unprocessed=0.2, errors=0.05, stale=0.5, shuffle=True, open_answers=True)
    with shop(Service(chaos)) as server:
        assert rules(watched(server.url, everyday, *filter(None, [kind]))) == []


def test_a_wrong_answer_is_a_reduced_finding_with_the_applications_request():
    with shop(Service(fault=MergesPuts())) as server:
        [finding] = watched(server.url, overwrite).findings
        assert list(server.service.store.tables) == ["shop"]
    assert finding.rule == "write.put-replaces" and finding.minimal
    assert (finding.sent.times, finding.sent.body["TableName"]) == (2, "shop")
    assert "shop" not in finding.scenario.model_dump_json()


def test_a_request_that_aws_refuses_is_a_finding():
    class Lenient(Hooks):
        def objections(self, exam, store):
            return [one for one in exam.objections if one.rule != "write.duplicate-key"]

    with shop(Service(fault=Lenient())) as server:
        report = watched(server.url, lambda url: write_all(client_of(url), PUTS[:1] * 2))
    assert rules(report) == ["write.duplicate-key"] and report.findings[0].id.endswith("accepted")


def test_a_forgotten_token_is_the_servers_fault_and_not_the_clients():
    with shop(Service(fault=ForgetsTokens())) as server:
        assert rules(watched(server.url, adds_twice_under_tokens, "error-after")) == ["transact.token-replay"]


def test_an_overlooked_condition_is_the_servers_fault_and_not_the_clients():
    class Unconditional(Hooks):
        def perform(self, exam, action, before):
            return super().perform(exam, replace(action, condition=None), before)

    with shop(Service(fault=Unconditional())) as server:
        [rule] = rules(watched(server.url, adds_under_a_condition, "error-after"))
    assert not rule.startswith("client.")


@pytest.mark.parametrize("operation", ["GetItem", "BatchGetItem"])
def test_a_read_is_not_held_against_itself(operation):
    class LosesNumbers(Hooks):
        def affects(self, one):
            return one.name == operation

        def select(self, item, get):
            return {name: value for name, value in item.items() if "N" not in value}

    def reads(url):
        client_of(url).get_item(TableName="shop", Key=KEY)
        client_of(url).batch_get_item(RequestItems={"shop": {"Keys": [KEY, {"pk": {"S": "b"}}]}})

    with shop(Service(fault=LosesNumbers())) as server:
        adds(server.url)
        assert [finding.operation for finding in watched(server.url, reads).findings] == [operation]


def test_an_operation_that_the_target_lacks_is_not_judged():
    def lack(request, proceed):
        return error("UnknownOperationException") if "Transact" in request.operation else proceed(request)

    with shop(Service(fault=Tampering(lack))) as server:
        report = watched(server.url, everyday)
    assert rules(report) == [] and "Not judged: 2, since the target lacks TransactWriteItems." in report.notes


def test_a_target_that_serves_one_connection_at_a_time_is_watched():
    service = Service()

    def answer(handler, body):
        reply = service.handle(Request(body, {name.lower(): value for name, value in handler.headers.items()}))
        respond(handler, reply.status, reply.body)

    def application(url):
        create(client_of(url))
        adds(url)

    with raw_server(answer, one_at_a_time=True) as url:
        report = watched(url, application, timeout=1)
    assert (report.problems, report.totals.batch_requests) == ([], 1)


def test_a_target_that_verifies_signatures_is_read_with_the_environments_keys(monkeypatch):
    key, secret = SESSION.get_credentials().get_frozen_credentials()[:2]
    with shop(Service(keys={key: secret})) as server:
        unread = watched(server.url, adds)
        assert unread.exit_code == 3 and any("--env-credentials" in note for note in unread.notes)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secret)
        report = watched(server.url, drops_writes, "unprocessed", env_credentials=True)
    assert (report.exit_code, report.totals.batch_requests) == (0, 2)
    assert "--inject unprocessed met 0 calls: no finding." in report.notes


def test_a_baseline_of_a_run_makes_a_finding_known():
    planted, path = MergesPuts(), Path("baseline.toml")
    update_baseline(
        path, run(Service(fault=planted), rule=["write.put-replaces"], operation=["PutItem"], effort="quick")
    )
    with shop(Service(fault=planted)) as server:
        report = watched(server.url, overwrite, baseline=load_baseline(path))
    assert [finding.known for finding in report.findings] == [True] and report.exit_code == 0


def test_a_writer_that_goes_round_the_watch_causes_no_finding():
    def expire(request, proceed):
        reply = proceed(request)
        if request.operation == "PutItem" and body_of(request)["TableName"] == "shop":
            service.store.tables["shop"].items.clear()
        return reply

    with shop(service := Service(fault=Tampering(expire))) as server:
        report = watched(server.url, overwrite)
    assert rules(report) == [] and any("did not recur" in note for note in report.notes)


def test_a_table_that_was_replaced_unseen_causes_no_finding():
    def application(url):
        client_of(url).put_item(TableName="shop", Item=KEY)
        client_of(server.url).delete_table(TableName="shop")
        create(client_of(server.url), key="id")
        for _ in range(2):
            client_of(url).put_item(TableName="shop", Item={"id": {"S": "a"}})

    with shop() as server:
        assert rules(watched(server.url, application)) == []


def test_writes_to_one_item_overlap_and_are_not_judged():
    both = threading.Barrier(2, timeout=10)

    def meet(request, proceed):
        if request.operation == "UpdateItem":
            both.wait()
        return proceed(request)

    def application(url):
        client = client_of(url)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda _: client.update_item(**ADD), range(2)))
        client.get_item(TableName="shop", Key=KEY)

    with shop(Service(fault=Tampering(meet))) as server:
        report = watched(server.url, application)
    assert rules(report) == []
    assert "Not judged: 2, since another request wrote to their items at the same time." in report.notes


def test_other_traffic_passes_byte_for_byte():
    packed, came = gzip.compress(b"\xff not JSON"), []

    def answer(handler, body):
        came.append((handler.path, dict(handler.headers), body))
        handler.send_response_only(307, "Elsewhere")
        for field in [("X-Odd", "1"), ("X-Odd", "2"), ("Content-Encoding", "gzip"), ("Location", "/other")]:
            handler.send_header(*field)
        handler.end_headers()
        handler.wfile.write(packed)

    def application(url):
        connection = HTTPConnection(url.removeprefix("http://"))
        connection.request("POST", "/a%2Fb?c=d+e", iter([b"chun", b"ked"]), {"x-own": "yes"})
        response = connection.getresponse()
        assert (response.status, response.reason, response.read()) == (307, "Elsewhere", packed)
        assert response.getheaders()[:3] == [("X-Odd", "1"), ("X-Odd", "2"), ("Content-Encoding", "gzip")]
        connection.request("POST", "@elsewhere.invalid/")
        assert connection.getresponse().status == 400
        connection.close()

    with raw_server(answer) as url:
        report = watched(url, application)
    [(path, headers, body)] = [one for one in came if "x-own" in one[1]]
    assert (path, body, "user-agent" in map(str.lower, headers)) == ("/a%2Fb?c=d+e", b"chunked", False)
    assert report.exit_code == 3 and "Not judged: 1, since they are for other services or APIs." in report.notes


def test_no_secret_is_saved(monkeypatch):
    monkeypatch.setenv("PAYMENT_TOKEN", secret := "tok-0123456789-abcdef")

    def application(url):
        client = client_of(url)
        for name in ("one", "other"):
            client.put_item(TableName="shop", Item=KEY | {name: {"S": secret}})
        client.update_item(**ADD)

    with shop(Service(fault=MergesPuts())) as server:
        report = watched(server.url, application, "error-after")
    assert rules(report) == ["client.applied-twice", "write.put-replaces"]
    Path("out").mkdir()
    write_report(report, Path("out"))
    saved = "".join(path.read_text() for path in Path("out").rglob("*.*"))
    assert not [one for one in (secret, *SESSION.get_credentials().get_frozen_credentials()[:3]) if one in saved]


def drops_writes(url):
    client_of(url).batch_write_item(RequestItems={"shop": PUTS})
    client_of(url).delete_item(TableName="shop", Key=PUTS[-1]["PutRequest"]["Item"])


def drops_keys(url):
    client_of(url).batch_get_item(RequestItems={"shop": {"Keys": [KEY, {"pk": {"S": "b"}}]}})


def adds(url):
    client_of(url).update_item(**ADD)


def retries_under_a_new_token(url):
    for _ in range(2):
        with suppress(ClientError):
            client_of(url, attempts=1).transact_write_items(TransactItems=[{"Update": ADD}])


def looks_before_it_adds_again(url):
    for _ in range(2):
        with suppress(ClientError):
            client_of(url, attempts=1).update_item(**ADD)
        client_of(url).get_item(TableName="shop", Key=KEY, ConsistentRead=True)


def adds_under_a_condition(url):
    with suppress(ClientError):
        client_of(url).update_item(**ADD, ConditionExpression="attribute_not_exists(n)")


def adds_twice_under_tokens(url):
    for _ in range(2):
        client_of(url).transact_write_items(TransactItems=[{"Update": ADD}])


def uses_batch_writer(url):
    with SESSION.resource("dynamodb", endpoint_url=url).Table("shop").batch_writer() as writer:
        for n in range(60):
            writer.put_item({"pk": f"k{n}"})


def uses_pynamodb(url):
    class Product(Model):
        class Meta:
            table_name, host, region = "shop", url, "us-east-1"
            aws_access_key_id = aws_secret_access_key = "dummy"

        pk = UnicodeAttribute(hash_key=True)

    with Product.batch_write() as batch:
        for n in range(30):
            batch.save(Product(f"k{n}"))
    assert len(list(Product.batch_get([f"k{n}" for n in range(30)]))) == 30


@pytest.mark.parametrize(
    ("application", "kind", "expected"),
    [
        (drops_writes, "unprocessed", ["client.unprocessed"]),
        (drops_keys, "unprocessed", ["client.unprocessed"]),
        (adds, "error-after", ["client.applied-twice"]),
        (retries_under_a_new_token, "error-after", ["client.applied-twice"]),
        (adds, "error-before", []),
        (looks_before_it_adds_again, "error-after", []),
        (adds_under_a_condition, "error-after", []),
        (adds_twice_under_tokens, "error-after", []),
        (uses_batch_writer, "unprocessed", []),
        (uses_batch_writer, "error-after", []),
        (uses_pynamodb, "unprocessed", []),
    ],
)
def test_the_application_is_judged(application, kind, expected):
    with shop() as server:
        report = watched(server.url, application, kind)
    assert rules(report) == expected
    assert not any(" met 0 calls" in note for note in report.notes)


def test_an_application_that_is_backing_off_when_the_watch_is_ended_may_still_resend():
    def application(url):
        client = client_of(url)
        left = client.batch_write_item(RequestItems={"shop": PUTS})["UnprocessedItems"]
        threading.Timer(0.5, client.batch_write_item, kwargs={"RequestItems": left}).start()

    with shop() as server:
        assert rules(watched(server.url, application, "unprocessed", settle=30)) == []


def test_a_client_finding_lists_what_was_dropped_and_can_be_skipped():
    with shop() as server:
        [finding] = watched(server.url, drops_writes, "unprocessed").findings
        assert json.dumps(finding.actual).count('"k') == 2
        assert rules(watched(server.url, drops_writes, "unprocessed", skip=["client.*"])) == []
