"""Playing a scenario's steps from concurrent clients. They only record; the history is judged once all are done."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier, BrokenBarrierError
from typing import NamedTuple

from ...reference.assertions import Succeeds
from ...reference.deviations import Deviation, Symptom
from ...reference.history import Event, Exchange, Undecided, events_of, final_reads, judge_history
from ...reference.http import CANCELLED, CONDITION_FAILED, NOT_FOUND, Reply, Request
from ...reference.items.values import Item
from ...reference.judge import Verdict, judge
from ...reference.judge.audit import index_items
from ...reference.judge.refusals import reply_summary
from ...reference.judge.steadiness import is_too_frequent
from ...reference.tables import Key, State
from ...strategies.workloads import CLIENTS, TURNS_TOGETHER
from .neighbours import neighbours
from .outcome import Inconclusive, Unsupported
from .player import Player, setback_in
from .pool import Pool
from .tables import Knowledge

_RULE = "write.atomic"
_NEIGHBOURS = 2  # beside a race on several tables
_SERIAL = "it serves one connection at a time"


class _Record(NamedTuple):
    sent: float
    answered: float
    reply: Reply


class _Heard(NamedTuple):
    exchange: Exchange
    reply: Reply
    stretch: int  # between two releases of the clients


def race(player: Player, pool: Pool) -> None:
    if player.client.target.is_serial:  # to find that out again would take two timeouts
        raise Unsupported(_SERIAL)
    # Nobody knows every version that the tables have held by the end, so they are not used again.
    player.tables.knowledge = Knowledge.UNSETTLED
    player.position, start = len(player.scenario.steps), player.tables.state
    heard = _play_on_known_tables(player, pool)
    exchanges = [one.exchange for one in heard]
    verdicts = [exchange.verdict for exchange in exchanges]
    player.last = next((verdict for verdict in verdicts if not verdict.exam.read_only), verdicts[0])
    _count(player, heard)
    if reply := _frequent_error(player, heard):
        summary = "More than one request in ten gets a server error, but only among concurrent clients."
        player.record(_rejection(summary, reply), reply_summary(reply))
        return
    _require_answers(verdicts)
    for exchange, reply, _ in heard:
        if deviation := _wrong_reply(player, exchange.verdict, reply):
            player.record(deviation, reply_summary(reply))
            return
    try:
        events, stop = events_of(exchanges, start), player.client.target.raise_if_stopped
        if deviation := judge_history(start.item, events + _ending(player, start, events), stop):
            player.record(deviation, None)
    except Undecided:
        raise Inconclusive("the history of concurrent clients was too hard to judge") from None
    player.outcome.checked.update(_rules_of(verdicts))
    player.outcome.judged.append(player.position)


def _play_on_known_tables(player: Player, pool: Pool) -> list[_Heard]:
    """A new table may lawfully not be found. If so, the steps are sent once more when that excuse has run out."""

    def has_new_table() -> bool:
        return any(player.client.is_new(lease.name) for lease in player.tables.leases)

    may_be_unknown, heard = has_new_table(), _play(player, pool)
    found = [one for one in heard if not one.exchange.verdict.answer.code.endswith(NOT_FOUND)]
    if not may_be_unknown or len(found) == len(heard):
        return heard
    while has_new_table():
        player.client.target.raise_if_stopped()
        time.sleep(0.05)
    return found + _play(player, pool)


def _play(player: Player, pool: Pool) -> list[_Heard]:
    requests = [step.request(player.dialect, player.tables.names) for step in player.scenario.steps]
    with neighbours(player.client, pool, _NEIGHBOURS if player.tables.leases[1:] else 0) as release:
        records = _send_together(player, requests, release)
    heard: list[_Heard] = []
    for number, (request, (sent, answered, reply)) in enumerate(zip(requests, records, strict=True)):
        exchange = Exchange(
            number % CLIENTS + 1, sent, answered, judge(player.tables.state, request, reply, player.dialect)
        )
        heard.append(_Heard(exchange, reply, number // (CLIENTS * TURNS_TOGETHER)))
    return heard


def _send_together(player: Player, requests: list[Request], on_release: Callable[[], None]) -> list[_Record]:
    """The clients are released together, and again after every few turns, so that they keep overlapping."""
    records, barrier = dict[int, _Record](), Barrier(CLIENTS, on_release)

    def client(first: int) -> None:
        try:
            for turn in range(math.ceil(len(requests) / CLIENTS)):
                if turn % TURNS_TOGETHER == 0:
                    barrier.wait()
                if (number := turn * CLIENTS + first) < len(requests) and not barrier.broken:
                    sent, reply = time.monotonic(), player.send(requests[number])
                    records[number] = _Record(sent, time.monotonic(), reply)
                    if reply.timed_out:
                        barrier.abort()
        except BrokenBarrierError:
            pass
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(client, range(CLIENTS)))
    if barrier.broken:
        if player.client.target.serves_one_connection():
            raise Unsupported(_SERIAL)
        raise Inconclusive("one of several concurrent clients got no answer in time")
    return [records[number] for number in range(len(requests))]


def _count(player: Player, heard: list[_Heard]) -> None:
    player.outcome.judged_requests += len(heard)
    for exchange, reply, _ in heard:
        player.client.check_alive(reply)
        if setback := setback_in(exchange.verdict.answer, reply):
            player.client.target.setbacks[setback] += 1


def _frequent_error(player: Player, heard: list[_Heard]) -> Reply | None:
    """One of too many server errors. An outage is none of that: it would fail all requests, or those of one moment."""
    failed = [one for one in heard if one.exchange.verdict.answer.outcome == "failure"]
    served = [one for one in heard if one.exchange.verdict.reading]
    is_spread = {one.stretch for one in failed} & {one.stretch for one in served} == {one.stretch for one in heard}
    fails_alone_too = player.outcome.passing_errors
    return failed[0].reply if is_too_frequent(len(failed), len(heard)) and is_spread and not fails_alone_too else None


def _require_answers(verdicts: list[Verdict]) -> None:
    # Rivals may lawfully cancel each other most of the time, so conflicts are not held against the target here.
    if sum(verdict.answer.outcome in ("failure", "denial") for verdict in verdicts) > len(verdicts) / 2:
        raise Inconclusive("most requests of concurrent clients failed")
    if not any(verdict.reading for verdict in verdicts):
        raise Inconclusive("no request of concurrent clients succeeded")


def _wrong_reply(player: Player, verdict: Verdict, reply: Reply) -> Deviation | None:
    """A deviation that needs no history: a valid request was refused, or its reply is garbled.

    What also goes wrong with one client at a time is left to its own rule.
    """
    may_fail = any(action.condition or action.needs != "nothing" for action in verdict.exam.actions)
    if verdict.answer.outcome == "refusal" and not (may_fail and verdict.answer.code in (CONDITION_FAILED, CANCELLED)):
        summary = "A valid request was refused, although it is accepted from one client at a time."
        return _rejection(summary, reply)
    alone = {(sighting.deviation.rule, sighting.deviation.symptom) for sighting in player.outcome.sightings}
    for found in verdict.deviations:
        is_garbled = found.symptom is Symptom.MALFORMED or (
            found.symptom is Symptom.WRONG and found.rule.startswith("wire.")
        )
        if is_garbled and not found.cosmetic and (found.rule, found.symptom) not in alone:
            summary = f"Only among concurrent clients: {found.summary}"
            return replace(found, rule=_RULE, symptom=Symptom.GARBLED, summary=summary, severity=found.weight)
    return None


def _rejection(summary: str, reply: Reply) -> Deviation:
    expected, actual = {"status": 200}, reply_summary(reply)
    return Deviation(_RULE, Symptom.REJECTED, summary, expected, actual, severity="behaviour", assertion=Succeeds())


def _ending(player: Player, start: State, events: list[Event]) -> list[Event]:
    found: dict[str, dict[Key, Item]] = {}
    for lease in player.tables.leases:
        keys = sorted({key for event in events for name, key in event.places if name == lease.name})
        observed = player.reader.observe(lease, keys)
        try:
            found[lease.name] = index_items(lease.table, observed)
        except ValueError as problem:
            summary = f"After concurrent writes, a scan gives what no table can hold: {problem}."
            expected, actual = {lease.name: "one item for each key"}, {lease.name: observed}
            player.record(
                Deviation(_RULE, Symptom.CORRUPTED, summary, expected, actual, stored=True, assertion=Succeeds()), None
            )
            return []
    return list(final_reads(start, found, events, time.monotonic()))


def _rules_of(verdicts: list[Verdict]) -> set[str]:
    """The rules that this workload could have shown to be broken."""
    exams = [verdict.exam for verdict in verdicts]
    if all(exam.operation.race_rule == _RULE for exam in exams):
        return {_RULE}
    transactions = [verdict for verdict in verdicts if verdict.exam.operation.isolated]
    rules = {
        "transact.visible": any(exam.read_only for exam in exams),
        "transact-get.snapshot": any(one.exam.read_only and one.reading for one in transactions),
        "transact.read-committed": any(one.answer.code == CANCELLED for one in transactions),
        "transact.token-concurrent": any(exam.token for exam in exams),
    }
    return {"transact.serializable", *(rule for rule in rules if rules[rule])}
