"""What concurrent clients do to expose anomalies. Every value that is put is unique, so a read tells whose it is.

A workload gives the step of each client in each turn. The runner deals a scenario's steps out in that order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..reference.actions import Action, Check, Delete, Get, Put, ReadOptions, Update
from ..reference.items.values import Item
from ..reference.operations import Operation
from ..reference.operations.batch_execute import BATCH_EXECUTE
from ..reference.operations.batch_get import BATCH_GET
from ..reference.operations.batch_write import BATCH_WRITE
from ..reference.operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from ..reference.operations.tokens import TOKEN
from ..reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ..reference.tables import Table
from .operations.carriers import STATEMENT_LISTS, TRANSACTIONS, changes, condition, send, table
from .scenario import Scenario, Step
from .tables import HASH, K0, K1, K2, RANGE, key

CLIENTS = 8
TURNS_TOGETHER = 4  # in between, a quick client overtakes a slow one, which orders their requests
_TURNS_FOR_A_RATE = 16  # it takes over a hundred requests to tell that too many fail
_MAX_TURNS = 24  # a case has at most 200 steps

_SHARED = (K0, K1, K2)
_START: Item = {"n": {"N": "100"}, "l": {"L": []}}
_OWN_TABLES: tuple[str, ...] = ("@a", "@b", "@c", "@d")


@dataclass(frozen=True)
class Workload:
    rule: str  # that it aims at
    writer: Operation
    step: Callable[[Operation, int, int], Step]  # of a client in a turn
    given: Sequence[Item] = ()
    tables: Sequence[Table] = (HASH,)
    turns: int = 2 * TURNS_TOGETHER  # that give it a fair chance

    @property
    def name(self) -> str:
        return f"{self.step.__name__.strip('_')} by {self.writer.name}"

    def scenario(self, turns: int, shift: int = 0) -> Scenario:
        """`shift` deals the clients' parts out in another way."""
        steps = (
            self.step(self.writer, (client + shift * turn) % CLIENTS, turn)
            for turn in range(turns)
            for client in range(CLIENTS)
        )
        tables = dict(zip(_OWN_TABLES, self.tables, strict=False))
        return Scenario("2012-08-10", tables, tuple(steps), {"@a": list(self.given)} if self.given else {}, "race")


def _version(client: int, turn: int, names: str = "v") -> Item:
    return {name: {"S": f"v{turn}x{client}"} for name in names}


def _read(writer: Operation, *keys: Item, consistent: bool | None = True) -> Step:
    """By the operation that goes with the writer. A transaction reads consistently in any case."""
    readers: dict[Operation, Operation] = {BATCH_WRITE: BATCH_GET, TRANSACT_WRITE: TRANSACT_GET}
    reader = writer if writer in STATEMENT_LISTS else readers.get(writer, GET_ITEM)
    options = ReadOptions(True if reader.isolated else consistent)
    return send(reader, *(Get(table(), one, options) for one in keys))


def _consistency(client: int) -> bool | None:
    """The last two clients read as most applications do: one leaves ConsistentRead out, and one says false."""
    return {CLIENTS - 2: None, CLIENTS - 1: False}.get(client, True)


def _add(target: Item, amount: int, **more: str) -> Update:
    return replace(Update(table(), target, changes("SET n = n + :v", {"N": str(amount)})), **more)


def _absent(writer: Operation, action: Action) -> Action:
    """On condition that there is no such item, which an INSERT is by itself."""
    if writer in STATEMENT_LISTS and isinstance(action, Put):
        return action
    return replace(action, condition=condition("attribute_not_exists(v)"))


def _write(writer: Operation, client: int, turn: int, *actions: Action) -> Step:
    """A transaction has a token of its own, as it would from an SDK."""
    return send(writer, *actions, **({TOKEN: f"t{turn}x{client}"} if writer.isolated else {}))


