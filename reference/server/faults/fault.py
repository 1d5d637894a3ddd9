"""A planted fault is the server's conduct with one thing wrong. Its docstring says what, and `rule` who must notice."""

import re
from typing import TypeGuard

from ...apis import Api
from ...model.batch import Batch, Entry, Part
from ...rules import RULES
from ..conduct import Conduct


class Fault(Conduct):
    rule = ""
    related: tuple[str, ...] = ()  # other rules that the same mistake truly breaks
    only: tuple[Api, ...] = ()  # if it cannot show in every API of its rule
    wording = False  # it shows only under --strict, although its rule is about more

    @property
    def name(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "-", type(self).__name__).lower()

    @property
    def description(self) -> str:
        return type(self).__doc__ or ""

    @property
    def apis(self) -> tuple[Api, ...]:
        return self.only or tuple(RULES[self.rule].evidence)

    @staticmethod
    def is_concrete(kind: object) -> TypeGuard[type["Fault"]]:
        return isinstance(kind, type) and issubclass(kind, Fault) and bool(kind.rule)


class Deferring(Fault):
    """Leaves the last of several entries unprocessed, which is lawful, so as to get something wrong about it."""

    def defers(self, batch: Batch, part: Part, entry: Entry) -> bool:
        entries = [found for _, found in batch.entries()]
        return len(entries) > 1 and entry is entries[-1]
