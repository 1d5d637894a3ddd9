"""Faults in Query and Scan. None shows in the plain scans with which the runner inspects tables."""

from dataclasses import replace
from itertools import count

from dynacheck.reference.actions import Effect
from dynacheck.reference.documents import Object, member
from dynacheck.reference.expressions.projection import project
from dynacheck.reference.expressions.trees import Constant, Node, node, nodes, paths_in
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.searches import Search
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.searching import read_page
from dynacheck.reference.server.store import Store

LAST, CAPACITY = "LastEvaluatedKey", "ConsumedCapacity"


class OfSearches(Fault):
    """It may misread the search, pick other entries, or edit the answer."""

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        self.store = store
        return exam.objections

    def misread(self, search: Search) -> Search:
        return search

    def pick(self, search: Search, effects: list[Effect]) -> list[Effect]:
        return effects

    def edit(self, search: Search, answer: Object) -> None:
        pass

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        search = self.misread(exam.call)
        effects = self.pick(search, effects if search is exam.call else self.page_of(search))
        answer.clear()
        answer |= exam.operation.answer(replace(exam, call=search), effects, bool)
        self.edit(search, answer)

    def page_of(self, search: Search, **changes) -> list[Effect]:
        return read_page(self.store, self, replace(search, **changes))


def with_operator(tree, old, new):
    if not isinstance(tree, Node):
        return tree
    return node(
        new if tree.operator == old else tree.operator, *(with_operator(one, old, new) for one in tree.operands)
    )


def read_of(effects):
    return [effect for effect in effects if effect.done]


def cut_after(search, read):
    last = {name: read[-1].before[name] for name in search.full_key}
    return [*read, Effect(replace(read[-1].action, attributes=last), done=False)]


class LooksTheTableUpFirst(Fault):
    """A Query of an absent table is told so, whatever else is wrong with it."""

    rule = "query.error-order"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        return sorted(exam.objections, key=lambda objection: objection.stage != Stage.TABLE)


class ExcludesTheBound(OfSearches):
    """A sort key that equals the operand of <= is left out."""

    rule = "query.key-match"

    def misread(self, search):
        return replace(search, key_condition=with_operator(search.key_condition, "<=", "<"))


class WantsMoreThanThePrefix(OfSearches):
    """A sort key is not taken for its own prefix."""

    rule = "query.key-prefix"

    def pick(self, search, effects):
        test = search.sort_test
        if not test or test.operator != "begins_with":
            return effects
        return [one for one in effects if not one.done or one.before[search.key[1].name] != test.operands[1].canonical]


class WantsTheKeyOnTheLeft(Fault):
    """A key test with its literal on the left is refused."""

    rule = "query.key-spelling"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        tests = [] if exam.objections else nodes(exam.call.key_condition)
        is_mirrored = any(isinstance(test.operands[0], Constant) for test in tests)
        return [Objection(self.rule, "Syntax error")] if is_mirrored else exam.objections


class SortsKeysAsText(OfSearches):
    """A page is sorted by the text of its numbers, and the base64 of its binaries."""

    rule = "query.order"

    def pick(self, search, effects):
        name, kind = search.key[-1]
        read = sorted(read_of(effects), key=lambda one: one.before[name][kind], reverse=not search.ascends)
        return read + effects[len(read) :]


class AlwaysReadsForwards(OfSearches):
    """ScanIndexForward is ignored."""

    rule, related = "query.reverse", ("query.tie-reverse",)

    def misread(self, search):
        return replace(search, forward=None)


class SkipsRemainingTies(OfSearches):
    """A page of an index resumes after all entries that have the start key's index key."""

    rule = "query.tie-stable"

    def misread(self, search):
        if not (search.start and search.source):
            return search
        rest = read_of(self.page_of(search, limit=None))
        ties = [one for one in rest if all(one.before[name] == search.start_key[name] for name, _ in search.key)]
        return replace(search, start={name: ties[-1].before[name] for name in search.full_key}) if ties else search


class KeepsTiesForwards(OfSearches):
    """Backwards, the ties on a page stay in their forward order."""

    rule = "query.tie-reverse"

    def pick(self, search, effects):
        if search.ascends or effects != read_of(effects) or search.start:
            return effects
        forwards = effects[::-1]
        return sorted(forwards, key=lambda one: search.position(one.before).rank, reverse=True)


