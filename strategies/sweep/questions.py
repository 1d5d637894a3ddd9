"""Requests whose answer the records leave open. They are never judged; a comparison shows how targets differ."""

from dataclasses import replace

from ..build import nest, scenario
from ..operations.batches import EMPTY_READ, keys, put, read, read_from, write, write_to
from ..tables import BINARY, INDEXED, K0, K1, key
from .common import RuleScenarios, SweepScope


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


GENERATORS = (questions,)
