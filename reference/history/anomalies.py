"""From a history without a lawful order to the few events that show it, and the name of what they show."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..actions import Action, Check, Put, Update, is_blind, perform
from ..assertions import Succeeds
from ..deviations import Deviation, Symptom
from ..items.values import Item
from ..judge.claims import ItemLookup, step
from ..operations import BY_NAME
from ..operations.operation import Claim, Result
from ..tables import Place
from .budget import Budget, Undecided, never_stop
from .events import Event
from .search import find_order, partitioned
from .timeline import shown_item, timeline

_WINDOW = 12  # events before the first that cannot be placed
_MORE_COPIES = 7  # of one request, from eight clients
_JUDGING_UNITS = 10_000_000  # for each group of events
# To name an anomaly: in all, for one search, and for all the searches that only shorten its timeline.
_NAMING_UNITS, _SEARCH_UNITS, _SHORTENING_UNITS = 3_000_000, 200_000, 600_000
_SUMMARIES = {
    Symptom.LOST_WRITE: "Lost write: an acknowledged write is missing afterwards, and nothing replaced it.",
    Symptom.LOST_UPDATE: "Lost update: two writes both went by the item as it was before either.",
    Symptom.DIRTY_READ: "Dirty read: a client saw a version of an item that was never committed.",
    Symptom.TORN_READ: "Torn read: a client saw a part of a write, and not the rest.",
    Symptom.STALE_READ: "Stale read: a consistent read missed what was acknowledged or seen before it was sent.",
    Symptom.WRITE_SKEW: "Write skew: all committed, although each one's write makes another's check false.",
    Symptom.APPLIED_TWICE: "Applied twice: a request, or its simultaneous copies with one token, took effect twice.",
}
_RULES = {
    Symptom.DIRTY_READ: "transact.read-committed",
    Symptom.STALE_READ: "transact.visible",
    Symptom.APPLIED_TWICE: "transact.token-concurrent",
}


def judge_history(
    stored: ItemLookup, events: Sequence[Event], raise_if_stopped: Callable[[], object] = never_stop
) -> Deviation | None:
    """The first anomaly, if there is one. Raises Undecided if there is none, but a group is too hard to tell."""
    undecided = False
    for group in partitioned([event for event in events if event.claim.result is not Result.SKIPPED]):
        try:
            if find_order(stored, group, Budget(_JUDGING_UNITS, raise_if_stopped)) is None:
                return _deviation(stored, group, events, Budget(_NAMING_UNITS, raise_if_stopped))
        except Undecided:
            undecided = True
    if undecided:
        raise Undecided
    return None


def _is_lawful(stored: ItemLookup, events: Sequence[Event], budget: Budget) -> bool:
    """Whether the events have a lawful order. True also if the search gives up, so that False is always sure."""
    with suppress(Undecided):
        return find_order(stored, events, budget.part(_SEARCH_UNITS)) is not None
    return True


def _until(events: Sequence[Event], last: Event) -> list[Event]:
    """The history as it stood when this event was answered."""
    over = [event for event in events if event.deadline <= last.deadline]
    return over + [one.weakened() for one in events if one.sent < last.deadline < one.deadline and one.written]


def _unanswered(events: Sequence[Event], event: Event) -> list[Event]:
    """The history if this event's reply had never come."""
    return [one.weakened() if one is event else one for one in events if one is not event or one.written]


def _deviation(stored: ItemLookup, group: Sequence[Event], everything: Sequence[Event], budget: Budget) -> Deviation:
    # A read may only reflect what went wrong among the writes. It is to blame if they and the final items agree.
    writes = [event for event in group if not (event.client and event.is_read)]
    reads_are_wrong = _is_lawful(stored, writes, budget)
    # Which copies of a request counted twice is easiest to tell from the first read after them.
    suspects = group if reads_are_wrong or any(event.claim.token for event in group) else writes
    answered = sorted((event for event in suspects if not event.is_optional), key=lambda event: event.answered)
    first = bisect_left(
        answered, True, hi=len(answered) - 1, key=lambda last: not _is_lawful(stored, _until(suspects, last), budget)
    )
    witness = answered[first]
    start, recent = _without_the_past(stored, _until(suspects, witness), witness, budget)
    symptom, culprits = _name(start, recent, witness, everything, reads_are_wrong and len(writes) < len(group), budget)
    core = _weakened(start, recent, witness, budget.part(_SHORTENING_UNITS))
    # The requests that explain it are shown too, also where the history would be unlawful without them.
    latest = [event for event in recent if event.written & set(witness.places) and event.deadline < witness.sent][-1:]
    shown = dict.fromkeys([*core, *culprits, *(latest if len(core) == 1 else ())])
    items = {place: start(place) for place in dict.fromkeys(place for event in core for place in event.places)}
    return Deviation(
        _rule(symptom, witness, group),
        symptom,
        _SUMMARIES[symptom],
        "some order of these exchanges, one after the other, that explains their answers",
        {"there is none, from these items": [shown_item(item) for item in items.values()]},
        severity="data",
        assertion=Succeeds(),
        timeline=timeline(list(shown)),
    )


