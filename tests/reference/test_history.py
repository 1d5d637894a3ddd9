"""Histories in pairs that differ in one answer, and the search against trying every order."""

from itertools import count, permutations
from random import Random

import pytest

from dynacheck.reference.actions import Check, Delete, Get, Put, ReadOptions, Update, perform
from dynacheck.reference.deviations import Symptom
from dynacheck.reference.history import Budget, Event, Undecided, anomalies, find_order, judge_history
from dynacheck.reference.operations.operation import Claim, Result
from dynacheck.reference.tables import TokenUse
from dynacheck.strategies.operations.carriers import changes, condition, table
from dynacheck.strategies.tables import K0, K1

TABLE = table()
TOKEN = TokenUse("t", "TransactWriteItems", "", "", "", "")


def item(key, n):
    return None if n is None else key | {"n": {"N": str(n)}}


def put(key, n, **more):
    return Put(TABLE, item(key, n), **more)


def add(key, n=1):
    return Update(TABLE, key, changes("ADD n :v", {"N": str(n)}))


def get(key):
    return Get(TABLE, key, ReadOptions(True))


def check(key, n):
    return Check(TABLE, key, condition=condition("n = :v", {"N": str(n)}))


def write(sent, answered, *actions, result=Result.DONE, token=None):
    operation = "TransactWriteItems" if actions[1:] or token else f"{type(actions[0]).__name__}Item"
    return Event(Claim(actions, result, token), sent, answered, 1, operation)


def read(sent, answered, *numbers, keys=(K0, K1), client=2):
    gets = tuple(map(get, keys[: len(numbers)]))
    returned = {one.place: item(one.attributes, n) for one, n in zip(gets, numbers, strict=True)}
    operation = "Scan" if not client else "TransactGetItems" if gets[1:] else "GetItem"
    return Event(Claim(gets, Result.DONE, returned=returned), sent, answered, client, operation)


def in_the_end(*numbers):
    return [read(999, 999, n, keys=[key], client=0) for key, n in zip((K0, K1), numbers, strict=False)]


def stored(place):
    """Both items start at 0."""
    return item(TABLE.definition.attributes_of(place[1]), 0)


def skew(second):
    first, other = write(0, 3, check(K1, 0), put(K0, 1)), write(1, 4, check(K0, 0), put(K1, 1), result=second)
    return [first, other, *in_the_end(1, int(second is Result.DONE))]


SERIAL, VISIBLE = "transact.serializable", "transact.visible"
# A history as a function of one answer, a lawful and an unlawful answer, and what the latter shows.
PAIRS = {
    "a put is gone": (
        lambda n: [write(0, 1, put(K0, 1)), *in_the_end(n)], 1, 0, SERIAL, Symptom.LOST_WRITE),
    "a put is gone, and a client sees that first": (
        lambda n: [write(0, 1, put(K0, 1)), read(2, 3, n), *in_the_end(n)], 1, 0, SERIAL, Symptom.LOST_WRITE),
    "the earlier put stays": (
        lambda sent: [write(0, 2, put(K0, 1)), write(sent, 4, put(K0, 2)), *in_the_end(1)],
        1, 3, SERIAL, Symptom.LOST_WRITE),
    "two additions count as one": (
        lambda n: [write(0, 2, add(K0)), write(1, 3, add(K0)), *in_the_end(n)], 2, 1, SERIAL, Symptom.LOST_UPDATE),
    "a lost update unbalances a transfer": (
        lambda n: [write(0, 2, add(K0, -5), add(K1, 5)), write(1, 3, add(K0)), read(4, 5, n, 5), *in_the_end(n, 5)],
        -4, 1, SERIAL, Symptom.LOST_UPDATE),
    "a cancelled put is seen": (
        lambda n: [write(0, 3, put(K0, 1), check(K1, 9), result=Result.SKIPPED), read(1, 2, n), *in_the_end(0, 0)],
        0, 1, "transact.read-committed", Symptom.DIRTY_READ),
    "half of a transaction is seen": (
        lambda n: [write(0, 3, put(K0, 1), put(K1, 1)), read(1, 2, 1, n), *in_the_end(1, 1)],
        1, 0, "transact-get.snapshot", Symptom.TORN_READ),
    "a read misses an acknowledged put": (
        lambda sent: [write(0, 2, put(K0, 1)), read(sent, 4, 0), *in_the_end(1)], 1, 3, VISIBLE, Symptom.STALE_READ),
    "a read misses an acknowledged addition": (
        lambda sent: [write(0, 2, add(K0)), read(sent, 4, 0), *in_the_end(1)], 1, 3, VISIBLE, Symptom.STALE_READ),
    "a read goes back": (
        lambda n: [write(0, 9, put(K0, 1)), read(1, 2, 1), read(3, 4, n), *in_the_end(1)],
        1, 0, VISIBLE, Symptom.STALE_READ),
    "an item vanishes while it is written": (
        lambda n: [write(0, 3, put(K0, 1)), read(1, 2, n), *in_the_end(1)], 0, None, VISIBLE, Symptom.STALE_READ),
    "each write falsifies the other's check": (skew, Result.SKIPPED, Result.DONE, SERIAL, Symptom.WRITE_SKEW),
    "copies with one token both count": (
        lambda n: [write(0, 2, add(K0), token=TOKEN), *in_the_end(n)],
        1, 2, "transact.token-concurrent", Symptom.APPLIED_TWICE),
}  # fmt: skip


