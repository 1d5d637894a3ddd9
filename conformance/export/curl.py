"""A saved case as a shell script that needs only curl.

The script judges a reply's outcome: a line with its status, its error code, and the codes of its actions' failures.
Whatever else a finding is about, it prints beside what the bundled server makes of the same requests.
"""

import gzip
import re
import shlex
import textwrap
from collections.abc import Iterator

from ...reference.apis import table_api
from ...reference.assertions import Refused
from ...reference.deviations import Symptom
from ...reference.dialects import dialect_of
from ...reference.dialects.appsync import GRAPHQL_PATH
from ...reference.documents import Object
from ...reference.http import CANCELLED, Reply, Request
from ...reference.judge.refusals import outcome_of
from ...reference.operations import Examination
from ...reference.rules import RULES
from ...reference.server import Service
from ...reference.tables import ARN_PREFIX
from ...reports.case import Case
from ...reports.evidence import evidence_of
from ...reports.text import one_line, visible
from ...strategies import Names, Scenario
from ...strategies.distortions import DISTORTIONS
from ...strategies.recipes import expand
from ..cases import scenario_of
from .client import DENIED, HELD_OFF, PLACEHOLDER, SIGNATURES, SIGNED
from .setup import APPSYNC_VARIABLES, setup_of, table_names, with_own_tokens

_VARIABLES = {PLACEHOLDER: "RUN", PLACEHOLDER.replace("-", "_"): "BARE_RUN", ARN_PREFIX: "ARN"}
_VARIABLE = re.compile(f"({'|'.join(map(re.escape, _VARIABLES))})")
_REPETITION = re.compile(r"(.{1,4}?)\1{31,}+")
_USUAL_HEADERS = {"content-type": "application/x-amz-json-1.0", "authorization": SIGNED}

_SCRIPT = r"""#!/bin/sh
{about}
#
# Written by dynacheck; it needs only curl. Run it against your server, with dummy keys:
#
#     DYNAMODB_ENDPOINT=http://127.0.0.1:8000 {appsync}sh THIS_FILE
#
# It exits 0 if the server is right, 1 if it is wrong, and 3 if the script cannot tell.
set -u
: "${{DYNAMODB_ENDPOINT:?}}"{needs_appsync}
RUN=dynacheck-$(date +%s)-$(printf %08x $$)  # named like a run's tables, which `dynacheck cleanup` finds
BARE_RUN=$(printf %s "$RUN" | tr - _)
ARN={arn}
SIGNED={signed}
HELD_OFF='^429|{held_off}'
DENIED='^40[13]|{denied}'
UNSURE=
WORK=$(mktemp -d) || exit 3

# repeat TEXT COUNT
repeat() {{ TEXT=$1 awk -v n="$2" 'BEGIN {{ text = ENVIRON["TEXT"]; while (n-- > 0) printf "%s", text }}'; }}

# send URL CURL_OPTION... < BODY
send() {{
  : >"$WORK/reply"
  curl --silent --show-error --noproxy '*' --max-time 30 --header 'expect:' --data-binary @- \
    --output "$WORK/reply" --dump-header "$WORK/headers" --write-out '%{{http_code}}' --url "$@" >"$WORK/status"
}}

# dynamodb OPERATION < BODY
dynamodb() {{
  send "$DYNAMODB_ENDPOINT" --header "x-amz-target: {version}.$1" --header 'content-type: application/x-amz-json-1.0' \
    --header "authorization: $SIGNED" --header 'x-amz-date: 20260101T000000Z'
}}

show() {{ printf '%s: %s ' "$1" "$(cat "$WORK/status")"; head -c 2000 "$WORK/reply" | tr -d '\000-\037'; echo; }}

flat() {{ LC_ALL=C tr -d '\000-\037\200-\377' <"$WORK/reply"; }}

# codes MEMBER
codes() {{ flat | grep -Eo "\"$1\" *: *\"[^\"]+" | sed 's/.*["#]/ /' | tr -d '\n'; }}

# outcome_is REGEX, of the last reply's status, its error code, and the codes of its actions' failures
outcome_is() {{ printf '%s\n' "$(cat "$WORK/status")$(codes __type)$(codes Code)" | grep -Eq "$1"; }}

has_unprocessed() {{ flat | grep -Eq '"Unprocessed(Items|Keys)" *: *[{{] *"'; }}

# arrange OPERATION BODY
arrange() {{
  printf %s "$2" | dynamodb "$1"
  [ "$(cat "$WORK/status")" = 200 ] || {{ show "$1 failed"; exit 3; }}
}}

# await TABLE
await() {{
  for _ in $(seq 60); do
    printf '{{"TableName":"%s"}}' "$1" | dynamodb DescribeTable
    grep -Eq 'CREATING|UPDATING|DELETING' "$WORK/reply" || break
    sleep 1
  done
  found=$(sed -n 's|.*"TableArn" *: *"\([^"]*:table/\).*|\1|p' "$WORK/reply")
  ARN=${{found:-$ARN}}
}}

clean_up() {{
{clean_up}
  rm -r "$WORK"
}}
trap clean_up EXIT
trap 'exit 3' HUP INT PIPE TERM

{body}
"""


def export_curl(case: Case) -> str:
    script = _Script(with_own_tokens(scenario_of(case)))
    about = [case.id, "", *textwrap.wrap(RULES[case.rule].requirement, 110)]
    evidence = evidence_of(case)
    about.append(f"Evidence ({evidence.grade}): {evidence.url}")
    is_appsync = case.api == "appsync"
    return _SCRIPT.format(
        about="\n".join(f"# {line}".rstrip() for line in about),
        appsync=APPSYNC_VARIABLES if is_appsync else "",
        needs_appsync=' "${APPSYNC_ENDPOINT:?}"' if is_appsync else "",
        arn=shlex.quote(ARN_PREFIX),
        signed=shlex.quote(SIGNED),
        held_off=HELD_OFF,
        denied=DENIED,
        version=script.version,
        clean_up="\n".join(f"  {line}" for line in script.clean_up()),
        body="\n".join([*script.arrange(), "", *script.steps(case), *script.conclude(case)]),
    )


