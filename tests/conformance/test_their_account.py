"""Credentials, TLS, and the guard on AWS hosts. No test here looks an AWS host up, or connects to one."""

import socket
from pathlib import Path

import boto3
import pytest
import trustme
from botocore.exceptions import ClientError

from dynacheck.conformance.engine import check
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target, addresses
from dynacheck.conformance.target.budget import AwsBudget
from dynacheck.reference.server import Server, Service
from dynacheck.reports.files import BadInput
from support import NOWHERE, QUICK, Tampering, dynacheck, error, raw_server, read_report, respond

FEW = [*QUICK, "--rule", "write.key-extra", "--rule", "sdk.boto3"]
KEYS = {"AKIAEXAMPLEEXAMPLE00": "very-secret-secret"}
ENVIRONMENT = {"AWS_ACCESS_KEY_ID": "AKIAEXAMPLEEXAMPLE00", "AWS_SECRET_ACCESS_KEY": "very-secret-secret"}


def written():
    return "".join(path.read_text() for path in Path("dynacheck-report").rglob("*.*"))


def test_the_environment_is_unused_unless_asked_for():
    signers, bystanders = set(), []

    def tamper(request, proceed):
        signers.add(request.headers["authorization"].partition("Credential=")[2].partition("/")[0])
        return proceed(request)

    with Server(Service(fault=Tampering(tamper))) as server, raw_server(lambda *_: bystanders.append(1)) as trap:
        traps = dict.fromkeys(
            ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT"], trap
        )
        Path("config").write_text("not [an ini file")
        noise = {
            "AWS_PROFILE": "absent",
            "AWS_CONFIG_FILE": "config",
            "AWS_CA_BUNDLE": "absent",
            "NO_PROXY": "",
            "no_proxy": "",
        }
        assert dynacheck("run", server.url, *FEW, env=ENVIRONMENT | traps | noise).returncode == 0
    assert signers == {"dummy"} and not bystanders
    assert {"id": "sdk.boto3", "status": "passed"}.items() <= next(
        r for r in read_report()["rules"] if r["id"] == "sdk.boto3"
    ).items()


@pytest.fixture
def secured():
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("server.pem")
    with Server(Service(keys=KEYS, api_key="da2-secret-key"), tls=(Path("server.pem"), Path("server.pem"))) as server:
        yield server


def test_a_private_ca_and_verified_signatures(secured):
    Path("credentials").write_text(
        "[team]\naws_access_key_id = AKIAEXAMPLEEXAMPLE00\naws_secret_access_key = very-secret-secret\n"
    )
    arguments = [
        "run",
        secured.url,
        *FEW,
        "--rule",
        "wire.auth-*",
        "--api",
        "all",
        "--ca-bundle",
        "ca.pem",
        "--api-key",
        "da2-secret-key",
    ]
    for asking, environment in [
        (["--profile", "team"], {"AWS_SHARED_CREDENTIALS_FILE": "credentials"}),
        (["--env-credentials"], ENVIRONMENT),
    ]:
        assert dynacheck(*arguments, *asking, env=environment).returncode == 0
        assert [rule["status"] for rule in read_report()["rules"] if rule["id"].startswith("wire.auth")] == [
            "passed"
        ] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "certificate verify failed"),
        (["--ca-bundle", "ca.pem"], "not authorised"),
        (["--ca-bundle", "ca.pem", "--env-credentials", "--api", "all"], "not authorised"),
    ],
)
def test_without_the_certificate_or_a_key_there_is_no_verdict(secured, arguments, cause):
    done = dynacheck("run", secured.url, *FEW, *arguments, env=ENVIRONMENT)
    assert done.returncode == 3 and cause in done.output and read_report()["findings"] == []


def test_the_server_agrees_with_boto3_on_signatures(secured):
    def tables(secret):
        session = boto3.Session(*KEYS, secret, region_name="eu-west-2")
        return session.client("dynamodb", endpoint_url=secured.url, verify="ca.pem").list_tables()["TableNames"]

    assert tables(*KEYS.values()) == []
    with pytest.raises(ClientError, match="InvalidSignatureException"):
        tables("another")