@pytest.mark.parametrize(("history", "good", "bad", "rule", "symptom"), PAIRS.values(), ids=PAIRS)
def test_one_answer_makes_a_lawful_history_an_anomaly(history, good, bad, rule, symptom):
    assert judge_history(stored, history(good)) is None
    found = judge_history(stored, history(bad))
    assert (found.rule, found.symptom) == (rule, symptom) and found.timeline


@pytest.mark.parametrize(("seen", "left"), [(0, 0), (0, 1), (1, 1)])
def test_a_write_with_a_server_error_may_happen_late_or_never(seen, left):
    history = [write(0, 1, put(K0, 1), result=Result.UNKNOWN), read(2, 3, seen), *in_the_end(left)]
    assert judge_history(stored, history) is None


def test_a_search_beyond_its_budget_is_no_verdict():
    history = [*(write(0, 1, add(K0, 2**n)) for n in range(8)), *in_the_end(-1)]
    with pytest.raises(Undecided):
        find_order(stored, history, Budget(2000))
    assert find_order(stored, history, Budget(10**6)) is None


def drawn_event(chance):
    sent, (key, other) = chance.uniform(0, 4), chance.sample([K0, K1], 2)
    answered, (n, m) = sent + chance.uniform(0, 3), chance.choices([0, 0, 1, 1, 2], k=2)
    if chance.random() < 0.4:
        return read(sent, answered, *[n, m][: chance.randint(1, 2)], keys=(key, other))
    guarded = put(key, n, condition=check(key, m).condition)
    actions = chance.choice(
        [
            [put(key, n)],
            [add(key)],
            [Delete(TABLE, key)],
            [guarded],
            [add(key), add(other)],
            [check(other, m), add(key)],
        ]
    )
    results = [Result.DONE, Result.DONE, Result.UNKNOWN, *([Result.FAILED] if actions == [guarded] else [])]
    return write(sent, answered, *actions, result=chance.choice(results))


def must_precede(first, second):
    shared = set(first.places) & set(second.places)
    is_promised = shared & (first.written | second.written) or (shared and len(first.places + second.places) == 2)
    return bool(is_promised) and not first.is_optional and first.answered < second.sent


def explains(order):
    if any(must_precede(later, event) for at, event in enumerate(order) for later in order[at + 1 :]):
        return False
    items = {get(key).place: item(key, 0) for key in (K0, K1)}
    for claim in (event.claim for event in order):
        effects = [perform(action, items[action.place]) for action in claim.actions]
        if any(one.failure for one in effects) != (claim.result is Result.FAILED):
            return False
        if any(items[place] != seen for place, seen in claim.returned.items()):
            return False
        items |= {one.action.place: one.after for one in effects}
    return True


def has_lawful_order(events):
    required = {event for event in events if not event.is_optional}
    orders = (order for size in range(len(required), len(events) + 1) for order in permutations(events, size))
    return any(explains(order) for order in orders if required <= set(order))


def test_the_search_agrees_with_trying_every_order():
    chance, lawful = Random(0), 0
    for _ in range(400):
        events = [drawn_event(chance) for _ in range(chance.randint(2, 5))]
        order = find_order(stored, events, Budget(10**6))
        assert (order is not None) == has_lawful_order(events) == (judge_history(stored, events) is None), events
        assert order is None or explains(order), events
        lawful += order is not None
    assert 100 < lawful < 300


def lagging(sent, answered, n):
    one = Get(TABLE, K0, ReadOptions())
    return Event(Claim((one,), Result.DONE, returned={one.place: item(K0, n)}), sent, answered, 2, "GetItem")


@pytest.mark.parametrize(("seen", "is_lawful"), [(0, True), (1, True), (3, True), (2, False), (5, False), (7, False)])
def test_an_eventually_consistent_read_shows_any_version_that_was_committed_by_then(seen, is_lawful):
    cancelled = write(4, 9, add(K0, 2), check(K1, 9), result=Result.SKIPPED)
    writes = [write(0, 1, add(K0, 1)), write(2, 3, add(K0, 2)), cancelled, write(10, 11, add(K0, 4))]
    found = judge_history(stored, [*writes, read(4, 5, 3), lagging(6, 7, seen), *in_the_end(7)])
    assert (found and (found.rule, found.symptom)) == (
        None if is_lawful else ("transact.read-committed", Symptom.DIRTY_READ)
    )


def lost_among_many():
    """Once a few of these additions may or may not have happened, no search can try all their sums."""
    return [*(write(n, n + 2.5, add(K0, 2**n)) for n in range(100)), *in_the_end(-1)]


def looks_to_search():
    looks = count()
    assert find_order(stored, lost_among_many(), Budget(10**7, lambda: next(looks))) is None
    return next(looks)


def test_naming_an_anomaly_takes_bounded_work(monkeypatch):
    monkeypatch.setattr(anomalies, "_NAMING_UNITS", 2000)
    looks = count()
    assert judge_history(stored, lost_among_many(), lambda: next(looks)).timeline
    assert next(looks) - looks_to_search() < 2000


@pytest.mark.parametrize("more", [-10, 100], ids=["searching", "naming"])
def test_judging_a_history_can_be_stopped(more):
    allowed = [None] * (looks_to_search() + more)
    with pytest.raises(IndexError):
        judge_history(stored, lost_among_many(), allowed.pop)
