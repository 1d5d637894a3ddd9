"""PartiQL: its spellings, its literals and its flaws, and what each of its two operations makes of a statement."""

# Empty lists and maps are among the values here, and they have no type of their own.
# pyright: reportUnknownVariableType=false, reportUnknownArgumentType=false

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ...reference.actions import Action, Delete, Get, Put, ReadOptions, Update
from ...reference.apis import KB, MAX_KEY_BYTES
from ...reference.documents import Json
from ...reference.operations.batch_execute import BATCH_EXECUTE
from ...reference.operations.execute_transaction import EXECUTE_TRANSACTION
from ...reference.operations.lists import Listed
from ...reference.partiql.parse import MAX_STATEMENT_LENGTH
from ...reference.tables import Table
from .. import expression_flaws
from ..build import filled, nest, on_two, scenario, typed
from ..expression_flaws import STORED
from ..names import OWN_NAME_LENGTH
from ..operations.carriers import STATEMENT_LISTS, changes, condition, send, statements, table
from ..recipes import repeat, text_of
from ..tables import HASH, INDEXED, K0, K1, K2, NUMBERS, OLD, PLAIN, RANGE, index_keys, key
from .common import RuleAction, RuleScenarios, SweepScope, as_examined, carried

_A = table()
_SPELLINGS = {
    "lower-case": "statement.case",
    "comments": "statement.space", "semicolon": "statement.space", "quoted-table": "statement.table-name",
    "all-quoted": "statement.string-opaque", "all-parameters": "statement.parameters",
    "some-parameters": "statement.parameters",
}  # fmt: skip
_LITERALS: list[Json] = [
    "a", 12, -1.5, True, False, None, ["a", ["b"]], [], {"M": {"a": typed("a")}}, {"M": {}}, {"SS": ["a", "b"]},
    {"NS": ["1", "2"]}, {"N": "1E3"}, {"N": "2.50"}, {"N": "-0"}, {"N": ".5"}, {"N": "9" * 38}, "", "é🐢",
    nest(typed("a"), "L" * 31),
]  # fmt: skip
_STRINGS = {
    "statement.string": ["it's", "'", "a\\", "a -- b", "a /* b */"],
    "statement.string-opaque": [
        "why?",
        "a, b",
        "a = b",
        "(a",
        "a]}",
        "a;",
        'a"b',
        "a  b",
        "a WHERE b",
        "a AND b",
        "a FROM b",
        "SET a",
    ],
}
# Tests that PartiQL can say in another way, with the word for that spelling.
_RESPELLED = [
    ("bracketed-name", "statement.string-opaque", "m.a = :v"),
    ("is-test", "statement.test", "attribute_exists(n) AND NOT attribute_type(n, :w)"),
    ("is-test", "statement.test", "attribute_not_exists(a)"),
    ("is-test", "statement.test", "attribute_type(a, :w)"),
    ("infix-not", "statement.test", "NOT n IN (:v)"),
    ("infix-not", "statement.test", "NOT n BETWEEN :v AND :v"),
    ("bang-equal", "statement.test", "n <> :v"),
    ("round-list", "statement.test", "n IN (:v)"),
]
_INSERT = "INSERT INTO @a VALUE {'pk': 'k1'}"
_DELETE = "DELETE FROM @a WHERE pk = 'k0'"
_SELECT = "SELECT * FROM @a WHERE pk = 'k0'"


def _select(own: Json = K0, paths: str | None = None, consistent: bool | None = True, on: Table = HASH) -> Get:
    return Get(table("@a", on), own, ReadOptions(consistent, expression=paths))


def _set(value: Json) -> Update:
    return Update(_A, K0, changes("SET v = :v", value))


def _spelled(action: Action, *words: str) -> Action:
    return replace(action, spelling=frozenset(words))


def _verbs(scope: SweepScope) -> Iterator[RuleAction]:
    for on in scope.few(PLAIN, 2):
        own, one, other = table("@a", on), key(on), key(on, 1)
        writes = [Put(own, other | OLD), Update(own, one, changes("SET v = :v", "new")), Delete(own, one)]
        for action in [*writes, _select(one, on=on), _select(other, on=on)]:
            yield "write.effect", action, one | OLD
    yield "write.effect", _select(dict(reversed(key(RANGE).items())), on=RANGE), key(RANGE)
    yield "write.number-key", Delete(table("@a", NUMBERS), key(NUMBERS) | {"pk": {"N": "1.0"}}), key(NUMBERS)
    yield "statement.insert", Put(_A, K0), K0 | OLD
    yield "statement.update-missing", _set("a"), None
    for test in (None, condition("a = :v", "a")):
        yield "statement.delete-missing", Delete(_A, K0, condition=test), None
    yield "item.failed", replace(_set("a"), condition=condition("attribute_exists(a)")), K0


