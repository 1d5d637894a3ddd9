"""Every way to spoil an expression or a statement whatever is stored, each with the rule that forbids it.

Where a server that lacks the check could evaluate one, it mostly holds of STORED, so that the write goes through.
"""

# Empty lists and maps are among the values here, and they have no type of their own.
# pyright: reportUnknownVariableType=false, reportUnknownArgumentType=false

from ..reference.documents import Json, Object
from ..reference.items.values import Item, Value
from .build import nest
from .operations.carriers import placeholders
from .recipes import repeat, text_of

ONE: Value = {"N": "1"}
FIVE: Value = {"N": "5"}
TEXT: Value = {"S": "a"}
LIST: Value = {"L": [ONE]}
STRINGS: Value = {"SS": ["a"]}
STORED: Item = {"n": FIVE, "s": {"S": "abc"}, "l": LIST, "m": {"M": {"a": ONE}}, "ss": {"SS": ["a", "b"]}}


def _if(text: str, *values: Json, **names: Json) -> Object:
    return {"ConditionExpression": text} | placeholders(*values, **names)


def _do(text: str, *values: Json, **names: Json) -> Object:
    return {"UpdateExpression": text} | placeholders(*values, **names)


_TRUE = "attribute_exists(n)"
_BAD_VALUES: list[Json] = [
    {"N": "ten"},
    {"N": "1" * 39},
    {"N": "1E126"},
    {"S": "a", "N": "1"},
    {"SS": []},
    {"SS": ["a", "a"]},
    {"NULL": False},
    {},
]

