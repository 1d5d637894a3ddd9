"""An operation that reads a whole table is served and judged by its own class alone."""

import pytest

from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target.budget import AwsBudget
from dynacheck.reference.actions import Get
from dynacheck.reference.deviations import Deviation, Symptom
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.judge import judge_reply, prepare
from dynacheck.reference.model.constraints import find_table
from dynacheck.reference.operations import OPERATIONS
from dynacheck.reference.operations.operation import Call, Operation, Reading
from dynacheck.reference.operations.table_guard import rename_string
from dynacheck.reference.rules.subjects import READING
from dynacheck.strategies.tables import HASH, key
from support import Client, json_reply

API = "2012-08-10"


class CountItems(Operation):
    name, tag, heading, kind, read_only, metered = "CountItems", "count", "single", Get, True, False
    shape, subjects = {"TableName": "String"}, READING

    def decode(self, body, state, objections):
        return Call(self, searched=(find_table(body["TableName"], body, state, objections, "tableName"),))

    def encode(self, call):
        return {"TableName": call.searched[0].label}

    def rename(self, body, bind):
        return rename_string(body, "TableName", self.shape, bind)

    def read(self, exam, answer, deviations):
        name, found = exam.tables[0].name, answer.document["Count"]
        places = [(name, one) for one in exam.state[name].items]
        wrong = Deviation("get.items", Symptom.MISCOUNTED, "The count is wrong.", len(places), found)
        if found > len(places):
            deviations.add(wrong)
        return Reading([], lag=(wrong, places) if found < len(places) else None)

    def answer(self, exam, effects, choose):
        return {"Count": len(exam.state[exam.tables[0].name].items)}


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setitem(OPERATIONS[API], CountItems.name, CountItems())
    client = Client()
    client.create("some", HASH, key(HASH))
    return client.service


def prepared_for(service, table):
    return prepare(service.store.state, dialect_of(API).request("CountItems", {"TableName": table}))


@pytest.mark.parametrize(("table", "status"), [("some", 200), ("absent", 400)])
def test_the_judge_accepts_what_the_server_answers(service, table, status):
    prepared = prepared_for(service, table)
    reply = service.handle(prepared.request)
    verdict = judge_reply(prepared, reply)
    assert reply.status == status and not verdict.deviations and not verdict.stale


def test_one_preparation_serves_a_wrong_reply_a_stale_one_and_a_right_one(service):
    prepared = prepared_for(service, "some")
    wrong, stale, right = (judge_reply(prepared, json_reply(200, {"Count": count})) for count in (2, 0, 1))
    assert "get.items" in [found.rule for found in wrong.deviations]
    assert stale.stale and stale.if_never_current.rule == "get.items"
    assert not right.stale and "get.items" not in [found.rule for found in right.deviations]


def test_the_aws_budget_charges_it_for_a_page(service):
    budget = AwsBudget(Settings(url="reference"))
    budget.charge(prepared_for(service, "some").request, dialect_of(API))
    assert budget.used["read units"] > 256
