"""Faults in what a read selects of an item."""

from dataclasses import replace
from itertools import groupby, pairwise, permutations

from dynacheck.reference.actions import Effect, Get, ReadOptions, by_table
from dynacheck.reference.documents import Json, Object, Path, fingerprint, member
from dynacheck.reference.expressions.projection import parse, project
from dynacheck.reference.items.sizes import item_size
from dynacheck.reference.items.values import SETS, Item, Value, unwrap
from dynacheck.reference.model.objections import Objection
from dynacheck.reference.operations import Examination, Operation
from dynacheck.reference.operations.batch_get import BATCH_GET
from dynacheck.reference.operations.single import GET_ITEM
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store

from .bases import Confined, Current, Reselecting, Slot, slot_of


class _Reselects(Fault):
    style = "ProjectionExpression"

    def paths(self, get: Get, paths: list[Path]) -> list[Path]:
        raise NotImplementedError

    def select(self, item: Item, get: Get) -> Item | None:
        paths = get.options.paths
        return project(item, self.paths(get, paths) if paths and self.style in get.options.encode() else paths)


class IgnoresProjections(_Reselects):
    """A ProjectionExpression is ignored."""

    rule = "get.projection"

    def paths(self, get: Get, paths: list[Path]) -> list[Path]:
        return [()]


class AddsKeysToAttributes(_Reselects):
    """The key is returned although AttributesToGet does not name it."""

    rule, style = "get.attributes-to-get", "AttributesToGet"

    def paths(self, get: Get, paths: list[Path]) -> list[Path]:
        return [*paths, *((name,) for name, _ in get.table.definition.key)]


class ProjectsWholeMaps(_Reselects):
    """A path into a map returns the whole map."""

    rule, related = "get.projection-nested", ("get.projection-no-match",)

    def paths(self, get: Get, paths: list[Path]) -> list[Path]:
        return [path[:1] if path[1:] and isinstance(path[1], str) else path for path in paths]


class KeepsLastListPath(_Reselects):
    """Of several paths into one list, only the last counts."""

    rule = "get.projection-list"

    def paths(self, get: Get, paths: list[Path]) -> list[Path]:
        return list({path[0] if path[1:] and isinstance(path[1], int) else path: path for path in paths}.values())


class SplitsPlaceholders(_Reselects):
    """Placeholders are substituted before parsing, so a dot in a name makes a path."""

    rule = "get.names-literal"

    def paths(self, get: Get, paths: list[Path]) -> list[Path]:
        return [
            tuple(piece for step in path for piece in (step.split(".") if isinstance(step, str) else [step]))
            for path in paths
        ]


class DropsEmptyItems(Fault):
    """An item of which nothing is selected is left out."""

    rule = "get.projection-no-match"

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            effect.returned = effect.returned or None


class FindsOverlapsByText(Fault):
    """Nested paths are tested for overlap as text, so m.a and m.ab are refused."""

    rule, related = "get.projection-nested", ("get.projection-overlap", "get.projection")
    unseen_set = 1
    only = ("2012-08-10",)

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        for get in [action for action in exam.actions if isinstance(action, Get) and not exam.invalid]:
            nested = [path for path in get.options.paths or () if path[1:]]
            texts = sorted("".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path) for path in nested)
            if any(longer.startswith(shorter) for shorter, longer in pairwise(texts)):
                message = "Invalid ProjectionExpression: Two document paths overlap with each other;"
                return [Objection("get.projection-overlap", message)]
        return exam.objections


class CachesProjectionsByText(Fault):
    """A table caches its last parsed expression by text, so other ExpressionAttributeNames select the old names."""

    rule, related = "get.names-literal", ("get.projection", "get.projection-nested", "get.items")
    unseen_set = 1
    only = ("2012-08-10",)

    def __init__(self) -> None:
        self._last: dict[Slot, ReadOptions] = {}

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and get.options.expression and effect.done:
                table = slot_of(store.tables[get.table.name])
                if table not in self._last or self._last[table].expression != get.options.expression:
                    self._last[table] = get.options
                effect.returned = effect.before and project(effect.before, self._last[table].paths)


class OrdersListIndexesAsText(Fault):
    """Selected list elements are ordered by their indexes as text, so [10] comes before [2]."""

    rule = "get.projection-list"
    unseen_set = 1
    only = ("2012-08-10",)

    def select(self, item: Item, get: Get) -> Item | None:
        selected = dict(project(item, get.options.paths))
        for name, value in selected.items():
            paths = [path for path in get.options.paths or () if path[0] == name and path[1:]]
            if "L" in value and paths:
                groups = ([path for path in paths if path[1] == at] for at in sorted({p[1] for p in paths}, key=str))
                chosen = [project(item, group) for group in groups]
                selected[name] = {"L": [found[name]["L"][0] for found in chosen if found]}
        return selected


