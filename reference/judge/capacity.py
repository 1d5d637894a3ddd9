"""Judging consumed capacity."""

from ..actions import Effect, Get, TableRef
from ..apis import KB
from ..assertions import AnyOf, Between, Has, Some
from ..deviations import Symptom
from ..documents import Json, Object, is_array, is_object, member
from ..items.capacity import READ_UNIT, Units, add, index_cost, write_cost
from ..model import traits
from ..model.traits import Trait
from ..model.traits.effects import read_price_traits, write_price_traits
from ..operations.metering import price, replayed_effects
from ..operations.operation import Result
from ..rules import holds
from ..tables import INDEX_KINDS
from .verdict import Verdict

_PATH = ("ConsumedCapacity",)
_UNITS = {"CapacityUnits": Some("number")}


def judge_capacity(verdict: Verdict, entries: Json) -> None:
    exam, operation, deviations = verdict.exam, verdict.exam.operation, verdict.deviations
    rule, mode, skipped = operation.subjects.capacity, exam.call.capacity, verdict.actions(Result.SKIPPED)
    deviations.check(rule)
    done = [*verdict.actions(Result.DONE), *(exam.actions if exam.replays else ())]
    if mode == "NONE" or not done:
        deviations.expect(Has(_PATH, None), f"{rule}/unasked")
        if entries is not None and (mode == "NONE" or not skipped):
            summary = "ConsumedCapacity is returned unasked, or although nothing succeeded."
            deviations.note(rule, Symptom.UNASKED, summary, None, operation.as_sent(entries))
        return
    if exam.may_be_a_replay or (skipped and exam.api == "2012-08-10" and not operation.read_only):
        return  # what such a write reports is open
    unpriced = {one.table.name for one in done if operation.has_open_price(one, verdict.before.item(one.place))}
    if priced := {action.table.name for action in done} - unpriced:
        _judge_entries(verdict, entries, priced, unpriced)


def _judge_entries(verdict: Verdict, entries: Json, priced: set[str], unpriced: set[str]) -> None:
    """Each priced table must have one. A table whose price is open may."""
    exam, rule, as_sent = verdict.exam, verdict.exam.operation.subjects.capacity, verdict.exam.operation.as_sent
    listed = entries if is_array(entries) else []
    found = {table.name: entry for entry in listed if (table := exam.table(str(member(entry, "TableName"))))}
    tables = {table.name: table for table in exam.tables}
    due = [table for name, table in tables.items() if name in priced]
    named = {name: _UNITS | {"TableName": AnyOf([name, table.label])} for name, table in tables.items()}
    patterns = [*(named[table.name] for table in due), *(AnyOf([named[name], None]) for name in sorted(unpriced))]
    verdict.deviations.expect(Has(_PATH, as_sent(patterns), "finished"), rule)
    # It may also list a table whose work it has handed back.
    has_surplus = len(found) < len(listed) or (not exam.operation.unprocessed and found.keys() - priced - unpriced)
    if has_surplus or not all(_is_number(member(found.get(table.name), "CapacityUnits")) for table in due):
        symptom = Symptom.WRONG_TABLES if entries else Symptom.ABSENT
        summary = "Capacity is not reported once for each table." if entries else "Capacity is not reported."
        expected = [{"TableName": table.label, "CapacityUnits": "a number"} for table in due]
        verdict.deviations.note(rule, symptom, summary, as_sent(expected), as_sent(entries))
        return
    for table in due:
        _judge_entry(verdict, table, found[table.name])


def _judge_entry(verdict: Verdict, table: TableRef, entry: Object) -> None:
    exam, operation, deviations = verdict.exam, verdict.exam.operation, verdict.deviations
    rule, path, detailed = operation.subjects.capacity, operation.capacity_at(table), exam.call.capacity == "INDEXES"
    reads = exam.read_only or all(isinstance(action, Get) for action in exam.actions)
    shares = ["Table", *(() if reads else INDEX_KINDS)] if detailed else []
    names = ["TableName", "CapacityUnits", *sorted([*shares, *operation.in_units(exam, None)])]
    only = dict.fromkeys(names, Some("value")) | {"*": None}
    deviations.expect(Has(path, only, "finished"), f"{rule}/extra-member")
    deviations.expect(Has(path, {"Table": _UNITS}, "finished"), f"{rule}/no-table-share")
    if any(name not in names and value is not None for name, value in entry.items()):
        expected = {name: value for name, value in entry.items() if name in only}
        summary = f"A capacity entry has a member that {exam.call.capacity} does not give."
        deviations.note(rule, Symptom.EXTRA_MEMBER, summary, expected, entry)
    if detailed and not _is_number(member(entry, "Table", "CapacityUnits")):
        summary, detailed = "Under INDEXES, a capacity entry lacks the table's own share.", False
        deviations.note(rule, Symptom.NO_TABLE_SHARE, summary, entry | {"Table": {"CapacityUnits": "a number"}}, entry)
    if operation.has_exact_price(exam):
        (_judge_read_units if reads else _judge_write_units)(verdict, table, entry, detailed)


def _is_number(value: Json) -> bool:
    return type(value) in (int, float)