class ScansDownwards(OfSearches):
    """A page of a Scan has its items in reverse."""

    rule = "scan.partition-order"

    def edit(self, search, answer):
        answer.get("Items", []).reverse()


class ScanDropsItsLastItem(OfSearches):
    """A Scan with a Limit loses the last item of the table."""

    rule, related = "scan.complete", ("query.start",)

    def pick(self, search, effects):
        if not search.limit or search.segments:
            return effects
        lost = [one.before for one in read_of(self.page_of(search, limit=None))[-1:]]
        return [one for one in effects if one.before not in lost]


class IndexesHalfKeys(OfSearches):
    """A Query of an index also returns the items that lack its sort key."""

    rule = "query.index-sparse"

    def pick(self, search, effects):
        if not search.source or search.sort_test or search.limit or search.start:
            return effects
        name, items = search.key[0].name, self.store.tables[search.table.name].items.values()
        wanted = search.tests[name].operands[1].canonical
        more = [item for item in items if item.get(name) == wanted and not search.entry(item)]
        return [Effect(None, item, item, search.returned(item)) for item in more] + effects


class QueriesWholeItems(OfSearches):
    """A Query of an index returns whole items, whatever the index projects."""

    rule = "query.index-projection"

    def pick(self, search, effects):
        items, key_of = self.store.tables[search.table.name].items, search.table.definition.key_of
        return [
            replace(one, returned=search.returned(items[key_of(one.before)])) if one.done else one for one in effects
        ]


class SearchesNeverCatchUp(OfSearches):
    """A Query without ConsistentRead never sees its first entry."""

    # A global index has no other kind of read, so there the lag cannot be told from a lost entry.
    rule, related = "query.eventual", ("query.key-match", "query.index-projection", "query.count")

    def pick(self, search, effects):
        return effects if search.consistent or search.limit else effects[1:]


class FiltersWhatIsProjected(OfSearches):
    """The filter is applied after the projection."""

    rule = "query.filter"

    def pick(self, search, effects):
        return [
            replace(one, returned=search.returned(project(one.before, search.projection))) if one.done else one
            for one in effects
        ]


class IgnoresFilters(OfSearches):
    """A Query returns what its filter should drop."""

    rule = "query.filter"

    def misread(self, search):
        return replace(search, filter=None)


class RefusesSomeFilters(Fault):
    def refuses(self, search, paths):
        raise NotImplementedError

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if not exam.objections and exam.call.filter and self.refuses(exam.call, paths_in(exam.call.filter)):
            return [Objection(self.rule, "Not supported")]
        return exam.objections


class RefusesKeysInScanFilters(RefusesSomeFilters):
    """A Scan's filter is held to the rule of a Query's, and may name no key."""

    rule = "scan.filter-key"

    def refuses(self, search, paths):
        return any(path[0] in dict(search.key) for path in paths)


class RefusesUnprojectedInScanFilters(RefusesSomeFilters):
    """A Scan's filter may not name what its index does not project."""

    rule = "scan.filter-unprojected"

    def refuses(self, search, paths):
        return search.unprojected(paths)


class RefusesPathsIntoIndexKeys(RefusesSomeFilters):
    """A filter may not descend into the key of any index."""

    rule = "query.path-into-key"

    def refuses(self, search, paths):
        return any(path[1:] and path[0] in dict(one.key) for path in paths for one in search.table.definition.indexes)


class DropsEmptySelections(OfSearches):
    """An entry of which nothing is selected is left out."""

    rule = "query.select"

    def pick(self, search, effects):
        return [one for one in effects if one.returned != {}]


class CutsStoredItems(OfSearches):
    """A Query's projection is applied to the stored item, which keeps only that and its keys."""

    rule = "query.key-match"

    def pick(self, search, effects):
        table = self.store.tables[search.table.name]
        for one in read_of(effects) if search.projection else ():
            keys = {name: one.before[name] for name in search.full_key}
            table.write(search.position(keys).key, keys | project(one.before, search.projection))
        return effects


