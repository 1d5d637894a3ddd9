from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import count

import pytest

from dynacheck.conformance.engine import Job, Run
from dynacheck.conformance.engine.investigation import Investigation
from dynacheck.conformance.engine.reducer import Reducer, Trial
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.actions import Update
from dynacheck.reference.documents import dump
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.operations.batch_execute import BATCH_EXECUTE
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.single import PUT_ITEM, UPDATE_ITEM
from dynacheck.reference.server import Service
from dynacheck.reference.server.faults.fault import Fault
from dynacheck.reference.tables import Attribute, Index, Table
from dynacheck.strategies import sample, scenarios
from dynacheck.strategies.build import scenario, translate
from dynacheck.strategies.explore.chance import seeded
from dynacheck.strategies.explore.sequences import shapes_of
from dynacheck.strategies.families.batches import BATCHES as BATCH_FAMILY
from dynacheck.strategies.operations.batches import delete, projection, put, read, write
from dynacheck.strategies.operations.carriers import (
    changes,
    condition,
    guarded,
    placeholders,
    send,
    statements,
    table,
    transaction,
)
from dynacheck.strategies.simplify.actions import simpler_actions
from dynacheck.strategies.tables import GLOBAL, HASH, NUMBER, index_keys, key
from support import Tampering, body_of, error, fault, hunt, ids, json_reply, run


@cache
def explored(seed):
    """Valid and invalid batches, and more with the one flaw that a planted fault needs."""
    api, source = "2012-08-10", seeded(seed)
    planters = [one for one in BATCH_FAMILY.planters(api) if one[0] == "write.key-schema"][:1]
    flaws = [BATCH_FAMILY.flawed(source, api, "documented", shapes_of(api), planters) for _ in range(12)]
    return sample(scenarios(), 40, seed) + [own[0] for own in flaws]


def explore(planted, seed):
    """Exploration alone, without the sweep's head start."""
    with Run(Target(Settings(url="reference"), Service(fault=planted))) as session:
        session.perform(Job("2012-08-10", "explore-01", explored(seed).copy))
    return session.report()


def explored_once(planted, one):
    with Run(Target(Settings(url="reference"), Service(fault=planted))) as session:
        session.perform(Job("2012-08-10", "explore-01", [one].copy))
    return session.report()


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("name", ["merges-puts", "ignores-deletes", "ignores-projections", "writes-while-validating"])
def test_exploration_reduces_to_the_id_that_the_sweep_gives(name, seed):
    report = explore(fault(name), seed)
    assert set(ids(report)) <= set(ids(hunt(name))) and report.findings
    for case in (finding.scenario for finding in report.findings):
        assert (len(case.steps), list(case.tables.values())) == (1, [HASH])
        assert len(str(case.steps[0].body) + str(case.given)) < 220


def test_a_long_key_that_an_earlier_step_wrote_is_reduced_too():
    long = {"pk": {"S": "x" * 100}}
    steps = write(put(long | {"v": {"S": "a"}})), write(put(long))
    [finding] = explored_once(fault("merges-puts"), scenario(*steps)).findings
    assert len(finding.scenario.given["@a"][0]["pk"]["S"]) == 1


@pytest.mark.parametrize("name", ["reads-without-case", "keeps-spelling"])
def test_a_put_that_changes_nothing_gives_a_defect_no_second_rule(name):
    item = {"pk": {"S": "A"}, "v": {"N": "1E+2"}} | index_keys(GLOBAL)
    again = write(put(item), ReturnConsumedCapacity="TOTAL")
    steps = again, again, read({"pk": {"S": "A"}}, {"pk": {"S": "a"}})
    with Run(Target(Settings(url="reference"), Service(fault=fault(name)))) as session:
        findings = session.perform(Job("2012-08-10", "explore-01", lambda: [scenario(*steps, on=GLOBAL)]))
    assert {finding.rule for finding in findings} == {fault(name).rule}


def test_an_odd_name_beside_the_cause_does_not_take_the_blame():
    selecting = read(key(HASH), **projection("#outer.#inner", outer="__proto__", inner="a.b"))
    both = scenario(selecting, given=[key(HASH) | {"__proto__": {"M": {"a.b": {"S": "a"}}}}])
    with Run(Target(Settings(url="reference"), Service(fault=fault("splits-placeholders")))) as session:
        [finding] = session.perform(Job("2012-08-10", "explore-01", lambda: [both]))
    assert finding.id == "2012-08-10/get.names-literal/selecting-path-like-name-misread"


