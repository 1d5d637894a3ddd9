"""The server gives every recorded answer, messages included, and the judge has nothing against any of them."""

import base64
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge
from dynacheck.strategies import tables
from dynacheck.strategies.build import nest
from support import Client

CASES = [
    case
    for file in sorted((Path(__file__).parent / "recorded").glob("*.json"))
    for case in json.loads(file.read_text())
]
TABLES = {
    "hash": tables.HASH,
    "range": tables.RANGE,
    "num": tables.NUMBERS,
    "bin": tables.BINARIES,
    "indexed": tables.INDEXED,
}


def expand(node, serial=""):
    match node:
        case str():
            return (
                node.replace("{i}", str(serial))
                .replace("arn:@", "arn:aws:dynamodb:us-east-1:0:table/@")
                .replace("@", "the-")
            )
        case {"$repeat": [text, count]}:
            return text * count
        case {"$bytes": count}:
            return base64.b64encode(b"\1" * count).decode()
        case {"$times": [count, template]}:
            return [expand(template, number) for number in range(count)]
        case {"$nest": [depth, kind, leaf]}:
            return nest(leaf, kind * depth)
        case dict():
            return {expand(name): expand(value, serial) for name, value in node.items()}
        case list():
            return [expand(element, serial) for element in node]
    return node


def unordered(node, name=""):
    if isinstance(node, dict):
        return {key: unordered(value, key) for key, value in sorted(node.items())}
    if isinstance(node, list):
        return [unordered(element) for element in node] if name == "L" else sorted(map(unordered, node), key=repr)
    return float(node) if type(node) is int else node


@pytest.mark.parametrize("recorded", CASES, ids=lambda case: case["id"])
def test_recorded_answer(recorded):
    case, client = expand(recorded), Client()
    given, expect = case.get("given", {}), case["expect"]
    for name, table in TABLES.items():
        client.create(f"the-{name}", table, *given.get(f"the-{name}", ()))
    before = {
        name: replace(contents, items=dict(contents.items)) for name, contents in client.service.store.state.items()
    }
    request = dialect_of("2012-08-10").request(case["operation"], case.get("request"))
    request = replace(request, body=case["raw_body"].encode()) if "raw_body" in case else request

    reply = client.service.handle(request)

    assert (reply.status, reply.code) == ((400, expect["error"]) if "error" in expect else (200, ""))
    assert any(re.search(pattern, reply.message) for pattern in expect.get("message", [""])), reply.message
    for member, value in expect.get("body", {}).items():
        assert unordered(reply.document[member]) == unordered(value)
    assert not reply.document.keys() & set(expect.get("absent", ()))
    unchanged = {name: list(contents.items.values()) for name, contents in before.items() if "error" in expect}
    for name, items in expect.get("stored", unchanged).items():
        assert unordered(client("Scan", TableName=name)["Items"]) == unordered(items)
    assert judge(before, request, reply).deviations == []
