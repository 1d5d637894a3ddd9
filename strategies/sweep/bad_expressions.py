"""Every flaw of an expression in the smallest request of each operation."""

from itertools import product

from ...reference.documents import Object
from ...reference.operations.single import PUT_ITEM, UPDATE_ITEM
from ..build import scenario
from ..expression_flaws import CONDITIONS, OF_SINGLE_WRITES, ONE, STORED, UPDATES
from ..operations.carriers import SINGLE_WRITES, UPDATING, WITH_EXPRESSIONS, placeholders, with_members
from ..recipes import text_of
from ..tables import K0
from .common import RuleScenarios, SweepScope, as_examined


def flaws(scope: SweepScope) -> RuleScenarios:
    for every, operations in [(CONDITIONS, WITH_EXPRESSIONS), (UPDATES, UPDATING[:2])]:
        for operation in operations:
            for _, members in scope.few_of_each(every, 4 if operation is operations[0] else 1):
                yield from as_examined(scenario(with_members(operation, members), given=[K0 | STORED]))


def members(scope: SweepScope) -> RuleScenarios:
    true: Object = {"ConditionExpression": "attribute_exists(pk)"}
    for operation, (rule, own) in product(SINGLE_WRITES, OF_SINGLE_WRITES):
        if scope.varied or operation is PUT_ITEM or rule != "item.substitution-size":
            yield rule, scenario(with_members(operation, own), given=[K0])
    legacy = {"AttributeUpdates": {"a": {"Action": "PUT", "Value": ONE}}}
    for own in (true, {"UpdateExpression": "REMOVE b"}):
        yield "item.legacy-mix", scenario(with_members(UPDATE_ITEM, own | legacy), given=[K0])
    for value in ("all_new", "EVERYTHING"):
        step = with_members(UPDATE_ITEM, {"UpdateExpression": "REMOVE a", "ReturnValues": value})
        yield "item.return-enum", scenario(step, given=[K0])
    marks = [f":v{serial}" for serial in range(3)]
    large = {
        "ConditionExpression": f"NOT a IN ({', '.join(marks)})",
        "ExpressionAttributeValues": {mark: {"S": mark[1:] + text_of(310_000)} for mark in marks},
    }
    yield "item.substitution-size", scenario(with_members(PUT_ITEM, large))


def order(scope: SweepScope) -> RuleScenarios:
    """The winning flaw is sent alone first. A target that misses it there is not blamed for the order as well."""
    flawed: list[Object] = [{"ConditionExpression": "attribute_exists(pk) AND"}, {"UpdateExpression": "SET a"}]
    for operation in WITH_EXPRESSIONS:
        rule = operation.subjects.outcome_rule("item.error-order")
        for members in flawed[: 2 if operation in UPDATING else 1]:
            yield rule, scenario(with_members(operation, members), with_members(operation, members, symbol="@missing"))
        if operation in UPDATING:
            mistyped = {"UpdateExpression": "SET n = n + :v"} | placeholders({"S": "a"})
            false = mistyped | {"ConditionExpression": "attribute_not_exists(pk)"}
            yield rule, scenario(with_members(operation, mistyped), with_members(operation, false), given=[K0 | STORED])


GENERATORS = (flaws, members, order)
