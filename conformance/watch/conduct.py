"""Judging the application: work that it drops, and writes that it repeats."""

import time
from dataclasses import dataclass, replace

from ...reference.actions import Action, Update
from ...reference.deviations import Deviation, Symptom
from ...reference.documents import Json
from ...reference.http import Reply, Request
from ...reference.items.values import Item
from ...reference.recent import Recent
from ...reference.rules.client import APPLIED_TWICE, UNPROCESSED
from ...reference.server.setbacks import handed_back
from ...reference.tables import Place, State
from .exchange import Exchange

_ITEMS_KEPT = 2000  # so that memory stays flat
_INVOCATION = "amz-sdk-invocation-id"  # an SDK gives all tries of one call the same


@dataclass(frozen=True)
class Served:
    """A request as the application saw it, with what the watch knows beside that."""

    exchange: Exchange
    request: Request
    reply: Reply
    after: State | None  # what a write left, if that is sure
    was_alone: bool  # no other request was under way


@dataclass
class Lapse:
    deviation: Deviation
    exchange: Exchange  # the first that showed it
    times: int = 0


Lapses = dict[tuple[str, str], Lapse]  # by rule and operation


@dataclass(frozen=True)
class _Unacknowledged:
    """A write that happened, although its answer was a server error."""

    exchange: Exchange
    left: Item | None
    invocation: str | None


class Conduct:
    """Of one run of the application. It adds to the `lapses` of the earlier runs."""

    def __init__(self, lapses: Lapses) -> None:
        self._lapses, self.broken = lapses, set[str]()
        self.checks = {UNPROCESSED.id: 0, APPLIED_TWICE.id: 0}
        self._owed = Recent[tuple[Place, bool], tuple[Action, Exchange]](_ITEMS_KEPT)
        self._last_handed_back, self._is_closing = 0.0, False
        self._unacknowledged = Recent[Place, _Unacknowledged](_ITEMS_KEPT)
        self._latest: Exchange | None = None  # if no other request was under way beside it

    def note(self, served: Served) -> None:
        self._note_unprocessed(served.exchange, served.reply)
        if not served.exchange.exam.read_only:
            self._note_repeats(served)
        self._latest = served.exchange if served.was_alone else None

    def note_unread(self) -> None:
        """A request whose items cannot be told may be any resend."""
        self._owed.clear()
        self._latest = None

    def await_resends(self, backoff: float) -> None:
        """The watch is ended from outside, so the application may be about to resend. No later batch is judged."""
        self._is_closing = True
        while self._owed and time.monotonic() < self._last_handed_back + backoff:
            time.sleep(0.05)

    def conclude(self) -> None:
        """The application has ended, so what it has not sent again it never will."""
        dropped: dict[Exchange, list[Action]] = {}
        for action, exchange in list(self._owed.values()):
            dropped.setdefault(exchange, []).append(action)
        for exchange, actions in dropped.items():
            [member] = exchange.exam.operation.unprocessed
            summary = f"The application never sends again what {exchange.operation} hands back in {member}."
            left: Json = {member: [action.attributes for action in actions]}
            self._lapse(Deviation(UNPROCESSED.id, Symptom.NOT_REPEATED, summary, {member: []}, left), exchange)

    def _note_unprocessed(self, exchange: Exchange, reply: Reply) -> None:
        exam = exchange.exam
        for action in exam.actions if self._owed else ():
            owed, batch = self._owed.get((action.place, exam.read_only), (None, exchange))
            # A batch writer may let a later write of the item take its place. A test's own tidying up is no resend.
            if owed and (batch.operation == exchange.operation or type(owed) is type(action)):
                del self._owed[action.place, exam.read_only]
        if (left := handed_back(exam, reply)) and not self._is_closing:
            self.checks[UNPROCESSED.id] += 1
            self._last_handed_back = time.monotonic()
            self._owed.update(((action.place, exam.read_only), (action, exchange)) for action in left)

    def _note_repeats(self, served: Served) -> None:
        exchange, exam, after = served.exchange, served.exchange.exam, served.after
        # The model must agree, or a server that overlooks a condition would get its client blamed.
        effects = exam.operation.surviving(exam.effects) if after else []
        updates = [one.action for one in effects if isinstance(one.action, Update) and one.after != one.before]
        changed = [one.place for one in updates if after and after.item(one.place) != exam.state.item(one.place)]
        firsts = {place: first for place in changed if (first := self._unacknowledged.get(place))}
        if repeated := [place for place, first in firsts.items() if self._is_retry(served, first, place)]:
            first = firsts[repeated[0]]
            summary = f"The application retries {exchange.operation} after a server error, and so applies it twice."
            expected, actual = ({repeated[0][0]: [state and state.item(repeated[0])]} for state in (exam.state, after))
            twice = Deviation(APPLIED_TWICE.id, Symptom.REPEATED, summary, expected, actual, stored=True)
            self._lapse(twice, replace(exchange, earlier=first.exchange))
        has_failed = served.reply.status == 0 or served.reply.status >= 500
        if not (has_failed or served.reply.held_off):
            for action in exam.actions:
                self._unacknowledged.pop(action.place, None)
        if has_failed and after:
            self.checks[APPLIED_TWICE.id] += 1
            invocation = served.request.headers.get(_INVOCATION)
            for place in changed:
                self._unacknowledged[place] = _Unacknowledged(exchange, after.item(place), invocation)

    def _lapse(self, deviation: Deviation, exchange: Exchange) -> None:
        self.broken.add(deviation.rule)
        self._lapses.setdefault((deviation.rule, exchange.operation), Lapse(deviation, exchange)).times += 1

    def _is_retry(self, served: Served, first: _Unacknowledged, place: Place) -> bool:
        """Whether it repeats that write. Under the same token, a second effect is the server's fault."""
        earlier, exam = first.exchange.exam, served.exchange.exam
        has_same_token = earlier.token and exam.token and earlier.token.token == exam.token.token
        if has_same_token or earlier.actions != exam.actions:
            return False
        if exam.state.item(place) != first.left:  # after another's write, even a SET changes the item again
            return False
        is_same_call = first.invocation is not None and first.invocation == served.request.headers.get(_INVOCATION)
        return is_same_call or (first.exchange is self._latest and served.was_alone)