def test_nothing_can_be_removed_from_a_count():
    [finding] = hunt("lenient-write.count-total").findings
    tables = finding.scenario.steps[0].body["RequestItems"]
    assert len(tables) == 2 and sum(map(len, tables.values())) == 26
    assert all(request["PutRequest"]["Item"].keys() == {"pk"} for requests in tables.values() for request in requests)


def test_a_size_is_bisected_to_the_threshold():
    class LowLimit(Fault):
        def objections(self, exam, store):
            large = any(len(action.attributes.get("f", {}).get("S", "")) > 100_000 for action in exam.actions)
            return exam.objections + [Objection("size.item-limit", "too large")] * large

    [finding] = run(Service(fault=LowLimit()), rule="size.item-limit").findings
    assert finding.id == "2012-08-10/size.item-limit/large-item-refused"
    assert "${x*100001}" in str(finding.scenario.steps[0].body)


@pytest.mark.parametrize(("status", "symptom", "repeated"), [(200, "accepted", False), (500, "server-error", True)])
def test_megabytes_are_sent_again_only_if_one_answer_proves_nothing(status, symptom, repeated):
    sent = []

    def tamper(request, proceed):
        if len(request.body) < 2**24:
            return proceed(request)
        sent.append(len(request.body))
        return proceed(replace(request, body=dump(body_of(request)))) if status == 200 else error("Oops", status=status)

    [finding] = run(Service(fault=Tampering(tamper)), rule="wire.request-size").findings
    assert finding.id.endswith(symptom) and not finding.intermittent
    assert (len(sent) > 1) == repeated


def test_two_defects_under_one_rule_have_two_ids():
    assert ids(hunt("garbles-binaries")) == ["2012-08-10/value.round-trip/binary-altered"]
    assert ids(hunt("drops-repeats-in-lists")) == ["2012-08-10/value.round-trip/repeats-in-list-altered"]


def test_a_write_that_has_no_effect_is_not_also_blamed_for_costing_less():
    class SkipsDeletes(Fault):
        def write(self, table, action, item):
            table.write(action.key, item or table.items.get(action.key))

        def settle(self, exam, effects, store):
            for effect in effects:
                effect.before = effect.before if effect.after else None

    report = run(Service(fault=SkipsDeletes()), rule=["write.effect", "capacity.delete"])
    assert ids(report) == ["2012-08-10/write.effect/delete-not-applied"]


def test_the_worker_count_changes_nothing():
    one, four = (run(Service(fault=fault("stores-floats")), rule="number.*", workers=workers) for workers in (1, 4))
    assert one.findings == four.findings != []


def test_a_finding_that_does_not_recur_is_intermittent_and_not_dropped():
    class LosesOnePut(Fault):
        puts = count()

        def write(self, table, action, item):
            if not item or next(self.puts) != 5:
                table.write(action.key, item)

    [finding] = run(Service(fault=LosesOnePut()), rule="write.effect").findings
    assert (finding.id, finding.intermittent) == ("2012-08-10/write.effect/not-applied", True)


def test_the_aftermath_of_an_earlier_scenario_gives_way_to_a_case_with_its_cause():
    [finding] = run(Service(fault=fault("flushes-refused-writes-later")), rule=["write.all-*", "write.effect"]).findings
    assert (finding.intermittent, len(finding.scenario.steps)) == (False, 2)


def test_a_read_that_is_refused_whatever_is_stored_keeps_no_item():
    [finding] = hunt("finds-overlaps-by-text").findings
    assert finding.scenario.given == {}
    assert {trait.tag for trait in finding.scenario.signature.traits} == {"nested-path", "projection"}


@pytest.mark.parametrize("api", ["2012-08-10", "appsync"])
def test_an_earlier_version_of_nothing_but_its_key_is_blamed_on_consistency(api):
    steps = write(put(key(HASH) | {"v": {"S": "a"}})), read(key(HASH))
    overwrite = translate(scenario(*steps, given=[key(HASH)]), api)
    with Run(Target(Settings(url="reference", api=api), Service(fault=fault("reads-old-versions")))) as session:
        findings = session.perform(Job(api, "explore-01", lambda: [overwrite]))
    assert [finding.rule for finding in findings] == ["get.consistent-read"]


def test_a_misspelled_number_is_blamed_on_the_write_and_not_on_the_read():
    item = key(HASH) | {"v": {"N": "1.50"}}
    report = explored_once(fault("keeps-spelling"), scenario(write(put(item)), read(key(HASH))))
    assert ids(report) == ["2012-08-10/number.normalise/not-normalised"]


