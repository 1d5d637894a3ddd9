"""A saved case as a standalone pytest test: the case's data, then the source of the modules that play it.

The judge states its assertions whether or not they hold. So they are taken from its verdict on the bundled server's
reply, and a case need not store them.
"""

import ast
import gzip
import inspect
import json
import pprint
import re
import textwrap
from dataclasses import replace
from types import ModuleType
from typing import cast

from ...reference import assertions
from ...reference.actions import Get, Put
from ...reference.assertions import Answers, Assertion, HandsBack, Has, PlainNumbers, Returns, Steady, Stores, Succeeds
from ...reference.deviations import Symptom
from ...reference.dialects.appsync import GRAPHQL_PATH
from ...reference.documents import Json, is_object
from ...reference.items.typed import plain_item
from ...reference.judge import Verdict, audit, audit_index, judge, steadiness
from ...reference.judge.refusals import outcome_of
from ...reference.model.traits import PARTIAL_ANSWER
from ...reference.operations import Examination
from ...reference.rules import RULES
from ...reference.server import Service
from ...reference.server.store import StoredTable
from ...reports.case import Case
from ...reports.evidence import evidence_of
from ...reports.signature import Signature
from ...strategies import Names, Scenario
from ...strategies.recipes import condense
from ..cases import scenario_of
from . import client, play, race, sdk, sequence, values
from .setup import APPSYNC_VARIABLES, setup_of, table_names, with_own_tokens

_TEST = '''"""{id}

{requirement}
Evidence ({evidence.grade}): {evidence.url}

Written by dynacheck; it needs only {needs}. Run it against your server, with dummy keys:

    DYNAMODB_ENDPOINT=http://127.0.0.1:8000 {appsync}pytest THIS_FILE
"""

{imports}


def test_{name}():
    # "@a" stands for a table that the test creates, and "${{x*3}}" for "xxx".
{data}
    for attempt in range(10):
        client = Client({api!r}, names)
        with client.tables(setup):
            if check.play(client, last_chance=attempt == 9):
                break


# The rest is plumbing.

{plumbing}
'''

_REPLAYING = '''"""{id}

The history of concurrent clients can be judged only with the model, so this test needs dynacheck:
    DYNAMODB_ENDPOINT=http://127.0.0.1:8000 pytest THIS_FILE
"""

import os
import subprocess


def test_{name}(tmp_path):
    (case := tmp_path / "case.json").write_text({case!r})
    command = ["dynacheck", "replay", os.environ["DYNAMODB_ENDPOINT"], case]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
'''


def export(case: Case) -> str:
    scenario, prefix = with_own_tokens(scenario_of(case)), client.PLACEHOLDER
    if case.mode == "race" and not all(exam.operation.is_batch for exam in scenario.examine()):
        return _REPLAYING.format(id=case.id, name=_test_name(case), case=json.dumps(case.document()))
    tables = table_names(scenario)
    names = Names(prefix, tables, {symbol: Names(prefix, tables)[f"arn:{symbol}"] for symbol in tables})
    # The ARNs of its own tables are for the test to ask the server.
    symbols = [symbol for symbol in [*tables, *scenario.symbols] if symbol.partition(":")[2] not in tables]
    verdicts = _rehearse(scenario, names)
    steps = [_step(scenario, position, verdict.exam, names) for position, verdict in enumerate(verdicts)]
    if case.mode == "race":
        modules, check = [race], _race(steps, verdicts)
    elif case.mode == "sdk":
        modules, check = [sequence, sdk], sdk.Sdk(steps, list(map(_sdk_check, verdicts)))
    else:
        modules, check = [sequence], _check(steps, verdicts[-1], case.signature)
    data = {
        "setup": [request for symbol in tables for request in setup_of(scenario, symbol, names[symbol])],
        "check": replace(_symbolic(replace(check, steps=[]), names), steps=steps),
        "names": condense({symbol: names[symbol] for symbol in symbols}),
    }
    lines = (f"{name} = {pprint.pformat(value, width=110, sort_dicts=False)}" for name, value in data.items())
    imports, plumbing = _source_of(assertions, values, client, play, *modules)
    return _TEST.format(
        id=case.id,
        requirement=textwrap.fill(RULES[case.rule].requirement.replace("\\", "\\\\"), 110),
        evidence=evidence_of(case),
        needs="pytest and boto3" if case.mode == "sdk" else "pytest",
        appsync=APPSYNC_VARIABLES if case.api == "appsync" else "",
        imports=imports,
        name=_test_name(case),
        data=textwrap.indent("\n".join(lines), "    "),
        api=case.api,
        plumbing=plumbing,
    )


def _test_name(case: Case) -> str:
    return re.sub(r"\W", "_", case.id.partition("/")[2])


def _rehearse(scenario: Scenario, names: Names) -> list[Verdict]:
    service, state, verdicts = Service(limits=scenario.limits), scenario.state(names), list[Verdict]()
    for name, contents in state.items():
        service.store.tables[name] = StoredTable(name, contents.table, {}, 0, items=dict(contents.items))
    for step in scenario.steps:
        request = step.request(scenario.dialect, names)
        reply = service.handle(request, GRAPHQL_PATH if scenario.api == "appsync" else "/")
        verdicts.append(verdict := judge(state, request, reply, scenario.dialect))
        state = verdict.after or state
    audit(last := verdicts[-1], {name: list(contents.items.values()) for name, contents in state.items()})
    for name, contents in state.items():
        for index in contents.table.indexes:
            audit_index(last, name, index, [])
    return verdicts


