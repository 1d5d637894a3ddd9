"""Playing a scenario through boto3, to see whether a real SDK can use the target.

boto3 builds, signs, checks and parses. Its bytes travel by our transport, which bounds them.
"""

import io
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import boto3
import botocore.session
from boto3.dynamodb.table import BatchWriter
from botocore.awsrequest import AWSResponse
from botocore.config import Config

from ...reference.documents import Json, fingerprint, member
from ...reference.http import THROTTLING_RULES, Request
from ...reference.judge import Deviation
from ...reference.judge.symptoms import SERVER_ERROR
from ...reference.judge.verdict import write_request
from ...reference.model.batch import Part
from ...reference.values import canonical_item
from ..target import NoVerdict
from ..target.bill import OverBudget
from .outcome import Inconclusive, TargetDown
from .player import Player

_RULE = "sdk.boto3"
_MAX_REQUESTS = 100  # batch_writer would resend unprocessed items for ever


class _Body(io.BytesIO):
    def stream(self) -> Iterator[bytes]:
        yield self.read()


def use_sdk(player: Player) -> None:
    client, player.in_step, player.position = _client(player), False, len(player.scenario.steps)
    player.outcome.judged.append(player.position)
    for step in player.scenario.steps:
        batch = player.dialect.examine(step.request(player.dialect, player.names), player.state)
        for part in batch.parts:
            symptom, tool = ("client", "batch_get_item") if batch.reads else ("batch-writer", "batch_writer")
            try:
                expected, actual = (_read if batch.reads else _write)(client, part, player)
            except (Inconclusive, TargetDown, NoVerdict, OverBudget):
                raise
            except Exception as error:  # whatever boto3 makes of a reply that it cannot use
                response = getattr(error, "response", None)
                if member(response, "Error", "Code") in THROTTLING_RULES:
                    raise Inconclusive(f"boto3 was throttled every time: {error}") from None
                if (member(response, "ResponseMetadata", "HTTPStatusCode") or 0) >= 500:
                    symptom += f"-{SERVER_ERROR}"
                expected, actual = "no exception", f"{type(error).__name__}: {error}"
            player.outcome.checked[_RULE] += 1
            if expected != actual:
                summary = f"boto3's {tool} does not work with the target."
                sighting = player.sighting(Deviation(_RULE, symptom, summary, expected, actual), None)
                player.outcome.sightings.append(replace(sighting, operation=step.operation))
                return


def _write(client: Any, part: Part, player: Player) -> tuple[Json, Json]:
    writer: Any = BatchWriter(part.name, client)
    with writer:
        for request in map(write_request, part.entries):
            (writer.put_item if "PutRequest" in request else writer.delete_item)(**next(iter(request.values())))
    lease = next(lease for lease in player.leases if lease.name == part.name)
    lease.contents = lease.contents.after({entry.key: entry.item for entry in part.entries})
    return _comparable(list(lease.contents.items.values())), _comparable(
        player.inspector.observe(lease, lease.contents.items)
    )


def _read(client: Any, part: Part, player: Player) -> tuple[Json, Json]:
    stored, items = player.state[part.name].items, list[Json]()
    wanted: Json = {"Keys": [entry.sent for entry in part.entries], "ConsistentRead": True}
    while wanted:
        answer = client.batch_get_item(RequestItems={part.name: wanted})
        items += answer["Responses"].get(part.name, [])
        wanted = answer["UnprocessedKeys"].get(part.name)
    return _comparable([stored[entry.key] for entry in part.entries if entry.key in stored]), _comparable(items)


def _comparable(items: list[Json]) -> list[Json]:
    return sorted(map(canonical_item, items), key=fingerprint)


def _client(player: Player) -> Any:
    target, serials = player.store.target, count()

    def send(request: Any, **_: object) -> Any:
        if next(serials) >= _MAX_REQUESTS:
            raise Inconclusive("boto3 never came to the end of the unprocessed work")
        headers = {
            name.lower(): value.decode() if isinstance(value, bytes) else value
            for name, value in request.headers.items()
        }
        reply = player.send(Request(request.body, headers))
        player.store.check_alive(reply)
        if reply.denied:
            raise Inconclusive(f"boto3 was not authorised: {reply}")
        player.outcome.batch_requests += 1
        return AWSResponse(request.url, reply.status or 503, dict(reply.headers), _Body(reply.body))

    unconfigured = {
        "profile": None,
        "config_file": os.devnull,
        "credentials_file": os.devnull,
        "defaults_mode": "legacy",
        "csm_enabled": False,
    }
    core = botocore.session.Session({name: (None, None, value, None) for name, value in unconfigured.items()})
    keys = target.signer.keys()
    session: Any = boto3.Session(keys.access_key, keys.secret_key, keys.token, target.signer.region, core)
    config = Config(proxies={}, retries={"mode": "legacy", "max_attempts": 7}, endpoint_discovery_enabled=False)
    client = session.client("dynamodb", endpoint_url=target.url, config=config, verify=True)
    client.meta.events.register("before-send", send)
    return client
