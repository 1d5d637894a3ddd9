"""Playing a scenario's steps from concurrent clients, to see whether each single write is atomic."""

from concurrent.futures import ThreadPoolExecutor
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
from .outcome import Inconclusive, Unsupported
from .player import Player, setback_in

CLIENTS = 4
_RULE = "write.atomic"


def race(player: Player) -> None:
    """A reader may see any version that some client puts, so its reply is judged like an eventually consistent one."""
    scenario, player.in_step, player.position = player.scenario, False, len(player.scenario.steps)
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
                if player.store.target.serves_one_connection():
                    raise Unsupported("it serves one connection at a time")
                raise Inconclusive("one of several concurrent clients got no answer in time")
    exchanges = [
        (judge(state, _eventual(step).request(player.dialect, player.names), reply, player.dialect), shown(reply))
        for step, reply in zip(scenario.steps, replies, strict=True)
    ]
    player.outcome.batch_requests += len(exchanges)
    player.last = exchanges[0][0]
    for (verdict, _), reply in zip(exchanges, replies, strict=True):
        player.store.check_alive(reply)
        if setback := setback_in(verdict.answer, reply):
            player.store.setbacks[setback] += 1
    answered = sum(verdict.answer.outcome in ("success", "refusal") for verdict, _ in exchanges)
    if answered < len(exchanges) / 2:
        raise Inconclusive("most requests of concurrent clients failed or were throttled")
    player.outcome.checked[_RULE] += answered
    player.outcome.judged.append(player.position)
    for verdict, reply in exchanges:
        if verdict.answer.outcome == "refusal":
            summary = "A valid request was refused, although it is accepted from one client at a time."
            player.record(Deviation(_RULE, "rejected", summary, {"status": 200}, reply, severity="behaviour"), reply)
            return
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
        observed = player.inspector.observe(lease, keys)
        try:
            found = index_items(lease.table, observed)
        except ValueError as problem:
            summary = f"After concurrent batches, a scan gives what no table can hold: {problem}."
            player.record(Deviation(_RULE, "corrupted", summary, "one item for each key", observed, stored=True), None)
            return
        for key in sorted(found.keys() | keys):
            untouched = [] if (lease.name, key) in acknowledged else [start[lease.name].items.get(key)]
            if found.get(key) not in (lawful := versions.get((lease.name, key), []) + untouched):
                summary = "After concurrent batches, an acknowledged write has vanished or is mixed with another."
                player.record(Deviation(_RULE, "lost", summary, lawful[-1], found.get(key), stored=True), None)
                return
