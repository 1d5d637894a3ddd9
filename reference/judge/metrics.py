"""Judging item collection metrics."""

from contextlib import suppress

from ..actions import Delete, Put, TableRef, Update
from ..assertions import AnyOf, Has
from ..deviations import Symptom
from ..documents import Json, fingerprint, is_array, is_object, member
from ..items.values import canonical_item
from ..operations.operation import Result
from .verdict import Verdict


def judge_metrics(verdict: Verdict, metrics: Json) -> None:
    exam, deviations = verdict.exam, verdict.deviations
    if exam.read_only:
        return
    tables = [table for table in exam.tables if table.definition.has_local_index]
    if not exam.call.asks_for_metrics:
        deviations.check("metrics.none")
        deviations.expect(Has(("ItemCollectionMetrics",), None), "metrics.none/unasked")
        if metrics is not None:
            summary = "ItemCollectionMetrics is returned unasked."
            deviations.note("metrics.none", Symptom.UNASKED, summary, None, metrics)
    elif not tables and exam.operation.collects_by_action:
        deviations.check("metrics.size")
        deviations.expect(Has(("ItemCollectionMetrics",), AnyOf([{"*": None}, None])), "metrics.size/unasked")
        if metrics not in (None, {}):
            summary = "ItemCollectionMetrics is returned for tables without a local index."
            deviations.note("metrics.size", Symptom.UNASKED, summary, None, metrics)
    elif not (verdict.actions(Result.SKIPPED) or exam.replays or exam.may_be_a_replay):
        for table in tables:
            _judge_collections(verdict, table, member(metrics, table.label) or member(metrics, table.name))


def _judge_collections(verdict: Verdict, table: TableRef, collections: Json) -> None:
    (name, kind), stored, actions = table.definition.key[0], verdict.before[table.name].items, verdict.exam.on(table)
    allowed = {fingerprint(key): key for key in ({name: {kind: action.key[0]}} for action in actions)}
    writes = (a for a in actions if isinstance(a, Put | Update) or (isinstance(a, Delete) and a.key in stored))
    due = {fingerprint({name: {kind: one.key[0]}}) for one in writes}
    entries = {key: {"ItemCollectionKey": allowed[key], "SizeEstimateRangeGB": [0.0, 1.0]} for key in sorted(allowed)}
    pattern = [entry if key in due else AnyOf([entry, None]) for key, entry in entries.items()]
    path = ("ItemCollectionMetrics", table.label)
    verdict.deviations.check("metrics.size")
    verdict.deviations.expect(Has(path, pattern if due else AnyOf([pattern, None]), "finished"), "metrics.size")
    with suppress(ValueError):
        listed = collections if is_array(collections) else []
        found = [fingerprint(canonical_item(member(entry, "ItemCollectionKey"))) for entry in listed]
        sized = all(is_object(entry) and entry.get("SizeEstimateRangeGB") == [0, 1] for entry in listed)
        is_once_each = len(set(found)) == len(found) or verdict.exam.operation.collects_by_action
        if sized and is_once_each and due <= set(found) <= allowed.keys():
            return
    symptom = Symptom.WRONG if collections else Symptom.ABSENT
    summary = "The item collections are wrong." if collections else "No item collection is reported."
    expected = [entries[key] for key in sorted(due)]
    verdict.deviations.note("metrics.size", symptom, summary, expected, collections)
