"""The most that a run may use of an AWS account. Each request is charged its worst case before it is sent."""

import threading
from collections import Counter

from ...reference.apis import KB, MB
from ...reference.http import Request
from ..settings import Settings

PROVISIONED_UNITS = 1000  # for a table where on-demand billing is not offered
CLEANING = ("DeleteTable", "ListTables")
_SCALE = {"quick": 1, "standard": 2, "thorough": 20}
_PER_API = {"requests": 25_000, "write units": 2_000_000, "read units": 6_000_000}
# An item is paid for when it is written and when it goes, in its table and in two indexes.
_WRITE_FACTOR = 6


class OverBudget(Exception):
    pass


class Bill:
    def __init__(self, settings: Settings) -> None:
        scale = _SCALE[settings.effort] * len(settings.api)
        # Each API and each worker needs tables of every shape, and a longer run wears more of them out.
        tables = 50 * len(settings.api) + 20 * (settings.workers - 1) + 10 * scale
        self.most = {"tables": tables} | {what: amount * scale for what, amount in _PER_API.items()}
        self._used, self._lock = Counter[str](), threading.Lock()

    def __str__(self) -> str:
        amounts = ", ".join(f"{amount:,} {what}" for what, amount in self.most.items())
        return (
            f"This run is billed to your AWS account. It will use at most {amounts}, and stops if it reaches one of "
            f"these. Tables are named dynacheck-* and removed at the end. They are on-demand, except in API 2011-12-05 "
            f"and where throttling is provoked: those have up to {PROVISIONED_UNITS:,} read and write units each."
        )

    def charge(self, request: Request) -> None:
        if request.operation in CLEANING:
            return  # free, and cleaning up must never be cut short
        body, operation = request.body, request.operation
        reads = operation in ("GetItem", "BatchGetItem") or (not operation and b"BatchGetItem" in body[:200])
        entries = max(1, body.count(b'"pk') + body.count(b'"zone') + body.count(b'"HashKeyElement'))
        writes = not reads and operation not in ("Scan", "CreateTable", "DescribeTable")
        cost = {
            "tables": int(operation == "CreateTable"),
            "requests": 1,
            "write units": writes * _WRITE_FACTOR * (len(body) // KB + entries),
            "read units": (MB + 400 * KB) // (4 * KB) if operation == "Scan" else reads * entries * 100,
        }
        with self._lock:
            if over := [what for what, amount in cost.items() if self._used[what] + amount > self.most[what]]:
                raise OverBudget(f"The run reached its stated limit of {self.most[over[0]]:,} {over[0]}.")
            self._used.update(cost)
