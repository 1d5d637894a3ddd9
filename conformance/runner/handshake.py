"""Finding out whether a target speaks an API and in which way, so that one that does not is told so once."""

from dataclasses import replace
from itertools import product

from ...reference.actions import TableRef
from ...reference.dialects import AppSync, Dialect
from ...reference.http import UNKNOWN_OPERATION, Answer, Reply, Request
from ...reference.operations import Call, Operation
from ...reference.operations.resolvers import RESOLVER_GET, VERSION
from ...reference.tables import State
from ...strategies.tables import HASH, K0
from ..target import NoVerdict
from ..target.transport import Send
from .client import TableClient, TableError, explain
from .outcome import Inconclusive, Unsupported
from .patience import Retries
from .player import setback_in
from .pool import CreationFailed, Lease, Pool
from .reader import TableReader

_OF_VTL = ("appsync.version", "appsync.bad-document")
_AUTHENTICATION = ("wire.auth-missing", "wire.auth-incomplete", "wire.auth-unknown-key", "wire.auth-signature")


class NotSpoken(NoVerdict):
    """The target is there, and may well speak another API."""


def greet_tables(client: TableClient, pool: Pool, reader: TableReader) -> Lease:
    """Make a table, fill it and read it, settling for the older ways where a target knows no others."""
    _check_that_it_is_dynamodb(client)
    try:
        lease = _first_table(client, pool)
        lease.hold({HASH.key_of(K0): K0})
        try:
            _store_and_read(client, reader, lease)
        except Inconclusive as problem:
            client.puts_singly = False  # store with batches instead; the sweep reports the defect
            try:
                _store_and_read(client, reader, lease)
            except Inconclusive:
                raise problem from None
    except (Unsupported, Inconclusive) as problem:
        if isinstance(problem, TableError) and (problem.reply.denied or not problem.reply.status):
            raise
        raise NotSpoken(f"The DynamoDB endpoint does not speak API {client.dialect.api}: {problem}") from None
    return lease


def _store_and_read(client: TableClient, reader: TableReader, lease: Lease) -> None:
    client.put(lease.name, K0)
    if not reader.holds(lease):
        raise Inconclusive("a stored item cannot be read back")


def _check_that_it_is_dynamodb(client: TableClient) -> None:
    """Try ListTables. An error in DynamoDB's form passes too, since a role may be limited to its own tables."""
    try:
        next(client.table_names(), None)
    except TableError as error:
        reply = error.reply
        if reply.status != 400 or not reply.code or (reply.denied and reply.code != "AccessDeniedException"):
            raise


def _first_table(client: TableClient, pool: Pool) -> Lease:
    try:
        lease = pool.take(HASH)
    except CreationFailed:
        client.on_demand = False
        pool.forget()
        lease = pool.take(HASH)
    try:
        client.scan(lease.name)
    except TableError:
        client.consistent_scans = False
    return lease


def greet_operations(dialect: Dialect, send: Send, lease: Lease, asked: list[str]) -> Dialect:
    """The form of the dialect that the target takes. It must know one batch operation, or one that is `asked` for."""
    forms = [dialect, replace(dialect, versioned=True)] if isinstance(dialect, AppSync) else [dialect]
    operations = [one for one in dialect.operations.values() if one.in_first_release or one.name in asked]
    operations.sort(key=lambda operation: not operation.read_only)
    replies: list[Reply] = []
    for operation, form in product(operations, forms):
        reply, answer = _ask(form, send, form.request_for(_plainest(operation, lease)), lease)
        refused_knowingly = (
            answer.outcome == "refusal" and reply.status == 400 and reply.code not in ("", UNKNOWN_OPERATION)
        )
        if answer.outcome == "success" or refused_knowingly:
            return form
        replies.append(reply)
        if sum(reply.timed_out for reply in replies) > 1:
            break
    raise NotSpoken(f"The target runs no batch operation of API {dialect.api}: {operations[0]} {explain(replies[0])}")


def _plainest(operation: Operation, lease: Lease) -> Call:
    return operation.plainest(TableRef(lease.name, lease.name, lease.table), K0)


def unsupported_rules(dialect: Dialect, send: Send, client: TableClient, lease: Lease) -> dict[str, str]:
    if isinstance(dialect, AppSync):
        runtime = client.target.settings.runtime
        if runtime == "vtl" or (runtime is None and _reads_version(dialect, send, lease)):
            return {}
        return dict.fromkeys(_OF_VTL, "it holds for VTL resolvers only; if this is one, say --runtime vtl")
    forged = replace(client.dialect.request("DescribeTable", {"TableName": lease.name}), signature="wrong")
    if _ask(client.dialect, send, forged, lease)[0].denied:
        return {}
    return dict.fromkeys(_AUTHENTICATION, "the target takes any signature")


def _reads_version(dialect: AppSync, send: Send, lease: Lease) -> bool:
    document = dialect.encode(_plainest(RESOLVER_GET, lease))
    requests = [dialect.request(RESOLVER_GET.name, document | {"version": version}) for version in (VERSION, "none")]
    outcomes = [_ask(dialect, send, request, lease)[1].outcome for request in requests]
    return dialect.versioned or outcomes == ["success", "refusal"]


def _ask(dialect: Dialect, send: Send, request: Request, lease: Lease) -> tuple[Reply, Answer]:
    exam = dialect.examine(request, State({lease.name: lease.contents}))
    reply = Retries().persist(lambda: send(request), lambda reply: setback_in(dialect.decode_reply(reply, exam), reply))
    return reply, dialect.decode_reply(reply, exam)
