"""The whole server as one function from request to reply."""

import threading
import time
from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from random import Random

from ..apis import Era
from ..dialects.appsync import GRAPHQL_PATH
from ..documents import member
from ..http import Refusal, Reply, Request
from ..items.values import Item, canonical_item
from .appsync import graphql_error, serve_graphql
from .authentication import verify
from .chaos import Chaos, Injection
from .dynamodb import error_reply, serve_dynamodb
from .executor import Executor
from .hooks import Hooks
from .setbacks import DIALECT, Aim, Kind, Setbacks, is_judged
from .store import Store, StoredTable

_COMMIT_SECONDS = 0.0005  # for which other clients can see half of a transaction, under chaos


class Service:
    """`keys` maps access keys to secrets. Without them, or without `api_key`, any is taken."""

    def __init__(
        self,
        chaos: Chaos | None = None,
        fault: Hooks | None = None,
        limits: Era = "documented",
        keys: Mapping[str, str] | None = None,
        api_key: str | None = None,
    ) -> None:
        self.store = Store(chaos or Chaos())
        self.hooks = fault or Hooks()
        self._executor = Executor(self.store, self.hooks)
        self.limits: Era = limits
        self._keys, self._api_key = keys or self.hooks.keys, api_key
        self.setbacks: Setbacks | None = None  # with them, each request is examined twice
        self._lock, self._serials = threading.Lock(), count(1)
        self._polls = Random(self.store.chaos.seed)  # apart, since timing decides how many there are

    @property
    def verifies(self) -> bool:
        return bool(self._keys or self._api_key)

    def handle(self, request: Request, path: str = "/") -> Reply:
        if self._keys:
            request = replace(request, signature=verify(request, path, self._keys))
        proceed = partial(self._exchange, path=path)
        if not self.setbacks or path == GRAPHQL_PATH:
            return proceed(request)
        if not is_judged(request):
            self.setbacks.note_unjudged(request)
            return proceed(request)
        with self._lock:
            exam = DIALECT.examine(request, self.store.state)
        return self.setbacks.meet(exam, request, proceed)

    def inject(self, kind: Kind, operation: str | None = None, times: int | None = 1) -> None:
        """Give this setback to the next call that it can apply to, or to so many, or with None to all. Retries pass."""
        self.setbacks = self.setbacks or Setbacks()
        self.setbacks.add(Aim(kind, operation, times))

    @property
    def threaded(self) -> bool:
        """Whether exchanges must be able to overlap."""
        return self.hooks.threaded or self.store.chaos.conflicts > 0

    @property
    def injected(self) -> Counter[Injection]:
        """How often each kind of chaos has struck so far. Keys that were left unprocessed on request count too."""
        with self._lock:
            return self.store.injected.copy()

    def describe_injected(self) -> list[str]:
        """What has struck so far, and what was aimed and has not."""
        setbacks = self.setbacks or Setbacks()
        lines = [f"{kind} on {operation}: {times}" for (kind, operation), times in setbacks.given.items() if times]
        lines += [f"{aim.kind}: {aim.times} still waiting for a call" for aim in setbacks.aims if aim.times]
        return lines + [f"chaos, {kind}: {times}" for kind, times in self.injected.items()]

    @contextmanager
    def without_chaos(self) -> Generator[None]:
        """For arranging and inspecting data. Afterwards, no read is older than what the tables then hold."""
        with self._lock:
            chaos = self.store.chaos
            self.store.change_chaos(Chaos())
        try:
            yield
        finally:
            with self._lock:
                self.store.change_chaos(chaos)

    @contextmanager
    def leaving_unprocessed(self, table: str, *keys: Item, times: int | None = None) -> Generator[None]:
        """While this is open, batches leave these keys of the table unprocessed: always, or each so many times.

        A batch that has nothing else is throttled, as on AWS, and that counts as one of the times.
        """
        if times is not None and times < 1:
            raise ValueError("times must be at least 1")
        if table not in self.store.tables:
            raise ValueError(f"there is no table {table!r}; create it first")
        held, deferred = [_checked_key(self.store.tables[table], key) for key in keys], Counter[int]()

        def holds(name: str, key: Item) -> bool:
            if name != table or key not in held or deferred[held.index(key)] == times:
                return False
            deferred[held.index(key)] += 1
            self.store.injected["unprocessed"] += 1
            return True

        self._executor.held.append(holds)
        try:
            yield
        finally:
            self._executor.held.remove(holds)

    def _exchange(self, request: Request, path: str) -> Reply:
        return self.hooks.exchange(request, lambda request: self._serve(request, path))

    def _serve(self, request: Request, path: str) -> Reply:
        with self._lock:
            chance = self._polls if request.operation == "DescribeTable" else self.store.random
            fails = self.store.injects("errors", chance)
            reply = self._fail(request, path, chance) if fails else self._route(request, path)
            unseen, self._executor.unseen = self._executor.unseen, {}
            self.store.in_flight |= unseen
        if unseen:
            time.sleep(_COMMIT_SECONDS)
            with self._lock:
                for place in [place for place in unseen if self.store.in_flight.get(place, ()) is unseen[place]]:
                    del self.store.in_flight[place]
        return reply.with_header("x-amzn-requestid", f"{next(self._serials):052d}")

    def _route(self, request: Request, path: str) -> Reply:
        if path != GRAPHQL_PATH:
            return serve_dynamodb(self._executor, request, self.limits)
        if self._api_key and request.headers.get("x-api-key") != self._api_key:
            return graphql_error(401, "UnauthorizedException", "You are not authorized to make this call.")
        return serve_graphql(self._executor, request)

    def _fail(self, request: Request, path: str, chance: Random) -> Reply:
        if chance.random() < 0.5:
            self._route(request, path)
        status, code = chance.choice([(500, "InternalServerError"), (503, "ServiceUnavailable")])
        if path == GRAPHQL_PATH:
            return graphql_error(status, "InternalFailure", "An internal failure occurred.")
        return error_reply(Refusal("Internal server error", code, status), request)


def _checked_key(table: StoredTable, key: Item) -> Item:
    """A wrong key would hold nothing back, and leave a test green for no reason."""
    schema = table.definition.key
    if len(key) != len(schema) or not all(member(key, name, kind) for name, kind in schema):
        example = {name: {kind: "..."} for name, kind in schema}
        raise ValueError(f"{key} is no key of the table {table.name!r}, whose keys look like {example}")
    return canonical_item(key)
