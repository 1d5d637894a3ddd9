"""Judging the items that a read returns in no particular order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from ..actions import Action, Get, Place, TableRef, perform
from ..assertions import Fits, Returns
from ..deviations import Deviation, Symptom
from ..documents import Json, fingerprint
from ..items.sizes import item_size
from ..items.values import Item, canonical_item
from ..model.traits import BARE_EARLIER_VERSION
from ..operations.operation import Result
from .audit import judge_spelling
from .matching import match
from .verdict import Verdict

_ABOUT_ITEMS = ("get.items", "get.consistent-read", "get.unprocessed-shape/also-returned")
# By whether an item is lacking, and whether one is surplus.
_DIFFERENCES = {
    (True, False): (Symptom.NOT_RETURNED, "A stored item is missing from the answer."),
    (False, True): (Symptom.SURPLUS, "The answer has an item too many."),
    (True, True): (Symptom.MISREAD, "A returned item is not what is stored, as selected."),
}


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


def _selected(verdict: Verdict, get: Action, item: Item | None) -> Item | None:
    """In API 2011-12-05, an item of which nothing is selected may be {} or left out. Here it is left out."""
    found = perform(get, item).returned
    return found or None if verdict.exam.api == "2011-12-05" else found


def _current(verdict: Verdict, gets: Sequence[Action]) -> list[Item]:
    found = (_selected(verdict, get, verdict.before.item(get.place)) for get in gets)
    return [item for item in found if item is not None]


def _expect_items(verdict: Verdict, table: TableRef) -> list[Item]:
    """What the table's keys give in the end, whichever of them this reply has left unprocessed."""
    items = _current(verdict, verdict.exam.on(table))
    verdict.deviations.expect(Returns(verdict.exam.operation.items_at(table), items), *_ABOUT_ITEMS)
    return items


def _judge_table(verdict: Verdict, table: TableRef, returned: list[Item]) -> bool:
    asked, gets = verdict.exam.on(table), verdict.actions(Result.DONE, table)
    first = asked[0]
    assert isinstance(first, Get)
    verdict.deviations.check("get.items", "get.consistent-read" if first.options.consistent else "")
    right = _expect_items(verdict, table)
    if len(gets) < len(asked):
        right = _current(verdict, gets)
    if verdict.exam.api == "2011-12-05" and first.options.paths is not None:
        returned = list(filter(None, returned))
    if right == returned or _counted(right) == _counted(returned):  # the first spares fingerprinting megabytes
        return True
    stale, contents = None, verdict.before[table.name]
    if not first.options.consistent:
        versions = {get.place: [_selected(verdict, get, one) for one in contents.versions(get.key)] for get in gets}
        stale = _stale_places(versions, _counted(returned))
    may_be_stale = bool(first.options.consistent or stale is not None) and not first.options.paths
    deviation = _diagnose(verdict, table, right, returned, may_be_stale)
    if stale is None:
        verdict.deviations.add(deviation)
    elif stale:
        verdict.lag(deviation, stale)
    return stale is not None


def _counted(items: list[Item]) -> Counter[str]:
    return Counter(map(fingerprint, items))


def _diagnose(verdict: Verdict, table: TableRef, right: list[Item], found: list[Item], may_be_stale: bool) -> Deviation:
    contents, gets = verdict.before[table.name], verdict.actions(Result.DONE, table)
    expected, actual = _counted(right), _counted(found)
    surplus, lacking = (actual - expected).keys(), (expected - actual).keys()
    wanted, got = (verdict.exam.operation.as_sent(sorted(items, key=fingerprint)) for items in (right, found))
    deviation = partial(Deviation, expected=wanted, actual=got, severity="data")
    deferred = _counted(_current(verdict, verdict.actions(Result.SKIPPED, table)))
    if surplus and not lacking and surplus <= deferred.keys():
        return deviation("get.unprocessed-shape", Symptom.ALSO_RETURNED, "An item is both returned and unprocessed.")
    previous = [old for get in gets if (old := contents.previous(get.key)) and old != contents.items.get(get.key)]
    is_earlier = may_be_stale and surplus and surplus <= _counted(previous).keys()
    is_bare = any(len(item) == len(table.definition.key) and fingerprint(item) in surplus for item in previous)
    if is_earlier and not is_bare:
        return deviation("get.consistent-read", Symptom.STALE, "A read returned an earlier version.")
    suspects = verdict.suspects([get.place for get in gets if lacking & _counted(_current(verdict, [get])).keys()])
    if is_earlier and lacking:
        suspects |= {BARE_EARLIER_VERSION}
    return deviation("get.items", *_DIFFERENCES[bool(lacking), bool(surplus)], suspects=suspects)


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
