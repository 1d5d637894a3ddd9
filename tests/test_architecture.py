import ast
import re
import subprocess
import sys
import tomllib

import pytest

from dynacheck.reference.operations import BY_NAME, Operation
from dynacheck.strategies.operations import carriers
from support import ROOT

LAYERS = {
    "reference": set(),
    "strategies": {"reference"},
    "reports": {"reference"},
    "conformance": {"reference", "strategies", "reports"},
}
PURE_LIBRARIES = {
    "abc",
    "base64",
    "bisect",
    "collections",
    "contextlib",
    "dataclasses",
    "decimal",
    "enum",
    "fnmatch",
    "functools",
    "hashlib",
    "hmac",
    "importlib",
    "itertools",
    "json",
    "lark",
    "math",
    "operator",
    "re",
    "typing",
    "unicodedata",
    "zlib",
}
# They choose which operation to send.
SENDERS = ["conformance/watch/client.py", "strategies/explore/bulk.py"]


def imports(path):
    """As dotted names from the repository's root, or from a library's."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            yield ".".join([*package, *filter(None, [node.module])])


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    used = {name.split(".")[0] for path in (ROOT / layer).rglob("*.py") for name in imports(path)}
    assert used & {*LAYERS, "dynacheck"} == {layer} | LAYERS[layer]


def test_the_model_and_the_judge_have_no_sockets_clocks_or_chance():
    pure = [path for path in (ROOT / "reference").rglob("*.py") if "server" not in path.relative_to(ROOT).parts]
    used = {name for path in pure for name in imports(path)}
    assert not {name for name in used if name.startswith("reference.server")}
    assert {name.split(".")[0] for name in used} - {"reference"} <= PURE_LIBRARIES


def test_hypothesis_is_imported_only_for_a_strategy():
    program = """
import sys, dynacheck.conformance.engine, dynacheck.strategies as strategies
assert "hypothesis" not in sys.modules
assert all(callable(getattr(strategies, name)) for name in strategies.__all__)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [path.parent.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("__init__.py")]
    assert sorted(listed) == sorted(".".join(["dynacheck", *folder.parts]) for folder in found)


def test_no_source_knows_an_emulator_by_name():
    for layer in LAYERS:
        for path in (ROOT / layer).rglob("*.py"):
            if "rules" not in path.parts:  # the evidence cites dynalite's records of AWS
                assert not re.search(r"moto|ministack|dynalite|conduit", path.read_text(), re.IGNORECASE), path


def test_only_a_few_places_know_an_operation_by_name():
    knowing = ("/operations/", "/dialects/", "/faults/", "/rules/", "/client.py", "/export/setup.py")
    knowing += ("/families/", "searches.py", "/budget.py", "/cli/__init__.py")
    # Query and Scan are plain words too, and Scan is how every layer looks at a table.
    names = re.compile("|".join([*BY_NAME.keys() - {"Query", "Scan"}, '"Query"', "RequestItems"]))
    sources = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    naming = [path.relative_to(ROOT).as_posix() for path in sources if names.search(path.read_text())]
    assert [path for path in naming if not any(place in path for place in knowing)] == []


def comparisons(path):
    """The operands of each `==`, `is`, `in` and `isinstance`."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Compare):
            yield [node.left, *node.comparators]
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass"):
            yield node.args


def test_nothing_outside_the_operations_asks_what_kind_one_is():
    """It asks for what it needs to know, or lets the operation act."""
    flags = ("is_batch", "family", "atomic", "partiql")
    assert not [flag for flag in flags for operation in BY_NAME.values() if hasattr(operation, flag)]
    classes = {kind.__name__ for operation in BY_NAME.values() for kind in type(operation).__mro__}
    modules = [sys.modules[type(operation).__module__] for operation in BY_NAME.values()] + [carriers]
    constants = [(name, value) for module in modules for name, value in vars(module).items()]
    groups = [(name, value if isinstance(value, tuple) else [value]) for name, value in constants]
    kinds = classes - {"Operation", "ABC", "object"}
    kinds |= {name for name, group in groups if any(isinstance(one, Operation) for one in group)}
    kinds |= {"BATCHES", "SINGLES", "STATEMENTS", "TRANSACTIONS"}  # the families

    def asks(operands):
        names = {getattr(node, "id", "") for operand in operands for node in ast.walk(operand)}
        has_a_label = any(getattr(one, "attr", "") in ("heading", "language") for one in operands)
        return names & kinds or (has_a_label and any(isinstance(one, ast.Constant) for one in operands))

    # These are the operations, write or translate their requests, or aim at some of them.
    owners = {"operations", "dialects", "faults", "families", "sweep", "workloads.py"}
    sources = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    outside = [path for path in sources if owners.isdisjoint(path.relative_to(ROOT).parts)]
    found = [path.relative_to(ROOT).as_posix() for path in outside if any(map(asks, comparisons(path)))]
    assert [path for path in found if path not in SENDERS] == []