def _without_the_past(
    stored: ItemLookup, events: list[Event], witness: Event, budget: Budget
) -> tuple[ItemLookup, list[Event]]:
    """The items after most of a lawful order of the other events, and the events that are left."""
    order: list[Event] = []
    with suppress(Undecided):
        order = find_order(stored, _unanswered(events, witness), budget.part(_SEARCH_UNITS)) or []
    items: dict[Place, Item | None] = {}

    def now(place: Place) -> Item | None:
        return items[place] if place in items else stored(place)

    past: list[Event] = []
    for event in order[:-_WINDOW]:
        if event.answered >= witness.sent:
            break
        items |= step(now, event.claim)[-1]
        past.append(event)
    return now, sorted((event for event in events if event not in past), key=lambda event: event.answered)


def _weakened(stored: ItemLookup, events: list[Event], witness: Event, budget: Budget) -> list[Event]:
    """The events whose answers make the history unlawful. It stays unlawful whether or not the others happened."""
    for event in [event for event in events if event is not witness and not event.is_optional]:
        if not _is_lawful(stored, fewer := _unanswered(events, event), budget):
            events = fewer
    return [event for event in events if not event.is_optional]


def _name(
    stored: ItemLookup,
    events: list[Event],
    witness: Event,
    everything: Sequence[Event],
    reads_are_wrong: bool,
    budget: Budget,
) -> tuple[Symptom, list[Event]]:
    """Name the anomaly by the change that would make the history lawful. Also returns the events involved."""
    if cancelled := _cancelled_source(witness, everything):
        return Symptom.DIRTY_READ, [cancelled]
    if repeated := _applied_twice(stored, events, witness, everything, budget):
        return Symptom.APPLIED_TWICE, [repeated]
    others = [event for event in events if event is not witness]
    writers = [event for event in others if event.written & set(witness.places)]
    if witness.is_read and (_is_mixed(stored, witness, others, budget) or _is_unwritten(stored, witness, everything)):
        return Symptom.TORN_READ, [event for event in writers if event.answered > witness.sent][:2]
    if reads_are_wrong:
        return Symptom.DIRTY_READ if witness.may_lag else Symptom.STALE_READ, []
    if any(isinstance(action, Check) for action in witness.claim.actions):
        return Symptom.WRITE_SKEW, []
    is_blind_work = all(is_blind(action) for event in [*writers, witness] for action in event.claim.actions)
    return Symptom.LOST_WRITE if is_blind_work else Symptom.LOST_UPDATE, []


def _cancelled_source(witness: Event, everything: Sequence[Event]) -> Event | None:
    """A cancelled transaction whose write the witness saw."""
    for event in everything:
        is_cancelled = event.claim.result is Result.SKIPPED and len(event.places) > 1
        if is_cancelled and any(_leaves(one, witness.claim.returned.get(one.place)) for one in event.claim.actions):
            return event
    return None


def _applied_twice(
    stored: ItemLookup, events: list[Event], witness: Event, everything: Sequence[Event], budget: Budget
) -> Event | None:
    """The last request with a token, if further copies of such requests would make the history lawful."""
    touching = [event for event in everything if event.written & set(witness.places)]
    copied = [event for event in touching if event.claim.token and event.sent < witness.answered]
    again = [replace(one) for event in copied[-_WINDOW // 2 :] for one in [event.weakened()] * _MORE_COPIES]
    return copied[-1] if copied and _is_lawful(stored, events + again, budget) else None


def _is_mixed(stored: ItemLookup, read: Event, others: list[Event], budget: Budget) -> bool:
    """Whether its items could each have been read, at different moments."""
    seen = read.claim.returned
    parts = [replace(read, claim=Claim((get,), Result.DONE, returned=seen)) for get in read.claim.actions]
    return len(read.places) > 1 and _is_lawful(stored, others + parts, budget)


def _leaves(action: Action, item: Item | None) -> bool:
    """Whether the item has all that the action writes."""
    if item is None or not isinstance(action, Put | Update):
        return False
    effect = perform(replace(action, condition=None, needs="nothing"), item)
    return not effect.failure and effect.after == item


def _is_unwritten(stored: ItemLookup, read: Event, everything: Sequence[Event]) -> bool:
    """Whether it saw an item that no client put, where puts are all the writes that there are."""
    for place, item in read.claim.returned.items():
        actions = (action for event in everything if place in event.written for action in event.claim.actions)
        writes = [action for action in actions if action.place == place]
        if item not in (None, stored(place)) and all(isinstance(one, Put) and one.canonical != item for one in writes):
            return True
    return False


def _rule(symptom: Symptom, witness: Event, group: Sequence[Event]) -> str:
    operations = [BY_NAME[event.operation] for event in group if event.client]
    if all(operation.race_rule == "write.atomic" for operation in operations):
        return "write.atomic"
    if symptom is Symptom.TORN_READ and witness.places[1:]:
        return "transact-get.snapshot"
    return _RULES.get(symptom, "transact.serializable")
