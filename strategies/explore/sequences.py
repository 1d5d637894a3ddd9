"""Drawing a sequence of requests on a few colliding keys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...reference.actions import Get, ReadOptions
from ...reference.apis import MB, Api, Era
from ...reference.operations import Call
from ...reference.operations.tokens import TOKEN
from ...reference.tables import Table
from ..distortions import SPELLINGS
from ..families.batches import harmless_flaw, with_unknown_member
from ..families.family import Family
from ..families.lists import misusing_a_token
from ..scenario import Scenario, Step
from ..tables import HASH, PLAIN, RANGE, WITH_INDEXES
from .builder import ScenarioBuilder
from .chance import Source
from .repeats import some_repeat
from .swarm import Features

_MOST_CHOICES = 2500  # Hypothesis discards an example that has about 4,000
MAX_STEPS, _MAX_BYTES = 150, 12 * MB


def shapes_of(api: Api, drawn: Sequence[Table] = ()) -> list[Table]:
    return [*PLAIN, HASH, RANGE, *(() if api == "2011-12-05" else WITH_INDEXES), *drawn]


def sequence(
    api: Api,
    limits: Era,
    shapes: Sequence[Table],
    families: Sequence[Family],
    features: Features,
    least: int,
    invalid: bool | None,
    source: Source,
) -> Scenario:
    """It has no steps if the API has no words for the last one. `scenarios` says what the arguments mean."""
    usual: Features = {"operands": any(family.has_expressions for family in families), "one of each": False}
    builder = ScenarioBuilder(source, api, limits, shapes, {**usual, **features})
    builder.fill_tables()
    kinds, mean = [kind for family in families for kind in family.calls], max(family.mean_steps for family in families)
    calls, steps = list[Call](), list(_survey(builder, families))

    def goes_on() -> bool:
        if len(steps) >= least and not builder.mostly(mean):
            return False
        if invalid is None and (flaw := _passing_flaw(builder, families, calls)):
            steps.append(flaw)
        elif not builder.is_open(call := some_repeat(builder, calls) or builder.pick(kinds)(builder)):
            steps.append(_spelled(builder, builder.send(call)))
            if builder.rarely(3) or not builder.has_failed:  # one that failed would mostly fail again
                calls.append(call)
        return True

    while _has_room(builder, steps) and source.together(goes_on):
        pass
    if invalid:
        steps.append(harmless_flaw(builder))
    steps = steps or [builder.send(kinds[0](builder))]
    return builder.scenario(steps if builder.scenario(steps[-1:]).steps else [])


def _survey(builder: ScenarioBuilder, families: Sequence[Family]) -> Iterator[Step]:
    """What happened to a table shows before any write can mend it, so each family first reads all its keys."""
    for symbol in (symbol for symbol, table in builder.tables.items() if table.has_history):
        gets = [Get(builder.ref(symbol), key, ReadOptions(True)) for key in builder.keys[symbol]]
        yield from (step for family in families for step in family.read(gets))


def _has_room(builder: ScenarioBuilder, steps: list[Step]) -> bool:
    """Within what Hypothesis draws, and what a saved case may hold."""
    return len(steps) < MAX_STEPS and builder.choices < _MOST_CHOICES and sum(step.size for step in steps) < _MAX_BYTES


def _passing_flaw(builder: ScenarioBuilder, families: Sequence[Family], calls: list[Call]) -> Step | None:
    """Now and then, a step that changes nothing on a correct server."""
    for family in families:
        if family.passing_flaw and builder.uses("flaws", 4):
            return family.passing_flaw(builder)
    committed = [call for call in calls if builder.has_committed(call.options.get(TOKEN, ""))]
    if committed and builder.is_about("misused tokens") and builder.rarely(5):
        longest = max(committed, key=lambda call: len(call.actions))
        return misusing_a_token(builder, builder.pick([longest, builder.pick(committed)]))
    return None


def _spelled(builder: ScenarioBuilder, step: Step) -> Step:
    """Now and then as another SDK would, or a later one, which knows more members."""
    if builder.api == "appsync":
        return step
    step = with_unknown_member(builder, step) if builder.api == "2012-08-10" else step
    return replace(step, distortion=builder.pick(list(SPELLINGS)) if builder.uses("headers", 8) else None)
