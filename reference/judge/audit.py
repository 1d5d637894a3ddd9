"""Holding what a table really stores against what the exchange should have left there."""

from collections import Counter
from collections.abc import Sequence

from ..documents import Json, fingerprint
from ..model.batch import Stage, Trait, Traits, tags
from ..numbers import normalise
from ..tables import Index, Key, Table
from ..values import Item, canonical_item, numbers_in
from .symptoms import UNREADABLE
from .verdict import Deviation, Verdict

_KINDS_OF_FAULT = {Stage.TABLE: "missing-table", Stage.VALUES: "bad-value", Stage.KEYS: ""}


def index_items(table: Table, items: Sequence[Json]) -> dict[Key, Item]:
    """Scanned items by key. Raises ValueError if one is malformed or two share a key."""
    try:
        found = {table.key_of(item): item for item in map(canonical_item, items)}
    except KeyError:
        raise ValueError("an item lacks its key") from None
    if len(found) < len(items):
        raise ValueError("two items share a key")
    return found


def judge_spelling(verdict: Verdict, items: Sequence[Item], canonical: Sequence[Item]) -> None:
    for item, right in zip(items, canonical, strict=True):
        for text in numbers_in(item) if item != right else ():
            if text != normalise(text):
                summary = "A number reads back as it was spelled, or in another form than AWS's."
                verdict.deviate(
                    Deviation(
                        "number.normalise", "not-normalised", summary, {"N": normalise(text)}, {"N": text}, stored=True
                    )
                )
                return


def audit(verdict: Verdict, name: str, observed: Sequence[Json]) -> bool:
    """Add to the verdict how the table's items differ from those expected. True if they do not."""
    if verdict.after is None:
        return False
    contents, outcome = verdict.after[name], verdict.answer.outcome
    if not verdict.batch.reads:
        verdict.check(
            {"success": "write.effect", "refusal": "write.all-or-nothing"}.get(outcome, "write.none-processed")
        )
    try:
        found = index_items(contents.table, observed)
    except ValueError as problem:
        expected, actual = list(contents.items.values()), list(observed)
        rule, symptom, summary, suspects = _if_harmless(verdict) or (
            "write.effect",
            "corrupted",
            f"After the write, a scan gives what no table can hold: {problem}.",
            verdict.traits,
        )
    else:
        judge_spelling(verdict, observed, list(found.values()))
        keys = sorted(key for key in found.keys() | contents.items.keys() if found.get(key) != contents.items.get(key))
        if not keys:
            return True
        expected, actual = ([items[key] for key in keys if key in items] for items in (contents.items, found))
        rule, symptom, summary, suspects = _if_harmless(verdict) or _diagnose(verdict, name, keys, found)
    verdict.deviate(Deviation(rule, symptom, summary, {name: expected}, {name: actual}, suspects, "data", stored=True))
    return False


def _if_harmless(verdict: Verdict) -> tuple[str, str, str, Traits] | None:
    """The diagnosis, if the request should have changed nothing at all."""
    if verdict.batch.reads:
        return "get.items", "changes-the-table", "A read changed a stored item.", frozenset()
    if verdict.answer.outcome == "success":
        return None
    if verdict.answer.outcome == "throttle":
        return "write.none-processed", "written", "A throttled batch changed the table.", frozenset()
    first = next((objection for objection in verdict.batch.objections if objection.certain), None)
    kind = _KINDS_OF_FAULT.get(first.stage, "bad-shape") if first else "valid-request"
    return "write.all-or-nothing", "half-applied", "A refused batch changed the table.", tags(kind)


def _diagnose(verdict: Verdict, name: str, keys: list[Key], found: dict[Key, Item]) -> tuple[str, str, str, Traits]:
    """One symptom for the table, since a mangled key, say, is both a lost item and a stray one."""
    part = verdict.batch.part(name)
    written = {entry.key for entry in part.entries} if part else set[Key]()
    unprocessed = "appsync.unprocessed" if verdict.batch.api == "appsync" else "write.unprocessed"
    suspects = verdict.traits | {Trait("partial-answer", unprocessed) for _ in verdict.unprocessed}
    if any((name, key) in verdict.unprocessed for key in keys):
        return unprocessed, "applied", "A request came back unprocessed, yet was carried out.", frozenset()
    expected = (verdict.after or verdict.before)[name].items
    if any(key in written and (key in found) != (key in expected) for key in keys):
        return "write.effect", "not-applied", "An acknowledged put or delete had no effect.", suspects
    if written.intersection(keys):
        return "write.effect", "altered", "The stored item is not what was written.", suspects
    return "write.effect", "collateral", "An item changed that the batch did not name.", suspects


def unreadable_index(index: Index, problem: str) -> Deviation:
    summary = "After the write, an index cannot be scanned."
    return Deviation("write.index-contents", UNREADABLE, summary, {index.name: "its entries"}, problem)


def audit_index(verdict: Verdict, name: str, index: Index, observed: Sequence[Json]) -> Deviation | None:
    """How the index differs from the table. For a global index, the caller may ask again later."""
    contents = (verdict.after or verdict.before)[name]
    verdict.check("write.index-contents")
    expected = sorted(
        filter(None, (contents.table.entry(index, item) for item in contents.items.values())), key=fingerprint
    )
    try:
        if Counter(fingerprint(canonical_item(item)) for item in observed) == Counter(map(fingerprint, expected)):
            return None
    except ValueError:
        pass
    suspects = tags(
        *(t.tag for t in verdict.traits if t.tag in ("delete", "overwrite", "absent-index-key", "same-when-joined"))
    )
    suspects |= tags("local" if index.local else "global")
    summary = "An index does not match its table."
    actual = sorted(observed, key=fingerprint)
    return Deviation(
        "write.index-contents",
        "out-of-step",
        summary,
        {index.name: expected},
        {index.name: actual},
        suspects,
        stored=True,
    )
