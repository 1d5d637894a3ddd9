"""Judging consumed capacity."""

from collections.abc import Iterator

from ..apis import KB
from ..capacity import READ_UNIT, Units, add, index_cost, read_cost, write_cost
from ..documents import Json, Object, is_array, member
from ..model.batch import Part, Trait
from ..model.value_traits import size_traits
from ..rules import holds
from ..sizes import item_size
from ..tables import INDEX_KINDS
from .verdict import Deviation, Verdict


def judge_capacity(verdict: Verdict) -> None:
    batch, entries = verdict.batch, verdict.answer.document.get("ConsumedCapacity")
    rule = "get.capacity-shape" if batch.reads else "capacity.shape"
    verdict.check(rule)
    if batch.capacity != "NONE" and verdict.unprocessed and batch.api == "2012-08-10" and not batch.reads:
        return
    if batch.capacity == "NONE":
        if entries is not None:
            verdict.deviate(Deviation(rule, "unasked", "ConsumedCapacity is returned unasked.", None, entries))
        return
    labels = [member(entry, "TableName") for entry in entries] if is_array(entries) else []
    parts = [batch.part(label) if isinstance(label, str) else None for label in labels]
    found = {part.name: entry for part, entry in zip(parts, entries, strict=True) if part} if parts else {}
    due = [part for part in batch.parts if verdict.processed(part)]
    if len(found) < len(parts) or any(not _is_number(member(found.get(part.name), "CapacityUnits")) for part in due):
        symptom, summary = (
            ("wrong-tables", "Capacity is not reported once for each table.")
            if entries
            else ("absent", "Capacity is not reported.")
        )
        expected = [{"TableName": part.label, "CapacityUnits": "a number"} for part in due]
        verdict.deviate(Deviation(rule, symptom, summary, expected, entries))
        return
    for part in due:
        members = {name for name, value in found[part.name].items() if value is not None} - {
            "TableName",
            "CapacityUnits",
        }
        detailed = batch.capacity == "INDEXES"
        if members - ({"Table", *(() if batch.reads else INDEX_KINDS)} if detailed else set()):
            summary = f"A capacity entry has a member that {batch.capacity} does not give."
            verdict.deviate(
                Deviation(rule, "extra-member", summary, "no " + ", ".join(sorted(members)), found[part.name])
            )
        if detailed and not _is_number(member(found[part.name], "Table", "CapacityUnits")):
            summary = "Under INDEXES, a capacity entry lacks the table's own share."
            verdict.deviate(
                Deviation(rule, "no-table-share", summary, {"Table": {"CapacityUnits": "a number"}}, found[part.name])
            )
            detailed = False
        if batch.reads and not batch.objections:
            _judge_read_units(verdict, part, found[part.name], detailed)
        elif not batch.reads:
            _judge_write_units(verdict, part, found[part.name], detailed)


def _is_number(value: Json) -> bool:
    return type(value) in (int, float)


def _within(value: Json, units: Units) -> bool:
    return _is_number(value) and units.least <= value <= units.most


def _miscounted(verdict: Verdict, right: bool, expected: Object, entry: Object, traits: set[Trait]) -> None:
    rule, symptom = ("get.capacity", "read-miscounted") if verdict.batch.reads else ("capacity.put", "miscounted")
    suspects = frozenset(traits)
    if not all(holds(trait.rule, verdict.batch.api) for trait in suspects if trait.rule):
        return  # what this costs in this API is not on record
    verdict.check(rule, *(trait.rule for trait in suspects if "capacity" in trait.rule))
    if not right:
        actual = {name: value for name, value in entry.items() if name != "TableName"}
        verdict.deviate(
            Deviation(rule, symptom, "The consumed capacity is wrong.", expected, actual, suspects, "metadata")
        )


def _show(units: Units) -> Json:
    return units.least if units.least == units.most else str(units)


