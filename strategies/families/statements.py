"""BatchExecuteStatement and ExecuteTransaction."""

from functools import cache, partial

from ...reference.actions import Check, Delete, Put, Update
from ...reference.apis import KB, Api
from ...reference.operations import Call
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ...reference.operations.lists import Listed
from ..build import filled
from ..explore.bad_updates import bad_updates
from ..explore.builder import ScenarioBuilder
from ..explore.calls import capacity, filled_up, new_token, returning, some_reads, some_writes
from ..explore.placing import Planters, among, swept
from ..operations.carriers import STATEMENT_LISTS, as_statement, send
from ..recipes import expand
from ..scenario import Step
from ..sweep import spellings, statements, transactions
from ..tables import INDEXED, index_keys
from .family import Family
from .lists import of_any_list, with_a_second_flaw, with_room


def _valid(operation: Listed, builder: ScenarioBuilder, reads: bool | None = None) -> Call:
    if builder.rarely(4) if reads is None else reads:
        return Call(operation, tuple(some_reads(builder, operation, in_statement=True)), capacity(builder))
    if operation is BATCH_EXECUTE:
        writes = some_writes(builder, "statement", [Put, Update, Update, Delete])
        writes, options = [returning(builder, action) for action in writes], capacity(builder)
    else:
        writes = some_writes(builder, "statement", [Put, Update, Update, Delete, Check])
        options = capacity(builder) | new_token(builder)
    return Call(operation, tuple(map(as_statement, filled_up(builder, writes, operation.limit))), options)


def _place(builder: ScenarioBuilder, _: str, alone: Step) -> Step:
    """Reads among writes would be a second flaw."""
    operation = next(one for one in STATEMENT_LISTS if one.name == alone.operation)
    return among(builder, with_room(_valid(operation, builder, reads=b'"SELECT' in alone.text)), alone)


def _bad_insert(operation: Listed, is_too_large: bool, builder: ScenarioBuilder) -> Step:
    """Or else its index keys have the wrong type."""
    symbol = builder.table_with(lambda table: table == INDEXED, INDEXED)
    table, key = builder.ref(symbol), expand(builder.spare_key(symbol))
    if is_too_large:
        insert = Put(table, filled(key, 401 * KB), spelling=frozenset(["all-parameters"]))
    else:
        insert = Put(table, key | {name: {"BOOL": True} for name in index_keys(INDEXED)})
    alone = send(operation, insert)
    return _place(builder, symbol, alone) if builder.rarely(2) else alone


@cache
def _planters(_: Api) -> Planters:
    found = swept([statements.flaws, transactions.tokens], _place, *STATEMENT_LISTS)
    for operation in STATEMENT_LISTS:
        found += bad_updates(operation, _place) + of_any_list(operation, partial(_valid, operation))
        found += [("statement.item-size", partial(_bad_insert, operation, True))]
        found += [("statement.index-key", partial(_bad_insert, operation, False))]
    return found


STATEMENTS = Family(
    sweep=[*statements.GENERATORS, *spellings.GENERATORS],
    calls=[partial(_valid, operation) for operation in (BATCH_EXECUTE, BATCH_EXECUTE, EXECUTE_TRANSACTION)],
    read=lambda gets: [send(BATCH_EXECUTE, *gets)],
    mean_steps=6,
    kinds={"usual": 3, "replays": 1, "crossed": 1, "dense": 3, "long": 1, "bulky": 1},
    planters=_planters,
    round_a_flaw=with_a_second_flaw,
)
