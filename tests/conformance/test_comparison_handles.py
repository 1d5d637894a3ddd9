"""`show` and `replay` take a comparison's folder."""

from pathlib import Path

import pytest

from dynacheck.reference.server import Server, Service
from dynacheck.reports.comparison import compare
from dynacheck.reports.comparison.matrix import write_comparison
from support import BATCHES, dynacheck, fault, run

COUNT, MERGE = "2012-08-10/write.count-total/accepted", "2012-08-10/write.put-replaces/overwrite-altered"
RULES = ["write.count-total", "write.put-replaces"]


@pytest.fixture(autouse=True)
def comparison(sandbox):
    faults = {"lax": "lenient-write.count-total", "merging": "merges-puts", "twin": "merges-puts"}
    reports = {name: run(Service(fault=fault(own)), rule=RULES, operation=BATCHES) for name, own in faults.items()}
    write_comparison(compare(reports, {}), Path("all"))


def test_show_finds_an_id_in_whichever_target_has_it():
    shown = dynacheck("show", COUNT, "--report", "all").stdout
    assert "In all (lax):" in shown and COUNT in shown and MERGE not in shown
    assert dynacheck("show", "all", COUNT).stdout == shown and MERGE in dynacheck("show", "all").stdout
    assert dynacheck("show", "absent.rule", "--report", "all").returncode == 2


@pytest.mark.parametrize("cases", [["all"], ["*", "--report", "all"]])
def test_replay_sends_every_target_s_cases_once(cases):
    with Server(Service(fault=fault("merges-puts"))) as server:
        done = dynacheck("replay", server.url, *cases)
    assert done.returncode == 1 and "1 failing, 1 passing" in done.stdout
