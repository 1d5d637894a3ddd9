"""The tables on which one scenario is played, and what is known of them.

| From | To | When |
| --- | --- | --- |
| | KNOWN | They are lent, and were seen to hold the items to start with |
| KNOWN | UNKNOWN | A write is sent |
| UNKNOWN | KNOWN | An audit finds what the model expects |
| any | UNSETTLED | A write may be under way, or nobody can tell what they have held |
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from secrets import token_hex
from threading import Barrier

from ...reference.actions import Action
from ...reference.documents import Json
from ...reference.tables import State
from ...strategies import Names, Scenario
from .outcome import Inconclusive, Unsupported
from .pool import CreationFailed, Lease
from .setup import TableSetup

_FEW_TABLES = 3


class Knowledge(Enum):
    KNOWN = auto()  # the leases say what they hold, so a step can be judged
    UNKNOWN = auto()  # they must be read before they are lent again
    UNSETTLED = auto()  # they are never lent again


class Tables:
    def __init__(self, setup: TableSetup, scenario: Scenario, fresh: bool) -> None:
        """Lend tables with the scenario's given items. `fresh` ones have never held anything."""
        self._setup, self._size = setup, scenario.size
        self.knowledge = Knowledge.KNOWN
        self.seen: Mapping[str, list[Json]] = {}  # what the last audit read, by table
        self.misspelled: set[str] = set()  # those that hold the right items, but not in the model's spelling
        self._last = State({})  # for what it knows beside the items
        lent: dict[str, Lease] = {}
        try:
            self._lend(scenario, fresh, lent)
            self.names = _names(setup.pool.prefix, scenario, lent)
        except (Unsupported, Inconclusive):
            for lease in lent.values():
                setup.take_back(lease, known=True)
            raise
        self.leases = list(lent.values())

    @property
    def state(self) -> State:
        tables = {lease.name: lease.contents for lease in self.leases}
        return State(tables, self._last.tokens, self.names.region, self._last.pages)

    @property
    def late_writes(self) -> list[Action]:
        return self._setup.client.late_writes.on(lease.name for lease in self.leases)

    def assume(self, state: State) -> None:
        self._last = state
        for lease in self.leases:
            lease.contents = state[lease.name]

    def lose_track(self) -> None:
        self.seen = {}
        if self.knowledge is Knowledge.KNOWN:
            self.knowledge = Knowledge.UNKNOWN

    def give_back(self) -> None:
        for lease in self.leases:
            lease.bytes_written += self._size // len(self.leases)
            if self.knowledge is Knowledge.UNSETTLED:
                self._setup.pool.give_back(lease, reusable=False)
            else:
                known = self.knowledge is Knowledge.KNOWN and lease.name not in self.misspelled
                self._setup.take_back(lease, known, self.seen.get(lease.name))
        self.leases = []

    def _lend(self, scenario: Scenario, fresh: bool, lent: dict[str, Lease]) -> None:
        """Concurrent clients that each have a table of their own create them side by side."""
        setup, are_many = self._setup, len(scenario.tables) > _FEW_TABLES
        at_once = scenario.mode == "race" and are_many and not setup.client.target.serves_one_connection()
        together = Barrier(len(scenario.tables) if at_once else 1)

        def lend(symbol: str) -> None:
            together.wait()
            lent[symbol] = setup.lend(scenario, symbol, fresh or at_once)

        too_many = Unsupported(f"it has no room for a scenario of more than {_FEW_TABLES} tables")
        if are_many and setup.pool.is_cramped:
            raise too_many
        try:
            if at_once:
                with ThreadPoolExecutor(len(scenario.tables)) as clients:
                    list(clients.map(lend, scenario.tables))
            else:
                for symbol in scenario.tables:
                    lend(symbol)
        except CreationFailed:
            if len(lent) < _FEW_TABLES:
                raise
            setup.pool.is_cramped = True
            raise too_many from None


def _names(prefix: str, scenario: Scenario, lent: Mapping[str, Lease]) -> Names:
    arns = {symbol: lease.arn for symbol, lease in lent.items() if lease.arn}
    if len(arns) < len(lent) and any("arn:" in symbol for symbol in scenario.symbols):
        raise Unsupported("DescribeTable gives no TableArn")
    return Names(prefix, {symbol: lease.name for symbol, lease in lent.items()}, arns, token_hex(8))
