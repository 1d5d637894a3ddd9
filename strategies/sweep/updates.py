"""Updates that are valid as requests: their effects, what they return, and the flaws that only the item shows."""

# Empty lists and maps are among the values here, and they have no type of their own.
# pyright: reportUnknownVariableType=false, reportUnknownArgumentType=false

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ...reference.actions import Update, changes_of
from ...reference.documents import Json
from ...reference.items.values import Item
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.single import UPDATE_ITEM
from ...reference.operations.transact import TRANSACT_WRITE
from ..build import filled, nest, scenario, typed, without
from ..operations.carriers import UPDATING, changes, condition, send, table
from ..recipes import text_of
from ..tables import INDEXED, K0, NUMBER, index_keys, key
from .common import RuleAction, RuleScenarios, SweepScope, as_examined, carried


def _update(rule: str, stored: dict[str, Json] | None, text: str, *values: Json, **names: str) -> RuleAction:
    """`stored` is what the item has beside its key."""
    action = Update(table(), K0, changes(text, *values, **names) if text else ())
    return rule, action, None if stored is None else K0 | _map(**stored)["M"]


def _map(**members: Json) -> Item:
    return {"M": {name: typed(value) for name, value in members.items()}}


_ABC = {"l": ["a", "b", "c"]}
_NINES = {"N": "9" * 38}
_RETURNING = {
    "item.return-updated": [
        "SET a = :v", "SET c = :v", "SET m.x = :v", "SET a = a, c = :v", "SET a = a, b = :v", "SET c = :v REMOVE a",
        "SET l[1] = :v",
    ],
    "item.return-updated-list": ["SET l[1] = :v", "SET l[9] = :v", "SET l[2] = :v", "SET c = :v REMOVE l[0]"],
}  # fmt: skip


