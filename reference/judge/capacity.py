"""Judging consumed capacity."""

from collections.abc import Iterable, Iterator

from ..actions import Action, Effect, Get, TableRef, perform
from ..apis import KB
from ..assertions import AnyOf, Between, Has, Some
from ..deviations import Deviation, Symptom
from ..documents import Json, Object, is_array, is_object, member
from ..items.capacity import READ_UNIT, Units, add, cost, index_cost
from ..items.sizes import item_size
from ..model import traits
from ..model.traits import Trait
from ..model.value_traits import size_traits
from ..operations.operation import Result
from ..rules import holds
from ..tables import INDEX_KINDS
from .verdict import Verdict

_PATH = ("ConsumedCapacity",)
_UNITS = {"CapacityUnits": Some("number")}


def judge_capacity(verdict: Verdict, entries: Json) -> None:
    exam, deviations = verdict.exam, verdict.deviations
    rule, mode, reads = exam.operation.subjects.capacity, exam.call.capacity, exam.operation.read_only
    deviations.check(rule)

    def as_sent(listed: Json) -> Json:
        return listed if exam.operation.divisible or not listed else listed[0]

    if mode == "NONE":
        deviations.expect(Has(_PATH, None), rule)
        if entries is not None:
            deviations.add(
                Deviation(rule, Symptom.UNASKED, "ConsumedCapacity is returned unasked.", None, as_sent(entries))
            )
        return
    if verdict.actions(Result.SKIPPED) and exam.api == "2012-08-10" and not reads:
        return  # what such a write reports is open
    listed = entries if is_array(entries) else []
    found = {table.name: entry for entry in listed if (table := exam.table(str(member(entry, "TableName"))))}
    due = [table for table in exam.tables if verdict.actions(Result.DONE, table)]
    named = [_UNITS | {"TableName": AnyOf([table.name, table.label])} for table in due]
    deviations.expect(Has(_PATH, as_sent(named), "finished"), rule)
    if len(found) < len(listed) or not all(_is_number(member(found.get(t.name), "CapacityUnits")) for t in due):
        symptom = Symptom.WRONG_TABLES if entries else Symptom.ABSENT
        summary = "Capacity is not reported once for each table." if entries else "Capacity is not reported."
        expected = [{"TableName": table.label, "CapacityUnits": "a number"} for table in due]
        deviations.add(Deviation(rule, symptom, summary, as_sent(expected), as_sent(entries)))
        return
    for table in due:
        entry, detailed = found[table.name], mode == "INDEXES"
        members = {name for name, value in entry.items() if value is not None} - {"TableName", "CapacityUnits"}
        shares, path = {"Table", *(() if reads else INDEX_KINDS)} if detailed else set[str](), _path(verdict, table)
        only = dict.fromkeys(["TableName", "CapacityUnits", *sorted(shares)], Some("value")) | {"*": None}
        deviations.expect(Has(path, only, "finished"), f"{rule}/extra-member")
        deviations.expect(Has(path, {"Table": _UNITS}, "finished"), f"{rule}/no-table-share")
        if members - shares:
            expected = {name: value for name, value in entry.items() if name in only}
            summary = f"A capacity entry has a member that {mode} does not give."
            deviations.add(Deviation(rule, Symptom.EXTRA_MEMBER, summary, expected, entry))
        if detailed and not _is_number(member(entry, "Table", "CapacityUnits")):
            summary, detailed = "Under INDEXES, a capacity entry lacks the table's own share.", False
            expected = entry | {"Table": {"CapacityUnits": "a number"}}
            deviations.add(Deviation(rule, Symptom.NO_TABLE_SHARE, summary, expected, entry))
        if not reads:
            _judge_write_units(verdict, table, entry, detailed)
        elif not exam.objections:
            _judge_read_units(verdict, table, entry, detailed)


def _path(verdict: Verdict, table: TableRef) -> tuple[str, ...]:
    return (*_PATH, table.label) if verdict.exam.operation.divisible else _PATH


def _is_number(value: Json) -> bool:
    return type(value) in (int, float)


def _within(value: Json, units: Units) -> bool:
    return _is_number(value) and units.least <= value <= units.most


def _pattern(units: Units) -> Object:
    return {"CapacityUnits": units.least if units.least == units.most else Between(units.least, units.most)}


def _show(pattern: Json) -> Json:
    if is_object(pattern):
        return {name: _show(value) for name, value in pattern.items()}
    return str(Units(least=pattern.least, most=pattern.most)) if isinstance(pattern, Between) else pattern


def _effects(verdict: Verdict, actions: Iterable[Action]) -> list[Effect]:
    return [perform(action, verdict.before[action.table.name].items.get(action.key)) for action in actions]


