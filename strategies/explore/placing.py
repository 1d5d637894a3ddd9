"""How a flaw gets into a drawn request.

A flaw is written once, as the smallest request that has it. The sweep sends that request as it is, and exploration
merges it into a valid one.
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ...reference.actions import Action
from ...reference.documents import Json, is_array, is_object
from ...reference.operations import Call, Operation
from ..build import scenario, step_of
from ..scenario import Step
from ..sweep.common import Generator, SweepScope
from ..tables import HASH
from .builder import ScenarioBuilder

T = TypeVar("T")
Planter = Callable[[ScenarioBuilder], Step]
Planters = list[tuple[str, Planter]]  # each with the rule that forbids its flaw
Placer = Callable[[ScenarioBuilder, str, Step], Step]  # puts a flaw on this table into a valid request

_FLAWS_OF_A_PLANTER = 5
_FIRST_SERIAL = 600  # of keys that no valid request has


def among(builder: ScenarioBuilder, valid: Call, alone: Step) -> Step:
    """The valid request with the flawed one's entries anywhere among its own, and with its other members."""
    return replace(alone, body=_merged(builder, step_of(valid).body, alone.body))


def _merged(builder: ScenarioBuilder, valid: Json, flawed: Json) -> Json:
    """What is empty, or lacks its list of keys, is itself the flaw and stays so."""
    if flawed and is_array(flawed) and is_array(valid):
        return inserted(builder, valid, flawed)
    if flawed and is_object(flawed) and is_object(valid) and ("Keys" in flawed or "Keys" not in valid):
        shared = {name: _merged(builder, valid[name], own) for name, own in flawed.items() if name in valid}
        others = [(name, own) for name, own in flawed.items() if name not in valid]
        return dict(inserted(builder, (valid | shared).items(), others))
    return flawed


def inserted(builder: ScenarioBuilder, valid: Iterable[T], flawed: Iterable[T]) -> list[T]:
    every = list(valid)
    for one in flawed:
        every.insert(len(every) if builder.has("one of each") else builder.number(len(every) + 1), one)
    return every


def with_action(builder: ScenarioBuilder, valid: Call, flawed: Action) -> Step:
    return step_of(replace(valid, actions=tuple(inserted(builder, valid.actions, [flawed]))))


def each(flaws: Iterable[tuple[str, T]], plant: Callable[[ScenarioBuilder, T], Step], most: int = 1) -> Planters:
    """A planter for each rule, which picks one of its flaws. A rule with many is listed up to `most` times."""
    by_rule: dict[str, list[T]] = {}
    for rule, flaw in flaws:
        by_rule.setdefault(rule, []).append(flaw)

    def plant_one(own: list[T], builder: ScenarioBuilder) -> Step:
        return plant(builder, builder.pick(own))

    counts = {rule: min(1 + len(own) // _FLAWS_OF_A_PLANTER, most) for rule, own in by_rule.items()}
    return [(rule, partial(plant_one, own)) for rule, own in by_rule.items() for _ in range(counts[rule])]


def swept(generators: Iterable[Generator], place: Placer, *operations: Operation) -> Planters:
    """Planters for the flawed requests that these generators of the sweep have for one plain table."""
    flaws = {operation.name: list[tuple[str, Step]]() for operation in operations}
    for rule, one in (found for generator in generators for found in generator(SweepScope())):
        for step in one.steps if all(table == HASH for table in one.tables.values()) else ():
            if step.operation in flaws and b"@b" not in step.text and scenario(step).examine()[0].flaw:
                flaws[step.operation].append((rule, step))

    def plant(builder: ScenarioBuilder, step: Step) -> Step:
        symbol = builder.table_with(lambda table: table == HASH, HASH)
        text = re.sub(r"\bk([0-9]+)\b", lambda key: f"k{_FIRST_SERIAL + int(key[1])}", step.text.decode())
        alone = replace(step, body=json.loads(re.sub(r"@a\b", symbol, text)))
        return place(builder, symbol, alone) if builder.mostly(5) else alone

    return [planter for own in flaws.values() for planter in each(own, plant, len(own))]