def _judge_write_units(verdict: Verdict, part: Part, entry: Object, detailed: bool) -> None:
    stored = verdict.before[part.name].items
    changes = [(stored.get(write.key), write.item) for write in verdict.processed(part)]
    own = add(write_cost(old, new) for old, new in changes)
    arms = {index: add(index_cost(part.table, index, old, new) for old, new in changes) for index in part.table.indexes}
    whole = add([own, *arms.values()])
    right = _within(entry["CapacityUnits"], whole)
    expected: Object = {"CapacityUnits": _show(whole)}
    if detailed:
        right &= _within(entry["Table"]["CapacityUnits"], own)
        expected["Table"] = {"CapacityUnits": _show(own)}
        for index, units in arms.items():
            share = member(entry, index.kind, index.name)
            right &= _within(member(share, "CapacityUnits"), units) if units.most else share is None
            if units.most:
                expected.setdefault(index.kind, {})[index.name] = {"CapacityUnits": _show(units)}
    _miscounted(verdict, right, expected, entry, set(_write_traits(verdict, part)))


def _write_traits(verdict: Verdict, part: Part) -> Iterator[Trait]:
    yield from (Trait(trait.tag) for trait in verdict.traits if trait.tag in ("several-items", "several-tables"))
    if verdict.unprocessed:
        yield Trait("partly-unprocessed")
    for write in part.entries:
        old, new = verdict.before[part.name].items.get(write.key), write.item
        if new is None:
            yield Trait("delete", "capacity.delete")
        elif old:
            yield Trait("overwrite", "capacity.replace")
        for item in filter(None, (old, new)):
            if item_size(item).bytes > KB // 2:
                yield Trait("sizeable-item")
                yield from size_traits(item)
        for index in part.table.indexes:
            yield Trait("indexed-table")
            if entries := list(filter(None, (part.table.entry(index, item) for item in (old, new)))):
                yield Trait("index-entry", "capacity.index")
                if len(entries) == 2:
                    yield Trait("index-entry-replaced", "capacity.index-change")


def _judge_read_units(verdict: Verdict, part: Part, entry: Object, detailed: bool) -> None:
    contents, left = verdict.before[part.name], verdict.left(part)
    units = (READ_UNIT, KB) if verdict.batch.api == "2011-12-05" else (READ_UNIT,)  # it was 1 KB until May 2013
    deferred = [read_cost(contents.items.get(key.key), part.consistent, units[-1]).most for key in left]
    surcharge = Units(most=max([len(left) * read_cost(None, part.consistent).most, *deferred]))

    def cost(stale: bool) -> Units:
        costs: list[Units] = [surcharge]
        for key in verdict.processed(part):
            versions = contents.versions(key.key) if stale else [contents.items.get(key.key)]
            choices = [read_cost(item, part.consistent, unit) for item in versions for unit in units]
            costs.append(Units(least=min(c.least for c in choices), most=max(c.most for c in choices)))
        return add(costs)

    reported = [entry["CapacityUnits"], *([entry["Table"]["CapacityUnits"]] if detailed else [])]
    whole = cost(stale=False)
    if not part.consistent and not all(_within(value, whole) for value in reported):
        whole = cost(stale=True)
    expected: Object = {"CapacityUnits": _show(whole)} | (
        {"Table": {"CapacityUnits": _show(whole)}} if detailed else {}
    )
    _miscounted(
        verdict, all(_within(value, whole) for value in reported), expected, entry, set(_read_traits(verdict, part))
    )


def _read_traits(verdict: Verdict, part: Part) -> Iterator[Trait]:
    yield from (Trait(trait.tag) for trait in verdict.traits if trait.tag in ("several-items", "several-tables"))
    if not part.consistent:
        yield Trait("eventual")
    if part.paths:
        yield Trait("projection", "get.capacity-projection")
    if verdict.left(part):
        yield Trait("partly-unprocessed", "get.capacity-unprocessed")
    for key in part.entries:
        item = verdict.before[part.name].items.get(key.key)
        if item is None:
            yield Trait("absent-item", "get.capacity-missing")
        elif item_size(item).bytes > KB // 2:
            yield Trait("sizeable-item")
            yield from size_traits(item)
