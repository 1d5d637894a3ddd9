"""The search for a lawful order of events, in the manner of Wing and Gong, with Lowe's memory of what was tried.

An order is lawful if every claim is true in its turn, and if it respects the clock wherever AWS promises that: between
two events on one item of which one writes it, or of which neither is a transaction. Events on different items are
not ordered by the clock, since transactions are serializable but not strictly so. An eventually consistent read may
come as early as it likes, and need only come before the writes that were sent after its answer.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..documents import fingerprint
from ..items.values import Item
from ..judge.claims import ItemLookup, step
from ..tables import Place
from .budget import Budget
from .events import Event

_ACTION_UNITS = 30  # to perform one, and to number the item that it leaves

Versions = tuple[int, ...]  # of each item, as numbers


def partitioned(events: Sequence[Event]) -> list[list[Event]]:
    """Groups that share no item, and can be ordered each by itself."""
    groups: dict[Place, list[Event]] = {}
    for event in events:
        own = sorted({id(groups[place]): groups[place] for place in event.places if place in groups}.values(), key=len)
        group = own.pop() if own else []
        moved = [*(other for smaller in own for other in smaller), event]
        group += moved
        groups |= {place: group for other in moved for place in other.places}
    return list({id(group): group for group in groups.values()}.values())


def find_order(stored: ItemLookup, events: Sequence[Event], budget: Budget) -> list[Event] | None:
    """A lawful order, without the optional events that did not happen. None if there is none."""
    order: list[Event] = []
    for group in partitioned(events):
        if (found := _Search(stored, group, budget).run()) is None:
            return None
        order += found
    return order


class _Search:
    """A set of events is an integer, with one bit for each."""

    def __init__(self, stored: ItemLookup, events: Sequence[Event], budget: Budget) -> None:
        budget.spend(sum(len(event.places) for event in events) * _ACTION_UNITS)
        self._events, self._budget = sorted(events, key=lambda event: event.earliest), budget
        self._slots = {place: n for n, place in enumerate(dict.fromkeys(p for event in events for p in event.places))}
        self._items, self._numbers = list[Item | None](), dict[str, int]()
        self._start = tuple(self._number(stored(place)) for place in self._slots)
        self._required = sum(1 << n for n, event in enumerate(self._events) if not event.is_optional)
        self._earlier = self._predecessors()
        self._steps: dict[tuple[int, Versions], dict[int, int] | None] = {}

    def run(self) -> list[Event] | None:
        seen: set[tuple[int, Versions]] = set()
        path, pending = list[int](), [self._moves(0, self._start)]
        done = [0]
        while pending and self._required & ~done[-1]:
            if (move := next(pending[-1], None)) is None:
                del pending[-1], done[-1], path[-1:]
            elif (state := (done[-1] | 1 << move[0], move[1])) not in seen:
                seen.add(state)
                path.append(move[0])
                done.append(state[0])
                pending.append(self._moves(*state))
        return [self._events[number] for number in path] if pending else None

    def _moves(self, done: int, versions: Versions) -> Iterator[tuple[int, Versions]]:
        ready = sorted(self._ready(done), key=lambda number: self._events[number].deadline)
        for number in ready:
            # An event that writes nothing loses nothing by going first, so no other order need be tried.
            if not self._events[number].written and self._after(number, versions):
                yield number, versions
                return
        # Of optional events with one claim, it does not matter which happens.
        events = ((number, self._events[number]) for number in ready)
        distinct = {id(event.claim if event.is_optional else event): number for number, event in events}
        for number in distinct.values():
            if self._events[number].written and (after := self._after(number, versions)):
                yield number, after

    def _ready(self, done: int) -> Iterator[int]:
        """Those that need wait for no other."""
        left, horizons = ((1 << len(self._events)) - 1) & ~done, dict.fromkeys(self._slots, math.inf)
        while left:
            number = (left & -left).bit_length() - 1
            left, event = left & (left - 1), self._events[number]
            if event.earliest > max(horizons.values()):
                return  # every later one waits for a write of its item
            self._budget.spend(1)
            if not self._earlier[number] & ~done:
                yield number
            horizons |= {place: min(horizons[place], event.deadline) for place in event.written}

    def _after(self, number: int, versions: Versions) -> Versions | None:
        event = self._events[number]
        key = number, tuple(versions[self._slots[place]] for place in event.places)
        self._budget.spend(1 if key in self._steps else len(event.places) * _ACTION_UNITS)
        if key not in self._steps:
            outcomes = step(lambda place: self._items[versions[self._slots[place]]], event.claim)
            if event.is_optional:
                outcomes = outcomes[1:]  # the first is that it did not happen
            self._steps[key] = (
                {self._slots[at]: self._number(item) for at, item in outcomes[0].items()} if outcomes else None
            )
        changes = self._steps[key]
        return None if changes is None else tuple(changes.get(slot, version) for slot, version in enumerate(versions))

    def _number(self, item: Item | None) -> int:
        number = self._numbers.setdefault(fingerprint(item), len(self._items))
        if number == len(self._items):
            self._items.append(item)
        return number

    def _predecessors(self) -> list[int]:
        earlier = [0] * len(self._events)
        for place in self._slots:
            own = [(number, event) for number, event in enumerate(self._events) if place in event.places]
            writers = [(number, event) for number, event in own if place in event.written]
            singles = [(number, event) for number, event in own if len(event.places) == 1 and not event.may_lag]
            for firsts, seconds in [(writers, own), (own, writers), (singles, singles)]:
                ended = sorted((event.deadline, 1 << number) for number, event in firsts)
                sets = [0, *accumulate(bit for _, bit in ended)]
                for number, event in seconds:
                    earlier[number] |= sets[bisect_left(ended, (event.earliest, 0))]
        return earlier
