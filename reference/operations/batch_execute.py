"""BatchExecuteStatement. Each statement succeeds or fails by itself."""

from collections.abc import Iterable, Iterator, Sequence

from ..actions import Action, Check, Effect, Get, Put
from ..apis import MAX_WRITES, MB
from ..assertions import AnyOf, Assertion, Has, InOrder, Some
from ..deviations import Deviations, Symptom
from ..documents import Json, Object
from ..expressions.evaluate import look_up
from ..http import PASSING_REASONS, Answer
from ..items.sizes import item_size
from ..items.values import Item
from ..model import shapes
from ..model.constraints import NO_TABLE
from ..model.expressions import open_corner
from ..model.keys import DUPLICATES
from ..model.objections import Objection, Objections, Stage
from ..partiql.check import label_of
from ..partiql.parse import Statement
from ..rules.statements import IN_A_BATCH
from ..tables import State
from .lists import any_alike, only_at, reason_in
from .metering import consumed_by_table
from .operation import Call, Chooser, Claim, Examination, Piecemeal, Reading, Reason, Result
from .statements import ENTRY, OF_NO_KNOWN_STEP, REFUSED_IN_ANY_FORM, SELECT_KEY, OfStatements, is_mixed, misfit

_ENTRY: shapes.Structure = {**ENTRY, "ConsistentRead": "Boolean"}
_MIXED = "Read and write requests together in the same batch is not supported."
_NO_INDEX = "The table does not have the specified index"
_NO_KEY = "Where clause does not contain a mandatory equality on all key attributes"
_THROTTLED = {
    "Code": "ProvisionedThroughputExceeded",
    "Message": "The level of configured provisioned throughput was exceeded",
}


