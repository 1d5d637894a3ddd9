"""Playing a scenario's steps from concurrent clients, to see whether each single write is atomic."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from ...reference.documents import Json, is_object
from ...reference.http import Reply
from ...reference.judge import Deviation, Verdict, judge
from ...reference.judge.audit import index_items
from ...reference.judge.refusals import shown
from ...reference.tables import Key, State
from ...reference.values import Item
from ...strategies import Step
from ..target.transport import TIMED_OUT
from .outcome import Inconclusive
from .player import Player

CLIENTS = 4
_RULE = "write.atomic"


def race(player: Player) -> None:
    """A reader may see any version that some client puts, so its reply is judged like an eventually consistent one."""
    scenario, player.in_step = player.scenario, False
    requests = [step.request(player.dialect, player.names) for step in scenario.steps]
    versions: dict[tuple[str, Key], list[Item | None]] = {}
    for request in requests:
        batch = player.dialect.examine(request, player.state)
        for part, entry in () if batch.reads else batch.entries():
            versions.setdefault((part.name, entry.key), []).append(entry.item)
    start = player.state
    for lease in player.leases:
        for (name, key), items in versions.items():
            for item in items if name == lease.name else ():
                lease.contents = lease.contents.after({key: item})
    state = player.state

    replies: list[Reply] = []
    with ThreadPoolExecutor(CLIENTS) as clients:
        for first in range(0, len(requests), CLIENTS):  # in rounds, or the readers could be done before the writers
            replies += clients.map(player.send, requests[first : first + CLIENTS])
            if any(reply.body.startswith(TIMED_OUT) for reply in replies[first:]):
                player.adrift = True
                raise Inconclusive("one of several concurrent clients got no answer in time")
    exchanges = [
        (judge(state, _eventual(step).request(player.dialect, player.names), reply, player.dialect), shown(reply))
        for step, reply in zip(scenario.steps, replies, strict=True)
    ]
    player.outcome.batch_requests += len(exchanges)
    player.last = exchanges[0][0]
    player.outcome.checked[_RULE] += sum(verdict.answer.outcome == "success" for verdict, _ in exchanges)
    for verdict, reply in exchanges:
        if torn := next((found for found in verdict.deviations if found.symptom == "misread"), None):
            summary = "Among concurrent writes, a read returned an item that no client wrote."
            player.record(Deviation(_RULE, "torn", summary, "one client's version of each item", torn.actual), reply)
            return
    _check_the_end(player, start, versions, [verdict for verdict, _ in exchanges])


def _eventual(step: Step) -> Step:
    def relax(node: Json) -> Json:
        return (
            {name: relax(value) for name, value in node.items() if name.lower() != "consistentread"}
            if is_object(node)
            else node
        )

    return replace(step, body=relax(step.body))


def _check_the_end(
    player: Player, start: State, versions: dict[tuple[str, Key], list[Item | None]], verdicts: list[Verdict]
) -> None:
    acknowledged = {
        (part.name, entry.key)
        for verdict in verdicts
        if not verdict.batch.reads and verdict.answer.outcome == "success" and verdict.after is not None
        for part in verdict.batch.parts
        for entry in verdict.processed(part)
    }
    for lease in player.leases:
        keys = [key for name, key in versions if name == lease.name]
        with suppress(ValueError):
            found = index_items(lease.table, player.inspector.observe(lease, keys))
            for key in keys:
                untouched = [] if (lease.name, key) in acknowledged else [start[lease.name].items.get(key)]
                if found.get(key) not in (lawful := versions[lease.name, key] + untouched):
                    summary = "After concurrent batches, an acknowledged write has vanished or is mixed with another."
                    player.record(Deviation(_RULE, "lost", summary, lawful[-1], found.get(key), stored=True), None)
                    return
