"""Running a call that the model has examined."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..actions import Action, Check, Effect, Get
from ..http import THROUGHPUT_EXCEEDED, Refusal
from ..items.capacity import cost
from ..items.sizes import item_size
from ..items.values import Item
from ..model.objections import Objection
from ..operations import Examination
from ..operations.searches import Search
from ..tables import Place
from .hooks import Hooks
from .searching import read_page
from .store import Store

THROTTLED = (
    "The level of configured provisioned throughput for the table was exceeded. "
    "Consider increasing your provisioning level with the UpdateTable API."
)
_RIGHT = Hooks()


@dataclass
class Executor:
    store: Store
    hooks: Hooks
    held: list[Callable[[str, Item], bool]] = field(default_factory=list[Callable[[str, Item], bool]])

    # Under chaos, what reads are to see of some items of the last transaction until its reply leaves.
    unseen: dict[Place, Item | None] = field(default_factory=dict[Place, Item | None])

    def hooks_for(self, exam: Examination) -> Hooks:
        return self.hooks if self.hooks.affects(exam.operation) else _RIGHT

    def objections(self, exam: Examination) -> list[Objection]:
        """Those that this server raises, the one to report first. None if the call is to run."""
        raised = [one for one in self.hooks_for(exam).objections(exam, self.store) if self._raises(one, exam)]
        if raised and self.store.picks_other_answer():
            return [self.store.random.choice([objection for objection in exam.lawful if objection in raised] or raised)]
        return raised

    def _raises(self, objection: Objection, exam: Examination) -> bool:
        if objection.certainty in ("open", "possible"):
            return False
        firm = not exam.operation.can_waive(objection)
        if objection.certain or (objection.certainty == "likely" and firm):
            return True
        return (objection.certainty == "likely") != self.store.picks_other_answer()

    def run_each(self, exam: Examination) -> list[Effect]:
        store, hooks, effects = self.store, self.hooks_for(exam), [Effect(one, done=False) for one in exam.actions]
        turns = store.random.sample(range(len(effects)), len(effects)) if store.chaos.shuffle else range(len(effects))
        room, progress = hooks.page(exam) // (10 if store.picks_other_answer() else 1), False
        for turn in turns:
            action = exam.actions[turn]
            if room < 0 or self._defers(exam, action, hooks):
                continue
            effect = self._try(exam, action)
            if isinstance(action, Get) and effect.before and exam.operation.unprocessed:
                room -= item_size(effect.before).bytes
            if (room < 0 and progress) or not self._affords(effect, write=not isinstance(action, Get)):
                continue
            self._apply(exam, effect)
            effects[turn], progress = effect, True
        hooks.settle(exam, effects, store)
        return effects

    def run_together(self, exam: Examination) -> list[Effect]:
        store, hooks = self.store, self.hooks_for(exam)
        if exam.replays:
            return []
        effects = [self._try(exam, action) for action in exam.actions]
        for effect in effects:
            if not self._affords(effect, write=not exam.read_only):
                raise throttling(store)
        if failures := hooks.failures(exam, effects, store):
            raise exam.operation.refusal(exam, failures)
        for effect in effects:
            self._apply(exam, effect)
        if store.chaos.conflicts and not exam.read_only:
            self.unseen = {effect.action.place: effect.before for effect in effects[1::2]}
        if exam.token and not exam.read_only:
            items = {effect.action.place: (effect.before, effect.after) for effect in effects}
            hooks.remember(store, replace(exam.token, outcome="committed", items=items))
        hooks.settle(exam, effects, store)
        return effects

    def run_search(self, exam: Examination) -> list[Effect]:
        search = exam.call
        if exam.invalid or not isinstance(search, Search):
            return []  # a planted fault has let it pass
        table, effects = self.store.tables[search.table.name], read_page(self.store, self.hooks, search)
        size = sum(item_size(effect.before or {}).bytes for effect in effects) if table.allowances else 0
        if not table.affords(search.units(size), write=False):
            raise throttling(self.store)
        return effects

    def _try(self, exam: Examination, action: Action) -> Effect:
        store, hooks = self.store, self.hooks_for(exam)
        if store.in_flight and (exam.operation.isolated or not isinstance(action, Get)):
            store.in_flight.pop(action.place, None)  # it waits for the transaction that has the item
        if not isinstance(action, Get):
            return hooks.perform(exam, action, store.tables[action.table.name].items.get(action.key))
        found = hooks.read(store, exam, action)
        return Effect(action, found, found, found and hooks.select(found, action))

    def _affords(self, effect: Effect, write: bool) -> bool:
        table = self.store.tables[effect.action.table.name]
        return not table.allowances or table.affords(cost(effect).charged, write)

    def _apply(self, exam: Examination, effect: Effect) -> None:
        if not effect.failure and not isinstance(effect.action, Get | Check):
            self.hooks_for(exam).write(self.store.tables[effect.action.table.name], effect.action, effect.after)

    def _defers(self, exam: Examination, action: Action, hooks: Hooks) -> bool:
        table = action.table
        if self.held and exam.operation.unprocessed:
            key = table.definition.attributes_of(action.key)
            if any(holds(table.name, key) for holds in self.held):
                return True
        return hooks.defers(exam, action) or self.store.injects("unprocessed")


def throttling(store: Store) -> Refusal:
    others = ["ThrottlingException", "RequestLimitExceeded"]
    return Refusal(THROTTLED, store.random.choice(others) if store.picks_other_answer() else THROUGHPUT_EXCEEDED)