class PrunesSelectedEmptyContainers(Fault):
    """Empty parents are pruned after projecting, and with them an empty list or map that a nested path selected."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection")
    unseen_set = 1
    only = ("2012-08-10",)

    def select(self, item: Item, get: Get) -> Item | None:
        paths = get.options.paths
        return project(item, paths and [path for path in paths if not (path[1:] and self._empty(item, path))])

    def _empty(self, item: Item, path: Path) -> bool:
        value: Json = {"M": project(item, [path])}
        for step in path:
            value = member(value, "M", step) if isinstance(step, str) else (member(value, "L") or [None])[0]
        return value in ({"M": {}}, {"L": []})


class FoldsCaseOfAttributesToGet(Fault):
    """AttributesToGet is matched under a collation that ignores case, so it also selects names in another case."""

    rule = "get.attributes-to-get"
    unseen_set = 1
    only = ("2011-12-05",)

    def select(self, item: Item, get: Get) -> Item | None:
        wanted = {name.lower() for name in get.options.attributes or ()}
        return {n: value for n, value in item.items() if n.lower() in wanted} if wanted else super().select(item, get)


class SplitsSharedListElements(Current):
    """Two paths into one element of a list each append an element of their own."""

    rule, related = "get.projection-list", ("get.projection-nested",)
    unseen_set = 2

    def select(self, item: Item, get: Get) -> Item | None:
        selected = dict(project(item, get.options.paths))
        for name, value in selected.items():
            paths = [path for path in get.options.paths or () if path[0] == name and path[1:]]
            if "L" in value and paths:
                paths = sorted((path for path in paths if isinstance(path[1], int)), key=lambda path: int(path[1]))
                selected[name] = {"L": [found[name]["L"][0] for path in paths if (found := project(item, [path]))]}
        return selected


class LeaksBinaryRangeKeyIntoProjections(Current):
    """A binary range key is decoded after projecting and put back, although only the hash key was selected."""

    rule, related = "get.projection", ("get.attributes-to-get",)
    unseen_set = 2

    def select(self, item: Item, get: Get) -> Item | None:
        selected, key = project(item, get.options.paths), get.table.definition.key
        if key[0].name not in selected:
            return selected
        return selected | {name: item[name] for name, kind in key[1:] if kind == "B"}


class MarksPathsInOneByte(Current):
    """The paths of a projection are marked in one byte, so those after the eighth select nothing."""

    rule, related = "get.projection", ("get.attributes-to-get", "get.projection-nested", "get.projection-list")
    unseen_set = 2

    def select(self, item: Item, get: Get) -> Item | None:
        return project(item, get.options.paths and get.options.paths[:8])


class MergesNamesOfTables(Reselecting):
    """A batch has one map of placeholders, so where two tables use the same one, the later table's name counts."""

    rule, related = "get.projection", ("get.projection-nested", "get.projection-list", "get.names-literal")
    unseen_set = 3

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        merged = {mark: name for one in gets for mark, name in (one.options.names or {}).items()}
        return replace(get.options, names=merged).paths or get.options.paths


class PoolsMembersOfSelectedMaps(Reselecting):
    """The members that a projection selects are pooled across maps, so `a.x, b.y` also returns `a.y` and `b.x`."""

    rule, related = "get.projection-nested", ("get.projection",)
    unseen_set = 3

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        nested = [path for path in get.options.paths or () if path[1:] and isinstance(path[1], str)]
        return get.options.paths and get.options.paths + [(a[0], *b[1:]) for a in nested for b in nested]


class StopsProjectingAtFourLevels(Reselecting):
    """A projection follows four steps of a path, and returns the whole of what it has reached by then."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection-no-match")
    unseen_set = 3

    def affects(self, operation: Operation) -> bool:
        return operation in (GET_ITEM, BATCH_GET)

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        return get.options.paths and [path[:4] for path in get.options.paths]


class CarriesProjectionOver(Reselecting):
    """The selection is not reset between tables, so one without any gets that of a table before it."""

    rule, related = "get.projection", ("get.items", "get.attributes-to-get")
    unseen_set = 4

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        earlier = [one.options.paths for one in gets[: gets.index(get) + 1] if one.options.paths]
        return earlier[-1] if earlier else None


class KeepsListIndexesInOneByte(Reselecting):
    """GetItem keeps a path's list index in a signed byte, so an element from the 129th on cannot be selected."""

    rule, related = "get.projection-list", ("get.projection-nested",)
    unseen_set = 4

    def affects(self, operation: Operation) -> bool:
        return operation is GET_ITEM

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        paths = get.options.paths
        return paths and [path for path in paths if all(isinstance(step, str) or step < 128 for step in path)]


class MergesEqualProjections(Current):
    """A batch read removes duplicates after projecting, so items that agree in what is selected come back once."""

    rule, related = "get.projection", ("get.items", "get.attributes-to-get", "get.distinct-keys")
    unseen_set = 5

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for items in answer.get("Responses", {}).values():
            items[:] = {fingerprint(item): item for item in items}.values()