class BatchExecuteStatement(OfStatements, Piecemeal):
    name, tag = "BatchExecuteStatement", "batch-execute"
    member, limit, entry = "Statements", MAX_WRITES, _ENTRY
    shape: shapes.Structure = {"Statements": shapes.ListOf(_ENTRY), "ReturnConsumedCapacity": "String"}
    subjects, areas = IN_A_BATCH, ("batch-execute.",)
    count_rule, required_rule = "batch-execute.count", "batch-execute.members"
    duplicate_rule = "batch-execute.duplicate"
    may_do_nothing = True

    def report(self, found: Iterable[Objection], position: int, objections: Objections) -> None:
        for one in found:
            if one.certainty in ("open", "unlikely"):
                objections.add(one, position=position)
            else:
                objections.of_entries.append(objections.as_own(one.at(position)))

    def check_form(self, statement: Statement, action: Action) -> Iterator[Objection]:
        table, (name, problem) = action.table, misfit(action)
        if message := self.bad_returning(statement):
            yield Objection("batch-execute.returning-delete", message)
        if isinstance(action, Check):
            yield Objection("batch-execute.exists", "EXISTS can only be used in ExecuteTransaction write requests.")
        if not table.exists:
            yield Objection("batch-execute.missing-table", NO_TABLE, reason="ResourceNotFound")
        elif statement.index not in (None, *(index.name for index in table.definition.indexes)):
            yield Objection("batch-execute.select-key", _NO_INDEX).tagged("unknown-index")
        elif problem == "wrong-type":
            message = f"Key attribute's data type should match its data type in table's schema: Key {name}"
            yield Objection("batch-execute.key", message).tagged(problem)
        elif isinstance(action, Get) and (problem or action.condition or statement.index):
            kind = "index" if statement.index else "" if problem else "condition"
            yield Objection("batch-execute.select-key", SELECT_KEY.format(self.name), Stage.TABLE).tagged(kind)
        elif problem and isinstance(action, Put):
            message = f"Key attribute should be present in the item: Key {name}"
            yield Objection("batch-execute.key", message).tagged("insert")
        elif problem:
            yield Objection("batch-execute.key", _NO_KEY)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        """A statement that is refused at one step takes no part in the later ones."""
        untranslated = {one.position for one in objections.of_entries if one.stage < Stage.TABLE}
        if is_mixed([action for action in call.actions if action.position not in untranslated]):
            objections.add(Objection("batch-execute.mixed", _MIXED))
        sound = self.check_items(call, {one.position for one in objections.of_entries}, state, objections)
        objections.add(*self.check_duplicates(sound, DUPLICATES))
        found = (state.item(action.place) for action in sound if isinstance(action, Get))
        if sum(item_size(item).most for item in found if item) > MB:
            objections.add(open_corner("batch-execute.large-answer"))
        # Whether these count towards a mix or a duplicate is open.
        has_doubtful = any(one.rule in ("batch-execute.exists", *OF_NO_KNOWN_STEP) for one in objections.of_entries)
        if has_doubtful and (is_mixed(call.actions) or any_alike(call.actions)):
            objections[:] = [one for one in objections if one.rule not in ("batch-execute.mixed", self.duplicate_rule)]
            objections.add(Objection("batch-execute.open-mix", _MIXED, certainty="unlikely"))
        return sound

    def examine(self, body: Object, state: State, objections: Objections) -> Examination:
        self.allow_errors(exam := super().examine(body, state, objections))
        return exam

    def images(self, effect: Effect) -> list[Item | None]:
        paths = effect.action.options.paths if isinstance(effect.action, Get) else None
        if paths is None or effect.before is None:
            return [effect.returned]
        found = {label_of(path): value for path in paths if (value := look_up(effect.before, path))}
        return [found] if found else [found, None]

    def outcome_assertion(self, exam: Examination) -> Assertion | None:
        if exam.invalid:
            return None
        errors = [AnyOf([{"Code": one.reason} if one else None for one in choices]) for choices in self.outcomes(exam)]
        return Has(("Responses",), InOrder([{"Error": error} for error in errors]))

    def at_position(self, position: int, entries: int, pattern: Json, failed: bool = False) -> Object:
        return {"Responses": only_at(position, entries, {"Error": {"Item": pattern}} if failed else {"Item": pattern})}

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        responses = self.responses_in(exam, answer.document, deviations, "statement")
        if responses is None:
            return None
        reasons = [None if one.get("Error") is None else reason_in(one["Error"]) for one in responses]
        for position, ((due, *_), said) in enumerate(zip(self.outcomes(exam), reasons, strict=True)):
            if (due and due.reason) == (said and said.code) and not (due and due.rule in REFUSED_IN_ANY_FORM):
                _judge_entry(exam, position, due, responses[position], deviations)
        claims = [Claim((action,), _result(reasons[action.position])) for action in exam.actions]
        returned = [response.get("Item") for response in responses]
        return Reading(claims, reasons=reasons, returned=returned, capacity=answer.document.get("ConsumedCapacity"))

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        responses: list[Object] = [{} for _ in range(exam.call.entries)]
        for effect in effects:
            entry = responses[effect.action.position]
            entry["TableName"] = effect.action.table.label
            if not effect.done:
                entry["Error"] = _THROTTLED
            elif not effect.failure:
                entry["Item"] = self.images(effect)[-1 if choose() else 0]
        for failure in [*reversed(exam.objections.of_entries), *(one.failure for one in effects if one.failure)]:
            error = {"Code": failure.reason, "Message": failure.message} | self.item_on_failure(exam, failure)
            responses[failure.position] = {"TableName": _table_name(exam, failure.position, failure), "Error": error}
        entries = [{name: value for name, value in one.items() if value is not None} for one in responses]
        return {"Responses": entries} | consumed_by_table(exam, effects, choose)


BATCH_EXECUTE = BatchExecuteStatement()


def _judge_entry(exam: Examination, at: int, failure: Objection | None, entry: Object, deviations: Deviations) -> None:
    """Check that it names its table if it should, and that a failed one has no item."""
    rule = "batch-execute.error-entry" if failure else IN_A_BATCH.effect
    right, name = _table_name(exam, at, failure), entry.get("TableName")
    pattern = only_at(at, exam.call.entries, {"TableName": right, "Item": None if failure else Some("value")})
    deviations.check(rule)
    deviations.expect(Has(("Responses",), pattern), f"{rule}/wrong-tables", f"{rule}/extra-member")
    if name != right:
        summary = "An entry names its table where AWS's does not." if name else "An entry does not name its table."
        expected, actual = [{"TableName": right}], [{"TableName": name}]
        deviations.note(rule, Symptom.WRONG_TABLES, summary, expected, actual, severity="metadata")
    if failure and entry.get("Item") is not None:
        summary = "An entry has both Error and Item."
        deviations.note(rule, Symptom.EXTRA_MEMBER, summary, [{"Item": None}], [{"Item": entry["Item"]}])


def _table_name(exam: Examination, position: int, failure: Objection | None) -> str | None:
    """A statement that could not be translated has none."""
    if failure and failure.stage <= Stage.TABLE:
        return None
    return next((action.table.label for action in exam.call.actions if action.position == position), None)


def _result(reason: Reason | None) -> Result:
    if reason is None:
        return Result.DONE
    return Result.SKIPPED if reason.code in PASSING_REASONS else Result.FAILED
