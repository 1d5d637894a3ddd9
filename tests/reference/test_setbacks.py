import subprocess
import sys
from pathlib import Path

import pytest
from botocore.exceptions import ClientError
from watching import ADD, KEY, PUTS, client_of, create


@pytest.fixture
def service(dynacheck_server):
    return dynacheck_server.service


@pytest.fixture
def client(dynacheck_server):
    create(client := client_of(dynacheck_server.url, attempts=1))
    return client


def read(client, **options):
    return client.get_item(TableName="shop", Key=KEY, **options).get("Item", {}).get("n", {}).get("N")


@pytest.mark.parametrize(
    ("kind", "code", "stored"),
    [
        ("throttle", "ProvisionedThroughputExceededException", "2"),
        ("conflict", "TransactionConflictException", "2"),
        ("error-before", "InternalServerError", "2"),
        ("error-after", "InternalServerError", "3"),
    ],
)
def test_only_the_next_call_fails(service, client, kind, code, stored):
    service.inject(kind)
    with pytest.raises(ClientError, match=code):
        client.update_item(**ADD)
    for _ in range(2):
        client.update_item(**ADD)
    assert read(client) == stored


def test_a_new_aim_strikes_although_the_last_call_was_never_retried(service, client):
    for _ in range(2):
        service.inject("throttle")
        with pytest.raises(ClientError):
            client.update_item(**ADD)


def test_every_call_fails_once_and_its_retry_passes_under_any_token(service, client):
    service.inject("conflict", "TransactWriteItems", times=None)
    client.update_item(**ADD)
    for _ in range(3):
        with pytest.raises(ClientError, match=r"\[TransactionConflict\]"):
            client.transact_write_items(TransactItems=[{"Update": ADD}])
        client.transact_write_items(TransactItems=[{"Update": ADD}])
    assert read(client) == "4"


def test_a_batch_is_half_done_and_never_handed_back_whole(service, client):
    service.inject("unprocessed", times=None)
    assert not client.batch_write_item(RequestItems={"shop": PUTS[:1]})["UnprocessedItems"]
    left = client.batch_write_item(RequestItems={"shop": PUTS})["UnprocessedItems"]
    assert left == {"shop": PUTS[3:]} and len(service.store.tables["shop"].items) == 3
    assert not client.batch_write_item(RequestItems=left)["UnprocessedItems"]
    keys = [put["PutRequest"]["Item"] for put in PUTS]
    reply = client.batch_get_item(RequestItems={"shop": {"Keys": keys, "ProjectionExpression": "pk"}})
    assert reply["Responses"] == {"shop": keys[:3]}
    assert reply["UnprocessedKeys"] == {"shop": {"Keys": keys[3:], "ProjectionExpression": "pk"}}


def test_only_an_eventual_read_is_stale_and_only_once(service, client):
    for _ in range(2):
        client.update_item(**ADD)
    service.inject("stale", times=None)
    assert [read(client, ConsistentRead=True), read(client), read(client)] == ["2", "1", "2"]


def test_no_read_is_stale_of_an_earlier_table(service, client):
    client.update_item(**ADD)
    client.delete_item(TableName="shop", Key=KEY)
    client.delete_table(TableName="shop")
    create(client)
    service.inject("stale")
    assert read(client) is None


@pytest.mark.parametrize("arguments", [["slow"], ["throttle", "CreateTable"], ["throttle", None, 0]])
def test_an_aim_that_could_never_strike_is_refused(service, arguments):
    with pytest.raises(ValueError):
        service.inject(*arguments)


def test_a_failing_test_prints_what_was_injected():
    Path("test_app.py").write_text(f"""
import sys
sys.path.append({str(Path(__file__).parent.parent)!r})
from watching import *
def test_app(dynacheck_server):
    create(client := client_of(dynacheck_server.url))
    dynacheck_server.service.inject("error-after")
    assert client.update_item(**ADD, ReturnValues="ALL_NEW")["Attributes"]["n"] == {{"N": "1"}}
""")
    done = subprocess.run([sys.executable, "-m", "pytest", "test_app.py"], capture_output=True, text=True)
    assert "Injected by dynacheck_server" in done.stdout and "error-after on UpdateItem: 1" in done.stdout
