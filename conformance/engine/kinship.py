"""An experiment that tells which findings are one defect: a reduced case, sent through the other operations.

Where another operation goes wrong too, the two probably share the faulty code. Where it is right, they do not. What
the experiment sees is only recorded beside the finding, and never becomes a finding itself.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from ...reference.actions import Action, Get
from ...reference.operations import Examination, Operation
from ...reports.signature import Signature
from ...strategies import Scenario
from ...strategies.simplify.draft import Draft
from ..runner import Pace, Session, Sighting
from .discovery import Discovery


def kin_of(discovery: Discovery, session: Session, operations: Collection[str]) -> dict[str, list[Signature]]:
    """For each of the operations that could be asked, how it went wrong. An empty list says that it was right."""
    own, scenario = discovery.signature, discovery.sighting.scenario
    is_harmless = not (own.symptom.stops_the_server or any(step.risky or step.distortion for step in scenario.steps))
    if discovery.intermittent or scenario.mode != "sequence" or scenario.is_large or not is_harmless:
        return {}
    kin: dict[str, list[Signature]] = {}
    for operation, carried in _carried(scenario, discovery.sighting.position, operations):
        if session.down:
            break
        outcome = session.play(carried, Pace.TRIAL)
        alike = [found.signature for found in outcome.sightings if _is_alike(found, discovery)]
        if alike or not outcome.why_unchecked:
            kin[operation] = alike
    return kin


def _carried(scenario: Scenario, position: int, operations: Collection[str]) -> Iterator[tuple[str, Scenario]]:
    """The scenario with that step's call in the words of each other operation that can say all of it."""
    draft = Draft(scenario)
    if not (call := draft.calls.get(position)):
        return
    for operation in map(scenario.dialect.operation, operations):
        # A server has code of its own for statements, so it says little that they fail alike.
        if operation is not call.operation and operation.language == call.operation.language:
            with suppress(ValueError):
                carried = _through(operation, draft, position)
                if _gist(carried.examine()[position]) == _gist(scenario.examine()[position]):
                    yield operation.name, carried


def _through(operation: Operation, draft: Draft, position: int) -> Scenario:
    """Raises ValueError if the operation has no words for the call."""
    call = draft.calls[position]
    if not call.actions:
        raise ValueError(f"{operation.name} cannot carry these actions")
    scenario = draft.with_calls({position: replace(call, operation=operation)})
    steps = list(scenario.steps)
    steps[position] = replace(steps[position], operation=operation.name)
    return replace(scenario, steps=tuple(steps))


def _gist(exam: Examination) -> tuple[list[Action], dict[str, str], bool]:
    """What it asks, and whether it may. A transaction's reads are consistent without saying so."""
    actions = [
        replace(one, options=replace(one.options, consistent=None)) if isinstance(one, Get) else one
        for one in exam.call.actions
    ]
    return actions, dict(exam.call.options), exam.flaw is None


def _is_alike(found: Sighting, discovery: Discovery) -> bool:
    """Not what is wrong with every reply, such as a missing header."""
    own, other = discovery.signature, found.deviation
    if own.context is not None:
        return other.context is not None and not other.cosmetic
    return other.weight == "data" or other.symptom.is_fatal or other.symptom is own.symptom
