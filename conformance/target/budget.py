"""The most that a run may use of an AWS account. Each request is charged its worst case before it is sent."""

import threading
from collections import Counter

from ...reference.actions import Get
from ...reference.apis import KB, MB
from ...reference.dialects import Dialect
from ...reference.documents import dump
from ...reference.http import Request
from ...reference.items.capacity import READ_UNIT
from ...strategies.tables import MAX_INDEXES
from ..settings import Settings

PROVISIONED_UNITS = 1000  # for a table where on-demand billing is not offered
CLEANING = ("DeleteTable", "ListTables")
_SCALE = {"quick": 1, "standard": 2, "thorough": 20}
_PER_API = {"requests": 25_000, "write units": 4_000_000, "read units": 6_000_000}
# An item is paid for when it is written and when it goes, in its table and in each index.
_WRITE_FACTOR = 2 * (1 + MAX_INDEXES)
_LARGEST_ITEM = 400 * KB


class OverBudget(Exception):
    pass


class AwsBudget:
    def __init__(self, settings: Settings) -> None:
        scale = _SCALE[settings.effort] * len(settings.api)
        # Each API and each worker needs tables of every shape, and a longer run wears more of them out.
        tables = 80 * len(settings.api) + 35 * (settings.workers - 1) + 30 * scale
        self.most = {"tables": tables} | {what: amount * scale for what, amount in _PER_API.items()}
        self._used, self._lock = Counter[str](), threading.Lock()

    def __str__(self) -> str:
        amounts = ", ".join(f"{amount:,} {what}" for what, amount in self.most.items())
        return (
            f"This run is billed to your AWS account. It will use at most {amounts}, and stops if it reaches one of "
            f"these. Tables are named dynacheck-* or dynacheck_*, and removed at the end. They are on-demand, except "
            f"in API 2011-12-05 and a few others, which have up to {PROVISIONED_UNITS:,} read and write units each."
        )

    def charge(self, request: Request, dialect: Dialect) -> None:
        if request.operation in CLEANING:
            return  # free, and cleaning up must never be cut short
        cost = Counter({"requests": 1, "tables": int(request.operation == "CreateTable")})
        if request.operation == "Scan":
            cost["read units"] += (MB + _LARGEST_ITEM) // READ_UNIT
        for action in dialect.examine(request, {}).call.actions:
            if isinstance(action, Get):
                cost["read units"] += _LARGEST_ITEM // READ_UNIT
            else:
                cost["write units"] += _WRITE_FACTOR * (len(dump(action.attributes)) // KB + 1)
        with self._lock:
            if over := [what for what, amount in cost.items() if self._used[what] + amount > self.most[what]]:
                raise OverBudget(f"The run reached its stated limit of {self.most[over[0]]:,} {over[0]}.")
            self._used.update(cost)