def _stored(verdict: Verdict) -> list[Stores]:
    state = verdict.after or verdict.before
    return [Stores((), name, list(contents.items.values())) for name, contents in state.items()]


def _step(scenario: Scenario, position: int, exam: Examination, names: Names) -> play.Step:
    step, raw = scenario.steps[position], None
    if step.distortion:
        request = step.request(scenario.dialect, names)
        body = gzip.decompress(request.body) if "content-encoding" in request.headers else request.body
        raw = {"text": condense(body.decode()), "headers": dict(request.headers)}
        raw |= {"method": request.method, "signature": request.signature, "spelling": request.spelling}
    operation = scenario.dialect.operation(step.operation)
    renamed = operation.rename(step.body, names.__getitem__)
    tables = next((name for name in renamed if renamed[name] != step.body[name]), "") if is_object(renamed) else ""
    unprocessed = operation.unprocessed if tables and not exam.invalid else ()
    return play.Step(step.operation, step.body, tables, exam.read_only, unprocessed, raw)


def _check(steps: list[play.Step], verdict: Verdict, signature: Signature) -> sequence.Check:
    exam, symptom = verdict.exam, signature.symptom
    stated: list[Assertion] = []
    if signature.rule == steadiness.RULE:
        stated = [Steady()]
    elif signature.context is None and not symptom.is_fatal and symptom is not Symptom.MISJUDGED:
        stated = verdict.deviations.assertions_for(signature.rule, symptom)
    if symptom is Symptom.UNREADABLE:
        stated = [*stated, *_stored(verdict)]
    outcome = outcome_of(exam, symptom)
    if not stated or (signature.context is None and (exam.failures or outcome == Succeeds()) and not steps[-1].raw):
        stated = [outcome, *stated]
    hands_back = any(isinstance(one, HandsBack) for one in stated)
    before = {name: list[Json]() for name in verdict.before}
    if hands_back:
        for action in exam.actions:
            contents = verdict.before[action.table.name]
            before[action.table.name].append([contents.table.attributes_of(action.key), contents.items.get(action.key)])
    return sequence.Check(
        steps,
        stated,
        before,
        may_lag=any(_may_lag(one, exam) for one in stated),
        may_refuse=bool(exam.objections) and not exam.invalid and symptom is not Symptom.REFUSED,
        repeats=hands_back
        or signature.has(PARTIAL_ANSWER)
        or any(isinstance(one, Has) and one.when in ("unfinished", "throttled") for one in stated),
    )


def _sdk_check(verdict: Verdict) -> sequence.Check:
    """The step's outcome, the items that it returns, and what it leaves in the tables."""
    exam = verdict.exam
    returned = verdict.deviations.assertions_for(exam.operation.subjects.outcome_rule("get.items"), Symptom.CLIENT)
    stated = [outcome_of(exam, Symptom.CLIENT), *returned, *([] if exam.read_only else _stored(verdict))]
    return sequence.Check([], stated, may_lag=any(_may_lag(one, exam) for one in stated))


def _may_lag(assertion: Assertion, exam: Examination) -> bool:
    """Only what may be stale is looked at again, since a second look would excuse a defect that comes and goes."""
    older = exam.api == "2011-12-05"  # it has no consistent scan
    match assertion:
        case Stores():
            return older or bool(assertion.index)
        case PlainNumbers():
            return bool(assertion.index)
        case HandsBack():
            return older and not exam.read_only
        case Returns() | Answers() | Has(when="finished") | Has(path=()):
            return any(isinstance(get, Get) and not get.options.consistent for get in exam.actions)
        case _:
            return False


def _race(steps: list[play.Step], verdicts: list[Verdict]) -> race.Race:
    exams, start = [verdict.exam for verdict in verdicts], verdicts[0].before
    writes = [action for exam in exams for action in exam.actions if not isinstance(action, Get)]
    deleted = {action.place for action in writes if not isinstance(action, Put)}
    versions = [item for contents in start.values() for item in contents.items.values()]
    versions += [action.canonical for action in writes if isinstance(action, Put)]
    if exams[0].api == "appsync":
        versions += list(map(plain_item, versions))
    lasting = {name: list[Json]() for name in start}
    for name, key in sorted({action.place for action in writes} - deleted):
        lasting[name].append(start[name].table.attributes_of(key))
    reads = [exam for exam in exams if exam.read_only]
    paths = {exam.operation.items_at(table) for exam in reads for table in exam.tables}
    there = {(name, key) for name, contents in start.items() for key in contents.items} - deleted
    consistent = [[get for get in exam.actions if isinstance(get, Get) and get.options.consistent] for exam in exams]
    least = [sum(get.place in there for get in gets) for gets in consistent]
    return race.Race(steps, list(map(list, sorted(paths))), versions, lasting, least)


def _symbolic(data: Json, names: Names) -> Json:
    """With symbols for tables, and recipes for long strings."""
    if isinstance(data, str):
        return condense(names.unbind(data))
    if is_object(data):
        return {_symbolic(name, names): _symbolic(value, names) for name, value in data.items()}
    kind = cast(Json, type(data))
    if kind in (list, tuple):
        return cast(Json, kind(_symbolic(element, names) for element in data))
    return kind(**_symbolic(vars(data), names)) if hasattr(data, "__dataclass_fields__") else data


def _source_of(*modules: ModuleType) -> tuple[str, str]:
    """Their imports, but for those of one another, and their code."""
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
