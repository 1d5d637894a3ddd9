"""A cancellation's reasons have only the members that AWS's have."""

import pytest

from dynacheck.reference.server import Service
from support import Tampering, ids, json_reply, run


def adding(members, to_blameless):
    def tamper(request, proceed):
        reply = proceed(request)
        if b"CancellationReasons" not in reply.body:
            return reply
        for reason in reply.document["CancellationReasons"]:
            reason |= members if (reason["Code"] == "None") == to_blameless else {}
        return json_reply(reply.status, reply.document)

    return Service(fault=Tampering(tamper))


@pytest.mark.parametrize(
    ("members", "to_blameless"), [({"Message": ""}, True), ({"Item": {}}, True), ({"TableName": "t"}, False)]
)
def test_a_member_too_many_is_found_without_strict(members, to_blameless):
    report = run(adding(members, to_blameless), rule="transact.cancel-shape", operation="TransactWriteItems")
    assert ids(report) == ["2012-08-10/transact.cancel-shape/extra-member"]


def test_a_null_is_no_member():
    assert ids(run(adding({"Message": None}, True), rule="transact.cancel-shape", operation="TransactWriteItems")) == []
