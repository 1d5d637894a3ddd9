"""The AppSync endpoint: real GraphQL, whose one field runs a resolver document against the store."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import graphql

from ..actions import Effect
from ..apis import MB
from ..dialects import AppSync, dialect_of
from ..documents import Json, Object, dump, is_object, load, member
from ..http import THROUGHPUT_EXCEEDED, VALIDATION, Reply, Request
from ..model.constraints import message_for
from ..model.objections import Stage
from .executor import THROTTLED, Executor

_MAX_BODY = 16 * MB
_MAX_TOKENS = 1000
_UNREADABLE = ("value.no-type", "value.several-types", "write.no-request-items", "get.request-items-missing")


class MappingTemplate(Exception):
    """AppSync cannot read the document, so the response handler never runs."""


def serve_graphql(executor: Executor, request: Request) -> Reply:
    if request.method != "POST" or len(request.body) > _MAX_BODY:
        status = 413 if request.method == "POST" else 405
        return graphql_error(status, "BadRequestException", "POST at most 16 MiB of JSON.")
    try:
        body = load(request.body)
        query, variables, name = (member(body, name) for name in ("query", "variables", "operationName"))
        has_fit_variables = variables is None or is_object(variables)
        if not (isinstance(query, str) and isinstance(name, str | None) and has_fit_variables):
            raise ValueError("the body needs a query, and variables that are an object")
        document = _compile(query)
    except (ValueError, RecursionError, graphql.GraphQLError) as problem:
        return graphql_error(400, "MalformedHttpRequestException", str(problem))

    def run(_info: object, document: str) -> str:
        return dump(_resolve(executor, document)).decode()

    engine: Any = graphql  # its signatures are not fully typed
    result = engine.execute_sync(_schema(), document, {"run": run}, variable_values=variables, operation_name=name)
    errors = [{**error.formatted, "errorType": _error_type(error)} for error in result.errors or ()]
    return _json(200, {"data": result.data} | ({"errors": errors} if errors else {}))


def graphql_error(status: int, kind: str, message: str) -> Reply:
    return _json(status, {"errors": [{"errorType": kind, "message": message}]})


def _json(status: int, document: Json) -> Reply:
    return Reply(status, dump(document), {"content-type": "application/json;charset=UTF-8"})


def _error_type(error: graphql.GraphQLError) -> str | None:
    if error.original_error is None or isinstance(error.original_error, graphql.GraphQLError):
        return None
    return "MappingTemplate" if isinstance(error.original_error, MappingTemplate) else "InternalFailure"


@cache
def _schema() -> graphql.GraphQLSchema:
    text = files("dynacheck.reference").joinpath("resolvers/schema.graphql").read_text()
    return graphql.build_schema(f"scalar AWSJSON\n{text}")


@lru_cache(maxsize=8)
def _compile(query: str) -> graphql.DocumentNode:
    document = graphql.parse(query, max_tokens=_MAX_TOKENS)
    for error in graphql.validate(_schema(), document):
        raise error
    return document


def _resolve(executor: Executor, document: str) -> Object:
    dialect, store = dialect_of("appsync"), executor.store
    assert isinstance(dialect, AppSync)
    exam = dialect.examine_document(document, store.state)
    if objections := executor.objections(exam):
        first = objections[0]
        if first.rule == "write.empty-list":
            raise MappingTemplate(f"Items list for table '{first.table}' can't be empty at path $[tables]")
        if first.stage <= Stage.TYPES or first.rule in _UNREADABLE or store.picks_other_answer():
            raise MappingTemplate(first.message)
        invalid = "AmazonDynamoDBException" if store.picks_other_answer() else "DynamoDbException"
        nulls = {"data": {table.label: [None] * len(exam.on(table)) for table in exam.tables}}
        error = _error(invalid if first.code == VALIDATION else first.code, message_for(objections))
        return {"result": nulls if store.picks_other_answer() else None, "error": error}
    throttled = store.injects("throttle")
    effects = (
        [Effect(action, done=False) for action in exam.actions] if throttled else exam.operation.run(exam, executor)
    )
    answer = {
        "result": exam.operation.answer(exam, effects, store.picks_other_answer),
        "error": None if all(effect.done for effect in effects) else _error(THROUGHPUT_EXCEEDED, THROTTLED),
    }
    executor.hooks_for(exam).amend(exam, effects, answer)
    return answer


def _error(code: str, message: str) -> Object:
    return {"type": f"DynamoDB:{code}", "message": f"{message} (Service: DynamoDb, Status Code: 400, Request ID: 0)"}