def _judge_units(
    verdict: Verdict, table: TableRef, rule: str, right: bool, expected: Object, entry: Object, own: Iterable[Trait]
) -> None:
    several = (traits.SEVERAL_ITEMS.tag, traits.SEVERAL_TABLES.tag)
    suspects = frozenset([*own, *(Trait(trait.tag) for trait in verdict.traits if trait.tag in several)])
    if not all(holds(trait.rule, verdict.exam.api) for trait in suspects if trait.rule):
        return  # what this costs in this API is not on record
    verdict.deviations.check(rule, *(trait.rule for trait in suspects if "capacity" in trait.rule))
    verdict.deviations.expect(Has(_path(verdict, table), expected, "finished"), rule)
    if not right:
        summary = "The consumed capacity is wrong."
        actual = {name: value for name, value in entry.items() if name != "TableName"}
        verdict.deviations.add(
            Deviation(rule, Symptom.MISCOUNTED, summary, _show(expected), actual, suspects, "metadata")
        )


def _judge_write_units(verdict: Verdict, table: TableRef, entry: Object, detailed: bool) -> None:
    definition, effects = table.definition, _effects(verdict, verdict.actions(Result.DONE, table))
    own = add(map(cost, effects))
    shares = {i: add(index_cost(definition, i, one.before, one.after) for one in effects) for i in definition.indexes}
    whole = add([own, *shares.values()])
    right, expected = _within(entry["CapacityUnits"], whole), _pattern(whole)
    if detailed:
        right &= _within(entry["Table"]["CapacityUnits"], own)
        expected["Table"] = _pattern(own)
        for index, units in shares.items():
            share = member(entry, index.kind, index.name)
            right &= _within(member(share, "CapacityUnits"), units) if units.most else share is None
            if units.most:
                expected.setdefault(index.kind, {})[index.name] = _pattern(units)
    suspects = [trait for effect in _effects(verdict, verdict.exam.on(table)) for trait in _write_traits(effect)]
    suspects += [traits.PARTLY_UNPROCESSED] if verdict.actions(Result.SKIPPED) else []
    _judge_units(verdict, table, "capacity.put", right, expected, entry, suspects)


def _write_traits(effect: Effect) -> Iterator[Trait]:
    table = effect.action.table.definition
    if effect.after is None:
        yield traits.DELETE.under("capacity.delete")
    elif effect.before:
        yield traits.OVERWRITE.under("capacity.replace")
    yield from _size_traits(effect)
    for index in table.indexes:
        yield Trait("indexed-table")
        old, new = table.entry(index, effect.before), table.entry(index, effect.after)
        if old or new:
            yield traits.INDEX_ENTRY
        if old and new:
            yield traits.INDEX_ENTRY_REPLACED
        if old and old == new:
            yield traits.INDEX_ENTRY_UNCHANGED


def _size_traits(effect: Effect) -> Iterator[Trait]:
    for item in filter(None, (effect.before, effect.after)):
        if item_size(item).bytes > KB // 2:
            yield traits.SIZEABLE_ITEM
            yield from size_traits(item)


def _judge_read_units(verdict: Verdict, table: TableRef, entry: Object, detailed: bool) -> None:
    contents, first = verdict.before[table.name], verdict.exam.on(table)[0]
    assert isinstance(first, Get)
    units = (READ_UNIT, KB) if verdict.exam.api == "2011-12-05" else (READ_UNIT,)  # it was 1 KB until May 2013
    left = _effects(verdict, verdict.actions(Result.SKIPPED, table))
    least = len(left) * cost(perform(first, None)).most
    surcharge = Units(most=max([least, *(cost(effect, units[-1]).most for effect in left)]))

    def price(stale: bool) -> Units:
        costs = [surcharge]
        for get in verdict.actions(Result.DONE, table):
            versions = contents.versions(get.key) if stale else [contents.items.get(get.key)]
            choices = [cost(Effect(get, item), unit) for item in versions for unit in units]
            costs.append(Units(least=min(c.least for c in choices), most=max(c.most for c in choices)))
        return add(costs)

    reported = [entry["CapacityUnits"], *([entry["Table"]["CapacityUnits"]] if detailed else [])]
    whole = price(stale=False)
    if not first.options.consistent and not all(_within(value, whole) for value in reported):
        whole = price(stale=True)
    right = all(_within(value, whole) for value in reported)
    expected = _pattern(whole) | ({"Table": _pattern(whole)} if detailed else {})
    part = AnyOf([{"CapacityUnits": Between(0, whole.most)}, None])
    verdict.deviations.expect(Has(_path(verdict, table), part, "unfinished"), "get.capacity")
    _judge_units(verdict, table, "get.capacity", right, expected, entry, _read_traits(verdict, first, bool(left)))


def _read_traits(verdict: Verdict, first: Get, partly: bool) -> Iterator[Trait]:
    if not first.options.consistent:
        yield traits.EVENTUAL
    if first.options.paths:
        yield traits.PROJECTION.under("get.capacity-projection")
    if partly:
        yield traits.PARTLY_UNPROCESSED.under("get.capacity-unprocessed")
    for get in verdict.exam.on(first.table):
        item = verdict.before[first.table.name].items.get(get.key)
        yield from _size_traits(Effect(get, item)) if item else [traits.ABSENT_ITEM.under("get.capacity-missing")]
