"""Playing a scenario's steps from concurrent clients, to see whether each single write is atomic."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ...reference.actions import Get, Place, perform
from ...reference.assertions import Returns, Stores, Succeeds
from ...reference.deviations import Deviation, Symptom
from ...reference.http import Reply, Request
from ...reference.items.values import Item
from ...reference.judge import Verdict, judge
from ...reference.judge.audit import index_items
from ...reference.judge.refusals import reply_summary
from ...reference.operations import Examination
from ...reference.operations.operation import Result
from ...reference.tables import State, changed
from .outcome import Inconclusive, Unsupported
from .player import Player, setback_in

CLIENTS = 4
_RULE = "write.atomic"

Versions = dict[Place, list[Item | None]]  # what the clients write


def race(player: Player) -> None:
    """A reader may see any version that some client puts, so its reply is judged like an eventually consistent one."""
    player.in_step, player.position, start = False, len(player.scenario.steps), player.state
    requests = [step.request(player.dialect, player.names) for step in player.scenario.steps]
    exams, versions = [player.dialect.examine(request, start) for request in requests], Versions()
    for action in (action for exam in exams for action in exam.actions if not isinstance(action, Get)):
        versions.setdefault(action.place, []).append(item := perform(action, None).after)
        player.assume(changed(player.state, {action.place: item}))
    replies = _send_together(player, requests)
    verdicts = [
        judge(player.state, _eventual(player, exam, request), reply, player.dialect)
        for exam, request, reply in zip(exams, requests, replies, strict=True)
    ]
    player.outcome.batch_requests += len(verdicts)
    player.last = verdicts[0]
    for verdict, reply in zip(verdicts, replies, strict=True):
        player.client.check_alive(reply)
        if setback := setback_in(verdict.answer, reply):
            player.client.setbacks[setback] += 1
    answered = sum(verdict.answer.outcome in ("success", "refusal") for verdict in verdicts)
    if answered < len(verdicts) / 2:
        raise Inconclusive("most requests of concurrent clients failed or were throttled")
    player.outcome.checked[_RULE] += answered
    player.outcome.judged.append(player.position)
    for exam, verdict, reply in zip(exams, verdicts, replies, strict=True):
        if deviation := _wrong_reply(player, verdict, reply) or _vanished(exam, verdict, start, versions):
            player.record(deviation, reply_summary(reply))
            return
    if deviation := _wrong_end(player, start, versions, verdicts):
        player.record(deviation, None)


def _send_together(player: Player, requests: list[Request]) -> list[Reply]:
    replies: list[Reply] = []
    with ThreadPoolExecutor(CLIENTS) as clients:
        for first in range(0, len(requests), CLIENTS):  # in rounds, or the readers could be done before the writers
            replies += clients.map(player.send, requests[first : first + CLIENTS])
            if any(reply.timed_out for reply in replies[first:]):
                player.unsettled = True
                if player.client.target.serves_one_connection():
                    raise Unsupported("it serves one connection at a time")
                raise Inconclusive("one of several concurrent clients got no answer in time")
    return replies


def _eventual(player: Player, exam: Examination, request: Request) -> Request:
    gets = [replace(get, options=replace(get.options, consistent=None)) for get in exam.actions if isinstance(get, Get)]
    return player.dialect.request_for(replace(exam.call, actions=tuple(gets))) if gets else request


def _wrong_reply(player: Player, verdict: Verdict, reply: Reply) -> Deviation | None:
    """What is wrong with one client at a time, too, is left to its own rule."""
    if verdict.answer.outcome == "refusal":
        summary = "A valid request was refused, although it is accepted from one client at a time."
        return Deviation(
            _RULE,
            Symptom.REJECTED,
            summary,
            {"status": 200},
            reply_summary(reply),
            severity="behaviour",
            assertion=Succeeds(),
        )
    alone = {(sighting.deviation.rule, sighting.deviation.symptom) for sighting in player.outcome.sightings}
    for found in verdict.deviations:
        if found.symptom is Symptom.MISREAD:
            summary = "Among concurrent writes, a read returned an item that no client wrote."
            return Deviation(_RULE, Symptom.TORN, summary, "one client's version of each item", found.actual)
        is_unreadable = found.symptom in (Symptom.MALFORMED, Symptom.WRONG) and not found.cosmetic
        if is_unreadable and (found.rule, found.symptom) not in alone:
            summary = f"Only among concurrent clients: {found.summary}"
            return replace(found, rule=_RULE, symptom=Symptom.GARBLED, summary=summary, severity=found.weight)
    return None


def _vanished(exam: Examination, verdict: Verdict, start: State, versions: Versions) -> Deviation | None:
    consistent = {get.place for get in exam.actions if isinstance(get, Get) and get.options.consistent}
    places = [get.place for get in verdict.actions(Result.DONE) if get.place in consistent]
    lasting = [(name, key) for name, key in places if key in start[name].items and all(versions.get((name, key), ()))]
    if verdict.returned >= len(lasting):
        return None
    summary = "Among concurrent writes, a consistent read missed an item that was there throughout."
    expected, actual = {"items, at least": len(lasting)}, {"items": verdict.returned}
    assertion = Returns((), [start[name].items[key] for name, key in lasting])
    return Deviation(_RULE, Symptom.NOT_RETURNED, summary, expected, actual, assertion=assertion)


def _wrong_end(player: Player, start: State, versions: Versions, verdicts: list[Verdict]) -> Deviation | None:
    done = (action for verdict in verdicts for action in verdict.actions(Result.DONE))
    acknowledged = {action.place for action in done if not isinstance(action, Get)}
    for lease in player.leases:
        keys = [key for name, key in versions if name == lease.name]
        observed = player.reader.observe(lease, keys)
        stores = Stores((), lease.name, list(lease.contents.items.values()))  # one of the lawful ends
        try:
            found = index_items(lease.table, observed)
        except ValueError as problem:
            summary = f"After concurrent batches, a scan gives what no table can hold: {problem}."
            return Deviation(
                _RULE,
                Symptom.CORRUPTED,
                summary,
                {lease.name: "one item for each key"},
                {lease.name: observed},
                stored=True,
                assertion=stores,
            )
        for key in sorted(found.keys() | keys):
            untouched = [] if (lease.name, key) in acknowledged else [start[lease.name].items.get(key)]
            if found.get(key) not in (lawful := versions.get((lease.name, key), []) + untouched):
                summary = "After concurrent batches, an acknowledged write has vanished or is mixed with another."
                expected, actual = ({lease.name: [item] if item else []} for item in (lawful[-1], found.get(key)))
                return Deviation(_RULE, Symptom.LOST, summary, expected, actual, stored=True, assertion=stores)
    return None
