"""Faults in PartiQL statements, in batches and in transactions."""

from collections.abc import Callable
from dataclasses import replace

from dynacheck.reference.actions import Action, Check, Effect, Get, Update, changes_of
from dynacheck.reference.apis import MAX_DEPTH
from dynacheck.reference.documents import Json, Object, dump, is_array, member
from dynacheck.reference.expressions.projection import project
from dynacheck.reference.expressions.trees import At, Constant, Node, Tree, bare, node, target_of, with_leaves
from dynacheck.reference.http import Reply, Request
from dynacheck.reference.items.sizes import utf8_length
from dynacheck.reference.items.values import Item, descend
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.batch_execute import BATCH_EXECUTE
from dynacheck.reference.operations.execute_transaction import EXECUTE_TRANSACTION
from dynacheck.reference.operations.operation import Piecemeal
from dynacheck.reference.partiql.parse import MAX_STATEMENT_LENGTH
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store, StoredTable

from .bases import (
    Confined,
    Current,
    Everywhere,
    Keeping,
    Misreading,
    Reanswers,
    Refusing,
    Slot,
    rewritten,
    slot_for,
    slot_of,
    undo,
)
from .order import Ranks


class StopsAtFirstError(Fault):
    """The statements after one that fails are acknowledged and not applied."""

    rule = "batch-execute.independent"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        failures = [*exam.objections.of_entries, *(effect.failure for effect in effects if effect.failure)]
        for effect in effects:
            if any(failure.position < effect.action.position for failure in failures):
                store.tables[effect.action.table.name].write(effect.action.key, effect.before)


class CancelsBeforeTranslating(Ranks):
    """A statement's absent table is noticed before another statement's syntax."""

    rule, wins, beats, reads = "execute-transaction.invalid", Stage.KEYS, Stage.VALUES, None


class KeepsNestingOfSelections(Reanswers):
    """A selected path keeps its nesting, as it does in a ProjectionExpression."""

    rule = "batch-execute.projection"

    def response(self, effect: Effect, right: Object) -> Object:
        get = effect.action
        if isinstance(get, Get) and effect.before and right.get("Item"):
            return right | {"Item": project(effect.before, get.options.paths)}
        return right


class IgnoresReturning(Reanswers):
    """RETURNING returns nothing."""

    rule = "batch-execute.returning"

    def response(self, effect: Effect, right: Object) -> Object:
        return {name: value for name, value in right.items() if name != "Item" or not effect.action.returns}


class OmitsItemOfError(Reanswers):
    """The Error of a false condition never has the stored item."""

    rule = "batch-execute.old-item"

    def response(self, effect: Effect, right: Object) -> Object:
        right.get("Error", {}).pop("Item", None)
        return right


class OmitsTableOfError(Reanswers):
    """An entry with an Error never names its table."""

    rule = "batch-execute.error-entry"

    def response(self, effect: Effect, right: Object) -> Object:
        return {"Error": right["Error"]} if "Error" in right else right


class CallsFailuresDuplicates(Reanswers):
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


class ReusesBoundPlans(Current):
    """UPDATEs of one shape in a call share a plan, which keeps the values that the first one assigns."""

    rule, related = "statement.set", ("statement.parameters", "statement.set-functions")
    unseen_set = 3

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def blank(leaf: Tree) -> Tree:
            return Constant({"NULL": True}) if isinstance(leaf, Constant) else leaf

        def shape(one: Action) -> object:
            return one.table.name, [with_leaves(change, blank) for change in changes_of(one)]

        if isinstance(action, Update):
            action = replace(action, changes=next(changes_of(a) for a in exam.actions if shape(a) == shape(action)))
        return super().perform(exam, action, before)


class OrdersResponsesAsText(Current):
    """Statements' results are collected under their positions as text, so more than ten come back out of order."""

    rule, related = "batch-execute.responses", ("batch-execute.error-entry", "batch-execute.returning")
    unseen_set = 3

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        answer["Responses"] = [answer["Responses"][at] for at in sorted(range(exam.call.entries), key=str)]


class RemembersInsertedKeys(Keeping[Slot, bool]):
    """Statements keep their own list of the keys they wrote, so INSERT refuses one that another call has deleted."""

    rule, related = "statement.insert", ("batch-execute.independent", "execute-transaction.cancel")
    unseen_set = 3

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        self._kept[slot_of(table, action.key)] = item is not None
        table.write(action.key, item)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        self._taken = [one for one in exam.actions if self._kept.get(slot_of(store.tables[one.table.name], one.key))]
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        if action.needs == "absent" and action in self._taken:
            return replace(super().perform(exam, action, action.canonical), before=before, after=before)
        return super().perform(exam, action, before)


