"""Faults in how a value is stored."""

from base64 import b64decode, b64encode

from dynacheck.reference.actions import Action
from dynacheck.reference.documents import Json, Object, dump
from dynacheck.reference.items.numbers import normalise
from dynacheck.reference.items.values import SETS, Item, Value, unwrap
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import StoredTable

from .bases import Current


class _Mangles(Fault):
    def mangle(self, kind: str, content: Json) -> Json:
        raise NotImplementedError

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        keys = dict(
            table.definition.key + tuple(attribute for index in table.definition.indexes for attribute in index.key)
        )
        table.write(action.key, item and {n: v if n in keys else self._value(v) for n, v in item.items()})

    def _value(self, value: Object) -> Object:
        ((kind, content),) = value.items()
        if kind == "M":
            return {kind: {name: self._value(child) for name, child in content.items()}}
        return {kind: self.mangle(kind, list(map(self._value, content)) if kind == "L" else content)}


class GarblesBinaries(_Mangles):
    """Binary values pass through a URL-safe codec that loses bits."""

    rule = "value.round-trip"

    def mangle(self, kind: str, content: Json) -> Json:
        return content.replace("/", "A").replace("+", "A") if kind == "B" else content


class DropsRepeatsInLists(_Mangles):
    """A list is stored like a set."""

    rule = "value.round-trip"
    only = ("2012-08-10", "appsync")

    def mangle(self, kind: str, content: Json) -> Json:
        return list({dump(element): element for element in content}.values()) if kind == "L" else content


class StoresFloats(_Mangles):
    """Numbers are stored as doubles."""

    rule = "number.precision"

    def mangle(self, kind: str, content: Json) -> Json:
        return normalise(repr(min(max(float(content), -9e125), 9e125))) if kind == "N" else content


class KeepsSpelling(Fault):
    """Numbers are stored as they were spelled."""

    rule = "number.normalise"

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        table.write(action.key, item and action.attributes | table.definition.attributes_of(action.key))


class KeepsSpellingInNestedSets(Fault):
    """A number set inside a list or map is stored as it was spelled."""

    rule = "number.normalise"
    unseen_set = 1
    only = ("2012-08-10",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        item = item and {name: self._value(value, action.attributes[name], 1) for name, value in item.items()}
        table.write(action.key, item)

    def _value(self, value: Value, sent: Value, level: int) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            return {kind: {name: self._value(child, sent[kind][name], level + 1) for name, child in content.items()}}
        if kind == "L":
            return {kind: [self._value(child, sent[kind][at], level + 1) for at, child in enumerate(content)]}
        return sent if kind == "NS" and level > 1 else value


class LosesProtoMembers(Fault):
    """Items are copied into plain JavaScript objects, so an attribute or map member named __proto__ is lost."""

    rule = "value.round-trip"
    unseen_set = 1
    only = ("2012-08-10",)

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        key = table.definition.attributes_of(action.key)
        table.write(action.key, item and self._value({"M": item})["M"] | key)

    def _value(self, value: Value) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            return {kind: {name: self._value(child) for name, child in content.items() if name != "__proto__"}}
        return {kind: [self._value(child) for child in content]} if kind == "L" else value


class _Rewriting(Current):
    """Passes each value beside the keys, at any depth, through `rewrite` as it is stored."""

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        key = table.definition.attributes_of(action.key)
        table.write(action.key, item and {name: self._walk(value) for name, value in item.items()} | key)

    def _walk(self, value: Value) -> Value:
        kind, content = unwrap(value)
        if kind == "M":
            value = {kind: {name: self._walk(child) for name, child in content.items()}}
        elif kind == "L":
            value = {kind: [self._walk(child) for child in content]}
        return self.rewrite(value)

    def rewrite(self, value: Value) -> Value:
        return value


class LosesMemberWhenSetGrows(_Rewriting):
    """A set's buffer grows at 16 members, and the member that made it grow is lost."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")
    unseen_set = 2

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: content[:16] + content[17:]} if kind in SETS else value


class StoresListsUnderTextIndexes(_Rewriting):
    """List elements are stored under their indexes as text, so a list of more than ten is reordered."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")
    unseen_set = 2

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: [content[at] for at in sorted(range(len(content)), key=str)]} if kind == "L" else value


class CountsMapMembersInFourBits(_Rewriting):
    """A map is always written in the short form, so members after the fifteenth are lost."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")
    unseen_set = 2

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: {name: content[name] for name in list(content)[:15]}} if kind == "M" else value


class CutsLongSetMembers(_Rewriting):
    """The members of a string set are kept in a column of 255 characters, and longer ones are cut."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")
    unseen_set = 2

    def rewrite(self, value: Value) -> Value:
        kind, content = unwrap(value)
        return {kind: sorted({text[:255] for text in content})} if kind == "SS" else value


class WrapsBinaryLengths(Current):
    """A binary attribute's length is stored in 16 bits, so one of 64 KB or more is cut."""

    rule, related = "value.round-trip", ("write.effect", "get.items", "write.index-contents")
    unseen_set = 3

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        binaries = {name: b64decode(value["B"]) for name, value in (item or {}).items() if "B" in value}
        cut = {name: {"B": b64encode(data[: len(data) % 2**16]).decode()} for name, data in binaries.items()}
        table.write(action.key, item and item | cut)


class CutsLongAttributeNames(Current):
    """An attribute that keys nothing is stored in a column of its name, which is cut to 63 characters."""

    rule, related = "value.round-trip", ("value.name-long", "write.effect", "get.items", "write.index-contents")
    unseen_set = 4

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        keys = {name for one in (table.definition, *table.definition.indexes) for name, _ in one.key}
        table.write(action.key, item and {name if name in keys else name[:63]: value for name, value in item.items()})


class DecodesLongStringsInPieces(Current):
    """A batch decodes a string attribute 8 KB at a time, which destroys a character that spans two pieces."""

    rule, related = "value.round-trip", ("write.effect", "write.put-replaces", "write.index-contents")
    unseen_set = 6

    def write(self, table: StoredTable, action: Action, item: Item | None) -> None:
        long = {name: one["S"] for name, one in (item or {}).items() if len(one.get("S", "")) > 2**11}
        table.write(action.key, item and item | {name: {"S": self._decoded(text)} for name, text in long.items()})

    def _decoded(self, text: str) -> str:
        raw = text.encode(errors="surrogatepass")
        return "".join(raw[at : at + 2**13].decode(errors="replace") for at in range(0, len(raw), 2**13))
