"""Sending the steps, and following their unprocessed work."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from ...reference.assertions import Assertion
from .client import Client, Reply, retried
from .values import canonical, expand, find, is_list, is_map, plain


@dataclass(frozen=True)
class Step:
    operation: str
    body: Any
    reads: bool = False
    tables: str = ""  # the member with a batch's tables
    unprocessed: Sequence[str] = ()  # where a reply hands work back
    raw: Any = None  # the HTTP request, if no body can say it
    may_miss: bool = False  # it names a table that does not exist
    expect: Sequence[Assertion] = ()


def send(client: Client, step: Step) -> Reply:
    if client.api == "appsync":
        reply = client.appsync(client.bound(step.body))
    elif step.raw:
        reply = client.raw(**client.bound(step.raw))
    else:
        reply = client.dynamodb(step.operation, client.bound(step.body))
    if reply.denied and find(step.raw, "signature") in (None, "valid"):
        raise PermissionError(f"the server does not take the test's keys, so nothing can be judged: {reply}")
    if client.api == "2011-12-05" and is_map(find(reply.body, "Responses")):
        modernise(reply.body, step.reads)
    return reply


def modernise(body: dict[str, Any], reads: bool) -> None:
    """Give a reply of the older API the shape of which assertions speak."""
    responses = body["Responses"]
    units = {table: find(entry, "ConsumedCapacityUnits") for table, entry in responses.items()}
    body["ConsumedCapacity"] = [{"TableName": table, "CapacityUnits": units[table]} for table in units]
    for table, entry in responses.items():
        items = find(entry, "Items")
        responses[table] = [item for item in items if item] if is_list(items) else None
    if not reads and not any(responses.values()):
        del body["Responses"]
        body.setdefault("UnprocessedItems", {})


def work_in(content: Any) -> list[Any]:
    """A table's writes are a list. Its keys stand beside their options."""
    work = find(content, "Keys") or find(content, "keys") if is_map(content) else content
    return work if is_list(work) else []


def left_by(client: Client, step: Step, reply: Reply) -> dict[str, list[int]]:
    """The positions of the unprocessed work, by table."""
    left: dict[str, list[int]] = {}
    if step.unprocessed:
        for table, content in expand(step.body)[step.tables].items():
            if listed := set(map(canonical, work_in(find(reply.body, *step.unprocessed, table)))):
                sent = map(plain, work_in(content)) if client.api == "appsync" else work_in(content)
                left[table] = [position for position, one in enumerate(sent) if canonical(one) in listed]
    return left


def remainder(client: Client, step: Step, reply: Reply) -> Step | None:
    """It is cut from our own request, so that a reply cannot steer it."""
    tables: dict[str, Any] = {}
    for table, positions in left_by(client, step, reply).items():
        content = deepcopy(step.body[step.tables][table])
        work = work_in(content)
        work[:] = [work[position] for position in positions]
        if work:
            tables[table] = content
    return replace(step, body=step.body | {step.tables: tables}, raw=None) if tables else None


def insist(client: Client, step: Step, resend: bool = True) -> list[Reply]:
    """Every reply, until the request is no longer held off. `resend`: after a server error too."""

    def is_held_off(reply: Reply) -> bool:
        if not (rest := remainder(client, step, reply)):
            return reply.throttled or (reply.failed and resend) or (client.is_early(reply) and not step.may_miss)
        # The older API throttles a write by handing all of it back.
        return rest.body == step.body and (bool(reply.code) or (client.api == "2011-12-05" and not step.reads))

    return retried(lambda: send(client, step), is_held_off)


def finish(client: Client, step: Step, first: Reply) -> list[Reply]:
    """Every reply, until no work is left."""
    replies = [first]
    for _ in range(100):
        if not (rest := remainder(client, step, replies[-1])):
            break
        step = rest
        replies += insist(client, step)
    return replies
