"""Judging results that answer a table's actions one by one, as plain JSON."""

from collections.abc import Mapping, Sequence

from ..actions import Action, Delete, Get, Put, TableRef, perform
from ..assertions import Answers
from ..deviations import Deviation, Symptom
from ..documents import Json
from ..items.typed import is_plain_form, plain_item
from ..items.values import Item
from ..model.traits import BARE_EARLIER_VERSION, FOREIGN_CHARACTERS, Traits
from ..operations.operation import Result
from ..tables import Contents
from .matching import match
from .verdict import Verdict

_RULES: dict[type[Action], str] = {Put: "appsync.echo", Delete: "appsync.key-only", Get: "get.items"}
_ABOUT_POSITIONS = ("appsync.order", "appsync.null", "get.missing-item", "get.consistent-read")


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
    lawful = [_lawful(action, contents) if action.key in done else [None] for action in actions]
    consistent = isinstance(first, Get) and first.options.consistent
    verdict.deviations.check(_RULES[type(first)], "appsync.order" if actions[1:] else "")
    verdict.deviations.check("get.consistent-read" if consistent else "")
    current = [_lawful(action, contents)[: 1 if isinstance(action, Get) else None] for action in actions]
    answers_to = Answers(verdict.exam.operation.items_at(table), [list(map(plain_item, one)) for one in current])
    verdict.deviations.expect(answers_to, *_RULES.values(), *_ABOUT_POSITIONS)
    is_lawful = len(results) == len(lawful) and all(map(_among, lawful, results))
    if is_lawful and not isinstance(first, Get):
        return
    if is_lawful:  # but it may lag
        lawful = [choices[:1] for choices in lawful]
    answers = zip(actions, lawful, results, strict=False)
    wrong = [(action, found) for action, choices, found in answers if not _among(choices, found)]
    if is_lawful and not wrong:
        return

    def deviate(rule: str, symptom: Symptom, summary: str, suspects: Traits = frozenset()) -> None:
        expected = [plain_item(choices[0]) for choices in lawful]
        severity = "data" if symptom in (Symptom.MISREAD, Symptom.STALE) else "behaviour"
        deviation = Deviation(rule, symptom, summary, expected, results, suspects, severity)
        if is_lawful:
            verdict.lag(deviation, [action.place for action, _ in wrong])
        else:
            verdict.deviations.add(deviation)

    present = [found for found in results if found is not None]
    owners = match([[n for n, choices in enumerate(lawful) if _among(choices, one)] for one in present[: len(lawful)]])
    if len(owners) == len(present) and all(n in owners or None in choices for n, choices in enumerate(lawful)):
        # The right results, so their order or the nulls between them must be wrong.
        if len(results) == len(lawful) or sorted(owners, key=owners.__getitem__) != sorted(owners):
            deviate("appsync.order", Symptom.REORDERED, "The results are not in the order of the request.")
        if len(results) != len(lawful):
            rule = "get.missing-item" if isinstance(first, Get) and len(done) == len(actions) else "appsync.null"
            deviate(rule, Symptom.NO_NULL, "A position without a result is not held by a null.")
        return
    suspects = verdict.suspects([action.place for action, _ in wrong] if len(results) == len(lawful) else ())
    if wrong and all(action.key not in done for action, _ in wrong):
        deviate("appsync.null", Symptom.NOT_NULL, "What is listed as unprocessed is not null in data.")
    elif isinstance(first, Delete):
        deviate(_RULES[Delete], Symptom.NOT_THE_KEY, "A deleted item is not returned as the key that was passed.")
    elif isinstance(first, Put):
        deviate(_RULES[Put], Symptom.WRONG_ECHO, "A stored item is not returned in full, as plain JSON.", suspects)
    else:
        may_be_stale = (consistent or is_lawful) and isinstance(first, Get) and not first.options.paths and wrong
        earlier = may_be_stale and all(found and is_plain_form(contents.previous(a.key), found) for a, found in wrong)
        if earlier and all(len(found) > len(action.key) for action, found in wrong):
            deviate("get.consistent-read", Symptom.STALE, "A read returned an earlier version.")
            return
        if earlier and all(action.key in contents.items for action, _ in wrong):
            suspects |= {BARE_EARLIER_VERSION}
        summary = "A result is not the stored item, as selected and as plain JSON."
        deviate(_RULES[Get], Symptom.MISREAD, summary, suspects)
