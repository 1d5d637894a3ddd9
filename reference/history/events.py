"""From exchanges to events: the claims of their replies, each with the time in which it must have happened."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..actions import Action, Check, Get, Put, ReadOptions, TableRef
from ..items.typed import is_plain_form
from ..items.values import Item, received_item
from ..judge import Verdict
from ..operations.operation import Claim, Reading, Result
from ..tables import Key, Place, State


@dataclass(frozen=True)
class Exchange:
    client: int
    sent: float  # in seconds
    answered: float
    verdict: Verdict  # only what it has read of the request and the reply counts


@dataclass(frozen=True, eq=False)
class Event:
    claim: Claim
    sent: float
    answered: float
    client: int = 0
    operation: str = "Scan"

    @cached_property
    def places(self) -> list[Place]:
        return [action.place for action in self.claim.actions]

    @cached_property
    def written(self) -> set[Place]:
        if self.claim.result not in (Result.DONE, Result.UNKNOWN):
            return set()
        return {action.place for action in self.claim.actions if not isinstance(action, Get | Check)}

    @property
    def is_read(self) -> bool:
        return all(isinstance(action, Get) for action in self.claim.actions)

    @cached_property
    def may_lag(self) -> bool:
        """An eventually consistent read may show any version that was ever committed."""
        return all(isinstance(action, Get) and not action.options.consistent for action in self.claim.actions)

    @property
    def earliest(self) -> float:
        return -math.inf if self.may_lag else self.sent

    @property
    def is_optional(self) -> bool:
        return self.claim.result is Result.UNKNOWN

    @property
    def deadline(self) -> float:
        """A write that got a server error may still happen at any time."""
        return math.inf if self.is_optional else self.answered

    def weakened(self) -> "Event":
        """As if its reply had never come."""
        return replace(self, claim=Claim(self.claim.actions, Result.UNKNOWN))


def events_of(exchanges: Sequence[Exchange], start: State) -> list[Event]:
    """The copies of a request with one token are one event."""
    versions = [item for contents in start.values() for item in contents.items.values()]
    versions += [item for contents in start.values() for past in contents.past.values() for item in past if item]
    actions = (action for exchange in exchanges for action in exchange.verdict.exam.actions)
    versions += [action.canonical for action in actions if isinstance(action, Put)]
    events, copies = list[Event](), dict[str, list[Event]]()
    for exchange in exchanges:
        exam = exchange.verdict.exam
        for claim in _claims(exchange.verdict, versions):
            event = Event(claim, exchange.sent, exchange.answered, exchange.client, exam.operation.name)
            if not _is_of_the_past(event, start):
                (copies.setdefault(exam.token.token, []) if exam.token else events).append(event)
    for same in copies.values():
        first = min(same, key=lambda event: (event.claim.result is Result.SKIPPED, event.deadline))
        shared = replace(first.claim, token=first.claim.token if same[1:] else None)
        events.append(replace(first, claim=shared, sent=min(event.sent for event in same)))
    return events


def _is_of_the_past(event: Event, start: State) -> bool:
    """Whether it is a read that lawfully lags behind the whole history."""
    seen = event.claim.returned.items()
    return event.may_lag and all(item in start[name].versions(key) for (name, key), item in seen)


def final_reads(
    start: State, found: Mapping[str, Mapping[Key, Item]], events: Sequence[Event], time: float
) -> Iterator[Event]:
    """What the tables hold in the end, as one read of each item."""
    places = {place for event in events for place in event.places}
    places |= {(name, key) for name in found for key in [*found[name], *start[name].items]}
    for name, key in sorted(places):
        table = start[name].table
        get = Get(TableRef(name, name, table), table.attributes_of(key), ReadOptions(consistent=True))
        yield Event(Claim((get,), Result.DONE, returned={(name, key): found[name].get(key)}), time, time)


def _claims(verdict: Verdict, versions: Sequence[Item]) -> list[Claim]:
    exam, outcome = verdict.exam, verdict.answer.outcome
    if verdict.reading:
        returned = dict(_returned(verdict, verdict.reading, versions))
        claims = (
            replace(claim, returned={one.place: returned[one.place] for one in claim.actions if one.place in returned})
            for claim in verdict.reading.claims
        )
        return [claim for claim in claims if claim.returned or not exam.read_only]
    if exam.read_only:
        return []
    if outcome == "refusal":
        return exam.operation.claims(exam, exam.operation.refused)
    return exam.operation.claims(exam, Result.SKIPPED if outcome == "throttle" else Result.UNKNOWN)


def _returned(verdict: Verdict, reading: Reading, versions: Sequence[Item]) -> Iterator[tuple[Place, Item | None]]:
    """Only whole items that were read, or that a write returned, are held against the history."""
    for action in verdict.actions(Result.DONE):
        if isinstance(action, Get) and action.options.paths is None:
            yield action.place, _read(action, reading, versions)
        elif action.returns and reading.returned:
            yield action.place, received_item(reading.returned[action.position])


def _read(get: Action, reading: Reading, versions: Sequence[Item]) -> Item | None:
    if reading.returned:
        return received_item(reading.returned[get.position])
    if reading.results is not None:
        # By its key, since results that are out of order are no matter of concurrency.
        results = [found for found in reading.results.get(get.table.name, ()) if found]
        known = [next((item for item in versions if is_plain_form(item, found)), None) for found in results]
        own = (item for item in known if item and get.canonical.items() <= item.items())
        unknown = (received_item(found) for found, item in zip(results, known, strict=True) if not item)
        return next(own, None) or next(unknown, None)
    items = filter(None, map(received_item, (reading.items or {}).get(get.table.name, ())))
    return next((item for item in items if get.canonical.items() <= item.items()), None)
