"""The laws that hold between the pages of a walk, and between two walks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from ...deviations import Deviation, Symptom
from ...documents import Json
from ...model.traits import Traits
from ...tables import State
from .coverage import Coverage
from .pages import LAST_KEY, Page, Row, rows_of, wrong
from .search import Position, Search

_SEGMENTS_FOLLOWED = 8


def linked(page: Page, last_key: Json, state: State) -> Page:
    """With its place in its walk. `last_key` is as the reply spells it."""
    search, following = page.search, None
    if page.last:
        following = replace(search, start=last_key)
    elif search.segment is not None and search.segment + 1 < (search.segments or 0) <= _SEGMENTS_FOLLOWED:
        following = replace(search, start=None, segment=search.segment + 1)
    page = replace(page, previous=previous_of(search, state))
    return replace(page, following=following if page.last or page.walk[0].search.is_from_the_start else None)


def previous_of(search: Search, state: State) -> Page | None:
    latest = reversed(state.pages)
    return next((page for page in latest if page.following and page.following.meaning == search.meaning), None)


def judge_progress(page: Page) -> Deviation | None:
    pages, contents = page.walk, page.contents
    unwritten = (one.search for one in pages if one.stored is page.stored)
    starts = [one.start_key for one in unwritten if one.segment == page.search.segment]
    if page.last and (page.last in starts or len(pages) > 2 * (len(contents.items) + len(contents.past)) + 100):
        expected, actual = {LAST_KEY: "a later one, or none"}, {LAST_KEY: page.last}
        return wrong("query.resume", Symptom.NO_PROGRESS, "A walk never comes to its last page.", expected, actual)
    return None


def judge_walk(page: Page, state: State, suspects: Traits) -> Iterator[Deviation]:
    """Of a walk that ends with this page."""
    pages = page.walk
    if page.previous and (miscovered := Coverage(pages).judge(suspects)):
        yield miscovered
    if any(one.stored is not page.stored for one in pages) or (page.search.key_condition and not page.search.source):
        return
    met = _met_in(pages)
    if not page.search.key_condition:
        yield from _judge_partitions(page.search, met)
    walks = [one.walk for one in state.pages if one.is_of(page.search) and not (one.last or one.following)]
    for other in [walk for walk in walks if all(one.stored is page.stored for one in walk)][-2:]:
        yield from _judge_agreement(page.search, met, other[0].search, _met_in(other))


Met = list[tuple[int | None, Row]]  # each with its segment


def _met_in(pages: Sequence[Page]) -> Met:
    """The entries that can be told by what was returned of them.

    A stale read may show any version. If it is projected, that can look like another entry, or like one that has moved.
    """
    search, contents = pages[0].search, pages[0].contents
    rows = rows_of(search, contents.items.values())
    may_mislead = search.projection and not search.consistent
    places: dict[str | None, set[Position]] = {}
    for row in rows_of(search, contents.every_version) if may_mislead else rows:
        places.setdefault(row.print, set()).add(row.position)
    known = {row.print: row for row in rows if row.print and len(places[row.print]) == 1}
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
