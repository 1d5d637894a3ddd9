import json
from collections import defaultdict

import pytest

from dynacheck.reference.apis import APIS
from dynacheck.reference.documents import walk
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.rules import RULES, UNJUDGED, holds
from dynacheck.strategies import flaws, sweep
from dynacheck.strategies.build import restricted, scenario
from dynacheck.strategies.names import Names, own_name
from dynacheck.strategies.operations.batches import put, read, write
from dynacheck.strategies.recipes import condense, expand, text_of
from dynacheck.strategies.sweep import sweep_parts
from dynacheck.strategies.tables import HASH, PLAIN, WITH_INDEXES, key
from planted import FAULTS
from support import BATCHES, examined


def first_fault(exam):
    return next((objection.rule for objection in exam.objections if objection.certain), None)


# They say what follows from a flaw, or which of two is reported.
ABOUT_ANY_FLAW = """
    query.error-order item.error-order transact.atomic transact.serializable transact.old-item transact.all-reasons
    transact.key-fault-alone transact.order-request-first transact.order-keys-first transact.order-members-first
    batch-execute.independent batch-execute.error-entry batch-execute.capacity-failed
    execute-transaction.cancel execute-transaction.invalid execute-transaction.staged
""".split()  # noqa: SIM905


def test_the_model_finds_the_flaw_that_was_planted():
    of_others = ("size.", "order.", "write.all-or-nothing", "wire.order", "wire.health", "get.error-order")
    found = defaultdict(set)
    for rule, _, exams in examined():
        if rule in RULES and not rule.startswith(of_others) and rule not in ABOUT_ANY_FLAW:
            found[rule].add(exams[-1].flaw and exams[-1].flaw.rule)
    assert {rule: own for rule, own in found.items() if own - {rule, None}} == {}
    # A rule whose planted fault is to leave its check out must have a request that the check refuses.
    lenient = [rule for rule, own in found.items() if rule not in own and f"lenient-{rule}" in FAULTS]
    lenient.remove("scan.segment-start")  # only an earlier reply tells a key's segment
    assert lenient == ["item.failed", "transact.condition"]  # a false condition is no flaw
    assert {rule for rule, _, exams in examined() if exams[-1].failures} >= set(lenient)


@pytest.mark.parametrize("table", [*PLAIN, *WITH_INDEXES])
def test_the_model_misses_no_flaw(table):
    one = key(table)
    planted = [
        *((rule, write(put(one | {"v": value}))) for rule, value in flaws.VALUES if holds(rule, "2012-08-10")),
        *((rule, write(put(one | attributes))) for rule, attributes in flaws.ATTRIBUTES),
        *((rule, write(request)) for rule, request in [*flaws.bad_writes(table), *flaws.malformed_writes(table)]),
        *((rule, read(bad)) for rule, bad in flaws.bad_read_keys(table)),
        *((rule, read(one, **options)) for rule, options in flaws.SELECTIONS),
    ]
    for rule, step in planted:
        assert first_fault(scenario(step, on=table).examine()[0]) == rule, step


@pytest.mark.parametrize("api", APIS)
def test_only_a_rule_of_the_api_can_take_the_blame(api):
    exams = [exam for *_, own in examined(api) for exam in own]
    blamed = {trait.rule for exam in exams for objection in exam.objections for trait in objection.traits}
    assert [rule for rule in blamed if rule and not holds(rule, api)] == []


@pytest.mark.parametrize("api", APIS)
def test_only_questions_ask_what_is_open(api):
    for rule, _, exams in examined(api):
        for exam in exams:
            assert exam.invalid or bool(exam.unjudged) == (rule in UNJUDGED), (rule, exam.objections)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    ("rule", "limit"),
    [
        ("write.count-per-table", 25),
        ("write.count-total", 25),
        ("get.max-keys-table", 100),
        ("get.max-keys-total", 100),
    ],
)
def test_both_sides_of_each_count(api, rule, limit):
    exams = [one.examine()[-1] for one in sweep(api, varied=False)[rule]]
    assert {(len(exam.call.actions), exam.invalid) for exam in exams} == {(limit, False), (limit + 1, True)}


@pytest.mark.parametrize(
    ("api", "limits", "limit"),
    [("2012-08-10", "documented", 409_600), ("2011-12-05", "documented", 65_536), ("2011-12-05", "later", 409_600)],
)
def test_both_sides_of_the_item_limit(api, limits, limit):
    exams = [one.examine()[0] for one in sweep(api, limits, varied=False)["size.item-limit"]]
    sizes = {(item_size(exam.call.actions[-1].canonical).bytes, exam.invalid) for exam in exams}
    assert {(limit, False), (limit + 1, True)} <= sizes


@pytest.mark.parametrize("api", APIS)
def test_no_rule_is_left_to_the_variations(api):
    assert sweep(api, varied=False).keys() == sweep(api).keys()


@pytest.mark.parametrize("api", APIS)
def test_the_variations_only_add(api):
    for rule, scenarios in sweep(api, varied=False).items():
        assert [one for one in scenarios if one.mode != "race" and one not in sweep(api)[rule]] == [], rule


def test_the_sweep_of_the_batches_alone_lacks_none_of_their_scenarios():
    def of_batches(whole):
        return [(rule, one) for rule in sorted(whole) for one in whole[rule] if restricted(one, BATCHES) is one]

    assert of_batches(next(sweep_parts("2012-08-10", "documented", False))) == of_batches(sweep(varied=False))


@pytest.mark.parametrize("rule", ["write.key-size", "get.key-size", "write.index-key-size"])
def test_both_sides_of_the_size_of_each_key_part(rule):
    sizes = {
        (len(text), one.examine()[0].invalid)
        for one in sweep(varied=False)[rule]
        for _, text in walk(expand(one.steps[0].body))
        if isinstance(text, str) and set(text) == {"x"}
    }
    assert sizes == {(1024, False), (1025, True), (2048, False), (2049, True)}


def test_recipes_expand_to_the_byte_and_condense_again():
    text = expand(text_of(1001, "é"))
    assert len(text.encode()) == 1001
    assert condense({text: [text]}) == {"${é*500}x": ["${é*500}x"]}


@pytest.mark.parametrize("rule", ["batch-execute.members", "execute-transaction.members"])
def test_a_statement_is_sent_on_both_sides_of_its_limit_under_the_name_that_a_run_gives_its_table(rule):
    names = Names("", {"@a": own_name("dynacheck-1790000000-0a1b2c3d", 1, HASH)})
    bodies = (json.loads(one.steps[0].request(one.dialect, names).body) for one in sweep()[rule])
    assert {8192, 8193} <= {len(node) for body in bodies for _, node in walk(body) if isinstance(node, str)}
