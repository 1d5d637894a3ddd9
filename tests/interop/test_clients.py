"""Real clients work with the bundled server, and the package works when it is really installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pynamodb.attributes import NumberAttribute, UnicodeAttribute, VersionAttribute
from pynamodb.connection import Connection
from pynamodb.exceptions import PutError, TransactWriteError
from pynamodb.models import Model
from pynamodb.transactions import TransactGet, TransactWrite

from support import ROOT

HERE = Path(__file__).parent
CLIENTS = {
    "boto-2.49": [ROOT / ".interop/boto/bin/python", HERE / "client_boto2.py"],
    "aws-sdk-v2": ["node", "--no-warnings", HERE / "client_sdk2.js"],
}


@pytest.mark.parametrize("client", CLIENTS)
def test_client(client, dynacheck_server):
    environment = os.environ | {"NODE_PATH": str(ROOT / ".interop/dynalite/node_modules")}
    port = dynacheck_server.url.rpartition(":")[2]
    assert subprocess.check_output([*CLIENTS[client], port], env=environment, text=True, timeout=60) == "ok\n"


@pytest.fixture
def accounts(dynacheck_server):
    """A PynamoDB model with its table, and a connection for its transactions."""
    access = {
        "host": dynacheck_server.url,
        "region": "us-east-1",
        "aws_access_key_id": "dummy",
        "aws_secret_access_key": "dummy",
    }

    class Account(Model):
        Meta = type("Meta", (), {"table_name": "accounts", "billing_mode": "PAY_PER_REQUEST", **access})
        name = UnicodeAttribute(hash_key=True)
        balance = NumberAttribute()
        version = VersionAttribute()

    Account.create_table(wait=True)
    return Account, Connection(**access)


def test_pynamodb_refuses_to_save_an_outdated_version(accounts):
    account, _ = accounts
    account("ann", balance=1).save()
    first, second = account.get("ann"), account.get("ann")
    first.balance, second.balance = 2, 3
    first.save()
    with pytest.raises(PutError) as refused:
        second.save()
    assert refused.value.cause_response_code == "ConditionalCheckFailedException"
    first.update([account.balance.add(10)])
    second.refresh()
    assert (second.balance, second.version) == (12, 3)


def test_pynamodb_transfers_all_or_nothing(accounts):
    account, connection = accounts
    for name in ("ann", "bob"):
        account(name, balance=10).save()

    def transfer(amount):
        with TransactWrite(connection=connection) as transaction:
            transaction.update(account.get("bob"), [account.balance.add(amount)])
            transaction.update(account.get("ann"), [account.balance.add(-amount)], account.balance >= amount)

    transfer(7)
    with pytest.raises(TransactWriteError) as refused:
        transfer(7)
    assert [reason and reason.code for reason in refused.value.cancellation_reasons] == [None, "ConditionalCheckFailed"]
    with TransactGet(connection=connection) as transaction:
        found = [transaction.get(account, name) for name in ("ann", "bob")]
    assert [(one.get().balance, one.get().version) for one in found] == [(3, 2), (17, 2)]


def test_an_install_from_git_runs_outside_the_checkout():
    """pip builds a wheel of the last commit, so this finds what the package forgets to ship."""
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    subprocess.run(["env/bin/pip", "install", "-q", f"git+{ROOT.as_uri()}"], check=True)
    for arguments in (
        ["run", "reference", "--api", "all", "--effort", "quick"],
        ["resolvers", "api"],
        ["export", ROOT / "tests/samples/case-1.json"],
    ):
        subprocess.run(["env/bin/dynacheck", *arguments], check=True)
    assert list(Path("env").rglob("report.schema.json"))
