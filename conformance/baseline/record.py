"""The baseline's record file: the cases, and how each request fared. Only the program reads it.

Every line stands for itself, so that git merges them and any union of two records is a record.

    asked API JOB DIGEST…        these requests were sent, or would have been
    gap API JOB DIGEST           this one was not judged; with a + after it, neither was the rest of its scenario
    tolerated API JOB FAILURE    a failure that no finding accounts for, such as a wording without --strict
    finding ID JSON              a finding's summary, severity and case
    fails ID JOB FAILURE…        the failures that it accounts for
    checksum HEX                 of the `asked` lines

A fix changes no `asked` line, so two branches agree on the checksum. The other lines need none: without one of them,
the gate expects less to fail.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256

from ...reference.apis import Api
from ...reference.documents import Json, load
from ...reports.probes import by_job, probe_of
from .model import Baseline

_HEADER = "# Written by `dynacheck run --update-baseline`, which also repairs a merge conflict here. Do not edit it."
_DIGESTS_IN_A_LINE = 8


@dataclass
class Recorded:
    """What a record's lines say. Whether they make sense is yet to be validated."""

    findings: dict[str, Json] = field(default_factory=dict[str, Json])
    # By the first word of a line, and then by its API or finding.
    probes: defaultdict[str, dict[str, set[str]]] = field(default_factory=lambda: defaultdict(dict))
    is_whole: bool = False


def parse_record(text: str) -> Recorded:
    recorded, lines = Recorded(), [line.strip() for line in text.split("\n") if line.strip()]
    for line in lines:
        match line.split():
            case ["asked" | "gap" | "tolerated" | "fails" as kind, owner, job, *digests]:
                recorded.probes[kind].setdefault(owner, set()).update(f"{job}:{digest}" for digest in digests)
            case ["finding", id, _, *_]:
                recorded.findings[id] = load(line.split(maxsplit=2)[2])
            case ["checksum", _] | ["#", *_]:
                pass
            case _:
                raise ValueError(f"it has a line that dynacheck did not write: {line[:60]!r}")
    recorded.is_whole = lines[-1:] == [_checksum(lines)]
    return recorded


def record_text(baseline: Baseline) -> str:
    lines = [_HEADER]
    for id, entry in sorted(baseline.known.items()):
        shown = {"summary": entry.summary, "severity": entry.severity, "case": entry.case.document()}
        lines += ["", f"finding {id} {json.dumps(shown, separators=(',', ':'))}"]
        lines += (f"fails {id} {job} {digests}" for job, digests in by_job(entry.failures).items())
    for api in sorted(baseline.asked):
        lines += ["", *_requests(baseline, api)]
    return "\n".join([*lines, "", _checksum(lines), ""])


def _requests(baseline: Baseline, api: Api) -> Iterator[str]:
    """What may change stands between lines that do not, so that two branches seldom touch the same place."""
    remarks = defaultdict[str, list[str]](list)
    for kind, names in (("gap", baseline.gaps), ("tolerated", baseline.tolerated)):
        for name in sorted(names.get(api, ())):
            remarks[probe_of(name)].append(f"{kind} {api} {name.replace(':', ' ')}")
    for job, line in by_job(baseline.asked[api]).items():
        digests = line.split()
        for start in range(0, len(digests), _DIGESTS_IN_A_LINE):
            some = digests[start : start + _DIGESTS_IN_A_LINE]
            yield f"asked {api} {job} {' '.join(some)}"
            yield from (remark for digest in some for remark in remarks[f"{job}:{digest}"])


def _checksum(lines: list[str]) -> str:
    asked = "\n".join(line for line in lines if line.startswith("asked "))
    return f"checksum {sha256(asked.encode()).hexdigest()[:16]}"