def _effects() -> Iterator[RuleAction]:
    for value in ["new", {"N": "1.50"}, {"B": "/w=="}, None, [], {"SS": ["a"]}, ""]:
        yield _update("write.effect", {"a": "old", "b": "old"}, "SET a = :v", value)
    yield _update("write.effect", {"b": {"NS": ["1"]}, "c": {"B": "/w=="}, "d": _map(x=None)}, "SET a = :v", "new")
    every_clause = "DELETE s :v ADD n :w REMOVE b SET a = :w"
    yield _update("update.case", {"n": 1, "s": {"SS": ["a", "b"]}, "b": 1}, every_clause, {"SS": ["a"]}, 1)
    for stored, text in [
        ({"a": "a"}, "SET b = a"),
        ({"a": "a", "b": "b"}, "SET a = b, b = a"),
        ({"a": "a"}, "REMOVE a SET b = a"),
        ({"a": "a"}, "SET a = a"),
        ({}, "SET a = pk"),
        ({"m": _map(x="a")}, "SET a = m.x"),
        (_ABC, "SET a = l[1]"),
        (None, "SET a = pk"),
        (_ABC, "SET l[0] = l"),  # without a copy, these two make a value that holds itself
        ({"m": _map(x="a")}, "SET m.x = m"),
    ]:
        yield _update("update.old-item", stored, text)
    yield _update("update.old-item", {"a": 1}, "SET a = :v, b = a + :v", 5)
    yield _update("update.old-item", {"a": _map(x="a")}, "SET b = a, a.x = :v", "b")
    for stored, text, value in [
        (1, "n + :v", 2),
        (1, "n - :v", 2),
        (1, ":v - n", 5),
        (0.1, "n + :v", 0.2),
        (3.75, "n - :v", 0.75),
        (1, "n - :v", 1),
        (1, "n + :v", {"N": "1e2"}),
        ({"N": "9007199254740992"}, "n + :v", 1),
        (_NINES, "n + :v", 1),
        ({"N": "1" * 37}, "n + :v", 0.5),
        (1, ":v + :v", 2),
    ]:
        yield _update("update.arithmetic", {"n": stored}, f"SET n = {text}", value)
    yield _update("update.arithmetic", {"n": 2}, "SET a = n + n")
    for text in ["(n + :v)", "((n) + (:v))", "(:v)", "(n) + :v"]:
        yield _update("update.parentheses", {"n": 1}, f"SET n = {text}", 2)
    for stored, text in [
        ({"a": "old"}, "a, :v"),
        ({}, "a, :v"),
        ({"a": None}, "a, :v"),
        ({"b": "old"}, "b, :v"),
        ({}, "pk, :v"),
        ({}, "a, if_not_exists(b, :v)"),
        ({"m": _map()}, "m.x, :v"),
    ]:
        yield _update("update.if-not-exists", stored, f"SET a = if_not_exists({text})", "new")
    yield _update("update.if-not-exists", {"b": "old"}, "SET a = if_not_exists(a, b)")
    for stored in ({}, {"n": 5}):
        yield _update("update.if-not-exists", stored, "SET n = if_not_exists(n, :v) + :w", 0, 1)
    for stored, text in [
        (_ABC, "l, :v"),
        (_ABC, ":v, l"),
        ({}, "if_not_exists(l, :v), :v"),
        ({"l": []}, "l, :v"),
        ({}, ":v, :v"),
    ]:
        yield _update("update.list-append", stored, f"SET l = list_append({text})", ["a", ["x"]])
    yield _update("update.list-append", _ABC | {"k": ["x"]}, "SET a = list_append(k, l)")
    for text in [
        "SET l[1] = :v",
        "REMOVE l[0] SET l[2] = :v",
        "SET l[1] = :v REMOVE l[0]",
        "REMOVE l[0], l[1] SET a = :v",
        "REMOVE l[2], l[0] SET a = :v",
    ]:
        yield _update("update.list-positions", _ABC, text, "x")
    yield _update("update.list-positions", {"l": ["a", _map(x="a")]}, "REMOVE l[0] SET l[1].x = :v", "x")
    yield _update("update.list-positions", {"l": [*range(12)]}, "REMOVE l[10], l[2]")
    for text in [
        "SET l[3] = :v, a = :w",
        "SET l[9] = :v, a = :w",
        "SET l[9] = :v, l[4] = :w",
        "SET l[3] = :v, a = :w REMOVE l[4]",
        "SET l[5] = :v ADD l[4] :w",
        "SET l[9] = :v, a = :w REMOVE l[3]",
    ]:
        yield _update("update.list-past-end", _ABC, text, "x", 1)
    yield _update("update.list-past-end", _ABC, "REMOVE l[3]")
    yield _update("update.parent", {"m": _map(x="a", y="a")}, "SET m.x = :v", "b")
    yield _update("update.parent", {"m": _map(n=_map())}, "SET m.n.x = :v", "b")
    for stored, path in [
        ({"a": "a", "b": "b"}, "a"),
        ({}, "a"),
        ({"m": _map(x="a")}, "m.x"),
        ({"m": _map()}, "m.x"),
        ({"l": ["a"]}, "l[0]"),
        (_ABC, "l[1]"),
    ]:
        yield _update("update.remove", stored, f"REMOVE {path}")
    for stored, path, value in [
        ({"a": 1}, "a", 2),
        ({}, "a", 2),
        ({"a": 0.1}, "a", -0.3),
        ({"a": {"N": "1" * 37}}, "a", 0.5),
        ({"a": {"SS": ["a", "b"]}}, "a", {"SS": ["b", "c"]}),
        ({}, "a", {"SS": ["a"]}),
        ({"a": {"NS": ["1"]}}, "a", {"NS": ["1.0", "2"]}),
        ({"a": {"BS": ["AQ=="]}}, "a", {"BS": ["Ag=="]}),
        ({"m": _map(x=1)}, "m.x", 2),
        ({"m": _map()}, "m.x", 2),
        ({"l": [1, 2]}, "l[1]", 2),
    ]:
        yield _update("update.add", stored, f"ADD {path} :v", value)
    for stored, path, value in [
        ({"a": {"SS": ["a", "b"]}}, "a", {"SS": ["b", "c"]}),
        ({"a": {"SS": ["a"]}}, "a", {"SS": ["a"]}),
        ({}, "a", {"SS": ["a"]}),
        ({"a": {"SS": ["a", "b", "c"]}}, "a", {"SS": ["a", "c"]}),
        ({"a": {"NS": ["1", "2"]}}, "a", {"NS": ["1.0"]}),
        ({"a": {"BS": ["AQ==", "Ag=="]}}, "a", {"BS": ["Ag=="]}),
        ({"m": _map(x={"SS": ["a"]})}, "m.x", {"SS": ["a"]}),
        ({"l": [{"SS": ["a"]}, "b"]}, "l[0]", {"SS": ["a"]}),
    ]:
        yield _update("update.delete", stored, f"DELETE {path} :v", value)
    yield from (_update("update.upsert", None, text, 1) for text in ["SET a = :v", "ADD a :v", "SET a = :v REMOVE b"])
    yield from (_update("update.upsert", stored, "") for stored in (None, {"a": "a"}))
    yield from (_update("update.no-upsert", None, text) for text in ["REMOVE a", "REMOVE a.b"])
    yield _update("update.no-upsert", None, "DELETE a :v", {"SS": ["a"]})
    for name in ("name", "a.b", "a[0]"):
        yield _update("item.name-literal", {"a": _map(b="a")}, "SET #v = :v", "b", v=name)


