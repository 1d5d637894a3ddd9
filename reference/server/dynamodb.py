"""The DynamoDB endpoint: both versions of the API, told apart by X-Amz-Target."""

import gzip
import re
from dataclasses import replace

from ..apis import Era
from ..dialects import V2011, V2012, dialect_of
from ..dialects.envelope import open_envelope
from ..documents import Object, dump
from ..http import AMZ_JSON, AUTHENTICATION_CODES, SERIALIZATION, UNKNOWN_OPERATION, Reply, Request
from ..judge.refusals import NAMESPACES
from ..model.batch import Batch, Objection
from ..model.constraints import message_for
from .answers import answer, in_2011, shuffled
from .batches import Executor, throttling
from .operations import OPERATIONS, perform
from .store import Refusal

_COMPRESSED_FROM = 4096
_OTHER_OPERATIONS = re.compile(
    r"Query|(Update|Transact|Execute|BatchExecute|Create|Delete|Describe|List|Tag|Untag)[A-Z]\w*"
)


def serve_dynamodb(executor: Executor, request: Request, era: Era) -> Reply:
    if request.method == "GET":
        return Reply(200, b"healthy: dynamodb.us-east-1.amazonaws.com ")
    older = request.headers.get("x-amz-target", "").startswith(V2011.service)
    dialect = dialect_of("2011-12-05" if older else "2012-08-10", era)
    assert isinstance(dialect, V2012)
    try:
        if not executor.conduct.admits(len(request.body), dialect.limits.request):
            raise Refusal("", "", 413)
        body = (_other if request.operation in OPERATIONS else _batch)(executor, dialect, request)
    except Refusal as refusal:
        return error_reply(refusal, request)
    return _reply(200, body, request)


def _other(executor: Executor, dialect: V2012, request: Request) -> Object:
    batch = Batch(dialect.api, dialect.limits, request.operation)
    body = open_envelope(request, [f"{dialect.service}.{request.operation}"], batch)
    _refuse([objection for objection in batch.objections if objection.certainty != "unlikely"])
    return perform(executor, dialect, body or {}, batch)


def _batch(executor: Executor, dialect: V2012, request: Request) -> Object:
    store = executor.store
    if _OTHER_OPERATIONS.fullmatch(request.operation):
        raise Refusal(f"dynacheck's server does not implement {request.operation}", UNKNOWN_OPERATION)
    batch = dialect.examine(request, store.state)
    _refuse(executor.objections(batch))
    if store.happens(store.chaos.throttle):
        raise throttling(store)
    results = executor.run(batch)
    idle_success = isinstance(dialect, V2011) and not batch.reads and store.picks_other_answer()
    if results and not any(result.processed for result in results) and not idle_success:
        raise throttling(store)
    body = answer(batch, results, store)
    executor.conduct.amend(batch, results, body)
    if isinstance(dialect, V2011):
        body = in_2011(body, batch, dialect, store)
    return shuffled(body, store.random.shuffle) if store.chaos.shuffle else body


def _refuse(objections: list[Objection]) -> None:
    if objections:
        raise Refusal(message_for(objections), objections[0].code, objections[0].status)


def error_reply(refusal: Refusal, request: Request) -> Reply:
    if not refusal.code:
        return Reply(refusal.status, b"<UnknownOperationException/>\n" if refusal.status == 404 else b"")
    version = "v20111205" if request.headers.get("x-amz-target", "").startswith(V2011.service) else "v20120810"
    namespaces = NAMESPACES | dict.fromkeys(AUTHENTICATION_CODES.values(), "com.amazon.coral.service")
    namespace = (namespaces | {"ThrottlingException": "com.amazon.coral.availability"}).get(refusal.code, "")
    body = {"__type": f"{namespace if 'coral' in namespace else f'com.amazonaws.dynamodb.{version}'}#{refusal.code}"}
    if message := str(refusal):
        body["Message" if refusal.code == SERIALIZATION else "message"] = message
    return _reply(refusal.status, body, request)


def _reply(status: int, document: Object, request: Request) -> Reply:
    reply = Reply(status, dump(document), {"content-type": AMZ_JSON})
    if len(reply.body) > _COMPRESSED_FROM and "gzip" in request.headers.get("accept-encoding", ""):
        reply = compressed(reply)
    return reply.checksummed()


def compressed(reply: Reply) -> Reply:
    headers = {**reply.headers, "content-encoding": "gzip"}
    return replace(reply, headers=headers, compressed=gzip.compress(reply.body, 1, mtime=0))
