"""Which deviations a known defect accounts for. Too many would hide a new defect, and too few would repeat it."""

import pytest

from dynacheck.reference.model.traits import MANY_DIGITS, NUMBER_KEY, RESPELLED_KEY
from dynacheck.reports.signature import SavedTrait, Signature

A, B = SavedTrait("a", "value.round-trip"), SavedTrait("b")
KEY, DIGITS, RESPELLED = (SavedTrait(one.tag, one.rule) for one in (NUMBER_KEY, MANY_DIGITS, RESPELLED_KEY))


def signature(**members):
    return Signature(**{"operation": "PutItem", "rule": "write.effect", "symptom": "refused"} | members)


# A defect, a deviation that it explains, and then for each row what differs in the one and in the other.
ALIKE = {"traits": [A]}, {"traits": [A]}
RACE = (
    {"rule": "write.atomic", "symptom": "lost-write", "workload": "w"},
    {"rule": "get.items", "symptom": "torn-read", "workload": "w"},
)
ECHO = {"traits": [A]}, {"rule": "write.key", "symptom": "wrong-code", "context": [A, B]}
UNCHECKED = (
    {"rule": "write.key", "symptom": "accepted", "traits": [A], "context": []},
    {"rule": "write.key", "symptom": "wrong-code", "traits": [A], "context": []},
)
MISSED = (
    {"symptom": "not-applied", "traits": [KEY, DIGITS]},
    {"rule": "write.condition", "symptom": "misjudged", "traits": [DIGITS]},
)
BATCH = {"operation": "BatchWriteItem"}

EXPLAINED = {
    "the same": (ALIKE, {}, {}),
    "more traits": (ALIKE, {}, {"traits": [A, B]}),
    "a trait that has no rule yet": (ALIKE, {}, {"traits": [SavedTrait("a")]}),
    "a batch, by a case without an operation": (ALIKE, {"operation": ""}, BATCH),
    "no operation on either side": (ALIKE, {"operation": ""}, {"operation": ""}),
    "another anomaly of the workload": (RACE, {}, {}),
    "an anomaly, by one under another rule": (RACE, {"rule": "transact.serializable"}, {}),
    "an anomaly, by an old case's symptom": (RACE, {"symptom": "torn"}, {}),
    "a wrong code, by a refusal": (ECHO, {}, {}),
    "a server error, by one for a valid request": (ECHO, {"symptom": "server-error"}, {"symptom": "server-error"}),
    "wrong reasons, by a misjudged condition": (
        ECHO,
        {"rule": "write.condition", "symptom": "misjudged"},
        {"symptom": "wrong-reasons"},
    ),
    "a wrong code, by a missing check": (UNCHECKED, {}, {}),
    "a condition, by a missed item": (MISSED, {}, {}),
    "a refused write, by a missed item": (MISSED, {}, {"symptom": "refused"}),
    "an invalid request, by a missed item": (MISSED, {}, {"traits": [B], "context": [DIGITS]}),
}
UNEXPLAINED = {
    "fewer traits": (ALIKE, {"traits": [A, B]}, {}),
    "the tag under another rule": (ALIKE, {}, {"traits": [SavedTrait("a", "number.range")]}),
    "another rule": (ALIKE, {}, {"rule": "write.key"}),
    "another symptom": (ALIKE, {}, {"symptom": "altered"}),
    "another operation": (ALIKE, {}, {"operation": "DeleteItem"}),
    "no operation": (ALIKE, {}, {"operation": ""}),
    "a single write, by a case without an operation": (ALIKE, {"operation": ""}, {}),
    "an anomaly of another workload": (RACE, {}, {"workload": "x"}),
    "an anomaly of another operation": (RACE, {}, {"operation": "DeleteItem"}),
    "an anomaly, by a rejected write": (RACE, {"symptom": "rejected"}, {}),
    "an anomaly, by a garbled reply": (RACE, {"symptom": "garbled"}, {}),
    "an echo of an invalid request": (ECHO, {"context": []}, {}),
    "an echo in a valid request": (ECHO, {}, {"context": None, "traits": [A]}),
    "a symptom that is no echo": (ECHO, {}, {"symptom": "accepted"}),
    "an echo in another operation": (ECHO, {}, {"operation": "DeleteItem"}),
    "an echo without an operation": (ECHO, {"operation": ""}, {"operation": ""}),
    "an echo of a rule about a part": (ECHO, {"rule": "write.condition"}, {}),
    "an echo whose valid parts lack the cause": (ECHO, {}, {"traits": [A], "context": [B]}),
    "a missing check in a batch": (UNCHECKED, BATCH, BATCH),
    "a missing check of another operation": (UNCHECKED, {}, {"operation": "DeleteItem"}),
    "a missing check without an operation": (UNCHECKED, {"operation": ""}, {"operation": ""}),
    "a missing check of another rule": (UNCHECKED, {}, {"rule": "write.condition"}),
    "a missing check of another flaw": (UNCHECKED, {}, {"traits": [A, B]}),
    "a missing check of no flaw in particular": (UNCHECKED, {"traits": []}, {"traits": []}),
    "a server error, by a missing check": (UNCHECKED, {}, {"symptom": "server-error"}),
    "a missed item in a batch": (MISSED, BATCH, BATCH),
    "a missed item with a plain key": (MISSED, {"traits": [KEY]}, {}),
    "an odd number that is no key": (MISSED, {"traits": [DIGITS]}, {}),
    "an odd key that does not miss its item": (MISSED, {"symptom": "miscounted"}, {}),
    "a key that is odd in another way": (MISSED, {}, {"traits": [RESPELLED]}),
    "an odd key only in the invalid part": (MISSED, {}, {"context": [B]}),
    "a refused read, by a missed item": (MISSED, {"operation": "Query"}, {"operation": "Query", "symptom": "refused"}),
    "a server error, by a missed item": (MISSED, {}, {"symptom": "server-error"}),
}


def explains(pair, in_defect, in_deviation):
    defect, deviation = pair
    return signature(**defect | in_defect).explains(signature(**deviation | in_deviation))


@pytest.mark.parametrize("row", EXPLAINED)
def test_a_defect_explains(row):
    assert explains(*EXPLAINED[row])


@pytest.mark.parametrize("row", UNEXPLAINED)
def test_a_defect_does_not_explain(row):
    assert not explains(*UNEXPLAINED[row])


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ({"traits": [A]}, {}, True),
        ({}, {"symptom": "altered"}, False),
        ({}, {"operation": "DeleteItem"}, False),
        (RACE[0], RACE[1], True),
        (RACE[0], {}, False),
        ({}, RACE[1], False),
    ],
)
def test_a_kind_is_a_rule_and_a_symptom_or_any_anomaly(one, other, expected):
    assert signature(**one).is_of_the_kind(signature(**other)) == expected
