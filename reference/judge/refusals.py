"""Judging whether a request should have been refused, and how."""

from ..documents import Json, Object, member
from ..http import NOT_FOUND, SERIALIZATION, THROTTLING_RULES, UNKNOWN_OPERATION, VALIDATION, Reply
from ..model.batch import Batch, Objection, Stage, tags
from ..model.constraints import message_for
from ..model.precedence import lawful, precedence
from ..rules import RULES, Severity
from .symptoms import ACCEPTED, REFUSED, SERVER_ERROR, WORDING, WRONG_CODE
from .verdict import Deviation, Verdict

NAMESPACES = {
    VALIDATION: "com.amazon.coral.validate",
    NOT_FOUND: "com.amazonaws.dynamodb.v20120810",
    SERIALIZATION: "com.amazon.coral.service",
    UNKNOWN_OPERATION: "com.amazon.coral.service",
}
_OF_BOTH_OPERATIONS = {"wire.wrong-type", "wire.base64", "wire.null-value", "wire.bad-json"}
# The manual of API 2011-12-05 says that these are refused, and not with which code.
_ANY_CODE_IN_2011 = {
    "write.neither-member",
    "write.both-members",
    "write.member-null",
    "write.condition",
    "value.no-type",
}


def judge_acceptance(verdict: Verdict, reply: Reply) -> None:
    verdict.deviate(against(verdict, ACCEPTED, "was accepted", shown(reply)))
    if not verdict.batch.reads:
        verdict.after = None


def judge_error(verdict: Verdict, reply: Reply) -> None:
    batch, answer = verdict.batch, verdict.answer
    matching = [objection for objection in batch.objections if _fits(objection, verdict, reply)]
    if matching and (answer.outcome == "refusal" or matching[0].stage in (Stage.SIZE, Stage.SIGNATURE)):
        _judge_choice(verdict, reply, matching)
    elif answer.outcome == "failure":
        # A passing failure is lawful. It is the runner's to find out whether this one passes.
        verdict.deviate(against(verdict, SERVER_ERROR, "gets a server error every time", shown(reply)))
        verdict.after = verdict.after if batch.reads else None
    elif answer.outcome == "throttle":
        _judge_throttle(verdict, reply)
    elif answer.outcome == "denial" and not any(objection.stage == Stage.SIGNATURE for objection in batch.objections):
        return
    elif not batch.invalid:
        verdict.deviate(against(verdict, REFUSED, "was refused", shown(reply)))
    elif not answer.code and reply.status == 400 and batch.objections[0].stage > Stage.ROUTE:
        summary = "An error has no JSON body with a __type, so clients cannot tell its code."
        verdict.deviate(Deviation("wire.error-body", "no-code", summary, _expected(batch), shown(reply)))
    else:
        verdict.deviate(against(verdict, WRONG_CODE, f"was refused with {answer.code or reply.status}", shown(reply)))


def against(verdict: Verdict, symptom: str, event: str, actual: Json, severity: Severity | None = None) -> Deviation:
    """A deviation in how the request as a whole was treated: charged to its fault, or else to its traits."""
    batch = verdict.batch
    if not batch.invalid:
        rule, symptom = ("get.items", f"read-{symptom}") if batch.reads else ("write.effect", symptom)
        summary = f"A valid request {event}."
        return Deviation(rule, symptom, summary, {"status": 200}, actual, verdict.traits, severity or "behaviour")
    first = next(objection for objection in batch.objections if objection.certain)
    traits = first.traits | tags("get" * (batch.reads and first.rule in _OF_BOTH_OPERATIONS))
    reason = f' ("{first.message[:200]}")' if first.message and batch.api == "2012-08-10" else ""
    summary = f"A request that must be refused{reason} {event}."
    return Deviation(first.rule, symptom, summary, _expected(batch), actual, traits, severity, context=verdict.traits)


def shown(reply: Reply) -> Object:
    if reply.status == 0:
        return {"no answer": str(reply)}
    if reply.code:
        return {"status": reply.status, "code": reply.code, "message": reply.message}
    return {
        "status": reply.status,
        "body": reply.body[:300].decode(errors="replace") if reply.document is None else reply.document,
    }