def _batches(writer: Operation, client: int, turn: int) -> Step:
    if (client + turn) % 2:
        return _read(writer, *_SHARED, consistent=_consistency(client))
    puts = [Put(table(), shared | _version(client, turn, "abcdef")) for shared in _SHARED[client // 2 % 2 :]]
    return send(writer, *puts, Put(table(), key(HASH, 10 + turn * CLIENTS + client)))


def _swaps(writer: Operation, client: int, turn: int) -> Step:
    if (client + turn) % 3 == 0:
        return _read(writer, K0, consistent=_consistency(client))
    return send(writer, Put(table(), K0 | _version(client, turn, "abcdef"), returns="ALL_OLD"))


def _counters(writer: Operation, client: int, turn: int) -> Step:
    if (client + turn) % 4 == 0:
        return _read(writer, K0, *([K1] if writer.isolated else []), consistent=_consistency(client))
    if writer.isolated:
        return _write(writer, client, turn, _add(K0, 1), _add(K1, 1))
    text = "ADD n :v" if client % 2 and writer is UPDATE_ITEM else "SET n = n + :v"
    return send(writer, Update(table(), K0, changes(text, {"N": "1"}), returns="ALL_NEW"))


def _mixed_counters(writer: Operation, client: int, turn: int) -> Step:
    """Single writes must wait for the same locks as transactions."""
    return _counters(UPDATE_ITEM if client % 2 else writer, client, turn)


def _takes(writer: Operation, client: int, turn: int) -> Step:
    """No two deletes can return the same item."""
    if (client + turn) % 2:
        return send(writer, Delete(table(), K0, returns="ALL_OLD"))
    return send(PUT_ITEM, Put(table(), K0 | _version(client, turn), returns="ALL_OLD"))


def _appends(writer: Operation, client: int, turn: int) -> Step:
    """Without returned items, the order of many simultaneous appends would be hard to find."""
    if client % (1 if writer is UPDATE_ITEM else 3) or (client + turn) % 2:
        return _read(writer, K0, consistent=_consistency(client))
    append = changes("SET l = list_append(l, :v)", {"L": [{"N": str(turn * CLIENTS + client)}]})
    return _write(
        writer, client, turn, Update(table(), K0, append, returns="ALL_NEW" if writer is UPDATE_ITEM else None)
    )


def _transfers(writer: Operation, client: int, turn: int) -> Step:
    if client % 2:
        return _read(writer, *_SHARED)
    source, sink, amount = _SHARED[(client + turn) % 3], _SHARED[(client + turn + 1) % 3], 1 + turn * CLIENTS + client
    return _write(writer, client, turn, _add(source, -amount), _add(sink, amount))


def _insert_if_absent(writer: Operation, client: int, turn: int) -> Step:
    return _write(writer, client, turn, _absent(writer, Put(table(), key(HASH, turn) | _version(client, turn))))


def _upserts(writer: Operation, client: int, turn: int) -> Step:
    """All create one item, each with an attribute of its own. There is no row yet that a server could lock."""
    update = changes(f"SET c{client} = :v" if turn % 2 else f"ADD n :v, c{client} :v", {"N": "1"})
    return _write(writer, client, turn, Update(table(), key(HASH, turn), update))


def _skew_on_absent(writer: Operation, client: int, turn: int) -> Step:
    own, other = (key(HASH, turn * CLIENTS + one) for one in (client, client ^ 1))
    return _write(
        writer, client, turn, _absent(writer, Check(table(), other)), Put(table(), own | _version(client, turn))
    )


def _skew_on_present(writer: Operation, client: int, turn: int) -> Step:
    """Two on call: in every other turn all come back, and then each leaves if its partner is still there."""
    own, other = (key(HASH, one) for one in (client, client ^ 1))
    if turn % TURNS_TOGETHER:
        return _write(writer, client, turn, Put(table(), own | _version(client, turn)))
    return _write(
        writer, client, turn, Check(table(), other, condition=condition("attribute_exists(v)")), Delete(table(), own)
    )


def _doomed(writer: Operation, client: int, turn: int, write: Action) -> Step:
    """Most transactions are cancelled. Every way of reading looks on, with and without ConsistentRead."""
    if client % 2:
        in_batch = BATCH_EXECUTE if writer in STATEMENT_LISTS else BATCH_WRITE
        ways = [(PUT_ITEM, None), (PUT_ITEM, True), (writer, True), (in_batch, None)]
        ways += [(PUT_ITEM, False), (PUT_ITEM, True), (writer, True), (in_batch, True)]
        like, consistent = ways[client // 2 + (4 if turn % 3 == 2 else 0)]
        return _read(like, K0, consistent=consistent)
    never = Check(table(), K1, condition=condition("attribute_exists(v)"))
    return _write(writer, client, turn, write, *([] if client == turn % 2 else [never]))


def _doomed_puts(writer: Operation, client: int, turn: int) -> Step:
    return _doomed(writer, client, turn, Put(table(), K0 | _version(client, turn)))


def _doomed_updates(writer: Operation, client: int, turn: int) -> Step:
    return _doomed(writer, client, turn, Update(table(), K0, changes("SET v = :v", _version(client, turn)["v"])))


def _token_copies(writer: Operation, client: int, turn: int) -> Step:
    return _read(writer, K0) if turn % TURNS_TOGETHER == 1 else _write(writer, 0, turn, _add(K0, 2**turn))


def _one_partition(writer: Operation, client: int, turn: int) -> Step:
    """A race in one partition can be as rare as one put in several hundred."""
    own = key(RANGE) | {"sk": {"S": f"k{turn}x{client}"}}
    return send(writer, Put(table("@a", RANGE), own | _version(client, turn, "abc")))


def _own_tables(writer: Operation, client: int, turn: int) -> Step:
    return send(
        writer,
        Put(table(_OWN_TABLES[client % len(_OWN_TABLES)]), key(HASH, turn * CLIENTS + client) | _version(client, turn)),
    )


_ACCOUNTS = [one | _START for one in _SHARED]
_ON_CALL = [key(HASH, client) | _version(0, 0, "v") for client in range(CLIENTS)]

WORKLOADS = [
    Workload("write.atomic", BATCH_WRITE, _batches, _SHARED),
    Workload("write.atomic", BATCH_WRITE, _one_partition, tables=[RANGE], turns=_MAX_TURNS),
    Workload("write.atomic", BATCH_WRITE, _own_tables, tables=[HASH] * len(_OWN_TABLES), turns=_TURNS_FOR_A_RATE),
    Workload("transact.serializable", PUT_ITEM, _own_tables, tables=[HASH] * len(_OWN_TABLES), turns=_TURNS_FOR_A_RATE),
    Workload("transact.visible", PUT_ITEM, _swaps, [K0]),
    Workload("transact.serializable", PUT_ITEM, _one_partition, tables=[RANGE], turns=_MAX_TURNS),
    *(
        Workload("transact.serializable", one, _counters, _ACCOUNTS[:2])
        for one in (UPDATE_ITEM, TRANSACT_WRITE, BATCH_EXECUTE)
    ),
    Workload("transact.serializable", TRANSACT_WRITE, _mixed_counters, _ACCOUNTS[:2]),
    Workload("transact.serializable", DELETE_ITEM, _takes, [K0]),
    *(Workload("transact.serializable", one, _appends, _ACCOUNTS[:1]) for one in (UPDATE_ITEM, TRANSACT_WRITE)),
    *(Workload("transact.serializable", one, _insert_if_absent) for one in (PUT_ITEM, TRANSACT_WRITE, BATCH_EXECUTE)),
    Workload("write.atomic", UPDATE_ITEM, _upserts, turns=_TURNS_FOR_A_RATE),
    Workload("transact.serializable", TRANSACT_WRITE, _upserts),
    *(Workload("transact.serializable", one, _skew_on_absent) for one in TRANSACTIONS),
    Workload("transact.serializable", TRANSACT_WRITE, _skew_on_present, _ON_CALL),
    *(Workload("transact-get.snapshot", one, _transfers, _ACCOUNTS) for one in TRANSACTIONS),
    Workload("transact.read-committed", TRANSACT_WRITE, _doomed_puts, [K0]),
    *(Workload("transact.read-committed", one, _doomed_updates, [K0]) for one in TRANSACTIONS),
    *(Workload("transact.token-concurrent", one, _token_copies, _ACCOUNTS[:1]) for one in TRANSACTIONS),
]
