"""Whether a walk has met each entry as often as it should, whatever was written between its pages.

An entry that stays put is met once, even if it is rewritten. No key is met twice in a table. In an index, an entry that
comes, goes or moves may be met any number of times. Which version a page shows is that page's own matter.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from ...deviations import Deviation
from ...model.traits import Traits
from ...model.traits.searches import OF_STARTS, TIES, WRITTEN_BETWEEN
from .pages import Page, Row, as_of_the_filter, difference_of, miscount_of, rows_of
from .search import Position


@dataclass(frozen=True, eq=False)
class _Entry:
    """Of one key of the table, from a walk's first page to its last."""

    rows: list[Row]  # one for each version that the search can read, in the order of their positions
    stays_put: bool

    @property
    def position(self) -> Position:
        return self.rows[0].position

    @property
    def prints(self) -> list[str]:
        """Of the versions that pass the filter."""
        return [row.print for row in self.rows if row.print]

    @property
    def is_always_kept(self) -> bool:
        return len(self.prints) == len(self.rows)


class Coverage:
    """The entries of a walk that has ended."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages, self._search = pages, pages[0].search
        self._is_written = pages[0].stored is not pages[-1].stored
        entries = sorted(self._entries(), key=lambda entry: entry.position, reverse=not self._search.ascends)
        self._tied = _tied(entries) if self._search.source else []
        unsettled = set(self._tied if self._is_written else ())  # it is open whether ties keep their order then
        self._steady = [entry for entry in entries if entry.stays_put and entry not in unsettled]
        self._at_most_once = self._steady if self._search.source else entries
        self._at_least_once = self._owed()
        self._unbounded = set(entries).difference(self._at_most_once)
        self._names = _shared_names(self._at_most_once)

    def judge(self, suspects: Traits) -> Deviation | None:
        lacking, surplus = self._lacking_and_surplus()
        suspects = self._suspects(suspects, lacking + surplus)
        found = self._wrong_items(lacking, surplus, suspects) or self._wrong_counts(suspects)
        scanned = sum(page.scanned for page in self._pages)
        if found and len(self._at_least_once) <= scanned <= len(self._at_most_once):
            return as_of_the_filter(found, self._pages, [row for entry in self._at_most_once for row in entry.rows])
        return found

    def _entries(self) -> Iterator[_Entry]:
        first, last = self._pages[0].contents, self._pages[-1].contents
        for key in {*last.items, *last.past}:
            versions = last.since(first, key)
            if rows := rows_of(self._search, filter(None, versions)):
                yield _Entry(rows, len(rows) == len(versions) and rows[0].position == rows[-1].position)

    def _owed(self) -> list[_Entry]:
        """Those that these pages cannot have missed."""
        search, segments = self._search, self._search.segments or 1
        if search.start_key and segments == 1:
            start = search.position(search.start_key)
            return [entry for entry in self._steady if search.follows(entry.position, start)]
        is_whole = search.is_from_the_start and (self._pages[-1].search.segment or 0) + 1 == segments
        return self._steady if is_whole else []

    def _tally(self, prints: Iterable[str]) -> Counter[str]:
        return Counter(self._names.get(print, print) for print in prints)

    def _lacking_and_surplus(self) -> tuple[Counter[str], Counter[str]]:
        found = self._tally(print for page in self._pages for print in page.prints)
        least = self._tally(entry.prints[0] for entry in self._at_least_once if entry.is_always_kept)
        surplus = found - self._tally(entry.prints[0] for entry in self._at_most_once if entry.prints)
        for name in self._tally(print for entry in self._unbounded for print in entry.prints):
            del surplus[name]
        return least - found, surplus

    def _suspects(self, suspects: Traits, miscounted: Counter[str]) -> Traits:
        if not self._search.start:
            suspects = frozenset(trait for trait in suspects if trait.tag not in OF_STARTS)
        if self._is_written:
            return suspects | {WRITTEN_BETWEEN}
        of_ties = {print for entry in self._tied for print in entry.prints}
        are_ties = self._tied and (self._search.select == "COUNT" or miscounted.keys() <= of_ties)
        return suspects | {TIES} if are_ties else suspects

    def _wrong_items(self, lacking: Counter[str], surplus: Counter[str], suspects: Traits) -> Deviation | None:
        difference = difference_of(lacking, surplus, False)
        if self._search.select == "COUNT" or not difference:
            return None
        met = {print for page in self._pages for print in page.prints}
        # Each is shown in the version that was met, so that only what is wrong differs.
        shown = (max(entry.rows, key=lambda row: (row.print in met, bool(row.print))) for entry in self._steady)
        expected = {"Items of all pages": [row.returned for row in shown if row.print]}
        actual = {"Items of all pages": [item for page in self._pages for item in page.items or ()]}
        return Deviation(self._search.operation.subjects.effect, *difference, expected, actual, suspects, "data")

    def _wrong_counts(self, suspects: Traits) -> Deviation | None:
        must, may = self._at_least_once, self._at_most_once
        sums = _counts(sum(page.count for page in self._pages), sum(page.scanned for page in self._pages))
        least = _counts(sum(entry.is_always_kept for entry in must), len(must))
        most = _counts(sum(bool(entry.prints) for entry in may), len(may))
        difference = miscount_of(*((sums[name], least[name], inf if self._unbounded else most[name]) for name in sums))
        return difference and Deviation(self._search.operation.subjects.effect, *difference, most, sums, suspects)


def _counts(kept: int, read: int) -> dict[str, int]:
    return {"Count": kept, "ScannedCount": read}


def _tied(entries: Sequence[_Entry]) -> list[_Entry]:
    """Those that have the index key of another, or of a version of another."""
    places = Counter(place for entry in entries for place in {row.position[:3] for row in entry.rows})
    return [entry for entry in entries if places[entry.position[:3]] > 1]


def _shared_names(entries: Iterable[_Entry]) -> dict[str, str]:
    """One name for all prints of a rewritten entry. Entries that a projection makes alike come to share it."""
    groups: dict[str, set[str]] = {}
    for entry in (entry for entry in entries if entry.prints[1:]):
        group = {alike for print in entry.prints for alike in groups.get(print, [print])}
        groups |= dict.fromkeys(group, group)
    return {print: min(group) for print, group in groups.items()}
