"""Requests whose answer the records leave open. They are never judged; a comparison shows how targets differ."""

from dataclasses import replace

from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.single import PUT_ITEM, UPDATE_ITEM
from ..build import nest, scenario
from ..operations.batches import EMPTY_READ, keys, put, read, read_from, write, write_to
from ..operations.carriers import placeholders, statements, transaction, with_members
from ..tables import BINARY, INDEXED, K0, K1, OLD, key
from .common import RuleScenarios, SweepScope

_DEEP = {"ConditionExpression": "v <> :v"} | placeholders(nest({"S": "a"}, "M" * 32))
_KEY_UPDATE = {"UpdateExpression": "REMOVE pk", "ConditionExpression": "attribute_not_exists(pk)"}
_STATEMENTS = {
    "statement.or": "DELETE FROM @a WHERE pk = 'k0' AND (v = 'new' OR v = 'old')",
    "statement.remove-parent": "UPDATE @a REMOVE a.x WHERE pk = 'k0'",
    "statement.past-the-end": "UPDATE @a SET l[9] = 'c', l[4] = 'b' WHERE pk = 'k0'",
    "statement.modified-unchanged": "UPDATE @a SET v = v WHERE pk = 'k0' RETURNING MODIFIED NEW *",
}


def questions(scope: SweepScope) -> RuleScenarios:
    yield "wire.enum-case", scenario(write(put(K0), ReturnConsumedCapacity="total"))
    yield "wire.non-object", scenario(replace(EMPTY_READ, body=[]))
    yield "wire.content-type-json", scenario(replace(read(K0), distortion="plain-json"))
    yield "wire.unpadded-key", scenario(read({"pk": {"B": "YQ"}}), on=BINARY)
    yield "get.projection-spacing", scenario(read(K0, ProjectionExpression="v [0] . w"))
    yield "write.name-and-arn", scenario(write_to({"@a": [put(K0)], "arn:@a": [put(K1)]}))
    yield "get.arn-and-name-miss", scenario(read_from({"@a": keys(K0), "arn:@a": keys(K0)}))
    yield "write.index-half-key", scenario(write(put(key(INDEXED) | {"gpk": {"N": "1"}})), on=INDEXED)
    yield "value.deep-empty", scenario(write(put(K0 | {"v": nest({"M": {}}, "M" * 31)})))
    yield "item.value-depth", scenario(with_members(PUT_ITEM, _DEEP))
    yield "transact.key-extra", scenario(transaction({"Delete": {"TableName": "@a", "Key": K0 | OLD}}))
    yield "item.open-order", scenario(with_members(UPDATE_ITEM, _KEY_UPDATE), given=[K0])
    for question, text in _STATEMENTS.items():
        yield question, scenario(statements(BATCH_EXECUTE, text), given=[K0 | OLD | {"l": {"L": [{"S": "a"}]}}])


GENERATORS = (questions,)
