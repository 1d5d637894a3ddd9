"""Faults in transactions and in batches of statements: their effects, reasons, responses, tokens and capacity."""

from collections.abc import Iterable
from dataclasses import replace

from ...actions import Action, Check, Effect, Get
from ...documents import Object
from ...expressions.projection import project
from ...http import CANCELLED, Refusal
from ...items.capacity import cost
from ...items.values import Item
from ...model.objections import Objection, Stage
from ...operations import Examination
from ...operations.metering import price, replayed_effects
from ...operations.transactions import cancellation
from ...tables import Index, TokenUse
from ..store import Store, StoredTable
from .answers import ChargesIndexesTwice, Miscounts
from .fault import Fault
from .order import Ranks

# Effects


class DropsLastAction(Fault):
    """The last of several actions is acknowledged and not applied."""

    rule, related = "transact.commit", ("transact.upsert",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects[1:][-1:]:
            store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class NeverRollsBack(Fault):
    """What comes before the first action that fails stays applied."""

    rule = "transact.atomic"

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        failures = super().failures(exam, effects, store)
        for effect in effects[: failures[0].position] if failures else ():
            store.tables[effect.action.table.name].write(effect.action.key, effect.after)
        return failures


class ChecksCreateItems(Fault):
    """A ConditionCheck is run as an update without changes, so it creates an absent item."""

    rule = "transact.absent-item"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for action in [one.action for one in effects if isinstance(one.action, Check) and one.before is None]:
            store.tables[action.table.name].write(action.key, action.canonical)


class BypassesIndexes(Fault):
    """What a transaction writes is missing from the indexes."""

    rule = "transact.indexes"

    def __init__(self) -> None:
        self._unindexed: dict[int, Item | None] = {}  # by identity, since a put may store an equal item

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, own := item and dict(item))
        self._unindexed[id(own)] = own

    def index(self, table: StoredTable, index: Index, items: Iterable[Item]) -> list[Item]:
        return super().index(table, index, [item for item in items if id(item) not in self._unindexed])


class StopsAtFirstError(Fault):
    """The statements after one that fails are acknowledged and not applied."""

    rule = "batch-execute.independent"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        failures = [*exam.objections.of_entries, *(effect.failure for effect in effects if effect.failure)]
        for effect in effects:
            if any(failure.position < effect.action.position for failure in failures):
                store.tables[effect.action.table.name].write(effect.action.key, effect.before)


# Reasons


class _Recancels(Fault):
    def reasons(self, exam: Examination, right: list[Object]) -> list[Object]:
        raise NotImplementedError

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        if refusal.code != CANCELLED:
            return refusal
        return cancellation(self.reasons(exam, refusal.members["CancellationReasons"]))


class ListsOnlyFailures(_Recancels):
    """A cancellation has no reason for a blameless action."""

    rule = "transact.cancel-shape"

    def reasons(self, exam: Examination, right: list[Object]) -> list[Object]:
        return [reason for reason in right if reason["Code"] != "None"]


class OmitsItemOfReason(_Recancels):
    """A reason never has the stored item."""

    rule = "transact.old-item"

    def reasons(self, exam: Examination, right: list[Object]) -> list[Object]:
        return [{name: value for name, value in reason.items() if name != "Item"} for reason in right]


class ReportsEveryBadKey(_Recancels):
    """Every action whose key does not fit has a reason, and so has every false condition beside it."""

    rule = "transact.key-fault-alone"

    def reasons(self, exam: Examination, right: list[Object]) -> list[Object]:
        if not any(one.rule == "transact.key-schema" for one in exam.objections):
            return right
        found = {one.position: one for one in [*exam.failures, *exam.objections]}
        return [
            {"Code": found[at].reason, "Message": found[at].message} if at in found else reason
            for at, reason in enumerate(right)
        ]


