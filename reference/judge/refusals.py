"""Judging whether a request should have been refused, and how."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..assertions import Assertion, Has, Refused, Succeeds, Text
from ..deviations import Deviation, Symptom
from ..documents import Json, Object, is_object, load, member
from ..http import CANCELLED, NAMESPACES, SERIALIZATION, THROTTLING_RULES, VALIDATION, Reply
from ..model.objections import Objection, Stage
from ..model.traits import Kind, Traits
from ..operations import Examination
from ..rules import RULES, Severity
from .verdict import Verdict

# The manual of API 2011-12-05 says that these are refused, and not with which code.
_ANY_CODE_2011 = ("write.neither-member", "write.both-members", "write.member-null", "write.condition", "value.no-type")
_EVENTS = {
    Symptom.ACCEPTED: "accepts {}",
    Symptom.REFUSED: "refuses {}",
    Symptom.WRONG_CODE: "refuses {} with the wrong error, ",
    Symptom.WORDING: "refuses {} in other words than AWS",
    Symptom.SERVER_ERROR: "answers {} with a server error",
    Symptom.HANG: "never answers {}",
}


def judge_error(verdict: Verdict) -> None:
    exam, reply, answer, deviations = verdict.exam, verdict.reply, verdict.answer, verdict.deviations
    matching = fitting(verdict)
    deviations.expect(outcome_of(exam, Symptom.NO_CODE), "wire.error-body/no-code")
    # A connection may be dropped for a request's size, and a denial is the answer to a bad signature.
    is_for_a_flaw = matching and (answer.outcome == "refusal" or matching[0].stage in (Stage.SIZE, Stage.SIGNATURE))
    is_unauthorised = answer.outcome == "denial" and all(one.stage != Stage.SIGNATURE for one in exam.objections)
    is_groundless = not exam.flaw and (not exam.failures or answer.code == VALIDATION)
    lacks_its_code = exam.flaw and exam.flaw.stage > Stage.ROUTE and reply.status == 400 and not answer.code
    if is_for_a_flaw:
        _judge_choice(verdict, matching)
    elif answer.outcome == "failure":  # lawful if it passes, which is the runner's to find out
        deviations.add(mistreated(verdict, Symptom.HANG if reply.timed_out else Symptom.SERVER_ERROR))
    elif answer.outcome == "throttle":
        _judge_throttle(verdict)
    elif is_unauthorised:
        pass  # that is about the user's permissions, and not the server. The runner calls the scenario inconclusive
    elif is_groundless:
        deviations.add(mistreated(verdict, Symptom.REFUSED))
    elif lacks_its_code:
        summary = "An error has no JSON body with a __type, so clients cannot tell its code."
        deviations.note("wire.error-body", Symptom.NO_CODE, summary, expected_outcome(exam), reply_summary(reply))
    else:
        failure = None if exam.flaw else exam.failures[0]
        deviations.add(mistreated(verdict, Symptom.WRONG_CODE, failure, str(answer.code or reply.status)))


def outcome_of(exam: Examination, symptom: Symptom) -> Assertion:
    """How the request as a whole must be treated."""
    if own := exam.operation.outcome_assertion(exam) if symptom is not Symptom.WORDING else None:
        return own
    if not exam.operation.must_be_refused(exam):
        return Succeeds()
    if exam.api == "appsync":
        return Refused()
    lawful, older = exam.lawful if exam.invalid else [*exam.failures, *exam.lawful], exam.api == "2011-12-05"
    any_code = [one.stage in (Stage.SIZE, Stage.ROUTE) or (older and one.rule in _ANY_CODE_2011) for one in lawful]
    errors = {(one.status, "" if is_open else one.code) for one, is_open in zip(lawful, any_code, strict=True)}
    wordings = {text for one in lawful for text in one.wordings or [one.message]}
    return Refused((), sorted(errors), sorted(wordings) if symptom is Symptom.WORDING else ())


def mistreated(verdict: Verdict, symptom: Symptom, failure: Objection | None = None, detail: str = "") -> Deviation:
    """The reply is not what the request must get, or not what it must get for this failure of one action."""
    event = _EVENTS[symptom] + detail
    is_miscoded = failure and symptom is Symptom.WRONG_CODE
    severity = "wording" if symptom is Symptom.WORDING else "behaviour" if is_miscoded else None
    return request_deviation(verdict, symptom, event, reply_summary(verdict.reply), severity, failure)


def request_deviation(
    verdict: Verdict,
    symptom: Symptom,
    event: str,
    actual: Json,
    severity: Severity | None = None,
    flaw: Objection | None = None,
) -> Deviation:
    """A deviation in how the request as a whole was treated: charged to its flaw, or else to its traits.

    `event` is what the operation does, with {} for the request: "accepts {}".
    """
    exam = verdict.exam
    flaw = None if symptom is Symptom.REFUSED else flaw or exam.flaw
    summary = f"{exam.operation} {event.replace('{}', _in_words(flaw) if flaw else 'a valid request', 1)}."
    rule, outcome = exam.operation.subjects.effect, outcome_of(exam, symptom)
    found = Deviation(rule, symptom, summary, expected_outcome(exam), actual, assertion=outcome)
    if flaw is None:
        return replace(found, suspects=verdict.traits, severity=severity or "behaviour")
    suspects = flaw.traits if symptom is Symptom.WORDING else flaw.traits | _beside(flaw, verdict)
    return replace(found, rule=flaw.rule, suspects=suspects, severity=severity, context=verdict.traits)


def _beside(flaw: Objection, verdict: Verdict) -> Traits:
    """A statement that fails only for its item's presence or absence is valid, so whatever is odd in it is suspect."""
    if flaw.stage != Stage.UPDATE or flaw.reason == "ValidationError":
        return frozenset()
    return frozenset(trait for trait in verdict.traits if trait.rule and trait.kind <= Kind.KEYS)


