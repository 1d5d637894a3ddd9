"""What a finding shows as expected is a whole reply that the judge accepts."""

from right_replies import objections_to

from dynacheck.conformance.engine import Run
from dynacheck.conformance.engine.discovery import Discovery
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.operations.execute_transaction import EXECUTE_TRANSACTION
from dynacheck.reference.server import Service
from dynacheck.strategies.build import scenario
from dynacheck.strategies.operations.batches import read
from dynacheck.strategies.operations.carriers import statements, transaction
from dynacheck.strategies.scenario import Step
from dynacheck.strategies.tables import HASH, key
from support import Tampering, hunt, json_reply

ITEM = key(HASH) | {"v": {"N": "1"}}
FALSE_CONDITION = {"Code": "ConditionalCheckFailed", "Message": "The conditional request failed"}


def finding_of(step, change, given=(ITEM,)):
    """`change` gives the status and the body that stand in for a right reply to the step's operation."""

    def tamper(request, proceed):
        reply = proceed(request)
        is_the_step = is_playing and request.operation == step.operation
        return json_reply(*change(reply.status, reply.document)) if is_the_step else reply

    played, is_playing = scenario(step, given=list(given)), False
    with Run(Target(Settings(url="reference"), Service(fault=Tampering(tamper)))) as run:
        assert not run.play(played).sightings
        is_playing = True
        sighting = next(one for one in run.play(played).sightings if not one.deviation.cosmetic)
    finding = Discovery.named(sighting, frozenset(), minimal=True).finding(str)
    assert objections_to(finding) == []
    return finding


def test_an_item_that_a_transaction_misses_is_shown_at_its_position():
    get = Step("TransactGetItems", {"TransactItems": [{"Get": {"TableName": "@a", "Key": key(HASH)}}]})
    finding = finding_of(get, lambda *_: (200, {"Responses": [{}]}))
    assert finding.expected == {"status": 200, "body": {"Responses": [{"Item": ITEM}]}}


def test_a_true_condition_expects_a_success_and_a_cancellation_is_shown_with_its_reasons():
    text = f"DELETE FROM @a WHERE pk = '{key(HASH)['pk']['S']}' AND v BETWEEN 0 AND 2"
    cancelled = {"__type": "TransactionCanceledException", "CancellationReasons": [FALSE_CONDITION]}
    finding = finding_of(statements(EXECUTE_TRANSACTION, text), lambda *_: (400, cancelled))
    assert finding.expected["status"] == 200
    assert finding.actual["CancellationReasons"] == [FALSE_CONDITION]


def test_a_false_condition_expects_its_reasons():
    check = {"TableName": "@a", "Key": key(HASH), "ConditionExpression": "attribute_not_exists(pk)"}
    finding = finding_of(transaction({"ConditionCheck": check}), lambda *_: (200, {}))
    assert (finding.expected["CancellationReasons"], finding.actual) == ([FALSE_CONDITION], {"status": 200, "body": {}})


def test_what_the_target_may_choose_is_shown_as_it_chose():
    keys = [key(HASH, serial) for serial in range(4)]

    def reversed_and_one_short(status, body):
        [(name, items)] = body["Responses"].items()
        if len(items) < len(keys):
            return status, body
        left = {name: {"Keys": keys[3:], "ConsistentRead": True}}
        return status, {"Responses": {name: [items[2], items[1]]}, "UnprocessedKeys": left}

    finding = finding_of(read(*keys), reversed_and_one_short, keys)
    assert finding.expected["body"] == finding.actual["body"] | {"Responses": {"@a": [keys[2], keys[1], keys[0]]}}


def test_an_unasked_member_is_the_only_difference():
    finding = hunt("always-sends-metrics").findings[0]
    body = {name: value for name, value in finding.actual["body"].items() if name != "ItemCollectionMetrics"}
    assert finding.expected["body"] == body != finding.actual["body"]
