"""Holding what a finding shows as expected against the judge."""

from dataclasses import replace

from dynacheck.conformance.cases import scenario_of
from dynacheck.reference.documents import dump
from dynacheck.reference.http import NAMESPACES, SERIALIZATION, Reply
from dynacheck.reference.judge import judge
from dynacheck.reference.tables import ARN_PREFIX
from dynacheck.strategies import Names
from dynacheck.strategies.recipes import expand, map_strings

# What these find is in no single reply's status or body as findings show them.
_ELSEWHERE = ("wire.crc32", "wire.request-id", "wire.response-type", "wire.gzip-response", "wire.server-error")
_OF_THE_ENVELOPE = ("namespace", "text-member", "unreadable")


def is_about_its_reply(finding):
    case = finding.scenario
    is_elsewhere = case.signature.rule.startswith(_ELSEWHERE) or case.signature.symptom in _OF_THE_ENVELOPE
    # A later page answers a request that is not in the case, and a whole walk has no one reply.
    is_of_a_walk = case.operation.heading == "search" and finding.actual != finding.reply
    is_of_a_walk |= case.operation.heading == "search" and finding.expected == {"status": 200}
    return not is_of_a_walk and finding.about == "reply" and case.mode == "sequence" and not is_elsewhere


def objections_to(finding):
    """What is wrong with the reply that the finding shows as right."""
    if finding.actual != finding.reply:
        return ["it shows only a part of the reply"]
    if "…" in dump(finding.expected).decode():
        return []  # cut short for display
    scenario = scenario_of(finding.scenario)
    names = Names.of(scenario.tables)
    state = replace(scenario, steps=scenario.steps[:-1]).end
    request = scenario.steps[-1].request(scenario.dialect, names)
    verdict = judge(state, request, _reply(finding.expected, names), scenario.dialect)
    return [str(one) for one in verdict.deviations if not one.cosmetic] + ["it is stale"] * bool(verdict.stale)


def _reply(shown, names):
    bound = {**names.tables, **{f"arn:{symbol}": ARN_PREFIX + name for symbol, name in names.tables.items()}}
    members = map_strings(expand(shown), lambda text: bound.get(text, text))
    status = members.pop("status")
    if code := members.pop("code", ""):
        text = {"Message" if code == SERIALIZATION else "message": members.pop("message")}
        return Reply(status, dump({"__type": f"{NAMESPACES.get(code, '')}#{code}", **text, **members}))
    return Reply(status, members["body"].encode() if isinstance(members["body"], str) else dump(members["body"]))
