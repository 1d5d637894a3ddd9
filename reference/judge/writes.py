"""Judging the reply to a valid write. What was really stored is the audit's business."""

from contextlib import suppress

from ..documents import Json, is_array, is_object, member
from ..model.batch import Entry, Part
from ..values import canonical_item
from .verdict import Deviation, Verdict, write_request

_MEMBERS = {"UnprocessedItems", "ConsumedCapacity", "ItemCollectionMetrics"}


def judge_write(verdict: Verdict) -> bool:
    """Note which requests are unprocessed. False if the reply does not tell."""
    document = verdict.answer.document
    verdict.check("write.response")
    left = member(document, "UnprocessedItems")
    if not is_object(left):
        symptom = "no-unprocessed-items" if is_object(document) and left is None else "malformed"
        summary = "The reply is not an object with UnprocessedItems."
        verdict.deviate(Deviation("write.response", symptom, summary, {"UnprocessedItems": {}}, document))
        return symptom != "malformed"
    if extra := {name: value for name, value in document.items() if name not in _MEMBERS and value is not None}:
        verdict.deviate(
            Deviation("write.response", "extra-member", "The reply has a member that AWS's lacks.", {}, extra)
        )
    understood = [_unprocessed(verdict, label, requests) for label, requests in left.items()]
    if verdict.unprocessed:
        verdict.check("write.unprocessed", "write.none-processed")
    if not verdict.progressed:
        summary = "A success hands back every request. With nothing processed, AWS answers with a throttling error."
        verdict.deviate(Deviation("write.none-processed", "no-progress", summary, "a throttling error", document))
    return all(understood)


def _unprocessed(verdict: Verdict, label: str, requests: Json) -> bool:
    def deviate(symptom: str, summary: str, expected: Json, actual: Json) -> None:
        severity = "behaviour" if symptom == "empty-list" else None
        verdict.deviate(Deviation("write.unprocessed", symptom, summary, expected, actual, severity=severity))

    part = verdict.batch.part(label)
    if requests == []:
        deviate(
            "empty-list", "UnprocessedItems lists a table without requests, which cannot be resent.", {}, {label: []}
        )
        return True
    entries = [_identify(part, request) for request in requests] if part and is_array(requests) else [None]
    if not part or None in entries:
        deviate("foreign", "UnprocessedItems holds what the batch did not.", "requests of the batch", {label: requests})
        return False
    for entry, request in zip(filter(None, entries), requests, strict=True):
        if (part.name, entry.key) in verdict.unprocessed:
            deviate("repeated", "UnprocessedItems holds a request twice.", [write_request(entry)], [request, request])
        verdict.unprocessed.add((part.name, entry.key))
        item = member(request, "PutRequest", "Item")
        if (item and canonical_item(item)) != entry.item:
            deviate("altered", "An unprocessed request differs from the one sent.", write_request(entry), request)
    return True


def _identify(part: Part, request: Json) -> Entry | None:
    item, key = member(request, "PutRequest", "Item"), member(request, "DeleteRequest", "Key")
    with suppress(ValueError, KeyError):
        if (item is None) != (key is None) and (item or len(canonical_item(key)) == len(part.table.key)):
            found = part.table.key_of(canonical_item(item or key))
            return next((entry for entry in part.entries if entry.key == found), None)
    return None
