"""Real clients of API 2011-12-05 work with the bundled server, and the package works when it is really installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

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
