"""Updates that are valid as requests: their effects, what they return, and the flaws that only the item shows."""

# Empty lists and maps are among the values here, and they have no type of their own.
# pyright: reportUnknownVariableType=false, reportUnknownArgumentType=false

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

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


def _map(**members: Json) -> Item:
    return {"M": {name: typed(value) for name, value in members.items()}}


# By rule: what the item has beside its key, or None if there is no item; the expression; and its values.
Updates = dict[str, list[tuple[Any, ...]]]

_ABC, _OLD = {"l": ["a", "b", "c"]}, {"a": "old", "b": "old"}
_A, _AB, _BC = {"SS": ["a"]}, {"SS": ["a", "b"]}, {"SS": ["b", "c"]}
_NINES, _HUGE, _TINY = {"N": "9" * 38}, {"N": "9" + "0" * 125}, "0." + "0" * 129 + "1"
_APPENDED = ["a", ["x"]]

_EFFECTS: Updates = {
    "write.effect": [
        *((_OLD, "SET a = :v", value) for value in ["new", {"N": "1.50"}, {"B": "/w=="}, None, [], _A, ""]),
        ({"b": {"NS": ["1"]}, "c": {"B": "/w=="}, "d": _map(x=None)}, "SET a = :v", "new"),
    ],
    "update.case": [({"n": 1, "s": _AB, "b": 1}, "DELETE s :v ADD n :w REMOVE b SET a = :w", _A, 1)],
    "update.old-item": [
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
        ({"a": 1}, "SET a = :v, b = a + :v", 5),
        ({"a": _map(x="a")}, "SET b = a, a.x = :v", "b"),
    ],
    "update.arithmetic": [
        ({"n": 1}, "SET n = n + :v", 2),
        ({"n": 1}, "SET n = n - :v", 2),
        ({"n": 1}, "SET n = :v - n", 5),
        ({"n": 0.1}, "SET n = n + :v", 0.2),
        ({"n": 3.75}, "SET n = n - :v", 0.75),
        ({"n": 1}, "SET n = n - :v", 1),
        ({"n": 1}, "SET n = n + :v", {"N": "1e2"}),
        ({"n": {"N": "9007199254740992"}}, "SET n = n + :v", 1),
        ({"n": _NINES}, "SET n = n + :v", 1),
        ({"n": {"N": "1" * 37}}, "SET n = n + :v", 0.5),
        ({"n": 1}, "SET n = :v + :v", 2),
        ({"n": 2}, "SET a = n + n"),
    ],
    "update.parentheses": [({"n": 1}, f"SET n = {own}", 2) for own in ["(n + :v)", "((n) + (:v))", "(:v)", "(n) + :v"]],
    "update.if-not-exists": [
        *((stored, "SET a = if_not_exists(a, :v)", "new") for stored in [{"a": "old"}, {}, {"a": None}]),
        ({"b": "old"}, "SET a = if_not_exists(b, :v)", "new"),
        ({}, "SET a = if_not_exists(pk, :v)", "new"),
        ({}, "SET a = if_not_exists(a, if_not_exists(b, :v))", "new"),
        ({"m": _map()}, "SET a = if_not_exists(m.x, :v)", "new"),
        ({"b": "old"}, "SET a = if_not_exists(a, b)"),
        *((stored, "SET n = if_not_exists(n, :v) + :w", 0, 1) for stored in ({}, {"n": 5})),
    ],
    "update.list-append": [
        (_ABC, "SET l = list_append(l, :v)", _APPENDED),
        (_ABC, "SET l = list_append(:v, l)", _APPENDED),
        ({}, "SET l = list_append(if_not_exists(l, :v), :v)", _APPENDED),
        ({"l": []}, "SET l = list_append(l, :v)", _APPENDED),
        ({}, "SET l = list_append(:v, :v)", _APPENDED),
        (_ABC | {"k": ["x"]}, "SET a = list_append(k, l)"),
    ],
    "update.list-positions": [
        *((_ABC, text, "x") for text in ["SET l[1] = :v", "REMOVE l[0] SET l[2] = :v", "SET l[1] = :v REMOVE l[0]"]),
        *((_ABC, f"REMOVE {paths} SET a = :v", "x") for paths in ["l[0], l[1]", "l[2], l[0]"]),
        ({"l": ["a", _map(x="a")]}, "REMOVE l[0] SET l[1].x = :v", "x"),
        ({"l": [*range(12)]}, "REMOVE l[10], l[2]"),
    ],
    "update.list-past-end": [
        (_ABC, "SET l[3] = :v, a = :w", "x", 1),
        (_ABC, "SET l[9] = :v, a = :w", "x", 1),
        (_ABC, "SET l[9] = :v, l[4] = :w", "x", 1),
        (_ABC, "SET l[3] = :v, a = :w REMOVE l[4]", "x", 1),
        (_ABC, "SET l[5] = :v ADD l[4] :w", "x", 1),
        (_ABC, "SET l[9] = :v, a = :w REMOVE l[3]", "x", 1),
        (_ABC, "REMOVE l[3]"),
    ],
    "update.parent": [({"m": _map(x="a", y="a")}, "SET m.x = :v", "b"), ({"m": _map(n=_map())}, "SET m.n.x = :v", "b")],
    "update.remove": [
        *((stored, "REMOVE a") for stored in [{"a": "a", "b": "b"}, {}]),
        *(({"m": stored}, "REMOVE m.x") for stored in [_map(x="a"), _map()]),
        ({"l": ["a"]}, "REMOVE l[0]"),
        (_ABC, "REMOVE l[1]"),
    ],
    "update.add": [
        *((stored, "ADD a :v", 2) for stored in [{"a": 1}, {}]),
        ({"a": 0.1}, "ADD a :v", -0.3),
        ({"a": {"N": "1" * 37}}, "ADD a :v", 0.5),
        ({"a": _AB}, "ADD a :v", _BC),
        ({}, "ADD a :v", _A),
        ({"a": {"NS": ["1"]}}, "ADD a :v", {"NS": ["1.0", "2"]}),
        ({"a": {"BS": ["AQ=="]}}, "ADD a :v", {"BS": ["Ag=="]}),
        *(({"m": stored}, "ADD m.x :v", 2) for stored in [_map(x=1), _map()]),
        ({"l": [1, 2]}, "ADD l[1] :v", 2),
    ],
    "update.delete": [
        ({"a": _AB}, "DELETE a :v", _BC),
        *((stored, "DELETE a :v", _A) for stored in [{"a": _A}, {}]),
        ({"a": {"SS": ["a", "b", "c"]}}, "DELETE a :v", {"SS": ["a", "c"]}),
        ({"a": {"NS": ["1", "2"]}}, "DELETE a :v", {"NS": ["1.0"]}),
        ({"a": {"BS": ["AQ==", "Ag=="]}}, "DELETE a :v", {"BS": ["Ag=="]}),
        ({"m": _map(x=_A)}, "DELETE m.x :v", _A),
        ({"l": [_A, "b"]}, "DELETE l[0] :v", _A),
    ],
    "update.upsert": [
        *((None, text, 1) for text in ["SET a = :v", "ADD a :v", "SET a = :v REMOVE b"]),
        *((stored, "") for stored in (None, {"a": "a"})),
    ],
    "update.no-upsert": [(None, text, _A) for text in ["REMOVE a", "REMOVE a.b", "DELETE a :v"]],
}
_FAULTS: Updates = {
    "update.missing-operand": [
        *((_ABC | {"m": _map()}, f"SET a = {operand}") for operand in ["b", "if_not_exists(a, b)", "m.y", "l[5]"]),
        ({}, "SET n = n + :v", 1),
        ({}, "SET l = list_append(l, :v)", [1]),
    ],
    "update.stored-type": [
        ({"a": "1"}, "SET a = a + :v", 1),
        ({"a": "a"}, "SET a = list_append(a, :v)", [1]),
        ({"a": "1"}, "ADD a :v", 1),
        ({"a": {"NS": ["1"]}}, "ADD a :v", _A),
        ({"a": {"NS": ["1"]}}, "DELETE a :v", {"SS": ["1"]}),
        ({"a": ["a"]}, "DELETE a :v", _A),
        ({"a": None}, "SET a = a - :v", 1),
    ],
    "update.parent": [
        *((stored, "SET a.x = :v", "b") for stored in [{}, {"a": "a"}, {"a": 1}]),
        ({"a": _map()}, "SET a[0] = :v", "b"),
        *(({"a": []}, f"SET {path} = :v", "b") for path in ["a.x", "a[0].x"]),
        ({}, "SET a[0] = :v", "b"),
        (None, "SET a.x = :v", "b"),
        *((stored, "REMOVE a.x") for stored in ({}, {"a": "a"})),
        ({}, "ADD a.x :v", 1),
        ({}, "DELETE a.x :v", _A),
    ],
    "update.overflow": [
        ({"n": _HUGE}, "SET n = n + :v", _HUGE),
        ({"n": _NINES}, "SET n = n + :v", 0.5),
        ({"n": _HUGE}, "ADD n :v", _HUGE),
        ({"n": {"N": f"{_TINY}1"}}, "SET n = n - :v", {"N": _TINY}),
    ],
    "update.depth": [({"m": _map()}, "SET m.x = :v", nest(typed("a"), "M" * levels)) for levels in (30, 31)],
}
_RETURNING = {
    "item.return-updated": [
        "SET a = :v", "SET c = :v", "SET m.x = :v", "SET a = a, c = :v", "SET a = a, b = :v", "SET c = :v REMOVE a",
        "SET l[1] = :v",
    ],
    "item.return-updated-list": ["SET l[1] = :v", "SET l[9] = :v", "SET l[2] = :v", "SET c = :v REMOVE l[0]"],
}  # fmt: skip


def _actions(updates: Updates, **names: str) -> Iterator[RuleAction]:
    for rule, rows in updates.items():
        for stored, text, *values in rows:
            action = Update(table(), K0, changes(text, *values, **names) if text else ())
            yield rule, action, None if stored is None else K0 | _map(**stored)["M"]


def updates(scope: SweepScope) -> RuleScenarios:
    """The single update gets them all. An operation that may share its evaluator gets the rest as variations."""
    naming: Updates = {"item.name-literal": [({"a": _map(b="a")}, "SET #v = :v", "b")]}
    named = (row for name in ("name", "a.b", "a[0]") for row in _actions(naming, v=name))
    every = [*_actions(_EFFECTS), *named, *_actions(_FAULTS)]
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
