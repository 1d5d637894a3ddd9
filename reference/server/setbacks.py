"""Setbacks by aim, where chaos has them by chance. They go before any server, and AWS may give each."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, get_args

from ..actions import Action, Get, perform
from ..deviations import Deviations
from ..dialects import dialect_of
from ..documents import Object, dump, is_object, member
from ..http import AMZ_JSON, THROUGHPUT_EXCEEDED, Refusal, Reply, Request
from ..items.values import Item
from ..operations import OPERATIONS, Examination
from ..operations.batches import TABLES
from ..operations.operation import Result
from ..recent import Recent
from ..tables import Place
from .dynamodb import error_reply
from .executor import THROTTLED

Kind = Literal["unprocessed", "throttle", "conflict", "error-before", "error-after", "stale"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Proceed = Callable[[Request], Reply]

DIALECT = dialect_of("2012-08-10")
SERVICE = "DynamoDB_20120810."
_ITEMS_KEPT = 2000  # so that memory stays flat
_SERVER_ERROR = Refusal("Internal server error", "InternalServerError", 500)


@dataclass
class Aim:
    kind: Kind
    operation: str | None = None  # None is any
    times: int | None = None  # how many more calls it is for; None is all

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"{self.kind!r} is no kind of setback; those are {', '.join(KINDS)}")
        if self.operation not in (None, *OPERATIONS[DIALECT.api]):
            raise ValueError(f"a setback is for one of {', '.join(OPERATIONS[DIALECT.api])}")
        if self.times is not None and self.times < 1:
            raise ValueError("times must be at least 1")


class Setbacks:
    """A call gets one, and its retry none. A retry may differ from its call, so it is known by operation and item."""

    def __init__(self, *aims: Aim) -> None:
        self.aims = list(aims)
        self.given = Counter[tuple[Kind, str]]()  # by kind and operation
        self._lock = threading.Lock()
        self._retries = Recent[tuple[str, Place], int](_ITEMS_KEPT)  # how many are due
        self._changes = Recent[Place, tuple[Item | None, Item | None]](_ITEMS_KEPT)  # an item before and after

    def add(self, aim: Aim) -> None:
        """The next call is a new one, even if an earlier call was never retried."""
        with self._lock:
            self.aims.append(aim)
            self._retries.clear()

    def note_unjudged(self, request: Request) -> None:
        """No read gives the items of an earlier table of the same name."""
        if may_change_tables(request):
            with self._lock:
                self._changes.clear()

    def meet(self, exam: Examination, request: Request, proceed: Proceed, knows_items: bool = True) -> Reply:
        """The reply for the client. `knows_items` says that the examination's state has the request's items."""
        if exam.invalid or not places_of(exam):
            return proceed(request)
        with self._lock:
            earlier = self._earlier_versions(exam) if knows_items else {}
            aim = self._take_aim(exam, bool(earlier))
            for place in earlier if aim and aim.kind == "stale" else ():
                del self._changes[place]
        changes = [one for one in exam.effects if one.before != one.after] if knows_items and not exam.read_only else []
        reply = self._strike(aim.kind, exam, request, proceed, earlier) if aim else proceed(request)
        if aim and aim.kind == "unprocessed" and reply.denied:  # the client's signature does not fit half its batch
            reply = proceed(request)
            with self._lock:
                self.given[aim.kind, exam.operation.name] -= 1
        with self._lock:
            if reply.status == 200 or (aim and aim.kind == "error-after"):
                self._changes.update((one.action.place, (one.before, one.after)) for one in changes)
        return reply

    def _take_aim(self, exam: Examination, has_past: bool) -> Aim | None:
        name = exam.operation.name
        if self._count_retry(name, places_of(exam)):
            return None
        fitting = (one for one in self.aims if one.times != 0 and one.operation in (None, name))
        aim = next((one for one in fitting if _applies(one.kind, exam, has_past)), None)
        if aim:
            aim.times = aim.times and aim.times - 1
            self.given[aim.kind, name] += 1
            due = {"stale": [], "unprocessed": [one.place for one in _halves(exam)[1]]}.get(aim.kind, places_of(exam))
            for place in due:
                self._retries[name, place] = self._retries.get((name, place), 0) + 1
        return aim

    def _count_retry(self, name: str, places: Sequence[Place]) -> bool:
        due = [(name, place) for place in places if self._retries.get((name, place))]
        for retry in due:
            self._retries[retry] -= 1
        return bool(due)

    def _earlier_versions(self, exam: Examination) -> dict[Place, Item | None]:
        """Of the items that it reads eventually, and that are still as the last write left them."""
        gets = [] if exam.operation.isolated else [one for one in exam.actions if isinstance(one, Get)]
        changes = {get.place: self._changes.get(get.place) for get in gets if not get.options.consistent}
        return {place: seen[0] for place, seen in changes.items() if seen and seen[1] == exam.state.item(place)}

    def _strike(
        self, kind: Kind, exam: Examination, request: Request, proceed: Proceed, earlier: dict[Place, Item | None]
    ) -> Reply:
        match kind:
            case "unprocessed":
                return _half_done(exam, request, proceed)
            case "stale":
                effects = [perform(get, earlier.get(get.place, exam.state.item(get.place))) for get in exam.actions]
                return _success(exam.operation.answer(exam, effects, lambda: False))
            case "throttle":
                return error_reply(Refusal(THROTTLED, THROUGHPUT_EXCEEDED), request)
            case "conflict":  # with its token, it could be told of an earlier try that there never was
                return error_reply(exam.operation.conflict(replace(exam, token=None), Random(0)), request)
            case "error-before":
                return error_reply(_SERVER_ERROR, request)
            case "error-after":
                proceed(request)
                return error_reply(_SERVER_ERROR, request)


def is_judged(request: Request) -> bool:
    return request.headers.get("x-amz-target", "").startswith(SERVICE) and request.operation in DIALECT.operations


def may_change_tables(request: Request) -> bool:
    """Of a request that is not judged."""
    return request.operation.endswith("Table") and request.operation != "DescribeTable"


def places_of(exam: Examination) -> list[Place]:
    """The items that it names. A table in which it reads a range of keys stands as a place without a key."""
    return [*(action.place for action in exam.actions), *((table.name, ()) for table in exam.call.searched)]


def handed_back(exam: Examination, reply: Reply) -> list[Action]:
    """The actions of a batch that its reply lists as unprocessed."""
    operation = exam.operation
    if exam.invalid or not operation.unprocessed or not member(reply.document, *operation.unprocessed):
        return []
    reading = operation.read(exam, DIALECT.decode_reply(reply, exam), Deviations(exam.api, str))
    claims = reading.claims if reading else ()
    return [action for claim in claims if claim.result is Result.SKIPPED for action in claim.actions]


def _applies(kind: Kind, exam: Examination, has_past: bool) -> bool:
    is_understood = not exam.objections and not exam.unjudged
    match kind:
        case "unprocessed":  # AWS never hands back the whole of a batch
            return is_understood and bool(exam.operation.unprocessed) and len(exam.actions) > 1
        case "stale":
            return is_understood and has_past and not exam.failures
        case "conflict":
            return exam.operation.meets_rivals
        case "error-after":
            return not exam.read_only
        case _:
            return True


def _halves(exam: Examination) -> tuple[list[Action], list[Action]]:
    middle = (len(exam.actions) + 1) // 2
    return exam.actions[:middle], exam.actions[middle:]


def _half_done(exam: Examination, request: Request, proceed: Proceed) -> Reply:
    """The server gets the first half. The other joins whatever it hands back itself."""
    kept, left = _halves(exam)
    headers = {name: value for name, value in request.headers.items() if name != "content-encoding"}
    body = dump(DIALECT.encode(replace(exam.call, actions=tuple(kept))))
    reply = proceed(replace(request, body=body, headers=headers))
    if reply.status != 200 or not is_object(reply.document):
        return reply
    unprocessed = DIALECT.encode(replace(exam.call, actions=(*handed_back(exam, reply), *left)))[TABLES]
    return _success(reply.document | dict.fromkeys(exam.operation.unprocessed, unprocessed))


def _success(document: Object) -> Reply:
    return Reply(200, dump(document), {"content-type": AMZ_JSON}).checksummed()
