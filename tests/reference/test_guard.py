"""No statement of a case file can reach a real table, however it is quoted, commented or malformed."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dynacheck.conformance.cases import read_case, scenario_of
from dynacheck.reference.operations.batch_execute import BATCH_EXECUTE
from dynacheck.reference.operations.execute_transaction import EXECUTE_TRANSACTION
from dynacheck.reports.files import BadInput
from dynacheck.strategies import Names
from dynacheck.strategies.operations.carriers import statements
from dynacheck.strategies.tables import HASH, K0
from support import Client

WHERE = "WHERE pk = 'k0'"
# How a careless server might find its table: after the word, past anything but letters.
LOOSELY_NAMED = re.compile(r"(from|into|update|join)\W*orders", re.IGNORECASE)


def sent(text, operation=BATCH_EXECUTE):
    """The request of a case with this statement. Raises BadInput if the case is refused."""
    step = statements(operation, text)
    document = {
        "format": 3,
        "id": "2012-08-10/write.effect/altered",
        "api": "2012-08-10",
        "tables": {"@a": {"key": [["pk", "S"]]}},
        "steps": [{"operation": step.operation, "body": step.body}],
        "signature": {"rule": "write.effect", "symptom": "altered"},
    }
    scenario = scenario_of(read_case(document, "the case"))
    return scenario.steps[0].request(scenario.dialect, Names.of(scenario.tables))


@pytest.mark.parametrize("operation", [BATCH_EXECUTE, EXECUTE_TRANSACTION], ids=str)
@pytest.mark.parametrize(
    "text",
    [
        f"DELETE FROM orders {WHERE}",
        f'DELETE FROM "orders" {WHERE}',
        f"DELETE FROM 'orders' {WHERE}",
        f"DELETE FROM `orders` {WHERE}",
        f'delete\nfRoM\t"orders" {WHERE}',
        f'DELETE FROM"orders"{WHERE}',
        f"DELETE FROM/**/orders {WHERE}",
        f"DELETE FROM /* @a */ orders {WHERE}",
        f"DELETE FROM -- @a\norders {WHERE}",
        f"DELETE /* FROM @a */ FROM orders {WHERE}",
        f"-- FROM @a\nDELETE orders {WHERE}",
        f"DELETE FROM @a {WHERE}; DELETE FROM orders {WHERE}",
        f"DELETE FROM @a {WHERE}; DROP TABLE orders",
        f"DELETE FROM @a {WHERE} AND v = 'x FROM orders'",
        f"DELETE FROM @a, orders {WHERE}",
        f"DELETE FROM @a /* */ , orders {WHERE}",
        f"SELECT * FROM @a x, orders {WHERE}",
        f'SELECT * FROM @a AS x, "orders" {WHERE}',
        f"DELETE FROM @a /***/, orders {WHERE}",
        f"DELETE FROM @a USING orders {WHERE}",
        f'DELETE FROM "@a"."orders" {WHERE}',
        f"DELETE FROM @too-short.orders {WHERE}",
        "SELECT * FROM @a; TABLE orders",
        f"DELETE FROM (orders) {WHERE}",
        f'DELETE FROM "orders {WHERE}',
        f'DELETE FROM "arn:aws:dynamodb:us-east-1:000000000000:table/orders" {WHERE}',
        f'DELETE FROM "@a/../orders" {WHERE}',
        f"DELETE FROM ${{orders*1}} {WHERE}",
        f"DELETE FROM @a {WHERE}; ${{DELETE FR*1}}OM orders {WHERE}",
        f'SELECT * FROM "orders"."@a" {WHERE}',
        f"SELECT * FROM @a JOIN orders {WHERE}",
        f"EXISTS(SELECT * FROM orders {WHERE})",
        f"UPDATE orders SET v = 'FROM @a' {WHERE}",
        "INSERT INTO orders VALUE {'pk': 'k0'}",
        "INSERT orders VALUE {'pk': 'k0'}",
        "orders",
        f"DELETE FROM @a {WHERE}; \u0130N\u017fERT orders",
        f"SELECT * FROM @a {WHERE} AND v = '\u0130\u0130' JO\u0131N orders",
    ],
)
def test_a_statement_that_names_a_real_table_is_refused(text, operation):
    with pytest.raises(BadInput):
        sent(text, operation)


@pytest.mark.parametrize("table", ["@a", '"@a"', '"@missing"'])
def test_one_on_the_cases_own_table_is_sent_to_the_runs(table):
    body = sent(f"DELETE FROM {table} {WHERE} AND orders = 'orders'").body.decode()
    assert re.search(r"FROM (\\\")?dynacheck", body) and "@" not in body


GAPS = st.sampled_from([" ", " ", " ", "", "\n", "\t", "\u00a0", "/**/", " /* FROM @a */ ", " -- FROM @a\n", "\0"])
TABLES = st.sampled_from(["orders", '"orders"', "'orders'", "@a", "@a", '"@a"', '"@a"', '"@a', "ab'", "@a.orders"])
STARTS = st.sampled_from(["DELETE FROM", "SELECT * from", "UPDATE", "INSERT INTO", "DELETE", "/*", "--", "'", '"'])
ENDS = st.sampled_from([WHERE, f"SET v = 1 {WHERE}", "VALUE {'pk': 'a'}", "*/", "\n", "'", '"', ";", ""])


@settings(max_examples=1000)
@given(st.lists(st.tuples(STARTS, GAPS, TABLES, GAPS, ENDS, GAPS).map("".join), min_size=1, max_size=2).map("".join))
def test_whatever_is_not_refused_leaves_the_real_table_alone(text):
    try:
        request = sent(text)
    except BadInput:
        return
    client, secret = Client(), K0 | {"v": {"S": "secret"}}
    client.create("orders", HASH, secret)
    assert b"secret" not in client.service.handle(request).body
    assert list(client.service.store.tables["orders"].items.values()) == [secret]
    assert not LOOSELY_NAMED.search(text)