class ReportsFirstFailure(Fault):
    """Only the first action that fails has a reason."""

    rule = "transact.all-reasons"

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        return super().failures(exam, effects, store)[:1]


class UpdatesBeforeTesting(Fault):
    """An update is worked out before its condition, so its fault is reported in place of a false condition."""

    rule = "transact.condition-first"

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        unconditional = super().perform(exam, replace(action, condition=None), before)
        return unconditional if unconditional.failure else super().perform(exam, action, before)


class LooksUpTablesBeforeMembers(Ranks):
    """A transaction's absent table is noticed before an unknown enum."""

    rule, beats = "transact.order-members-first", Stage.CONSTRAINTS


class LooksUpTablesBeforeExpressions(Ranks):
    """A transaction's absent table is noticed before a bad value or expression."""

    rule, beats = "transact.order-request-first", Stage.VALUES


class FindsDuplicatesFirst(Ranks):
    """Two actions on one item are noticed before a key that does not fit."""

    rule, wins, beats = "transact.order-keys-first", Stage.DUPLICATES, Stage.KEYS


class CancelsBeforeTranslating(Ranks):
    """A statement's absent table is noticed before another statement's syntax."""

    rule, wins, beats, reads = "execute-transaction.invalid", Stage.KEYS, Stage.VALUES, None


# Responses


class _Reanswers(Fault):
    def response(self, effect: Effect, right: Object) -> Object:
        raise NotImplementedError

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for effect in effects if answer.get("Responses") else ():
            position = effect.action.position
            answer["Responses"][position] = self.response(effect, answer["Responses"][position])


class AnswersBackwards(Fault):
    """The items that were found change places, the last first."""

    rule = "transact-get.order"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        whole = [one for one in effects if isinstance(one.action, Get) and one.before and one.returned == one.before]
        for effect, other in zip(whole, reversed(whole), strict=True):
            answer["Responses"][effect.action.position]["Item"] = other.returned


class AnswersMissesWithEmptyItems(_Reanswers):
    """An absent item has an empty Item in its place."""

    rule = "transact-get.absent"

    def response(self, effect: Effect, right: Object) -> Object:
        return right if effect.before else {"Item": {}}


class AnswersEmptySelections(_Reanswers):
    """A projection that selects nothing gives an empty Item."""

    rule = "transact-get.projection-no-match"

    def response(self, effect: Effect, right: Object) -> Object:
        return {"Item": {}} if effect.returned == {} else right


class AddsKeysToSelections(_Reanswers):
    """The key is returned although it was not selected."""

    rule = "transact-get.projection"

    def response(self, effect: Effect, right: Object) -> Object:
        is_found = isinstance(effect.action, Get) and effect.returned
        return right | {"Item": right["Item"] | effect.action.canonical} if is_found else right


class KeepsNestingOfSelections(_Reanswers):
    """A selected path keeps its nesting, as it does in a ProjectionExpression."""

    rule = "batch-execute.projection"

    def response(self, effect: Effect, right: Object) -> Object:
        get = effect.action
        if isinstance(get, Get) and effect.before and right.get("Item"):
            return right | {"Item": project(effect.before, get.options.paths)}
        return right


class IgnoresReturning(_Reanswers):
    """RETURNING returns nothing."""

    rule = "batch-execute.returning"

    def response(self, effect: Effect, right: Object) -> Object:
        return {name: value for name, value in right.items() if name != "Item" or not effect.action.returns}


class OmitsItemOfError(_Reanswers):
    """The Error of a false condition never has the stored item."""

    rule = "batch-execute.old-item"

    def response(self, effect: Effect, right: Object) -> Object:
        right.get("Error", {}).pop("Item", None)
        return right


class OmitsTableOfError(_Reanswers):
    """An entry with an Error never names its table."""

    rule = "batch-execute.error-entry"

    def response(self, effect: Effect, right: Object) -> Object:
        return {"Error": right["Error"]} if "Error" in right else right


