"""A saved case as a pytest test: the case's requests and assertions, then the source of the modules that play them.

What assertions cannot decide is left to `dynacheck replay`, so that there is only one judge.
"""

import ast
import inspect
import re
import textwrap
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import cast

from ...reference import assertions
from ...reference.documents import Json, is_object
from ...reference.rules import RULES
from ...reports.case import Case
from ...reports.evidence import evidence_of
from ...strategies import Names
from ...strategies.recipes import condense
from . import client, play, race, sequence, values
from .checks import Variable, check_of, is_left_open, needs_the_model, race_of
from .rehearsal import Rehearsal

_WIDTH = 116
_APPSYNC_VARIABLES = "APPSYNC_ENDPOINT=http://127.0.0.1:8000/graphql APPSYNC_API_KEY=da2-dummy "

_ABOUT = """{id}

{requirement}
Evidence ({evidence.grade}): {evidence.url}

Written by dynacheck; it needs {needs}. Run it against your server, with dummy keys:

    DYNAMODB_ENDPOINT=http://127.0.0.1:8000 {appsync}{runner} THIS_FILE"""

_TEST = '''"""{about}
"""

{imports}


def test_{name}():
    # "@a" stands for a table that the test creates, and "${{x*3}}" for "xxx".
{data}
    check.run(setup, {api!r}, names)


# The rest is plumbing.

{plumbing}
'''

_REPLAYING = '''"""{about}
"""

import json
import os
import subprocess


def test_{name}(tmp_path):
{data}
    (file := tmp_path / "case.json").write_text(json.dumps(case))
    command = ["dynacheck", "replay", {target}, file]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
'''
_SKIPPED = '''"""{id}"""

import pytest


def test_{name}():
    pytest.skip("the records leave the answer to its request open")
'''
_TARGET = 'os.environ["DYNAMODB_ENDPOINT"]'
_APPSYNC_TARGET = (
    f'os.environ["APPSYNC_ENDPOINT"], "--store", {_TARGET}, "--api-key", os.getenv("APPSYNC_API_KEY", "da2-dummy")'
)


def export(case: Case) -> str:
    name = re.sub(r"\W", "_", case.id.partition("/")[2])
    if needs_the_model(case):
        return _REPLAYING.format(
            about=about(case, "pytest and dynacheck", "pytest").replace("\\", "\\\\"),
            name=name,
            data=_assignments({"case": case.document()}, None),
            target=_APPSYNC_TARGET if case.api == "appsync" else _TARGET,
        )
    rehearsal = Rehearsal(case)
    if is_left_open(rehearsal):
        return _SKIPPED.format(id=case.id, name=name)
    data = race_of(rehearsal) if case.mode == "race" else {"check": check_of(rehearsal)}
    # The ARNs of its own tables are for the test to ask the server.
    own = rehearsal.scenario.tables
    symbols = [one for one in [*own, *rehearsal.scenario.symbols] if one.partition(":")[2] not in own]
    names = {"names": {symbol: condense(rehearsal.names[symbol]) for symbol in symbols}}
    imports, plumbing = _plumbing(case.mode == "race")
    return _TEST.format(
        about=about(case, "only pytest", "pytest").replace("\\", "\\\\"),
        imports=imports,
        name=name,
        data=_assignments({"setup": rehearsal.setup} | data, rehearsal.names) + "\n" + _assignments(names, None),
        api=case.api,
        plumbing=plumbing,
    )


def about(case: Case, needs: str, runner: str) -> str:
    """What an export opens with."""
    return _ABOUT.format(
        id=case.id,
        requirement=textwrap.fill(RULES[case.rule].requirement, 110),
        evidence=evidence_of(case),
        needs=needs,
        appsync=_APPSYNC_VARIABLES if case.api == "appsync" else "",
        runner=runner,
    )


def _assignments(data: dict[str, Json], names: Names | None) -> str:
    return textwrap.indent("\n".join(f"{name} = {_literal(one, names, 12)}" for name, one in data.items()), "    ")


def _literal(data: Json, names: Names | None, column: int) -> str:
    """Python source for it. With `names`, tables become symbols, and long strings recipes."""
    if isinstance(data, Variable):
        return data.name
    if isinstance(data, str) and names:
        harmless = re.sub("@(?=[a-z])", "${@*1}", data)  # so that it is not taken for a symbol
        return repr(condense(names.unbind(harmless)))
    if is_object(data):
        start, labelled, end = "{", [(f"{_literal(name, names, 0)}: ", one) for name, one in data.items()], "}"
    elif isinstance(data, list | tuple):
        start, end = "[]" if isinstance(data, list) else "()"
        labelled = [("", one) for one in cast(list[Json], data)]
    elif is_dataclass(data):
        start, labelled, end = f"{type(data).__name__}(", _arguments(data), ")"
    else:
        return repr(data)
    parts = [label + _literal(one, names, column + 4) for label, one in labelled]
    line = start + ", ".join(parts) + ("," if start == "(" and len(parts) == 1 else "") + end
    if column + len(line) <= _WIDTH and "\n" not in line:
        return line
    return start + "\n" + textwrap.indent("".join(f"{part},\n" for part in parts), "    ") + end


def _arguments(data: Json) -> list[tuple[str, Json]]:
    """Those that differ from their defaults."""
    given = [(one, getattr(data, one.name)) for one in fields(data)]
    return [("" if one.default is MISSING else f"{one.name}=", value) for one, value in given if value != one.default]


@cache
def _plumbing(is_race: bool) -> tuple[str, str]:
    """The imports of the modules that play a case, but for those of one another, and their code."""
    modules = [assertions, values, client, play, sequence, *([race] if is_race else [])]
    imports: dict[str, set[str]] = {}
    code: list[str] = []
    for source in map(inspect.getsource, modules):
        nodes = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in nodes:
            if isinstance(node, ast.Import):
                imports[ast.unparse(node)] = set()
            elif not node.level:
                imports.setdefault(f"from {node.module} import ", set()).update(alias.name for alias in node.names)
        code.append("\n".join(source.split("\n")[nodes[-1].end_lineno :]).strip())
    lines = sorted(start + ", ".join(sorted(found)) for start, found in imports.items())
    return "\n".join(sorted(lines, key=lambda line: line.startswith("from"))), "\n\n\n".join(code)
