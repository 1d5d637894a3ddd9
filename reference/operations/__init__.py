"""The operations that are judged. Each is an object that knows its request, its checks and its reply."""

from ..apis import Api
from .batch_execute import BATCH_EXECUTE
from .batch_get import BATCH_GET
from .batch_write import BATCH_WRITE
from .execute_transaction import EXECUTE_TRANSACTION
from .operation import Call, Examination, Operation
from .resolvers import RESOLVER_DELETE, RESOLVER_GET, RESOLVER_PUT
from .searches import QUERY, SCAN
from .single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from .transact import TRANSACT_GET, TRANSACT_WRITE

__all__ = ["BY_NAME", "OPERATIONS", "Call", "Examination", "Operation"]


def _by_name(*operations: Operation) -> dict[str, Operation]:
    return {operation.name: operation for operation in operations}


OPERATIONS: dict[Api, dict[str, Operation]] = {
    "2012-08-10": _by_name(
        BATCH_WRITE,
        BATCH_GET,
        PUT_ITEM,
        UPDATE_ITEM,
        DELETE_ITEM,
        GET_ITEM,
        TRANSACT_WRITE,
        TRANSACT_GET,
        BATCH_EXECUTE,
        EXECUTE_TRANSACTION,
        QUERY,
        SCAN,
    ),
    "2011-12-05": _by_name(BATCH_WRITE, BATCH_GET),
    "appsync": _by_name(RESOLVER_PUT, RESOLVER_DELETE, RESOLVER_GET),
}
# Where two APIs share a name, it stands for the same kind of operation.
BY_NAME = {name: operation for operations in reversed(OPERATIONS.values()) for name, operation in operations.items()}
