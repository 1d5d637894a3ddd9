"""Names for the requests that a target was sent, and for how it failed them. A baseline's gate rests on these.

A probe is one request with all that leads up to it, named JOB:DIGEST. A failure is a probe with one way in which it
went wrong, named JOB:DIGEST-KIND. A gap is a probe that was not judged, or JOB:DIGEST+ if neither was the rest of its
scenario. Files hold one line of digests for each job.
"""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from ..reference.apis import Api
from ..reference.documents import Json, is_object

_EXPLORED = re.compile(r"explore-(\d+)-seed-(-?\d+)")


def by_job(names: Iterable[str]) -> dict[str, str]:
    lines: dict[str, list[str]] = {}
    for job, _, digest in sorted(name.partition(":") for name in names):
        lines.setdefault(job, []).append(digest)
    return {job: " ".join(digests) for job, digests in lines.items()}


def _flattened(lines: Json) -> Json:
    if not is_object(lines):
        return lines
    if not all(isinstance(line, str) for line in lines.values()):
        raise ValueError("each job has one string of digests")
    return frozenset(f"{job}:{digest}" for job, line in lines.items() for digest in line.split())


Probes = Annotated[
    frozenset[str],
    BeforeValidator(_flattened),
    PlainSerializer(by_job),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "string"}}),
]
NO_PROBES: Probes = frozenset()


def job_of(name: str) -> str:
    return name.partition(":")[0]


def exploration_of(job: str) -> tuple[int, int] | None:
    """The number and the seed of a job that explores."""
    found = _EXPLORED.fullmatch(job)
    return (int(found[1]), int(found[2])) if found else None


def probe_of(name: str) -> str:
    """Of a failure or a gap."""
    job, _, digest = name.partition(":")
    return f"{job}:{digest.partition('-')[0].removesuffix('+')}"


def within(names: Iterable[str], probes: Container[str]) -> Probes:
    return frozenset(name for name in names if probe_of(name) in probes)


def united(*parts: Mapping[Api, Probes]) -> dict[Api, Probes]:
    return {api: frozenset[str]().union(*(other.get(api, ()) for other in parts)) for part in parts for api in part}


def leeway(failures: Probes) -> int:
    """How many other failures an intermittent defect, which had these in one run, may have in the next by chance."""
    return 2 * len(failures) + 10
