"""Sending the steps from concurrent clients."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from .client import Client
from .play import Step, finish, insist, work_in
from .values import canonical, expand, find


@dataclass
class Race:
    steps: list[Step]
    results: list[list[str]]  # where replies have items
    versions: list[Any]  # every item that is given or written, in each form that it can be read in
    lasting: dict[str, list[Any]]  # the keys that are written and never deleted
    least: list[int]  # how many items each step must find, since they are there throughout

    def play(self, client: Client, last_chance: bool) -> bool:
        versions = set(map(canonical, expand(self.versions)))
        with ThreadPoolExecutor(8) as clients:
            tries = list(clients.map(partial(insist, client), self.steps))
        for step, (*_, first), least in zip(self.steps, tries, self.least, strict=True):
            replies = finish(client, step, first)
            assert replies[-1].status == 200 and not replies[-1].code, f"the request must succeed: {replies[-1]}"
            items = [one for reply in replies for path in self.results for one in work_in(find(reply.body, *path))]
            assert not step.reads or {canonical(one) for one in items if one} <= versions, "no client wrote that"
            assert sum(map(bool, items)) >= least, "a consistent read missed an item"
        for table, keys in expand(self.lasting).items():
            for _ in range(20):  # the older API has no consistent scan
                stored = client.scan(table)
                assert set(map(canonical, stored)) <= versions, "an item is stored that no client wrote"
                keys = [key for key in keys if not any(key.items() <= item.items() for item in stored)]
                if not keys:
                    break
                time.sleep(0.1)
            assert not keys, "a write is lost"
        return False
