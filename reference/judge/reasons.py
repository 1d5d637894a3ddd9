"""Judging which actions a reply says have failed, and why."""

from collections.abc import Sequence
from dataclasses import replace

from ..actions import CONDITION_REASON, Action, perform
from ..assertions import Exactly, Has
from ..deviations import Deviation, Symptom
from ..http import CANCELLED, PASSING_REASONS
from ..items.values import received_item
from ..model.objections import Objection, Stage
from ..model.traits import BESIDE_FAILURE, BESIDE_FALSE_CONDITION, OVERWRITE, Kind, tags
from ..operations import Examination
from ..operations.operation import Choices, Reason
from .refusals import expected_outcome, fitting, judge_error_body, mistreated, outcome_of, reply_summary
from .verdict import Verdict

_DUPLICATE_ITEM = "DuplicateItem"
_MEANINGS = {
    "ValidationException": "ValidationError",
    **{f"{code}Exception": code for code in (CONDITION_REASON, _DUPLICATE_ITEM, "ResourceNotFound")},
}


def judge_cancellation(verdict: Verdict) -> bool:
    """Judge a refusal that gives each action's reason. False if it is also, or only, to be judged as an error."""
    exam, matching = verdict.exam, fitting(verdict)
    if matching and verdict.reply.code != CANCELLED:
        return False
    reasons = exam.operation.reasons_in(exam, verdict.answer, verdict.deviations)
    if reasons is None:
        return False
    reasons = as_meant(verdict, reasons)
    if not exam.invalid:
        verdict.deviations.check(*(trait.rule for trait in verdict.traits if trait.kind is not Kind.FORM))
        judge_error_body(verdict)
        judge_reasons(verdict, reasons)
        return True
    if _is_evaluated(exam, reasons) and not (matching and all(map(_is_lawful, exam.operation.outcomes(exam), reasons))):
        _judge_evaluation(verdict)
        return True
    if any(objection in exam.lawful for objection in matching):
        judge_reasons(verdict, reasons)
    return False


def as_meant(verdict: Verdict, reasons: Sequence[Reason | None]) -> list[Reason | None]:
    """Correct codes such as ValidationException to ValidationError. That slip is reported once, as its own defect."""
    meant = [one and one._replace(code=_MEANINGS.get(one.code, one.code)) for one in reasons]
    if meant != list(reasons):
        summary = f"{verdict.exam.operation} gives an exception's name as the code of an action's failure."
        expected, actual = ({"reasons": [one.code if one else "None" for one in own]} for own in (meant, reasons))
        found = Deviation("transact.cancel-shape", Symptom.WRONG_CODE, summary, expected, actual, severity="behaviour")
        verdict.deviations.add(replace(found, assertion=outcome_of(verdict.exam, Symptom.WRONG_CODE)))
    return meant


def _is_evaluated(exam: Examination, reasons: Sequence[Reason | None]) -> bool:
    """Whether an invalid request was cancelled only for what is stored, or for the sake of its other actions."""
    flaw = exam.flaw
    own = reasons[flaw.position :][:1] if flaw and flaw.code != CANCELLED else reasons
    return any(reasons) and all(one is None or one.code in (CONDITION_REASON, _DUPLICATE_ITEM) for one in own)


def _judge_evaluation(verdict: Verdict) -> None:
    """An invalid request got as far as a condition. Either a check is missing, or it comes too late."""
    flaw = verdict.exam.flaw
    assert flaw
    found = mistreated(verdict, Symptom.ACCEPTED, detail=", and goes on to evaluate it")
    is_late = not flaw.message.startswith("Invalid ConditionExpression")
    verdict.deviations.add(replace(found, suspects=found.suspects | {BESIDE_FALSE_CONDITION}) if is_late else found)


def judge_reasons(verdict: Verdict, reasons: Sequence[Reason | None]) -> bool:
    """False unless each action failed if and as it had to."""
    exam = verdict.exam
    if not reasons or (not exam.failures and not exam.invalid and not any(reasons)):
        return True
    outcomes = exam.operation.outcomes(exam)
    if not any(reasons):
        outcomes = [choices[:1] for choices in outcomes]
    wrong = [at for at, reason in enumerate(reasons) if not _is_lawful(outcomes[at], reason)]
    for position, (choices, reason) in enumerate(zip(outcomes, reasons, strict=True)):
        if reason and position not in wrong and reason.code not in PASSING_REASONS:
            _judge_failure(verdict, [one for one in choices if one and one.reason == reason.code], reason)
    if wrong:
        # An action that is wrongly said to fail may be why another is not.
        position = min(wrong, key=lambda at: reasons[at] is None)
        found = _diagnose(verdict, position, outcomes[position][0], reasons[position])
        if exam.operation.by_position:
            expected = [choices[0].reason if choices[0] else "None" for choices in outcomes]
            actual = [f"{one.code}: {one.message}".strip(": ") if one else "None" for one in reasons]
            found = replace(found, expected={"reasons": expected}, actual={"reasons": actual})
        verdict.deviations.add(found)
    return not wrong


