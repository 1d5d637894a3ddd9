"""Writes that got a server error or no answer. Each may yet happen, at any later time."""

from collections.abc import Collection, Iterable

from ...reference.actions import Action, perform
from ...reference.dialects import Dialect
from ...reference.http import Reply, Request
from ...reference.tables import Contents, State, Table
from ..target.transport import Send, Work


class LateWrites:
    """It sees every request of a session, whether that is judged or only arranges a table."""

    def __init__(self) -> None:
        self._tables: dict[str, Contents] = {}
        self._pending: dict[str, list[Action]] = {}  # by the name of their table

    def add_table(self, name: str, table: Table) -> None:
        self._tables[name] = Contents(table)

    def forget_table(self, name: str) -> None:
        self._tables.pop(name, None)
        self._pending.pop(name, None)

    def watching(self, send: Send, dialect: Dialect) -> Send:
        def watched(request: Request, meanwhile: Work | None = None) -> Reply:
            reply = send(request, meanwhile)
            if _may_have_failed(reply, dialect):
                exam = dialect.examine(request, State(dict(self._tables)))
                if dialect.decode_reply(reply, exam).outcome == "failure" and not (exam.invalid or exam.read_only):
                    for action in exam.actions:
                        self._pending.setdefault(action.table.name, []).append(action)
            return reply

        return watched

    def on(self, names: Iterable[str]) -> list[Action]:
        return [action for name in names for action in self._pending.get(name, ())]


def would_change(writes: Collection[Action], state: State) -> bool:
    """Whether one of the writes would change an item, if it happened in this state."""
    return any(perform(write, state.item(write.place)).after != state.item(write.place) for write in writes)


def _may_have_failed(reply: Reply, dialect: Dialect) -> bool:
    """Spares the other replies an examination. AppSync reports a server error inside a success."""
    return not 0 < reply.status < 500 or (dialect.api == "appsync" and b"rror" in reply.body)
