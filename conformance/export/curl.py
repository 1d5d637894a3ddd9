"""A saved case as a shell script that needs only curl.

The script judges a reply's outcome: a line with its status, its error code, and the codes of its actions' failures.
Whatever else a finding is about, it prints beside what the bundled server makes of the same requests.
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ...reference.assertions import Refused
from ...reference.deviations import Symptom
from ...reference.http import CANCELLED, Reply, Request
from ...reference.judge.refusals import outcome_of
from ...reference.operations import Examination
from ...reference.tables import ARN_PREFIX
from ...reports.case import Case
from ...reports.text import one_line, visible
from ...strategies.distortions import DISTORTIONS
from . import about
from .checks import is_a_walk
from .client import DENIED, HELD_OFF, RUN, SIGNATURES, SIGNED
from .rehearsal import Rehearsal, plain_body

_VARIABLES = {RUN: "RUN", RUN.replace("-", "_"): "BARE_RUN", ARN_PREFIX: "ARN"}
_VARIABLE = re.compile(f"({'|'.join(map(re.escape, _VARIABLES))})")
_REPETITION = re.compile(r"(.{1,4}?)\1{31,}+")
_USUAL_HEADERS = {"content-type": "application/x-amz-json-1.0", "authorization": SIGNED}

_SCRIPT = r"""#!/bin/sh
{about}
#
# It exits 0 if the server is right, 1 if it is wrong, and 3 if the script cannot tell.
set -u
: "${{DYNAMODB_ENDPOINT:?}}"{needs_appsync}
RUN=$(date +%s)-$(printf %08x $$)  # named like a run's tables, which `dynacheck cleanup` finds
BARE_RUN=$(printf %s "$RUN" | tr - _)
ARN={arn}
VERSION={version}
SIGNED={signed}
HELD_OFF='^429|{held_off}'
DENIED='^40[13]|{denied}'
UNSURE=
WORK=$(mktemp -d) || exit 3

{functions}
clean_up() {{
{clean_up}
  rm -r "$WORK"
}}
trap clean_up EXIT
trap 'exit 3' HUP INT PIPE TERM

{body}
"""


def export_curl(case: Case) -> str:
    rehearsal = Rehearsal(case)
    removals = (rehearsal.request_of(("DeleteTable", name, {})) for name in rehearsal.names.tables.values())
    return _SCRIPT.format(
        about="\n".join(f"# {line}".rstrip() for line in about(case, "only curl", "sh").splitlines()),
        needs_appsync=' "${APPSYNC_ENDPOINT:?}"' if case.api == "appsync" else "",
        arn=shlex.quote(ARN_PREFIX),
        version=_version(rehearsal),
        signed=shlex.quote(SIGNED),
        held_off=HELD_OFF,
        denied=DENIED,
        functions=(Path(__file__).parent / "templates/functions.sh").read_text(),
        clean_up="\n".join(f"  {_sending(rehearsal, request)}" for request in removals),
        body="\n".join([*_arranging(rehearsal), "", *_steps(rehearsal), *_conclusion(rehearsal)]),
    )


def _version(rehearsal: Rehearsal) -> str:
    return rehearsal.store.request("Scan", {}).headers["x-amz-target"].partition(".")[0]


def _arranging(rehearsal: Rehearsal) -> Iterator[str]:
    for setup in rehearsal.setup:
        (operation, table, _), request = setup, rehearsal.request_of(setup)
        yield f"arrange {operation} {_word(request.body)}" if table else _sending(rehearsal, request)
        if operation.endswith("Table"):
            yield f"await {_word(table.encode())}"


def _steps(rehearsal: Rehearsal) -> Iterator[str]:
    for exchange in rehearsal.exchanges:
        if distortion := exchange.step.distortion:
            yield f"# Here {visible(DISTORTIONS[distortion].description)}."
        yield from _showing(rehearsal, exchange.step.operation, exchange.request, exchange.reply)
        yield _doubt(exchange.request, rehearsal.symptom, is_last=exchange is rehearsal.last)
        yield ""


def _conclusion(rehearsal: Rehearsal) -> Iterator[str]:
    if rehearsal.case.mode != "sequence" or rehearsal.last.request.spelling != "usual":
        yield "echo 'This script sent the requests plainly, one by one. Only the pytest format shows this finding.'"
    elif is_a_walk(rehearsal.case):
        yield "echo 'This script asked for the first page alone. Only the pytest format follows the others.'"
    elif right := _right_outcomes(rehearsal):
        yield """[ -z "$UNSURE" ] || { echo 'Cannot tell: a request was held off, denied or lost.'; exit 3; }"""
        yield f"if outcome_is {shlex.quote(right)}; then echo Right.; exit 0; fi"
        yield "echo Wrong.; exit 1"
        return
    else:
        if rehearsal.case.rule.startswith("wire."):
            yield """tr -d '\\000-\\011\\013-\\037' <"$WORK/headers\""""
        yield from _scans(rehearsal)
        yield "echo 'Compare the replies with those expected. The order of items does not count.'"
    yield "exit 3"


def _scans(rehearsal: Rehearsal) -> Iterator[str]:
    for symbol, table in rehearsal.scenario.tables.items():
        for index in ["", *(index.name for index in table.indexes)]:
            request = rehearsal.request_of(("Scan", rehearsal.names[symbol], {"IndexName": index} if index else {}))
            title = f"Scan of {symbol} {index}".strip()
            yield from _showing(rehearsal, title, request, rehearsal.service.handle(request, "/"))


