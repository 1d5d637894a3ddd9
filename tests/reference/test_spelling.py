"""Each gap between tokens is spelled by itself, means the same, and stays within what the records settle."""

import pytest

from dynacheck.reference.expressions.doubts import has_open_spelling
from dynacheck.reference.expressions.parse import parse_condition, parse_update
from dynacheck.reference.expressions.render import PLACEHOLDER_STYLES, Printer, spelling_of
from dynacheck.reference.expressions.spacing import EXPRESSIONS, STATEMENTS
from dynacheck.reference.partiql.parse import parse
from dynacheck.strategies.operations.carriers import changes


def parse_statement(text):
    found = parse(text)
    return found.is_settled and (found.table, found.item, found.changes, found.where, found.returning)


TEXTS = [
    (EXPRESSIONS, parse_condition, "NOT (a.b[0] = :v) AND (#n IN (:v, :w) OR size(l[1]) BETWEEN :v AND :w)"),
    (EXPRESSIONS, parse_update, "SET #a = list_append(l, :v), n = n - :w REMOVE l[0] ADD #c :w DELETE m[1] :x"),
    (STATEMENTS, parse_statement, "INSERT INTO t VALUE {'pk': 'a , b', 'l': [-1, {'a': <<1, 2.5e-3>>}]}"),
    (
        STATEMENTS,
        parse_statement,
        "UPDATE t SET n = n - -1, \"a b\" = <<'a'>> WHERE k = 1 AND NOT (n IN [1])",
    ),
]


@pytest.mark.parametrize(("language", "read", "text"), TEXTS)
def test_each_spacing_keeps_the_meaning_and_is_recovered(language, read, text):
    words = language.choices(text)
    assert len(words) > 40 and not language.spelling_of(text)
    for word in words:
        spaced = language.spaced(text, [word])
        assert read(spaced) and read(spaced) == read(text), spaced
        assert language.spelling_of(spaced) - {"no-spaces", "odd-spaces"} == {word}
        assert language is STATEMENTS or not has_open_spelling(spaced)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("NOT (a = :v)", "NOT(a = :v)"),
        ("SET l = list_append(l, :v)", "SET l = list_append (l, :v)"),
        ("SET a = :v", "SET\na = :v"),
    ],
)
def test_one_gap_changes_alone(text, wanted):
    assert wanted in [EXPRESSIONS.spaced(text, [word]) for word in EXPRESSIONS.choices(text)]


@pytest.mark.parametrize("style", PLACEHOLDER_STYLES)
def test_placeholders_of_a_style_stay_distinct_and_are_recovered(style):
    many = [change for n in range(40) for change in changes(f"SET a{n} = :v", {"N": str(n)})]
    printer = Printer(["placeholders", style])
    text = printer.update(many)
    assert len(printer.names) == len(printer.values) == 40
    assert Printer(spelling_of([text], printer.names, printer.values)).update(many) == text
