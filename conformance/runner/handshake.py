"""Finding out whether a target speaks an API and in which way, so that one that does not is told so once."""

from dataclasses import replace
from itertools import product

from ...reference.dialects import AppSync, Dialect
from ...reference.dialects.appsync import VERSION
from ...reference.dialects.dialect import Answer
from ...reference.http import UNKNOWN_OPERATION, Reply, Request
from ...strategies.build import delete, keys, put
from ...strategies.tables import HASH, key
from ..target import NoVerdict
from ..target.transport import TIMED_OUT, Send
from .inspector import Inspector
from .outcome import Inconclusive, Unsupported
from .patience import Retries
from .player import setback_in
from .pool import CreationFailed, Lease, Pool
from .store import Store, StoreError, explain

_KEY = key(HASH)
_PROBES = [("BatchGetItem", keys(_KEY)), ("BatchWriteItem", [put(_KEY)]), ("BatchWriteItem", [delete(_KEY)])]
_OF_VTL = ("appsync.version", "appsync.bad-document")
_AUTHENTICATION = ("wire.auth-missing", "wire.auth-incomplete", "wire.auth-unknown-key", "wire.auth-signature")


class NotSpoken(NoVerdict):
    """The target is there, and may well speak another API."""


def greet_store(store: Store, pool: Pool, inspector: Inspector) -> Lease:
    """Make a table, fill it and read it, settling for the older ways where a target knows no others."""
    _check_that_it_is_dynamodb(store)
    try:
        lease = _first_table(store, pool)
        lease.contents = lease.contents.after({HASH.key_of(_KEY): _KEY})
        store.call("PutItem", {"TableName": lease.name, "Item": _KEY})
        if not inspector.holds(lease):
            raise Inconclusive("an item stored with PutItem cannot be read back with Scan and GetItem")
    except (Unsupported, Inconclusive) as problem:
        if isinstance(problem, StoreError) and (problem.reply.denied or not problem.reply.status):
            raise
        raise NotSpoken(f"The DynamoDB endpoint does not speak API {store.dialect.api}: {problem}") from None
    return lease


def _check_that_it_is_dynamodb(store: Store) -> None:
    """An error in DynamoDB's own form will do: a role may be limited to its tables, and the API comes next."""
    try:
        next(store.table_names(), None)
    except StoreError as error:
        reply = error.reply
        if reply.status != 400 or not reply.code or (reply.denied and reply.code != "AccessDeniedException"):
            raise


def _first_table(store: Store, pool: Pool) -> Lease:
    try:
        lease = pool.take(HASH)
    except CreationFailed:
        store.on_demand = False
        pool.forget()
        lease = pool.take(HASH)
    try:
        store.scan(lease.name)
    except StoreError:
        store.consistent_scans = False
    return lease


def greet_batches(dialect: Dialect, send: Send, lease: Lease) -> Dialect:
    """The dialect in the form that the target takes. One batch operation that it knows is enough."""
    forms = [dialect, replace(dialect, versioned=True)] if isinstance(dialect, AppSync) else [dialect]
    replies: list[Reply] = []
    for (operation, content), form in product(_PROBES, forms):
        spelled = form.spell(operation, {"RequestItems": {lease.name: content}}, {lease.name: HASH})
        reply, answer = _ask(form, send, form.request(*spelled), lease)
        refused_knowingly = (
            answer.outcome == "refusal" and reply.status == 400 and reply.code not in ("", UNKNOWN_OPERATION)
        )
        if answer.outcome == "success" or refused_knowingly:
            return form
        replies.append(reply)
        if sum(reply.body.startswith(TIMED_OUT) for reply in replies) > 1:
            break
    raise NotSpoken(f"The target runs no batch operation of API {dialect.api}: BatchGetItem {explain(replies[0])}")


def unsupported_rules(dialect: Dialect, send: Send, store: Store, lease: Lease) -> dict[str, str]:
    if isinstance(dialect, AppSync):
        runtime = store.target.settings.runtime
        if runtime == "vtl" or (runtime is None and _reads_version(dialect, send, lease)):
            return {}
        return dict.fromkeys(_OF_VTL, "it holds for VTL resolvers only; if this is one, say --runtime vtl")
    forged = replace(store.dialect.request("DescribeTable", {"TableName": lease.name}), signature="wrong")
    if _ask(store.dialect, send, forged, lease)[0].denied:
        return {}
    return dict.fromkeys(_AUTHENTICATION, "the target takes any signature")


def _reads_version(dialect: AppSync, send: Send, lease: Lease) -> bool:
    operation, document = dialect.spell("BatchGetItem", {"RequestItems": {lease.name: keys(_KEY)}}, {})
    requests = [dialect.request(operation, document | {"version": version}) for version in (VERSION, "none")]
    outcomes = [_ask(dialect, send, request, lease)[1].outcome for request in requests]
    return dialect.versioned or outcomes == ["success", "refusal"]


def _ask(dialect: Dialect, send: Send, request: Request, lease: Lease) -> tuple[Reply, Answer]:
    batch = dialect.examine(request, {lease.name: lease.contents})
    retries = Retries()
    while True:
        answer = dialect.hear(reply := send(request), batch)
        if not retries.allow(setback_in(answer, reply)):
            return reply, answer
