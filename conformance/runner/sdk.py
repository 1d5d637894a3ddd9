"""Playing a scenario through boto3, to see whether a real SDK can use the target.

boto3 builds, signs, checks and parses. Its bytes travel by our transport, which bounds them.
"""

import io
import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import boto3
import botocore.session
from boto3.dynamodb.table import BatchWriter
from botocore.awsrequest import AWSResponse
from botocore.config import Config

from ...reference.actions import Put, by_table
from ...reference.assertions import Succeeds
from ...reference.deviations import Deviation, Symptom
from ...reference.documents import Json, dump, member
from ...reference.http import Reply, Request
from ...reference.judge import Verdict, audit, judge
from ...reference.judge.claims import Possible
from ...reference.operations import Call
from ...reference.operations.operation import Result
from ..target import NoVerdict
from ..target.budget import OverBudget
from .client import setback_of
from .outcome import Inconclusive, TargetDown
from .patience import Retries, Setback
from .player import Player

_RULE = "sdk.boto3"
_MAX_REQUESTS = 100  # batch_writer would resend unprocessed items for ever


class _Body(io.BytesIO):
    def stream(self) -> Iterator[bytes]:
        yield self.read()


def use_sdk(player: Player) -> None:
    client = _client(player)
    player.position = len(player.scenario.steps)
    player.tables.lose_track()
    player.outcome.judged.append(player.position)
    for step in player.scenario.steps:
        player.last = judge(
            player.tables.state, step.request(player.dialect, player.tables.names), Reply(0), player.dialect
        )
        operation = player.last.exam.operation
        by_writer = operation.unprocessed and not operation.read_only
        symptom, tool = (Symptom.BATCH_WRITER, "batch_writer") if by_writer else (Symptom.CLIENT, operation.name)
        try:
            wrong = _write(client, player.last, player) if by_writer else _call(client, player.last.exam.call, player)
            expected, actual = wrong.sides if wrong else (None, None)
        except (Inconclusive, TargetDown, NoVerdict, OverBudget):
            raise
        except Exception as error:  # whatever boto3 makes of a reply that it cannot use
            if (member(getattr(error, "response", None), "ResponseMetadata", "HTTPStatusCode") or 0) >= 500:
                symptom = Symptom.SERVER_ERROR
            expected, actual = "no exception", f"{type(error).__name__}: {error}"
        player.outcome.checked[_RULE] += 1
        if expected != actual:
            summary = f"boto3's {tool} does not work with the target."
            player.record(Deviation(_RULE, symptom, summary, expected, actual, assertion=Succeeds()), None)
            return


def _write(client: Any, verdict: Verdict, player: Player) -> Deviation | None:
    for table, actions in by_table(verdict.exam.actions):
        writer: Any = BatchWriter(table.name, client)
        with writer:
            for action in actions:
                (writer.put_item if isinstance(action, Put) else writer.delete_item)(action.attributes)
    verdict.claims = verdict.exam.operation.claims(verdict.exam, Result.DONE)
    verdict.possible = Possible.after(player.tables.state, verdict.claims)
    return _wrong_data(verdict, player)


def _call(client: Any, call: Call | None, player: Player) -> Deviation | None:
    """What boto3 makes of the reply is judged as if it were the reply."""
    methods = {operation: method for method, operation in client.meta.method_to_api_mapping.items()}
    while call:
        try:
            parsed: Json = getattr(client, methods[call.operation.name])(**call.operation.encode(call))
        except (
            client.exceptions.TransactionCanceledException,
            client.exceptions.ConditionalCheckFailedException,
        ) as error:
            parsed = error.response
            parsed |= {"__type": parsed["Error"]["Code"], "message": parsed["Error"]["Message"]}
        status = parsed.pop("ResponseMetadata")["HTTPStatusCode"]
        verdict = judge(
            player.tables.state, player.dialect.request_for(call), Reply(status, dump(parsed)), player.dialect
        )
        if wrong := _wrong_data(verdict, player) or next(
            (one for one in verdict.deviations if status != 200 and not one.cosmetic), None
        ):
            return wrong
        call = call if verdict.throttled else verdict.remainder
    return None


def _wrong_data(verdict: Verdict, player: Player) -> Deviation | None:
    if verdict.after and not verdict.exam.read_only:
        player.tables.assume(verdict.after)
        audit(
            verdict, {lease.name: player.reader.observe(lease, lease.contents.items) for lease in player.tables.leases}
        )
    return next((found for found in verdict.deviations if found.weight == "data"), None)


def _throttle_of(reply: Reply) -> Setback | None:
    return "throttle" if setback_of(reply) == "throttle" else None


def _client(player: Player) -> Any:
    target, serials = player.client.target, count()

    def send(request: Any, **_: object) -> Any:
        if next(serials) >= _MAX_REQUESTS:
            raise Inconclusive("boto3 never came to the end of the unprocessed work")
        headers = {
            name.lower(): value.decode() if isinstance(value, bytes) else value
            for name, value in request.headers.items()
        }
        sent = partial(player.send, Request(request.body, headers))
        reply = Retries(errors=()).persist(sent, _throttle_of)  # boto3 gives up at once on some throttles
        if _throttle_of(reply):
            raise Inconclusive(f"boto3 was throttled every time: {reply}")
        player.note_late_writes()  # boto3 sends a failed write again by itself
        player.client.check_alive(reply)
        if reply.denied:
            raise Inconclusive(f"boto3 was not authorised: {reply}")
        player.outcome.judged_requests += 1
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
