"""ExecuteTransaction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..actions import Action, Check, Get
from ..assertions import Has, InOrder
from ..deviations import Deviations, Symptom
from ..documents import Object, member
from ..http import CANCELLED, Answer
from ..model import shapes
from ..model.constraints import NO_TABLE
from ..model.expressions import open_corner
from ..model.keys import MISMATCH, in_words_of_a_put
from ..model.objections import Objection, Objections, Stage
from ..partiql.check import PARAMETER_VALUE
from ..partiql.parse import Statement
from ..rules.statements import IN_A_TRANSACTION
from ..tables import State
from .operation import Call, Choices, Examination, Reading, Result
from .statements import ENTRY, OF_NO_KNOWN_STEP, REFUSED_IN_ANY_FORM, SELECT_KEY, OfStatements, is_mixed, misfit
from .tokens import TOKEN
from .transactions import ON_ONE_ITEM, Transaction, check_payload

_MIXED = "ExecuteTransaction API does not support both read and write operations in the same request."
_EXISTS_FORM = "EXISTS() must contain a single item read with additional condition"
_RETURNING = "RETURNING clause is not supported in ExecuteTransaction."
_READING_AN_INDEX = "Reads on indices are not supported within transactions."
_CHECKING_AN_INDEX = "Operations on indices are not supported in transactions"


class ExecuteTransaction(OfStatements, Transaction):
    name, tag, member, entry = "ExecuteTransaction", "execute-transaction", "TransactStatements", ENTRY
    shape: shapes.Structure = {member: shapes.ListOf(ENTRY), "ReturnConsumedCapacity": "String", TOKEN: "String"}
    subjects, areas = IN_A_TRANSACTION, ("execute-transaction.",)
    count_rule, required_rule = "execute-transaction.count", "execute-transaction.members"
    duplicate_rule = "execute-transaction.duplicate"

    def report(self, found: Iterable[Objection], position: int, objections: Objections) -> None:
        """A flaw that shows only against the statement's table cancels the transaction. Others fail the call."""
        for one in found:
            if one.stage >= Stage.TABLE or one.rule in REFUSED_IN_ANY_FORM:
                one = replace(one, code=CANCELLED, stage=Stage.KEYS)
            elif one.message == "The statement was empty.":
                one = Objection(self.required_rule, "ExecuteTransaction can not have empty statement.").tagged("blank")
            elif one.rule.startswith(("statement.", "execute-transaction.")) and one.rule != PARAMETER_VALUE:
                message = f"Validation failed in TransactStatements[{position}]: {one.message}"
                one = replace(one, message=message, wordings=one.wordings or (one.message,))
            objections.add(one, position=position)

    def check_form(self, statement: Statement, action: Action) -> Iterator[Objection]:
        (_, problem), index = misfit(action), statement.index
        is_read, is_check = isinstance(action, Get), isinstance(action, Check)
        if not action.table.exists:
            yield Objection("execute-transaction.missing-table", NO_TABLE, Stage.TABLE, reason="ResourceNotFound")
            if is_check and not action.condition:
                yield open_corner("statement.other-text")
        elif statement.returning:
            yield Objection("execute-transaction.returning", self.bad_returning(statement) or _RETURNING)
        elif is_read and index is not None:
            yield Objection("execute-transaction.select-key", _READING_AN_INDEX).tagged("index")
        elif is_read and (problem == "missing" or action.condition):
            kind = "" if problem else "condition"
            yield Objection("execute-transaction.select-key", SELECT_KEY.format(self.name)).tagged(kind)
        elif is_check and index is not None:
            yield Objection("execute-transaction.exists-form", _CHECKING_AN_INDEX).tagged("index")
        elif is_check and (problem == "missing" or not action.condition):
            yield Objection("execute-transaction.exists-form", _EXISTS_FORM)
        elif problem:
            rule = "statement.other-text" if is_check else "execute-transaction.key"
            yield in_words_of_a_put(Objection(rule, MISMATCH, Stage.KEYS).tagged(problem), action)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        refused = {one.position for one in objections if one.certain or one.certainty == "likely"}
        if is_mixed(call.actions):
            objections.add(Objection("execute-transaction.mixed", _MIXED))
        sound = self.check_items(call, refused, state, objections)
        objections.add(*self.check_duplicates(sound, ON_ONE_ITEM))
        objections.add(*check_payload(sound, state, "transact.payload-margin"))
        return sound

    def check_failures(self, exam: Examination) -> None:
        """A cancellation for statements that do not fit their tables may also give the flaws in REFUSED_IN_ANY_FORM."""
        self.allow_errors(exam)
        for one in exam.failures:
            if exam.invalid and one.rule in REFUSED_IN_ANY_FORM:
                early = replace(one, code=CANCELLED, stage=Stage.KEYS, certainty="unlikely")
                exam.objections.add(early, position=one.position)

    def order(self, first: Objection, second: Objection) -> str | None:
        if second.rule in REFUSED_IN_ANY_FORM:
            return None
        if first.stage <= Stage.VALUES and second.code == CANCELLED:
            return "execute-transaction.invalid"
        is_staged = first.code == CANCELLED and first.rule not in OF_NO_KNOWN_STEP
        return "execute-transaction.staged" if is_staged and second.rule == self.duplicate_rule else None

    def reported_early(self, early: Sequence[Objection]) -> set[int] | None:
        if any(one.rule in OF_NO_KNOWN_STEP for one in early):
            return None
        return {one.position for one in early}

    def outcomes(self, exam: Examination) -> list[Choices]:
        """Of several statements that fail on their items, only one need say so."""
        outcomes = super().outcomes(exam)
        return [[*choices, None] for choices in outcomes] if len(exam.failures) > 1 and not exam.invalid else outcomes

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        if exam.read_only:
            if reading := super().read(exam, answer, deviations):
                self._judge_names(answer.document["Responses"], deviations)
            return reading
        rule, responses = self.subjects.effect, member(answer.document, "Responses")
        deviations.check(rule)
        deviations.expect(Has(("Responses",), []), f"{rule}/wrong")
        if responses != []:
            summary = "A transaction that writes does not answer with empty Responses."
            deviations.note(rule, Symptom.WRONG, summary, [], responses, severity="metadata")
        return Reading(self.claims(exam, Result.DONE), capacity=member(answer.document, "ConsumedCapacity"))

    def _judge_names(self, responses: list[Object], deviations: Deviations) -> None:
        rule, unnamed = self.subjects.effect, [{"TableName": None}] * len(responses)
        deviations.expect(Has(("Responses",), InOrder(list(unnamed))), f"{rule}/wrong-tables")
        if (names := [{"TableName": one.get("TableName")} for one in responses]) != unnamed:
            summary = "An entry names its table where AWS's does not."
            deviations.note(rule, Symptom.WRONG_TABLES, summary, unnamed, names, severity="metadata")


EXECUTE_TRANSACTION = ExecuteTransaction()
