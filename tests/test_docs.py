"""The manual's commands, examples and links work, and its generated files are current."""

import inspect
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

from dynacheck.conformance.cases import read_case
from dynacheck.conformance.cli import app
from dynacheck.conformance.settings import Settings, configure
from dynacheck.conformance.target.budget import AwsBudget
from dynacheck.reference.operations import BY_NAME
from dynacheck.reference.server import Server, Service
from dynacheck.reports.render.rulebook import manual
from dynacheck.reports.schema import schema
from support import BATCHES, DYNACHECK, ROOT, dynacheck, fault

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return [
        block for page in pages for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)
    ]


def commands(pages=PAGES):
    return [line for block in blocks("sh", pages) for line in block.splitlines() if not line.startswith("make")]


def only_parsed(line):
    """A server would run for ever, and nothing may be sent beyond loopback."""
    return "https://" in line or " serve " in line


def exit_code_of(line):
    """The server at localhost:N accepts 26 requests over two tables. Every other one is right."""
    sees_it = re.search(r"localhost:\d|dynacheck report ", line) and re.match(
        "pytest|dynacheck (run|replay|compare|report) ", line
    )
    looks_away = re.search(r"--rule|--shard 2/2|compare before=|--operation [PDG]", line)
    return int(bool(sees_it and not looks_away))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if not all(map(only_parsed, commands([page])))], ids=lambda page: page.name
)
def test_commands_run(page, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(DYNACHECK).parent), prepend=":")
    narrowing = "effort = 'quick'\nrule = ['write.count-total', 'write.key-extra']\n"
    if not re.search("transact|appsync", "".join(commands([page]))):
        narrowing += f"operation = {BATCHES}\n"
    examples = "".join(blocks("toml", [page])).replace("my-emulator", "dynacheck serve")
    Path("dynacheck.toml").write_text(narrowing + examples)
    with Server(Service(fault=fault("lenient-write.count-total"))) as server:
        dynacheck("run", server.url)
        for line in filter(lambda line: not only_parsed(line), commands([page])):
            local = re.sub(r"localhost:\d+", server.url, line).replace("my-emulator", "dynacheck serve")
            # The report that later commands read is the one made above.
            local += " --out elsewhere" * (
                local.startswith("dynacheck run") and "--out" not in local and "#" not in local
            )
            done = subprocess.run(local, shell=True, capture_output=True, text=True)
            assert done.returncode == exit_code_of(line), (line, done.stdout, done.stderr)


@pytest.mark.parametrize("line", list(filter(only_parsed, commands())))
def test_the_other_commands_parse(line):
    _, name, *arguments = shlex.split(line, comments=True)
    assert typer.main.get_command(app).commands[name].make_context(name, arguments).params


def test_python_examples_pass(pytester):
    examples = {f"test_{number}": block for number, block in enumerate(blocks("python")) if "def test" in block}
    pytester.makepyfile(**examples)
    pytester.runpytest_subprocess().assert_outcomes(passed=len(examples))


def test_file_examples_are_valid():
    for block in blocks("toml"):
        Path("dynacheck.toml").write_text(block)
        assert configure("emulator").start
    assert all(read_case(json.loads(block), "the manual").steps for block in blocks("json"))


def test_every_setting_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.replace('_', '-')}`" not in page] == []


def test_every_operation_is_documented():
    assert BY_NAME.keys() <= set(re.findall(r"\w+", (ROOT / "docs/running.md").read_text()))


@pytest.mark.parametrize("effort", ["quick", "standard", "thorough"])
def test_the_stated_budget_is_the_real_one(effort):
    limits = AwsBudget(Settings(url="reference", effort=effort)).most.values()
    assert f"| `{effort}` | {' | '.join(f'{limit:,}' for limit in limits)} |" in (ROOT / "docs/safety.md").read_text()


def test_the_sample_fault_is_a_real_one():
    assert inspect.getsource(type(fault("merges-puts"))) in blocks("text")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / path).exists(), path
        assert not anchor or anchor.replace("-", " ") in (page.parent / path).read_text().lower(), anchor


def test_generated_files_are_current():
    assert (ROOT / "docs/rules.md").read_text() == manual() + "\n", "run make docs"
    assert json.loads((ROOT / "reports/report.schema.json").read_text()) == json.loads(schema()), "run make docs"
