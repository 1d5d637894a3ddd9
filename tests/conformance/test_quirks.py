"""What emulators are known to lack or get wrong must neither stop a run nor hide its other findings."""

from dataclasses import replace
from itertools import count

import pytest

from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks
from support import BATCHES, Tampering, body_of, error, fault, hunt, ids, json_reply, run, run_jobs

RULES = ["write.count-total", "write.index-*", "write.table-arn", "write.missing-table", "value.round-trip"]
PLANTED = "2012-08-10/write.count-total/accepted"


def run_with(tamper):
    planted = fault("lenient-write.count-total")
    planted.exchange = tamper
    service = Service(fault=planted)
    report = run(service, rule=RULES)
    assert report.verdict == "deviates" and service.store.tables == {}
    return report


def refusing(text, status=400):
    return lambda request, proceed: (
        error("ValidationException", status=status) if text in request.body else proceed(request)
    )


def without(text):
    return lambda request, proceed: replace(reply := proceed(request), body=reply.body.replace(text, b"")).checksummed()


def unsupported(report):
    return {rule.id for rule in report.rules if rule.status == "unsupported"}


@pytest.mark.parametrize(
    "tamper",
    [
        refusing(b"PAY_PER_REQUEST"),
        refusing(b"PAY_PER_REQUEST", 500),
        without(b"com.amazon.coral.validate#"),
        lambda request, proceed: replace(proceed(request), headers={"content-type": "text/html"}).checksummed(),
        lambda request, proceed: (
            error("ValidationException")
            if request.operation == "Scan" and b"Consistent" in request.body
            else proceed(request)
        ),
    ],
    ids=["no-on-demand", "fails-on-demand", "no-namespace", "labelled-html", "no-consistent-scan"],
)
def test_harmless_quirks(tamper):
    report = run_with(tamper)
    assert ids(report) == [PLANTED] and not unsupported(report)


@pytest.mark.parametrize(
    "tamper",
    [refusing(b"SecondaryIndexes"), without(b"SecondaryIndexes")],
    ids=["refused", "ignored"],
)
def test_no_indexes(tamper):
    report = run_with(tamper)
    assert ids(report) == [PLANTED] and {"write.index-key-type", "write.index-contents"} <= unsupported(report)


def test_a_server_error_does_not_say_that_indexes_are_lacking():
    service, rules = Service(fault=Tampering(refusing(b"SecondaryIndexes", 500))), ["write.index-*", "write.key-extra"]
    report = run(service, rule=rules)
    assert report.exit_code == 3 and "--skip write.index-contents" in report.problems[0]
    assert run(service, rule=rules, skip="write.index-contents").exit_code == 0


@pytest.mark.parametrize("failures", [20, 100])
def test_an_outage_is_not_taken_for_a_kind_of_table_that_the_target_lacks(failures):
    creations = count()

    def tamper(request, proceed):
        down = request.operation == "CreateTable" and 0 < next(creations) <= failures
        return error("ServiceUnavailable", status=503) if down else proceed(request)

    report = run_with(tamper)
    assert ids(report) == [PLANTED] and not unsupported(report)
    assert not any("cannot make" in note for note in report.notes)


