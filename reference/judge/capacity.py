"""Judging consumed capacity."""

from collections.abc import Iterable

from ..actions import Action, Effect, Get, TableRef
from ..apis import KB
from ..assertions import AnyOf, Between, Has, Some
from ..deviations import Symptom
from ..documents import Json, Object, is_array, is_object, member
from ..items.capacity import READ_UNIT, Units, add, index_cost, write_cost
from ..model import traits
from ..model.traits import Trait
from ..model.traits.effects import read_price_traits, write_price_traits
from ..operations.metering import in_units, price, replayed_effects
from ..operations.operation import Result
from ..rules import holds
from ..tables import INDEX_KINDS
from .verdict import Verdict

_PATH = ("ConsumedCapacity",)
_UNITS = {"CapacityUnits": Some("number")}


def judge_capacity(verdict: Verdict, entries: Json) -> None:
    exam, operation, deviations = verdict.exam, verdict.exam.operation, verdict.deviations
    rule, mode, reads = operation.subjects.capacity, exam.call.capacity, _only_reads(verdict)
    as_sent = operation.as_sent
    deviations.check(rule)
    done = [*verdict.actions(Result.DONE), *(exam.actions if exam.replays else ())]
    if mode == "NONE" or not done:
        deviations.expect(Has(_PATH, None), f"{rule}/unasked")
        if entries is not None and (mode == "NONE" or not verdict.actions(Result.SKIPPED)):
            summary = "ConsumedCapacity is returned unasked, or although nothing succeeded."
            deviations.note(rule, Symptom.UNASKED, summary, None, as_sent(entries))
        return
    unpriced = {one.table.name for one in done if operation.has_open_price(one, verdict.before.item(one.place))}
    priced = {action.table.name for action in done} - unpriced
    if exam.may_be_a_replay or not priced:
        return
    if verdict.actions(Result.SKIPPED) and exam.api == "2012-08-10" and not operation.read_only:
        return  # what such a write reports is open
    listed = entries if is_array(entries) else []
    found = {table.name: entry for entry in listed if (table := exam.table(str(member(entry, "TableName"))))}
    tables = {table.name: table for table in exam.tables}
    due = [table for name, table in tables.items() if name in priced]
    named = {name: _UNITS | {"TableName": AnyOf([name, table.label])} for name, table in tables.items()}
    patterns = [*(named[table.name] for table in due), *(AnyOf([named[name], None]) for name in sorted(unpriced))]
    deviations.expect(Has(_PATH, as_sent(patterns), "finished"), rule)
    # It may also list a table whose work it has handed back.
    has_surplus = not operation.unprocessed and found.keys() - priced - unpriced
    if (
        has_surplus
        or len(found) < len(listed)
        or not all(_is_number(member(found.get(t.name), "CapacityUnits")) for t in due)
    ):
        symptom = Symptom.WRONG_TABLES if entries else Symptom.ABSENT
        summary = "Capacity is not reported once for each table." if entries else "Capacity is not reported."
        expected = [{"TableName": table.label, "CapacityUnits": "a number"} for table in due]
        deviations.note(rule, symptom, summary, as_sent(expected), as_sent(entries))
        return
    for table in due:
        entry, detailed = found[table.name], mode == "INDEXES"
        members = {name for name, value in entry.items() if value is not None} - {"TableName", "CapacityUnits"}
        shares, path = set(in_units(exam, None)) - {"CapacityUnits"}, operation.capacity_at(table)
        if detailed:
            shares |= {"Table", *(() if reads else INDEX_KINDS)}
        only = dict.fromkeys(["TableName", "CapacityUnits", *sorted(shares)], Some("value")) | {"*": None}
        deviations.expect(Has(path, only, "finished"), f"{rule}/extra-member")
        deviations.expect(Has(path, {"Table": _UNITS}, "finished"), f"{rule}/no-table-share")
        if members - shares:
            expected = {name: value for name, value in entry.items() if name in only}
            summary = f"A capacity entry has a member that {mode} does not give."
            deviations.note(rule, Symptom.EXTRA_MEMBER, summary, expected, entry)
        if detailed and not _is_number(member(entry, "Table", "CapacityUnits")):
            summary, detailed = "Under INDEXES, a capacity entry lacks the table's own share.", False
            expected = entry | {"Table": {"CapacityUnits": "a number"}}
            deviations.note(rule, Symptom.NO_TABLE_SHARE, summary, expected, entry)
        if operation.has_exact_price(exam):
            (_judge_read_units if reads else _judge_write_units)(verdict, table, entry, detailed)


