"""Judging results that answer a table's actions one by one, as plain JSON."""

from collections.abc import Iterator, Mapping, Sequence

from ..actions import Action, Delete, Get, Put, TableRef, perform
from ..assertions import Answers
from ..deviations import Deviation, Symptom
from ..documents import Json
from ..items.typed import is_plain_form, plain_item
from ..items.values import Item
from ..model.traits import BARE_EARLIER_VERSION, FOREIGN_CHARACTERS
from ..operations.operation import Result
from ..tables import Contents
from .audit import Diagnosis
from .matching import match
from .verdict import Verdict

Lawful = Sequence[Sequence[Item | None]]  # by position

_RULES: dict[type[Action], str] = {Put: "appsync.echo", Delete: "appsync.key-only", Get: "get.items"}
_ABOUT_POSITIONS = (*_RULES.values(), "appsync.order", "appsync.null", "get.missing-item", "get.consistent-read")


def judge_positions(verdict: Verdict, results: Mapping[str, list[Json]]) -> None:
    if FOREIGN_CHARACTERS not in verdict.traits:  # whether the echo keeps them is not documented
        for table in verdict.exam.tables:
            if table.name in results:
                _judge_table(verdict, table, results[table.name])


def _lawful(action: Action, contents: Contents) -> list[Item | None]:
    """What may stand at the position of an action that was done, the likeliest first."""
    if isinstance(action, Get):
        versions = contents.versions(action.key)[: 1 if action.options.consistent else None]
        return [perform(action, item).returned for item in versions]
    may_be_null = isinstance(action, Delete) and action.key not in contents.items
    return [action.canonical, None] if may_be_null else [action.canonical]


def _among(choices: Sequence[Item | None], found: Json) -> bool:
    return any(is_plain_form(item, found) for item in choices)


def _judge_table(verdict: Verdict, table: TableRef, results: list[Json]) -> None:
    actions, contents = verdict.exam.on(table), verdict.before[table.name]
    first, done = actions[0], {action.key for action in verdict.actions(Result.DONE, table)}
    verdict.deviations.check(_RULES[type(first)], "appsync.order" if actions[1:] else "")
    verdict.deviations.check("get.consistent-read" if isinstance(first, Get) and first.options.consistent else "")
    current = slice(1 if isinstance(first, Get) else None)  # a read's other choices are earlier versions
    plain = [list(map(plain_item, _lawful(action, contents)[current])) for action in actions]
    verdict.deviations.expect(Answers(verdict.exam.operation.items_at(table), plain), *_ABOUT_POSITIONS)
    lawful = [_lawful(action, contents) if action.key in done else [None] for action in actions]
    if len(results) != len(lawful) or not all(map(_among, lawful, results)):
        for deviation in _diagnose(verdict, table, lawful, results, lag=False):
            verdict.deviations.add(deviation)
    elif isinstance(first, Get):
        lawful = [choices[current] for choices in lawful]
        if stale := [action.place for action, _ in _wrong(actions, lawful, results)]:
            verdict.lag(next(_diagnose(verdict, table, lawful, results, lag=True)), stale)


def _wrong(actions: Sequence[Action], lawful: Lawful, results: list[Json]) -> list[tuple[Action, Json]]:
    answers = zip(actions, lawful, results, strict=False)
    return [(action, found) for action, choices, found in answers if not _among(choices, found)]


def _diagnose(verdict: Verdict, table: TableRef, lawful: Lawful, results: list[Json], lag: bool) -> Iterator[Deviation]:
    """`lag`: earlier versions would explain the results."""
    diagnoses = _if_misplaced(verdict, table, lawful, results)
    expected = [plain_item(choices[0]) for choices in lawful]
    for one in [_of_wrong_results(verdict, table, lawful, results, lag)] if diagnoses is None else diagnoses:
        severity = "data" if one.symptom in (Symptom.MISREAD, Symptom.STALE) else "behaviour"
        yield Deviation(one.rule, one.symptom, one.summary, expected, results, one.suspects, severity)


def _if_misplaced(verdict: Verdict, table: TableRef, lawful: Lawful, results: list[Json]) -> list[Diagnosis] | None:
    """None unless they are the right results. Then their order or the nulls between them must be wrong."""
    present = [found for found in results if found is not None]
    owners = match([[n for n, choices in enumerate(lawful) if _among(choices, one)] for one in present[: len(lawful)]])
    if len(owners) < len(present) or any(n not in owners and None not in choices for n, choices in enumerate(lawful)):
        return None
    found: list[Diagnosis] = []
    if len(results) == len(lawful) or sorted(owners, key=owners.__getitem__) != sorted(owners):
        found.append(Diagnosis("appsync.order", Symptom.REORDERED, "The results are not in the order of the request."))
    if len(results) != len(lawful):
        actions, done = verdict.exam.on(table), {action.key for action in verdict.actions(Result.DONE, table)}
        rule = "get.missing-item" if isinstance(actions[0], Get) and len(done) == len(actions) else "appsync.null"
        found.append(Diagnosis(rule, Symptom.NO_NULL, "A position without a result is not held by a null."))
    return found


def _of_wrong_results(verdict: Verdict, table: TableRef, lawful: Lawful, results: list[Json], lag: bool) -> Diagnosis:
    actions, contents = verdict.exam.on(table), verdict.before[table.name]
    first, done = actions[0], {action.key for action in verdict.actions(Result.DONE, table)}
    wrong = _wrong(actions, lawful, results)
    suspects = verdict.suspects([action.place for action, _ in wrong] if len(results) == len(lawful) else ())
    if wrong and all(action.key not in done for action, _ in wrong):
        return Diagnosis("appsync.null", Symptom.NOT_NULL, "What is listed as unprocessed is not null in data.")
    if isinstance(first, Delete):
        summary = "A deleted item is not returned as the key that was passed."
        return Diagnosis(_RULES[Delete], Symptom.NOT_THE_KEY, summary)
    if isinstance(first, Put):
        summary = "A stored item is not returned in full, as plain JSON."
        return Diagnosis(_RULES[Put], Symptom.WRONG_ECHO, summary, suspects)
    may_be_stale = isinstance(first, Get) and (first.options.consistent or lag) and not first.options.paths and wrong
    is_earlier = may_be_stale and all(found and is_plain_form(contents.previous(a.key), found) for a, found in wrong)
    if is_earlier and all(len(found) > len(action.key) for action, found in wrong):
        return Diagnosis("get.consistent-read", Symptom.STALE, "A read returned an earlier version.")
    if is_earlier and all(action.key in contents.items for action, _ in wrong):
        suspects |= {BARE_EARLIER_VERSION}
    summary = "A result is not the stored item, as selected and as plain JSON."
    return Diagnosis(_RULES[Get], Symptom.MISREAD, summary, suspects)
