"""The requests through which the runner arranges and inspects a target's tables. Their replies are not judged."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from ...reference.apis import MAX_WRITES, Api, table_api
from ...reference.dialects import V2011, V2012, dialect_of
from ...reference.dialects.v2011 import ELEMENTS
from ...reference.documents import Json, Object, children, dump, fingerprint, is_array, is_object, member
from ...reference.http import NOT_FOUND, Reply, Request
from ...reference.items.values import Item, Value
from ...reference.tables import Attribute, Index, Table
from ...strategies.operations.batches import delete, put
from ...strategies.operations.carriers import placeholders
from ..target import Target
from ..target.budget import PROVISIONED_UNITS
from ..target.transport import MAX_REPLY_BYTES
from .late_writes import LateWrites
from .outcome import Inconclusive, TargetDown, Unsupported
from .patience import ONCE, PATIENT, Lag, Retries, Setback

_LACKING = re.compile(
    r"(^|status.: )501\b|not ?(yet )?(been )?implemented|unimplemented"
    r"|(unknown|unsupported) ?(operation|action)|operation\b.{0,60} not supported"
    r"|(^|status.: )4\d\d\b.*invalid ?(operation|action)",  # in a 5xx, that is the name of a common exception
    re.IGNORECASE,
)
_MAX_PAGES = 300
# AWS is on record as not finding a table just after it turned ACTIVE: scalar-labs/scalardb#2769.
_NEW_SECONDS = 10
_CHANGE_SECONDS = 30  # for a table to go, or for an index to come
DELETING, ADDING = "delete a table", "add an index"


class TableError(Inconclusive):
    def __init__(self, operation: str, reply: Reply, problem: str = "") -> None:
        super().__init__(f"{operation} {problem or explain(reply)}")
        self.reply = reply

    @property
    def is_throttle(self) -> bool:
        return setback_of(self.reply) == "throttle"

    @property
    def is_about_the_request(self) -> bool:
        """Any request could have been throttled, denied or left unanswered, so those show no feature to be lacking."""
        return bool(self.reply.status) and not self.reply.denied and not self.is_throttle

    @property
    def is_refusal(self) -> bool:
        """The target says that it will not do this, and not just that it failed to."""
        return self.reply.status in (400, 501) and self.is_about_the_request


def explain(reply: Reply) -> str:
    if reply.status == 0:
        return f"failed: {reply}"
    if 300 <= reply.status < 400:
        return f"was redirected ({reply.status}), and dynacheck follows no redirect"
    if reply.denied:
        return f"was not authorised: {reply}"
    if reply.document is None and reply.status < 500:
        return f"answered something that is not JSON, or is nested too deeply: {str(reply)[:120]}"
    return f"answered {reply}"


def is_lacking(said: str) -> bool:
    """Whether a reply, as text, says that the target has no such feature."""
    return bool(_LACKING.search(said))


def setback_of(reply: Reply) -> Setback | None:
    if reply.held_off or reply.status == 429:
        return "throttle"
    if reply.timed_out:
        return "timeout"
    return "error" if reply.status == 0 or (reply.status >= 500 and not is_lacking(str(reply))) else None


class TableClient:
    """It starts with the best ways that the API has. The handshake settles for others where a target needs that."""

    def __init__(self, target: Target, api: Api) -> None:
        dialect = dialect_of(table_api(api))
        assert isinstance(dialect, V2012)
        self.target, self.dialect, self.late_writes = target, dialect, LateWrites()
        self.send = self.late_writes.watching(
            lambda request, meanwhile=None: target.dynamodb(request, meanwhile), dialect
        )
        self.consistent_scans, self.on_demand, self.puts_singly = api != "2011-12-05", True, True
        self.activated: dict[str, float] = {}  # when each table was first seen ACTIVE
        self._too_slow: set[str] = set()
        self._has_lasting_errors = False  # a server error has outlasted every retry, as no correct target's does
        self.new_tables = Lag(target.settings.settle, target.raise_if_stopped)

    @property
    def has_slow_indexes(self) -> bool:
        return ADDING in self._too_slow

    def is_new(self, name: str) -> bool:
        return name in self.activated and time.monotonic() - self.activated[name] < _NEW_SECONDS

    def call(self, operation: str, body: Object) -> Object:
        def is_premature(reply: Reply) -> bool:
            return reply.code == NOT_FOUND and any(
                map(self.is_new, [body.get("TableName", ""), *body.get("RequestItems", ())])
            )

        request = self.dialect.request(operation, body)
        reply = self.new_tables.wait(lambda: self._send(request), is_premature)
        if reply.status != 200 or not is_object(reply.document):
            raise TableError(operation, reply)
        return reply.document

    def _send(self, request: Request) -> Reply:
        def attempt() -> Reply:
            self.check_alive(reply := self.send(request))
            return reply

        retries = Retries(ONCE if self._has_lasting_errors and self.target.errors_seldom_pass else PATIENT)
        reply = retries.persist(attempt, setback_of)
        self.target.setbacks.update(retries.setbacks)
        self._has_lasting_errors |= reply.status >= 500 and setback_of(reply) == "error"
        return reply

    def check_alive(self, reply: Reply) -> None:
        if reply.status == 0 and not self.target.answers() and not self.target.answers():
            raise TargetDown(str(reply))

    def table_names(self) -> Iterator[str]:
        start: Object = {}
        for _ in range(_MAX_PAGES):
            page = self.call("ListTables", start)
            if not is_array(names := page.get("TableNames")):
                raise Inconclusive(
                    f"ListTables answered without TableNames, so this is not DynamoDB: {fingerprint(page)[:120]}"
                )
            yield from map(str, names)
            if (
                not page.get("LastEvaluatedTableName")
                or start.get("ExclusiveStartTableName") == page["LastEvaluatedTableName"]
            ):
                return
            start = {"ExclusiveStartTableName": page["LastEvaluatedTableName"]}

    def create(self, name: str, table: Table) -> None:
        self.late_writes.add_table(name, table)
        try:
            self.call(
                "CreateTable",
                {"TableName": name} | definition_of(table, isinstance(self.dialect, V2011), self.on_demand),
            )
        except TableError as error:
            if error.reply.code != "ResourceInUseException":  # a try that seemed to fail has made it
                raise

    def drop(self, name: str) -> None:
        self.activated.pop(name, None)
        try:
            self.call("DeleteTable", {"TableName": name})
        except TableError as error:
            if error.reply.code != NOT_FOUND:
                raise

    def await_removal(self, name: str) -> None:
        self._await_change(name, lambda described: described is None, DELETING)

    def add_index(self, name: str, table: Table, index: Index) -> None:
        try:
            self.call("UpdateTable", {"TableName": name} | addition_of(index, table, self.on_demand))
        except TableError as error:
            if not error.is_about_the_request:
                raise
            if not (error.reply.status == 400 and "already exists" in error.reply.message):  # a failed try added it
                raise Unsupported(f"it cannot add an index: {error}") from None

        def is_added(described: Json) -> bool:
            statuses = {
                member(one, "IndexName"): member(one, "IndexStatus") for one in children(member(described, index.kind))
            }
            if member(described, "TableStatus") == "ACTIVE" and index.name not in statuses:
                raise Unsupported("it cannot add an index: DescribeTable does not list it")
            return member(described, "TableStatus") == "ACTIVE" and statuses[index.name] in ("ACTIVE", None)

        self._await_change(name, is_added, ADDING)

    def _await_change(self, name: str, is_done: Callable[[Json], bool], change: str) -> None:
        started = time.monotonic()
        while not is_done(self.describe(name)):
            if (waited := time.monotonic() - started) > _CHANGE_SECONDS:
                self._too_slow.add(change)
            self.require_speed(change)
            self.target.raise_if_stopped()
            time.sleep(min(0.005 + waited / 4, 1))

    def require_speed(self, change: str) -> None:
        """Once the target has been too slow for such a change, it is not asked for another."""
        if change in self._too_slow:
            raise Unsupported(f"it takes more than {_CHANGE_SECONDS} s to {change}")

    def put(self, name: str, item: Item) -> None:
        if self.puts_singly:
            self.call("PutItem", {"TableName": name, "Item": item})
        else:
            self.call("BatchWriteItem", {"RequestItems": {name: [put(item)]}})

    def get_in_batch(self, name: str, table: Table, key: Item) -> Json:
        entry = {"Keys": [self.dialect.encode_key(key, table)], "ConsistentRead": True}
        items = member(self.call("BatchGetItem", {"RequestItems": {name: entry}}), "Responses", name)
        return items[0] if items and is_array(items) else None

    def get(self, name: str, table: Table, key: Item) -> Json:
        try:
            body = {"TableName": name, "Key": self.dialect.encode_key(key, table), "ConsistentRead": True}
            return self.call("GetItem", body).get("Item") or None
        except TableError as error:
            if error.reply.status != 404:  # some servers say so of an absent item
                raise
            return None

    def delete(self, name: str, table: Table, key: Item) -> None:
        self.call("DeleteItem", {"TableName": name, "Key": self.dialect.encode_key(key, table)})

    def write_in_batches(self, name: str, table: Table, items: Sequence[Item], keys: Sequence[Item]) -> None:
        """The answers are not read, since the caller looks at the table."""
        requests = [*(delete(self.dialect.encode_key(key, table)) for key in keys), *map(put, items)]
        for start in range(0, len(requests), MAX_WRITES):
            body = {"RequestItems": {name: requests[start : start + MAX_WRITES]}}
            self.send(self.dialect.request("BatchWriteItem", body))

    def query(self, name: str, index: Index, partition: Value) -> list[Json]:
        body = {"TableName": name, "IndexName": index.name, "KeyConditionExpression": "#k = :v"}
        return self._walk("Query", body | placeholders(partition, k=index.key[0].name), index.local)

    def scan(self, name: str, index: str | None = None, consistent: bool = True) -> list[Json]:
        return self._walk("Scan", {"TableName": name} | ({"IndexName": index} if index else {}), consistent)

    def _walk(self, operation: str, body: Object, consistent: bool) -> list[Json]:
        """An item that an earlier page had is the read's mistake, and says nothing of the table."""
        if consistent and self.consistent_scans:
            body["ConsistentRead"] = True
        items: list[Json] = []
        earlier, starts = set[str](), set[str]()
        size = 0
        while len(starts) < _MAX_PAGES and size < MAX_REPLY_BYTES:
            page = self.call(operation, body)
            if not is_array(page.get("Items")):
                raise TableError(operation, Reply(200), "answered without Items")
            items += [item for item in page["Items"] if not (earlier and fingerprint(item) in earlier)]
            if not (start := page.get("LastEvaluatedKey")):
                return items
            earlier.update(map(fingerprint, page["Items"]))
            if fingerprint(start) in starts:
                break
            starts.add(fingerprint(start))
            body["ExclusiveStartKey"], size = start, size + len(dump(page))
        raise Inconclusive(f"{operation} never came to the last page")

    def fingerprint(self, name: str) -> str:
        """Which members a table's description has."""
        described = self.describe(name)
        return sha256(dump(sorted(described) if is_object(described) else None)).hexdigest()[:8]

    def describe(self, name: str) -> Json:
        """None while the table is not yet visible."""
        try:
            return member(self.call("DescribeTable", {"TableName": name}), "Table")
        except TableError as error:
            if error.reply.code != NOT_FOUND:
                raise
            return None