class ShiftsItemsPastRefusedStatements(Current):
    """Items are placed by their number among the statements that ran, so a refused one shifts those after it."""

    rule, related = "batch-execute.responses", ("batch-execute.independent", "batch-execute.returning")
    unseen_set = 4

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        items = [answer["Responses"][effect.action.position].pop("Item", None) for effect in effects]
        for response, item in zip(answer["Responses"], items, strict=False):
            if item is not None and "Error" not in response:
                response["Item"] = item


class BindsParametersInTextOrder(Current):
    """Parameters are named $1, $2 and so on and bound in the order of those names, so ten or more are mixed up."""

    rule, related = "statement.parameters", ("statement.insert", "statement.set", "statement.condition")
    unseen_set = 4

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        name = {"BatchExecuteStatement": "Statements", "ExecuteTransaction": "TransactStatements"}.get(
            request.operation
        )
        body: Json = Reply(200, request.body).document if name else None
        entries = member(body, name) if name else None
        lists = [member(entry, "Parameters") for entry in entries] if is_array(entries) else []
        long = [values for values in lists if is_array(values) and len(values) >= 10]
        for values in long:
            values[:] = [values[at] for at in sorted(range(len(values)), key=lambda at: f"${at + 1}")]
        return proceed(replace(request, body=dump(body)) if long else request)


class UpdatesDeletedRows(Everywhere[Item]):
    """A delete only marks the row and UPDATE overlooks the mark, so it brings the item back instead of failing."""

    rule, related = "statement.update-missing", ("batch-execute.independent", "execute-transaction.cancel")
    unseen_set = 4

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        if not item and action.key in table.items:
            self._kept[slot_of(table, action.key)] = table.items[action.key]
        table.write(action.key, item)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        updates = [one for one in exam.actions if one.needs == "present"]
        self._marked = {one.place: self._kept.get(slot_of(store.tables[one.table.name], one.key)) for one in updates}
        return exam.objections

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        revived = super().perform(exam, action, before or self._marked.get(action.place))
        return super().perform(exam, action, before) if revived.failure else revived


class SharesReturningAmongStatements(Current):
    """A batch has one RETURNING mode, so every UPDATE that has the clause gets that of the first."""

    rule = "batch-execute.returning"
    unseen_set = 5

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        asking = [one for one in exam.actions if isinstance(one, Update) and one.returns not in (None, "NONE")]
        used = replace(action, returns=asking[0].returns) if action in asking else action
        return replace(super().perform(exam, used, before), action=action)


class DropsWritesAfterFiveFailures(Current):
    """A batch of statements stops writing once five have failed, and acknowledges the rest all the same."""

    rule, related = "batch-execute.independent", ("statement.insert", "statement.set")
    unseen_set = 5

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        failed = 0
        for effect in effects:
            failed += bool(effect.failure)
            if failed >= 5 and effect.before != effect.after:
                undo(effect, store)


class RequiresItemForExists(Current):
    """EXISTS is run as a SELECT that must find a row, so on an absent item it fails although its factors hold."""

    rule, related = "execute-transaction.exists", ("execute-transaction.cancel", "statement.test")
    unseen_set = 6

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = replace(action, needs="present") if isinstance(action, Check) else action
        return replace(super().perform(exam, used, before), action=action)


class ReadsOneDigitOfListIndexes(Current):
    """In the clauses of a batch's UPDATE only the first digit of a list index is read, so `l[12]` means `l[1]`."""

    rule, related = "statement.set", ("batch-execute.returning", "statement.set-on-item")
    unseen_set = 6

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def cut(leaf: Tree) -> Tree:
            if not isinstance(leaf, At):
                return leaf
            return At(tuple(int(str(step)[0]) if isinstance(step, int) else step for step in leaf.path))

        if not isinstance(exam.operation, Piecemeal) or not isinstance(action, Update):
            return super().perform(exam, action, before)
        used = replace(action, changes=tuple(with_leaves(change, cut) for change in action.changes))
        return replace(super().perform(exam, used, before), action=action)


class PushesNotIntoGroups(Confined):
    """ExecuteTransaction moves NOT onto each test of a group and keeps the connective, so AND is not turned into OR."""

    rule, related = "statement.test", ("statement.condition", "execute-transaction.exists")
    unseen_set = 7
    operation = EXECUTE_TRANSACTION

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        def pushed(test: Node) -> Node:
            group = bare(test.operands[0])
            if test.operator == "NOT" and isinstance(group, Node) and group.operator in ("AND", "OR"):
                return node(group.operator, *(node("NOT", one) for one in group.operands))
            return test

        used = replace(action, condition=action.condition and rewritten(action.condition, pushed))
        return replace(super().perform(exam, used, before), action=action)


