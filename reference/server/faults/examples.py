"""A dozen faults to try, and to learn from. The tests have hundreds more."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from ...actions import Action, Effect, Get
from ...documents import Object
from ...http import Refusal, Reply, Request
from ...items.values import Item
from ...model.objections import Objection
from ...operations import Examination
from ..dynamodb import error_reply
from ..store import Store, StoredTable
from .fault import Deferring, Fault, OfRule


class IgnoresDeletes(Fault):
    """A delete is acknowledged and does nothing."""

    rule = "write.effect"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if item:
            table.write(action.key, item)


class MergesPuts(Fault):
    """A put is merged into the stored item."""

    rule = "write.put-replaces"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item and table.items.get(action.key, {}) | item)


class WritesWhileValidating(Fault):
    """Keys are checked in the loop that writes, so what comes before a bad one is stored."""

    rule = "write.all-or-nothing"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        first = next(iter(exam.objections), None)
        if first and first.rule == "write.key-schema":
            for action in exam.call.actions[: first.position]:
                if action.table.label == first.table and action in exam.actions:
                    store.apply(action)
        return exam.objections


class AppliesUnprocessed(Deferring):
    """A write that is reported as unprocessed is carried out all the same."""

    rule = "write.unprocessed"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if not effect.done and not exam.operation.read_only:
                store.apply(effect.action)


class SkipsLastKey(Fault):
    """The last of several keys is not looked up."""

    rule = "get.items"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        *others, last = exam.on(get.table)
        return None if others and get is last else super().read(store, exam, get)


class NeverCatchesUp(Fault):
    """A read without ConsistentRead goes to a replica that stays empty."""

    rule = "get.items"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return super().read(store, exam, get) if get.options.consistent else None


class OmitsUnprocessedKeys(Fault):
    """UnprocessedKeys is left out when it is empty."""

    rule = "get.unprocessed-present"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if answer.get("UnprocessedKeys") == {}:
            del answer["UnprocessedKeys"]


class NeverRollsBack(Fault):
    """What comes before the first action that fails stays applied."""

    rule = "transact.atomic"

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        failures = super().failures(exam, effects, store)
        for effect in effects[: failures[0].position] if failures else ():
            store.tables[effect.action.table.name].write(effect.action.key, effect.after)
        return failures


class ReappliesReplays(Fault):
    """The same request under the token of a commit is applied again."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.token-same-request")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for action in exam.actions if exam.replays and not exam.objections else ():
            store.apply(action)
        return exam.objections


class FailsOneInFive(Fault):
    """One batch in five gets a server error."""

    rule = "wire.server-error"

    def __init__(self) -> None:
        self._chance = Random(0)  # every fifth could fall in step with the runner's own batches

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        if (request.operation.startswith("Batch") or b"Batch" in request.body[:120]) and self._chance.random() < 0.2:
            return error_reply(Refusal("Internal server error", "InternalServerError", 500), request)
        return proceed(request)


class Lenient(OfRule):
    """The check is missing. What cannot be carried out without it is skipped."""

    def admits(self, size: int, limit: int) -> bool:
        return size <= limit or self.rule.endswith("request-size")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        exam.objections.of_entries = [one for one in exam.objections.of_entries if one.rule != self.rule]
        return [objection for objection in exam.objections if objection.rule != self.rule]

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        rule = effect.failure and exam.operation.subjects.outcome_rule(effect.failure.rule)
        return replace(effect, failure=None) if rule == self.rule else effect