def addition_of(index: Index, table: Table, on_demand: bool) -> Object:
    whole = definition_of(replace(table, indexes=(index,)), older=False, on_demand=on_demand)
    updates = [{"Create": whole[index.kind][0]}]
    # Only the index's own attributes, as the API reference asks. A server must keep the definitions that it has.
    return {"AttributeDefinitions": list(map(_declaration, index.key)), "GlobalSecondaryIndexUpdates": updates}


def definition_of(table: Table, older: bool, on_demand: bool) -> Object:
    read, write = table.throughput or (PROVISIONED_UNITS, PROVISIONED_UNITS)
    provisioned = {"ProvisionedThroughput": {"ReadCapacityUnits": read, "WriteCapacityUnits": write}}
    if older:
        return {"KeySchema": dict(zip(ELEMENTS, map(_declaration, table.key), strict=False))} | provisioned
    on_demand = on_demand and not table.throughput
    attributes = dict.fromkeys([*table.key, *(attribute for index in table.indexes for attribute in index.key)])
    definition: Object = {"KeySchema": _schema(table.key), "AttributeDefinitions": list(map(_declaration, attributes))}
    for index in table.indexes:
        projection: Object = {"ProjectionType": "ALL" if index.projected is None else "KEYS_ONLY"}
        if index.projected:
            projection = {"ProjectionType": "INCLUDE", "NonKeyAttributes": list(index.projected)}
        entry = {"IndexName": index.name, "KeySchema": _schema(index.key), "Projection": projection}
        definition.setdefault(index.kind, []).append(entry | ({} if index.local or on_demand else provisioned))
    return definition | ({"BillingMode": "PAY_PER_REQUEST"} if on_demand else provisioned)


def _declaration(attribute: Attribute) -> Object:
    return {"AttributeName": attribute.name, "AttributeType": attribute.type}


def _schema(key: Sequence[Attribute]) -> list[Object]:
    return [{"AttributeName": name, "KeyType": role} for (name, _), role in zip(key, ("HASH", "RANGE"), strict=False)]