class FilesKeysAsSpelled(Fault):
    rule = "number.normalise"

    def write(self, table, action, item):
        table.write(table.definition.key_of(action.attributes), item and action.attributes)


def test_nothing_is_judged_on_an_item_under_a_misspelled_key():
    steps = write(put({"pk": {"N": "1e0"}})), write(delete({"pk": {"N": "1"}}))
    report = explored_once(FilesKeysAsSpelled(), scenario(*steps, on=NUMBER))
    assert report.findings and not any(b"DeleteRequest" in dump(one.scenario.steps[-1].body) for one in report.findings)


def test_a_history_is_reduced_without_a_trial_for_each_step():
    noise = [write(put(key(HASH, serial))) for serial in range(1, 60)]
    steps = write(put(key(HASH))), write(delete(key(HASH))), *noise, write(put(key(HASH))), write(delete(key(HASH)))
    report = explored_once(fault("keeps-one-tombstone-per-key"), scenario(*steps))
    [finding] = report.findings
    assert len(finding.scenario.steps) <= 4 and report.totals.batch_requests < 1500  # one by one, twice that


def refusing(*texts):
    """Requests that hold one of the texts."""

    def tamper(request, proceed):
        return error("ValidationException") if any(text in request.body for text in texts) else proceed(request)

    return Tampering(tamper)


def test_a_step_is_reduced_from_the_items_that_it_really_met():
    def tamper(request, proceed):
        if b"if_not_exists" in request.body:
            return error("ValidationException")
        reply = proceed(request)
        return error("OtherException") if b"does not exist in the item" in reply.body else reply

    texts = ["SET n = if_not_exists(n, :v)", "SET n = n + :v"]
    steps = [send(UPDATE_ITEM, Update(table(), key(HASH), changes(text, {"N": "1"}))) for text in texts]
    findings = explored_once(Tampering(tamper), scenario(*steps)).findings
    assert [len(one.scenario.steps) for one in findings if one.rule == "update.missing-operand"] == [1]


@contextmanager
def investigating_the_last(planted, played):
    target = Target(Settings(url="reference", settle=0.05), Service(fault=planted))
    with Run(target) as run, run.api_run(played.api) as api_run:
        yield Investigation(api_run.play(played).sightings[-1], api_run.session)


FLAGGED = write(put(key(HASH) | {"flag": {"BOOL": True}}))


def test_a_trial_looks_past_an_earlier_step_that_fails_for_another_reason():
    played = scenario(write(put(key(HASH) | {"set": {"SS": ["a"]}})), FLAGGED)
    with investigating_the_last(refusing(b'"SS"', b'"BOOL"'), played) as investigation:
        assert investigation._trial(played).position == 1


def test_a_table_keeps_its_plain_name_when_the_statement_that_needs_it_is_removed():
    steps = [statements(BATCH_EXECUTE, "SELECT * FROM @a WHERE pk = 'a'")] * 30
    played = scenario(*steps, FLAGGED, on=replace(HASH, naming="punctuated"))
    with investigating_the_last(refusing(b'"BOOL"'), played) as investigation:
        least = investigation.run().sighting.scenario
    assert (len(least.steps), least.tables) == (1, {"@a": HASH})
    assert investigation.trials.judged_requests < 2 * len(steps)


@pytest.mark.parametrize("operation", [BATCH_GET, UPDATE_ITEM], ids=str)
def test_an_index_shrinks_together_with_its_list(operation):
    def tamper(request, proceed):
        reply = proceed(request)
        return error("ValidationException") if b"l[" in request.body and b'"BOOL"' in reply.body else reply

    item = key(HASH) | {"l": {"L": [*({"N": str(n)} for n in range(200)), {"BOOL": True}]}}
    steps = {
        BATCH_GET: read(key(HASH), ProjectionExpression="l[200]"),
        UPDATE_ITEM: send(UPDATE_ITEM, Update(table(), key(HASH), changes("REMOVE l[200]"), returns="UPDATED_OLD")),
    }
    with investigating_the_last(Tampering(tamper), scenario(steps[operation], given=[item])) as investigation:
        assert len(str(investigation.run().sighting.scenario.given)) < 100


