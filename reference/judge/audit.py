"""Holding what tables really store against what an exchange may have left there."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..actions import Check, Put, Update
from ..assertions import PlainNumbers, Stores, Succeeds
from ..deviations import Deviation, Symptom
from ..documents import Json, fingerprint
from ..items.numbers import normalise
from ..items.values import Item, canonical_item, numbers_in
from ..model import traits
from ..model.objections import Stage
from ..model.traits import Kind, Traits, tags
from ..operations.operation import Result
from ..tables import Index, Key, State, Table
from .claims import Possible
from .verdict import Verdict

_KINDS_OF_FLAW = {Stage.TABLE: "missing-table", Stage.VALUES: "bad-value", Stage.KEYS: "", Stage.DUPLICATES: ""}
_RULES = {"success": "write.effect", "refusal": "write.all-or-nothing", "throttle": "write.none-processed"}
_AFFECTING_INDEXES = (
    traits.UPDATE,
    traits.DELETE,
    traits.OVERWRITE,
    traits.ABSENT_INDEX_KEY,
    traits.SAME_WHEN_JOINED,
    traits.LATE_INDEX,
    traits.RECREATED_TABLE,
)


class Diagnosis(NamedTuple):
    rule: str
    symptom: Symptom
    summary: str
    suspects: Traits = frozenset()


def index_items(table: Table, items: Sequence[Json]) -> dict[Key, Item]:
    """Scanned items by key. Raises ValueError if one is malformed or two share a key."""
    try:
        found = {table.key_of(item): item for item in map(canonical_item, items)}
    except KeyError:
        raise ValueError("an item lacks its key") from None
    if len(found) < len(items):
        raise ValueError("two items share a key")
    return found


def judge_spelling(verdict: Verdict, items: Iterable[tuple[Item, Item]], table: str = "", index: str = "") -> None:
    """Check that numbers come back normalised. `items` pairs each item as received with its canonical form."""
    verdict.deviations.expect(PlainNumbers((), table, index), "number.normalise")
    texts = (text for item, right in items if item != right for text in numbers_in(item))
    if text := next((text for text in texts if text != normalise(text)), None):
        suspects = frozenset(trait for trait in verdict.traits if trait.tag in ("arithmetic", "add"))
        suspects |= tags("in-index" if index else "")
        summary = "A number reads back as it was spelled, or in another form than AWS's."
        expected, actual = {"N": normalise(text)}, {"N": text}
        found = Deviation("number.normalise", Symptom.NOT_NORMALISED, summary, expected, actual, suspects, stored=True)
        verdict.deviations.add(found)


def audit(verdict: Verdict, observed: Mapping[str, Sequence[Json]]) -> bool:
    """Settle which of the possible states the tables are in. If none, add how they differ and return False."""
    if verdict.possible is None:
        return False
    if not verdict.exam.read_only:
        verdict.deviations.check(_RULES.get(verdict.answer.outcome, ""))
    found: dict[str, dict[Key, Item]] = {}
    is_misfiled = False  # under another spelling of its key, where later requests may not find it
    for name, items in observed.items():
        contents = verdict.possible.certain[name]
        verdict.deviations.expect(Stores((), name, list(contents.items.values())), "stored")
        try:
            found[name] = index_items(contents.table, items)
        except ValueError as problem:
            summary = f"After the write, a scan gives what no table can hold: {problem}."
            diagnosis = Diagnosis("write.effect", Symptom.CORRUPTED, summary, verdict.traits)
            _deviate(verdict, diagnosis, name, list(contents.items.values()), list(items))
            return False
        own = _written_keys(verdict, name)
        scanned = dict(zip(found[name], items, strict=True))
        judge_spelling(verdict, [(scanned[key], found[name][key]) for key in sorted(own & scanned.keys())])
        is_misfiled |= any(contents.table.key_of(scanned[key]) != key for key in own & scanned.keys())
    state = verdict.possible.pick(lambda place: found[place[0]].get(place[1]))
    verdict.possible = Possible(state)
    for name, items in found.items():
        right = state[name].items
        if keys := sorted(key for key in items.keys() | right.keys() if items.get(key) != right.get(key)):
            expected, actual = ([some[key] for key in keys if key in some] for some in (right, items))
            _deviate(verdict, _diagnose(verdict, state, name, keys, items), name, expected, actual)
            return False
    return not (is_misfiled and any(one.symptom is Symptom.NOT_NORMALISED for one in verdict.deviations))


def _written_keys(verdict: Verdict, name: str) -> set[Key]:
    return {one.key for one in verdict.exam.actions if one.table.name == name and isinstance(one, Put | Update)}


def _deviate(verdict: Verdict, diagnosis: Diagnosis, name: str, expected: list[Item], actual: list[Json]) -> None:
    rule, symptom, summary, suspects = _if_harmless(verdict) or diagnosis
    found = Deviation(rule, symptom, summary, {name: expected}, {name: actual}, suspects, "data", stored=True)
    verdict.deviations.add(replace(found, assertion=Stores((), name, expected)))


def _if_harmless(verdict: Verdict) -> Diagnosis | None:
    """The diagnosis, if the request should have changed nothing at all."""
    if verdict.exam.read_only:
        return Diagnosis("get.items", Symptom.CHANGES_THE_TABLE, "A read changed a stored item.")
    if verdict.exam.replays and verdict.answer.outcome != "refusal":
        replay = frozenset(trait for trait in verdict.traits if trait.kind is Kind.TRAP and "token" in trait.rule)
        summary = "A request was applied again under its token."
        return Diagnosis("transact.token-replay", Symptom.REPLAYED_AGAIN, summary, replay)
    if any(claim.result is Result.UNKNOWN and len(claim.actions) > 1 for claim in verdict.claims):
        summary = "A server error left a part of a transaction."
        return Diagnosis("write.all-or-nothing", Symptom.HALF_APPLIED, summary, tags("server-error"))
    if verdict.claims:
        return None
    if verdict.answer.outcome == "throttle":
        return Diagnosis("write.none-processed", Symptom.WRITTEN, "A throttled request changed the table.")
    first = verdict.exam.objections.first_certain
    kind = _KINDS_OF_FLAW.get(first.stage, "bad-shape") if first else "valid-request"
    kind = "failed-action" if verdict.exam.failures and not first else kind
    summary = f"{'A refused' if verdict.answer.outcome == 'refusal' else 'An invalid'} request changed the table."
    return Diagnosis("write.all-or-nothing", Symptom.HALF_APPLIED, summary, tags(kind))


def _diagnose(verdict: Verdict, state: State, name: str, keys: list[Key], found: dict[Key, Item]) -> Diagnosis:
    """One symptom for the table, since a mangled key, say, is both a lost item and a stray one."""
    places = {(name, key) for key in keys}
    if any(action.place in places for action in verdict.actions(Result.SKIPPED)):
        rule = verdict.exam.operation.subjects.unprocessed
        return Diagnosis(rule, Symptom.APPLIED, "A request came back unprocessed, yet was carried out.")
    if any(action.place in places for action in verdict.actions(Result.FAILED)):
        summary = "A statement was reported to fail, yet changed its item."
        return Diagnosis("write.all-or-nothing", Symptom.APPLIED, summary)
    if any(isinstance(action, Check) and action.place in places for action in verdict.exam.actions):
        return Diagnosis("transact.absent-item", Symptom.WRITTEN, "An item that was only checked has changed.")
    written = [action.place for action in verdict.exam.actions if action.place in places]
    if lost := [(name, key) for name, key in written if (key in found) != (key in state[name].items)]:
        summary = "After an acknowledged write, an item is there that should not be, or the other way round."
        return Diagnosis("write.effect", Symptom.NOT_APPLIED, summary, verdict.suspects(lost))
    if written:
        summary = "The stored item is not what was written."
        return Diagnosis("write.effect", Symptom.ALTERED, summary, verdict.suspects(written))
    summary = "An item changed that the request did not name."
    return Diagnosis("write.effect", Symptom.COLLATERAL, summary, verdict.suspects(()))


def unreadable_index(index: Index, problem: str) -> Deviation:
    summary = "After the write, an index cannot be scanned."
    expected, actual = {index.name: "its entries"}, {index.name: problem}
    return Deviation("write.index-contents", Symptom.UNREADABLE, summary, expected, actual, assertion=Succeeds())


def audit_index(verdict: Verdict, name: str, index: Index, observed: Sequence[Json]) -> Deviation | None:
    """How the index differs from the table. For a global index, the caller may ask again later."""
    contents = (verdict.after or verdict.before)[name]
    verdict.deviations.check("write.index-contents")
    held = (contents.table.entry(index, item) for item in contents.items.values())
    entries = sorted(filter(None, held), key=fingerprint)
    verdict.deviations.expect(Stores((), name, entries, index.name), "write.index-contents")
    with suppress(ValueError):
        found = [(item, canonical_item(item)) for item in observed]
        if Counter(fingerprint(entry) for _, entry in found) == Counter(map(fingerprint, entries)):
            own = _written_keys(verdict, name)
            judge_spelling(verdict, [pair for pair in found if contents.table.key_of(pair[1]) in own], name, index.name)
            return None
    present = {trait.tag for trait in verdict.traits}
    suspects = tags(*(trait.tag for trait in _AFFECTING_INDEXES if trait.tag in present))
    suspects |= {traits.LOCAL_INDEX if index.local else traits.GLOBAL_INDEX}
    expected, actual = {index.name: entries}, {index.name: sorted(observed, key=fingerprint)}
    summary = "An index does not match its table."
    deviation = Deviation("write.index-contents", Symptom.OUT_OF_STEP, summary, expected, actual, suspects, stored=True)
    return verdict.deviations.completed(deviation)
