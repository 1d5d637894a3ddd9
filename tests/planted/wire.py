"""Faults in the HTTP around an answer."""

import zlib
from collections.abc import Callable
from dataclasses import replace

from dynacheck.reference.http import AUTHENTICATION_CODES, THROTTLING_RULES, Refusal, Reply, Request, Signing
from dynacheck.reference.server.dynamodb import compressed, error_reply
from dynacheck.reference.server.faults import Fault


class _Rewrites(Fault):
    def rewrite(self, request: Request, reply: Reply) -> Reply:
        raise NotImplementedError

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        return self.rewrite(request, proceed(request))


class LabelsJsonAsHtml(_Rewrites):
    """Answers are labelled text/html."""

    rule = "wire.response-type"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return reply.with_header("content-type", "text/html")


class OmitsRequestId(_Rewrites):
    """Answers have no request id."""

    rule = "wire.request-id"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return replace(
            reply, headers={name: text for name, text in reply.headers.items() if name != "x-amzn-requestid"}
        )


class HasNoHealthCheck(_Rewrites):
    """GET / is not found."""

    rule = "wire.health"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return Reply(404) if request.method == "GET" else reply


class OmitsChecksum(_Rewrites):
    """Answers have no checksum."""

    rule = "wire.crc32"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return replace(reply, headers={name: text for name, text in reply.headers.items() if name != "x-amz-crc32"})


class ChecksumsLatin1(_Rewrites):
    """The checksum is of the body's text in Latin-1, not of its bytes."""

    rule = "wire.crc32"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        wrong = zlib.crc32(reply.body.decode().encode("latin-1", "replace"))
        return reply if reply.compressed else reply.with_header("x-amz-crc32", str(wrong))


class ChecksumsBeforeCompressing(_Rewrites):
    """The checksum of a compressed answer covers the plain bytes."""

    rule = "wire.crc32-gzip"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return reply.with_header("x-amz-crc32", str(zlib.crc32(reply.body)))


class CompressesUnasked(_Rewrites):
    """Large answers are compressed whether or not the client allows it."""

    rule = "wire.gzip-response"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return compressed(reply).checksummed() if 4096 < len(reply.body) < 100_000 else reply


class AnswersNotFoundWith404(_Rewrites):
    """A batch's ResourceNotFoundException has status 404."""

    rule = "wire.error-body"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return (
            replace(reply, status=404)
            if reply.code == "ResourceNotFoundException" and request.operation.startswith("Batch")
            else reply
        )


class OmitsNamespaces(_Rewrites):
    """An error's __type is the bare code."""

    rule, wording = "wire.error-body", True
    only = ("2012-08-10",)

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return (
            replace(reply, body=reply.body.replace(b"com.amazon.coral.validate#", b"")).checksummed()
            if reply.code
            else reply
        )


class RewordsDuplicates(_Rewrites):
    """Repeated keys in a write are refused in words of the server's own."""

    rule, related, wording = "write.duplicate-key", ("write.duplicate-number-key",), True
    only = ("2012-08-10",)

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        reworded = replace(
            reply, body=reply.body.replace(b"Provided list of item keys contains duplicates", b"Repeated key")
        )
        return reworded.checksummed() if request.operation == "BatchWriteItem" and reply.code else reply


class RefusesSdkHeaders(_Rewrites):
    """A request with the headers that SDKs add is refused."""

    rule = "sdk.boto3"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return (
            error_reply(Refusal("Unexpected header"), request) if "amz-sdk-invocation-id" in request.headers else reply
        )


class SplitsAuthorizationAtSpaces(Fault):
    """An Authorization header without spaces after its commas is refused. The one key that it takes is dummy:dummy."""

    rule, swept = "wire.request", False
    only = ("2012-08-10",)
    keys = {"dummy": "dummy"}

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        if ",Signature=" in request.headers.get("authorization", ""):
            return error_reply(Refusal("Authorization header requires 'Signature' parameter."), request)
        return proceed(request)


class ThrottlesWith429(Fault):
    """Every third batch is throttled, with status 429."""

    def __init__(self, code: str) -> None:
        self.rule, self._code, self._batches = THROTTLING_RULES[code], code, 0

    @property
    def name(self) -> str:
        return f"status-429-{self.rule}"

    def exchange(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        if request.operation.startswith("Batch"):
            self._batches += 1
            if self._batches % 3 == 0:
                return error_reply(Refusal("Slow down", self._code, 429), request)
        return proceed(request)


class DeniesVaguely(_Rewrites):
    """Such a signature gets a plain AccessDeniedException. The one key that it takes is dummy:dummy."""

    keys = {"dummy": "dummy"}

    def __init__(self, signature: Signing) -> None:
        self.rule, self._signature = f"wire.auth-{signature.replace('wrong', 'signature')}", signature

    @property
    def name(self) -> str:
        return f"access-denied-{self.rule}"

    def rewrite(self, request: Request, reply: Reply) -> Reply:
        return (
            error_reply(Refusal("", "AccessDeniedException"), request)
            if request.signature == self._signature
            else reply
        )


VARIANTS = [*map(ThrottlesWith429, THROTTLING_RULES), *map(DeniesVaguely, AUTHENTICATION_CODES)]
