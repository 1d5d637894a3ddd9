import gc
import pickle
import subprocess
import sys
from collections import Counter
from functools import cache

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from dynacheck.reference.apis import APIS
from dynacheck.reference.documents import walk
from dynacheck.reference.model.traits.requests import traits_of
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.rules import UNJUDGED
from dynacheck.strategies import Names, invalid_scenarios, sample, scenarios, valid_scenarios
from dynacheck.strategies.explore.builder import ScenarioBuilder
from dynacheck.strategies.explore.chance import Chance, seeded
from dynacheck.strategies.explore.data.schemas import any_table
from dynacheck.strategies.explore.exploration import exploration
from dynacheck.strategies.explore.placing import among
from dynacheck.strategies.explore.sequences import sequence, shapes_of
from dynacheck.strategies.explore.swarm import COSTLY
from dynacheck.strategies.families import FAMILIES
from dynacheck.strategies.families.batches import BATCHES, valid_read
from dynacheck.strategies.operations.batches import read_from
from dynacheck.strategies.tables import HASH, PLAIN, key
from support import ROOT, Client, drawn

# A planter is shared by the APIs, and one of them has no sure record of these.
NOT_CERTAIN = ["appsync.empty-list", "get.key-value", *(rule for rule in UNJUDGED if rule.endswith("-2011"))]


@pytest.mark.parametrize("api", APIS)
@settings(max_examples=25)
@given(data=st.data())
def test_generator_and_model_agree_on_what_is_valid(api, data):
    assert [exam.objections for exam in data.draw(valid_scenarios(api)).examine() if exam.objections] == []
    assert not any(exam.objections for exam in data.draw(invalid_scenarios(api)).examine()[:-1])


@pytest.mark.parametrize("family", list(FAMILIES)[1:])
def test_they_agree_on_the_other_operations_too(family):
    exams = [exam for scenario in drawn(family) for exam in scenario.examine()]
    assert len(exams) > 50 and [exam.objections for exam in exams if exam.invalid or exam.unjudged] == []


def drawn_tables(api):
    return [any_table(Chance(seeded(seed)), api) for seed in range(30)]


def planted(api, planters):
    """What the model makes of a flaw of each planter."""
    source, shapes = seeded(0), [*PLAIN, *drawn_tables(api)[:2]]
    builders = (ScenarioBuilder(source, api, "documented", shapes, {"operands": False}) for _ in planters)
    flawed = (builder.scenario([plant(builder)]) for builder, plant in zip(builders, planters, strict=True))
    return [exam for scenario in flawed for exam in scenario.examine()]


@pytest.mark.parametrize("api", APIS)
def test_the_model_objects_to_every_planted_flaw(api):
    may_be_valid = ("size.", "get.arn-and-name", "get.duplicate-number", "write.condition")
    planters = [plant for rule, plant in BATCHES.planters(api) if not rule.startswith(may_be_valid)]
    exams = planted(api, planters * 4)
    doubted = [exam.objections[0].rule if exam.objections else exam.call for exam in exams if not exam.invalid]
    assert len(exams) > 150 and [one for one in doubted if one not in NOT_CERTAIN] == []


def test_and_to_those_in_expressions_transactions_and_statements():
    others = [family for family in FAMILIES.values() if family is not BATCHES]
    exams = planted("2012-08-10", [plant for family in others for _, plant in family.planters("2012-08-10")])
    assert [exam.call for exam in exams if not exam.flaw and not exam.unjudged] == []
    assert len({exam.flaw.rule for exam in exams if exam.flaw and not exam.unjudged}) > 30


def test_a_flaw_is_placed_among_valid_keys_unless_it_is_their_absence():
    builder = ScenarioBuilder(seeded(0), "2012-08-10", "documented", [HASH], {"one of each": False})
    valid, bad = valid_read(builder, plain=True), {"pk": {"N": "1"}}

    def placed(entry):
        return among(builder, valid, read_from({"@a": entry})).body["RequestItems"]["@a"]

    assert {placed({"Keys": [bad]})["Keys"].index(bad) for _ in range(50)} == set(range(len(valid.actions) + 1))
    assert placed({"keys": [key(HASH)]}) == {"keys": [key(HASH)]}
    assert placed({"Keys": []})["Keys"] == []


@cache
def explored():
    api, source = "2012-08-10", seeded(0)
    return [sequence(api, "documented", shapes_of(api), [BATCHES], {}, 0, None, source) for _ in range(300)]


def test_exploration_reaches_the_shortcuts_that_emulators_take():
    reached = set()
    for scenario in explored():
        state = scenario.state(Names.of(scenario.tables))
        reached.update(trait.tag for exam in scenario.examine() for trait in traits_of(exam, state))
    assert reached >= {
        "same-when-joined",
        "same-as-floats",
        "same-but-case-or-accent",
        "same-but-spaces-or-nul",
        "same-prefix",
        "same-as-text",
        "same-if-numeric",
        "same-key-in-two-tables",
        "respelled-key",
        "astral-text",
        "javascript-name",
        "type-as-name",
        "repeats-in-list",
        "many-digits",
        "empty-string",
        "overwrite",
        "full-batch",
        "absent-index-key",
        "arn",
        "nested-path",
        "list-index",
        "placeholder",
        "nothing-selected",
        "binary-key",
        "number-set",
    }


