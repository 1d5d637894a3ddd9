"""The laws that hold between the pages of a walk, and between two walks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from math import inf

from ...deviations import Deviation, Symptom
from ...documents import Json
from ...items.values import Item
from ...model.traits import Traits
from ...model.traits.searches import OF_STARTS, TIES, WRITTEN_BETWEEN
from ...tables import Key, State
from .pages import LAST_KEY, Page, Row, as_of_the_filter, difference_of, kept, miscount_of, rows_of, wrong
from .search import Search

_SEGMENTS_FOLLOWED = 8


def linked(page: Page, last_key: Json, state: State) -> Page:
    """With its place in its walk. `last_key` is as the reply spells it."""
    search, following = page.search, None
    if page.last:
        following = replace(search, start=last_key)
    elif search.segment is not None and search.segment + 1 < (search.segments or 0) <= _SEGMENTS_FOLLOWED:
        following = replace(search, start=None, segment=search.segment + 1)
    page = replace(page, previous=previous_of(search, state))
    return replace(page, following=following if page.last or _is_from_the_start(page.walk) else None)


def previous_of(search: Search, state: State) -> Page | None:
    latest = reversed(state.pages)
    return next((page for page in latest if page.following and page.following.meaning == search.meaning), None)


def _is_from_the_start(pages: Sequence[Page]) -> bool:
    return not pages[0].search.start and not pages[0].search.segment


def judge_progress(page: Page, state: State) -> Deviation | None:
    pages, contents = page.walk, state[page.search.table.name]
    unwritten = (one.search for one in pages if one.stored is page.stored)
    starts = [one.start_key for one in unwritten if one.segment == page.search.segment]
    if page.last and (page.last in starts or len(pages) > 2 * (len(contents.items) + len(contents.past)) + 100):
        expected, actual = {LAST_KEY: "a later one, or none"}, {LAST_KEY: page.last}
        return wrong("query.resume", Symptom.NO_PROGRESS, "A walk never comes to its last page.", expected, actual)
    return None


def judge_walk(page: Page, state: State, suspects: Traits) -> Iterator[Deviation]:
    """Of a walk that ends with this page."""
    pages = page.walk
    if page.previous:
        yield from _judge_coverage(pages, suspects)
    if any(one.stored is not page.stored for one in pages) or (page.search.key_condition and not page.search.source):
        return
    met = _met_in(pages)
    if not page.search.key_condition:
        yield from _judge_partitions(page.search, met)
    walks = [one.walk for one in state.pages if one.is_of(page.search) and not (one.last or one.following)]
    for other in [walk for walk in walks if all(one.stored is page.stored for one in walk)][-2:]:
        yield from _judge_agreement(page.search, met, other[0].search, _met_in(other))


def _judge_coverage(pages: Sequence[Page], suspects: Traits) -> Iterator[Deviation]:
    """An entry that stays put throughout is met once. Any other may be met twice, or never."""
    search, states = pages[0].search, list({id(page.stored): page.stored for page in pages}.values())
    steady, unsteady, tied = _rows_during(search, states)
    if not search.start:
        suspects = frozenset(trait for trait in suspects if trait.tag not in OF_STARTS)
    if len(states) > 1:
        suspects |= {WRITTEN_BETWEEN}
    must, rule = _owed(pages, steady), search.operation.subjects.effect
    found = Counter(print for page in pages for print in page.prints)
    lacking, surplus = kept(must) - found, found - kept(steady)
    surplus = Counter({print: surplus[print] for print in surplus.keys() - kept(unsteady).keys()})
    if tied and (search.select == "COUNT" or (lacking + surplus).keys() <= kept(tied).keys()):
        suspects |= {TIES}
    sums = {"Count": sum(page.count for page in pages), "ScannedCount": sum(page.scanned for page in pages)}
    least, most = ({"Count": kept(rows).total(), "ScannedCount": len(rows)} for rows in (must, steady))
    if search.select != "COUNT" and (difference := difference_of(lacking, surplus, False)):
        expected = {"Items of all pages": [row.returned for row in steady if row.print]}
        actual = {"Items of all pages": [item for page in pages for item in page.items or ()]}
        deviation = Deviation(rule, *difference, expected, actual, suspects, "data")
    elif difference := miscount_of(*((sums[name], least[name], inf if unsteady else most[name]) for name in sums)):
        deviation = Deviation(rule, *difference, most, sums, suspects)
    else:
        return
    is_read = len(must) <= sums["ScannedCount"] <= len(steady)
    yield as_of_the_filter(deviation, pages, steady) if is_read else deviation


def _rows_during(search: Search, states: list[Mapping[Key, Item]]) -> tuple[list[Row], list[Row], list[Row]]:
    """Those that stay put while the table goes through these states, the others, and the ties among the first."""
    changed = {key for stored in states for key in stored if any(one.get(key) != stored[key] for one in states)}
    steady = rows_of(search, (item for key, item in states[0].items() if key not in changed))
    unsteady = rows_of(search, (stored[key] for stored in states for key in changed if key in stored))
    places = Counter(row.position[:3] for row in steady + unsteady)
    tied = [row for row in steady if search.source and places[row.position[:3]] > 1]
    if len(states) > 1:  # it is open whether ties keep their order then
        return [row for row in steady if row not in tied], unsteady + tied, []
    return steady, unsteady, tied


def _owed(pages: Sequence[Page], rows: list[Row]) -> list[Row]:
    """Those that a walk of these pages cannot have missed."""
    search = pages[0].search
    if search.start_key and (search.segments or 1) == 1:
        start = search.position(search.start_key)
        return [row for row in rows if search.follows(row.position, start)]
    is_whole = _is_from_the_start(pages) and (pages[-1].search.segment or 0) + 1 == (search.segments or 1)
    return rows if is_whole else []


Met = list[tuple[int | None, Row]]  # each with its segment


def _met_in(pages: Sequence[Page]) -> Met:
    """The entries that can be told by what was returned of them."""
    rows = rows_of(pages[0].search, pages[0].stored.values())
    counts = kept(rows)
    known = {row.print: row for row in rows if row.print and counts[row.print] == 1}
    return [(page.search.segment, known[print]) for page in pages for print in page.prints if print in known]


def _judge_partitions(search: Search, met: Met) -> Iterator[Deviation]:
    ranks: dict[tuple[int | None, str], list[Row]] = {}
    for segment, row in met:
        ranks.setdefault((segment, row.position.partition), []).append(row)
    partitions = {partition for _, partition in ranks}
    runs = [partition for partition, _ in groupby(row.position.partition for _, row in met)]
    rule, summary = "scan.partition-order", ""
    if not search.source and len(ranks) > len(partitions):
        rule, summary = "scan.segment-partition", "A partition is split between segments."
    elif not search.source and len(runs) > len(partitions):
        summary = "The items of a partition are not adjacent."
    elif any(a.position.rank > b.position.rank for rows in ranks.values() for a, b in pairwise(rows)):
        summary = "The entries of a partition do not ascend by sort key."
    if summary:
        rows = [row for _, row in met]
        yield _reordered(rule, summary, search, sorted(rows, key=lambda row: row.position), rows)


def _judge_agreement(search: Search, met: Met, other: Search, met_before: Met) -> Iterator[Deviation]:
    now, before = ([row for _, row in one] for one in (met, met_before))
    common = {row.position for row in now} & {row.position for row in before}
    now, before = ([row for row in rows if row.position in common] for rows in (now, before))
    rule = "query.tie-stable" if search.key_condition else "scan.partition-order"
    summary = "Two reads of the same entries give them in different orders."
    if other.ascends != search.ascends:
        rule, summary, before = "query.tie-reverse", "Backwards, ties are not exactly reversed.", before[::-1]
    if [row.position for row in now] != [row.position for row in before]:
        yield _reordered(rule, summary, search, before, now)


def _reordered(rule: str, summary: str, search: Search, *orders: Sequence[Row]) -> Deviation:
    expected, actual = ([{name: row.item[name] for name in search.full_key} for row in rows] for rows in orders)
    return Deviation(rule, Symptom.REORDERED, summary, {"keys": expected}, {"keys": actual})