def _showing(rehearsal: Rehearsal, title: str, request: Request, expected: Reply) -> Iterator[str]:
    text = one_line(expected.body[:2000].decode(errors="replace"), 600)
    yield _sending(rehearsal, request)
    yield f"show {_word(title.encode())}"
    yield f"printf '%s\\n' {_word(f'  expected: {expected.status} {text}'.encode())}"


def _sending(rehearsal: Rehearsal, request: Request) -> str:
    body = f"printf %s {_word(plain_body(request))}"
    if "content-encoding" in request.headers:
        body += " | gzip"
    if rehearsal.case.api == "appsync" and not request.operation:
        key = '--header "x-api-key: ${APPSYNC_API_KEY:-da2-dummy}"'
        return f"""{body} | send "$APPSYNC_ENDPOINT" --header 'content-type: application/json' {key}"""
    headers = {"content-type": "", **request.headers, "authorization": SIGNATURES.get(request.signature, SIGNED)}
    headers.pop("x-amz-content-sha256", None)  # it is of a body with other table names
    usual = _USUAL_HEADERS | {"x-amz-target": f"{_version(rehearsal)}.{request.operation}"}
    if request.method == "POST" and headers == usual:
        return f"{body} | dynamodb {shlex.quote(request.operation)}"
    options = ["--request", request.method, "--header", "x-amz-date: 20260101T000000Z"]
    for name, value in headers.items():
        options += ["--header", f"{name}: {value}".strip()]  # curl leaves out one that has no value
    if "accept-encoding" in headers:
        options.append("--compressed")
    return f'{body} | send "$DYNAMODB_ENDPOINT" {shlex.join(options)}'


def _doubt(request: Request, symptom: Symptom, is_last: bool) -> str:
    """The line that notes a reply which a correct server may give, and after which nothing can be judged."""
    passing = ["$HELD_OFF"]
    if request.signature == "valid":  # or else the case is about authentication
        passing.append("$DENIED")
    if symptom is not Symptom.SERVER_ERROR or not is_last:
        passing.append("^5")
    if is_last:
        return f'if outcome_is "{"|".join(passing)}"; then UNSURE=yes; fi'
    return f'if outcome_is "{"|".join(passing)}|^000" || has_unprocessed; then UNSURE=yes; fi'


def _right_outcomes(rehearsal: Rehearsal) -> str:
    """A regular expression for the last reply's outcome. It is empty if that does not decide the finding."""
    case, symptom, reply, exam = rehearsal.case, rehearsal.symptom, rehearsal.last.reply, rehearsal.last.verdict.exam
    is_decided = symptom.is_fatal or symptom in (Symptom.ACCEPTED, Symptom.WRONG_CODE)
    if not is_decided or rehearsal.may_refuse or case.api == "appsync" or not case.signature.operation:
        return ""
    outcome = outcome_of(exam, symptom)
    errors = outcome.errors if isinstance(outcome, Refused) else [(reply.status, reply.code)]
    if all(status != reply.status for status, _ in errors):
        return ""  # it is no request of an operation, such as the health check
    patterns = [_pattern(exam, symptom, status, code) for status, code in errors]
    right = f"^({'|'.join(patterns)})$"
    fits_the_defect = symptom is Symptom.ACCEPTED and re.search(right, "200")
    return right if all(patterns) and not fits_the_defect else ""


def _pattern(exam: Examination, symptom: Symptom, status: int, code: str) -> str:
    """For one lawful outcome. It is empty if a wrong reply could have the same."""
    if status == 413:
        # A server may also close the connection, but that looks like a crash or a hang.
        return "" if symptom.stops_the_server else "4.*|000"
    if status != 200 and code != CANCELLED:
        return f"{status} {code}( .*)?" if code else f"{status}.*"
    reasons = [{one.reason if one else "None" for one in choices} for choices in exam.operation.outcomes(exam)]
    if code == CANCELLED:
        return f"{status} {code}{_in_turn(reasons)}"
    failing = [choices for choices in reasons if choices != {"None"}]
    # In a success only failures have a code, so the codes do not say which of the actions have failed.
    return f"{status}{_in_turn(failing)}" if len(failing) in (0, len(reasons)) else ""


def _in_turn(reasons: list[set[str]]) -> str:
    return "".join(f" ({'|'.join(sorted(choices))})" for choices in reasons)


def _word(data: bytes) -> str:
    """One shell word for exactly these bytes, but with the script's own table names."""
    parts: list[str] = []
    for text in _VARIABLE.split(data.decode()):
        if text in _VARIABLES:
            parts.append(f'"${_VARIABLES[text]}"')
            continue
        start = 0
        for run in _REPETITION.finditer(text):
            parts += [_quoted(text[start : run.start()]), f'"$(repeat {_quoted(run[1])} {len(run[0]) // len(run[1])})"']
            start = run.end()
        parts.append(_quoted(text[start:]))
    return "".join(parts) or "''"


def _quoted(text: str) -> str:
    """What could steer a terminal is written in octal, so that the script is safe to read."""
    parts: list[str] = []
    for plain, special in re.findall(r"([ -~\n]*)([^ -~\n]?)", text):
        if special == visible(special):
            plain, special = plain + special, ""
        if plain:
            parts.append("'" + plain.replace("'", "'\\''") + "'")
        if special:
            parts.append("\"$(printf '" + "".join(f"\\{byte:03o}" for byte in special.encode()) + "')\"")
    return "".join(parts)
