"""TransactWriteItems and TransactGetItems."""

from dataclasses import replace
from functools import cache, partial

from ...reference.actions import Action, Check, Delete, Put, Update
from ...reference.apis import Api
from ...reference.documents import Object
from ...reference.operations import Call
from ...reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from .. import expression_flaws
from ..build import filled
from ..explore.bad_updates import bad_updates
from ..explore.builder import ScenarioBuilder
from ..explore.calls import capacity, filled_up, labelled, metrics, new_token, some_reads, some_writes
from ..explore.placing import Planters, among, each, swept
from ..operations.carriers import send, with_members
from ..scenario import Step
from ..sweep import transactions
from ..tables import HASH
from .batches import BATCHES
from .family import Family
from .lists import misfit, of_any_list, with_a_second_flaw, with_room


def _write(builder: ScenarioBuilder) -> Call:
    actions = some_writes(builder, "in a list", [Put, Update, Update, Delete, Check])
    actions = filled_up(builder, actions, TRANSACT_WRITE.limit)
    return Call(TRANSACT_WRITE, labelled(builder, actions), capacity(builder) | metrics(builder) | new_token(builder))


def _read(builder: ScenarioBuilder) -> Call:
    return Call(TRANSACT_GET, labelled(builder, some_reads(builder, TRANSACT_GET)), capacity(builder))


def _place(builder: ScenarioBuilder, _: str, alone: Step) -> Step:
    return among(builder, with_room(_read(builder) if alone.operation == TRANSACT_GET.name else _write(builder)), alone)


def _bad_members(builder: ScenarioBuilder, members: Object) -> Step:
    symbol = builder.pick(list(builder.tables))
    return _place(builder, symbol, with_members(TRANSACT_WRITE, members, builder.spare_key(symbol), symbol))


def _in_another_region(_: ScenarioBuilder, action: Action) -> Action:
    return replace(action, table=replace(action.table, label=f"far-arn:{action.table.name}"))


def _too_heavy(builder: ScenarioBuilder) -> Step:
    symbol, count = builder.table_with(lambda table: not table.indexes, HASH), 10 + builder.size(30)
    puts = (Put(builder.ref(symbol), filled(key, 4_400_000 // count)) for key in builder.fillers(symbol, count))
    return send(TRANSACT_WRITE, *puts)


@cache
def _planters(_: Api) -> Planters:
    return [
        *each(expression_flaws.CONDITIONS, _bad_members),
        *each(expression_flaws.UPDATES, _bad_members),
        *bad_updates(TRANSACT_WRITE, _place),
        *swept([transactions.lists, transactions.tokens], _place, TRANSACT_WRITE, TRANSACT_GET),
        *of_any_list(TRANSACT_WRITE, _write),
        *of_any_list(TRANSACT_GET, _read),
        *(("transact.table-arn", partial(misfit, valid, _in_another_region)) for valid in (_write, _read)),
        ("transact.payload", _too_heavy),
    ]


TRANSACTIONS = Family(
    sweep=transactions.GENERATORS,
    calls=[_write] * 3 + [_read],
    read=lambda gets: [send(TRANSACT_GET, *gets)],
    mean_steps=6,
    kinds={"usual": 4, "replays": 1, "crossed": 1, "long": 1, "bulky": 1},
    planters=_planters,
    round_a_flaw=with_a_second_flaw,
    borrows=[BATCHES],
)
