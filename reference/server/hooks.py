"""The points at which the server can be made to misbehave. These hooks themselves do right."""

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

from ..actions import Action, Effect, Get, perform
from ..documents import Object
from ..http import Refusal, Reply, Request
from ..items.values import Item
from ..model.objections import Objection
from ..operations import Examination, Operation
from ..tables import Index, TokenUse
from .store import Store, StoredTable


class Hooks:
    threaded: ClassVar[bool] = False  # whether exchanges must be able to overlap
    keys: ClassVar[Mapping[str, str] | None] = None  # if it only shows where signatures are verified

    def affects(self, operation: Operation) -> bool:
        """Whether the hooks that are about an operation are called for this one."""
        return True

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        return proceed(request)

    def admits(self, size: int, limit: int) -> bool:
        return size <= limit

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        """Those that may be raised, the first being the one to report."""
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        """What a write comes to. Nothing is stored yet."""
        return exam.operation.perform(action, before, exam.objections)

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        """Those that keep a single write or a transaction from happening."""
        return [effect.failure for effect in effects if effect.failure]

    def remember(self, store: Store, use: TokenUse) -> None:
        store.remember(use)

    def defers(self, exam: Examination, action: Action) -> bool:
        return False

    def page(self, exam: Examination) -> int:
        return exam.objections.limits.page

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        """`item` is what the action leaves under its key."""
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        if get.place in store.in_flight:
            return store.in_flight[get.place]
        return store.version(store.tables[get.table.name], get.key, bool(get.options.consistent))

    def select(self, item: Item, get: Get) -> Item | None:
        return perform(get, item).returned

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return [entry for item in items if (entry := table.definition.entry(index, item))]

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        """Called once a call has run, before its answer is made."""

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        return refusal

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        """May change a success: a body of API 2012-08-10, before any translation, or AppSync's result and error."""
