"""Which rule a finding is charged to: by `blame` alone, and once reduction has taken away what is innocent."""

import time

import pytest

from dynacheck.conformance.engine import Run
from dynacheck.conformance.engine.blame import blame
from dynacheck.conformance.engine.discovery import Discovery
from dynacheck.conformance.engine.investigation import Investigation
from dynacheck.conformance.runner import Sighting
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.actions import Update
from dynacheck.reference.deviations import Deviation, Symptom
from dynacheck.reference.model import traits
from dynacheck.reference.model.traits import Kind, Trait
from dynacheck.reference.operations.batch_execute import BATCH_EXECUTE
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.batch_write import BATCH_WRITE
from dynacheck.reference.operations.execute_transaction import EXECUTE_TRANSACTION
from dynacheck.reference.operations.single import PUT_ITEM, UPDATE_ITEM
from dynacheck.reference.server import Service
from dynacheck.strategies import Names
from dynacheck.strategies.build import scenario
from dynacheck.strategies.operations.batches import put, read, write
from dynacheck.strategies.operations.carriers import changes, condition, send, statements, table
from dynacheck.strategies.tables import HASH, key
from support import Tampering, body_of, error

CONTAINS = Trait("contains", "condition.contains", Kind.CONSTRUCT, ("equality", "numbers"))
EQUALITY = Trait("equality", "condition.equal", Kind.CONSTRUCT)
BINARIES, NUMBERS = Trait("binaries", kind=Kind.OPERANDS), Trait("numbers", kind=Kind.OPERANDS)


def blamed(operation, *suspects, rule="write.effect", symptom=Symptom.REFUSED, context=None):
    return "/".join(blame(Deviation(rule, symptom, "", None, None, frozenset(suspects), context=context), operation))


def test_without_a_trait_that_has_a_rule_the_judged_rule_stays():
    assert blamed(BATCH_WRITE) == "write.effect/refused"
    assert blamed(BATCH_WRITE, traits.RANGE_KEY, traits.DELETE) == "write.effect/delete-range-key-refused"


def test_the_rarest_trait_takes_the_blame():
    assert blamed(BATCH_WRITE, traits.FRACTION, traits.MANY_DIGITS) == "number.precision/many-digits-refused"


def test_a_trait_that_comes_with_another_is_not_blamed():
    assert blamed(None, traits.EXPONENT, traits.EXTREME_MAGNITUDE) == "number.range/extreme-magnitude-refused"


def test_a_construct_is_named_with_the_operands_that_it_does_not_imply():
    assert blamed(PUT_ITEM, CONTAINS, EQUALITY, BINARIES, NUMBERS) == (
        "condition.contains/put-item-contains-binaries-refused"
    )
    assert blamed(None, traits.FRACTION, BINARIES) == "value.round-trip/fraction-refused"


def test_an_operation_is_named_once_and_only_under_a_shared_rule():
    assert blamed(UPDATE_ITEM, traits.UPDATE) == "write.effect/update-item-refused"
    assert blamed(BATCH_EXECUTE, rule="batch-execute.responses") == "batch-execute.responses/refused"


def test_a_batch_read_is_told_from_a_write_where_both_could_have_the_id():
    assert blamed(BATCH_GET, traits.FRACTION, rule="get.items") == "value.round-trip/fraction-read-refused"
    assert blamed(BATCH_GET, traits.FRACTION, rule="get.items", symptom=Symptom.MISREAD).endswith("/fraction-misread")
    assert blamed(BATCH_GET, rule="get.max-keys", context=frozenset()) == "get.max-keys/refused"


def test_a_name_that_is_a_type_is_blamed_before_an_operator():
    assert blamed(None, traits.TYPE_AS_NAME, EQUALITY) == "value.round-trip/type-as-name-refused"


def investigated(is_refused, *steps, given=()):
    """The discovery on a server that refuses the requests of the last step's operation that it is told to."""

    def tamper(request, proceed):
        is_hit = request.operation == steps[-1].operation and is_refused(str(body_of(request)))
        return error("ValidationException").with_header("x-amzn-requestid", "1") if is_hit else proceed(request)

    target = Target(Settings(url="reference"), Service(fault=Tampering(tamper)))
    with Run(target) as run, run.api_run("2012-08-10") as api_run:
        played = api_run.play(scenario(*steps, given=list(given)))
        return Investigation(next(one for one in played.sightings if not one.deviation.cosmetic), api_run.session).run()