def _only_reads(verdict: Verdict) -> bool:
    return verdict.exam.read_only or all(isinstance(action, Get) for action in verdict.exam.actions)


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
    return in_units(verdict.exam, amount)


def _show(pattern: Json) -> Json:
    if is_object(pattern):
        return {name: _show(value) for name, value in pattern.items()}
    return str(Units(least=pattern.least, most=pattern.most)) if isinstance(pattern, Between) else pattern


def _effects(verdict: Verdict, actions: Iterable[Action]) -> list[Effect]:
    return [verdict.exam.effect_of(action) for action in actions]


def _judge_units(
    verdict: Verdict, table: TableRef, rule: str, expected: Object, entry: Object, own: Iterable[Trait]
) -> None:
    several = (traits.SEVERAL_ITEMS.tag, traits.SEVERAL_TABLES.tag)
    suspects = frozenset([*own, *(Trait(trait.tag) for trait in verdict.traits if trait.tag in several)])
    if not all(holds(trait.rule, verdict.exam.api) for trait in suspects if trait.rule):
        return  # what this costs in this API is not on record
    verdict.deviations.check(rule, *(trait.rule for trait in suspects if "capacity" in trait.rule))
    verdict.deviations.expect(
        Has(verdict.exam.operation.capacity_at(table), expected, "finished"), f"{rule}/miscounted"
    )
    if not _fits(expected, entry):
        summary = "The consumed capacity is wrong."
        actual = {name: value for name, value in entry.items() if name != "TableName"}
        verdict.deviations.note(rule, Symptom.MISCOUNTED, summary, _show(expected), actual, suspects, "metadata")


def _judge_write_units(verdict: Verdict, table: TableRef, entry: Object, detailed: bool) -> None:
    exam, definition = verdict.exam, table.definition
    effects = _effects(verdict, verdict.actions(Result.DONE, table))
    if exam.replays:
        effects = [effect for effect in replayed_effects(exam) if effect.action.table.name == table.name]
        if definition.indexes or any(exam.state.item(one.action.place) != one.after for one in effects):
            return
    own = add(price(exam, effect) for effect in effects)
    shares = {i: add(index_cost(definition, i, one.before, one.after) for one in effects) for i in definition.indexes}
    failures = map(_price_of_failure, _effects(verdict, verdict.actions(Result.FAILED, table)))
    expected = _pattern(verdict, add([own, *shares.values(), *failures]))
    if detailed:
        expected["Table"] = _pattern(verdict, own)
        for kind in {index.kind for index in shares}:
            listed = {
                index.name: _pattern(verdict, units) if units.most else None
                for index, units in shares.items()
                if index.kind == kind
            }
            if any(listed.values()) or entry.get(kind):
                expected[kind] = listed
    suspects = [trait for effect in _effects(verdict, exam.on(table)) for trait in write_price_traits(effect)]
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
    left = _effects(verdict, verdict.actions(Result.SKIPPED, table))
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
    verdict.deviations.expect(
        Has(verdict.exam.operation.capacity_at(table), part, "unfinished"), "get.capacity/miscounted"
    )
    suspects = [trait for effect in _effects(verdict, exam.on(table)) for trait in read_price_traits(effect)]
    if left:
        suspects.append(traits.PARTLY_UNPROCESSED.under("get.capacity-unprocessed"))
    _judge_units(verdict, table, "get.capacity", expected, entry, suspects)
