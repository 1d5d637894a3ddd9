"""Short ways to write scenarios. All are written for API 2012-08-10, and translated for the others."""

from dataclasses import replace

from ..reference.apis import Api, Era
from ..reference.dialects import dialect_of
from ..reference.documents import Json, Object
from ..reference.sizes import item_size
from ..reference.tables import Table
from ..reference.values import Item, Value
from .recipes import expand, text_of
from .scenario import Scenario, Step
from .tables import HASH

SYMBOLS: tuple[str, ...] = ("@a", "@b", "@c")


def put(item: Json) -> Object:
    return {"PutRequest": {"Item": item}}


def delete(key: Json) -> Object:
    return {"DeleteRequest": {"Key": key}}


def keys(*keys: Json, **options: Json) -> Object:
    """A table's entry in a read. It is consistent, since any other may lawfully miss every item."""
    return {"Keys": list(keys), "ConsistentRead": True, **options}


def projection(expression: str, **names: Json) -> Object:
    """The options of a read. `names` has the placeholders without their #."""
    placeholders = {f"#{placeholder}": name for placeholder, name in names.items()}
    return {"ProjectionExpression": expression} | ({"ExpressionAttributeNames": placeholders} if names else {})


def write(*requests: Json, **options: Json) -> Step:
    return write_to({"@a": list(requests)}, **options)


def write_to(tables: Json, **options: Json) -> Step:
    return Step("BatchWriteItem", {"RequestItems": tables, **options})


def read(*wanted: Json, **options: Json) -> Step:
    return read_from({"@a": keys(*wanted, **options)})


def read_from(tables: Json, **options: Json) -> Step:
    return Step("BatchGetItem", {"RequestItems": tables, **options})


def scenario(*steps: Step, on: Table | tuple[Table, ...] = HASH, given: list[Item] | None = None) -> Scenario:
    """`given` is what the first table holds."""
    tables = dict(zip(SYMBOLS, on if isinstance(on, tuple) else (on,), strict=False))
    return Scenario("2012-08-10", tables, steps, {"@a": given} if given else {})


def nest(leaf: Json, kinds: str) -> Value:
    """Wrap a value in lists and maps, the outermost first: "LM" is a list of a map of it."""
    for kind in reversed(kinds):
        leaf = {"L": [leaf]} if kind == "L" else {"M": {"a": leaf}}
    return leaf


def filled(item: Item, size: int, character: str = "x") -> Item:
    """The item with an attribute that brings it to exactly `size` bytes."""
    return item | {"f": {"S": text_of(max(size - item_size(expand(item)).bytes - 1, 1), character)}}


def unfolded(original: Scenario) -> Scenario:
    """The scenario with its given items stored by steps of its own."""
    puts = tuple(write_to({symbol: [put(item)]}) for symbol, items in original.given.items() for item in items)
    storing = translate(replace(original, steps=puts), original.api, original.limits)
    return replace(original, steps=storing.steps + original.steps, given={})


def translate(modern: Scenario, api: Api, limits: Era = "documented") -> Scenario:
    """The scenario without the steps that the API has no words for."""
    dialect = dialect_of(api, limits)
    steps: list[Step] = []
    for step in modern.steps:
        try:
            operation, body = dialect.spell(step.operation, step.body, modern.tables)
        except ValueError:
            continue
        steps.append(Step(operation, body, step.distortion))
    return replace(modern, api=api, limits=limits, steps=tuple(steps))