class LeavesRemovalsOutOfModified(Current):
    """A batch's MODIFIED OLD is made from the assignments alone, so it lacks what the statement removed."""

    rule = "batch-execute.returning"
    unseen_set = 7

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        effect = super().perform(exam, action, before)
        if before and effect.returned and action.returns == "UPDATED_OLD":
            assigned = [target_of(change) for change in changes_of(action) if change.operator != "REMOVE"]
            effect.returned = project(before, assigned) or None
        return effect


class MeasuresStatementsInBytes(Misreading):
    """A batch holds a statement's UTF-8 bytes against the 8192 characters, so it refuses a long one beyond ASCII."""

    rule, related, operation = "batch-execute.members", ("statement.string", "batch-execute.responses"), BATCH_EXECUTE
    unseen_set = 7

    def misread(self, body: Object) -> Object:
        def padded(entry: Object) -> Object:
            text = member(entry, "Statement")
            is_over = isinstance(text, str) and utf8_length(text) > MAX_STATEMENT_LENGTH
            return entry | {"Statement": text.ljust(MAX_STATEMENT_LENGTH + 1)} if is_over else entry

        entries = body.get("Statements")
        return body | {"Statements": list(map(padded, entries))} if is_array(entries) else body


class ExpandsStarOnce(Keeping[Slot, set[str]], Confined):
    """A transaction's `SELECT *` is prepared with the attributes that its item first had, and later ones are missed."""

    rule, related = "execute-transaction.responses", ("execute-transaction.projection",)
    unseen_set = 7
    operation = EXECUTE_TRANSACTION

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and get.options.paths is None and effect.returned:
                names = self._kept.setdefault(slot_for(store, get), set(effect.returned))
                effect.returned = {name: value for name, value in effect.returned.items() if name in names}


class RollsBackTablesOnCollisions(Current):
    """An INSERT that collides aborts its table's SQL transaction, and with it the batch's earlier writes there."""

    rule, related = "batch-execute.independent", ("batch-execute.responses", "statement.insert")
    unseen_set = 8

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        aborted = set[str]()
        for effect in sorted(effects, key=lambda one: -one.action.position):
            if effect.failure and effect.failure.reason == "DuplicateItem":
                aborted.add(effect.action.table.name)
            elif effect.done and not effect.failure and effect.action.table.name in aborted:
                undo(effect, store)


class KeepsOneTestPerPath(Confined):
    """ExecuteTransaction files the tests of a WHERE by their path, so of `a > 1 AND a < 5` only the last counts."""

    rule, related = "statement.condition", ("statement.test", "execute-transaction.exists")
    unseen_set = 8
    operation = EXECUTE_TRANSACTION

    def perform(self, exam: Examination, action: Action, before: Item | None) -> Effect:
        used = action
        if action.condition and action.condition.operator == "AND":
            filed = {
                test.operands[0] if isinstance(test, Node) and isinstance(test.operands[0], At) else at: test
                for at, test in enumerate(action.condition.operands)
            }
            used = replace(action, condition=node("AND", *filed.values()))
        return replace(super().perform(exam, used, before), action=action)


class CountsInsertedTupleAsLevel(Refusing):
    """ExecuteTransaction checks an INSERT's tuple as one more map, so it refuses an item of the full 32 levels."""

    rule, related = "statement.literal-depth", ("statement.parameter-value", "value.depth")
    unseen_set = 8
    operation = EXECUTE_TRANSACTION

    def complaint(self, action: Action) -> str | None:
        is_over = any(level >= MAX_DEPTH for *_, level in descend(action.canonical))
        return "Nesting Levels have exceeded supported limits" if is_over else None


class CachesStatementsWithoutCase(Keeping[str, str], Misreading):
    """A batch caches plans by text in lower case, so a name or a string takes the case of an earlier statement's."""

    rule, related = "statement.case", ("statement.string", "batch-execute.responses", "batch-execute.duplicate")
    unseen_set = 8
    operation = BATCH_EXECUTE

    def misread(self, body: Object) -> Object:
        def cached(entry: Object) -> Object:
            text = member(entry, "Statement")
            return entry | {"Statement": self._kept.setdefault(text.lower(), text)} if isinstance(text, str) else entry

        if len(self._kept) > 1000:
            self._kept.clear()
        entries = body.get("Statements")
        return body | {"Statements": list(map(cached, entries))} if is_array(entries) else body
