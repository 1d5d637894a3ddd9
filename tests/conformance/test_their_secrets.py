"""Secrets of the environment stay out of every output, and credentials may fail in mid-run."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import NoVerdict, Target
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.server import Server, Service
from support import DYNACHECK, NOWHERE, QUICK, Tampering, dynacheck, error, raw_server, read_report, respond

FEW = [*QUICK, "--rule", "write.key-extra"]
SECRETS = {
    "AWS_ACCESS_KEY_ID": "AKIAEXAMPLEEXAMPLE00",
    "AWS_SECRET_ACCESS_KEY": "/very/secret+secret",
    "AWS_SESSION_TOKEN": "t0ken-" * 20,
    "PGPASSWORD": "swordfish",
    "licence_key": "1234-5678-90",
}


def written():
    return "".join(path.read_text() for path in Path("dynacheck-report").rglob("*.*"))


def test_what_a_started_target_prints_of_its_environment_is_blanked():
    others = {"DATABASE_URL": "postgres://bob:s3cret%21pw@db/x", "SIGNING_KEY": "a1" * 10 + "\n" + "b2" * 10}
    harmless = {"AWS_REGION": "eu-west-2", "SSH_AUTH_SOCK": str(Path.cwd()), "KEYBOARD": "dvorak"}
    names = "|".join(SECRETS | others | harmless)
    start = f"env | grep -E '^({names})='; echo \"$SIGNING_KEY\" | nl; exec {DYNACHECK} serve --port {{port}}"
    done = dynacheck("run", "127.0.0.1:{port}", "--start", start, *FEW, env=SECRETS | others | harmless)
    everything = written() + done.output
    assert done.returncode == 0
    assert [secret for secret in [*SECRETS.values(), "s3cret", "a1" * 10, "b2" * 10] if secret in everything] == []
    kept = {f"{name}={value}" for name, value in harmless.items()} | {"DATABASE_URL=postgres://bob:<redacted>@db/x"}
    assert kept <= set(read_report()["target"]["output"].splitlines())


# The padding makes the message's cut, or the report's, fall inside the secret.
@pytest.mark.parametrize(("command", "padding"), [("cleanup", 0), ("cleanup", 1940), ("run", 1940), ("run", 15_940)])
def test_a_failing_start_command_shows_no_part_of_a_secret(command, padding):
    start = f"printenv AWS_SESSION_TOKEN; head -c {padding} /dev/zero | tr '\\0' .; exit 7"
    Path("dynacheck.toml").write_text(f"[targets.mine]\nurl = '127.0.0.1:{{port}}'\nstart = {json.dumps(start)}\n")
    done = dynacheck(command, "mine", *(FEW if command == "run" else []), env=SECRETS)
    assert done.returncode == 3 and "status 7" in done.output and "t0ken" not in done.output + written()


@pytest.mark.parametrize("command", ["run", "cleanup"])
def test_a_reply_shows_no_secret_of_the_environment(command):
    page = f"{SECRETS['licence_key']} {SECRETS['AWS_SESSION_TOKEN']}".encode()
    with raw_server(lambda handler, _: respond(handler, 404, page)) as url:
        done = dynacheck(command, url, *(FEW if command == "run" else []), env=SECRETS)
    assert "<redacted> <redacted>" in done.output and "t0ken" not in done.output + written()


def test_a_secret_that_looks_like_other_text_garbles_nothing():
    common = {"DB_PASSWORD": "dynacheck", "A_SECRET": "redacted", "A_TOKEN": "x" * 16, "A_KEY": "\udcff" * 8}
    rules = ["--rule", "size.item-limit"]
    done = dynacheck(
        "run", "127.0.0.1:{port}", "--start", f"{DYNACHECK} serve --port {{port}}", *FEW, *rules, env=common
    )
    assert done.returncode == 0 and "redacted" not in written()


@pytest.fixture
def profile(monkeypatch):
    """Its keys are always due for renewal, which works while the file exists."""
    keys = Path("keys.json").absolute()
    expiry = (datetime.now(UTC) + timedelta(minutes=9)).isoformat()
    keys.write_text(
        json.dumps({"Version": 1, "AccessKeyId": "AKIAFIRST", "SecretAccessKey": "first-secret", "Expiration": expiry})
    )
    Path("config").write_text(f"[profile team]\ncredential_process = cat {keys}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", "config")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "absent")
    return keys


def test_keys_stay_secret_after_they_are_renewed_and_after_that_fails(profile):
    with Server() as server, Target(Settings(url=server.url, profile="team")) as target:
        scan = dialect_of("2012-08-10").request("Scan", {"TableName": "absent"})
        profile.write_text(profile.read_text().replace("first", "second"))
        target.dynamodb(scan)
        profile.write_text("not JSON")
        assert target.redact("first-secret second-secret") == "<redacted> <redacted>"
        with pytest.raises(NoVerdict, match="could not be had or renewed"):
            target.dynamodb(scan)
        assert target.redact("second-secret") == "<redacted>"


@pytest.mark.parametrize("process", ["false", "echo not JSON", f"{sys.executable}-absent"])
def test_credentials_that_cannot_be_had_are_bad_input(profile, process):
    Path("config").write_text(f"[profile team]\ncredential_process = {process}\n")
    done = dynacheck("run", NOWHERE, "--profile", "team")
    assert done.returncode == 2 and "--profile" in done.stderr


def run_until_renewal_fails(profile, keys_expire):
    def tamper(request, proceed):
        if keys_expire and not profile.exists():
            return error("ExpiredTokenException")
        if b'"k99"' in request.body:
            profile.unlink(missing_ok=True)
        return proceed(request)

    with Server(Service(fault=Tampering(tamper))) as server:
        done = dynacheck("run", server.url, *FEW, "--profile", "team")
    assert done.returncode == 3 and "could not be had or renewed" in done.output
    return done, list(server.service.store.tables)


def test_when_renewal_fails_the_last_keys_remove_the_tables(profile):
    _, left = run_until_renewal_fails(profile, keys_expire=False)
    assert left == [] and (read_report()["verdict"], read_report()["findings"]) == ("incomplete", [])


def test_when_the_last_keys_fail_too_the_tables_are_named(profile):
    done, left = run_until_renewal_fails(profile, keys_expire=True)
    assert left and all(name in done.output for name in left)
    assert (read_report()["verdict"], read_report()["findings"]) == ("incomplete", [])
