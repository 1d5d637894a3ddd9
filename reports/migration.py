"""Reading what earlier releases saved."""

from ..reference.documents import Json, is_array, member

# Format 1 had no operation in a signature. It marked a read by a trait, or by a word before the symptom.
_MARKS_OF_A_READ = ("get", "read")


def migrate_case(case: Json) -> Json:
    """To format 2. Whatever is malformed is left for validation to name."""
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