def _faults() -> Iterator[RuleAction]:
    for text in ["SET a = b", "SET a = if_not_exists(a, b)", "SET a = m.y", "SET a = l[5]"]:
        yield _update("update.missing-operand", _ABC | {"m": _map()}, text)
    yield _update("update.missing-operand", {}, "SET n = n + :v", 1)
    yield _update("update.missing-operand", {}, "SET l = list_append(l, :v)", [1])
    for stored, text, value in [
        ("1", "SET a = a + :v", 1),
        ("a", "SET a = list_append(a, :v)", [1]),
        ("1", "ADD a :v", 1),
        ({"NS": ["1"]}, "ADD a :v", {"SS": ["a"]}),
        ({"NS": ["1"]}, "DELETE a :v", {"SS": ["1"]}),
        (["a"], "DELETE a :v", {"SS": ["a"]}),
        (None, "SET a = a - :v", 1),
    ]:
        yield _update("update.stored-type", {"a": stored}, text, value)
    for stored, path in [
        ({}, "a.x"),
        ({"a": "a"}, "a.x"),
        ({"a": 1}, "a.x"),
        ({"a": _map()}, "a[0]"),
        ({"a": []}, "a.x"),
        ({"a": []}, "a[0].x"),
        ({}, "a[0]"),
        (None, "a.x"),
    ]:
        yield _update("update.parent", stored, f"SET {path} = :v", "b")
    yield from (_update("update.parent", stored, "REMOVE a.x") for stored in ({}, {"a": "a"}))
    yield _update("update.parent", {}, "ADD a.x :v", 1)
    yield _update("update.parent", {}, "DELETE a.x :v", {"SS": ["a"]})
    huge, tiny = {"N": "9" + "0" * 125}, {"N": "0." + "0" * 129 + "1"}
    for stored, text, value in [
        (huge, "SET n = n + :v", huge),
        (_NINES, "SET n = n + :v", 0.5),
        (huge, "ADD n :v", huge),
        ({"N": "0." + "0" * 129 + "11"}, "SET n = n - :v", tiny),
    ]:
        yield _update("update.overflow", {"n": stored}, text, value)
    for levels in (30, 31):
        yield _update("update.depth", {"m": _map()}, "SET m.x = :v", nest(typed("a"), "M" * levels))


def updates(scope: SweepScope) -> RuleScenarios:
    """The single update gets them all. An operation that may share its evaluator gets the rest as variations."""
    every = [*_effects(), *_faults()]
    yield from carried(UPDATE_ITEM, every)
    for operation in UPDATING[1:]:
        yield from carried(operation, (row for row in scope.few_of_each(every, 2) if changes_of(row[1])))


def key_forms(scope: SweepScope) -> RuleScenarios:
    """Like the other writes, an update finds a number key by its value."""
    for operation, (stored, sent) in product(UPDATING, [("1000", "1e3"), ("1" * 38, "1" * 38)]):
        action = Update(table("@a", NUMBER), {"pk": {"N": sent}}, changes("SET v = :v", "new"))
        yield from carried(operation, [("write.number-key", action, {"pk": {"N": stored}})])


