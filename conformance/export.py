"""A saved case as a standalone pytest test. The bundled server supplies the right answers."""

import gzip
import pprint
from pathlib import Path

import jinja2

from ..reference.dialects.appsync import GRAPHQL_PATH, UNPROCESSED, VERSION
from ..reference.documents import Object, dump, load, member
from ..reference.http import Reply
from ..reference.judge.verdict import LAGGING
from ..reference.model.precedence import lawful
from ..reference.rules import RULES
from ..reference.server import Service
from ..reference.server.hooks import Hooks
from ..reference.server.store import StoredTable
from ..reports.case import Case, Signature
from ..reports.files import BadInput
from ..strategies import Names, Scenario, Step
from ..strategies.recipes import condense
from .cases import scenario_of
from .runner.client import definition_of

# The test replaces it by a random name of the same length, on which a padded body's size depends.
_PREFIX = "dynacheck-RUN-RUN-RUN-RUN-RUN"
# What the test asserts about a valid request, by how the deviation's "rule/symptom" starts. The first match decides.
_CHECKS = {
    "race": ("write.atomic",),
    "sdk": ("sdk.",),
    "steadiness": ("wire.server-error",),
    "envelope": ("wire.",),
    "success": (
        "write.effect/refused",
        "write.effect/server",
        "write.effect/crash",
        "write.effect/hang",
        "get.items/read",
    ),
    "stored": ("write.effect", "write.all-or-nothing", "get.items/changes"),
    "index": ("write.index-contents",),
    "spelling": ("number.normalise",),
    "items": (
        "get.items",
        "get.consistent-read",
        "get.missing-item",
        "get.unprocessed-shape/also",
        "appsync.key-only",
        "appsync.echo",
        "appsync.order",
    ),
    "size": ("get.response-size",),
    "tables": ("get.response", "get.arn", "get.empty-table-listed"),
    "members": ("get.unprocessed-present", "write.response"),
    "capacity": ("capacity.", "get.capacity"),
    "metrics": ("metrics.",),
    "message": ("appsync.message", "appsync.bad-document"),
    "block": ("appsync.sibling", "appsync.present"),
    "unprocessed": (
        "write.unprocessed",
        "write.none-processed",
        "get.unprocessed-shape",
        "get.progress",
        "appsync.unprocessed",
        "appsync.null",
        "appsync.error",
        "appsync.swallow",
    ),
}


def export(case: Case) -> str:
    scenario, signature = scenario_of(case), case.signature
    # Named like a run's, so that `dynacheck cleanup` finds what a killed test leaves.
    names = Names(_PREFIX, {symbol: f"{_PREFIX}-{number:04}" for number, symbol in enumerate(scenario.tables, 1)})
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(loader=loader, trim_blocks=True, lstrip_blocks=True)
    environment.filters["python"] = lambda value: pprint.pformat(condense(value), width=110, sort_dicts=False)
    return environment.get_template("test.py.jinja").render(
        _arrangement(scenario, names) | _right_answers(scenario, names),
        case=case,
        rule=RULES[case.rule],
        signature=signature,
        lagging=LAGGING in signature.traits,
        check=check_for(signature),
    )


def check_for(signature: Signature) -> str:
    if signature.context is not None:
        return "refusal"
    deviation = f"{signature.rule}/{signature.symptom}"
    for name, starts in _CHECKS.items():
        if deviation.startswith(starts):
            return name
    raise BadInput(f"the case's signature, {deviation}, is not one that a valid request can have")


def _arrangement(scenario: Scenario, names: Names) -> Object:
    tables, older = scenario.tables, scenario.api == "2011-12-05"
    # The ARNs of its own tables are for the test to ask the server.
    symbols = [symbol for symbol in [*tables, *scenario.symbols] if symbol.partition(":")[2] not in tables]
    return {
        "prefix": _PREFIX,
        "version": VERSION,
        "names": {symbol: names[symbol].replace(_PREFIX, "RUN") for symbol in symbols},
        "definitions": {symbol: definition_of(table, older, on_demand=False) for symbol, table in tables.items()},
        "keys": {symbol: [name for name, _ in table.key] for symbol, table in tables.items()},
        "steps": [_step(step, scenario, names) for step in scenario.steps],
    }


def _right_answers(scenario: Scenario, names: Names) -> Object:
    service, reply = _on_reference(scenario, names)
    batch, appsync = scenario.examine()[-1], scenario.api == "appsync"
    answer = load(member(reply.document, "data", "run") or "null") if appsync else reply.document
    stored = {symbol: service.store.tables[names[symbol]] for symbol in scenario.tables}
    return {
        "reads": batch.reads,
        "left": UNPROCESSED.get(batch.operation) if appsync else batch.unprocessed_member,
        "limit": batch.limits.response,
        "status": reply.status,
        "code": reply.code,
        "wordings": [names.unbind(text) for found in lawful(batch) for text in found.wordings or [found.message]],
        "answer": load(names.unbind(dump(answer).decode())),
        "stored": {symbol: list(table.items.values()) for symbol, table in stored.items()},
        "indexes": {
            symbol: {
                index.name: Hooks().index(table, index, table.items.values()) for index in table.definition.indexes
            }
            for symbol, table in stored.items()
        },
    }


def _on_reference(scenario: Scenario, names: Names) -> tuple[Service, Reply]:
    service, reply = Service(limits=scenario.limits), Reply(0)
    for name, contents in scenario.state(names).items():
        service.store.tables[name] = StoredTable(name, contents.table, {}, 0, items=dict(contents.items))
    for step in scenario.steps:
        reply = service.handle(
            step.request(scenario.dialect, names), GRAPHQL_PATH if scenario.api == "appsync" else "/"
        )
    return service, reply


def _step(step: Step, scenario: Scenario, names: Names) -> Object:
    if not step.distortion:
        return {"operation": step.operation, "body": step.body}
    request = step.request(scenario.dialect, names)
    body = gzip.decompress(request.body) if "content-encoding" in request.headers else request.body
    return {
        "raw": body.decode(),
        "method": request.method,
        "headers": dict(request.headers),
        "signature": request.signature,
    }