def _in_words(flaw: Objection) -> str:
    of_its_rule = RULES[flaw.rule].flaw if flaw.rule in RULES else ""  # an open question is no rule
    return flaw.flaw or of_its_rule or "an invalid request"


def reply_summary(reply: Reply) -> Object:
    """The whole reply but its headers, as findings show it."""
    if reply.status == 0:
        return {"no answer": str(reply)}
    if reply.code:
        error = {"status": reply.status, "code": reply.code, "message": reply.message}
        said = {*error, "__type", "Message"}
        return error | {name: value for name, value in reply.document.items() if name not in said}
    body = reply.body[:300].decode(errors="replace") if reply.document is None else reply.document
    if is_object(body) and isinstance(run := member(body, "data", "run"), str):  # AppSync's result, as JSON text
        with suppress(ValueError):
            body = body | {"data": body["data"] | {"run": load(run)}}
    return {"status": reply.status, "body": body}


def expected_outcome(exam: Examination) -> Object:
    if not exam.invalid and not exam.failures:
        return {"status": 200}
    if not exam.operation.must_be_refused(exam):
        return {"status": 200, "errors": [due and due.reason for due, *_ in exam.operation.outcomes(exam)]}
    if exam.api == "appsync":
        return {"error": "ctx.error or a GraphQL error, of any type"}
    certain = [objection for objection in exam.objections if objection.certain]
    refusal = exam.operation.refusal(exam, certain or exam.failures)
    message = str(refusal) if exam.api == "2012-08-10" else ""
    members = {"status": refusal.status, "code": refusal.code, "message": message}
    return {name: value for name, value in members.items() if value}


def fitting(verdict: Verdict) -> list[Objection]:
    return [one for one in verdict.exam.objections if one.certainty != "open" and _fits(one, verdict)]


def _fits(objection: Objection, verdict: Verdict) -> bool:
    """Whether the reply is a way to raise this objection."""
    reply = verdict.reply
    if objection.stage == Stage.SIZE:
        return reply.status == 0 or (400 <= reply.status < 500 and verdict.answer.outcome == "refusal")
    if objection.stage == Stage.ROUTE:
        return reply.status == 404
    if verdict.exam.api == "appsync":
        return True
    if verdict.exam.api == "2011-12-05" and objection.rule in _ANY_CODE_2011:
        return reply.status == 400
    return reply.code == objection.code


