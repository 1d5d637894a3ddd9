"""Query and Scan. They have no actions, so they are no `Family`: a drawn scenario is of walks, or of one flaw.

Its table's keys are close and often tied, and there are writes among its pages.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from ...reference.actions import Check, Delete, Put, Update
from ...reference.apis import KB, MB, Era
from ...reference.documents import fingerprint
from ...reference.expressions.trees import ORDERINGS, PARENTHESES, Constant, Node, at, node
from ...reference.items.values import Item, Value, canonical, canonical_item
from ...reference.lists import by_key
from ...reference.operations import Call
from ...reference.operations.searches import QUERY, SCAN, Search
from ...reference.operations.single import DELETE_ITEM, PUT_ITEM, UPDATE_ITEM
from ...reference.tables import Attribute, Table
from ..build import SYMBOLS, filled, step_of
from ..distortions import BETWEEN_PAGES
from ..explore.actions import selected_paths, spelled
from ..explore.builder import ScenarioBuilder
from ..explore.calls import capacity
from ..explore.chance import Chance, Source
from ..explore.data.keys import index_key
from ..explore.data.near import neighbours
from ..explore.expressions import condition, place_in_order
from ..explore.placing import among
from ..explore.swarm import AWKWARD, COSTLY, switched
from ..palette import KEY_FAMILIES
from ..recipes import condense, expand
from ..scenario import Scenario, Step
from ..sweep import bad_searches, searches
from ..sweep.common import SweepScope
from ..tables import NUMBERS, OLD, PLAIN, PROJECTED, RANGE, WITH_INDEXES, index_keys, key_in

SWEEP_OF_SEARCHES = (*searches.GENERATORS, *bad_searches.GENERATORS)

_TABLE = SYMBOLS[0]
_FEATURES = switched(on=["one table"], off=[*COSTLY, "one of each"])
_BESIDE_FLAWS = _FEATURES | switched(off=AWKWARD)
_TURNS = 4  # so many explorations share the flaws out
_USUAL_ITEMS, _CROWD = 12, 120
_WALKS, _LOADED_WALKS = 14, 5


def drawn_searches(source: Source, limits: Era, drawn: Sequence[Table], number: int) -> list[Scenario]:
    """Those of the exploration with this number."""
    shapes = [[table for table in PLAIN if table.key[1:]], WITH_INDEXES, drawn, drawn]
    loaded = (PLAIN, "crowded") if number % 2 else ([RANGE, NUMBERS, PROJECTED], "heavy")
    walks = [*(_walks(source, limits, tables) for tables in shapes), _walks(source, limits, *loaded)]
    return walks + [_flawed(source, limits, Chance(source).pick(own)) for own in _flaws()[number % _TURNS :: _TURNS]]


@cache
def _flaws() -> list[list[Scenario]]:
    """The sweep's, by rule and operation."""
    swept = (found for generator in bad_searches.GENERATORS for found in generator(SweepScope()))
    alike = by_key(swept, lambda found: (found[0], found[1].steps[-1].operation))
    return [[one for _, one in own] for own in alike.values()]


def _flawed(source: Source, limits: Era, alone: Scenario) -> Scenario:
    """The flaw among drawn items, and among drawn members unless those mend it or add another."""
    builder = ScenarioBuilder(source, "2012-08-10", limits, [alone.tables[_TABLE]], _BESIDE_FLAWS)
    builder.give(_TABLE, alone.given.get(_TABLE, []))
    drawing = _Walks(builder, "")
    merged = builder.scenario([among(builder, drawing.members_for(step), step) for step in alone.steps])
    return merged if _broken_rules(merged) == _broken_rules(alone) else builder.scenario(alone.steps)


def _broken_rules(one: Scenario) -> list[set[str]]:
    return [{objection.rule for objection in exam.objections} for exam in one.examine()]


def _walks(source: Source, limits: Era, shapes: Sequence[Table], load: str = "") -> Scenario:
    """`load` is "crowded" for many items, or "heavy" for more than a page of them."""
    drawing = _Walks(ScenarioBuilder(source, "2012-08-10", limits, shapes, _FEATURES), load)
    steps = [step for _ in range(_LOADED_WALKS if load else _WALKS) for step in drawing.steps()]
    exams = drawing.builder.scenario(steps).examine()
    return drawing.builder.scenario([step for step, exam in zip(steps, exams, strict=True) if not exam.unjudged])


