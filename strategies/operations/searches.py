"""Query and Scan, as the members of their requests."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...reference.documents import Json, Object
from ...reference.items.values import Item
from ...reference.tables import Attribute, Index, Table
from ..build import scenario
from ..scenario import Scenario, Step
from ..tables import index_keys, key, scalar
from .carriers import placeholders


@dataclass(frozen=True)
class Source:
    """What is read: the table @a, or one of its indexes. Its keys must have names that need no placeholder."""

    table: Table
    index: Index | None = None

    @property
    def key(self) -> Sequence[Attribute]:
        return (self.index or self.table).key

    @property
    def is_global(self) -> bool:
        return self.index is not None and not self.index.local

    def item(self, serial: int, sort: str = "", partition: int = 0) -> Item:
        """Unless its sort key is given, that rises with the serial, and it is the same for each source of its table."""
        partitions = [*self.table.key[:-1], *(index.key[0] for index in self.table.indexes), self.key[0]]
        item = key(self.table, serial) | index_keys(self.table, serial)
        item |= {name: scalar(kind, partition) for name, kind in partitions}
        item |= {name: {kind: sort} for name, kind in self.key[1:] if sort}
        return item | {"v": {"N": str(serial)}, "w": {"S": f"w{serial}"}}

    def key_of(self, item: Item) -> Item:
        """As a start key has it."""
        return {name: item[name] for name, _ in (*self.table.key, *self.key)}

    def query(self, text: str = "{pk} = :p", *values: Json, **members: Json) -> Step:
        """In `text`, {pk} and {sk} stand for its keys, and :p for the partition of `item`. `values` start at :v."""
        text = text.format(pk=self.key[0].name, sk=self.key[-1].name)
        body: Object = self._body(values, members) | {"KeyConditionExpression": text}
        if ":p" in text:
            own: Json = body.get("ExpressionAttributeValues", {})
            body["ExpressionAttributeValues"] = {":p": scalar(self.key[0].type, 0), **own}
        return Step("Query", body)

    def scan(self, *values: Json, **members: Json) -> Step:
        return Step("Scan", self._body(values, members))

    def both(self, *values: Json, **members: Json) -> tuple[Step, Step]:
        return self.query("{pk} = :p", *values, **members), self.scan(*values, **members)

    def holding(self, items: list[Item], *steps: Step) -> Scenario:
        return scenario(*steps, on=self.table, given=items)

    def _body(self, values: Sequence[Json], members: Object) -> Object:
        """It is consistent if it can be, since then nobody need wait. A member that is None is left out."""
        usual = {
            "TableName": "@a",
            "IndexName": self.index and self.index.name,
            "ConsistentRead": None if self.is_global else True,
        }
        return {name: one for name, one in (usual | placeholders(*values) | members).items() if one is not None}


def scan(symbol: str, index: Index | None) -> Step:
    """As the runner inspects a table."""
    return Source(Table(()), index).scan(TableName=symbol)
