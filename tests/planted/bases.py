"""What faults of several subjects share."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Generic, TypeVar

from dynacheck.reference.actions import Action, Effect, Get
from dynacheck.reference.documents import Object, Path, dump, is_object, load
from dynacheck.reference.expressions.projection import project
from dynacheck.reference.expressions.trees import Node, node
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.items.values import Item
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Key

Slot = tuple[str, float, Key]
_K = TypeVar("_K")
_V = TypeVar("_V")


def slot_of(table: StoredTable, key: Key = ()) -> Slot:
    """What a fault remembers of a table must not pass to a later one of that name."""
    return table.name, table.active_at, key


def slot_for(store: Store, action: Action) -> Slot:
    return slot_of(store.tables[action.table.name], action.key)


def undo(effect: Effect, store: Store) -> None:
    store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class Current(Fault):
    only = ("2012-08-10",)


class Confined(Current):
    """Is wrong in one operation only."""

    operation: Operation

    def affects(self, operation: Operation) -> bool:
        return operation is self.operation


class Refusing(Confined):
    """Refuses a valid request for something that it finds in one action."""

    def complaint(self, action: Action) -> str | None:
        raise NotImplementedError

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        message = None if exam.invalid else next(filter(None, map(self.complaint, exam.actions)), None)
        return [Objection(self.rule, message, Stage.KEYS)] if message else exam.objections


class Misreading(Confined):
    """Changes a request's body before it is examined."""

    def misread(self, body: Object) -> Object:
        raise NotImplementedError

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        if request.operation == self.operation.name:
            with suppress(ValueError):
                if is_object(body := load(request.body)) and (read := self.misread(body)) != body:
                    request = replace(request, body=dump(read))
        return proceed(request)


class Keeping(Current, Generic[_K, _V]):
    def __init__(self) -> None:
        self._kept: dict[_K, _V] = {}


class Everywhere(Keeping[Slot, _V]):
    """Sees every operation, so that it misses no write."""

    def affects(self, operation: Operation) -> bool:
        return True


class Caching(Everywhere[Item]):
    """Any write to an item evicts what is kept of it."""

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept.pop(slot_of(table, action.key), None)
        table.write(action.key, item)


class Reselecting(Current):
    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        raise NotImplementedError

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        gets = [action for action in exam.actions if isinstance(action, Get)]
        for effect in effects:
            if isinstance(effect.action, Get) and effect.before:
                effect.returned = project(effect.before, self.paths(gets, effect.action))


class Reanswers(Fault):
    def response(self, effect: Effect, right: Object) -> Object:
        raise NotImplementedError

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for effect in effects if answer.get("Responses") else ():
            position = effect.action.position
            answer["Responses"][position] = self.response(effect, answer["Responses"][position])


class Remembering(Current):
    """Knows what each write has left under each key, the oldest first."""

    def __init__(self) -> None:
        self._versions: dict[Slot, list[Item | None]] = {}

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        past = self._versions.setdefault(slot_of(table, action.key), [])
        table.write(action.key, self.stored(table, past, item))
        past.append(item)

    def stored(self, table: StoredTable, past: list[Item | None], item: Item | None) -> Item | None:
        return item

    def versions(self, table: StoredTable, item: Item) -> list[Item | None]:
        return self._versions.get(slot_of(table, table.definition.key_of(item)), [])


def rewritten(tree: Node, change: Callable[[Node], Node]) -> Node:
    """With `change` applied to every node, from the leaves up."""
    operands = (rewritten(one, change) if isinstance(one, Node) else one for one in tree.operands)
    return change(node(tree.operator, *operands))