class _Walks:
    """Most searches are valid. A few are not, by a hair: a start key may lie on a bound, or a filter name a key."""

    def __init__(self, builder: ScenarioBuilder, load: str) -> None:
        self.builder, self.table, self.latest = builder, builder.tables[_TABLE], list[Search]()
        self.may_lag = not load  # a walk that may be stale is repeated when it is wrong, so it must be light
        count = {"crowded": _CROWD, "heavy": _USUAL_ITEMS}.get(load) or 3 + builder.size(_USUAL_ITEMS)
        self.values = {one: self._values(one, 2) for source in (self.table, *self.table.indexes) for one in source.key}
        self.values[self.table.key[-1]] += self._values(self.table.key[-1], count)
        items = {fingerprint(key): self._item(key) for key in (self._key() for _ in range(count))}
        size = int(MB * builder.pick([1.1, 1.5, 2.1])) // max(len(items), 7)
        builder.give(_TABLE, condense([filled(one, size) if load == "heavy" else one for one in items.values()]))
        self.keys = [key_in(self.table, item) for item in items.values()]

    def _values(self, attribute: Attribute, more: int) -> list[Value]:
        builder, kind = self.builder, attribute.type
        found: list[Value] = [{kind: text} for text in builder.pick(KEY_FAMILIES[kind])]
        for _ in range(more):
            near = neighbours(expand(builder.pick(found)))
            found.append(builder.pick(near) if builder.rarely(2) else index_key(builder, kind, builder.api))
        return [canonical(expand(value)) for value in found]

    def _value(self, attribute: Attribute) -> Value:
        """Mostly one of two, unless it must tell the items apart. So partitions are long, and entries tie."""
        is_free = attribute == self.table.key[-1] or self.builder.rarely(4)
        return self.builder.pick(self.values[attribute][: None if is_free else 2])

    def _key(self) -> Item:
        return {attribute.name: self._value(attribute) for attribute in self.table.key}

    def _item(self, key: Item) -> Item:
        """Items and writes are plain, since a defect in storing them would end the scenario before its walks."""
        builder, indexed = self.builder, index_keys(self.table)
        item = {name: builder.pick(choices) for name, choices in builder.stock.operands.items() if builder.rarely(2)}
        item |= {one.name: self._value(one) for one in self.values if one.name in indexed and builder.mostly(8)}
        item = canonical_item(item | key)
        return expand(filled(item, builder.size(5 * KB))) if builder.uses("sizes near a unit", 3) else item

    def steps(self) -> Iterator[Step]:
        """A walk, perhaps after writes. Those go between its pages only if it is consistent, and cannot be stale."""
        builder = self.builder
        search = self._varied(self.latest[-1]) if self.latest and builder.rarely(3) else self._search()
        self.latest.append(search)
        for _ in builder.times(1, 3) if builder.rarely(3) else ():
            step = builder.send(self._write())
            yield replace(step, distortion=BETWEEN_PAGES) if search.consistent and search.limit else step
        yield step_of(search)

    def members_for(self, flawed: Step) -> Search:
        """A Scan of the same source, since a Query may have all its members."""
        builder, index = self.builder, flawed.body.get("IndexName")
        search = Search(SCAN, options=capacity(builder), searched=(builder.ref(_TABLE),), index=index)
        return self._selecting(replace(search, limit=self._limit()), self._item(self._key()))

    def _write(self) -> Call:
        """An update moves an entry within an index, or into it."""
        builder, table = self.builder, self.builder.ref(_TABLE)
        self.keys.append(key := self._key() if builder.rarely(3) else builder.pick(self.keys))
        movable = [one for one in self.values if one not in self.table.key]
        if movable and builder.rarely(3):
            change = node("SET", at((moved := builder.pick(movable)).name), Constant(self._value(moved)))
            return Call(UPDATE_ITEM, (Update(table, key, changes=(change,)),))
        if builder.rarely(2):
            return Call(DELETE_ITEM, (Delete(table, key),))
        return Call(PUT_ITEM, (Put(table, self._item(key)),))

    def _varied(self, search: Search) -> Search:
        """Two walks of the same entries must agree, whatever their limits and directions."""
        forward = self.builder.pick([None, False]) if search.key_condition else None
        return replace(search, limit=self._limit(), forward=forward, start=None)

    def _limit(self) -> int | None:
        least = len(self.keys) // 12  # so that a walk has few pages
        return least + self.builder.size(len(self.keys) + 1) if self.builder.mostly(3) else None

    def _search(self) -> Search:
        builder = self.builder
        index = builder.pick([None, *(one for one in self.table.indexes if one.local or self.may_lag)])
        table = replace(builder.ref(_TABLE), label=f"arn:{_TABLE}" if builder.uses("ARNs", 12) else _TABLE)
        search = Search(SCAN, options=capacity(builder), searched=(table,), index=index and index.name)
        is_consistent = (not index or index.local) and (builder.mostly(8) or not self.may_lag)
        search = replace(search, limit=self._limit(), consistent=is_consistent or builder.pick([None, False]))
        items = [item for key in self.keys if (item := builder.current(_TABLE, key)) and search.entry(item)]
        item = builder.pick(items) if items else {one.name: self._value(one) for one in self.values} | OLD
        if builder.mostly(3):
            search = replace(search, operation=QUERY, key_condition=self._key_condition(search.key, item))
            search = replace(search, forward=builder.pick([None, False, False, True]))
            items = [one for one in items if not search.side(one)]
        elif builder.rarely(3):
            search, items = replace(search, segment=0, segments=builder.size(8)), []
        if items and builder.rarely(4):
            start = builder.pick(items)
            if builder.rarely(4):
                start = start | {search.key[-1].name: self._value(search.key[-1])}
            search = replace(search, start=builder.spelling({name: start[name] for name in search.full_key}))
        search = self._selecting(search, item)
        # A spelling applies to every expression, so of two, reduction could not tell which is misread.
        trees = [tree for tree in (search.key_condition, search.filter) if tree]
        if len(trees) != 1:
            return search
        return replace(search, spelling=spelled(builder, Check(table, {}, condition=trees[0]), False).spelling)

    def _key_condition(self, key: Sequence[Attribute], item: Item) -> Node:
        builder = self.builder
        tests = [self._test("=", key[0], builder.spelling({"v": item[key[0].name]})["v"])]
        if key[1:] and builder.mostly(4):
            operator = builder.pick(["=", *ORDERINGS, "BETWEEN", *(["begins_with"] * 2 * (key[1].type != "N"))])
            near = (builder.pick(neighbours(value)) for value in (item[key[1].name], self._value(key[1])))
            bounds = sorted(near, key=place_in_order) if operator == "BETWEEN" else [next(near)]
            tests.insert(builder.pick([1, 1, 1, 0]), self._test(operator, key[1], *bounds))
        return node("AND", *tests) if tests[1:] else tests[0]

    def _test(self, operator: str, attribute: Attribute, *values: Value) -> Node:
        operands = [at(attribute.name), *map(Constant, values)]
        is_mirrored = operator in ("=", *ORDERINGS) and self.builder.uses("values first", 6)
        test = node(operator, *operands[:: -1 if is_mirrored else 1])
        return node(PARENTHESES, test) if self.builder.uses("spare parentheses", 8) else test

    def _selecting(self, search: Search, item: Item) -> Search:
        """With a filter and a projection, each of what it may ask of its source."""
        builder, index, entry = self.builder, search.source, search.entry(item) or item
        if builder.has("conditions") and builder.rarely(2):
            table = replace(search.table, definition=replace(self.table, key=tuple(search.key)))
            seen = entry if search.key_condition else item
            search = replace(search, filter=condition(builder, Check(table, {}), seen, in_statement=False))
        is_global = index is not None and not index.local
        if builder.uses("selections", 2):
            paths = selected_paths(builder, _TABLE, [item])
            paths = [path for path in paths if not (is_global and search.unprojected([path]))]
            select = builder.pick([None, None, "SPECIFIC_ATTRIBUTES"])
            return replace(search, projection=tuple(paths), select=select) if paths else search
        selects = ["COUNT", *["ALL_ATTRIBUTES"] * (not is_global), *["ALL_PROJECTED_ATTRIBUTES"] * bool(index)]
        return replace(search, select=builder.pick(selects) if builder.rarely(3) else None)
