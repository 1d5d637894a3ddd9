"""The server gives every recorded answer, messages included, and the judge has nothing against any of them."""

import base64
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge
from dynacheck.reference.tables import Attribute, Index, State, Table
from dynacheck.strategies import tables
from dynacheck.strategies.build import nest
from support import Client, json_reply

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
    "projected": Table(
        tables.RANGE.key,
        (
            Index("lsi", (tables.RANGE.key[0], Attribute("lsk", "S")), local=True, projected=()),
            Index("gsi", (Attribute("gpk", "S"),), projected=("note",)),
        ),
    ),
}
TOKEN = "0123456789abcdef" * 2
WHOLE = ("Item", "Items", "Attributes")  # never compared in part


def expand(node, serial=""):
    match node:
        case str():
            return (
                node.replace("{i}", str(serial))
                .replace("arn:@", "arn:aws:dynamodb:us-east-1:0:table/@")
                .replace("@token", TOKEN)
                .replace("@", "the_")
            )
        case {"$repeat": [text, count]}:
            return expand(text, serial) * count
        case {"$bytes": count}:
            return base64.b64encode(b"\1" * count).decode()
        case {"$times": [count, template]}:
            return [expand(template, number) for number in range(count)]
        case {"$nest": [depth, kind, leaf]}:
            return nest(expand(leaf, serial), kind * depth)
        case dict():
            return {expand(name, serial): expand(value, serial) for name, value in node.items()}
        case list():
            return [expand(element, serial) for element in node]
    return node


def unordered(node, name=""):
    if isinstance(node, dict):
        return {key: unordered(value, key) for key, value in sorted(node.items())}
    if isinstance(node, list):
        return [unordered(element) for element in node] if name == "L" else sorted(map(unordered, node), key=repr)
    return float(node) if type(node) is int else node


def fits(expected, actual, whole=False):
    """Lists by position, and objects by the members that are expected."""
    match expected:
        case {"$any": choices}:
            return any(fits(choice, actual, whole) for choice in choices)
        case {"$match": pattern}:
            return isinstance(actual, str) and re.search(pattern, actual)
        case list():
            is_as_long = isinstance(actual, list) and len(actual) == len(expected)
            return is_as_long and all(fits(*pair, whole) for pair in zip(expected, actual, strict=True))
        case dict() if not whole:
            return isinstance(actual, dict) and all(
                fits(member, actual.get(name), name in WHOLE) for name, member in expected.items()
            )
    return unordered(expected) == unordered(actual)


def state_of(service):
    live = service.store.state
    return State({name: replace(one, items=dict(one.items)) for name, one in live.items()}, dict(live.tokens))


def walk(client, state, step):
    """Its pages as one reply. Each is judged."""
    dialect, pages = dialect_of("2012-08-10"), []
    first = {"Segment": 0} if "TotalSegments" in step["request"] else {}
    request = dialect.request(step["operation"], first | step["request"])
    while request:
        reply = client.service.handle(request)
        verdict = judge(state, request, reply)
        assert verdict.deviations == [] and not verdict.stale
        state, request = verdict.after, verdict.next_page and dialect.request_for(verdict.next_page)
        pages.append(reply.document)
    counts = {name: sum(page[name] for page in pages) for name in ("Count", "ScannedCount")}
    return json_reply(200, counts | {"Items": [item for page in pages for item in page["Items"]]})


def exchange(client, step):
    expect, before = step.get("expect", {}), state_of(client.service)
    request = dialect_of("2012-08-10").request(step["operation"], step.get("request"))
    request = replace(request, body=step["raw_body"].encode()) if "raw_body" in step else request

    reply = walk(client, before, step) if step.get("walk") else client.service.handle(request)

    assert (reply.status, reply.code) == ((400, expect["error"]) if "error" in expect else (200, "")), reply
    assert any(re.search(pattern, reply.message) for pattern in expect.get("message", [""])), reply.message
    for member, value in expect.get("body", {}).items():
        assert unordered(reply.document[member]) == unordered(value)
    assert fits(expect.get("ordered", {}), reply.document), reply.document
    assert not reply.document.keys() & set(expect.get("absent", ()))
    unchanged = {name: list(contents.items.values()) for name, contents in before.items() if "error" in expect}
    for name, items in expect.get("stored", unchanged).items():
        assert unordered(list(client.service.store.tables[name].items.values())) == unordered(items)
    if not step.get("walk"):
        verdict = judge(before, request, reply)
        assert verdict.deviations == [] and not verdict.stale


@pytest.mark.parametrize("recorded", CASES, ids=lambda case: case["id"])
def test_recorded_answer(recorded):
    case, client = expand(recorded), Client()
    for name, table in TABLES.items():
        client.create(f"the_{name}", table, *case.get("given", {}).get(f"the_{name}", ()))
    for step in [*case.get("before", ()), case]:
        exchange(client, step)
