"""An HTTP exchange as plain data. Header names are in lower case."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from .documents import Json, Object, children, load, member

AMZ_JSON = "application/x-amz-json-1.0"

# The runner signs a request as this says; the server says what it found the signature to be.
Signing = Literal["valid", "missing", "incomplete", "unknown-key", "wrong"]

# How its headers go on the wire. SDKs differ in these ways.
Spelling = Literal[
    "usual", "capitalised-headers", "upper-case-headers", "reversed-headers", "tight-authorization", "sdk-headers"
]

VALIDATION = "ValidationException"
SERIALIZATION = "SerializationException"
NOT_FOUND = "ResourceNotFoundException"
CONDITION_FAILED = "ConditionalCheckFailedException"
CANCELLED = "TransactionCanceledException"
TOKEN_MISMATCH = "IdempotentParameterMismatchException"
# These refuse a request without effect, for what other clients are doing.
IN_PROGRESS = "TransactionInProgressException"
CONFLICTS = ("TransactionConflictException", IN_PROGRESS)
PASSING_REASONS = ("TransactionConflict", "ProvisionedThroughputExceeded", "ThrottlingError", "RequestLimitExceeded")
UNKNOWN_OPERATION = "UnknownOperationException"
THROUGHPUT_EXCEEDED = "ProvisionedThroughputExceededException"
NAMESPACES = {
    VALIDATION: "com.amazon.coral.validate",
    NOT_FOUND: "com.amazonaws.dynamodb.v20120810",
    SERIALIZATION: "com.amazon.coral.service",
    UNKNOWN_OPERATION: "com.amazon.coral.service",
}
THROTTLING_RULES = {
    THROUGHPUT_EXCEEDED: "wire.throttle-provisioned",
    "ThrottlingException": "wire.throttle-on-demand",
    "RequestLimitExceeded": "wire.throttle-account",
}
AUTHENTICATION_CODES: dict[Signing, str] = {
    "missing": "MissingAuthenticationTokenException",
    "incomplete": "IncompleteSignatureException",
    "unknown-key": "UnrecognizedClientException",
    "wrong": "InvalidSignatureException",
}
_DENIALS = {*AUTHENTICATION_CODES.values(), "AccessDeniedException", "ExpiredTokenException", "UnauthorizedException"}


@dataclass(frozen=True)
class Request:
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict[str, str])
    method: str = "POST"
    signature: Signing = "valid"
    spelling: Spelling = "usual"

    @property
    def operation(self) -> str:
        return self.headers.get("x-amz-target", "").partition(".")[2]


@dataclass(frozen=True)
class Reply:
    """Status 0 stands for no answer, and the body then says what happened instead."""

    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict[str, str])
    compressed: bytes | None = None  # the body as it travelled, if that was compressed
    timed_out: bool = False  # the server may still be at work on the request

    @cached_property
    def document(self) -> Json:
        """The body as JSON, or None."""
        try:
            return load(self.body)
        except ValueError:
            return None

    @property
    def code(self) -> str:
        """The error code, which is all that SDKs read of `__type`."""
        kind = member(self.document, "__type")
        return kind.rpartition("#")[2] if isinstance(kind, str) else ""

    @property
    def message(self) -> str:
        text = member(self.document, "message") or member(self.document, "Message")
        return text if isinstance(text, str) else ""

    @property
    def held_off(self) -> bool:
        """It was throttled or met a rival. Nothing has happened, and it may be sent again."""
        if self.code == CANCELLED:
            return any(
                member(one, "Code") in PASSING_REASONS for one in children(member(self.document, "CancellationReasons"))
            )
        return self.code in THROTTLING_RULES or self.code in CONFLICTS

    @property
    def denied(self) -> bool:
        return self.status in (401, 403) or self.code in _DENIALS

    def with_header(self, name: str, value: str) -> "Reply":
        return Reply(self.status, self.body, {**self.headers, name: value}, self.compressed)

    def checksummed(self) -> "Reply":
        return self.with_header("x-amz-crc32", str(zlib.crc32(self.compressed or self.body)))

    def __str__(self) -> str:
        text = f"{self.code} {self.message}" if self.code else self.body[:300].decode(errors="replace")
        return " ".join(f"{self.status or ''} {text}".split())[:300]


class Refusal(Exception):
    """An error for the bundled server to answer with. `members` stand in its body beside the message."""

    def __init__(self, message: str, code: str = VALIDATION, status: int = 400, members: Object | None = None) -> None:
        super().__init__(message)
        self.code, self.status, self.members = code, status, members or {}


AnswerKind = Literal["success", "refusal", "throttle", "failure", "denial"]


@dataclass(frozen=True)
class Answer:
    """A reply without its dialect's envelope. A failure is a 5xx or no answer; a denial is an authorisation error."""

    outcome: AnswerKind
    document: Json = None
    code: str = ""
    message: str = ""
