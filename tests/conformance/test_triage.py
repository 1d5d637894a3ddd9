"""Which sightings are investigated, in which rounds, and what is kept of them. The investigations are scripted."""

import pytest

from dynacheck.conformance.engine.discovery import Discovery
from dynacheck.conformance.engine.triage import Triage
from dynacheck.conformance.runner import Sighting
from dynacheck.reference.deviations import Deviation, Symptom
from dynacheck.reference.model.traits import LAGGING, tags
from dynacheck.strategies import Names, Scenario, Step
from dynacheck.strategies.tables import HASH


def seen(name, *traits, rule="write.effect", symptom="altered", operation="PutItem", context=None, steps=1, tables="a"):
    deviation = Deviation(rule, Symptom(symptom), name, None, None, tags(*traits), context=context)
    played = Scenario("2012-08-10", {f"@{one}": HASH for one in tables}, (Step(operation, {}),) * steps)
    return Sighting(deviation, played, Names.of(played.tables), None, operation, steps - 1)


def steady(sighting):
    return Discovery(sighting.deviation.summary, sighting.signature, sighting)


def intermittent(sighting):
    return Discovery(sighting.deviation.summary, sighting.signature, sighting, intermittent=True)


def once(sighting):
    return Discovery(sighting.deviation.summary, sighting.signature, sighting, minimal=False, intermittent=True)


def transient(sighting):
    return None


def settle(triage, sightings, verdict):
    """The names of the sightings that each round investigates."""
    rounds = []

    def investigate(chosen):
        rounds.append("".join(one.deviation.summary for one in chosen))
        return map(verdict, chosen)

    for sighting in sightings:
        triage.observe(sighting)
    triage.settle(investigate)
    assert not triage.waiting
    return rounds


def repeats(*traits):
    return [seen(str(steps), *traits, steps=steps) for steps in (4, 6, 1, 5, 3, 2)]


INVALID = {"rule": "write.key", "symptom": "wrong-code"}
KINDS = [seen("d", rule="write.key"), seen("c", symptom="collateral"), seen("b"), seen("a", operation="DeleteItem")]
# The sightings, what each investigation finds, the rounds, and the discoveries.
ROWS = {
    "a steady defect explains what has more traits": ([seen("b", "x", "y"), seen("a", "x")], steady, ["a"], "a"),
    "but not what has others": ([seen("b", "y", "z"), seen("a", "x")], steady, ["a", "b"], "ab"),
    "an intermittent one may hide a steady one": ([seen("a"), seen("b", "x")], intermittent, ["a", "b"], "ab"),
    "kinds share a round, in a fixed order": (KINDS, steady, ["abcd"], "abcd"),
    "valid requests go first": ([seen("b", context=tags(), **INVALID), seen("a")], steady, ["a", "b"], "ab"),
    "and explain their echoes": (
        [seen("b", context=tags(), **INVALID), seen("a", symptom="refused")],
        steady,
        ["a"],
        "a",
    ),
    "fewer traits before fewer tables": ([seen("b", "x"), seen("a", tables="ab")], transient, ["a", "b"], ""),
    "fewer tables before less context": (
        [seen("b", context=tags(), tables="ab"), seen("a", context=tags("x"))],
        transient,
        ["a", "b"],
        "",
    ),
    "less context before fewer bytes": (
        [seen("b", context=tags("x")), seen("a", context=tags(), steps=2)],
        transient,
        ["a", "b"],
        "",
    ),
    "one of a signature will do": (repeats(), steady, ["1"], "1"),
    "also if it comes and goes": (repeats(), intermittent, ["1"], "1"),
    "or if it passes": (repeats(), transient, ["1"], ""),
    "an aftermath gives way to the plainest and the longest": (repeats(), once, ["1", "2", "3", "6"], "6"),
    "and so does a lag that passes": (repeats(LAGGING.tag), transient, ["1", "2", "3", "6"], ""),
}


@pytest.mark.parametrize("row", ROWS)
def test_settling(row):
    sightings, verdict, rounds, discovered = ROWS[row]
    triage = Triage()
    assert settle(triage, sightings, verdict) == rounds
    assert "".join(one.id for one in triage.discoveries) == discovered


@pytest.mark.parametrize(("verdict", "rounds"), [(steady, []), (intermittent, []), (transient, ["b"])])
def test_a_signature_is_investigated_again_only_if_nothing_came_of_it(verdict, rounds):
    triage = Triage()
    settle(triage, [seen("a")], verdict)
    assert settle(triage, [seen("b")], verdict) == rounds


@pytest.mark.parametrize(("known", "rounds"), [(steady, []), (intermittent, ["b"])])
def test_what_only_an_intermittent_defect_explains_is_investigated_once(known, rounds):
    triage = Triage()
    triage.add(known(seen("a")))
    settle(triage, [], transient)
    assert settle(triage, [seen("b", "x")], transient) == rounds
    assert settle(triage, [seen("c", "x")], transient) == []


def test_a_later_intermittent_defect_does_not_settle_what_once_passed():
    triage = Triage()
    settle(triage, [seen("a")], transient)
    triage.add(intermittent(seen("b")))
    assert settle(triage, [seen("c")], transient) == ["c"]


@pytest.mark.parametrize(
    ("known", "operation", "explanation"),
    [
        ([intermittent(seen("a")), steady(seen("b"))], "PutItem", "b"),
        ([intermittent(seen("a")), steady(seen("b", "x"))], "PutItem", "a"),
        ([steady(seen("a"))], "DeleteItem", None),
        ([steady(seen("a", operation=""))], "BatchWriteItem", "a"),
    ],
)
def test_the_explanation(known, operation, explanation):
    triage = Triage()
    for discovery in known:
        triage.add(discovery)
    found = triage.explanation(seen("c", operation=operation).signature)
    assert (found and found.id) == explanation
