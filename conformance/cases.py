"""Between a scenario and its saved form. A case file is untrusted: it must not be able to name a real table."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from ..reference.apis import MB
from ..reference.dialects import dialect_of
from ..reference.documents import Json, Object, dump, is_object, member, walk
from ..reference.expressions.parse import MAX_EXPRESSION_DEPTH
from ..reference.rules import RULES
from ..reports.case import Case, CaseStep, HandWritten, Script
from ..reports.files import FORMAT, BadInput, read_document, validated
from ..reports.signature import Signature
from ..strategies import Names, Scenario, Step
from ..strategies.distortions import DISTORTIONS
from ..strategies.names import DEFINED, SYMBOL
from ..strategies.recipes import expanded_size
from ..strategies.tables import HASH, MAX_INDEXES, MAX_TABLES

MAX_EXPANDED_BYTES = 24 * MB

_UNKNOWN_RESOLVER = "NoSuchOperation"


def case_of(id: str, scenario: Scenario, signature: Signature) -> Case:
    steps = [CaseStep(**asdict(step)) for step in scenario.steps]
    return Case(
        format=FORMAT,
        id=id,
        api=scenario.api,
        limits=scenario.limits,
        mode=scenario.mode,
        tables=dict(scenario.tables),
        given=dict(scenario.given),
        steps=steps,
        signature=signature,
    )


def scenario_of(case: Script) -> Scenario:
    steps = tuple(Step(step.operation, step.body, step.distortion) for step in case.steps)
    scenario = Scenario(case.api, case.tables, steps, case.given, case.mode, case.limits)
    if not case.tables and "arn:@spaced" in scenario.symbols:
        return replace(scenario, tables={"@a": HASH})  # that ARN takes its account from a table's
    return scenario


def read_case(document: Json, source: object) -> Case | HandWritten:
    if is_object(document) and "signature" not in document:
        defaults: Object = {"id": str(source), "api": "2012-08-10", "tables": {}}
        case = validated(HandWritten, defaults | document, source)
    else:
        case = validated(Case, document, source)
    check_case(case, source)
    return case


def check_case(case: Script, source: object) -> None:
    if problem := _problem(case) or (_naming_problem(case) if isinstance(case, Case) else ""):
        raise BadInput(f"{source} is not valid: {problem}")


def load_cases(paths: list[Path]) -> list[Case | HandWritten]:
    files = [file for path in paths for file in (_files_in(path) if path.is_dir() else [path])]
    if not files:
        raise BadInput(f"there is no case in {', '.join(map(str, paths))}")
    return [read_case(read_document(file), file) for file in files]


def _files_in(folder: Path) -> list[Path]:
    return sorted((folder / "cases" if (folder / "report.json").exists() else folder).glob("[!.]*.json"))


def _naming_problem(case: Case) -> str:
    if case.signature.operation not in ("", *dialect_of(case.api).operations):
        return f"its signature's operation is not one of API {case.api}"
    rules = {case.rule, case.signature.rule, *(trait.rule for trait in case.signature.traits if trait.rule)}
    if unknown := rules - {rule.id for rule in RULES.values() if case.api in rule.evidence}:
        return f"this dynacheck has no rule {min(unknown)} in API {case.api}"
    return "" if case.id.startswith(f"{case.api}/") else f"its id is not one of API {case.api}"


def _problem(case: Script) -> str:
    if problem := next(filter(None, (_step_problem(step, case) for step in case.steps)), ""):
        return problem
    if expanded_size(dump([case.given, [step.body for step in case.steps]]).decode()) > MAX_EXPANDED_BYTES:
        return f"its recipes expand to more than {MAX_EXPANDED_BYTES // MB} MiB"
    try:
        symbols = (scenario := scenario_of(case)).symbols
    except ValueError as problem:
        return str(problem)
    if problem := _table_problem(case, symbols):
        return problem
    try:
        scenario.state(Names.of(scenario.tables))
    except (KeyError, ValueError):
        return "a given item is malformed, or does not fit its table's key"
    if case.mode != "sequence" and any(exam.objections for exam in scenario.examine()):
        return f"in mode {case.mode}, every step must be a valid request"
    if _is_too_deep(scenario):
        return f"an expression or a statement has more than {MAX_EXPRESSION_DEPTH} levels"
    return ""


def _table_problem(case: Script, symbols: Iterable[str]) -> str:
    tables = case.tables
    if len(tables) > MAX_TABLES or not all(map(DEFINED.fullmatch, tables)) or case.given.keys() - tables.keys():
        return f"a case defines at most {MAX_TABLES} tables, named @a to @z, and gives items only to those"
    for table in tables.values():
        if not 1 <= len(table.key) <= 2 or len(table.indexes) > MAX_INDEXES or max(table.throughput or [0]) > 1000:
            return f"a table has one or two key attributes, up to {MAX_INDEXES} indexes and 1000 units of throughput"
        if any(index.local for index in table.late_indexes):
            return "only a global index can be added late"
    for symbol in symbols:
        if not SYMBOL.fullmatch(symbol):
            return f"{symbol!r} is not a table symbol; a case names its own tables as @a, and an absent one as @missing"
        if DEFINED.fullmatch(symbol) and symbol not in tables:
            return f"it does not define the table {symbol}"
    return ""


def _is_too_deep(scenario: Scenario) -> bool:
    """Examining is slow and a baseline has hundreds of cases, but each level takes at least a character."""
    texts = (text for step in scenario.steps for _, text in walk(step.body) if isinstance(text, str))
    if all(expanded_size(text) <= MAX_EXPRESSION_DEPTH for text in texts) or scenario.is_large:
        return False
    return any("item.expression-nesting" in exam.unjudged for exam in scenario.examine())


def _step_problem(step: CaseStep, case: Script) -> str:
    dialect = dialect_of(case.api)
    operations = [*dialect.operations, *([_UNKNOWN_RESOLVER] if case.api == "appsync" else [])]
    if step.operation not in operations or member(step.body, "operation") not in (None, step.operation):
        return f"a step's operation is one of {', '.join(operations)}"
    if step.distortion is not None and (step.distortion not in DISTORTIONS or case.api == "appsync"):
        return f"{step.distortion!r} is no distortion of this API"
    try:
        dialect.operation(step.operation).rename(step.body, str)
    except ValueError as problem:
        return str(problem)
    return ""