class CallsFailuresDuplicates(_Reanswers):
    """A false condition has the code of a failed INSERT, DuplicateItem."""

    rule = "statement.condition"

    def response(self, effect: Effect, right: Object) -> Object:
        if effect.failure and effect.failure.rule == self.rule:
            right["Error"]["Code"] = "DuplicateItem"
        return right


class AnswersEachWrite(Fault):
    """A transaction of statements that write has an empty response for each."""

    rule = "execute-transaction.responses"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        answer["Responses"] = answer["Responses"] or [{} for _ in effects]


class NeverReportsCollections(Fault):
    """A transaction never reports its item collections."""

    rule = "transact.metrics"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        answer.pop("ItemCollectionMetrics", None)


# Tokens


class ReappliesReplays(Fault):
    """The same request under the token of a commit is applied again."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.token-same-request")

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for action in exam.actions if exam.replays and not exam.objections else ():
            store.apply(action)
        return exam.objections


class RemembersOneToken(Fault):
    """Only the token of the latest commit is remembered."""

    rule = "transact.token-window"

    def remember(self, store: Store, use: TokenUse) -> None:
        store.tokens.clear()
        store.remember(use)


class BurnsCancelledTokens(Fault):
    """A token is remembered before the conditions are tested, so the retry of a cancelled request does nothing."""

    rule = "transact.token-after-cancel"

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if exam.token:
            store.remember(replace(exam.token, outcome="committed"))
        return super().failures(exam, effects, store)


# Capacity


class ChargesOnce(Miscounts):
    """An action in a transaction costs what it does singly."""

    rule, related = "transact.capacity", ("transact.capacity-check",)

    def error(self, effect: Effect) -> float:
        return -cost(effect).charged


class ChargesNothingForChecks(Miscounts):
    """A ConditionCheck is free."""

    rule = "transact.capacity-check"

    def error(self, effect: Effect) -> float:
        return -2 * cost(effect).charged if isinstance(effect.action, Check) else 0


class DoublesIndexCharges(ChargesIndexesTwice):
    """A transaction pays twice for index entries too."""

    rule = "transact.capacity-index"


class ChargesReplaysAsWrites(Fault):
    """A replay costs as many units as the commit did."""

    rule = "transact.capacity-replay"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()) if exam.replays else ():
            own = [one for one in replayed_effects(exam) if one.action.table.label == entry["TableName"]]
            units = float(sum(price(replace(exam, replays=None), one).charged for one in own))
            for share in filter(None, [entry, entry.get("Table")]):
                share |= {"CapacityUnits": units, "ReadCapacityUnits": units}


class ChargesOneForStatements(Miscounts):
    """A statement that succeeds costs one unit."""

    rule = "batch-execute.capacity"

    def error(self, effect: Effect) -> float:
        return 0 if effect.failure else 1 - cost(effect).charged


class ChargesNothingForFailures(Fault):
    """A statement that fails on its item is free."""

    rule = "batch-execute.capacity-failed"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for entry in answer.get("ConsumedCapacity", ()):
            own = [one for one in effects if one.failure and one.action.table.label == entry["TableName"]]
            entry["CapacityUnits"] -= sum(cost(one).charged for one in own)


VARIANTS = [
    NeverRollsBack().under("execute-transaction.cancel"),
    ListsOnlyFailures().under("execute-transaction.cancel"),
    OmitsItemOfReason().under("execute-transaction.old-item"),
    UpdatesBeforeTesting().under("item.error-order"),
    FindsDuplicatesFirst().under("execute-transaction.staged"),
    ChecksCreateItems().under("execute-transaction.exists"),
    AnswersBackwards().under("batch-execute.responses"),
    AddsKeysToSelections().under("execute-transaction.projection"),
    ReappliesReplays().under("execute-transaction.token"),
    ChargesOnce().under("transact-get.capacity"),
    ChargesOnce().under("execute-transaction.capacity"),
]
