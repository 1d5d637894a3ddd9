"""What holds for every operation, so that a new one is held to it too."""

import re
from dataclasses import replace
from itertools import chain

import pytest

from dynacheck.conformance.cases import read_case, scenario_of
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target.budget import AwsBudget, OverBudget
from dynacheck.reference.actions import Get, TableRef
from dynacheck.reference.apis import APIS
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.tables import Attribute, State, Table
from dynacheck.reports.files import BadInput
from dynacheck.strategies import Names, Step, sample, sweep, valid_scenarios
from dynacheck.strategies.distortions import DISTORTIONS
from dynacheck.strategies.explore.exploration import exploration
from dynacheck.strategies.operations.batches import delete
from dynacheck.strategies.tables import HASH, K0
from support import FAMILIES, Client, drawn

EVERY = [(api, name) for api, operations in OPERATIONS.items() for name in operations]
REAL = "orders"


def settled(call):
    """A spelling does not say which values are parameters, and so not how the remaining literals are written."""

    def kept(words):
        of_literals = re.compile(r"-in-string|-parameters|-spaces| ")
        return frozenset(word for word in words if not ("parameter" in words and of_literals.search(word)))

    return replace(call, actions=tuple(replace(one, spelling=kept(one.spelling)) for one in call.actions))


@pytest.mark.parametrize("api", APIS)
def test_decoding_undoes_encoding(api):
    is_modern, seen = api == "2012-08-10", set()
    searches = exploration("2012-08-10", "documented", 0, 1, ["Query", "Scan"])
    walks = [one for one in searches if one.steps[2:]]  # the short ones are flaws, which no call can say
    modern = chain(walks, *map(drawn, FAMILIES))
    for scenario in modern if is_modern else sample(valid_scenarios(api), 30, seed=0):
        state = scenario.state(Names.of(scenario.tables))
        for call in (exam.call for exam in scenario.examine()):
            again = scenario.dialect.examine(scenario.dialect.request_for(call), state).call
            assert settled(again) == settled(call)
            seen.add(call.operation.name)
    assert seen == set(OPERATIONS[api])


def with_a_string_replaced(node):
    """In every way: each member's name, and each string."""
    if isinstance(node, str):
        yield from dict.fromkeys([REAL, node.replace("@a", REAL)] if "@a" in node else [REAL])
    elif isinstance(node, list):
        for at, element in enumerate(node):
            yield from ([*node[:at], new, *node[at + 1 :]] for new in with_a_string_replaced(element))
    elif isinstance(node, dict):
        for name, value in node.items():
            yield {REAL if other == name else other: found for other, found in node.items()}
            yield from (node | {name: new} for new in with_a_string_replaced(value))


@pytest.mark.parametrize(("api", "operation"), EVERY)
def test_a_case_cannot_name_a_real_table_in_any_position(api, operation):
    """Where the name is not refused, it is mere data: the server's table of that name is neither read nor written."""
    steps = [one.steps[-1] for group in sweep(api, varied=False).values() for one in group if one.size < 400]
    bodies = [step.body for step in steps if step.operation == operation and b"@a" in step.text]
    client, secret, refused = Client(api=api), K0 | {"v": {"S": "secret"}}, 0
    client.create(REAL, HASH, secret)
    for body in (new for old in bodies[:: max(8, len(bodies) // 12)] for new in with_a_string_replaced(old)):
        document = {
            "format": 3,
            "id": f"{api}/write.effect/altered",
            "api": api,
            "tables": {symbol: {"key": [["pk", "S"]]} for symbol in ("@a", "@b")},
            "steps": [{"operation": operation, "body": body}],
            "signature": {"rule": "write.effect", "symptom": "altered"},
        }
        try:
            scenario = scenario_of(read_case(document, "the case"))
        except BadInput:
            refused += 1
            continue
        request = scenario.steps[0].request(scenario.dialect, Names.of(scenario.tables))
        assert REAL not in [action.table.name for action in scenario.dialect.examine(request, State({})).call.actions]
        assert b"secret" not in client.service.handle(request, "/graphql" if api == "appsync" else "/").body
    assert refused > 5 and list(client.service.store.tables[REAL].items.values()) == [secret]


@pytest.mark.parametrize(("api", "operation"), EVERY)
def test_the_budget_charges_for_actions_whatever_their_keys_are_called(api, operation):
    dialect, budget = dialect_of(api), AwsBudget(Settings(url="reference"))
    table = TableRef("some", "some", Table((Attribute("id", "S"),)))
    call = dialect.operation(operation).plainest(table, {"id": {"S": "a"}})
    reads = call.searched or isinstance(call.actions[0], Get)
    units, most = ("read units", 500 if call.searched else 150) if reads else ("write units", 10)
    budget.most[units] = most * (2 if call.operation.isolated else 1)
    four_indexes = {"TableName": "some", "GlobalSecondaryIndexes": [{"IndexName": name} for name in "abcd"]}
    budget.charge(dialect_of("2012-08-10").request("CreateTable", four_indexes), dialect_of("2012-08-10"))
    budget.charge(dialect.request_for(call), dialect)
    with pytest.raises(OverBudget, match=units):
        budget.charge(dialect.request_for(call), dialect)


@pytest.mark.parametrize("api", ["2012-08-10", "2011-12-05"])
def test_the_budget_charges_for_the_scans_that_inspect_tables(api):
    dialect, budget = dialect_of(api), AwsBudget(Settings(url="reference"))
    budget.charge(dialect.request("Scan", {"TableName": "some", "ConsistentRead": True}), dialect)
    assert budget.used["read units"] > 256


@pytest.mark.parametrize("distortion", sorted(DISTORTIONS.keys() - {"at-size-limit", "over-size-limit", "gzip"}))
def test_no_distortion_moves_a_name_to_where_tables_stand(distortion):
    hidden = {REAL: [delete(K0)], "TableName": REAL}
    step = Step("BatchWriteItem", {"ReturnConsumedCapacity": hidden, "RequestItems": {"@a": [delete(K0)]}}, distortion)
    body = step.request(dialect_of("2012-08-10"), Names.of(["@a"])).body
    assert all(
        REAL.encode() not in part.partition(b"ReturnConsumedCapacity")[0] for part in body.split(b"RequestItems")[1:]
    )
