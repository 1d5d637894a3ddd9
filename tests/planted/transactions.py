"""Faults in transactions: their effects, reasons and responses."""

from dataclasses import replace
from decimal import Context, Decimal

from dynacheck.reference.actions import Action, Check, Delete, Effect, Get, Update
from dynacheck.reference.documents import Object, Path
from dynacheck.reference.expressions.trees import PARENTHESES, nodes
from dynacheck.reference.http import CANCELLED, Refusal
from dynacheck.reference.items.values import Item, Value, unwrap
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.single import GET_ITEM
from dynacheck.reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from dynacheck.reference.operations.transactions import cancellation
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable
from dynacheck.reference.tables import Key

from .bases import Confined, Current, Everywhere, Keeping, Reanswers, Reselecting, Slot, slot_for, slot_of
from .order import Ranks


class DropsLastAction(Fault):
    """The last of several actions is acknowledged and not applied."""

    rule, related = "transact.commit", ("transact.upsert",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects[1:][-1:]:
            store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class ChecksCreateItems(Fault):
    """A ConditionCheck is run as an update without changes, so it creates an absent item."""

    rule = "transact.absent-item"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for action in [one.action for one in effects if isinstance(one.action, Check) and one.before is None]:
            store.tables[action.table.name].write(action.key, action.canonical)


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


class AnswersBackwards(Fault):
    """The items that were found change places, the last first."""

    rule = "transact-get.order"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        whole = [one for one in effects if isinstance(one.action, Get) and one.before and one.returned == one.before]
        for effect, other in zip(whole, reversed(whole), strict=True):
            answer["Responses"][effect.action.position]["Item"] = other.returned


class AnswersMissesWithEmptyItems(Reanswers):
    """An absent item has an empty Item in its place."""

    rule = "transact-get.absent"

    def response(self, effect: Effect, right: Object) -> Object:
        return right if effect.before else {"Item": {}}


class AnswersEmptySelections(Reanswers):
    """A projection that selects nothing gives an empty Item."""

    rule = "transact-get.projection-no-match"

    def response(self, effect: Effect, right: Object) -> Object:
        return {"Item": {}} if effect.returned == {} else right


class AddsKeysToSelections(Reanswers):
    """The key is returned although it was not selected."""

    rule = "transact-get.projection"

    def response(self, effect: Effect, right: Object) -> Object:
        is_found = isinstance(effect.action, Get) and effect.returned
        return right | {"Item": right["Item"] | effect.action.canonical} if is_found else right


class TestsConditionsInFirstTable(Current):
    """A transaction loads items by key alone, so a condition sees an earlier table's item that has the same key."""

    rule, related = "transact.condition", ("transact.distinct", "transact.commit", "transact.all-reasons")
    unseen_set = 3

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        first = next(one for one in exam.actions if one.key == action.key)
        if action.condition is None or first is action:
            return super().perform(exam, action, before)
        test = Delete(action.table, action.attributes, condition=action.condition, position=action.position)
        if failure := super().perform(exam, test, exam.state.item(first.place)).failure:
            return Effect(action, before, before, failure=failure)
        return super().perform(exam, replace(action, condition=None), before)


class KeepsOneProjectionPerTable(Reselecting):
    """A transaction's reads are grouped by table, and those with a projection all get that table's last one."""

    rule, related = "transact-get.projection", ("transact-get.projection-no-match",)
    unseen_set = 3

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        own = [one.options.paths for one in gets if one.table.name == get.table.name and one.options.paths]
        return get.options.paths and own[-1]


class CommitsInChunks(Current):
    """A transaction is committed 25 actions at a time, the former limit, so a late failure leaves earlier chunks."""

    rule = "transact.atomic"
    unseen_set = 3

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        failures = super().failures(exam, effects, store)
        for effect in effects[: failures[0].position // 25 * 25] if failures else ():
            store.tables[effect.action.table.name].write(effect.action.key, effect.after)
        return failures


class KeepsDraftsOfCancellations(Keeping[tuple[str, Key], Effect]):
    """A cancelled transaction's drafts are kept, and the next one that comes to such an item starts from the draft."""

    rule, related = "transact.atomic", ("transact.condition", "transact.commit", "transact.token-after-cancel")
    unseen_set = 3

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if failures := super().failures(exam, effects, store):
            self._kept |= {one.action.place: one for one in effects if one.before and not one.failure}
        return failures

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        draft = self._kept.pop(action.place, None)
        return super().perform(exam, action, draft.after if draft and draft.before is before else before)


class GroupsReasonsByTable(Current):
    """A cancellation's reasons are gathered table by table, so they are misplaced where tables alternate."""

    rule, related = "transact.cancel-shape", ("transact.all-reasons", "transact.condition", "transact.old-item")
    unseen_set = 4

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        reasons, names = refusal.members.get("CancellationReasons"), [one.table.name for one in exam.call.actions]
        if not reasons or len(reasons) != len(names):
            return refusal
        return cancellation([reasons[at] for at in sorted(range(len(names)), key=lambda at: names.index(names[at]))])


class RestartsPositionsInEachChunk(Current):
    """A transaction reads 25 items at a time and numbers each chunk from zero, so later ones overwrite the first."""

    rule, related = "transact-get.order", ("transact-get.absent", "transact-get.count", "transact-get.projection")
    unseen_set = 4

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        placed = {at % 25: response for at, response in enumerate(answer["Responses"])}
        answer["Responses"] = [placed.get(at, {}) for at in range(len(answer["Responses"]))]


class GivesUpAfterEightFailures(Current):
    """A transaction collects at most eight failures, and the actions that fail after them look blameless."""

    rule, related = "transact.all-reasons", ("transact.condition", "transact.update-fault")
    unseen_set = 4

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        return super().failures(exam, effects, store)[:8]


class ReadsLastTransactionalVersion(Everywhere[Item]):
    """TransactGetItems reads the version that TransactWriteItems last left, although another call has changed it."""

    rule, related = "transact-get.order", ("transact-get.projection", "transact.serializable")
    unseen_set = 4

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            slot = slot_of(store.tables[effect.action.table.name], effect.action.key)
            if effect.after and exam.operation is TRANSACT_WRITE:
                self._kept[slot] = effect.after
            elif effect.before and not effect.after:
                self._kept.pop(slot, None)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        item, slot = super().read(store, exam, get), slot_of(store.tables[get.table.name], get.key)
        return self._kept.get(slot, item) if item and exam.operation is TRANSACT_GET else item


class NeverUpsertsUnderCondition(Current):
    """A transaction's conditional Update only changes a stored row, so it creates nothing although it passes."""

    rule, related = "transact.upsert", ("transact.commit", "transact.condition", "transact.indexes")
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not (isinstance(action, Update) and action.condition and action.key not in table.items):
            table.write(action.key, item)


class ReusesProjectionBuffer(Current):
    """A transaction projects into one buffer, so a projected Get of an absent item repeats the one before it."""

    rule, related = "transact-get.absent", ("transact-get.projection", "transact-get.order")
    unseen_set = 5

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        buffer: Item | None = None
        for effect in effects:
            if isinstance(effect.action, Get) and effect.action.options.paths:
                buffer = effect.returned = effect.returned if effect.before else buffer


class JournalsTwelveLevels(Current):
    """A transaction's journal is encoded twelve levels deep, and a list or a map below that is stored empty."""

    rule, related = "transact.commit", ("value.round-trip", "transact.depth", "transact.indexes")
    unseen_set = 5

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item and self._cut({"M": item}, 12)["M"])

    def _cut(self, value: Value, room: int) -> Value:
        if "M" in value:
            return {"M": {name: self._cut(one, room - 1) for name, one in value["M"].items() if room}}
        return {"L": [self._cut(one, room - 1) for one in value["L"] if room]} if "L" in value else value


class SharesOldItemOptionAmongActions(Current):
    """A transaction has one flag for ALL_OLD, so if any action asks, every false condition returns its item."""

    rule, related = "transact.old-item", ("transact.cancel-shape",)
    unseen_set = 6

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        reasons = refusal.members.get("CancellationReasons")
        if reasons and any(action.returns_on_failure == "ALL_OLD" for action in exam.actions):
            for action in exam.actions:
                reason = reasons[action.position]
                if reason["Code"] == "ConditionalCheckFailed" and (item := exam.state.item(action.place)):
                    reason["Item"] = item
        return refusal


class MarksConditionsInOneWord(Current):
    """A transaction marks its conditional writes in 64 bits, so the conditions of later ones are not tested."""

    rule, related = "transact.condition", ("transact.atomic", "transact.all-reasons", "transact.commit")
    unseen_set = 6

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = replace(action, condition=None) if action.position >= 64 and not isinstance(action, Check) else action
        return replace(super().perform(exam, used, before), action=action)


class KeepsMissesPastTransactions(Everywhere[bool]):
    """GetItem caches its misses, and a transaction's writes do not clear them, so what it creates stays unseen."""

    rule, related = "transact.visible", ("get.items", "get.consistent-read", "transact.commit")
    unseen_set = 6

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        found = super().read(store, exam, get)
        if exam.operation is GET_ITEM and get.key not in store.tables[get.table.name].items:
            self._kept[slot_for(store, get)] = True
        return None if exam.operation is GET_ITEM and slot_for(store, get) in self._kept else found

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects if not exam.read_only and not exam.operation.isolated else ():
            self._kept.pop(slot_for(store, effect.action), None)


class AttachesItemsToFaultyUpdates(Current):
    """Under ALL_OLD a transaction adds the stored item to any failure, also to an Update's ValidationError."""

    rule, related = "transact.old-item", ("transact.update-fault", "transact.cancel-shape")
    unseen_set = 7

    def reword(self, exam: Examination, refusal: Refusal) -> Refusal:
        if reasons := refusal.members.get("CancellationReasons"):
            for action in [one for one in exam.actions if one.returns_on_failure == "ALL_OLD"]:
                reason = reasons[action.position]
                if reason["Code"] == "ValidationError" and (item := exam.state.item(action.place)):
                    reason["Item"] = item
        return refusal


class LeavesChecksOutOfDuplicates(Current):
    """A transaction looks for duplicates among its writes alone, so a ConditionCheck may share its item."""

    rule = "transact.duplicate"
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        written = [action.place for action in exam.actions if not isinstance(action, Check)]
        return [one for one in exam.objections if one.rule != self.rule or len(set(written)) < len(written)]


class CountsOperatorsAcrossActions(Current):
    """A transaction's parser never resets its count of operators, so all its conditions together may have 300."""

    rule, related = "transact.expression", ("transact.commit", "transact.condition")
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        tests = nodes(*(action.condition for action in exam.actions if action.condition and not exam.invalid))
        count = sum(
            len(one.operands) - 1 if one.operator in ("AND", "OR") else one.operator != PARENTHESES for one in tests
        )
        message = f"Invalid ConditionExpression: The expression contains too many operators; operator count: {count}"
        return [Objection(self.rule, message)] if count > 300 else exam.objections


class PrintsLongNumbersWithExponents(Confined):
    """TransactGetItems prints numbers as JavaScript's decimal libraries do, with an exponent from 1e21 on."""

    rule, related, operation = "transact-get.order", ("number.normalise", "transact-get.projection"), TRANSACT_GET
    unseen_set = 8

    def select(self, item: Item, get: Get) -> Item | None:
        return self._printed({"M": super().select(item, get) or {}})["M"]

    def _printed(self, value: Value) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            return {kind: {name: self._printed(one) for name, one in content.items()}}
        if kind == "L":
            return {kind: [self._printed(one) for one in content]}
        if kind == "N" and Decimal(content).adjusted() >= 21:
            return {kind: format(Decimal(content).normalize(Context(prec=38)), "e")}
        return value


class KeepsSnapshotsOfCancelledReads(Keeping[Slot, dict[Key, Item]]):
    """A TransactGetItems that a bad key cancels leaves its snapshot open, and the next reads the tables as of then."""

    rule, related = "transact-get.order", ("transact-get.key", "transact-get.absent", "transact.visible")
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.invalid and all(one.code == CANCELLED for one in exam.objections):
            for table in [store.tables[one.name] for one in exam.tables]:
                self._kept.setdefault(slot_of(table), dict(table.items))
        return exam.objections

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        snapshot = self._kept.get(slot_of(store.tables[get.table.name]))
        return super().read(store, exam, get) if snapshot is None else snapshot.get(get.key)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for table in exam.tables:
            self._kept.pop(slot_of(store.tables[table.name]), None)
