"""The points at which the server can be made to misbehave. Conduct itself is the right behaviour."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from ..documents import Object
from ..http import Reply, Request
from ..model.batch import Batch, Entry, Objection, Part
from ..projection import project
from ..tables import Index
from ..values import Item
from .store import Storage, StoredTable


@dataclass(slots=True)
class Result:
    """What became of one entry of a batch."""

    part: Part
    entry: Entry
    processed: bool
    stored: Item | None = None  # what a write replaced, or a read found
    returned: Item | None = None


class Conduct:
    threaded: ClassVar[bool] = False  # whether exchanges must be able to overlap
    keys: ClassVar[Mapping[str, str] | None] = None  # if it only shows where signatures are verified

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        return proceed(request)

    def admits(self, size: int, limit: int) -> bool:
        return size <= limit

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        """Those that may be raised, the first being the one to report."""
        return batch.objections

    def defers(self, batch: Batch, part: Part, entry: Entry) -> bool:
        return False

    def page(self, batch: Batch) -> int:
        return batch.limits.page

    def write(self, table: StoredTable, entry: Entry) -> None:
        table.write(entry.key, entry.item)

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        return store.version(store.tables[part.name], entry.key, part.consistent)

    def select(self, item: Item, part: Part) -> Item:
        return project(item, part.paths)

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return [entry for item in items if (entry := table.definition.entry(index, item))]

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        """Called once a batch has run, before its answer is made."""

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        """May change a success: a body of API 2012-08-10, before any translation, or AppSync's result and error."""
