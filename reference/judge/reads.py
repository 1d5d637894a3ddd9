"""Judging the reply to a valid read."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from ..documents import Json, fingerprint, is_array, is_object, member
from ..model.batch import Entry, Part, Trait, tags
from ..projection import project
from ..sizes import item_size
from ..tables import Key
from ..values import Item, canonical_item
from .audit import judge_spelling
from .matching import match
from .symptoms import TOO_LARGE
from .verdict import BARE_EARLIER_VERSION, Deviation, Verdict

_OPTIONS = {
    "ConsistentRead": "consistent-read",
    "AttributesToGet": "attributes-to-get",
    "ProjectionExpression": "projection",
    "ExpressionAttributeNames": "projection",
}


def judge_read(verdict: Verdict) -> bool:
    """Note which keys are unprocessed, and judge the items. False if the reply is not what the keys should give."""
    document, batch = verdict.answer.document, verdict.batch
    verdict.check("get.response", "get.unprocessed-present")
    if not is_object(document):
        return _malformed(verdict, document)
    left = document.get("UnprocessedKeys")
    if not is_object(left):
        summary = "The reply has no UnprocessedKeys object."
        verdict.deviate(
            Deviation("get.unprocessed-present", "absent", summary, {"UnprocessedKeys": {}}, {"UnprocessedKeys": left})
        )
    elif not all([_unprocessed(verdict, label, entry) for label, entry in left.items()]):  # noqa: C419 - judge each
        return False
    if verdict.unprocessed and Trait("two-spellings", "get.duplicate-number") in verdict.traits:
        return False  # one spelling may have been processed and the other not
    if verdict.unprocessed:
        verdict.check("get.unprocessed-shape", "get.progress")
    if not verdict.progressed:
        summary = "A success has processed no key. AWS then answers with a throttling error."
        verdict.deviate(Deviation("get.progress", "no-progress", summary, "a throttling error", document))
        return False
    found = _responses(verdict, document.get("Responses"))
    if found is None:
        return False
    size = sum(item_size(item).least for items in found.values() for item in items)
    if size > batch.limits.response:
        expected = {"bytes of items, at most": batch.limits.response}
        verdict.deviate(
            Deviation(
                "get.response-size", TOO_LARGE, "An answer is over the limit.", expected, {"bytes of items": size}
            )
        )
        verdict.after = None  # further reads of these items would show the same, slowly
    return all([_items(verdict, part, found.get(part.name, [])) for part in batch.parts])  # noqa: C419


def _malformed(verdict: Verdict, actual: Json) -> bool:
    summary = "Responses is not a map from the request's tables to lists of items."
    expected = {"Responses": {part.label: "a list of items" for part in verdict.batch.parts}}
    verdict.deviate(Deviation("get.response", "malformed", summary, expected, actual))
    return False


def _responses(verdict: Verdict, responses: Json) -> dict[str, list[Item]] | None:
    found: dict[str, list[Item]] = {}
    merged = Trait("arn-and-name", "get.arn-and-name") in verdict.traits
    for label, items in responses.items() if is_object(responses) else [("", None)]:
        part = verdict.batch.part(label)
        if not part or not is_array(items):
            _malformed(verdict, {"Responses": responses})
            if part or not label:
                return None
            continue
        if part.name in found and merged:
            summary = "A table named both ways is in Responses twice."
            verdict.deviate(Deviation("get.arn-and-name", "two-entries", summary, [part.label], list(responses)))
        elif label != part.label and not merged:
            summary = "Responses does not spell a table as the request did."
            verdict.deviate(Deviation("get.arn", "other-spelling", summary, part.label, label))
        try:
            found[part.name] = [canonical_item(item) for item in items]
        except ValueError:
            summary = "A returned item is not a map of attribute values."
            verdict.deviate(Deviation("get.items", "misread", summary, "items", items, verdict.traits, "data"))
            return None
        judge_spelling(verdict, items, found[part.name])
    for part in verdict.batch.parts:
        if not found.get(part.name) and verdict.processed(part):
            verdict.check("get.empty-table-listed")
            if part.name not in found and not any(e.key in verdict.before[part.name].items for e in part.entries):
                summary = "A table whose keys all miss is left out of Responses."
                verdict.deviate(Deviation("get.empty-table-listed", "absent", summary, {part.label: []}, responses))
    return found


def _unprocessed(verdict: Verdict, label: str, entry: Json) -> bool:
    def deviate(symptom: str, summary: str, expected: Json, actual: Json) -> None:
        verdict.deviate(Deviation("get.unprocessed-shape", symptom, summary, expected, actual, severity="behaviour"))

    part, keys = verdict.batch.part(label), member(entry, "Keys")
    if keys == []:
        deviate("empty-list", "UnprocessedKeys lists a table without keys, which cannot be resent.", {}, {label: entry})
        return True
    with suppress(ValueError, KeyError):
        if part and is_array(keys):
            requested = {fingerprint(part.table.attributes_of(e.key)): e.key for e in part.entries}
            left = [(part.name, requested[fingerprint(canonical_item(key))]) for key in keys]
            verdict.unprocessed.update(left)
            if len(set(left)) < len(left) and not verdict.batch.objections:
                deviate("repeated", "UnprocessedKeys holds a key twice.", "each key once", keys)
            options = {name: value for name, value in entry.items() if name != "Keys" and value is not None}
            sent = {
                "ConsistentRead": options.get("ConsistentRead") and None
            } | part.options  # an unsent false may be echoed
            if changed := tags(*(tag for name, tag in _OPTIONS.items() if options.get(name) != sent.get(name))):
                summary = "UnprocessedKeys does not repeat its table's options, so a retry reads differently."
                verdict.deviate(
                    Deviation(
                        "get.unprocessed-shape", "not-repeated", summary, part.options, options, changed, "behaviour"
                    )
                )
            return True
    deviate("foreign", "UnprocessedKeys holds what the request did not.", "keys of the request", {label: entry})
    return False


def _items(verdict: Verdict, part: Part, returned: list[Item]) -> bool:
    contents, entries = verdict.before[part.name], verdict.processed(part)
    verdict.check("get.items", "get.consistent-read" if part.consistent else "")

    def select(*items: Item | None) -> list[Item]:
        selected = [project(item, part.paths) for item in items if item is not None]
        return selected if verdict.batch.api == "2012-08-10" else list(filter(None, selected))

    if verdict.batch.api == "2011-12-05" and part.paths:  # an item of which nothing is selected may be {} or left out
        returned = list(filter(None, returned))
    current = select(*(contents.items.get(entry.key) for entry in entries))
    if current == returned:  # spares fingerprinting megabytes
        return True
    expected, actual = Counter(map(fingerprint, current)), Counter(map(fingerprint, returned))
    if expected == actual:
        return True
    stale = None if part.consistent else _stale_keys(entries, actual, lambda key: map(select, contents.versions(key)))
    surplus, lacking = actual - expected, expected - actual
    deferred = select(*(contents.items.get(entry.key) for entry in verdict.left(part)))
    changed = [entry.key for entry in entries if contents.previous(entry.key) != contents.items.get(entry.key)]
    previous = select(*map(contents.previous, changed))
    may_be_stale = part.consistent or stale is not None
    earlier = bool(surplus) and may_be_stale and not part.paths and surplus.keys() <= set(map(fingerprint, previous))
    bare = any(len(item) == len(part.table.key) and fingerprint(item) in surplus for item in previous)
    if surplus and not lacking and surplus.keys() <= set(map(fingerprint, deferred)):
        rule, symptom, summary = "get.unprocessed-shape", "also-returned", "An item is both returned and unprocessed."
    elif earlier and not bare:
        rule, symptom, summary = "get.consistent-read", "stale", "A read returned an earlier version."
    elif not surplus:
        rule, symptom, summary = "get.items", "not-returned", "A stored item is neither returned nor unprocessed."
    elif not lacking:
        rule, symptom, summary = "get.items", "surplus", "The answer has an item too many."
    else:
        rule, symptom, summary = "get.items", "misread", "A returned item is not what is stored, as selected."
    suspects = verdict.traits | {Trait("partial-answer", "get.unprocessed-shape") for _ in verdict.unprocessed}
    if earlier and symptom == "misread":
        suspects |= {BARE_EARLIER_VERSION}
    right, wrong = ({part.label: sorted(items, key=fingerprint)} for items in (current, returned))
    deviation = Deviation(
        rule, symptom, summary, right, wrong, suspects if rule == "get.items" else frozenset(), "data"
    )
    if stale is None:
        verdict.deviate(deviation)
    elif stale:
        verdict.lag(deviation, part.name, stale)
    return stale is not None


def _stale_keys(
    entries: list[Entry], returned: Counter[str], versions_of: Callable[[Key], Iterable[list[Item]]]
) -> list[Key] | None:
    """The keys that were surely answered from the past. None if no mix of versions gives these items."""
    if returned.total() > len(entries):
        return None
    versions = [[fingerprint(found[0]) if found else None for found in versions_of(entry.key)] for entry in entries]
    candidates = {found: [n for n, lawful in enumerate(versions) if found in lawful] for found in returned}
    if len(match([candidates[found] for found in returned.elements()])) < returned.total():
        return None
    missed = [n for n, (current, *_) in enumerate(versions) if current and current not in returned]
    outdated = [keys[0] for found, keys in candidates.items() if len(keys) == 1 and found != versions[keys[0]][0]]
    return [entries[n].key for n in missed + outdated]
