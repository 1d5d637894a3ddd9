"""The most that a run may use of an AWS account. Each request is charged its worst case before it is sent."""

import re
import threading
from collections import Counter

from ...reference.actions import Action, Check, Get, Update, changes_of, is_blind
from ...reference.apis import KB, MB
from ...reference.dialects import Dialect
from ...reference.documents import dump, load
from ...reference.expressions.trees import constants_in, paths_in
from ...reference.http import Reply, Request
from ...reference.items.capacity import READ_UNIT
from ...reference.tables import State
from ..settings import Settings

PROVISIONED_UNITS = 1000  # for a table where on-demand billing is not offered
MOST_PROVISIONED = 2500  # for a table and its indexes together
CLEANING = ("DeleteTable", "ListTables")
_SCALE = {"quick": 1, "standard": 3, "thorough": 30}
_PER_API = {"requests": 50_000, "write units": 10_000_000, "read units": 12_000_000}
_LARGEST_ITEM = 400 * KB
_THROUGHPUT = re.compile(rb'"ReadCapacityUnits": ?(\d+), ?"WriteCapacityUnits": ?(\d+)')


class OverBudget(Exception):
    pass


class AwsBudget:
    def __init__(self, settings: Settings) -> None:
        scale = _SCALE[settings.effort] * len(settings.api)
        # Each API and each worker needs tables of every shape, and a longer run wears more of them out.
        tables = 80 * len(settings.api) + 35 * (settings.workers - 1) + 200 * scale
        self.most = {"tables": tables} | {what: amount * scale for what, amount in _PER_API.items()}
        self.used, self._lock = Counter[str](), threading.Lock()
        self._largest = Counter[str]()  # by table, a bound on the bytes of its items
        self._indexes = Counter[str]()  # by table, how many it has been given
        self._provisioned = Counter[str]()  # by table, its units of either kind

    def __str__(self) -> str:
        amounts = ", ".join(f"{amount:,} {what}" for what, amount in self.most.items())
        return (
            f"This run is billed to your AWS account. It will use at most {amounts}, and stops if it reaches one of "
            f"these. Tables are named dynacheck-* or dynacheck_*, and removed at the end. They are on-demand, except "
            f"in API 2011-12-05 and a few others, which have up to {MOST_PROVISIONED:,} read and write units each, "
            f"their indexes included."
        )

    def charge(self, request: Request, dialect: Dialect) -> None:
        if request.operation in CLEANING:
            return  # free, and cleaning up must never be cut short
        cost = Counter({"requests": 1, "tables": int(request.operation == "CreateTable")})
        call = dialect.examine(request, State({})).call
        factor = call.operation.price_factor
        cost["read units"] += factor * len(call.searched) * ((MB + _LARGEST_ITEM) // READ_UNIT)  # a page of each
        with self._lock:
            if request.operation in ("CreateTable", "UpdateTable"):
                self._note_definition(request)
            for action in call.actions:
                if isinstance(action, Get):
                    cost["read units"] += factor * _LARGEST_ITEM // READ_UNIT
                else:
                    # An item is paid for when it is written and when it goes, in its table and in each index.
                    copies = 2 * (1 + self._indexes[action.table.name])
                    cost["write units"] += factor * copies * (self._weigh(action) // KB + 1)
            if over := [what for what, amount in cost.items() if self.used[what] + amount > self.most[what]]:
                raise OverBudget(f"The run reached its stated limit of {self.most[over[0]]:,} {over[0]}.")
            self.used.update(cost)

    def observe(self, request: Request, reply: Reply) -> None:
        """No item of a table is larger than a whole, consistent scan of it."""
        if request.operation == "Scan" and reply.status == 200 and b"LastEvaluatedKey" not in reply.body:
            body = load(request.body)
            if body.keys() == {"TableName", "ConsistentRead"}:
                self._largest[body["TableName"]] = len(reply.body)

    def _note_definition(self, request: Request) -> None:
        name = load(request.body)["TableName"]
        self._indexes[name] += request.body.count(b'"IndexName"')
        units = sum(max(map(int, pair)) for pair in _THROUGHPUT.findall(request.body))
        self._provisioned[name] = units + (self._provisioned[name] if request.operation == "UpdateTable" else 0)
        if self._provisioned[name] > MOST_PROVISIONED:
            raise OverBudget(f"A table would have more than the stated {MOST_PROVISIONED:,} provisioned units.")

    def _weigh(self, action: Action) -> int:
        """The most bytes that it can be charged for. An update can copy what is stored once for each path."""
        stored, changes = self._largest[action.table.name], changes_of(action)
        sent = len(dump([action.attributes, constants_in(*changes), paths_in(*changes)]))
        copies = sum(len(paths_in(*change.operands[1:])) for change in changes)
        result = min(sent + (1 + copies) * stored, _LARGEST_ITEM) if isinstance(action, Update) else sent
        self._largest[action.table.name] = max(stored, result)
        return result if is_blind(action) and not isinstance(action, Check) else max(stored, result)
