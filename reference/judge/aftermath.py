"""What a server may leave behind when it accepts an invalid write.

The model cannot say what such a write means. But it cannot mean that items which it does not name are gone, nor, if
only its length is wrong, that the server acknowledges actions and does not carry them out.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..actions import Action, Delete, by_table, is_blind, perform
from ..deviations import Deviation, Deviations, Symptom
from ..documents import Json
from ..items.values import Item
from ..model.objections import ENOUGH, Stage
from ..model.traits import tags
from ..operations.operation import Result
from ..tables import Changes, Place
from .audit import index_items
from .refusals import outcome_of
from .verdict import Verdict

_OF_LENGTH = (Stage.LENGTHS, Stage.CONSTRAINTS, Stage.TOTAL)


def is_auditable(verdict: Verdict) -> bool:
    """Whether it is an accepted invalid write, of which the model could read every entry."""
    exam = verdict.exam
    if not (exam.invalid and verdict.answer.outcome == "success") or exam.read_only:
        return False
    groups = by_table(exam.call.actions)
    is_cut_short = any(len(actions) >= ENOUGH // len(groups) for _, actions in groups)
    is_unreadable = exam.objections[0].stage <= Stage.TYPES or len(exam.call.actions) < exam.call.entries
    is_query = exam.operation.may_match_any_item and len(exam.actions) < len(exam.call.actions)
    return bool(groups) and not (is_cut_short or is_unreadable or is_query)


def audit_aftermath(verdict: Verdict, observed: Mapping[str, Sequence[Json]]) -> None:
    exam, before = verdict.exam, verdict.before
    found: dict[Place, Item] = {}
    for name, items in observed.items():
        for item in items:
            with suppress(ValueError):  # it may have stored the invalid item
                found |= {(name, key): one for key, one in index_items(before[name].table, [item]).items()}
    named = {action.place for action in exam.actions}
    stored = [(name, key) for name in observed for key in before[name].items]
    harmed = [place for place in stored if place not in named and found.get(place) != before.item(place)]
    acknowledged = [action for action in _acknowledged(verdict) if action.table.name in observed]
    ignored = [one for one in acknowledged if _is_ignored(one, before.item(one.place), found.get(one.place))]
    if len(harmed) > len(exam.call.actions) - len(exam.actions):  # a flawed action may hit any one item
        summary = "An invalid request was accepted, and items that it does not name were lost or changed."
        _deviate(verdict, Symptom.COLLATERAL, summary, {place: before.item(place) for place in harmed}, found)
    elif ignored:
        summary = "An invalid request was acknowledged, and some of its writes were not carried out."
        _deviate(verdict, Symptom.NOT_APPLIED, summary, {one.place: perform(one, None).after for one in ignored}, found)


def _acknowledged(verdict: Verdict) -> list[Action]:
    """The puts and deletes that the reply says are done, if nothing is wrong with any of them."""
    exam = verdict.exam
    is_only_too_long = all(objection.stage in _OF_LENGTH for objection in exam.objections)
    if not is_only_too_long or exam.failures or len(exam.actions) != len(exam.call.actions):
        return []
    reading = exam.operation.read(exam, verdict.answer, Deviations(exam.api, str))
    done = (claim for claim in (reading.claims if reading else ()) if claim.result is Result.DONE)
    return [action for claim in done for action in claim.actions if is_blind(action)]


def _is_ignored(action: Action, before: Item | None, found: Item | None) -> bool:
    if isinstance(action, Delete):
        return found is not None
    after = perform(action, before).after
    return found != after and found in (None, before)


def _deviate(verdict: Verdict, symptom: Symptom, summary: str, right: Changes, found: Changes) -> None:
    name = next(iter(right))[0]
    places = [place for place in right if place[0] == name]
    expected, actual = ({name: list(filter(None, map(items.get, places)))} for items in (right, found))
    suspects = verdict.suspects(right.keys()) | tags("accepted")
    deviation = Deviation("write.effect", symptom, summary, expected, actual, suspects, "data", stored=True)
    verdict.deviations.add(replace(deviation, assertion=outcome_of(verdict.exam, Symptom.ACCEPTED)))
