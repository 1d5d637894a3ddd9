"""The reply that a finding shows as expected.

The bundled server answers the finding's case. Then each part of the target's own reply is put into that answer, and
stays if the judge still finds nothing. The result is lawful, and differs from the target's reply only where it must.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from ...reference.deviations import Deviation
from ...reference.dialects.appsync import GRAPHQL_PATH
from ...reference.documents import Json, Object, dump, is_array, is_object, member
from ...reference.http import Refusal, Reply, Request
from ...reference.judge import Verdict, judge
from ...reference.judge.refusals import reply_summary
from ...reference.server import Service
from ...reference.server.dynamodb import error_reply
from ...reference.server.store import StoredTable
from ...reference.tables import ARN_PREFIX
from ...strategies import Names, Scenario
from ...strategies.recipes import expand, expanded_size, map_strings
from ..cases import MAX_EXPANDED_BYTES
from ..runner import Sighting

# How many parts are tried, since a target can send any number. Megabytes are slow to judge.
_TRIES, _TRIES_IF_LARGE = 60, 8


def right_reply(sighting: Sighting) -> Object | None:
    """None if what is wrong is not in the reply to the case's last request, but in a header or a table, say."""
    found, scenario = sighting.deviation, sighting.scenario
    if found.stored or sighting.page > 1 or scenario.mode != "sequence" or not is_object(sighting.reply):
        return None
    exchange = LastExchange(scenario, sighting.names)
    actual = exchange.bind(sighting.reply)
    verdict = exchange.judge(actual)
    if not (found.symptom.is_fatal or _shows(verdict, found)):
        return None
    right = exchange.answer(verdict)
    if not exchange.accepts(right):
        return None
    # The words of one error would be nonsense under the code of another.
    if exchange.judge(right).answer.code == verdict.answer.code:
        right = _Blend(_TRIES_IF_LARGE if scenario.is_large else _TRIES).nearest(right, actual, exchange.accepts)
    return map_strings(right, exchange.names.unbind)


def _shows(verdict: Verdict, found: Deviation) -> bool:
    deviations = filter(None, [*verdict.deviations, verdict.if_never_current])
    return any((one.rule, one.symptom) == (found.rule, found.symptom) for one in deviations)


class LastExchange:
    """A scenario's last request, once the bundled server has played the others. Its replies are `reply_summary`s."""

    def __init__(self, scenario: Scenario, names: Names) -> None:
        self.names = replace(names, arns={symbol: ARN_PREFIX + name for symbol, name in names.tables.items()})
        self._scenario, self._state = scenario, scenario.state(self.names)
        self._service = Service(limits=scenario.limits)
        for name, contents in self._state.items():
            self._service.store.admit(StoredTable(name, contents.table, {}, 0, items=dict(contents.items)))
        *earlier, self._request = (step.request(scenario.dialect, self.names) for step in scenario.steps)
        for request in earlier:
            self._state = judge(self._state, request, self._serve(request), scenario.dialect).after or self._state

    def bind(self, shown: Object) -> Object:
        """The reply without symbols and recipes."""
        names = {symbol: self.names[symbol] for table in self.names.tables for symbol in (table, f"arn:{table}")}
        is_bounded = expanded_size(dump(shown).decode()) <= MAX_EXPANDED_BYTES  # a target can send a recipe too
        return map_strings(expand(shown) if is_bounded else shown, lambda text: names.get(text, text))

    def answer(self, like: Verdict) -> Object:
        """The bundled server's reply, which hands back the same work as the judged one."""
        with ExitStack() as held:
            for action in like.remainder.actions if like.remainder else ():
                key = action.table.definition.attributes_of(action.key)
                held.enter_context(self._service.leaving_unprocessed(action.table.name, key))
            return reply_summary(self._serve(self._request))

    def judge(self, summary: Object) -> Verdict:
        return judge(self._state, self._request, self._reply(summary), self._scenario.dialect)

    def accepts(self, summary: Object) -> bool:
        verdict = self.judge(summary)
        return verdict.answer.outcome != "throttle" and not (verdict.deviations or verdict.stale)

    def _serve(self, request: Request) -> Reply:
        return self._service.handle(request, GRAPHQL_PATH if self._scenario.api == "appsync" else "/")

    def _reply(self, summary: Object) -> Reply:
        """Without headers, which the judge then leaves alone."""
        status, body = summary.get("status", 0), summary.get("body", "")
        if code := summary.get("code"):
            members = {name: value for name, value in summary.items() if name not in ("status", "code", "message")}
            refusal = Refusal(member(summary, "message") or "", code, status, members)
            return Reply(status, error_reply(refusal, self._request).body)
        return Reply(status, body.encode(errors="replace") if isinstance(body, str) else dump(body))


@dataclass
class _Blend:
    tries: int

    def nearest(self, right: Json, actual: Json, accepts: Callable[[Json], bool]) -> Json:
        """`right`, with as much of `actual` as is accepted in its place."""
        if right == actual or self._allows(actual, accepts):
            return actual
        if is_object(right) and is_object(actual):
            return self._of_objects(right, actual, accepts)
        if is_array(right) and is_array(actual):
            return self._of_lists(right, actual, accepts)
        return right

    def _of_objects(self, right: Object, actual: Object, accepts: Callable[[Json], bool]) -> Object:
        for name in right | actual:
            if name in right and name in actual:
                right = self._at(name, right, actual, accepts)
                continue
            without = {own: value for own, value in right.items() if own != name}
            other = right | {name: actual[name]} if name in actual else without
            right = other if self._allows(other, accepts) else right
        return right

    def _of_lists(self, right: list[Json], actual: list[Json], accepts: Callable[[Json], bool]) -> list[Json]:
        ordered = sorted(right, key=lambda one: actual.index(one) if one in actual else len(actual))
        if ordered != right and self._allows(ordered, accepts):
            right = ordered
        for position in range(len(right)) if len(right) == len(actual) else ():
            right = self._at(position, right, actual, accepts)
        return right

    def _at(self, step: str | int, right: Json, actual: Json, accepts: Callable[[Json], bool]) -> Json:
        def whole(part: Json) -> Json:
            copy = right.copy()
            copy[step] = part
            return copy

        return whole(self.nearest(right[step], actual[step], lambda part: accepts(whole(part))))

    def _allows(self, candidate: Json, accepts: Callable[[Json], bool]) -> bool:
        self.tries -= 1
        return self.tries >= 0 and accepts(candidate)
