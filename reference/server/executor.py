"""Running a call that the model has examined."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..actions import Action, Effect, Get, perform
from ..http import THROUGHPUT_EXCEEDED
from ..items.capacity import cost
from ..items.sizes import item_size
from ..items.values import Item
from ..model.objections import Objection
from ..operations import Examination
from .hooks import Hooks
from .store import Refusal, Store

THROTTLED = (
    "The level of configured provisioned throughput for the table was exceeded. "
    "Consider increasing your provisioning level with the UpdateTable API."
)
# Open answers that the server cannot give, having nothing to run once the objection is waived.
_NEVER_WAIVED = ("value.", "number.", "write.name-and-arn", "wire.", "get.key-value", "get.projection", "get.names")
# Open only in how the success looks. Nothing suggests that AWS refuses it.
_NEVER_RAISED = "get.arn-and-name-miss"
_RIGHT = Hooks()


@dataclass
class Executor:
    store: Store
    hooks: Hooks
    held: list[Callable[[str, Item], bool]] = field(default_factory=list[Callable[[str, Item], bool]])

    def hooks_for(self, exam: Examination) -> Hooks:
        return self.hooks if self.hooks.affects(exam.operation) else _RIGHT

    def objections(self, exam: Examination) -> list[Objection]:
        """Those that this server raises, the one to report first. None if the call is to run."""
        raised = [one for one in self.hooks_for(exam).objections(exam, self.store) if self._raises(one, exam)]
        if raised and self.store.picks_other_answer():
            return [self.store.random.choice([objection for objection in exam.lawful if objection in raised] or raised)]
        return raised

    def _raises(self, objection: Objection, exam: Examination) -> bool:
        if objection.rule == _NEVER_RAISED:
            return False
        firm = objection.rule.startswith(_NEVER_WAIVED) or not exam.operation.divisible
        if objection.certain or (objection.certainty == "likely" and firm):
            return True
        return (objection.certainty == "likely") != self.store.picks_other_answer()

    def run(self, exam: Examination) -> list[Effect]:
        """One effect for each action, in the order of the request."""
        store, hooks, effects = self.store, self.hooks_for(exam), [Effect(one, done=False) for one in exam.actions]
        turns = store.random.sample(range(len(effects)), len(effects)) if store.chaos.shuffle else range(len(effects))
        room, progress = hooks.page(exam) // (10 if store.picks_other_answer() else 1), False
        for turn in turns:
            action = exam.actions[turn]
            table = store.tables[action.table.name]
            if room < 0 or (exam.operation.divisible and self._defers(exam, action, hooks)):
                continue
            if isinstance(action, Get):
                found = hooks.read(store, exam, action)
                effect = Effect(action, found, found, found and hooks.select(found, action))
                room -= item_size(found).bytes if found else 0
            else:
                effect = perform(action, table.items.get(action.key))
            if (room < 0 and progress) or (
                table.allowances and not table.affords(cost(effect).charged, not isinstance(action, Get))
            ):
                continue
            if not isinstance(action, Get):
                hooks.write(table, action, effect.after)
            effects[turn], progress = effect, True
        hooks.settle(exam, effects, store)
        return effects

    def _defers(self, exam: Examination, action: Action, hooks: Hooks) -> bool:
        table = action.table
        if self.held and any(holds(table.name, table.definition.attributes_of(action.key)) for holds in self.held):
            return True
        return hooks.defers(exam, action) or self.store.happens(self.store.chaos.unprocessed)


def throttling(store: Store) -> Refusal:
    others = ["ThrottlingException", "RequestLimitExceeded"]
    return Refusal(THROTTLED, store.random.choice(others) if store.picks_other_answer() else THROUGHPUT_EXCEEDED)
