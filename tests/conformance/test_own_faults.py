"""`serve --fault` takes an example, a fault of the user's own, or one of a clone's."""

import re
import subprocess
from pathlib import Path

import pytest

from dynacheck.conformance.engine import check
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from planted import FAULTS
from support import BATCHES, ROOT, dynacheck, running


def names_in(listing):
    return [line.partition("\t")[0] for line in listing.stdout.splitlines()]


@pytest.mark.parametrize("name", ["my_faults:KeepsFirstPut", "tests.planted:stores-floats"])
def test_a_fault_from_a_module_is_served_and_found(name):
    [example] = re.findall(r"```python\n([^`]*class KeepsFirstPut[^`]*)```", (ROOT / "docs/server.md").read_text())
    Path("my_faults.py").write_text(example)
    folder, rule = (ROOT, "number.precision") if name.startswith("tests.") else (".", "write.put-replaces")
    with running("serve", "--port", 0, "--fault", name, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().strip()
        report = check(Target(Settings(url=url, effort="quick", rule=rule, operation=BATCHES)))
    assert {finding.rule for finding in report.findings} == {rule}


def test_the_package_has_a_dozen_examples_and_a_clone_has_all():
    examples = names_in(dynacheck("serve", "--fault", "list"))
    assert len(examples) == 12 and "merges-puts" in examples and set(examples) < set(FAULTS)
    assert names_in(dynacheck("serve", "--fault", "tests.planted:list", cwd=ROOT)) == list(FAULTS)


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("stores-floats", "", "in a clone, use `--fault tests.planted:stores-floats`"),
        ("absent:any", "", "cannot load the module 'absent': ModuleNotFoundError"),
        ("mine:any", "1 / 0", "cannot load the module 'mine': ZeroDivisionError"),
        ("mine:any", "class Mine(Fault): pass", "defines no subclass of Fault that has a rule"),
        ("mine:any", "FAULTS = ['any']", "must map names to instances of Fault"),
        ("mine:any", "class Mine(Fault): rule = 'write.effect'", "`dynacheck serve --fault mine:list`"),
    ],
)
def test_a_fault_that_cannot_be_had_is_bad_input(name, source, message):
    Path("mine.py").write_text(f"from dynacheck.reference.server.faults import Fault\n{source}")
    done = dynacheck("serve", "--port", 0, "--fault", name)
    assert done.returncode == 2 and message in done.stderr
