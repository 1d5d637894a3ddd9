"""AppSync's resolver documents, sent through the pass-through field in resolvers/schema.graphql."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from ..apis import Api
from ..documents import Json, Object, dump, is_array, is_object, load, member, walk
from ..http import Answer, AnswerKind, Reply, Request
from ..model.objections import Objection, Objections, Stage
from ..model.traits import tags
from ..operations import Call, Examination
from ..operations.resolvers import FAILURE, RESOLVER_DELETE, RESOLVER_GET, RESOLVER_PUT, VERSION, Resolver
from ..tables import State, Table
from .dialect import Dialect

GRAPHQL_PATH = "/graphql"  # on a server that has DynamoDB at /
QUERY = "mutation($d: String!) { run(document: $d) }"

_THROTTLE = re.compile(r"ThroughputExceeded|Throttl|RequestLimitExceeded|Throughput exceeds|Rate exceeded")
_DENIAL = re.compile(r"Unauthorized|AccessDenied|is not authorized")


@dataclass(frozen=True)
class AppSync(Dialect):
    api: ClassVar[Api] = "appsync"
    versioned: bool = False  # a VTL resolver's documents have a version, and a JavaScript one's have none

    def translate(self, operation: str, body: Object, tables: Mapping[str, Table]) -> tuple[str, Object]:
        if operation == "BatchWriteItem":
            deletes = any(path[3:] == ("DeleteRequest",) for path, _ in walk(body))
            resolver = RESOLVER_DELETE if deletes else RESOLVER_PUT
        elif operation == "BatchGetItem":
            resolver = RESOLVER_GET
        else:
            raise ValueError(f"{operation} is no batch resolver operation")
        return resolver.name, resolver.document_for(body)

    def request(self, operation: str, body: Json) -> Request:
        body = {"version": VERSION} | body if self.versioned and is_object(body) else body
        query = {"query": QUERY, "variables": {"d": dump(body).decode()}}
        return Request(dump(query), {"content-type": "application/json"})

    def examine(self, request: Request, state: State) -> Examination:
        return self.examine_document(member(load(request.body), "variables", "d") or "", state)

    def examine_document(self, text: str, state: State) -> Examination:
        document: Json = None
        with suppress(ValueError):
            document = load(text)
        name = member(document, "operation")
        operation = self.operation(str(name))
        objections = Objections(self.api, self.limits, operation.subjects)
        if name == operation.name:
            return operation.examine(document, state, objections)
        message, kind = "Unsupported element '$[operation]'.", tags("unknown" if name else "absent")
        objections.add(Objection("appsync.operation", message, Stage.OPERATION, traits=kind))
        return Examination(Call(operation), objections, state)

    def decode_reply(self, reply: Reply, exam: Examination) -> Answer:
        """The answer's document is {"result": ctx.result, "error": ctx.error, "errors": GraphQL's errors}."""
        assert isinstance(exam.operation, Resolver)
        run, errors = member(reply.document, "data", "run"), member(reply.document, "errors")
        if isinstance(run, str):
            with suppress(ValueError):
                run = load(run)
        result, error = member(run, "result"), member(run, "error")
        cause = error or (errors[0] if is_array(errors) and errors else None)
        code = str(member(cause, "type") or member(cause, "errorType") or "")
        message = str(member(cause, "message") or "")
        left = _count(member(result, exam.operation.block))
        progressed = _count(member(result, "data")) or (0 < left < len(exam.actions) and not exam.invalid)
        outcome: AnswerKind
        if reply.status == 0 or reply.status >= 500:
            outcome = "failure"
        elif run is not None and (not cause or progressed):
            outcome = "success"
        elif reply.denied or _DENIAL.search(code + message):
            outcome = "denial"
        elif reply.status == 429 or _THROTTLE.search(code + message) or (left and not exam.objections):
            outcome = "throttle"
        else:
            outcome = "failure" if FAILURE.search(code + message) else "refusal"
        return Answer(outcome, {"result": result, "error": error, "errors": errors}, code, message)


def _count(block: Json) -> int:
    lists = block.values() if is_object(block) else ()
    return sum(entry is not None for entries in lists if is_array(entries) for entry in entries)
