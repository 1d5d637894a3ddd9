"""Faults in what a read returns."""

from ...actions import Action, Effect, Get, table_name
from ...documents import Object, Path
from ...expressions.projection import project
from ...items.values import Item
from ...model.objections import Objection
from ...model.traits import ARN_AND_NAME
from ...operations import Examination
from ...tables import ARN_PREFIX
from ..store import Store, StoredTable
from .fault import Deferring, Fault


class SkipsLastKey(Fault):
    """The last of several keys is not looked up."""

    rule = "get.items"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        *others, last = exam.on(get.table)
        return None if others and get is last else super().read(store, exam, get)


class NeverCatchesUp(Fault):
    """A read without ConsistentRead goes to a replica that stays empty."""

    rule = "get.items"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return super().read(store, exam, get) if get.options.consistent else None


class ReadsOldVersions(Fault):
    """A consistent read of an overwritten item returns what it was before."""

    rule = "get.consistent-read"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.past = table.past or {}
        table.write(action.key, item)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        table = store.tables[get.table.name]
        current, previous = table.items.get(get.key), (table.past or {}).get(get.key, [None])[-1]
        return current and ((get.options.paths is None and previous) or current)


class ReadsWithoutCase(Fault):
    """Keys are looked up under a collation that ignores case."""

    rule = "get.distinct-keys"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        items, folded = store.tables[get.table.name].items, (get.key[0].lower(), *get.key[1:])
        alike = sorted(key for key in items if (key[0].lower(), *key[1:]) == folded)
        return items.get(alike[0] if alike and get.table.definition.key[0].type == "S" else get.key)


class ReadsByText(Fault):
    """A read's number key is compared as text."""

    rule, related = "get.number-key", ("get.duplicate-number",)

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return store.tables[get.table.name].items.get(get.table.definition.key_of(get.attributes))


class ReturnsBothSpellings(Fault):
    """Two spellings of one number key return the item twice."""

    rule = "get.duplicate-number"

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if any(objection.rule == self.rule for objection in exam.objections):
            exam.actions = exam.actions * 2
        return exam.objections


class ReturnsPlaceholders(Fault):
    """A key without an item returns an item of just that key."""

    rule = "get.missing-item"

    def read(self, store: Store, exam: Examination, get: Get) -> Item | None:
        return super().read(store, exam, get) or (get.canonical if get.options.paths is None else None)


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


class NeverPages(Fault):
    """Every item is returned, however large the answer."""

    rule = "get.response-size"

    def page(self, exam: Examination) -> int:
        return exam.objections.limits.page * 100


class ForgetsOptions(Deferring):
    """UnprocessedKeys has the keys and none of their table's options."""

    rule = "get.unprocessed-shape"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for label, entry in answer.get("UnprocessedKeys", {}).items():
            answer["UnprocessedKeys"][label] = {"Keys": entry["Keys"]}


class ReturnsUnprocessedToo(Deferring):
    """An unprocessed key's item is returned as well."""

    rule, related = "get.unprocessed-shape", ("get.response-size",)

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        for effect in effects:
            if isinstance(get := effect.action, Get) and not effect.done and (item := self.read(store, exam, get)):
                effect.returned = self.select(item, get)

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        for effect in effects:
            if "Responses" in answer and not effect.done and effect.returned is not None:
                answer["Responses"][effect.action.table.label].append(effect.returned)


class SucceedsWithoutReading(Fault):
    """A read of a hundred keys is handed back whole, in a success."""

    rule = "get.progress"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "Responses" in answer and len(effects) == 100:
            answer["Responses"] = {}
            answer["UnprocessedKeys"] = exam.operation.encode(exam.call)["RequestItems"]


class ResolvesArnsInAnswers(Fault):
    """Responses names a table by its name although the request gave its ARN."""

    rule = "get.arn"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if "Responses" in answer:
            answer["Responses"] = {table_name(label): items for label, items in answer["Responses"].items()}


class AnswersNameAndArn(Fault):
    """A table that is named both ways is answered twice."""

    rule = "get.arn-and-name"

    def amend(self, exam: Examination, effects: list[Effect], answer: Object) -> None:
        if ARN_AND_NAME in exam.objections.spelling:
            for table in exam.tables:
                items = answer["Responses"][table.label]
                answer["Responses"] |= {table.name: items, ARN_PREFIX + table.name: items}
