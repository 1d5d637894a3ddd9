"""A saved case as a standalone pytest test. The bundled server supplies the right answers."""

import gzip
import pprint
from pathlib import Path

import jinja2

from ..reference.dialects.appsync import UNPROCESSED, VERSION
from ..reference.documents import Object, dump, load, member
from ..reference.http import Reply
from ..reference.model.precedence import lawful
from ..reference.rules import RULES
from ..reference.server import Service
from ..reference.server.service import GRAPHQL_PATH
from ..reference.server.store import StoredTable
from ..reports.case import Case
from ..strategies import Names, Scenario, Step
from ..strategies.recipes import condense
from .cases import scenario_of
from .runner.store import definition_of

# The test replaces it by a random name of the same length, on which a padded body's size depends.
_PREFIX = "dynacheck-RUN-RUN-RUN"
# For a valid request, what the test asserts. The first prefix that the rule and symptom start with decides.
_CHECKS = {
    "write.atomic": "race", "sdk.": "sdk", "wire.": "envelope", "write.index-contents": "index",
    "write.effect/refused": "success", "write.effect/server-error": "success", "write.effect/crash": "success",
    "write.effect/hang": "success", "write.effect": "stored", "write.all-or-nothing": "stored",
    "get.items/changes": "stored", "number.normalise": "spelling", "get.items/read-": "success", "get.items": "items",
    "get.consistent-read": "items", "get.unprocessed-shape/also": "items", "get.response-size": "size",
    "get.response": "tables", "get.arn": "tables", "get.empty-table-listed": "tables",
    "get.unprocessed-present": "members", "write.response": "members", "capacity.": "capacity",
    "get.capacity": "capacity", "metrics.": "metrics", "appsync.message": "message", "appsync.bad-document": "message",
    "appsync.sibling": "block", "appsync.present": "block", "appsync.key-only": "items", "appsync.echo": "items",
    "appsync.order": "items", "get.missing-item": "items", "": "unprocessed",
}  # fmt: skip


def export(case: Case) -> str:
    scenario, signature = scenario_of(case), case.signature
    names = Names.of(scenario.tables, _PREFIX)
    service, reply = _on_reference(scenario, names)
    last = scenario.steps[-1]
    batch = scenario.examine()[-1]
    check = next(check for start, check in _CHECKS.items() if f"{signature.rule}/{signature.symptom}".startswith(start))
    if signature.context is not None:
        check = "refusal"
    answer = reply.document if case.api != "appsync" else load(member(reply.document, "data", "run") or "null")
    stored = {symbol: service.store.tables[names[symbol]] for symbol in scenario.tables}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["python"] = lambda value: pprint.pformat(condense(value), width=110, sort_dicts=False)
    return (
        environment.get_template("test.py.jinja").render(
            case=case,
            check=check,
            rule=RULES[case.rule],
            signature=signature,
            reads=batch.reads,
            prefix=_PREFIX,
            version=VERSION,
            left=UNPROCESSED.get(last.operation)
            if case.api == "appsync"
            else "UnprocessedKeys"
            if batch.reads
            else "UnprocessedItems",
            names={
                symbol: names[symbol].replace(_PREFIX, "RUN")
                for symbol in [*scenario.tables, *scenario.symbols]
                if "arn:@" not in symbol or symbol.partition(":")[2] not in scenario.tables
            },
            definitions={
                s: definition_of(t, older=case.api == "2011-12-05", on_demand=False) for s, t in scenario.tables.items()
            },
            keys={symbol: [name for name, _ in table.key] for symbol, table in scenario.tables.items()},
            steps=[_step(step, scenario, names) for step in scenario.steps],
            status=reply.status,
            code=reply.code,
            wordings=[names.unbind(text) for found in lawful(batch) for text in found.wordings or [found.message]],
            answer=load(names.unbind(dump(answer).decode())),
            limit=scenario.dialect.limits.response,
            stored={symbol: list(table.items.values()) for symbol, table in stored.items()},
            indexes={
                s: {i.name: service.conduct.index(t, i, t.items.values()) for i in t.definition.indexes}
                for s, t in stored.items()
            },
        )
        + "\n"
    )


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