def _expected(batch: Batch) -> Object:
    if batch.api == "appsync":
        return {"error": "ctx.error or a GraphQL error, of any type"}
    certain = [objection for objection in batch.objections if objection.certain]
    message = message_for(certain) if batch.api == "2012-08-10" else ""
    return {
        name: value
        for name, value in [("status", certain[0].status), ("code", certain[0].code), ("message", message)]
        if value
    }


def _fits(objection: Objection, verdict: Verdict, reply: Reply) -> bool:
    """Whether the reply is a way to raise this objection."""
    if objection.stage == Stage.SIZE:
        return reply.status == 0 or (400 <= reply.status < 500 and verdict.answer.outcome == "refusal")
    if objection.stage == Stage.ROUTE:
        return reply.status == 404
    if verdict.batch.api == "appsync":
        return True
    if verdict.batch.api == "2011-12-05" and objection.rule in _ANY_CODE_IN_2011:
        return reply.status == 400
    return reply.code == objection.code


def _judge_choice(verdict: Verdict, reply: Reply, matching: list[Objection]) -> None:
    """The reply has the code of one of the request's faults. Is it the right fault, in AWS's words?"""
    batch, allowed = verdict.batch, lawful(verdict.batch)
    first = next((objection for objection in batch.objections if objection.certain), matching[0])
    verdict.check(first.rule, *(trait.rule for trait in first.traits))
    if batch.api == "appsync" or matching[0].stage <= Stage.ROUTE:
        return
    _judge_error_body(verdict, reply)
    if batch.api != "2012-08-10":
        return
    verdict.check(*(precedence(first, other, batch.reads) or "" for other in batch.objections))
    worded = [objection for objection in matching if objection.worded_as(reply.message)]
    if not any(objection in allowed for objection in matching):
        _out_of_order(verdict, reply, first, matching[0], WRONG_CODE, None)
    elif worded and not any(objection in allowed for objection in worded):
        _out_of_order(verdict, reply, first, worded[0], WORDING, "wording")
    elif not worded and batch.invalid:
        verdict.deviate(against(verdict, WORDING, "was refused in other words", shown(reply), "wording"))


def _out_of_order(
    verdict: Verdict, reply: Reply, first: Objection, chosen: Objection, symptom: str, severity: Severity | None
) -> None:
    if first.stage == Stage.PRESENCE and symptom == WRONG_CODE:
        # So many tables cannot be made, so this request is the only test of the limit on them.
        verdict.deviate(against(verdict, symptom, f"was refused with {reply.code}", shown(reply)))
    elif rule := precedence(first, chosen, verdict.batch.reads):
        summary = f"Of two faults, {chosen.rule} was reported although {first.rule} comes first."
        severity = "wording" if RULES[first.rule].severity == "wording" else severity
        expected = _expected(verdict.batch)
        verdict.deviate(
            Deviation(rule, symptom, summary, expected, shown(reply), severity=severity, context=verdict.traits)
        )


def _judge_error_body(verdict: Verdict, reply: Reply) -> None:
    verdict.check("wire.error-body")
    if reply.status != 400:
        verdict.deviate(
            Deviation("wire.error-body", "status", "An error has the right code but not status 400.", 400, reply.status)
        )
    if verdict.batch.api == "2012-08-10" and reply.code in NAMESPACES:
        right, found = f"{NAMESPACES[reply.code]}#{reply.code}", member(reply.document, "__type")
        text = "Message" if reply.code == SERIALIZATION else "message"
        if reply.message and not member(reply.document, text):
            summary = "An error's text is in a member of another letter case than AWS's."
            verdict.deviate(
                Deviation(
                    "wire.error-body", "text-member", summary, text, text[0].swapcase() + text[1:], severity="wording"
                )
            )
        if found != right:
            summary = "An error's __type has another namespace than AWS's."
            verdict.deviate(Deviation("wire.error-body", "namespace", summary, right, found, severity="wording"))


def _judge_throttle(verdict: Verdict, reply: Reply) -> None:
    if rule := THROTTLING_RULES.get(reply.code):
        verdict.check(rule)
        if reply.status != 400:
            verdict.deviate(Deviation(rule, "status", f"{reply.code} does not have status 400.", 400, reply.status))
