"""Judging item collection metrics."""

from contextlib import suppress

from ..documents import Json, fingerprint, is_array, is_object, member
from ..model.batch import Part
from ..values import canonical_item
from .verdict import Deviation, Verdict


def judge_metrics(verdict: Verdict) -> None:
    batch, metrics = verdict.batch, verdict.answer.document.get("ItemCollectionMetrics")
    if batch.reads:
        return
    if batch.options.get("ReturnItemCollectionMetrics") != "SIZE":
        verdict.check("metrics.none")
        if metrics is not None:
            verdict.deviate(
                Deviation("metrics.none", "unasked", "ItemCollectionMetrics is returned unasked.", None, metrics)
            )
    elif not verdict.unprocessed:
        for part in batch.parts:
            if part.table.has_local_index:
                _judge_collections(verdict, part, member(metrics, part.label) or member(metrics, part.name))


def _judge_collections(verdict: Verdict, part: Part, collections: Json) -> None:
    name, kind = part.table.key[0]
    stored = verdict.before[part.name].items
    allowed = {fingerprint({name: {kind: entry.key[0]}}): {name: {kind: entry.key[0]}} for entry in part.entries}
    due = {fingerprint({name: {kind: e.key[0]}}) for e in part.entries if e.item is not None or e.key in stored}
    with suppress(ValueError):
        listed = collections if is_array(collections) else []
        found = [fingerprint(canonical_item(member(entry, "ItemCollectionKey"))) for entry in listed]
        sized = all(is_object(entry) and entry.get("SizeEstimateRangeGB") == [0, 1] for entry in listed)
        if sized and len(set(found)) == len(found) and due <= set(found) <= allowed.keys():
            return
    symptom, summary = (
        ("wrong", "The item collections are wrong.") if collections else ("absent", "No item collection is reported.")
    )
    expected = [{"ItemCollectionKey": allowed[key], "SizeEstimateRangeGB": [0.0, 1.0]} for key in sorted(due)]
    verdict.deviate(Deviation("metrics.size", symptom, summary, expected, collections))