def _returning() -> Iterator[RuleAction]:
    stored = K0 | _map(a="old", b="old", m=_map(x="old", y="old"), l=["a", "b"], n=1)["M"]
    for rule, texts in _RETURNING.items():
        for text, mode in product(texts, ["UPDATED_NEW", "UPDATED_OLD"]):
            yield rule, Update(table(), K0, changes(text, "new"), returns=mode), stored
    for text in ("REMOVE a", "ADD n :v"):
        yield "item.return-updated", Update(table(), K0, changes(text, 1), returns="UPDATED_NEW"), stored
    for mode, item in product(["ALL_OLD", "ALL_NEW", "NONE", "UPDATED_OLD"], [K0 | {"b": typed("old")}, None]):
        yield "item.return-all", Update(table(), K0, changes("SET a = :v", "new"), returns=mode), item


def returned(scope: SweepScope) -> RuleScenarios:
    for operation in (UPDATE_ITEM, BATCH_EXECUTE):
        yield from carried(operation, _returning())


def indexes(scope: SweepScope) -> RuleScenarios:
    item = key(INDEXED) | index_keys(INDEXED) | {"n": typed(1), "e": typed(""), "long": typed(text_of(2049))}
    texts: list[tuple[str, str, list[Json]]] = [
        ("write.index-contents", "SET gpk = :v", ["other"]),
        ("write.index-contents", "REMOVE lsk", []),
        ("write.index-contents", "ADD gsk :v", [1]),
        ("write.index-contents", "SET a = :v", ["new"]),
        ("update.key", "SET pk = :v", ["other"]),
        ("update.key", "REMOVE sk", []),
        ("update.key", "SET sk = sk", []),
        ("update.index-key-literal", "SET lsk = :v", [1]),
        ("update.index-key-literal", "SET gpk = :v", [None]),
        ("update.index-key-literal", "SET gpk = n + :v", [1]),
        ("update.index-key-literal", "SET gpk = :v", [text_of(2049)]),
        ("update.index-key-empty", "SET gpk = :v", [""]),
        ("update.index-key-empty", "SET lsk = e", []),
        ("update.index-key-computed", "SET lsk = n", []),
        ("update.index-key-computed", "SET gpk = #v", []),
        ("item.path-into-key", "SET gpk.a = :v", ["a"]),
        ("item.path-into-key", "SET gpk[0] = :v", ["a"]),
    ]
    for operation, (rule, text, values) in product(UPDATING, texts):
        action = Update(table("@a", INDEXED), key(INDEXED), changes(text, *values, v="long"))
        needed = without(item, *(name for name in ("e", "long") if name not in text and "#v" not in text))
        yield from carried(operation, [(rule, action, needed)])
        if operation is UPDATE_ITEM and rule in ("update.key", "update.index-key-literal") and len(text) < 14:
            late = send(operation, replace(action, condition=condition("attribute_not_exists(pk)")))
            for _, one in as_examined(scenario(late, on=INDEXED, given=[needed]), rule):
                yield "item.error-order", one


def limits(scope: SweepScope) -> RuleScenarios:
    for operation, excess in product(UPDATING, (0, 1)):
        action = Update(table(), K0, changes("SET a = :v", text_of(scope.limits.item - 400_001 + excess)))
        yield from carried(operation, [("update.item-size", action, filled(K0, 400_000))])
    for given, value in [([K0], "a"), ([filled(K0, 4000)], "a"), ([K0], text_of(1100)), ([], "a")]:
        step = send(UPDATE_ITEM, Update(table(), K0, changes("SET a = :v", value)), ReturnConsumedCapacity="TOTAL")
        yield "item.capacity", scenario(step, given=given)
    moving = Update(table("@a", INDEXED), key(INDEXED), changes("SET gpk = :v", "other"))
    step = send(UPDATE_ITEM, moving, ReturnConsumedCapacity="INDEXES")
    yield "capacity.index-change", scenario(step, on=INDEXED, given=[key(INDEXED) | index_keys(INDEXED)])
    faulty = Update(table(), K0, changes("SET a = b"), condition=condition("attribute_not_exists(pk)"))
    for operation, rule in [(UPDATE_ITEM, "item.error-order"), (TRANSACT_WRITE, "transact.condition-first")]:
        yield rule, scenario(send(operation, faulty), given=[K0])


GENERATORS = (key_forms, updates, returned, indexes, limits)
