"""Judging the HTTP around a DynamoDB reply."""

import zlib

from ..assertions import Checksummed, Has, Text
from ..deviations import Symptom
from ..http import AMZ_JSON, THROTTLING_RULES, Request
from .verdict import Verdict

_ASSERTIONS = {
    "wire.response-type": Has(("headers", "content-type"), Text(f"^{AMZ_JSON} *(;|$)")),
    "wire.request-id": Has(("headers", "x-amzn-requestid"), Text(".")),
    "wire.gzip-response": Has(("headers", "content-encoding"), None),
    **dict.fromkeys(["wire.crc32", "wire.crc32-gzip"], Checksummed(("headers", "x-amz-crc32"))),
    **dict.fromkeys(THROTTLING_RULES.values(), Has(("status",), 400, "throttled")),
}


def judge_headers(verdict: Verdict, request: Request) -> None:
    reply, deviations = verdict.reply, verdict.deviations
    for rule, assertion in _ASSERTIONS.items():
        deviations.expect(assertion, rule)
    # A front end answers other statuses, and nothing is on record about its headers.
    if reply.status not in (200, 400) or reply.document is None or verdict.exam.unjudged:
        return
    if not reply.headers:
        return  # the caller has only the body
    deviations.check("wire.response-type", "wire.request-id", "wire.crc32", "wire.gzip-response")
    content_type = reply.headers.get("content-type")
    if (content_type or "").partition(";")[0].strip() != AMZ_JSON:
        summary = "The reply has another content type than AWS's."
        deviations.note("wire.response-type", Symptom.OTHER_TYPE, summary, AMZ_JSON, content_type)
    if not reply.headers.get("x-amzn-requestid"):
        deviations.note("wire.request-id", Symptom.ABSENT, "The reply has no x-amzn-RequestId.", "a request id", None)
    if reply.compressed is not None and "gzip" not in request.headers.get("accept-encoding", ""):
        summary = "The reply is compressed although the request did not allow that."
        deviations.note("wire.gzip-response", Symptom.UNASKED, summary, None, reply.headers.get("content-encoding"))
    rule = "wire.crc32" if reply.compressed is None else "wire.crc32-gzip"
    right, found = str(zlib.crc32(reply.compressed or reply.body)), reply.headers.get("x-amz-crc32")
    if found is None:
        deviations.note("wire.crc32", Symptom.ABSENT, "The reply has no x-amz-crc32.", "a checksum", None)
        return
    deviations.check(rule)
    if found != right:
        deviations.note(rule, Symptom.WRONG, "x-amz-crc32 is wrong, so SDKs discard the reply.", right, found)


def judge_health(verdict: Verdict) -> None:
    reply, deviations = verdict.reply, verdict.deviations
    deviations.check("wire.health")
    deviations.expect(Has(("status",), 200), "wire.health")
    deviations.expect(Has(("text",), Text("^healthy: ")), "wire.health")
    if reply.status != 200 or not reply.body.startswith(b"healthy: "):
        expected = "200 healthy: dynamodb.<region>.amazonaws.com"
        symptom = Symptom.SERVER_ERROR if verdict.answer.outcome == "failure" else Symptom.OTHER_ANSWER
        deviations.note("wire.health", symptom, "GET / is not AWS's health check.", expected, str(reply))