class _Script:
    """Each method gives lines of the script, and sends the same requests to the bundled server."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._service = scenario, Service(limits=scenario.limits)
        self._store = dialect_of(table_api(scenario.api))
        self._names = Names(PLACEHOLDER, table_names(scenario))
        self.version = self._store.request("Scan", {}).headers["x-amz-target"].partition(".")[0]
        self._last = Reply(0)

    def arrange(self) -> Iterator[str]:
        for table in self._scenario.tables:
            for operation, symbol, members in setup_of(self._scenario, table, self._names[table]):
                if not symbol:
                    yield self._sending(self._store.request(operation, members))
                    continue
                request = self._on_table(operation, symbol, expand(members))
                self._service.handle(request, "/")
                yield f"arrange {operation} {_word(request.body)}"
                if operation.endswith("Table"):
                    yield f"await {_word(self._names[symbol].encode())}"

    def steps(self, case: Case) -> Iterator[str]:
        for count, step in enumerate(self._scenario.steps, 1):
            request = step.request(self._scenario.dialect, self._names)
            self._last = self._service.handle(request, GRAPHQL_PATH if self._scenario.api == "appsync" else "/")
            if step.distortion:
                yield f"# Here {visible(DISTORTIONS[step.distortion].description)}."
            yield self._sending(request)
            yield f"show {shlex.quote(step.operation)}"
            yield _expecting(self._last)
            yield _doubt(request, case.signature.symptom, is_last=count == len(self._scenario.steps))
            yield ""

    def conclude(self, case: Case) -> Iterator[str]:
        if (
            case.mode != "sequence"
            or self._scenario.steps[-1].request(self._scenario.dialect, self._names).spelling != "usual"
        ):
            yield "echo 'This script sent the requests plainly, one by one. Only the pytest format shows this finding.'"
        elif right := self._right_outcomes(case):
            yield """[ -z "$UNSURE" ] || { echo 'Cannot tell: a request was held off, denied or lost.'; exit 3; }"""
            yield f"if outcome_is {shlex.quote(right)}; then echo Right.; exit 0; fi"
            yield "echo Wrong.; exit 1"
            return
        else:
            if case.rule.startswith("wire."):
                yield """tr -d '\\000-\\011\\013-\\037' <"$WORK/headers\""""
            yield from self._scans()
            yield "echo 'Compare the replies with those expected. The order of items does not count.'"
        yield "exit 3"

    def clean_up(self) -> Iterator[str]:
        for symbol in self._scenario.tables:
            yield self._sending(self._on_table("DeleteTable", symbol, {}))

    def _scans(self) -> Iterator[str]:
        for symbol, table in self._scenario.tables.items():
            for index in ["", *(index.name for index in table.indexes)]:
                request = self._on_table("Scan", symbol, {"IndexName": index} if index else {})
                yield self._sending(request)
                yield f"show {_word(f'Scan of {symbol} {index}'.strip().encode())}"
                yield _expecting(self._service.handle(request, "/"))

    def _right_outcomes(self, case: Case) -> str:
        """A regular expression for the last reply's outcome. It is empty if that does not decide the finding."""
        symptom, exam = case.signature.symptom, self._scenario.examine()[-1]
        is_decided = symptom.is_fatal or symptom in (Symptom.ACCEPTED, Symptom.WRONG_CODE)
        may_refuse = exam.objections and not exam.invalid
        if not is_decided or may_refuse or case.api == "appsync" or not case.signature.operation:
            return ""
        outcome = outcome_of(exam, symptom)
        errors = outcome.errors if isinstance(outcome, Refused) else [(self._last.status, self._last.code)]
        if all(status != self._last.status for status, _ in errors):
            return ""  # it is no request of an operation, such as the health check
        patterns = [_pattern(exam, symptom, status, code) for status, code in errors]
        right = f"^({'|'.join(patterns)})$"
        fits_the_defect = symptom is Symptom.ACCEPTED and re.search(right, "200")
        return right if all(patterns) and not fits_the_defect else ""

    def _on_table(self, operation: str, symbol: str, members: Object) -> Request:
        return self._store.request(operation, {"TableName": self._names[symbol], **members})

    def _sending(self, request: Request) -> str:
        is_zipped = "content-encoding" in request.headers
        body = f"printf %s {_word(gzip.decompress(request.body) if is_zipped else request.body)}"
        if is_zipped:
            body += " | gzip"
        if self._scenario.api == "appsync" and not request.operation:
            key = '--header "x-api-key: ${APPSYNC_API_KEY:-da2-dummy}"'
            return f"""{body} | send "$APPSYNC_ENDPOINT" --header 'content-type: application/json' {key}"""
        headers = {"content-type": "", **request.headers, "authorization": SIGNATURES.get(request.signature, SIGNED)}
        headers.pop("x-amz-content-sha256", None)  # it is of a body with other table names
        if request.method == "POST" and headers == _USUAL_HEADERS | {
            "x-amz-target": f"{self.version}.{request.operation}"
        }:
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


def _expecting(reply: Reply) -> str:
    text = one_line(reply.body[:2000].decode(errors="replace"), 600)
    return f"printf '%s\\n' {_word(f'  expected: {reply.status} {text}'.encode())}"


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