def _fits(pattern: Json, found: Json) -> bool:
    if is_object(pattern):
        return all(_fits(own, member(found, name)) for name, own in pattern.items())
    if isinstance(pattern, Between):
        return _is_number(found) and pattern.least <= found <= pattern.most
    return found is None if pattern is None else _is_number(found) and found == pattern


def _pattern(verdict: Verdict, units: Units) -> Object:
    amount = units.least if units.least == units.most else Between(units.least, units.most)
    return verdict.exam.operation.in_units(verdict.exam, amount)


def _show(pattern: Json) -> Json:
    if is_object(pattern):
        return {name: _show(value) for name, value in pattern.items()}
    return str(Units(least=pattern.least, most=pattern.most)) if isinstance(pattern, Between) else pattern


def _judge_units(verdict: Verdict, table: TableRef, rule: str, right: Object, entry: Object, own: list[Trait]) -> None:
    exam, several = verdict.exam, (traits.SEVERAL_ITEMS.tag, traits.SEVERAL_TABLES.tag)
    suspects = frozenset([*own, *(Trait(trait.tag) for trait in verdict.traits if trait.tag in several)])
    if not all(holds(trait.rule, exam.api) for trait in suspects if trait.rule):
        return  # what this costs in this API is not on record
    verdict.deviations.check(rule, *(trait.rule for trait in suspects if "capacity" in trait.rule))
    verdict.deviations.expect(Has(exam.operation.capacity_at(table), right, "finished"), f"{rule}/miscounted")
    if not _fits(right, entry):
        summary = "The consumed capacity is wrong."
        actual = {name: value for name, value in entry.items() if name != "TableName"}
        verdict.deviations.note(rule, Symptom.MISCOUNTED, summary, _show(right), actual, suspects, "metadata")


def _judge_write_units(verdict: Verdict, table: TableRef, entry: Object, detailed: bool) -> None:
    exam, definition = verdict.exam, table.definition
    effects = list(map(exam.effect_of, verdict.actions(Result.DONE, table)))
    if exam.replays:
        effects = [effect for effect in replayed_effects(exam) if effect.action.table.name == table.name]
        if definition.indexes or any(exam.state.item(one.action.place) != one.after for one in effects):
            return
    own = add(price(exam, effect) for effect in effects)
    shares = {i: add(index_cost(definition, i, one.before, one.after) for one in effects) for i in definition.indexes}
    failures = (_price_of_failure(exam.effect_of(action)) for action in verdict.actions(Result.FAILED, table))
    expected = _pattern(verdict, add([own, *shares.values(), *failures]))
    if detailed:
        expected["Table"] = _pattern(verdict, own)
        for kind in {index.kind for index in shares}:
            of_kind = (index for index in shares if index.kind == kind)
            listed = {one.name: _pattern(verdict, shares[one]) if shares[one].most else None for one in of_kind}
            if any(listed.values()) or entry.get(kind):
                expected[kind] = listed
    suspects = [trait for action in exam.on(table) for trait in write_price_traits(exam.effect_of(action))]
    if exam.replays:
        suspects = [traits.REPLAY.under("transact.capacity-replay")]
    if verdict.actions(Result.SKIPPED):
        suspects.append(traits.PARTLY_UNPROCESSED)
    _judge_units(verdict, table, "capacity.put", expected, entry, suspects)


def _price_of_failure(effect: Effect) -> Units:
    """Whether an INSERT is charged for the stored item or for its own is open."""
    stored = write_cost(effect.before, None)
    return stored._replace(most=write_cost(effect.before, effect.action.canonical).most)


def _judge_read_units(verdict: Verdict, table: TableRef, entry: Object, detailed: bool) -> None:
    exam, contents = verdict.exam, verdict.before[table.name]
    gets = [get for get in verdict.actions(Result.DONE, table) if isinstance(get, Get)]
    units = (READ_UNIT, KB) if exam.api == "2011-12-05" else (READ_UNIT,)  # it was 1 KB until May 2013
    left = list(map(exam.effect_of, verdict.actions(Result.SKIPPED, table)))
    least = len(left) * price(exam, Effect(gets[0])).most
    surcharge = Units(most=max([least, *(price(exam, effect, units[-1]).most for effect in left)]))

    def pattern(stale: bool) -> tuple[Units, Object]:
        costs = [surcharge]
        for get in gets:
            versions = contents.versions(get.key)[: None if stale and not get.options.consistent else 1]
            choices = [price(exam, Effect(get, item), unit) for item in versions for unit in units]
            costs.append(Units(least=min(c.least for c in choices), most=max(c.most for c in choices)))
        own = _pattern(verdict, whole := add(costs))
        return whole, own | ({"Table": own} if detailed else {})

    whole, expected = pattern(stale=False)
    if not _fits(expected, entry):
        whole, expected = pattern(stale=True)
    part = AnyOf([{"CapacityUnits": Between(0, whole.most)}, None])
    verdict.deviations.expect(Has(exam.operation.capacity_at(table), part, "unfinished"), "get.capacity/miscounted")
    suspects = [trait for action in exam.on(table) for trait in read_price_traits(exam.effect_of(action))]
    if left:
        suspects.append(traits.PARTLY_UNPROCESSED.under("get.capacity-unprocessed"))
    _judge_units(verdict, table, "get.capacity", expected, entry, suspects)
