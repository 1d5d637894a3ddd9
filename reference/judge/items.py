"""Judging the items that a read returns in no particular order."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..actions import Action, Get, Place, TableRef, perform
from ..assertions import Fits, Returns
from ..deviations import Deviation, Symptom
from ..documents import Json, fingerprint
from ..items.sizes import item_size
from ..items.values import Item, canonical_item
from ..model.traits import BARE_EARLIER_VERSION, Trait
from ..operations.operation import Result
from .audit import judge_spelling
from .matching import match
from .verdict import Verdict

_ABOUT_ITEMS = ("get.items", "get.consistent-read", "get.unprocessed-shape/also-returned")


def judge_items(verdict: Verdict, returned: Mapping[str, list[Json]]) -> bool:
    """False if they are not what the keys should give."""
    found: dict[str, list[Item]] = {}
    for name, items in returned.items():
        try:
            found[name] = [canonical_item(item) for item in items]
        except ValueError:
            summary = "A returned item is not a map of attribute values."
            table = next(table for table in verdict.exam.tables if table.name == name)
            expected, actual = (verdict.exam.operation.as_sent(some) for some in (_expect_items(verdict, table), items))
            verdict.deviations.note("get.items", Symptom.MISREAD, summary, expected, actual, verdict.traits, "data")
            return False
        judge_spelling(verdict, zip(items, found[name], strict=True))
    size = sum(item_size(item).least for items in found.values() for item in items)
    limit = verdict.exam.objections.limits.response
    verdict.deviations.expect(Fits((), limit), "get.response-size")
    if size > limit:
        summary, expected = "An answer is over the limit.", {"bytes of items, at most": limit}
        verdict.deviations.note("get.response-size", Symptom.TOO_LARGE, summary, expected, {"bytes of items": size})
        verdict.possible = None  # further reads of these items would show the same, slowly
    right = [_judge_table(verdict, table, found.get(table.name, [])) for table in verdict.exam.tables]
    return all(right)


def _expect_items(verdict: Verdict, table: TableRef) -> list[Item]:
    """What the table's keys give in the end, whichever of them this reply has left unprocessed."""
    stored, older = verdict.before[table.name].items, verdict.exam.api == "2011-12-05"
    found = (perform(get, stored.get(get.key)).returned for get in verdict.exam.on(table))
    items = [item for item in found if item or (item is not None and not older)]
    verdict.deviations.expect(Returns(verdict.exam.operation.items_at(table), items), *_ABOUT_ITEMS)
    return items


def _judge_table(verdict: Verdict, table: TableRef, returned: list[Item]) -> bool:
    contents, gets, first = verdict.before[table.name], verdict.actions(Result.DONE, table), verdict.exam.on(table)[0]
    assert isinstance(first, Get)
    verdict.deviations.check("get.items", "get.consistent-read" if first.options.consistent else "")
    _expect_items(verdict, table)
    # In API 2011-12-05, an item of which nothing is selected may be {} or left out.
    omits_empty = verdict.exam.api == "2011-12-05" and first.options.paths is not None

    def selected(item: Item | None) -> Item | None:
        found = perform(first, item).returned
        return found or None if omits_empty else found

    def current(actions: Sequence[Action]) -> list[Item]:
        return [item for action in actions if (item := selected(contents.items.get(action.key))) is not None]

    right, returned = current(gets), [item for item in returned if item or not omits_empty]
    if right == returned:  # spares fingerprinting megabytes
        return True
    expected, actual = Counter(map(fingerprint, right)), Counter(map(fingerprint, returned))
    if expected == actual:
        return True
    stale = None
    if not first.options.consistent:
        stale = _stale_places({get.place: list(map(selected, contents.versions(get.key))) for get in gets}, actual)
    surplus, lacking = actual - expected, expected - actual
    previous = [old for get in gets if (old := contents.previous(get.key)) and old != contents.items.get(get.key)]
    may_be_stale = (first.options.consistent or stale is not None) and not first.options.paths
    earlier = may_be_stale and surplus and surplus.keys() <= set(map(fingerprint, previous))
    bare = any(len(item) == len(table.definition.key) and fingerprint(item) in surplus for item in previous)
    deferred = set(map(fingerprint, current(verdict.actions(Result.SKIPPED, table))))
    rule, suspects = "get.items", frozenset[Trait]()
    if surplus and not lacking and surplus.keys() <= deferred:
        rule, symptom = "get.unprocessed-shape", Symptom.ALSO_RETURNED
        summary = "An item is both returned and unprocessed."
    elif earlier and not bare:
        rule, symptom, summary = "get.consistent-read", Symptom.STALE, "A read returned an earlier version."
    elif not surplus:
        symptom, summary = Symptom.NOT_RETURNED, "A stored item is missing from the answer."
    elif not lacking:
        symptom, summary = Symptom.SURPLUS, "The answer has an item too many."
    else:
        symptom, summary = Symptom.MISREAD, "A returned item is not what is stored, as selected."
        if earlier:
            suspects |= {BARE_EARLIER_VERSION}
    if rule == "get.items":
        suspects |= verdict.suspects([get.place for get in gets if lacking.keys() & map(fingerprint, current([get]))])
    wanted, got = (verdict.exam.operation.as_sent(sorted(items, key=fingerprint)) for items in (right, returned))
    deviation = Deviation(rule, symptom, summary, wanted, got, suspects, "data")
    if stale is None:
        verdict.deviations.add(deviation)
    elif stale:
        verdict.lag(deviation, stale)
    return stale is not None


def _stale_places(versions: Mapping[Place, list[Item | None]], returned: Counter[str]) -> list[Place] | None:
    """Those that were surely answered from the past. None if no mix of their versions gives these items."""
    if returned.total() > len(versions):
        return None
    places = list(versions)
    prints = [[None if item is None else fingerprint(item) for item in items] for items in versions.values()]
    candidates = {found: [n for n, lawful in enumerate(prints) if found in lawful] for found in returned}
    if len(match([candidates[found] for found in returned.elements()])) < returned.total():
        return None
    missed = [n for n, (current, *_) in enumerate(prints) if current and current not in returned]
    outdated = [owners[0] for found, owners in candidates.items() if len(owners) == 1 and found != prints[owners[0]][0]]
    return [places[n] for n in missed + outdated]
