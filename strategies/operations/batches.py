"""Short ways to write BatchWriteItem and BatchGetItem, in the words of API 2012-08-10."""

from dataclasses import replace

from ...reference.documents import Json, Object
from ..build import translate
from ..scenario import Scenario, Step
from .carriers import placeholders

EMPTY_WRITE, EMPTY_READ = Step("BatchWriteItem", {}), Step("BatchGetItem", {})


def put(item: Json) -> Object:
    return {"PutRequest": {"Item": item}}


def delete(key: Json) -> Object:
    return {"DeleteRequest": {"Key": key}}


def keys(*keys: Json, **options: Json) -> Object:
    """A table's entry in a read. It is consistent, since any other may lawfully miss every item."""
    return {"Keys": list(keys), "ConsistentRead": True, **options}


def projection(expression: str, **names: Json) -> Object:
    """The options of a read. `names` has the placeholders without their #."""
    return {"ProjectionExpression": expression} | placeholders(**names)


def write(*requests: Json, **options: Json) -> Step:
    return write_to({"@a": list(requests)}, **options)


def write_to(tables: Json, **options: Json) -> Step:
    return Step("BatchWriteItem", {"RequestItems": tables, **options})


def read(*wanted: Json, **options: Json) -> Step:
    return read_from({"@a": keys(*wanted, **options)})


def read_from(tables: Json, **options: Json) -> Step:
    return Step("BatchGetItem", {"RequestItems": tables, **options})


def storing(scenario: Scenario) -> Scenario:
    """One that only puts this one's given items, in API 2012-08-10."""
    puts = tuple(write_to({symbol: [put(item)]}) for symbol, items in scenario.given.items() for item in items)
    return replace(scenario, steps=puts, given={})


def unfolded(scenario: Scenario) -> Scenario:
    """The scenario with its given items stored by steps of its own."""
    first = translate(storing(scenario), scenario.api, scenario.limits)
    return replace(first, steps=first.steps + scenario.steps)
