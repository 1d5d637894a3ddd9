"""What concurrent clients do to expose anomalies. Every value that is put is unique, so a read tells whose it is.

A workload gives the step of each client in each turn. The runner deals a scenario's steps out in that order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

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
from .build import SYMBOLS, scenario
from .operations.carriers import STATEMENT_LISTS, TRANSACTIONS, changes, condition, send, table
from .scenario import Scenario, Step
from .tables import HASH, K0, K1, K2, RANGE, key

CLIENTS = 8
TURNS_TOGETHER = 4  # in between, a quick client overtakes a slow one, which orders their requests
_TURNS_FOR_A_RATE = 16  # it takes over a hundred requests to tell that too many fail
_MAX_TURNS = 24  # a case has at most 200 steps

_SHARED = (K0, K1, K2)
_START: Item = {"n": {"N": "100"}, "l": {"L": []}}
_OWN_TABLES = (HASH,) * 4
_A = table()
_ABSENT, _PRESENT = condition("attribute_not_exists(v)"), condition("attribute_exists(v)")


@dataclass(frozen=True)
class Part:
    """What one client has to do in one turn."""

    writer: Operation
    client: int
    turn: int

    @property
    def serial(self) -> int:
        return self.turn * CLIENTS + self.client

    def every(self, count: int) -> bool:
        """True for one in so many clients, who take turns."""
        return (self.client + self.turn) % count == 0

    def version(self, names: str = "v") -> Item:
        return {name: {"S": f"v{self.turn}x{self.client}"} for name in names}

    def write(self, *actions: Action) -> Step:
        """A transaction has a token of its own, as it would from an SDK."""
        return send(self.writer, *actions, **({TOKEN: f"t{self.turn}x{self.client}"} if self.writer.isolated else {}))

    def read(self, *keys: Item) -> Step:
        """The last two clients read as most applications do: one leaves ConsistentRead out, and one says false."""
        return _read(self.writer, {CLIENTS - 2: None, CLIENTS - 1: False}.get(self.client, True), *keys)


@dataclass(frozen=True)
class Workload:
    rule: str  # that it aims at
    writer: Operation
    step: Callable[[Part], Step]
    given: Sequence[Item] = ()
    tables: tuple[Table, ...] = (HASH,)
    turns: int = 2 * TURNS_TOGETHER  # that give it a fair chance

    @property
    def name(self) -> str:
        return f"{self.step.__name__.strip('_')} by {self.writer.name}"

    def scenario(self, turns: int, shift: int = 0) -> Scenario:
        """`shift` deals the clients' parts out in another way."""
        places = product(range(turns), range(CLIENTS))
        steps = (self.step(Part(self.writer, (client + shift * turn) % CLIENTS, turn)) for turn, client in places)
        return scenario(*steps, on=self.tables, given=list(self.given), mode="race")


def _read(writer: Operation, consistent: bool | None, *keys: Item) -> Step:
    """By the operation that goes with the writer. A transaction reads consistently in any case."""
    readers: dict[Operation, Operation] = {BATCH_WRITE: BATCH_GET, TRANSACT_WRITE: TRANSACT_GET}
    reader = writer if writer in STATEMENT_LISTS else readers.get(writer, GET_ITEM)
    return send(reader, *(Get(_A, one, ReadOptions(True if reader.isolated else consistent)) for one in keys))


def _add(target: Item, amount: int) -> Update:
    return Update(_A, target, changes("SET n = n + :v", amount))