def update_if(test, *values):
    return send(
        UPDATE_ITEM, Update(table(), key(HASH), changes("SET v = :v", {"S": "a"}), condition=condition(test, *values))
    )


def test_a_connective_goes_although_its_other_test_leaves_an_attribute_behind():
    step = update_if("begins_with(s, :v) AND n < :v", {"S": "a"})
    given = [key(HASH) | {"s": {"S": "a"}, "n": {"N": "1"}}]
    assert investigated(lambda body: "begins_with" in body, step, given=given).rule == "condition.begins-with"


def test_an_operator_is_not_blamed_for_its_operand():
    step = send(UPDATE_ITEM, Update(table(), key(HASH), changes("SET v = :v + :w", {"N": "1" * 30}, {"N": "1"})))
    assert investigated(lambda body: "1" * 30 in body, step, given=[key(HASH)]).rule == "number.precision"


def test_a_short_reserved_word_is_not_blamed_for_its_quotes():
    text = """DELETE FROM @a WHERE pk = 'a' AND begins_with("key", 'a')"""
    given = [{"pk": {"S": "a"}, "key": {"S": "a"}}]
    found = investigated(lambda body: "begins_with" in body, statements(EXECUTE_TRANSACTION, text), given=given)
    assert found.rule == "statement.test"


def test_a_statement_that_misses_its_item_is_not_blamed_for_what_else_it_has():
    text = "UPDATE @a SET v = 'a' WHERE pk = 'a' AND begins_with(v, 'a')"
    assert (
        investigated(lambda body: "begins_with" in body, statements(EXECUTE_TRANSACTION, text)).rule == "statement.test"
    )


TEXT = "ı🐳כ.v"


@pytest.mark.parametrize(
    ("item", "least", "variant"),
    [
        ({"pk": {"S": TEXT}}, {"pk": {"S": "ı"}}, "non-ascii-text"),
        ({"pk": {"S": "a"}, "v": {"L": [{"S": TEXT}]}}, {"pk": {"S": "a"}, "v": {"S": "ı"}}, "non-ascii-text"),
        ({"pk": {"S": "a"}, TEXT: {"S": "a"}}, {"pk": {"S": "a"}, "ı": {"S": "a"}}, "non-ascii-name"),
    ],
)
def test_a_text_keeps_only_the_character_that_matters(item, least, variant):
    found = investigated(lambda body: "ı" in body, write(put(item)))
    assert found.id == f"2012-08-10/value.round-trip/{variant}-refused"
    assert found.sighting.scenario.steps == (write(put(least)),)


def test_keys_that_must_stay_alike_lose_their_characters_together():
    keys = [{"pk": {"S": f"{first}🐳כ"}} for first in "ıi"]

    def has_twins(body):
        texts = [part.partition("'")[0].upper() for part in body.split("{'S': '")[1:]]
        return len(set(texts)) < len(texts)

    found = investigated(has_twins, write(*map(put, keys)))
    assert found.sighting.scenario.steps == (write(put({"pk": {"S": "ı"}}), put({"pk": {"S": "i"}})),)


def test_slow_answers_do_not_use_up_the_budget(monkeypatch):
    """By this clock every trial takes longer than the timeout, but all are answered."""
    ticks = iter(range(0, 10**9, 60))
    item = key(HASH) | {name: {"N": "1"} for name in "abcdefghijklmn"}
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    assert investigated(lambda body: body.count("'N'") > 13, write(put(item))).minimal


def test_an_earlier_version_that_comes_and_goes_is_still_blamed_on_the_consistent_read():
    found = Deviation("get.items", Symptom.MISREAD, "", None, None)
    played = scenario(read(key(HASH)))
    sighting = Sighting(found, played, Names.of(played.tables), None, "BatchGetItem", 0)
    suspects = frozenset({traits.BARE_EARLIER_VERSION, traits.NUMBER_KEY})
    named = Discovery.named(sighting, suspects, minimal=False, intermittent=True)
    assert named.id == "2012-08-10/get.consistent-read/earlier-version-misread"