class CutsStoredItemsToTheIndex(OfSearches):
    """A Scan of an index with a Limit drops from each stored item what the index does not project."""

    rule = "scan.complete"

    def pick(self, search, effects):
        table = self.store.tables[search.table.name]
        for one in read_of(effects) if search.source and search.limit else ():
            table.write(search.position(one.before).key, search.entry(one.before))
        return effects


class CountsWithItems(OfSearches):
    """Select COUNT comes with an empty list of items."""

    rule = "query.select-count"

    def edit(self, search, answer):
        answer.setdefault("Items", [])


class NeverFetches(OfSearches):
    """A local index returns only what it holds, whatever is asked for."""

    rule = "query.lsi-fetch"

    def pick(self, search, effects):
        return [
            replace(one, returned=search.returned(search.entry(one.before))) if one.done else one for one in effects
        ]


class CountsOnlyWhatIsKept(OfSearches):
    """ScannedCount leaves out what the filter drops."""

    rule = "query.count"

    def edit(self, search, answer):
        answer["ScannedCount"] = answer["Count"]


class ReadsOneTooMany(OfSearches):
    """A page reads one entry more than its Limit."""

    rule, related = "query.limit", ("query.last-key-at-limit",)

    def misread(self, search):
        return replace(search, limit=search.limit and search.limit + 1)


class HasNoPageSize(OfSearches):
    """A Query does not stop at 1 MB."""

    rule = "query.page-size"

    def pick(self, search, effects):
        while not search.limit and effects != (read := read_of(effects)):
            effects = read + self.page_of(search, start=effects[-1].action.attributes)
        return effects


class StopsBeforeTheMegabyte(OfSearches):
    """A Query leaves out the entry that crosses 1 MB."""

    rule = "query.page-full"

    def pick(self, search, effects):
        read = read_of(effects)
        return cut_after(search, read[:-1]) if sum(item_size(one.before).bytes for one in read) > 2**20 else effects


class ForgetsTheLastKey(OfSearches):
    """A Query never has a LastEvaluatedKey."""

    rule, related = "query.last-key", ("query.last-key-at-limit",)

    def edit(self, search, answer):
        answer.pop(LAST, None)


class HandsOutWholeItems(OfSearches):
    """LastEvaluatedKey has all attributes of the last entry."""

    rule = "query.last-key-shape"

    def pick(self, search, effects):
        read = read_of(effects)
        return effects if read == effects else [*read, Effect(read[-1].action, done=False)]


class AlwaysHasALastKey(OfSearches):
    """A Query that has read anything short of its Limit has a LastEvaluatedKey."""

    rule = "query.last-key-end"

    def pick(self, search, effects):
        read = read_of(effects)
        return cut_after(search, read) if read and len(read) != search.limit else effects


class HandsOutTheFarEnd(OfSearches):
    """A Query that reaches Limit has a LastEvaluatedKey even on the bound of its sort test."""

    rule = "query.last-key-far-end"

    def pick(self, search, effects):
        is_cut = search.sort_test and len(read_of(effects)) == search.limit
        return cut_after(search, read_of(effects)) if is_cut else effects


class LooksAhead(OfSearches):
    """A page has no LastEvaluatedKey if no entry remains."""

    rule = "query.last-key-at-limit"

    def edit(self, search, answer):
        if LAST in answer and not self.page_of(search, start=answer[LAST]):
            del answer[LAST]


class NeverMovesOn(OfSearches):
    """A Query that is resumed hands its start key out again."""

    rule = "query.resume"

    def edit(self, search, answer):
        if search.start and LAST in answer:
            answer[LAST] = search.start


class IncludesTheStartKey(OfSearches):
    """A Query without a Limit starts at its start key, and not after it."""

    rule = "query.start"

    def pick(self, search, effects):
        if not search.start or search.limit:
            return effects
        every = read_of(self.page_of(search, start=None))
        return [one for one in every if search.position(one.before) == search.position(search.start_key)] + effects


class RestartsAtAnAbsentKey(OfSearches):
    """A Query whose start key names no item starts from the beginning."""

    rule, related = "query.start-absent", ("query.between-pages", "query.resume")

    def misread(self, search):
        items = self.store.tables[search.table.name].items
        is_absent = search.start and search.position(search.start_key).key not in items
        return replace(search, start=None) if is_absent else search