def _judge_choice(verdict: Verdict, matching: list[Objection]) -> None:
    """The reply has the code of one of the request's flaws. Is it the right flaw, in AWS's words?"""
    exam, allowed = verdict.exam, verdict.exam.lawful
    first = exam.objections.first_certain or matching[0]
    verdict.deviations.check(first.rule, *(trait.rule for trait in first.traits))
    if exam.api == "appsync":
        _judge_resolver_error(verdict)
    elif matching[0].stage > Stage.ROUTE:
        judge_error_body(verdict)
    if exam.api != "2012-08-10" or matching[0].stage <= Stage.ROUTE:
        return
    verdict.deviations.check(*(exam.operation.precedence(first, other) or "" for other in exam.objections))
    worded = [one for one in matching if one.code == CANCELLED or one.worded_as(verdict.reply.message)]
    worded = [one for one in worded if one in allowed or one.message]  # "" fits any reply
    if not any(objection in allowed for objection in matching):
        _out_of_order(verdict, first, matching[0], Symptom.WRONG_CODE)
    elif worded and not any(objection in allowed for objection in worded):
        _out_of_order(verdict, first, worded[0], Symptom.WORDING)
    elif not worded and exam.invalid:
        verdict.deviations.add(mistreated(verdict, Symptom.WORDING))


def _out_of_order(verdict: Verdict, first: Objection, chosen: Objection, symptom: Symptom) -> None:
    exam, deviations = verdict.exam, verdict.deviations
    if first.stage == Stage.PRESENCE and symptom is Symptom.WRONG_CODE:
        # So many tables cannot be made, so this request is the only test of the limit on them.
        deviations.add(mistreated(verdict, symptom, detail=verdict.reply.code))
    elif rule := exam.operation.precedence(first, chosen):
        summary = f"Of two faults, it reports {_in_words(chosen)}, although {_in_words(first)} comes first."
        severity = "wording" if symptom is Symptom.WORDING or RULES[first.rule].severity == "wording" else None
        expected, actual = expected_outcome(exam), reply_summary(verdict.reply)
        deviations.expect(outcome_of(exam, symptom), rule)
        deviations.add(Deviation(rule, symptom, summary, expected, actual, severity=severity, context=verdict.traits))


def judge_error_body(verdict: Verdict) -> None:
    reply, deviations = verdict.reply, verdict.deviations
    deviate = partial(deviations.note, "wire.error-body")
    deviations.check("wire.error-body")
    deviations.expect(Has(("status",), 400), "wire.error-body/status")
    if reply.status != 400:
        deviate(Symptom.STATUS, "An error has the right code but not status 400.", 400, reply.status)
    if verdict.exam.api == "2012-08-10" and reply.code in NAMESPACES:
        right, found = f"{NAMESPACES[reply.code]}#{reply.code}", member(reply.document, "__type")
        text, other = ("Message", "message") if reply.code == SERIALIZATION else ("message", "Message")
        deviations.expect(Has((), {text: Text("")}), "wire.error-body/text-member")
        deviations.expect(Has(("__type",), right), "wire.error-body/namespace")
        if reply.message and not member(reply.document, text):
            summary = "An error's text is in a member of another letter case than AWS's."
            deviate(Symptom.TEXT_MEMBER, summary, {text: reply.message}, {other: reply.message}, severity="wording")
        if found != right:
            summary = "An error's __type has another namespace than AWS's."
            deviate(Symptom.NAMESPACE, summary, right, found, severity="wording")


def _judge_resolver_error(verdict: Verdict) -> None:
    """The form of a refusal is open. Only AWS's wording for two kinds is on record."""
    answer, first = verdict.answer, verdict.exam.objections.first_certain
    if first and first.rule == "appsync.operation":
        verdict.deviations.check("appsync.bad-document")
        verdict.deviations.expect(Has(("error code",), "MappingTemplate"), "appsync.bad-document")
        if answer.code != "MappingTemplate":
            summary = "An unreadable document gets another error type than AWS's."
            verdict.deviations.note("appsync.bad-document", Symptom.OTHER_TYPE, summary, "MappingTemplate", answer.code)
    elif first and answer.code.startswith("DynamoDB:"):
        verdict.deviations.check("appsync.message")
        verdict.deviations.expect(Has(("error message",), Text("Status Code: 400")), "appsync.message")
        if "Status Code: 400" not in answer.message:
            summary = "DynamoDB's message lacks AppSync's suffix."
            expected = "… (Service: DynamoDb, Status Code: 400, Request ID: …)"
            verdict.deviations.note("appsync.message", Symptom.NO_SUFFIX, summary, expected, answer.message)


def _judge_throttle(verdict: Verdict) -> None:
    reply = verdict.reply
    if rule := THROTTLING_RULES.get(reply.code):
        verdict.deviations.check(rule)
        if reply.status != 400:
            summary = f"{reply.code} does not have status 400."
            verdict.deviations.note(rule, Symptom.STATUS, summary, 400, reply.status)