# fmt: off
CONDITIONS: list[tuple[str, Object]] = [
    *(("condition.syntax", _if(text, FIVE))
      for text in ["n == :v", "n = :v AND", "n IN :v", "n != :v", "n = :v n", "(n = :v", "l[:v] = n", "n BETWEEN :v",
                  "_a <> :v", "n = :v = :v"]),
    *(("condition.syntax", _if(text))
      for text in ["n", "n > 4", "n IN ()", "  ", "attribute_exists(l[01])", "n = 'a'"]),
    ("condition.case", _if("ATTRIBUTE_EXISTS(n)")),
    ("condition.case", _if("Size(s) > :v", ONE)),
    *(("condition.parentheses", _if(text, FIVE)) for text in ["((n = :v))", "NOT ((n <> :v))", "((n)) = :v"]),
    ("condition.function-name", _if("exists(n)")),
    ("condition.function-name", _if("if_not_exists(n, :v) = :v", FIVE)),
    ("condition.function-place", _if("size(s)")),
    ("condition.function-place", _if("attribute_exists(n) <> :v", {"BOOL": False})),
    *(("condition.operand-count", _if(text))
      for text in ["attribute_exists(n, s)", "NOT begins_with(s)", "size(s, n) <> n"]),
    ("condition.needs-path", _if("attribute_exists(:v)", {"S": "n"})),
    ("condition.needs-path", _if("attribute_not_exists(:v)", TEXT)),
    *(("condition.operand-type", _if("NOT n < :v", value))
      for value in [{"BOOL": True}, LIST, STRINGS, {"NULL": True}]),
    ("condition.operand-type", _if("NOT n BETWEEN :v AND :v", LIST)),
    ("condition.operand-type", _if("NOT begins_with(s, :v)", ONE)),
    ("condition.operand-type", _if(f"{_TRUE} OR begins_with(s, :v)", ONE)),
    ("condition.operand-type", _if("size(:v) <> n", ONE)),
    *(("condition.type-name", _if("NOT attribute_type(n, :v)", value)) for value in [{"S": "NUMBER"}, {"S": "n"}, ONE]),
    ("condition.type-name", _if("NOT attribute_type(n, s)")),
    *(("condition.distinct", _if(text)) for text in ["n = n", "contains(s, s)", "n <= n", "n IN (s, n)"]),
    ("condition.distinct", _if("n = #v", v="n")),
    ("condition.between-bounds", _if("NOT n BETWEEN :v AND :w", {"N": "10"}, {"N": "9"})),
    ("condition.between-bounds", _if("NOT s BETWEEN :v AND :w", {"S": "b"}, TEXT)),
    ("condition.between-bounds", _if("NOT n BETWEEN :v AND :w", ONE, TEXT)),
    ("condition.in-count", _if(f"n IN ({repeat(':v,', 100)}:v)", FIVE)),
    ("condition.operator-count", _if(f"{repeat('n = :v OR ', 150)}n = :v", FIVE)),
    ("item.expression-empty", _if("")),
    ("item.expression-size", _if(_TRUE + repeat(" ", 4097 - len(_TRUE)))),
    *(("item.reserved-word", _if(f"attribute_not_exists({path})")) for path in ["name", "STATUS", "m.data"]),
    ("item.path-depth", _if(f"attribute_not_exists(m{repeat('.a', 32)})")),
    ("item.path-index", _if("attribute_not_exists(l[2147483648])")),
    ("item.placeholder-undefined", _if("n <> :v")),
    ("item.placeholder-undefined", _if("attribute_not_exists(#v)")),
    ("item.placeholder-undefined", _if("n = :v OR n = :w", FIVE)),
    ("item.placeholder-unused", _if(_TRUE, ONE)),
    ("item.placeholder-unused", _if(_TRUE, v="n")),
    ("item.placeholder-unused", _if("n = :vv") | {"ExpressionAttributeValues": {":vv": FIVE, ":v": FIVE}}),
    ("item.placeholder-map", _if(_TRUE) | {"ExpressionAttributeValues": {}}),
    ("item.placeholder-map", _if(_TRUE) | {"ExpressionAttributeNames": {}}),
    ("item.placeholder-map", _if("attribute_not_exists(#v)", v="")),
    ("item.placeholder-map", _if(f"n = :{text_of(255)}") | {"ExpressionAttributeValues": {f":{text_of(255)}": FIVE}}),
    ("item.placeholder-map", placeholders(ONE)),
    ("item.placeholder-map", placeholders(v="n")),
    *(("item.placeholder-value", _if("n <> :v", value)) for value in _BAD_VALUES),
    ("item.placeholder-value", _if("n <> :v", nest(TEXT, "M" * 33))),
    ("item.return-enum", _if(_TRUE) | {"ReturnValuesOnConditionCheckFailure": "ALL_NEW"}),
]
UPDATES: list[tuple[str, Object]] = [
    *(("update.syntax", _do(text, ONE))
      for text in ["SET n = n + :v + :v", "SET _a = :v", "SET :v = n", "SET n = :v,", "n = :v", "SET n :v",
                  "SET n = n * :v", "SET n = if_not_exists(a, n + :v)"]),
    *(("update.syntax", _do(text)) for text in ["ADD n s", "SET n = 1", "REMOVE", "  ", "REMOVE n s"]),
    ("update.case", _do("SET n = IF_NOT_EXISTS(n, :v)", ONE)),
    ("update.clause-once", _do("SET a = :v SET b = :v", ONE)),
    ("update.clause-once", _do("REMOVE n SET a = :v remove s", ONE)),
    *(("update.parentheses", _do(text, ONE)) for text in ["SET n = ((:v))", "SET n = ((n + :v))"]),
    *(("update.function-name", _do(text))
      for text in ["SET n = length(s)", "SET n = size(s)", "SET l = list_append(l)"]),
    ("update.needs-path", _do("SET n = if_not_exists(:v, :v)", ONE)),
    ("update.nesting", _do("SET l = list_append(list_append(l, :v), :v)", LIST)),
    ("update.operand-type", _do("SET n = n + :v", TEXT)),
    ("update.operand-type", _do("SET l = list_append(l, :v)", ONE)),
    *(("update.add-operand", _do("ADD a :v", value)) for value in [TEXT, LIST, {"BOOL": True}]),
    *(("update.add-operand", _do("DELETE a :v", value)) for value in [ONE, TEXT]),
    *(("update.overlap", _do(text, LIST))
      for text in ["SET a = :v, a = :v", "SET l = :v, l[0] = :v", "SET n = :v REMOVE n", "SET m.a = :v REMOVE m"]),
    ("update.overlap", _do("REMOVE n, #v", v="n")),
    ("update.conflict", _do("REMOVE m.a, m[0]")),
    ("update.conflict", _do("SET l[0] = :v, l.a = :v", ONE)),
    ("item.expression-empty", _do("")),
    ("item.expression-size", _do("REMOVE n" + repeat(" ", 4089))),
    *(("item.reserved-word", _do(f"SET {path} = :v", ONE)) for path in ["name", "m.Status"]),
    ("item.path-depth", _do(f"REMOVE m{repeat('.a', 32)}")),
    ("item.path-index", _do("REMOVE l[2147483648]")),
    ("item.placeholder-undefined", _do("SET n = :v")),
    ("item.placeholder-undefined", _do("REMOVE #v")),
    ("item.placeholder-unused", _do("REMOVE n", ONE)),
    ("item.placeholder-unused", _do("REMOVE n", v="n")),
    *(("item.placeholder-value", _do("SET a = :v", value)) for value in _BAD_VALUES),
]
_MARKS = [f":v{serial}" for serial in range(8)]
OF_SINGLE_WRITES: list[tuple[str, Object]] = [
    ("item.legacy-mix", _if("attribute_exists(pk)") | {"Expected": {"a": {"Exists": False}}}),
    ("item.return-enum", _if("attribute_exists(pk)") | {"ReturnValues": "EVERYTHING"}),
    ("item.substitution-size", _if(f"NOT a IN ({', '.join(_MARKS)})") | {
        "ExpressionAttributeValues": {mark: {"S": mark[1:] + text_of(370_000)} for mark in _MARKS}}),
]

