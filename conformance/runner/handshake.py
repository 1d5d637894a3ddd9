"""Finding out whether a target speaks an API and in which way, so that one that does not is told so once."""

import time
from dataclasses import replace

from ...reference.apis import Api
from ...reference.dialects import AppSync, Dialect
from ...reference.dialects.dialect import Answer
from ...reference.documents import Object
from ...reference.http import UNKNOWN_OPERATION, Reply, Request
from ...strategies.build import delete, keys, put
from ...strategies.tables import HASH, key
from ..target import NoVerdict
from ..target.transport import TIMED_OUT, Send
from .inspector import Inspector
from .outcome import Inconclusive, Unsupported
from .pool import Lease, Pool
from .store import PATIENT, THROTTLED, Store, StoreError, explain

_AUTHENTICATION = ("wire.auth-missing", "wire.auth-incomplete", "wire.auth-unknown-key", "wire.auth-signature")


class NotSpoken(NoVerdict):
    """The target is there, and may well speak another API."""


def greet_store(api: Api, store: Store, pool: Pool, inspector: Inspector) -> Lease:
    """Make a table, fill it and read it, settling for the older ways where a target knows no others."""
    try:
        next(store.table_names(), None)
    except StoreError as error:
        # A role may be limited to its own tables, and whether an API is spoken shows in the next step.
        if (
            not error.reply.code
            or error.reply.status != 400
            or (error.reply.denied and error.reply.code != "AccessDeniedException")
        ):
            raise
    try:
        try:
            lease = pool.take(HASH)
        except Unsupported:
            store.on_demand = False
            pool.forget()
            lease = pool.take(HASH)
        try:
            store.scan(lease.name)
        except StoreError:
            store.consistent_scans = False
        lease.contents = lease.contents.after({HASH.key_of(key(HASH)): key(HASH)})
        store.call("PutItem", {"TableName": lease.name, "Item": key(HASH)})
        if not inspector.holds(lease):
            raise Inconclusive("an item stored with PutItem cannot be read back with Scan and GetItem")
    except (Unsupported, Inconclusive) as problem:
        if isinstance(problem, StoreError) and (problem.reply.denied or not problem.reply.status):
            raise
        raise NotSpoken(
            f"The {'store' if api == 'appsync' else 'target'} does not speak API {store.dialect.api}: {problem}"
        ) from None
    return lease


def greet_batches(dialect: Dialect, send: Send, lease: Lease) -> Dialect:
    """The dialect in the form that the target takes. One batch operation that works is enough."""
    contents = [
        ("BatchGetItem", keys(key(HASH))),
        ("BatchWriteItem", [put(key(HASH))]),
        ("BatchWriteItem", [delete(key(HASH))]),
    ]
    forms = [dialect, replace(dialect, versioned=True)] if isinstance(dialect, AppSync) else [dialect]
    replies: list[Reply] = []
    for operation, content in contents:
        for form in forms:
            reply, answer = _try(
                form, send, lease, *form.spell(operation, {"RequestItems": {lease.name: content}}, {lease.name: HASH})
            )
            if answer.outcome == "success" or (
                dialect.api != "appsync"
                and answer.outcome == "refusal"
                and reply.status == 400
                and answer.code not in ("", UNKNOWN_OPERATION)
            ):
                return form
            replies.append(reply)
        if sum(reply.body.startswith(TIMED_OUT) for reply in replies) > 1:
            break
    first = explain(replies[len(forms) - 1])
    raise NotSpoken(f"The target runs no batch operation of API {dialect.api}: a one-key BatchGetItem {first}")


def unsupported_rules(dialect: Dialect, send: Send, store: Store, lease: Lease) -> dict[str, str]:
    if isinstance(dialect, AppSync):
        runtime = store.target.settings.runtime
        if runtime == "vtl" or (runtime is None and _reads_version(dialect, send, lease)):
            return {}
        return {"appsync.version": "only a VTL resolver has a template version; if this is one, say --runtime vtl"}
    forged = replace(store.dialect.request("DescribeTable", {"TableName": lease.name}), signature="wrong")
    if _ask(store.dialect, send, forged, lease)[0].denied:
        return {}
    return dict.fromkeys(_AUTHENTICATION, "the target takes any signature")


def _reads_version(dialect: AppSync, send: Send, lease: Lease) -> bool:
    operation, document = dialect.spell("BatchGetItem", {"RequestItems": {lease.name: keys(key(HASH))}}, {})
    versions = [
        _try(replace(dialect, versioned=True), send, lease, operation, document | extra)
        for extra in ({}, {"version": "none"})
    ]
    return dialect.versioned or [answer.outcome for _, answer in versions] == ["success", "refusal"]


def _try(dialect: Dialect, send: Send, lease: Lease, operation: str, body: Object) -> tuple[Reply, Answer]:
    return _ask(dialect, send, dialect.request(operation, body), lease)


def _ask(dialect: Dialect, send: Send, request: Request, lease: Lease) -> tuple[Reply, Answer]:
    batch = dialect.examine(request, {lease.name: lease.contents})
    pauses = {"failure": iter(PATIENT), "throttle": iter(THROTTLED)}
    while True:
        answer = dialect.hear(reply := send(request), batch)
        pause = next(pauses[answer.outcome], None) if answer.outcome in pauses else None
        if pause is None or reply.body.startswith(TIMED_OUT):
            return reply, answer
        time.sleep(pause)
