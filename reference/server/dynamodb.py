"""The DynamoDB endpoint: both versions of the API, told apart by X-Amz-Target."""

import gzip
from dataclasses import replace

from ..apis import Era
from ..dialects import V2011, V2012, version_of
from ..documents import Object, dump
from ..http import (
    AMZ_JSON,
    AUTHENTICATION_CODES,
    CANCELLED,
    NAMESPACES,
    SERIALIZATION,
    UNKNOWN_OPERATION,
    Refusal,
    Reply,
    Request,
)
from ..operations import Examination
from .chaos import shuffled
from .executor import Executor, throttling
from .unjudged import OPERATIONS, serve_unjudged

_COMPRESSED_FROM = 4096
# All other errors are in the namespace of their API.
_CORAL = {
    **{code: namespace for code, namespace in NAMESPACES.items() if "coral" in namespace},
    **dict.fromkeys(AUTHENTICATION_CODES.values(), "com.amazon.coral.service"),
    "ThrottlingException": "com.amazon.coral.availability",
}


def serve_dynamodb(executor: Executor, request: Request, era: Era) -> Reply:
    if request.method == "GET":
        return Reply(200, b"healthy: dynamodb.us-east-1.amazonaws.com ")
    dialect = version_of(request, era)
    try:
        if not executor.hooks.admits(len(request.body), dialect.limits.request):
            raise Refusal("", "", 413)
        body = (serve_unjudged if request.operation in OPERATIONS else _serve_call)(executor, dialect, request)
    except Refusal as refusal:
        return error_reply(refusal, request)
    return _reply(200, body, request)


def _serve_call(executor: Executor, dialect: V2012, request: Request) -> Object:
    exam = dialect.examine(request, executor.store.state)
    try:
        return _answer(executor, dialect, exam)
    except Refusal as refusal:
        if refusal.code == UNKNOWN_OPERATION and request.operation and request.operation not in dialect.served:
            raise Refusal(f"dynacheck's server does not implement {request.operation}", UNKNOWN_OPERATION) from None
        raise executor.hooks_for(exam).reword(exam, refusal) from None


def _answer(executor: Executor, dialect: V2012, exam: Examination) -> Object:
    store, operation = executor.store, exam.operation
    if objections := executor.objections(exam):
        raise operation.refusal(exam, objections)
    if store.injects("throttle"):
        raise throttling(store)
    if operation.meets_rivals and store.injects("conflicts"):
        raise operation.conflict(exam, store.random)
    effects = operation.run(exam, executor)
    if effects and not any(effect.done for effect in effects):
        # API 2011-12-05 may also hand back every write of a batch, and a batch of statements fail each.
        may_hand_back = isinstance(dialect, V2011) and operation.unprocessed and not operation.read_only
        if not ((may_hand_back or operation.may_do_nothing) and store.picks_other_answer()):
            raise throttling(store)
    body = operation.answer(exam, effects, store.picks_other_answer)
    executor.hooks_for(exam).amend(exam, effects, body)
    body = dialect.encode_reply(body, exam, store.picks_other_answer)
    return shuffled(body, store.random.shuffle) if store.chaos.shuffle else body


def error_reply(refusal: Refusal, request: Request) -> Reply:
    if not refusal.code:
        return Reply(refusal.status, b"<UnknownOperationException/>\n" if refusal.status == 404 else b"")
    version = "v20111205" if isinstance(version_of(request), V2011) else "v20120810"
    namespace = _CORAL.get(refusal.code, f"com.amazonaws.dynamodb.{version}")
    body = {"__type": f"{namespace}#{refusal.code}"}
    if message := str(refusal):
        body["Message" if refusal.code in (SERIALIZATION, CANCELLED) else "message"] = message
    return _reply(refusal.status, body | refusal.members, request)


def _reply(status: int, document: Object, request: Request) -> Reply:
    reply = Reply(status, dump(document), {"content-type": AMZ_JSON})
    if len(reply.body) > _COMPRESSED_FROM and "gzip" in request.headers.get("accept-encoding", ""):
        reply = compressed(reply)
    return reply.checksummed()


def compressed(reply: Reply) -> Reply:
    headers = {**reply.headers, "content-encoding": "gzip"}
    return replace(reply, headers=headers, compressed=gzip.compress(reply.body, 1, mtime=0))
