"""Events in a few words each."""

import json
import re
from collections.abc import Sequence

from ..actions import Action, Put, changes_of
from ..deviations import Moment
from ..documents import Json
from ..expressions.render import Printer
from ..items.typed import plain, plain_item
from ..items.values import Item
from ..operations.operation import Result
from .events import Event

_ANSWERS = {
    Result.DONE: "done",
    Result.SKIPPED: "cancelled",
    Result.FAILED: "condition failed",
    Result.UNKNOWN: "under way",
}
_MAX_TEXT = 160


def timeline(events: Sequence[Event]) -> tuple[Moment, ...]:
    """Client 0 is the scan at the end."""
    start = min(event.sent for event in events)
    return tuple(
        Moment(
            event.client,
            round((event.sent - start) * 1000, 2),
            round((event.answered - start) * 1000, 2),
            _cut(f"{event.operation}: {'; '.join(map(_words, event.claim.actions))}"),
            _cut(", ".join(map(_json, map(shown_item, event.claim.returned.values()))) or _ANSWERS[event.claim.result]),
        )
        for event in sorted(events, key=lambda event: event.sent)
    )


def shown_item(item: Item | None) -> Json:
    return plain_item(item) or "no item"


def _words(action: Action) -> str:
    printer = Printer()
    item = _json(plain_item(action.canonical)) if isinstance(action, Put) else "/".join(action.key)
    parts = [printer.update(changes_of(action)), f"if {printer.text(action.condition)}" if action.condition else ""]
    filled = re.sub(r":\w+", lambda mark: _json(plain(printer.values[mark[0]])), " ".join(filter(None, parts)))
    return " ".join(filter(None, [type(action).__name__.lower(), item, filled]))


def _json(document: Json) -> str:
    return document if document == "no item" else json.dumps(document, ensure_ascii=False)


def _cut(text: str) -> str:
    """In the middle, since a list that is appended to differs at its end."""
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT // 2]} … {text[-_MAX_TEXT // 2 :]}"
