"""Judging one page of a Query or a Scan.

A reply need not say which entries it read, and the order of partitions and of ties is the server's own. So its start
key and its last key divide the entries into those that it must have read, those that it may have, and the rest.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ...apis import MB
from ...assertions import Between, Exactly, Has, InOrder
from ...deviations import Deviation, Symptom
from ...documents import Json, Object, fingerprint, is_array, member
from ...items.sizes import Size, item_size, scalar_bytes
from ...items.values import Item, canonical_item, received_item, unwrap
from ...model.traits import Traits
from ...tables import Contents, Key
from .search import Position, Search

LAST_KEY = "LastEvaluatedKey"
# A page ends at 1,048,576 bytes. These allow for what the records leave open about an entry's weight.
_EARLIEST_CUT, _LATEST_CUT = 1_000_000, 1_060_000


class Row(NamedTuple):
    """An entry, and what a search makes of it."""

    position: Position
    item: Item
    returned: Item | None
    print: str | None  # the fingerprint of that
    size: Size


def rows_of(search: Search, items: Iterable[Item]) -> list[Row]:
    """Those that meet the key condition, in the direction of travel."""
    rows: list[Row] = []
    for item in items:
        if (entry := search.entry(item)) and not (search.key_condition and search.side(entry)):
            returned = search.returned(item if search.fetches else entry)
            print = None if returned is None else fingerprint(returned)
            rows.append(Row(search.position(entry), item, returned, print, item_size(entry)))
    return sorted(rows, key=lambda row: row.position, reverse=not search.ascends)


def kept(rows: Iterable[Row]) -> Counter[str]:
    return Counter(row.print for row in rows if row.print)


@dataclass(frozen=True, eq=False)
class Page:
    """A well-formed reply. The state remembers it, since later pages must agree with it."""

    search: Search
    contents: Contents  # of the table at the time
    items: Sequence[Item] | None
    count: int
    scanned: int
    last: Item | None
    previous: "Page | None" = None  # in its walk
    following: Search | None = None  # unless the walk is over, or cannot be judged any further

    @property
    def stored(self) -> Mapping[Key, Item]:
        """Pages have the same object here if nothing was written between them."""
        return self.contents.items

    @cached_property
    def prints(self) -> list[str]:
        return [fingerprint(item) for item in self.items or ()]

    @property
    def walk(self) -> list["Page"]:
        """From its first page to this one."""
        pages: list[Page] = [self]
        while pages[-1].previous:
            pages.append(pages[-1].previous)
        return pages[::-1]

    @property
    def unjudged(self) -> "Page":
        """Nothing is built on it, but it has still handed out its last key."""
        return replace(self, contents=Contents(self.contents.table), previous=None, following=None)

    def is_of(self, search: Search) -> bool:
        """Whether that reads the same source in the same way."""
        a, b = ((one.operation, one.table.name, one.index, one.segments) for one in (self.search, search))
        return a == b


def wrong(rule: str, symptom: Symptom, summary: str, expected: Object, actual: Json, pattern: Json = None) -> Deviation:
    """Of the reply, only the members that are expected are shown. `pattern` is what an exported test asserts."""
    shown = {name: member(actual, name) for name in expected}
    return Deviation(rule, symptom, summary, expected, shown, assertion=pattern and Has((), pattern))


def read_page(search: Search, contents: Contents, reply: Json) -> Page | Deviation:
    """The deviation is one that the reply shows by itself."""
    count, scanned, items, last = (member(reply, name) for name in ("Count", "ScannedCount", "Items", LAST_KEY))
    counts = ["Count", "ScannedCount"]
    if type(count) is not int or type(scanned) is not int:
        expected, pattern = dict.fromkeys(counts, "a number"), dict.fromkeys(counts, Between(0, 2**31))
        return wrong("query.count", Symptom.ABSENT, "A page lacks Count or ScannedCount.", expected, reply, pattern)
    if search.select == "COUNT" and items is not None:
        summary, expected = "A count comes with Items.", {"Items": None}
        return wrong("query.select-count", Symptom.UNASKED, summary, expected, reply, expected)
    if search.select != "COUNT" and not (is_array(items) and len(items) == count):
        expected = {"Count": count, "Items": "a list of so many"}
        return wrong("query.count", Symptom.MALFORMED, "Items does not have Count elements.", expected, reply)
    if search.limit and max(count, scanned) > search.limit:
        expected = dict.fromkeys(counts, f"at most {search.limit}")
        pattern = dict.fromkeys(counts, Between(0, search.limit))
        return wrong("query.limit", Symptom.SURPLUS, "A page reads more than Limit.", expected, reply, pattern)
    if not 0 <= count <= scanned or (count < scanned and not search.filter):
        summary = "ScannedCount does not fit Count."
        expected = {"ScannedCount": f"at least {count}" if search.filter else count}
        return wrong("query.count", Symptom.MISCOUNTED, summary, expected, reply)
    if search.key_condition and not last and LAST_KEY in reply:
        summary = f"The last page has an empty {LAST_KEY}, where AWS has none."
        return wrong("query.last-key-end", Symptom.MALFORMED, summary, {LAST_KEY: "absent"}, reply)
    if last is not None and not _is_key(search, last):
        summary = f"{LAST_KEY} is not the table's key together with the index's."
        expected = {LAST_KEY: {name: {kind: "…"} for name, kind in search.full_key.items()}}
        return wrong("query.last-key-shape", Symptom.MALFORMED, summary, expected, reply)
    found = items and [received_item("null" if item is None else item) or {} for item in items]
    return Page(search, contents, found, count, scanned, received_item(last))


def _is_key(search: Search, found: Json) -> bool:
    with suppress(ValueError):
        parts = {name: unwrap(value) for name, value in canonical_item(found).items()}
        return {name: text and kind for name, (kind, text) in parts.items()} == search.full_key
    return False


class Span:
    """The entries that a page has covered. Unless `is_current`, the rows are all versions, and any may be missing."""

    def __init__(self, page: Page, rows: Sequence[Row], is_current: bool) -> None:
        self.page, self.search, self.rows = page, page.search, rows
        keys = (page.walk[0].search.start_key, self.search.start_key, page.last)
        self._origin, self._start, self.end = (self.search.position(key) if key else None for key in keys)
        self.ahead = [row for row in rows if not self._is_passed(row.position)]
        self.may = [row for row in self.ahead if not (self.end and self._is_surely_after(row.position, self.end))]
        self.must = [row for row in self.may if is_current and self._is_surely_read(row.position)]
        sure = {row.position for row in self.must}
        others = sorted((row for row in self.may if row.position not in sure), key=lambda row: row.size)
        # The lightest and the heaviest entries that its ScannedCount can stand for.
        more = max(0, page.scanned - len(self.must))
        self.lightest, self.heaviest = self.must + others[:more], self.must + others[::-1][:more]

    def _is_passed(self, position: Position) -> bool:
        return any(self._is_surely_up_to(position, key) for key in (self._origin, self._start) if key)

    def _is_surely_read(self, position: Position) -> bool:
        is_after_start = not self._start or self._is_surely_after(position, self._start)
        is_up_to_end = not self.end or self._is_surely_up_to(position, self.end)
        may_be_in_another_segment = (self.search.segments or 1) > 1
        return position == self.end or (is_after_start and is_up_to_end and not may_be_in_another_segment)

    # Where the order is open, neither of these two holds.

    def _is_surely_after(self, position: Position, key: Position) -> bool:
        return self._implies_an_order(key) and self.search.follows(position, key) is True

    def _is_surely_up_to(self, position: Position, key: Position) -> bool:
        return position == key or (self._implies_an_order(key) and self.search.follows(position, key) is False)

    def _implies_an_order(self, key: Position) -> bool:
        """Only the end of a Scan can tell a wrong order from a lost entry, so its own last keys imply none."""
        return bool(self.search.key_condition) or key == self._origin


def judge_page(span: Span, suspects: Traits) -> Deviation | None:
    """The first thing that is wrong, since the others may follow from it."""
    page = span.page
    reply = {"Items": page.items, "Count": page.count, "ScannedCount": page.scanned, LAST_KEY: page.last}
    found = next(_judge_entries(span, reply), None)
    if found and (cause := _misplaced_end(span, reply)):
        return cause
    if found and found.rule != "query.count":
        is_read = len(span.must) <= page.scanned <= len(span.may) and found.rule != "query.order"
        return replace(as_of_the_filter(found, [page], span.may) if is_read else found, suspects=suspects)
    return found or next(_judge_end(span, reply), None)


def as_of_the_filter(found: Deviation, pages: Sequence[Page], read: Sequence[Row]) -> Deviation:
    """Of pages that have read the right entries. A filter has one symptom, so that a NOT can be reduced away."""
    search, returned = pages[0].search, Counter(print for page in pages for print in page.prints)
    unfiltered = kept(rows_of(replace(search, filter=None), (row.item for row in read)))
    are_alike = found.symptom is Symptom.MISREAD and returned.keys() <= kept(read).keys()
    if not search.filter or returned - unfiltered or are_alike:
        return found
    return replace(found, symptom=Symptom.MISJUDGED, summary="The filter keeps other entries than it should.")


def _judge_entries(span: Span, reply: Object) -> Iterator[Deviation]:
    page, rule = span.page, span.search.operation.subjects.effect
    must, may, found = kept(span.must), kept(span.may), Counter(page.prints)
    right = [row.returned for row in span.lightest if row.returned is not None]
    is_exact = len(span.must) == len(span.may)
    is_ordered = bool(span.search.key_condition) and len({row.position.rank for row in span.may}) == len(span.may)
    if page.items is not None:
        exact = [Exactly(item) for item in right]
        pattern = {"Items": InOrder(exact) if is_ordered else exact} if is_exact else None
        if difference := difference_of(must - found, found - may, must.total() <= page.count <= may.total()):
            yield replace(wrong(rule, *difference, {"Items": right}, reply, pattern), severity="data")
        if span.search.key_condition and not _is_in_order(span):
            summary = "The items are not in the order of their sort keys."
            yield wrong("query.order", Symptom.REORDERED, summary, {"Items": right}, reply, pattern)
    counts = {"Count": len(right), "ScannedCount": len(span.lightest)}
    pattern = counts if is_exact else None
    if page.scanned == page.count < len(span.must) and must.total() <= page.count <= may.total():
        summary = "ScannedCount leaves out what is dropped."
        yield wrong("query.count", Symptom.MISCOUNTED, summary, counts, reply, pattern)
    dropped = (page.scanned - page.count, len(span.must) - must.total(), len(span.may) - may.total())
    if difference := miscount_of((page.count, must.total(), may.total()), dropped):
        yield wrong(rule, *difference, counts, reply, pattern)


def miscount_of(*counts: tuple[int, int, float]) -> tuple[Symptom, str] | None:
    """Each with its bounds. It has the symptom that the items would show, so that one finding covers both."""
    if any(count < least for count, least, _ in counts):
        return Symptom.NOT_RETURNED, "The counts leave out a stored item."
    is_over = any(count > most for count, _, most in counts)
    return (Symptom.SURPLUS, "The counts have an item too many.") if is_over else None


def difference_of(lacking: Counter[str], surplus: Counter[str], is_as_long: bool) -> tuple[Symptom, str] | None:
    """`is_as_long`: the number of items is a lawful one."""
    if (lacking and surplus) or (is_as_long and (lacking or surplus)):
        return Symptom.MISREAD, "The items are not the stored ones, as selected."
    if surplus:
        return Symptom.SURPLUS, "The answer has an item too many."
    return (Symptom.NOT_RETURNED, "A stored item is missing from the answer.") if lacking else None


def _is_in_order(span: Span) -> bool:
    """Projected items may be alike, so each takes the earliest place that is left for it."""
    places: dict[str | None, list[int]] = {}
    ranks = {rank: place for place, rank in enumerate(dict.fromkeys(row.position.rank for row in span.may))}
    for row in span.may:
        places.setdefault(row.print, []).append(ranks[row.position.rank])
    reached = 0
    for own in (places.get(print, []) for print in span.page.prints):
        if (at := bisect_left(own, reached)) == len(own):
            return False
        reached = own.pop(at)
    return True


def _misplaced_end(span: Span, reply: Object) -> Deviation | None:
    """If a page has read what it should, and only its last key says otherwise."""
    page, search = span.page, span.search
    read, is_cut = span.ahead[: page.scanned], page.scanned == search.limit or _may_be_full(span)
    if not read or len(read) < page.scanned or not is_cut:
        return None
    if search.key_condition:
        is_right = page.count == kept(read).total() and (page.items is None or Counter(page.prints) == kept(read))
    else:
        is_right = not page.last and not Counter(page.prints) - kept(span.may)
    expected = {LAST_KEY: {name: read[-1].item[name] for name in search.full_key}}
    if is_right and not page.last and page.scanned < len(span.must):
        summary = f"A page has no {LAST_KEY}, although entries remain."
        return wrong("query.last-key", Symptom.ABSENT, summary, expected, reply, {LAST_KEY: Between(1, 4)})
    is_elsewhere = span.end and span.end.rank != read[-1].position.rank
    return _not_the_last(expected, reply) if is_right and is_elsewhere else None


def _not_the_last(expected: Object, reply: Object) -> Deviation:
    summary = f"{LAST_KEY} is not the key of the last entry that was read."
    return wrong("query.last-key-shape", Symptom.WRONG, summary, expected, reply)


def _judge_end(span: Span, reply: Object) -> Iterator[Deviation]:
    page, search, none = span.page, span.search, {LAST_KEY: None}
    size = sum(row.size.least for row in span.lightest)
    most = _LATEST_CUT + max((row.size.most for row in span.may), default=0)
    if size > most and _has_known_weight(span):
        summary, pattern = "A page reads on past 1 MB.", {"ScannedCount": Between(0, page.scanned - 1)}
        yield wrong("query.page-size", Symptom.TOO_LARGE, summary, {"bytes read": most}, {"bytes read": size}, pattern)
    if not page.last and page.scanned == search.limit and _cannot_see_the_end(span):
        summary, expected = f"A page that reaches Limit has no {LAST_KEY}.", {LAST_KEY: "the last key that was read"}
        yield wrong("query.last-key-at-limit", Symptom.ABSENT, summary, expected, reply, {LAST_KEY: Between(1, 4)})
    if not (page.last and search.key_condition):
        return
    if page.scanned != search.limit and not _may_be_full(span):
        if page.scanned >= len(span.ahead) or span.ahead[-1].position == span.end:
            summary = f"A Query that ran out of entries has a {LAST_KEY}."
            yield wrong("query.last-key-end", Symptom.NEEDLESS, summary, none, reply, none)
        summary = f"Query ends a page at ScannedCount {page.scanned}, although it has reached neither Limit nor 1 MB."
        pattern = {"ScannedCount": Between(page.scanned + 1, 2**31)}
        yield wrong("query.page-full", Symptom.NOT_RETURNED, summary, {"ScannedCount": "more"}, reply, pattern)
    if all(row.position != span.end for row in span.may):
        yield _not_the_last({LAST_KEY: "the key of an entry"}, reply)
    if search.is_far_end(page.last):
        summary = f"Query returns a {LAST_KEY}, although no later key can meet its key condition."
        yield wrong("query.last-key-far-end", Symptom.NEEDLESS, summary, none, reply, none)


def _has_known_weight(span: Span) -> bool:
    """The records of the limit are of large entries with short names and keys."""

    def is_usual(row: Row) -> bool:
        keys = (scalar_bytes(kind, row.item[name][kind]) for name, kind in span.search.full_key.items())
        return row.size.bytes >= 10_240 and max(*keys, *(scalar_bytes("S", name) for name in row.item)) < 20

    return not span.search.fetches and all(map(is_usual, span.may))


def _may_be_full(span: Span) -> bool:
    if _has_known_weight(span):
        return sum(row.size.most for row in span.heaviest) >= _EARLIEST_CUT
    sizes = (item_size(row.item).most + 4096 if span.search.fetches else row.size.most for row in span.may)
    return span.page.scanned >= 100 or sum(sorted(sizes, reverse=True)[: span.page.scanned]) >= 500_000


def _cannot_see_the_end(span: Span) -> bool:
    """Elsewhere AWS may happen to see a neighbour that is out of range."""
    search = span.search
    if search.may_see_its_end:
        return False
    is_alone = len(search.key) == 2 and len({key[0] for key in span.page.stored}) == 1 and bool(span.must)
    return not search.key_condition or (is_alone and search.ascends and not search.sort_test)


def exercised(span: Span) -> list[str]:
    """The rules that a page puts to the test, beside those of its traits."""
    page, search = span.page, span.search
    is_query, is_priced, is_cut = bool(search.key_condition), search.capacity != "NONE", page.scanned == search.limit
    is_large = sum(row.size.bytes for row in span.ahead) > MB
    has_ties = len({row.position[:3] for row in span.rows}) < len(span.rows)
    rules = {
        "query.capacity-shape": True,
        "query.capacity" if is_query else "scan.capacity": is_priced,
        "query.capacity-empty": is_query and is_priced and not page.scanned,
        "query.capacity-fetch": is_query and is_priced and search.fetches,
        "query.order" if is_query else "scan.partition-order": page.count > 1,
        "query.tie-stable": has_ties,
        "query.tie-reverse": has_ties and not search.ascends,
        "query.eventual": not search.consistent,
        "query.page-size": is_large,
        "query.page-full": is_query and is_large,
        "query.last-key": is_cut,
        "query.last-key-shape": page.last,
        "query.last-key-end": is_query and not is_cut,
        "query.last-key-far-end": is_cut and any(search.is_far_end(row.item) for row in span.ahead[-1:]),
        "query.last-key-at-limit": is_cut and not search.table.definition.indexes,
        "query.between-pages": page.previous and page.previous.stored is not page.stored,
        "scan.segment-partition": search.segments and page.count > 1,
    }
    return [rule for rule in rules if rules[rule]]
