"""What the faults of this package share."""

from typing import Generic, TypeVar

from ....actions import Effect, Get
from ....documents import Path
from ....expressions.projection import project
from ....operations import Examination, Operation
from ....tables import Key
from ...store import Store, StoredTable
from ..fault import Fault

Slot = tuple[str, float, Key]
_K = TypeVar("_K")
_V = TypeVar("_V")


def slot_of(table: StoredTable, key: Key = ()) -> Slot:
    """What a fault remembers of a table must not pass to a later one of that name."""
    return table.name, table.active_at, key


def undo(effect: Effect, store: Store) -> None:
    store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class Current(Fault):
    only = ("2012-08-10",)


class Keeping(Current, Generic[_K, _V]):
    def __init__(self) -> None:
        self._kept: dict[_K, _V] = {}


class Everywhere(Keeping[Slot, _V]):
    """Sees every operation, so that it misses no write."""

    def affects(self, operation: Operation) -> bool:
        return True


class Reselecting(Current):
    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        raise NotImplementedError

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        gets = [action for action in exam.actions if isinstance(action, Get)]
        for effect in effects:
            if isinstance(effect.action, Get) and effect.before:
                effect.returned = project(effect.before, self.paths(gets, effect.action))
