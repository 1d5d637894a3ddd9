"""Reading what earlier releases saved."""

from ..reference.documents import Json, is_array, is_object, member
from .files import FORMAT
from .signature import workload_of

# Format 1 had no operation in a signature. It marked a read by a trait, or by a word before the symptom.
_MARKS_OF_A_READ = ("get", "read")


def migrate_report(report: Json) -> Json:
    """Later formats only add members, and each case migrates itself. Before format 4, only a note told of a crash."""
    if member(report, "format") not in range(1, FORMAT):
        return report
    notes = member(report, "notes")
    died = is_array(notes) and any(str(note).startswith("The target stopped answering.") for note in notes)
    return {"ended_by_crash": died} | report | {"format": FORMAT}


def migrate_case(case: Json) -> Json:
    """Whatever is malformed is left for validation to name."""
    case = _to_format_2(case)
    signature, steps = member(case, "signature"), member(case, "steps")
    if member(case, "mode") != "race" or member(case, "format") == 4 or not (is_object(signature) and is_array(steps)):
        return case
    # Before format 4, an anomaly stood for those of every workload.
    sent = [(member(step, "operation"), member(step, "body")) for step in steps]
    operation = signature.get("operation") or next((name for name, _ in sent), "")
    return case | {"signature": signature | {"workload": workload_of(case.get("given", {}), sent, operation)}}


def _to_format_2(case: Json) -> Json:
    signature, steps = member(case, "signature"), member(case, "steps")
    symptom, traits = member(signature, "symptom"), member(signature, "traits")
    if member(case, "format") != 1 or not (isinstance(symptom, str) and steps and is_array(steps)):
        return case
    migrated = {name: _unmarked(found) for name, found in signature.items()}
    if symptom.startswith("read-") or _unmarked(traits) != traits:
        migrated |= {"operation": member(steps[-1], "operation"), "symptom": symptom.removeprefix("read-")}
    elif symptom.endswith("-server-error"):  # of an SDK, after the name of its tool
        migrated["symptom"] = "server-error"
    return case | {"format": 2, "signature": migrated}


def _unmarked(traits: Json) -> Json:
    if not is_array(traits):
        return traits
    return [trait for trait in traits if not (is_array(trait) and trait and trait[0] in _MARKS_OF_A_READ)]