def _projections() -> Iterator[RuleAction]:
    stored = K0 | STORED | {"m": {"M": {"a": typed(1), "l": typed(["a", "b"])}}}
    for paths in ["n", "pk, s", "m.a", "l[0]", "n, absent", "absent", "m.l[1], m.l[0]"]:
        yield "get.projection", _select(paths=paths), stored
    # A server that misreads another attribute of that item would hide what it does with a path.
    for paths, value in [("v.w", {"M": {"w": typed("a")}}), ("v[1]", typed(["a", "b"]))]:
        yield "get.projection", _select(paths=paths), K0 | {"v": value}


def verbs(scope: SweepScope) -> RuleScenarios:
    for operation in STATEMENT_LISTS:
        yield from carried(operation, _verbs(scope))
        rule = operation.subjects.effect
        yield rule, scenario(send(operation, _select(K1), _select(K2), _select(K0)), given=[K0 | OLD, K1])
        yield rule, on_two(send(operation, _set("a"), Put(table("@b"), K0), Delete(_A, K1)), a=[K0, K1])
        yield from carried(operation, _projections())


def _language(scope: SweepScope, is_first: bool) -> Iterator[RuleAction]:
    """The first operation gets every verb, literal and string. The other may share its parser."""
    own = replace(scope, varied=scope.varied or is_first)
    guarded = replace(_set("new"), condition=condition("w = :v", "old"))
    actions: list[Action] = [Put(_A, K1 | OLD), guarded, Delete(_A, K0), _select(paths="v, w")]
    for (word, rule), action in product(_SPELLINGS.items(), own.few(actions)):
        yield rule, _spelled(action, word), K0 | OLD
    if is_first:
        yield "statement.case", _spelled(Delete(_A, K0, returns="ALL_OLD"), "lower-case"), K0 | OLD
    for value in own.few(_LITERALS, 3):
        yield "statement.literal", Put(_A, K1 | {"v": typed(value)}), None
        yield "statement.literal", _set(value), K0
    for rule, texts in _STRINGS.items():
        for text in own.few(texts):
            yield rule, Put(_A, {"pk": typed(text), "v": typed(text)}), None
            yield rule, _spelled(_set(text), "some-parameters") if "?" in text else _set(text), K0
    for name in scope.few(["a.b", "a b", "a,b", "why?", "it's", "a -- b"], 2):
        yield "statement.string-opaque", Update(_A, K0, changes("SET #v = :v", "a", v=name)), K0
    for word, rule, text in _RESPELLED:
        yield rule, _spelled(Delete(_A, K0, condition=condition(text, 1, "NULL")), word), K0 | STORED
    several = Update(_A, K0, changes("SET a = :v, b = :v REMOVE v, w", "a"))
    yield "statement.set", _spelled(several, "repeated-clause"), K0 | OLD
    for value in [{"B": "/w=="}, {"BS": ["AQ=="]}, {"N": "-0.0"}]:
        yield "statement.parameters", _set(value), K0
    for excess in (0, 1):
        yield "statement.item-size", Put(_A, filled(K0, scope.limits.item + excess)), None
        for name, size in zip(("pk", "sk"), MAX_KEY_BYTES, strict=True):
            value = typed(text_of(size + excess))
            yield "statement.key-size", Put(table("@a", RANGE), key(RANGE) | {name: value}), None


def language(scope: SweepScope) -> RuleScenarios:
    many_tests = _DELETE + repeat(" AND n = 5", 140)  # a little short of what is left open
    mistyped = Put(table("@a", INDEXED), key(INDEXED) | {"lsk": typed(1)})
    for operation in STATEMENT_LISTS:
        yield from carried(operation, _language(scope, operation is BATCH_EXECUTE))
        yield "statement.test-refused", scenario(statements(operation, many_tests), given=[K0 | STORED])
        yield from carried(operation, [("statement.index-key", mistyped, None)])


def _flawed(operation: Listed, *entries: Json, on: Table = HASH, **options: Json) -> RuleScenarios:
    return as_examined(scenario(statements(operation, *entries, **options), on=on, given=[key(on) | STORED]))