# The first of a pair is about the table @a, whose key is the string pk. The second are its parameters.
_WHERE, _SET = "DELETE FROM @a WHERE pk = 'k0'", "UPDATE @a SET {} WHERE pk = 'k0'"
_INSERT = "INSERT INTO @a VALUE {{'pk': 'k9', 'v': {}}}"
STATEMENTS: list[tuple[str, str, list[Json]]] = [
    *(("statement.syntax", text, []) for text in [
        "DELEET FROM @a WHERE pk = 'k0'", f"{_WHERE} please", "DELETE FROM @a WHERE", "DELETE FROM @a WHERE pk = 'k0",
        "INSERT INTO @a VALUE {'pk': 'k9'", "INSERT INTO '@a' VALUE {'pk': 'k9'}", "UPDATE @a WHERE pk = 'k0'",
        "DELETE FROM @a it WHERE pk = 'k0'", "SELECT n it FROM @a WHERE pk = 'k0'",
    ]),
    *(("statement.space", text, []) for text in [f"{_WHERE} # why", f"{_WHERE} /* why", f"{_WHERE}; {_WHERE}"]),
    *(("statement.reserved", _SET.format(f"{name} = 'a'"), []) for name in ["size", "value", "m.inner"]),
    *(("statement.table-name", f"DELETE FROM \"{name}\" WHERE pk = 'k0'", []) for name in ["@spaced", "@too-short"]),
    ("statement.index-write", "DELETE FROM \"@a\".\"gsi\" WHERE pk = 'k0'", []),
    ("statement.index-write", "INSERT INTO \"@a\".\"gsi\" VALUE {'pk': 'k9'}", []),
    *(("statement.literal-number", _INSERT.format(text), []) for text in ["1" * 39, "1e126", "1e-131"]),
    *(("statement.literal-negative-zero", _INSERT.format(text), []) for text in ["-0.0", "[-0e0]"]),
    *(("statement.literal-set", _INSERT.format(text), [])
      for text in ["<<>>", "<<'a', 1>>", "<<'a', 'a'>>", "<<1, 1.0>>", "<<true>>"]),
    *(("statement.literal-tuple", _INSERT.format(text), [])
      for text in ["'a', 'v': 'b'", "{'a': 'a', 'a': 'b'}", "plain"]),
    ("statement.literal-depth", _INSERT.format(repeat("[", 32) + "'a'" + repeat("]", 32)), []),
    ("statement.parameters", "DELETE FROM @a WHERE pk = ?", []),
    ("statement.parameters", "UPDATE @a SET v = ? WHERE pk = ?", [{"S": "k0"}]),
    *(("statement.parameter-nested", _SET.format(f"v = {text}"), [TEXT]) for text in ["[?]", "{'a': ?}", "<<?>>"]),
    *(("statement.parameter-value", _SET.format("v = ?"), [value])
      for value in [{"SS": []}, {"N": "ten"}, {"N": "1" * 39}]),
    *(("statement.projection", f"SELECT {paths} FROM @a WHERE pk = 'k0'", [])
      for paths in ["m.a, a", "n, n", "m, m.a"]),
    *(("statement.test-refused", f"{_WHERE} AND {test}", [])
      for test in ["NOT n < true", "a = MISSING", "n + 1 = 6", "s LIKE 'a%'"]),
    ("statement.test-refused", f"{_WHERE} AND n IN [{repeat('5, ', 100)}5]", []),
    ("statement.test-refused", _WHERE + repeat(" AND n = 5", 160), []),
    *(("statement.set-refused", _SET.format(text), []) for text in [
        "v = 'a', v = 'b'", "m = 'a' REMOVE m.a", "n = n * 2", "n = n + 'a'", "l = list_append(l, 1)", "n = size(s)",
        "n = double_up(n)", "ss = set_add(other, <<'c'>>)", "ss = set_add(ss, 'c')",
    ]),
    ("statement.key-update", _SET.format("pk = 'k9'"), []),
    ("statement.key-update", "UPDATE @a REMOVE pk WHERE pk = 'k0'", []),
    ("statement.key-empty", "INSERT INTO @a VALUE {'pk': ''}", []),
    ("statement.key-empty", "DELETE FROM @a WHERE pk = ?", [{"S": ""}]),
    ("statement.key-empty", "SELECT * FROM @a WHERE pk = ''", []),
    ("statement.key-size", f"INSERT INTO @a VALUE {{'pk': '{text_of(2049)}'}}", []),
    ("statement.key-size", "DELETE FROM @a WHERE pk = ?", [{"S": text_of(2049)}]),
    ("statement.key-size", f"SELECT * FROM @a WHERE pk = '{text_of(2049)}'", []),
]
# fmt: on