def test_a_target_that_echoes_credentials_gets_none_into_a_file():
    def tamper(request, proceed):
        echo = error("OddException", f"{dict(request.headers)}")
        return echo if b"k99" in request.body else proceed(request)

    with Server(Service(fault=Tampering(tamper))) as server:
        secrets = ["--env-credentials", "--api-key", "da2-secret-key"]
        done = dynacheck(
            "run", server.url, *FEW, "--api", "all", *secrets, env=ENVIRONMENT | {"AWS_SESSION_TOKEN": "t0ken-" * 200}
        )
    assert done.returncode == 1 and "<redacted>" in written()
    assert not any(secret in written() + done.output for secret in [*KEYS, *KEYS.values(), "da2-secret-key", "t0ken-"])


def test_a_key_is_blanked_before_a_page_that_echoes_it_is_cut_short():
    def echo(handler, _):
        respond(handler, 404, b"." * 100 + handler.headers["x-api-key"].encode())

    with Server() as store, raw_server(echo) as url:
        key = {"DYNACHECK_API_KEY": "da2-abcdefghijklmnopqrstuvwxyz\n"}
        done = dynacheck("run", url, "--api", "appsync", "--store", store.url, env=key)
    assert done.returncode == 3 and "<redacted>" in done.output and "da2-abc" not in done.output + written()


def test_a_proxy_is_used_when_asked_for_and_its_password_is_never_shown():
    with raw_server(lambda handler, _: respond(handler, 407, f"s3cretpw is wrong for {handler.path}".encode())) as url:
        refused = dynacheck("run", NOWHERE, *FEW, "--proxy", url.replace("//", "//bob:s3cretpw@"))
    assert refused.returncode == 3 and f"<redacted> is wrong for http://{NOWHERE}/" in refused.output
    malformed = dynacheck("run", NOWHERE, "--proxy", "http://bob:s3cretpw@127.0.0.1:99999")
    assert malformed.returncode == 2 and "s3cretpw" not in refused.output + malformed.output + written()


@pytest.fixture
def offline(monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("the network was touched")

    for name in ("getaddrinfo", "gethostbyname", "create_connection", "socket"):
        monkeypatch.setattr(socket, name, refuse)


@pytest.mark.parametrize(
    "url",
    [
        "https://dynamodb.us-east-1.amazonaws.com", "DynamoDB.EU-West-2.AMAZONAWS.com.:443", "https://dynamodb.cn-north-1.amazonaws.com.cn",
        "https://dynamodb.us-east-1.api.aws", "https://123456789012.ddb.us-east-1.amazonaws.com/", "https://dynamodb.us-east-1.%61mazonaws.com",
        "https://dynamodb.eusc-de-east-1.amazonaws.eu", "dynamodb.us-iso-east-1.api.aws.ic.gov",
        "dynamodb.us-isob-east-1.api.aws.scloud",
        "dynamodb.eu-isoe-west-1.api.cloud-aws.adc-e.uk", "dynamodb.us-isof-south-1.api.aws.hci.ic.gov",
    ],
)  # fmt: skip
def test_an_aws_host_is_refused_without_the_opt_in(offline, url):
    for settings in (Settings(url=url), Settings(url=f"{NOWHERE}/graphql", store=url, api="appsync")):
        with pytest.raises(BadInput, match="--allow-aws"):
            Target(settings)


def test_the_guard_knows_every_partition_that_botocore_does(offline, monkeypatch):
    monkeypatch.setattr(addresses, "_AWS_DOMAINS", ())
    for domain in ("amazonaws.com", "api.aws", "c2s.ic.gov", "api.amazonwebservices.com.cn"):
        with pytest.raises(BadInput, match="--allow-aws"):
            Target(Settings(url=f"dynamodb.{domain}"))
    assert Target(Settings(url="notamazonaws.com")).budget is None


def test_with_the_opt_in_the_bill_is_known_before_anything_is_sent(offline):
    target = Target(Settings(url="https://dynamodb.eu-west-2.amazonaws.com", allow_aws=True))
    assert all(what in str(target.budget) for what in ("tables", "requests", "write units", "read units"))
    assert target.signer.region == "eu-west-2"
    assert Target(Settings(url="http://amazonaws.com.localhost")).budget is None


@pytest.mark.parametrize("what", ["tables", "requests", "write units", "read units"])
def test_a_run_keeps_to_its_bill_and_still_cleans_up(what):
    with Server() as server:
        target = Target(Settings(url=server.url, effort="quick"))
        target.budget = AwsBudget(target.settings)
        target.budget.most[what] = {"tables": 3, "requests": 60, "write units": 300, "read units": 20_000}[what]
        report = check(target)
    assert report.exit_code == 3 and f"limit of {target.budget.most[what]:,} {what}" in report.problems[0]
    assert server.service.store.tables == {}