def flaws(scope: SweepScope) -> RuleScenarios:
    for operation in STATEMENT_LISTS:
        for _, text, own in scope.few_of_each(expression_flaws.STATEMENTS, 3 if operation is BATCH_EXECUTE else 1):
            yield from _flawed(operation, {"Statement": text, "Parameters": own} if own else text)
        inserts = [_INSERT.replace("k1", f"k{serial + 1}") for serial in range(operation.limit + 1)]
        yield operation.count_rule, scenario(statements(operation, *inserts[:-1]))
        padding = MAX_STATEMENT_LENGTH - len(_DELETE.replace("@a", "")) - OWN_NAME_LENGTH
        yield operation.required_rule, scenario(statements(operation, _DELETE + repeat(" ", padding)), given=[K0])
        for character in scope.few(["x", "日"]):  # its length is not in bytes
            long = f"INSERT INTO @a VALUE {{'pk': 'k0', 'v': '{repeat(character, 7800)}'}}"
            yield operation.required_rule, scenario(statements(operation, long))
        for entries in [
            inserts, [], [{}], [""], ["  "], [_DELETE + repeat(" ", padding + 1)],
            [{"Statement": _DELETE, "Parameters": []}],
            [{"Statement": _DELETE, "ReturnValuesOnConditionCheckFailure": "ALL_NEW"}], [_INSERT, _SELECT],
            [_DELETE, _DELETE],
            [_SELECT, _SELECT], [_INSERT, _DELETE.replace("k0", "k1")], [_DELETE.replace("@a", '"@missing"')],
            [_SELECT.replace("@a", '"@missing"')], [f"{_SELECT} AND n = 5"], [f"{_DELETE} RETURNING ALL NEW *"],
            [f"{_DELETE} RETURNING ALL OLD *"], [f"EXISTS({_SELECT} AND n = 5)"], [f"EXISTS({_SELECT})"],
            [_DELETE.replace("'k0'", "1")], [_SELECT.replace("'k0'", "1")], [_INSERT.replace("'k1'", "1")],
            [_INSERT.replace("pk", "v")],
        ]:  # fmt: skip
            yield from _flawed(operation, *entries)
        yield from _flawed(operation, _DELETE, ReturnConsumedCapacity="ALL")
        for text in (_SELECT, _DELETE, "UPDATE @a SET v = 'a' WHERE pk = 'k0'", _INSERT):
            yield from _flawed(operation, text, on=RANGE)
        for index in ("gsi", "other"):
            yield from _flawed(operation, f"SELECT * FROM \"@a\".\"{index}\" WHERE pk = 'k0' AND sk = 'k0'", on=INDEXED)


def batches(scope: SweepScope) -> RuleScenarios:
    def batch(*entries: Json) -> Json:
        return scenario(statements(BATCH_EXECUTE, *entries), given=[K0 | OLD])

    false, missing = f"{_DELETE} AND v = 'new'", _SELECT.replace("@a", '"@missing"')
    for failing in ("DELETE FROM @a WHERE", false, _INSERT.replace("k1", "k0"), missing):
        yield "batch-execute.independent", batch(_INSERT.replace("k1", "k2"), failing, _INSERT)
    yield "batch-execute.error-entry", batch("UPDATE @a SET v = ? WHERE pk = 'k0'", _DELETE)
    yield "batch-execute.error-entry", batch(false)
    returning = Delete(_A, K0, returns="ALL_OLD")
    yield from carried(BATCH_EXECUTE, [("item.return-all", returning, stored) for stored in (K0 | OLD, None)])
    steps = send(BATCH_EXECUTE, _set("new")), send(BATCH_EXECUTE, _select(consistent=None))
    yield "batch-execute.responses", scenario(*steps, given=[K0])
    indexed = Put(table("@a", INDEXED), key(INDEXED) | index_keys(INDEXED))
    for mode in scope.few(["INDEXES", "TOTAL"]):
        stored = [filled(K0, 4 * KB + 1), filled(K1, 4 * KB)]
        for rule, actions in [
            ("batch-execute.capacity", [_set("a"), Delete(_A, K1), Put(_A, K2)]),
            *(("batch-execute.capacity", [Put(_A, filled(K2, KB + excess))]) for excess in (0, 1)),
            ("batch-execute.capacity", [_select(), _select(K1, consistent=None)]),
            ("batch-execute.capacity-failed", [Put(_A, K0), Put(_A, K2)]),
            ("batch-execute.capacity-failed", [Put(_A, K0)]),
        ]:
            yield rule, scenario(send(BATCH_EXECUTE, *actions, ReturnConsumedCapacity=mode), given=stored)
        yield "batch-execute.capacity", scenario(send(BATCH_EXECUTE, indexed, ReturnConsumedCapacity=mode), on=INDEXED)
        both = send(EXECUTE_TRANSACTION, _select(), _select(K1), ReturnConsumedCapacity=mode)
        yield "execute-transaction.capacity", scenario(both, given=stored)


def stages(scope: SweepScope) -> RuleScenarios:
    """The winning flaw is sent alone first. A target that misses it there is not blamed for the order as well."""
    misfit, missing, broken = _DELETE.replace("'k0'", "1"), _DELETE.replace("@a", '"@missing"'), "DELETE FROM @a WHERE"
    for rule, first, others in [
        ("invalid", broken, [missing]),
        ("staged", misfit, [missing]),
        ("staged", misfit, [_INSERT.replace("k1", "k0")]),
        ("staged", misfit, [_DELETE, _DELETE]),
    ]:
        steps = statements(EXECUTE_TRANSACTION, first), statements(EXECUTE_TRANSACTION, *others, first)
        yield f"execute-transaction.{rule}", scenario(*steps, given=[K0])


GENERATORS = (verbs, language, flaws, batches, stages)
