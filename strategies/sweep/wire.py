"""HTTP, JSON, signatures, and the pass through boto3."""

from dataclasses import replace

from ...reference.apis import KB
from ...reference.documents import Object
from ..build import filled, scenario, typed
from ..distortions import BAD_JSON, SPELLINGS
from ..operations.batches import delete, keys, put, read, read_from, write
from ..tables import HASH, K0, K1, key
from .common import RuleScenarios, SweepScope

DISTORTED = {
    "wire.request": ["indented", *SPELLINGS],
    "wire.bad-json": BAD_JSON,
    "wire.lax-json": ["leading-zero", "trailing-point", "lone-minus"],
    "wire.duplicate-member": ["tables-twice", "members-twice", "attribute-twice"],
    "wire.gzip-request": ["gzip"],
    "wire.content-type-other": ["json-1.1", "no-content-type", "put", "delete"],
    "wire.unknown-operation": ["unknown-target", "no-target"],
    "wire.auth-missing": ["unsigned"],
    "wire.auth-incomplete": ["incomplete-signature"],
    "wire.auth-unknown-key": ["unknown-key"],
    "wire.auth-signature": ["wrong-signature"],
}


def envelopes(scope: SweepScope) -> RuleScenarios:
    for rule, distortions in DISTORTED.items():
        for distortion in distortions:
            for step in (write(put(K0)), read(K0)):
                yield rule, scenario(replace(step, distortion=distortion))
    yield "wire.request", scenario(replace(write(put(K0 | {"v": {"S": "é🐢"}})), distortion="indented"))
    yield "wire.health", scenario(replace(read(K0), distortion="health-check"), on=())
    for rule, distortion in [("wire.crc32-gzip", "accept-gzip"), ("wire.gzip-response", None)]:
        yield rule, scenario(replace(read(K0), distortion=distortion), given=[filled(K0, 8 * KB)])
    yield "wire.crc32", scenario(read(K0), given=[K0 | {"v": {"S": "é"}}])


def members(scope: SweepScope) -> RuleScenarios:
    in_a_value = put(K0 | {"v": {"S": "a", "Unknown": "b"}})
    for step in (write(put(K0), Unknown=[1]), write(put(K0) | {"Unknown": {}}), write(in_a_value)):
        yield "write.unknown-member", scenario(step)
    for step in (read_from({"@a": keys(K0)}, Unknown=1), read(K0, Unknown={"a": []})):
        yield "wire.unknown-member", scenario(step, given=[K0])
    yield "wire.null-member", scenario(read(K0, ConsistentRead=None), given=[K0])
    yield "wire.boolean", scenario(read(K0, ConsistentRead="true"), read(K0, ConsistentRead="Y"), given=[K0])
    yield "wire.boolean", scenario(write(put(K0 | {"v": {"BOOL": "no"}})))


def sdk(scope: SweepScope) -> RuleScenarios:
    values: Object = {"s": "é", "n": 1.5, "t": True, "l": [None], "ss": {"SS": ["a"]}}
    attributes = {name: typed(value) for name, value in values.items()}
    steps = write(put(K0 | attributes), put(K1)), read(K0, K1, key(HASH, 2)), write(delete(K1))
    yield "sdk.boto3", scenario(*steps, mode="sdk")


GENERATORS = (envelopes, members, sdk)