def test_flaws_stand_anywhere_and_are_never_risky():
    flaws = [(exam, objection) for s in explored() for exam in s.examine() for objection in exam.objections[:1]]
    assert len({objection.rule for _, objection in flaws}) > 30
    assert any(objection.position > 1 for _, objection in flaws)
    assert any(exam.tables[1:] and objection.table == exam.tables[-1].label for exam, objection in flaws)
    assert not any(step.risky for scenario in explored() for step in scenario.steps)


def test_reads_are_sent_again_after_a_write():
    def rereads(steps):
        writes = [n for n, step in enumerate(steps) if step.operation == "BatchWriteItem"]
        return any(step.operation == "BatchGetItem" and step in steps[:n] for n in writes for step in steps[n:])

    assert sum(rereads(scenario.steps) for scenario in explored()) > len(explored()) / 4


def test_another_seed_sends_other_requests():
    one, other = (
        {repr(step) for scenario in sample(scenarios(), 50, seed) for step in scenario.steps} for seed in (1, 2)
    )
    assert len(one - other) > 0.8 * len(one)


def test_drawing_keeps_nothing_alive():
    def objects_after(seeds):
        for seed in seeds:
            sequence("2012-08-10", "documented", PLAIN, [BATCHES], dict.fromkeys(COSTLY, False), 0, False, seeded(seed))
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(range(30))
    assert objects_after(range(30)) - before < 100


def test_an_exploration_needs_no_hypothesis_and_is_the_same_in_another_process():
    arguments = "2011-12-05", "documented", 3, 1, tuple(OPERATIONS["2011-12-05"])
    program = f"""
import pickle, sys
sys.modules["hypothesis"] = None
from dynacheck.strategies.explore.exploration import exploration
sys.stdout.buffer.write(pickle.dumps(exploration{arguments}))
"""
    theirs = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "docs", env={"PYTHONHASHSEED": "1"})
    assert repr(pickle.loads(theirs)) == repr(exploration(*arguments))


def test_any_strategy_can_be_sampled():
    large = st.integers(1000, 1003) | st.lists(st.booleans(), min_size=2).filter(any)
    assert len(sample(large, 20, seed=1)) == 20 and sample(large, 20, seed=1) == sample(large, 20, seed=1)


def test_a_seed_gives_the_same_scenarios_whatever_else_is_imported(tmp_path):
    (tmp_path / "local.py").write_text("CONSTANTS = [3, 7, 12345, b'abc']")
    program = "from dynacheck.strategies import *; print(ascii(sample(scenarios(), 10, 5)))"
    outputs = [
        subprocess.check_output([sys.executable, "-c", prefix + program], cwd=folder, env={"PYTHONHASHSEED": seed})
        for prefix, folder, seed in [("import local; ", tmp_path, "1"), ("", ROOT / "docs", "2")]
    ]
    assert outputs[0] == outputs[1]
    assert not (tmp_path / ".hypothesis").exists()


@pytest.mark.parametrize("api", APIS)
def test_the_server_makes_every_drawn_table_and_valid_batches_on_them_are_valid(api):
    shapes = drawn_tables(api)
    for number, table in enumerate(shapes):
        Client().create(f"table-{number}", table)
    for scenario in sample(scenarios(api, invalid=False, tables=shapes * 3), 60, seed=0):
        assert [exam.objections for exam in scenario.examine() if exam.objections] == []


def test_drawn_tables_share_attributes_with_their_indexes():
    shapes = drawn_tables("2012-08-10")
    assert any(index.key[0] == table.key[-1] != table.key[0] for table in shapes for index in table.indexes)
    assert {index.projected and len(index.projected) for table in shapes for index in table.indexes} >= {None, (), 1, 2}


def test_sizes_have_no_small_ceiling():
    largest = Counter()
    for scenario in explored():
        largest["stored"] = max([largest["stored"], *map(len, scenario.given.values())])
        for path, node in walk([step.body for step in scenario.steps]):
            if path and path[-1] in ("SS", "NS", "L", "M", "Item") and isinstance(node, list | dict):
                largest[path[-1]] = max(largest[path[-1]], len(node))
    assert len(largest) == 6 and min(largest.values()) > 30, largest


def test_a_users_property_shrinks_to_one_step():
    def deletes(scenario):
        return any(b"DeleteRequest" in step.text for step in scenario.steps)

    least = find(valid_scenarios(), deletes, settings=settings(derandomize=True, database=None))
    assert (len(least.steps), len(least.tables), least.given) == (1, 1, {})


@pytest.mark.parametrize(
    ("family", "text"),
    [("single", b"UpdateExpression"), ("transaction", b"ConditionCheck"), ("statements", b"DELETE")],
)
def test_so_does_one_on_another_family(family, text):
    strategy = scenarios(
        invalid=False, families=[family], features=dict.fromkeys([*COSTLY, "operands", "conditions"], False)
    )
    least = find(strategy, lambda one: any(text in step.text for step in one.steps), settings=settings(database=None))
    assert (len(least.steps), len(least.tables)) == (1, 1)