def _batches(part: Part) -> Step:
    if not part.every(2):
        return part.read(*_SHARED)
    puts = [Put(_A, shared | part.version("abcdef")) for shared in _SHARED[part.client // 2 % 2 :]]
    return part.write(*puts, Put(_A, key(HASH, 10 + part.serial)))


def _swaps(part: Part) -> Step:
    return part.read(K0) if part.every(3) else part.write(Put(_A, K0 | part.version("abcdef"), returns="ALL_OLD"))


def _counters(part: Part) -> Step:
    if part.writer.isolated:
        return part.read(K0, K1) if part.every(4) else part.write(_add(K0, 1), _add(K1, 1))
    text = "ADD n :v" if part.client % 2 and part.writer is UPDATE_ITEM else "SET n = n + :v"
    return part.read(K0) if part.every(4) else part.write(Update(_A, K0, changes(text, 1), returns="ALL_NEW"))


def _mixed_counters(part: Part) -> Step:
    """Single writes must wait for the same locks as transactions."""
    return _counters(replace(part, writer=UPDATE_ITEM) if part.client % 2 else part)


def _takes(part: Part) -> Step:
    """No two deletes can return the same item."""
    if part.every(2):
        return send(PUT_ITEM, Put(_A, K0 | part.version(), returns="ALL_OLD"))
    return part.write(Delete(_A, K0, returns="ALL_OLD"))


def _appends(part: Part) -> Step:
    """Without returned items, the order of many simultaneous appends would be hard to find."""
    is_single = part.writer is UPDATE_ITEM
    if not part.every(2) or (part.client % 3 and not is_single):
        return part.read(K0)
    append = changes("SET l = list_append(l, :v)", [part.serial])
    return part.write(Update(_A, K0, append, returns="ALL_NEW" if is_single else None))


def _transfers(part: Part) -> Step:
    if part.client % 2:
        return part.read(*_SHARED)
    source, sink = (_SHARED[(part.client + part.turn + ahead) % 3] for ahead in (0, 1))
    return part.write(_add(source, -1 - part.serial), _add(sink, 1 + part.serial))


def _insert_if_absent(part: Part) -> Step:
    test = None if part.writer in STATEMENT_LISTS else _ABSENT  # an INSERT has that condition by itself
    return part.write(Put(_A, key(HASH, part.turn) | part.version(), condition=test))


def _upserts(part: Part) -> Step:
    """All create one item, each with an attribute of its own. There is no row yet that a server could lock."""
    text = f"SET c{part.client} = :v" if part.turn % 2 else f"ADD n :v, c{part.client} :v"
    return part.write(Update(_A, key(HASH, part.turn), changes(text, 1)))


def _skew_on_absent(part: Part) -> Step:
    own, other = key(HASH, part.serial), key(HASH, part.serial ^ 1)
    return part.write(Check(_A, other, condition=_ABSENT), Put(_A, own | part.version()))


def _skew_on_present(part: Part) -> Step:
    """Two on call: in every other turn all come back, and then each leaves if its partner is still there."""
    own, other = key(HASH, part.client), key(HASH, part.client ^ 1)
    if part.turn % TURNS_TOGETHER:
        return part.write(Put(_A, own | part.version()))
    return part.write(Check(_A, other, condition=_PRESENT), Delete(_A, own))


def _doomed(part: Part, write: Action) -> Step:
    """Most transactions are cancelled. Every way of reading looks on, with and without ConsistentRead."""
    if part.client % 2:
        in_batch = BATCH_EXECUTE if part.writer in STATEMENT_LISTS else BATCH_WRITE
        ways = [(PUT_ITEM, None), (PUT_ITEM, True), (part.writer, True), (in_batch, None)]
        ways += [(PUT_ITEM, False), (PUT_ITEM, True), (part.writer, True), (in_batch, True)]
        return _read(*ways[part.client // 2 + (4 if part.turn % 3 == 2 else 0)], K0)
    return part.write(write) if part.client == part.turn % 2 else part.write(write, Check(_A, K1, condition=_PRESENT))


def _doomed_puts(part: Part) -> Step:
    return _doomed(part, Put(_A, K0 | part.version()))


def _doomed_updates(part: Part) -> Step:
    return _doomed(part, Update(_A, K0, changes("SET v = :v", part.version()["v"])))


def _token_copies(part: Part) -> Step:
    first = replace(part, client=0)
    return first.read(K0) if part.turn % TURNS_TOGETHER == 1 else first.write(_add(K0, 2**part.turn))


def _one_partition(part: Part) -> Step:
    """A race in one partition can be as rare as one put in several hundred."""
    own = key(RANGE) | {"sk": {"S": f"k{part.turn}x{part.client}"}}
    return part.write(Put(table("@a", RANGE), own | part.version("abc")))


def _own_tables(part: Part) -> Step:
    return part.write(Put(table(SYMBOLS[part.client % len(_OWN_TABLES)]), key(HASH, part.serial) | part.version()))


_ACCOUNTS = [one | _START for one in _SHARED]
_ON_CALL = [key(HASH, client) | {"v": {"S": "v0x0"}} for client in range(CLIENTS)]

WORKLOADS = [
    Workload("write.atomic", BATCH_WRITE, _batches, _SHARED),
    Workload("write.atomic", BATCH_WRITE, _one_partition, tables=(RANGE,), turns=_MAX_TURNS),
    Workload("write.atomic", BATCH_WRITE, _own_tables, tables=_OWN_TABLES, turns=_TURNS_FOR_A_RATE),
    Workload("transact.serializable", PUT_ITEM, _own_tables, tables=_OWN_TABLES, turns=_TURNS_FOR_A_RATE),
    Workload("transact.visible", PUT_ITEM, _swaps, [K0]),
    Workload("transact.serializable", PUT_ITEM, _one_partition, tables=(RANGE,), turns=_MAX_TURNS),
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