def test_a_wrong_read_is_reduced_although_an_earlier_trial_makes_it_look_stale():
    def tamper(request, proceed):
        reply = proceed(request)
        if request.operation == BATCH_GET.name:
            for items in reply.document["Responses"].values():
                for item in items:
                    item.pop("l", None)
            return json_reply(200, reply.document)
        return reply

    wanted = key(HASH, 7)
    item = wanted | {"l": {"L": [{"N": str(n)} for n in range(200)]}}
    played = scenario(read(wanted, ConsistentRead=False), given=[item])
    with investigating_the_last(Tampering(tamper), played) as investigation:
        assert len(str(investigation.run().sighting.scenario.given)) < 100


def test_the_odd_name_of_an_index_key_becomes_plain():
    indexed = replace(HASH, indexes=(Index("gsi", (Attribute("an odd name", "S"),), projected=("v",)),))
    played = scenario(write(put(key(HASH) | {"an odd name": {"N": "1"}})), on=indexed)
    with investigating_the_last(fault("lenient-write.index-key-type"), played) as investigation:
        least = investigation.run().sighting.scenario
    assert [(index.key[0].name, index.projected) for index in least.tables["@a"].indexes] == [("y", ("v",))]


def test_an_action_without_a_key_loses_its_long_expression():
    check = {"TableName": "@a", "ConditionExpression": "a = :v OR b = :w", **placeholders({"S": "a"}, {"S": "b"})}
    accepting = Tampering(lambda one, proceed: json_reply(200, {}) if b"Check" in one.body else proceed(one))
    with investigating_the_last(accepting, scenario(transaction({"ConditionCheck": check}))) as investigation:
        assert b":v" not in investigation.run().sighting.scenario.steps[0].text


def test_many_changes_before_those_that_matter_are_removed():
    text = "SET " + ", ".join(f"{target} = :v" for target in [*(f"c{n}" for n in range(30)), "l[0]", "l[1]"])
    step = send(UPDATE_ITEM, Update(table(), key(HASH), changes(text, {"N": "1"})))
    played = scenario(step, given=[key(HASH) | {"l": {"L": [{"N": "1"}] * 2}}])
    both = Tampering(lambda one, proceed: error("ValidationException") if one.body.count(b"l[") > 1 else proceed(one))
    with investigating_the_last(both, played) as investigation:
        assert investigation.run().sighting.scenario.steps[0].text.count(b"=") == 2


def test_two_requests_with_one_token_are_reduced_together():
    puts = [{"Put": {"TableName": "@a", "Item": key(HASH, serial) | {"v": {"N": "1"}}}} for serial in range(3)]
    steps = [
        transaction(*puts, ClientRequestToken="t" * 30, ReturnConsumedCapacity=one) for one in ("TOTAL", "INDEXES")
    ]
    with investigating_the_last(fault("lenient-transact.token-options"), scenario(*steps)) as investigation:
        least = investigation.run().sighting.scenario
    assert [(len(one.body["TransactItems"]), one.body["ClientRequestToken"]) for one in least.steps] == [
        (1, "short0")
    ] * 2


def test_a_reduction_that_stalls_gives_up_soon_and_keeps_its_sizes():
    item = key(HASH) | {f"a{'x' * serial}": {"S": "${x*5000}"} for serial in range(40)}
    with Run(Target(Settings(url="reference"), Service(fault=fault("ignores-deletes")))) as session:
        [first] = session.play(scenario(write(delete(key(HASH))), given=[item])).sightings
    trials = []
    reducer = Reducer(first, lambda candidate: Trial(trials.append(candidate), stalled=True))
    reducer.run()
    assert len(trials) <= 12 and not reducer.minimal and "x*4999" not in repr(trials)


def test_no_candidate_has_a_local_index_that_does_not_fit_its_key():
    own = Attribute("id", "S"), Attribute("sk", "S")
    indexed = Table(own, (Index("lsi", (own[0], Attribute("v", "S")), local=True),))
    with Run(Target(Settings(url="reference"), Service(fault=fault("ignores-deletes")))) as session:
        [first] = session.play(scenario(write(delete(key(indexed))), on=indexed, given=[key(indexed)])).sightings
    trials = []
    Reducer(first, lambda candidate: Trial(trials.append(candidate.tables["@a"]))).run()
    assert {one.key for one in trials if one.indexes} == {own}


def test_a_comparison_with_a_bracketed_operand_gets_a_shorter_path():
    test = condition("a.b >= (:v)", {"S": "a"})
    shorter = condition("a >= (:v)", {"S": "a"})
    assert shorter in [one.condition for one in simpler_actions(guarded(PUT_ITEM, test))]