def _is_lawful(choices: Choices, reason: Reason | None) -> bool:
    if reason is None:
        return None in choices
    return reason.code in PASSING_REASONS or any(one and one.reason == reason.code for one in choices)


def _diagnose(verdict: Verdict, position: int, due: Objection | None, said: Reason | None) -> Deviation:
    """What is wrong, given the failure that is due at a position and the one that the reply has there."""
    exam, action = verdict.exam, verdict.exam.action_at(position)
    suspects = verdict.suspects([action.place] if action else [])
    has_flaw = due is not None and due.stage != Stage.CONDITION
    is_false = said is not None and said.code == CONDITION_REASON

    def deviation(rule: str, symptom: Symptom, summary: str) -> Deviation:
        expected, actual = expected_outcome(exam), reply_summary(verdict.reply)
        return Deviation(rule, symptom, summary, expected, actual, assertion=outcome_of(exam, symptom))

    if exam.invalid and (due is None or (said is None and len(exam.objections) > 1)):
        summary = "Where a key or a table is wrong, the reasons are not those of the actions that AWS reports."
        return replace(deviation("transact.key-fault-alone", Symptom.WRONG_REASONS, summary), context=verdict.traits)
    if action and action.condition and (is_false or (due and not has_flaw and said is None)):
        mistake = "fails a condition that is true" if is_false else "passes a condition that is false"
        found = deviation("item.failed", Symptom.MISJUDGED, f"{exam.operation} {mistake}.")
        # A condition needs a stored item, which says nothing against how puts replace one.
        return replace(found, suspects=suspects - {OVERWRITE})
    if due and has_flaw:
        if said is None or (is_false and due.stage < Stage.CONDITION):
            found = mistreated(verdict, Symptom.ACCEPTED, due)
        else:
            found = mistreated(verdict, Symptom.WRONG_CODE, due, said.code)
        return replace(found, suspects=found.suspects | {one for one in suspects if one.tag == BESIDE_FAILURE.tag})
    if due and action and _would_fail(action, verdict):
        summary = "An update is reported as faulty although its condition is false."
        return replace(deviation("transact.condition-first", Symptom.WRONG_REASONS, summary), context=suspects)
    if due and said and said.code != "ValidationError":
        return mistreated(verdict, Symptom.WRONG_CODE, due, said.code)
    return replace(mistreated(verdict, Symptom.REFUSED), suspects=suspects)


def _would_fail(action: Action, verdict: Verdict) -> bool:
    return perform(replace(action, condition=None), verdict.before.item(action.place)).failure is not None


def _judge_failure(verdict: Verdict, lawful: list[Objection], said: Reason) -> None:
    """The code is right. Are its words, and its item?"""
    exam, failure = verdict.exam, lawful[0]
    action = exam.action_at(failure.position)
    verdict.deviations.check(failure.rule, "item.failed-item")
    if exam.invalid and len(exam.objections) + len(exam.failures) > 1:
        verdict.deviations.check("transact.key-fault-alone")
    if len(exam.failures) > 1:
        verdict.deviations.check("transact.all-reasons")
    if action and failure.stage == Stage.CONDITION and _would_fail(action, verdict):
        verdict.deviations.check("transact.condition-first")
    if not any(one.worded_as(said.message) for one in lawful):
        found = mistreated(verdict, Symptom.WORDING, failure)
        verdict.deviations.add(replace(found, expected=failure.message, actual=said.message))
    if action is None:
        return
    item = exam.operation.item_on_failure(exam, failure).get("Item")
    pattern = exam.operation.at_position(failure.position, exam.call.entries, item and Exactly(item), failed=True)
    verdict.deviations.expect(Has((), pattern), "item.failed-item")
    if received_item(said.item) != item:
        symptom = Symptom.WRONG if item and said.item else Symptom.ABSENT if item else Symptom.UNASKED
        summary = "A failure does not have the stored item where ALL_OLD asks for it, and none otherwise."
        kind = tags(type(action).__name__.lower() if exam.operation.by_position else "")
        suspects = kind - tags("put") | verdict.odd_key(action)
        verdict.deviations.note("item.failed-item", symptom, summary, {"Item": item}, {"Item": said.item}, suspects)