def test_a_server_error_that_passes_is_not_held_against_boto3(monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    requests = count()

    def tamper(request, proceed):
        down = "amz-sdk-invocation-id" in request.headers and next(requests) < 8
        return error("ServiceUnavailable", status=503) if down else proceed(request)

    assert ids(run(Service(fault=Tampering(tamper)), rule="sdk.boto3")) == [] and next(requests) > 8


def test_no_arns():
    report = run_with(without(b"TableArn"))
    assert ids(report) == [PLANTED] and unsupported(report) == {"write.table-arn"}


def test_a_table_that_a_binary_value_makes_unreadable():
    def tamper(request, proceed):
        reply = proceed(request)
        return (
            error("InternalError", status=500)
            if request.operation in ("Scan", "GetItem") and b'{"B":"' in reply.body
            else reply
        )

    assert ids(run_with(tamper)) == [
        "2012-08-10/value.round-trip/binary-unreadable",
        "2012-08-10/value.round-trip/put-item-binary-unreadable",
        "2012-08-10/value.round-trip/transact-write-binary-unreadable",
        PLANTED,
    ]


def test_a_write_to_an_unknown_table_that_comes_back_for_ever():
    def tamper(request, proceed):
        reply = proceed(request)
        hand_back = request.operation == "BatchWriteItem" and reply.code == "ResourceNotFoundException"
        return json_reply(200, {"UnprocessedItems": body_of(request)["RequestItems"]}) if hand_back else reply

    assert ids(run_with(tamper)) == [PLANTED, "2012-08-10/write.missing-table/accepted"]


def test_a_500_that_one_feature_provokes_is_charged_to_that_feature():
    def tamper(request, proceed):
        return error("InternalError", status=500) if b'"arn:' in request.body else proceed(request)

    assert ids(run(Service(fault=Tampering(tamper)), rule="write.table-arn", operation=BATCHES)) == [
        "2012-08-10/write.table-arn/arn-server-error"
    ]


def test_an_api_that_is_not_spoken_is_said_once_and_the_others_are_checked():
    def tamper(request, proceed):
        return (
            error("UnknownOperationException")
            if "20111205" in request.headers.get("x-amz-target", "")
            else proceed(request)
        )

    report = run(Service(fault=Tampering(tamper)), api="all", rule="write.count-total")
    assert report.exit_code == 3 and not report.findings
    assert len(report.problems) == 1 and "does not speak API 2011-12-05" in report.problems[0]
    assert {rule.api for rule in report.rules if rule.status == "passed"} == {"2012-08-10", "appsync"}


def test_a_resolver_without_batch_operations_is_said_once():
    def tamper(request, proceed):
        run = '{"result": null, "error": {"type": "NotImplemented", "message": "not supported yet"}}'
        return proceed(request) if request.operation else json_reply(200, {"data": {"run": run}})

    report = run(Service(fault=Tampering(tamper)), api="appsync")
    assert report.exit_code == 3 and not report.findings and "no batch operation" in report.problems[0]


class MissesNumberKeys(Hooks):
    def __init__(self, *operations):
        self.affects = lambda operation: operation.name in operations

    def read(self, store, exam, get):
        return None if get.table.definition.key[0].type == "N" else super().read(store, exam, get)


def test_an_item_that_a_scan_finds_and_its_key_does_not_is_a_finding():
    service = Service(fault=MissesNumberKeys("GetItem", "BatchGetItem"))
    [finding] = run(service, rule="write.effect", operation="BatchWriteItem").findings
    assert finding.id.endswith("not-applied") and "pk = 1 " in finding.summary


def test_a_write_is_not_blamed_for_a_broken_get_item():
    found = run(Service(fault=MissesNumberKeys("GetItem")), rule="write.effect").findings
    assert {finding.scenario.signature.operation for finding in found} == {"GetItem"}


def test_a_write_that_also_reaches_a_table_that_it_does_not_name_is_a_finding():
    class SharesKeys(Hooks):
        def write(self, table, action, item):
            for other in service.store.tables.values() if item is None else [table]:
                other.write(action.key, item)

    service = Service(fault=SharesKeys())
    assert "collateral" in run_jobs(service, ["write.distinct-keys"]).findings[0].id


def test_a_read_by_name_and_arn_is_accused_only_with_its_item_stored():
    [finding] = hunt("answers-name-and-arn").findings
    assert finding.rule == "get.arn-and-name" and finding.scenario.given
    assert ids(run_jobs(Service(fault=fault("answers-name-and-arn")), ["get.arn-and-name-miss"])) == []


@pytest.mark.parametrize(
    ("name", "rule"), [("omits-checksum", "wire.crc32"), ("fussy-wire.gzip-request", "wire.gzip-request")]
)
def test_what_breaks_real_clients_is_judged_without_strict(name, rule):
    report = run_jobs(Service(fault=fault(name)), ["wire.crc32", "wire.gzip-request"])
    assert {(finding.rule, finding.severity) for finding in report.findings} == {(rule, "behaviour")}


@pytest.mark.parametrize("strict", [False, True])
def test_accepting_unpadded_base64_counts_only_under_strict(strict):
    service = Service(fault=fault("lenient-value.base64-padding"))
    report = run_jobs(service, ["value.base64-padding", "order.transport"], strict=strict)
    assert bool(report.findings) == strict


def test_a_missing_checksum_hides_no_other_finding():
    planted = fault("lenient-write.count-total")
    planted.exchange = fault("omits-checksum").exchange
    report = run_jobs(Service(fault=planted), ["write.count-total"])
    assert sorted(ids(report)) == ["2012-08-10/wire.crc32/absent", PLANTED]
