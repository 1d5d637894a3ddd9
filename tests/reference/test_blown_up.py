"""An update that copies a large value hundreds of times costs about as much as one that copies it a few times."""

from cProfile import Profile
from pstats import Stats

import pytest

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge
from dynacheck.strategies.tables import HASH
from support import Client

KEY = {"pk": {"S": "a"}}
NUMBERS, EMPTY_LISTS = ({"L": [element] * 2000} for element in ({"N": "1"}, {"L": []}))
STRINGS = {"SS": [str(serial) for serial in range(2000)]}
MOST_CALLS = 1_500_000  # one pass over all the copies makes several times as many
BLOW_UPS = {
    "copies": (NUMBERS, "SET", "a{}=l", None),
    "nested copies": (NUMBERS, "SET", "m.a{}=l", None),
    "copies of what may weigh nothing": (EMPTY_LISTS, "SET", "a{}=l", None),
    "one value": (NUMBERS, "SET", "a{}=:v", NUMBERS),
    "one set": (NUMBERS, "ADD", "a{} :v", STRINGS),
}


def exchange(stored, verb, change, value, count=290):
    client = Client()
    client.create("tbl", HASH, KEY | {"l": stored, "m": {"M": {}}})
    body = {"TableName": "tbl", "Key": KEY, "UpdateExpression": f"{verb} {','.join(map(change.format, range(count)))}"}
    return client, body | ({"ExpressionAttributeValues": {":v": value}} if value else {})


@pytest.mark.parametrize("name", BLOW_UPS)
def test_the_server_refuses_it_without_weighing_each_copy(name):
    client, body = exchange(*BLOW_UPS[name])
    with Profile() as profile:
        reply = client.send("UpdateItem", body)
    assert "size to update has exceeded" in reply.message and Stats(profile).total_calls < MOST_CALLS


def test_the_server_does_not_store_what_only_its_margin_lets_fit():
    client, body = exchange(*BLOW_UPS["copies of what may weigh nothing"], count=60)
    assert "size to update has exceeded" in client.send("UpdateItem", body).message


@pytest.mark.parametrize("name", BLOW_UPS)
def test_the_judge_does_not_look_at_each_copy_either(name):
    client, body = exchange(*BLOW_UPS[name])
    body = {"TransactItems": [{"Update": body}], "ClientRequestToken": "t"}
    state, request = client.service.store.state, dialect_of("2012-08-10").request("TransactWriteItems", body)
    reply = client.send("TransactWriteItems", body)
    with Profile() as profile:
        verdict = judge(state, request, reply)
    assert [one for one in verdict.deviations if not one.cosmetic] == [] and Stats(profile).total_calls < MOST_CALLS
