"""What only a resolver document can say."""

from collections.abc import Iterator
from dataclasses import replace

from ...reference.documents import Json, Object
from ..build import scenario
from ..scenario import Scenario, Step
from ..tables import HASH, K0, K1, K2, OLD


def _resolve(operation: str, tables: Object, stored: bool = False, **members: Json) -> Scenario:
    step = Step(operation, {"operation": operation, "tables": tables, **members})
    given = [K0 | OLD, K1 | OLD, K2 | OLD] if stored else []
    return replace(scenario(step, on=(HASH,) * len(tables), given=given), api="appsync")


def scenarios() -> Iterator[tuple[str, Scenario]]:
    never = {"expression": "attribute_not_exists(pk)"}
    for operation in ("BatchDeleteItem", "BatchPutItem", "BatchGetItem"):
        lists = [[K0], [K1], [K2, K0, K1]]
        one, other, three = [{"keys": keys, "consistentRead": True} for keys in lists] if "Get" in operation else lists
        yield "appsync.order", _resolve(operation, {"@a": three}, stored=True)
        yield "appsync.scope", _resolve(operation, {"@a": one, "@b": other}, stored=True)
        yield "appsync.version", _resolve(operation, {"@a": one}, stored=True, version="2017-02-28")
        yield "write.condition", _resolve(operation, {"@a": one}, stored=True, condition=never)
    yield "appsync.key-only", _resolve("BatchDeleteItem", {"@a": [K0]}, stored=True)
    yield "appsync.echo", _resolve("BatchPutItem", {"@a": [K0 | OLD]})
    yield "appsync.base64", _resolve("BatchPutItem", {"@a": [K0 | {"v": {"B": "YW\nJj"}}]})
    unknown = _resolve("NoSuchOperation", {"@a": [K0]})
    yield "appsync.operation", unknown
    yield "appsync.operation", replace(unknown, steps=(Step("NoSuchOperation", {"tables": {"@a": [K0]}}),))
