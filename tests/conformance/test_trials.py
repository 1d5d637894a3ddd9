"""What the reducer spares the target, and what it must ask again."""

from dataclasses import replace

from dynacheck.conformance.engine.reducer import Reducer, Trial
from dynacheck.conformance.runner import Sighting
from dynacheck.reference.deviations import Deviation, Symptom
from dynacheck.strategies import Names, Step
from dynacheck.strategies.build import scenario

KEY = {"pk": {"S": "a"}}


def put_if(condition, values, item=KEY):
    members = {"ConditionExpression": condition} | ({"ExpressionAttributeValues": values} if values else {})
    return Step("PutItem", {"TableName": "@a", "Item": item} | members)


def reduced(start, shows):
    """The least scenario, and every one that was played."""
    first = Sighting(
        Deviation("item.put", Symptom.REFUSED, "", None, None), start, Names.of(start.tables), None, "PutItem", 0
    )
    played = []

    def play(candidate):
        played.append(candidate)
        return Trial(replace(first, scenario=candidate) if shows(candidate) else None)

    reducer = Reducer(first, play)
    reducer.run()
    return reducer.best.scenario, played


def condition_of(played):
    return played.steps[0].request(played.dialect, Names.of(played.tables)).body.decode().partition("Condition")[2]


def test_an_edit_that_lost_the_deviation_is_not_tried_in_every_round():
    step = put_if("size(v) = :v", {":v": {"N": "1"}}, KEY | {"w": {"N": "12"}})
    least, played = reduced(scenario(step), lambda one: "size(" in condition_of(one))
    assert least.steps[0].body["Item"] == KEY
    assert [condition_of(one) for one in played].count("") == 1


def test_it_is_tried_again_once_the_model_expects_something_else_of_it():
    step = put_if("attribute_exists(v) OR attribute_not_exists(w)", {})

    def shows(one):
        return one.steps == (step,) and one.given and not one.examine()[0].failures

    # Without v the condition is false, until w has gone.
    least, _ = reduced(scenario(step, given=[KEY | {"v": {"S": "a"}, "w": {"S": "a"}}]), shows)
    assert least.given == {"@a": [KEY]}


def test_equal_operands_become_plain_together():
    step = put_if(f"v IN ({', '.join([':v'] * 40)})", {":v": {"N": "5"}})
    least, played = reduced(scenario(step), lambda one: condition_of(one).count(", ") == 39)
    assert least.steps[0].body["ExpressionAttributeValues"] == {":v": {"S": "a"}}
    assert len(played) < 30


def test_a_long_condition_is_halved_before_its_tests_are_tried_alone():
    tests = [f"attribute_not_exists({name * 2})" for name in "abcdefghjklmnpqrstuvwxyz"]
    least, played = reduced(scenario(put_if(" AND ".join(tests), {})), lambda one: "zz" in condition_of(one))
    assert "AND" not in condition_of(least) and len(played) < len(tests)


def test_a_large_request_that_stalls_a_server_is_not_sent_in_hundreds_of_slow_variants():
    item = KEY | {f"a{letter}": {"L": [{"S": letter * 200}, {"N": "7"}]} for letter in "abcdefghijklmnopqrstuvwxyz"}
    start = scenario(put_if("attribute_not_exists(v)", {}, item))
    first = Sighting(Deviation("item.put", Symptom.HANG, "", None, None), start, Names.of(start.tables), None, "", 0)
    played = []

    def play(candidate):
        played.append(candidate)
        stalls = candidate.steps[0].body["Item"] == item
        return Trial(replace(first, scenario=candidate) if stalls else None, stalls)

    Reducer(first, play).run()
    assert 1 < len(played) < 30
