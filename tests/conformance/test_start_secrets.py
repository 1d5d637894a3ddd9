"""A start command's secrets reach neither the terminal nor a report, and the command that is shown still works."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reports.folder import read_report
from dynacheck.reports.handles import replay_command
from support import DYNACHECK, QUICK, dynacheck


def shown(command):
    return Target(Settings(url="127.0.0.1:{port}", start=command)).subject.arguments[2]


@pytest.mark.parametrize(
    ("command", "public"),
    [
        ("DB_PASSWORD=hunter2 db {port}", 'DB_PASSWORD="$DB_PASSWORD" db {port}'),
        ("DB_HOST=tcp://bob:hunter2@db db", 'DB_HOST="$DB_HOST" db'),
        ("PW=abc db", 'PW="$PW" db'),
        ("export LICENCE='hunter 2'; db", 'export LICENCE="${LICENCE?}"; db'),
        ('env A_TOKEN="a \\" b"c db', 'env A_TOKEN="$A_TOKEN" db'),
        ("A_TOKEN=$(echo hunter2) db", 'A_TOKEN="$A_TOKEN" db'),
        ("A_TOKEN=${OTHER:-hunter2} db", 'A_TOKEN="$A_TOKEN" db'),
        ("docker run -e 'PASS=a b' --env=A_KEY=hunter2 db", 'docker run -e PASS="$PASS" --env=A_KEY="$A_KEY" db'),
        ("sh -c 'PASS=hunter2 db {port}'", """sh -c 'PASS="$PASS" db {port}'"""),
        ("ssh host 'cd x && PASS=hunter2 db'", """ssh host 'cd x && PASS="$PASS" db'"""),
        ("db --password hunter2 --api-key=1234", 'db --password "$PASSWORD" --api-key="$API_KEY"'),
        ("java -Ddb.password=hunter2 -jar db.jar", 'java -Ddb.password="$DDB_PASSWORD" -jar db.jar'),
        ("db --store postgres://bob:hunter2@db/x", 'db --store "$STORE"'),
        ("""db --options '{"password": "hunter2"}'""", 'db --options "$OPTIONS"'),
        ("db serve hunter2 {port}", 'db serve "${ARGUMENT?}" {port}'),
        ("db bob:hunter2 -k 6f1c2a9e-77b0 bob:hunter2", 'db "${ARGUMENT?}" -k "${ARGUMENT_2?}" "${ARGUMENT?}"'),
        ("db --licence=wJalrXUtnFEMI/K7MDENG/bPxRfiCY", 'db --licence="${ARGUMENT?}"'),
        ("db eyJhbGciOiJIUzI1NiJ9.e30.c2ln", 'db "${ARGUMENT?}"'),
        ("PASS='hunter2 db", 'PASS="$PASS"'),
    ],
)
def test_a_value_that_could_be_a_secret_becomes_a_variable(command, public):
    assert shown(command) == public


@pytest.mark.parametrize(
    "command",
    [
        "PORT={port} HOST=127.0.0.1 DEBUG=true PYTHONPATH=.:$PYTHONPATH db >log 2>&1",
        'DB_PASSWORD="$MINE" db --no-auth --port {port} --mode=in-memory',
        "sh -c 'exec db --fault lenient-write.key-extra' ''",
        "DOCKER_HOST=unix:///nonexistent LOG_LEVEL=WARNING AUTH_ENABLED=false db",
        "docker run --rm -p {port}:8000 db:1.2",
        "docker run --platform linux/amd64 node:20-alpine3.19 npx dynalite --createTableMs 100000",
        "python3 -m db --api 2011-12-05 --region us-east-1 --services s3,dynamodb",
        "java -Xmx512m com.example.dynamodbv2.ServerRunner -inMemory",
    ],
)
def test_any_other_command_is_shown_as_it_was_typed(command):
    assert shown(command) == command


def test_no_output_has_the_secret_and_the_shown_replay_works():
    serve = f"{DYNACHECK} serve --port {{port}} --fault lenient-write.key-extra"
    start = f"export DB_PASSWORD=swordfish LICENCE=l1cence; printenv DB_PASSWORD LICENCE && echo b4reword && {serve}"
    done = dynacheck("run", "127.0.0.1:{port}", "--start", start, *QUICK, "--rule", "write.key-extra")
    everything = done.output + "".join(path.read_text() for path in Path("dynacheck-report").rglob("*.*"))
    assert done.returncode == 1 and not re.search("swordfish|l1cence|b4reword", everything)
    report = read_report(folder := Path("dynacheck-report"))
    environment = os.environ | {"PATH": f"{Path(DYNACHECK).parent}:{os.environ['PATH']}"}
    environment |= {"LICENCE": "l1cence", "ARGUMENT": "b4reword"}
    replay = replay_command(report, report.findings[0].id, folder)
    assert subprocess.run(replay, shell=True, env=environment, capture_output=True).returncode == 1


def test_shards_with_passwords_of_their_own_are_of_one_target():
    assert shown("DB_PASSWORD=one db") == shown("DB_PASSWORD=other db") != shown("DB_PASSWORD=one other-db")
