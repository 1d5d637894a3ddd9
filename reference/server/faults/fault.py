"""A planted fault is the server's hooks with one thing wrong. Its docstring says what, and `rule` who must notice."""

import re
from functools import cached_property
from types import ModuleType

from ...actions import Action
from ...apis import Api
from ...operations import Examination, Operation
from ...operations.batch_execute import BATCH_EXECUTE
from ...operations.execute_transaction import EXECUTE_TRANSACTION
from ...operations.searches import QUERY, SCAN
from ...operations.single import DELETE_ITEM, GET_ITEM, PUT_ITEM, UPDATE_ITEM
from ...operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ...rules import RULES
from ..hooks import Hooks

_OF_AREA: dict[str, tuple[Operation, ...]] = {
    "item": (PUT_ITEM, UPDATE_ITEM, DELETE_ITEM, GET_ITEM),
    "condition": (PUT_ITEM, UPDATE_ITEM, DELETE_ITEM),
    "update": (UPDATE_ITEM,),
    "transact": (TRANSACT_WRITE,),
    "transact-get": (TRANSACT_GET,),
    "statement": (BATCH_EXECUTE, EXECUTE_TRANSACTION),
    "batch-execute": (BATCH_EXECUTE,),
    "execute-transaction": (EXECUTE_TRANSACTION,),
    "query": (QUERY,),
    "scan": (SCAN,),
}


class Fault(Hooks):
    rule = ""
    related: tuple[str, ...] = ()  # other rules that the same mistake truly breaks
    only: tuple[Api, ...] = ()  # if it cannot show in every API of its rule
    wording = False  # it shows only under --strict, although its rule is about more
    swept = True  # the sweep shows it, and not only exploration
    unseen_set = 0  # if it was written without sight of the strategies, the number of its set

    @cached_property
    def name(self) -> str:
        return hyphenated(type(self).__name__)

    @cached_property
    def description(self) -> str:
        return type(self).__doc__ or ""

    @cached_property
    def area(self) -> str:
        """Of the rules whose operations it affects."""
        return self.rule.partition(".")[0]

    @property
    def apis(self) -> tuple[Api, ...]:
        return self.only or tuple(RULES[self.rule].evidence)

    @property
    def is_aimed(self) -> bool:
        """The sweep of its own rule must show it."""
        return self.swept and not self.unseen_set

    def affects(self, operation: Operation) -> bool:
        """By default, those that its rule is about. The rules that all share are broken in the batches."""
        return operation in _OF_AREA[self.area] if self.area in _OF_AREA else operation.heading == "batch"


class Deferring(Fault):
    """Leaves the last of several actions unprocessed, which is lawful, so as to get something wrong about it."""

    def defers(self, exam: Examination, action: Action) -> bool:
        return len(exam.actions) > 1 and action is exam.actions[-1]


class OfRule(Fault):
    """A kind of mistake that can be made in any of several rules."""

    def __init__(self, rule: str) -> None:
        self.rule = rule

    @cached_property
    def name(self) -> str:
        return f"{hyphenated(type(self).__name__)}-{self.rule}"


def hyphenated(class_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "-", class_name).lower()


def written_in(module: ModuleType) -> list[Fault]:
    """One of each class that the module defines and that has a rule."""
    kinds = [kind for kind in vars(module).values() if isinstance(kind, type) and issubclass(kind, Fault)]
    return [kind() for kind in kinds if kind.rule and kind.__module__ == module.__name__]
