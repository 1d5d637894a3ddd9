"""Which of the sweep's requests a target was sent, and which it failed. A baseline's gate rests on these.

A probe is one request of the sweep with all that leads up to it, named JOB:DIGEST. A failure is a probe with one way
in which it went wrong, named JOB:DIGEST-KIND. Files hold one line of digests for each job.
"""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from ..reference.documents import Json, is_object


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


def job_of(name: str) -> str:
    return name.partition(":")[0]


def probe_of(failure: str) -> str:
    return failure.rpartition("-")[0]


def within(failures: Iterable[str], probes: Probes) -> Probes:
    return frozenset(failure for failure in failures if probe_of(failure) in probes)


def leeway(failures: Probes) -> int:
    """How many other failures an intermittent defect, which had these in one run, may have in the next by chance."""
    return 2 * len(failures) + 10
