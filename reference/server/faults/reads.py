"""Faults in what a read returns."""

from dataclasses import replace

from ...documents import Object, Path
from ...model.batch import Batch, Entry, Objection, Part
from ...projection import project
from ...tables import ARN_PREFIX
from ...values import Item
from ..conduct import Result
from ..store import Storage, StoredTable
from .fault import Deferring, Fault


class SkipsLastKey(Fault):
    """The last of several keys is not looked up."""

    rule = "get.items"

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        return None if part.entries[1:] and entry is part.entries[-1] else super().read(store, part, entry)


class NeverCatchesUp(Fault):
    """A read without ConsistentRead goes to a replica that stays empty."""

    rule = "get.items"

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        return super().read(store, part, entry) if part.consistent else None


class ReadsOldVersions(Fault):
    """A consistent read of an overwritten item returns what it was before."""

    rule = "get.consistent-read"

    def write(self, table: StoredTable, entry: Entry) -> None:
        table.past = table.past or {}
        table.write(entry.key, entry.item)

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        table = store.tables[part.name]
        current, previous = table.items.get(entry.key), (table.past or {}).get(entry.key, [None])[-1]
        return current and ((part.paths is None and previous) or current)


class ReadsWithoutCase(Fault):
    """Keys are looked up under a collation that ignores case."""

    rule = "get.distinct-keys"

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        items = store.tables[part.name].items
        alike = sorted(
            key
            for key in items
            if part.table.key[0].type == "S" and (key[0].lower(), key[1:]) == (entry.key[0].lower(), entry.key[1:])
        )
        return items.get(alike[0] if alike else entry.key)


class ReadsByText(Fault):
    """A read's number key is compared as text."""

    rule, related = "get.number-key", ("get.duplicate-number",)

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        return store.tables[part.name].items.get(part.table.key_of(entry.sent))


class ReturnsBothSpellings(Fault):
    """Two spellings of one number key return the item twice."""

    rule = "get.duplicate-number"

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        for part in batch.parts if any(objection.rule == self.rule for objection in batch.objections) else ():
            part.entries = part.entries * 2
        return batch.objections


class ReturnsPlaceholders(Fault):
    """A key without an item returns an item of just that key."""

    rule = "get.missing-item"

    def read(self, store: Storage, part: Part, entry: Entry) -> Item | None:
        return super().read(store, part, entry) or (part.table.attributes_of(entry.key) if part.paths is None else None)


class _Reselects(Fault):
    style = "ProjectionExpression"

    def paths(self, part: Part, paths: list[Path]) -> list[Path]:
        raise NotImplementedError

    def select(self, item: Item, part: Part) -> Item:
        return project(item, self.paths(part, part.paths) if part.paths and self.style in part.options else part.paths)


class IgnoresProjections(_Reselects):
    """A ProjectionExpression is ignored."""

    rule = "get.projection"

    def paths(self, part: Part, paths: list[Path]) -> list[Path]:
        return [()]


class AddsKeysToAttributes(_Reselects):
    """The key is returned although AttributesToGet does not name it."""

    rule, style = "get.attributes-to-get", "AttributesToGet"

    def paths(self, part: Part, paths: list[Path]) -> list[Path]:
        return [*paths, *((name,) for name, _ in part.table.key)]


class ProjectsWholeMaps(_Reselects):
    """A path into a map returns the whole map."""

    rule, related = "get.projection-nested", ("get.projection-no-match",)

    def paths(self, part: Part, paths: list[Path]) -> list[Path]:
        return [path[:1] if path[1:] and isinstance(path[1], str) else path for path in paths]


class KeepsLastListPath(_Reselects):
    """Of several paths into one list, only the last counts."""

    rule = "get.projection-list"

    def paths(self, part: Part, paths: list[Path]) -> list[Path]:
        return list({path[0] if path[1:] and isinstance(path[1], int) else path: path for path in paths}.values())


class SplitsPlaceholders(_Reselects):
    """Placeholders are substituted before parsing, so a dot in a name makes a path."""

    rule = "get.names-literal"

    def paths(self, part: Part, paths: list[Path]) -> list[Path]:
        return [
            tuple(piece for step in path for piece in (step.split(".") if isinstance(step, str) else [step]))
            for path in paths
        ]


class DropsEmptyItems(Fault):
    """An item of which nothing is selected is left out."""

    rule = "get.projection-no-match"

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        for result in results:
            result.returned = result.returned or None


class NeverPages(Fault):
    """Every item is returned, however large the answer."""

    rule = "get.response-size"

    def page(self, batch: Batch) -> int:
        return batch.limits.page * 100


class ForgetsOptions(Deferring):
    """UnprocessedKeys has the keys and none of their table's options."""

    rule = "get.unprocessed-shape"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for label, entry in answer.get("UnprocessedKeys", {}).items():
            answer["UnprocessedKeys"][label] = {"Keys": entry["Keys"]}


class ReturnsUnprocessedToo(Deferring):
    """An unprocessed key's item is returned as well."""

    rule, related = "get.unprocessed-shape", ("get.response-size",)

    def settle(self, batch: Batch, results: list[Result], store: Storage) -> None:
        for result in results if batch.reads else ():
            if not result.processed and (item := self.read(store, result.part, result.entry)):
                result.returned = self.select(item, result.part)

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for result in results if "Responses" in answer else ():
            if not result.processed and result.returned is not None:
                answer["Responses"][result.part.label].append(result.returned)


class SucceedsWithoutReading(Fault):
    """A read of a hundred keys is handed back whole, in a success."""

    rule = "get.progress"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        if "Responses" in answer and len(results) == 100:
            answer["Responses"] = {}
            answer["UnprocessedKeys"] = {
                p.label: {"Keys": [entry.sent for entry in p.entries], **p.options} for p in batch.parts
            }


class ResolvesArnsInAnswers(Fault):
    """Responses names a table by its name although the request gave its ARN."""

    rule = "get.arn"

    def objections(self, batch: Batch, store: Storage) -> list[Objection]:
        batch.parts = [replace(part, label=part.name) if batch.reads else part for part in batch.parts]
        return batch.objections


class AnswersNameAndArn(Fault):
    """A table that is named both ways is answered twice."""

    rule = "get.arn-and-name"

    def amend(self, batch: Batch, results: list[Result], answer: Object) -> None:
        for part in batch.parts if any(trait.rule == self.rule for trait in batch.traits) else ():
            answer["Responses"] |= dict.fromkeys([part.name, ARN_PREFIX + part.name], answer["Responses"][part.label])
