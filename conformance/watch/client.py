"""The requests through which a watch looks at the application's tables. All of them are reads."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from ...reference.documents import Json, Object, children, is_array, is_object, member
from ...reference.http import NOT_FOUND, Request
from ...reference.operations import Examination
from ...reference.operations.batch_get import BATCH_GET
from ...reference.operations.single import GET_ITEM
from ...reference.recent import Recent
from ...reference.server.setbacks import DIALECT
from ...reference.tables import ARN_PREFIX, INDEX_KINDS, Attribute, Contents, Index, Table, region_of
from ..runner.client import setback_of
from ..target import Target
from .proxy import hanging_up

_SIGNATURE = ("authorization", "x-amz-date", "x-amz-security-token")
_SMALL_TABLE = 100  # items. A read of a range of keys is judged only where the whole table can be read first
_TRIES = 3


class Unsure(Exception):
    """Why a request is not judged, in words that can follow "since"."""


@dataclass(frozen=True)
class Described:
    table: Table
    region: str
    is_large: bool = False


Catalogue = Recent[tuple[str, str], Described]  # by the account and region that a signature names, and the table's name


class Client(Mapping[str, Contents]):
    """The tables as the sender of one request sees them, without their items. Each is described when it is named.

    Emulators keep accounts and regions apart by what a signature names, and few verify it. So these requests carry the
    application's own, unless the watch was given credentials.
    """

    def __init__(self, target: Target, catalogue: Catalogue, request: Request) -> None:
        self._target, self._catalogue = target, catalogue
        borrowed = () if target.settings.env_credentials or target.settings.profile else _SIGNATURE
        self._signature = {name: request.headers[name] for name in borrowed if name in request.headers}
        self._scope = "/".join(request.headers.get("authorization", "").split("/")[0:3:2])
        self._named: dict[str, Described | None] = {}

    def __getitem__(self, name: str) -> Contents:
        if name not in self._named:
            self._named[name] = self._catalogue.get((self._scope, name)) or self._describe(name)
        if described := self._named[name]:
            return Contents(described.table)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name, described in self._named.items() if described)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def region(self) -> str:
        return next((one.region for one in self._named.values() if one), region_of(ARN_PREFIX))

    def forget(self) -> None:
        """Have the tables described again, for the next request."""
        for name in self._named:
            self._catalogue.pop((self._scope, name), None)

    def read(self, exam: Examination) -> dict[str, list[Json]]:
        """The items that the request names or may come upon, as the target spells them, by their table's name."""
        searched = {table.name for table in exam.call.searched}
        return {name: self._whole(name) if name in searched else self._named_by(exam, name) for name in self}

    def _named_by(self, exam: Examination, name: str) -> list[Json]:
        """A read is held against another operation, since a defect agrees with itself."""
        # The keys are spelled as they were sent, since a server may store two spellings of a number apart.
        actions = {action.key: action for action in exam.actions if action.table.name == name}.values()
        keys = [{part: action.attributes[part] for part, _ in self[name].table.key} for action in actions]
        in_a_batch = exam.operation is GET_ITEM or (exam.operation is not BATCH_GET and len(keys) > 1)
        if keys and in_a_batch:
            with suppress(Unsure):
                found = self._call("BatchGetItem", {"RequestItems": {name: {"Keys": keys, "ConsistentRead": True}}})
                if not found.get("UnprocessedKeys"):
                    return list(children(member(found, "Responses", name)))
        replies = (self._call("GetItem", {"TableName": name, "Key": key, "ConsistentRead": True}) for key in keys)
        return [reply["Item"] for reply in replies if reply.get("Item")]

    def _whole(self, name: str) -> list[Json]:
        described = self._named[name]
        assert described
        if not described.is_large:
            page = self._call("Scan", {"TableName": name, "ConsistentRead": True, "Limit": _SMALL_TABLE + 1})
            if is_array(page.get("Items")) and not page.get("LastEvaluatedKey"):
                return page["Items"]
            self._catalogue[self._scope, name] = replace(described, is_large=True)
        raise Unsure(f"they search a table of over {_SMALL_TABLE} items or 1 MB")

    def _describe(self, name: str) -> Described | None:
        try:
            description = self._call("DescribeTable", {"TableName": name}, absent_if=NOT_FOUND).get("Table")
            if description is None:
                return None
            described = Described(_table_in(description), region_of(description.get("TableArn", ARN_PREFIX)))
        except (LookupError, TypeError, AttributeError):
            raise Unsure("the description of their table could not be read") from None
        self._catalogue[self._scope, name] = described
        return described

    def _call(self, operation: str, body: Object, absent_if: str | None = None) -> Object:
        request = DIALECT.request(operation, body)
        request = replace(request, headers={**request.headers, **self._signature, **hanging_up(self._target)})
        replies = (self._target.dynamodb(request) for _ in range(_TRIES))
        reply = next((one for one in replies if setback_of(one) in (None, "timeout")), None)
        if reply and reply.status == 200 and is_object(reply.document):
            return reply.document
        if reply and reply.code == absent_if:
            return {}
        if reply and reply.denied:
            raise Unsure("the target verifies signatures, and the watch needs --env-credentials or --profile")
        self.forget()
        raise Unsure("their tables or items could not be read")


def _table_in(description: Object) -> Table:
    types = {one["AttributeName"]: one["AttributeType"] for one in description["AttributeDefinitions"]}

    def key(keyed: Object) -> tuple[Attribute, ...]:
        elements = sorted(keyed["KeySchema"], key=lambda one: one["KeyType"])
        if [one["KeyType"] for one in elements] not in (["HASH"], ["HASH", "RANGE"]):
            raise Unsure("their table has a key of a kind that dynacheck does not know")
        return tuple(Attribute(one["AttributeName"], types[one["AttributeName"]]) for one in elements)

    def index(entry: Object, local: bool) -> Index:
        projection = entry["Projection"]
        included = None if projection["ProjectionType"] == "ALL" else tuple(projection.get("NonKeyAttributes", ()))
        return Index(entry["IndexName"], key(entry), local, included)

    listed = [(one, local) for local in (True, False) for one in children(description.get(INDEX_KINDS[local]))]
    statuses = {description["TableStatus"], *(member(one, "IndexStatus") for one, _ in listed)}
    if not statuses <= {"ACTIVE", None}:
        raise Unsure("their table was being created or changed")
    return Table(key(description), tuple(index(*one) for one in listed))