class ResumesByOffset(OfSearches):
    """A Scan remembers how many items came before its last key, and resumes after so many."""

    rule, related = "query.between-pages", ()

    def __init__(self):
        self._offsets = {}

    def affects(self, operation):
        return operation.name == "Scan"

    def _keys(self, search):
        every = read_of(self.page_of(search, start=None, limit=None))
        return [{name: one.before[name] for name in search.full_key} for one in every]

    def misread(self, search):
        offset, self._offsets = self._offsets.get(str(search.start)), self._offsets if not search.limit else {}
        offset = offset if search.limit and not search.segments else None
        keys = [] if offset is None else self._keys(search)[: offset + 1]
        return replace(search, start=keys[-1]) if keys else search

    def edit(self, search, answer):
        if search.limit and LAST in answer and answer[LAST] in (keys := self._keys(search)):
            self._offsets = {str(answer[LAST]): keys.index(answer[LAST])}


class MovesRewrittenItemsLast(OfSearches):
    """In a table without a sort key, an item that is written again moves to the end of a Scan."""

    rule = "query.between-pages"

    def __init__(self):
        self._turns, self._clock = {}, count(1)

    def affects(self, operation):
        return operation.name == "Scan" or not operation.read_only

    def write(self, table, action, item):
        if item:
            self._turns[action.place] = next(self._clock) if action.key in table.items else 0
        table.write(action.key, item)

    def amend(self, exam, effects, answer):
        if exam.call.searched and not (exam.call.source or exam.call.key[1:]):
            super().amend(exam, effects, answer)

    def pick(self, search, effects):
        def place(item):
            position = search.position(item)
            return self._turns.get((search.table.name, position.key), 0), position

        every = self.page_of(search, start=None, limit=None)
        if every != read_of(every):  # more than a page
            return effects
        rest = [one for one in every if not search.start or place(one.before) > place(search.start_key)]
        read = sorted(rest, key=lambda one: place(one.before))[: search.limit]
        return cut_after(search, read) if len(read) == search.limit else read


class IgnoresSegments(OfSearches):
    """Every segment has the whole table."""

    rule = "scan.segments"

    def misread(self, search):
        return replace(search, segment=None, segments=None)


class DealsItemsToSegments(OfSearches):
    """The items are dealt out to the segments in turn, whatever their partition."""

    rule = "scan.segment-partition"

    def pick(self, search, effects):
        if not search.segments or search.limit or search.start:
            return effects
        every = self.page_of(search, segment=None, segments=None)
        return every[search.segment :: search.segments] if every == read_of(every) else effects


class ChargesTheTableForItsIndex(OfSearches):
    """Under INDEXES, the table bears the cost of reading an index."""

    rule = "query.capacity-shape"

    def edit(self, search, answer):
        if search.source and search.capacity == "INDEXES":
            answer[CAPACITY]["Table"] = answer[CAPACITY].pop(search.source.kind)[search.index]


class Misprices(OfSearches):
    def price(self, search, answer):
        """None leaves it as it is."""
        raise NotImplementedError

    def edit(self, search, answer):
        if CAPACITY in answer and (units := self.price(search, answer)) is not None:
            entry = answer[CAPACITY]
            own = member(entry, search.source.kind, search.index) if search.source else entry.get("Table")
            for share in filter(None, [entry, own]):
                share["CapacityUnits"] = units
            if search.source and "Table" in entry:
                entry["Table"]["CapacityUnits"] = 0


class RoundsEachEntry(Misprices):
    """A Query costs a unit for each entry."""

    rule = "query.capacity"

    def price(self, search, answer):
        return None if search.fetches else max(1, answer["ScannedCount"]) * search.units(1)


class ChargesNothingForNothing(Misprices):
    """A Query that reads nothing is free."""

    rule = "query.capacity-empty"

    def price(self, search, answer):
        return None if answer["ScannedCount"] or search.fetches else 0


class FetchesForFree(Misprices):
    """The items that are fetched for a local index cost nothing."""

    rule = "query.capacity-fetch"

    def price(self, search, answer):
        return search.units(1) if search.fetches else None


class ScansAtHalfPrice(Misprices):
    """A consistent Scan costs no more than another."""

    rule = "scan.capacity"

    def price(self, search, answer):
        return answer[CAPACITY]["CapacityUnits"] / 2 if search.consistent else None
