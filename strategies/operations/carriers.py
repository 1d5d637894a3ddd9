"""One action, sent by each operation that can carry it. Here the sweep's expressions become requests."""

from dataclasses import replace

from ...reference.actions import Action, Delete, Put, TableRef, Update
from ...reference.documents import Json, Object
from ...reference.expressions.parse import parse_condition, parse_update, resolve
from ...reference.expressions.trees import Node
from ...reference.items.values import Item, Value
from ...reference.operations import Call, Operation
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ...reference.operations.lists import Listed
from ...reference.operations.single import DELETE_ITEM, PUT_ITEM, UPDATE_ITEM
from ...reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ...reference.tables import Table
from ..build import step_of, typed
from ..recipes import expand
from ..scenario import Step
from ..tables import HASH, K0

MARK: Value = {"S": "new"}
SINGLE_WRITES = (PUT_ITEM, UPDATE_ITEM, DELETE_ITEM)
STATEMENT_LISTS = (BATCH_EXECUTE, EXECUTE_TRANSACTION)
TRANSACTIONS = (TRANSACT_WRITE, EXECUTE_TRANSACTION)
WITH_EXPRESSIONS = (*SINGLE_WRITES, TRANSACT_WRITE)
CONDITIONAL = (*WITH_EXPRESSIONS, *STATEMENT_LISTS)
UPDATING = (UPDATE_ITEM, TRANSACT_WRITE, *STATEMENT_LISTS)

_MARKS = "vwxyz"
_NEEDS: dict[type[Action], Json] = {Put: "absent", Update: "present", Delete: "if-present"}


def placeholders(*values: Json, **names: Json) -> Object:
    """The values are :v, :w, :x, :y and :z. `names` has the placeholders without their #."""
    maps = {
        "ExpressionAttributeNames": {f"#{mark}": name for mark, name in names.items()},
        "ExpressionAttributeValues": {f":{mark}": value for mark, value in zip(_MARKS, values, strict=False)},
    }
    return {name: found for name, found in maps.items() if found}


def _resolved(tree: Node, values: tuple[Json, ...], names: dict[str, Json]) -> Node:
    maps = expand(placeholders(*map(typed, values), **names))
    return resolve(tree, maps.get("ExpressionAttributeNames", {}), maps.get("ExpressionAttributeValues", {}))


def condition(text: str, *values: Json, **names: Json) -> Node:
    """Here and in `changes`, the values may be plain, as for `typed`."""
    return _resolved(parse_condition(expand(text)), values, names)


def changes(text: str, *values: Json, **names: Json) -> tuple[Node, ...]:
    return tuple(_resolved(change, values, names) for change in parse_update(expand(text)))


def table(symbol: str = "@a", definition: Table = HASH) -> TableRef:
    return TableRef(symbol, symbol, definition)


def as_statement(action: Action) -> Action:
    """With what its statement needs of the item."""
    return replace(action, needs=_NEEDS.get(type(action), "nothing"))


def expanded(action: Action) -> Action:
    return replace(action, attributes=expand(action.attributes))


def send(operation: Operation, *actions: Action, **options: str) -> Step:
    """Raises ValueError if the operation has no words for them."""
    own = [as_statement(one) if operation in STATEMENT_LISTS else one for one in actions]
    return step_of(Call(operation, tuple(map(expanded, own)), options))


def guarded(operation: Operation, test: Node, key: Item = K0) -> Action:
    """The operation's plainest write that shows whether a condition held."""
    if operation is UPDATE_ITEM:
        return Update(table(), key, changes("SET mark = :v", MARK), condition=test)
    if operation is DELETE_ITEM or operation in STATEMENT_LISTS:
        return Delete(table(), key, condition=test)
    return Put(table(), key | {"mark": MARK}, condition=test)


def with_members(operation: Operation, members: Object, key: Item = K0, symbol: str = "@a") -> Step:
    """A write with members that no tree can say."""
    if operation is UPDATE_ITEM and "ConditionExpression" in members and "AttributeUpdates" not in members:
        members = {"UpdateExpression": "REMOVE w"} | members  # an update without one is a matter of its own
    kind = "Update" if "UpdateExpression" in members else "Delete" if operation is DELETE_ITEM else "Put"
    body = {"TableName": symbol, "Item" if kind == "Put" and operation is not UPDATE_ITEM else "Key": key, **members}
    return transaction({kind: body}) if operation is TRANSACT_WRITE else Step(operation.name, body)


def transaction(*entries: Json, **options: Json) -> Step:
    return Step(TRANSACT_WRITE.name, {TRANSACT_WRITE.member: list(entries), **options})


def reading(*entries: Json, **options: Json) -> Step:
    return Step(TRANSACT_GET.name, {TRANSACT_GET.member: list(entries), **options})


def statements(operation: Listed, *entries: Json, **options: Json) -> Step:
    """An entry may be just a statement's text."""
    listed = [{"Statement": entry} if isinstance(entry, str) else entry for entry in entries]
    return Step(operation.name, {operation.member: listed, **options})