class GroupsOnlyAdjacentPaths(Reselecting):
    """Paths are grouped by attribute without being sorted, so in `a.x, b, a.y` the last replaces the first."""

    rule, related = "get.projection-nested", ("get.projection-list", "get.projection")
    unseen_set = 5

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        groups = {name: list(paths) for name, paths in groupby(get.options.paths or (), lambda path: path[0])}
        return get.options.paths and [path for paths in groups.values() for path in paths]


class SkipsOverflowPagesWhenProjecting(Current):
    """An attribute of over 16 KB is stored outside its row, where a batch read with a projection does not look."""

    rule, related = "get.projection", ("get.attributes-to-get", "get.projection-nested", "get.projection-list")
    unseen_set = 5

    def select(self, item: Item, get: Get) -> Item | None:
        if get.options.paths:
            item = {name: value for name, value in item.items() if item_size({name: value}).bytes <= 2**14}
        return project(item, get.options.paths)


class ReplacesPlaceholdersInsideOthers(Reselecting):
    """A batch read replaces placeholders as text, in the map's order, so `#a` also takes the start of `#ab`."""

    rule, related = "get.projection", ("get.names-literal", "get.projection-nested", "get.projection-list")
    unseen_set = 6

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        names = get.options.names
        if not names or not get.options.expression:
            return get.options.paths

        def replaced(step: str) -> str:
            return next((name + step[len(own) :] for own, name in names.items() if name and step.startswith(own)), step)

        paths = parse(get.options.expression)
        return [tuple(replaced(step) if isinstance(step, str) else step for step in path) for path in paths]


class IndexesSetsLikeLists(Current):
    """A batch read's projection takes a set for the array that holds it, so `s[0]` selects a member."""

    rule, related = "get.projection-no-match", ("get.projection-list", "get.projection", "get.projection-nested")
    unseen_set = 6

    def select(self, item: Item, get: Get) -> Item | None:
        selected, paths = dict(project(item, get.options.paths)), get.options.paths or ()
        for name, value in item.items():
            kind, members = unwrap(value)
            if kind in SETS and (kept := [one for at, one in enumerate(members) if (name, at) in paths]):
                selected[name] = {kind: kept}
        return selected


class FindsOverlapsAcrossTables(Confined):
    """A batch read gathers all its paths in one tree, so `a` in one table is taken to overlap `a.b` in another."""

    rule, related, operation = "get.projection", ("get.projection-overlap", "get.projection-nested"), BATCH_GET
    unseen_set = 7

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        gets = [] if exam.invalid else [group[0] for _, group in by_table(exam.actions)]
        for first, second in permutations([one.options.paths or () for one in gets if isinstance(one, Get)], 2):
            if {path[:steps] for path in first for steps in range(1, len(path))}.intersection(second):
                return [
                    Objection(self.rule, "Invalid ProjectionExpression: Two document paths overlap with each other")
                ]
        return exam.objections


class KeepsDeadEndsBesideSelectedElements(Confined):
    """Once a batch read selects something of a list, a dead end in another element leaves an empty map."""

    rule, related, operation = "get.projection-no-match", ("get.projection-list", "get.projection-nested"), BATCH_GET
    unseen_set = 7

    def select(self, item: Item, get: Get) -> Item | None:
        selected, paths = dict(project(item, get.options.paths)), get.options.paths or ()
        for name in selected.keys() & {str(path[0]) for path in paths if path[1:]}:
            elements: list[Value] = []
            for at, element in enumerate(item[name].get("L", ())):
                inner: list[Path] = [("element", *path[2:]) for path in paths if path[:2] == (name, at)]
                found = project({"element": element}, inner).get("element")
                if found or (inner and "M" in element):
                    elements.append(found or {"M": {}})
            if elements:
                selected[name] = {"L": elements}
        return selected


class ScansWholeItemsForManyKeys(Reselecting):
    """More than 50 keys of one table are read by a filtered scan, to which the selection is not passed on."""

    rule, related = "get.projection", ("get.attributes-to-get", "get.projection-no-match", "get.projection-nested")
    unseen_set = 7

    def paths(self, gets: list[Get], get: Get) -> list[Path] | None:
        return None if sum(one.table.name == get.table.name for one in gets) > 50 else get.options.paths


class StripsBothKeysAfterMatching(Confined):
    """A batch read adds the key to a selection that lacks part of it, and then strips the selected part as well."""

    rule, related, operation = "get.projection", ("get.attributes-to-get",), BATCH_GET
    unseen_set = 8

    def select(self, item: Item, get: Get) -> Item | None:
        selected, key = super().select(item, get) or {}, get.canonical.keys()
        return selected if key <= selected.keys() else {name: selected[name] for name in selected if name not in key}


class LosesSelectionUnderArn(Confined):
    """A batch read files selections by the name as sent and seeks them by the table's, so an ARN gets whole items."""

    rule, related, operation = "get.projection", ("get.arn", "get.attributes-to-get"), BATCH_GET
    unseen_set = 8

    def select(self, item: Item, get: Get) -> Item | None:
        return super().select(item, get) if get.table.label == get.table.name else item
