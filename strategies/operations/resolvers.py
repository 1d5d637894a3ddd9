"""What only a resolver document can say."""

from collections.abc import Iterator
from dataclasses import replace

from ...reference.documents import Json, Object
from ..build import scenario
from ..scenario import Scenario, Step
from ..tables import HASH, K0, K1, K2, OLD

_OLD_VERSION: Object = {"version": "2017-02-28"}
_CONDITION: Object = {"condition": {"expression": "attribute_not_exists(pk)"}}
_FLAWS: list[Object] = [_OLD_VERSION, _CONDITION, {"operation": "NoSuchOperation"}]
_SPOILED_STEPS = 3


def _resolve(operation: str, tables: Object, stored: bool = False, **members: Json) -> Scenario:
    step = Step(operation, {"operation": operation, "tables": tables, **members})
    given = [K0 | OLD, K1 | OLD, K2 | OLD] if stored else []
    return replace(scenario(step, on=(HASH,) * len(tables), given=given), api="appsync")


def scenarios() -> Iterator[tuple[str, Scenario]]:
    for operation in ("BatchDeleteItem", "BatchPutItem", "BatchGetItem"):
        lists = [[K0], [K1], [K2, K0, K1]]
        one, other, three = [{"keys": keys, "consistentRead": True} for keys in lists] if "Get" in operation else lists
        yield "appsync.order", _resolve(operation, {"@a": three}, stored=True)
        yield "appsync.scope", _resolve(operation, {"@a": one, "@b": other}, stored=True)
        yield "appsync.version", _resolve(operation, {"@a": one}, stored=True, **_OLD_VERSION)
        yield "write.condition", _resolve(operation, {"@a": one}, stored=True, **_CONDITION)
    yield "appsync.key-only", _resolve("BatchDeleteItem", {"@a": [K0]}, stored=True)
    yield "appsync.echo", _resolve("BatchPutItem", {"@a": [K0 | OLD]})
    yield "appsync.base64", _resolve("BatchPutItem", {"@a": [K0 | {"v": {"B": "YW\nJj"}}]})
    unknown = _resolve("NoSuchOperation", {"@a": [K0]})
    yield "appsync.operation", unknown
    yield "appsync.operation", replace(unknown, steps=(Step("NoSuchOperation", {"tables": {"@a": [K0]}}),))


def with_flawed_documents(valid: Scenario) -> list[Scenario]:
    """Each of its first steps with each member that no batch can have."""
    spoiled = (replace(step, body=step.body | flaw) for step in valid.steps[:_SPOILED_STEPS] for flaw in _FLAWS)
    return [replace(valid, steps=(step,)) for step in spoiled]
