"""Judging ctx.result and ctx.error of a resolver."""

from collections.abc import Sequence

from ..dialects.appsync import FAILURE, UNPROCESSED
from ..dialects.typed import plain, resembles
from ..documents import Json, is_array, is_object, member
from ..model.batch import Entry, Part, Stage, Trait
from ..projection import project
from ..tables import Key
from ..values import Item
from .matching import match
from .verdict import BARE_EARLIER_VERSION, Deviation, Verdict


def judge_resolver(verdict: Verdict) -> bool:
    """Note what is unprocessed, and judge the result. False if the result does not tell."""
    batch, result = verdict.batch, verdict.answer.document["result"]
    name, data = UNPROCESSED[batch.operation], member(result, "data")
    verdict.check("appsync.present", "appsync.sibling")
    skeleton: dict[str, list[Json]] = {part.label: [] for part in batch.parts}
    block = member(result, name)
    strays = [
        found for place in (result, data) for n in UNPROCESSED.values() if (found := member(place, n)) is not None
    ]
    misplaced = block is None and bool(strays)
    if misplaced:
        summary = f"The unprocessed block is not beside data under the name {name}."
        verdict.deviate(Deviation("appsync.sibling", "misplaced", summary, {"data": "…", name: skeleton}, result))
        block = strays[0]
    for symptom, where, found in [("data", "data", data), ("unprocessed", name, skeleton if misplaced else block)]:
        if not all(is_array(member(found, label)) for label in skeleton):
            summary = f"{where} does not have a list for every table of the request."
            verdict.deviate(
                Deviation("appsync.present", f"{symptom}-incomplete", summary, {where: skeleton}, {where: found})
            )
    if not all(_unprocessed(verdict, part, member(block, part.label) or []) for part in batch.parts):
        return False
    _judge_error(verdict)
    for part in batch.parts:
        if is_array(results := member(data, part.label)):
            _judge_results(verdict, part, results)
    # After a server error, what is listed as unprocessed may or may not have been written.
    return is_object(data) and not FAILURE.search(verdict.answer.code + verdict.answer.message)


def judge_resolver_error(verdict: Verdict) -> None:
    """The form of a refusal is open. Only AWS's wording for two kinds is on record."""
    answer, objections = verdict.answer, verdict.batch.objections
    if answer.outcome != "refusal" or not verdict.batch.invalid:
        return
    if objections[0].stage == Stage.OPERATION and objections[0].rule == "appsync.operation":
        verdict.check("appsync.bad-document")
        if answer.code != "MappingTemplate":
            summary = "An unreadable document gets another error type than AWS's."
            verdict.deviate(Deviation("appsync.bad-document", "other-type", summary, "MappingTemplate", answer.code))
    elif answer.code.startswith("DynamoDB:"):
        verdict.check("appsync.message")
        if "Status Code: 400" not in answer.message:
            expected = "… (Service: DynamoDb, Status Code: 400, Request ID: …)"
            verdict.deviate(
                Deviation(
                    "appsync.message",
                    "no-suffix",
                    "DynamoDB's message lacks AppSync's suffix.",
                    expected,
                    answer.message,
                )
            )


def _fits(item: Item | None, found: Json) -> bool:
    return found is None if item is None else resembles({"M": item}, found)


def _plain(item: Item | None) -> Json:
    return None if item is None else plain({"M": item})


def _unprocessed(verdict: Verdict, part: Part, listed: Json) -> bool:
    for found in listed if is_array(listed) else [listed]:
        key = {name: member(found, name) for name, _ in part.table.key}
        entry = next((e for e in verdict.processed(part) if _fits(part.table.attributes_of(e.key), key)), None)
        sent = entry and (entry.item or part.table.attributes_of(entry.key))
        if entry is None or not _fits(sent, found):
            summary = "The unprocessed block holds something other than a request's key or whole item, as plain JSON."
            verdict.deviate(Deviation("appsync.unprocessed", "altered", summary, _plain(sent), found))
        if entry is None:
            return False
        verdict.unprocessed.add((part.name, entry.key))
    return True


def _judge_error(verdict: Verdict) -> None:
    error, errors = verdict.answer.document["error"], verdict.answer.document["errors"]
    kind = member(error, "type")
    verdict.check("appsync.error")
    if not verdict.unprocessed:
        if error or errors:
            verdict.deviate(
                Deviation("appsync.error", "needless", "A finished batch has an error.", None, error or errors)
            )
        return
    verdict.check("appsync.unprocessed", "appsync.null", "appsync.error-type", "appsync.swallow")
    if not (isinstance(kind, str) and isinstance(member(error, "message"), str)):
        summary = "An unfinished batch has no ctx.error with a type and a message."
        verdict.deviate(Deviation("appsync.error", "absent", summary, {"type": "DynamoDB:…", "message": "…"}, error))
    elif not kind.startswith("DynamoDB:"):
        verdict.deviate(
            Deviation("appsync.error-type", "other-type", "ctx.error has no DynamoDB: type.", "DynamoDB:…", kind)
        )
    if errors:
        summary = "ctx.error reached the client although the response handler did not raise it."
        verdict.deviate(Deviation("appsync.swallow", "raised", summary, None, errors))


def _lawful(verdict: Verdict, part: Part, entry: Entry) -> list[Item | None]:
    """What may stand at an entry's position, the likeliest first."""
    contents = verdict.before[part.name]
    if (part.name, entry.key) in verdict.unprocessed:
        return [None]
    if verdict.batch.reads:
        versions = [contents.items.get(entry.key)] if part.consistent else contents.versions(entry.key)
        return [item and project(item, part.paths) for item in versions]
    return [
        entry.item or part.table.attributes_of(entry.key),
        *([] if entry.item or entry.key in contents.items else [None]),
    ]


def _judge_results(verdict: Verdict, part: Part, results: list[Json]) -> None:
    if Trait("foreign-characters", "appsync.base64") in verdict.traits:
        return  # whether the echo keeps them is not documented
    rule = {"BatchGetItem": "get.items", "BatchPutItem": "appsync.echo"}.get(
        verdict.batch.operation, "appsync.key-only"
    )
    lawful = [_lawful(verdict, part, entry) for entry in part.entries]
    verdict.check(rule, "appsync.order" * (len(lawful) > 1), "get.consistent-read" * part.consistent)
    stale: list[Key] = []
    if len(results) == len(lawful) and all(map(_among, lawful, results)):
        if verdict.batch.reads:
            answers = zip(part.entries, lawful, results, strict=True)
            stale = [entry.key for entry, choices, found in answers if not _fits(choices[0], found)]
        if not stale:
            return
        lawful = [choices[:1] for choices in lawful]

    def deviate(rule: str, symptom: str, summary: str, *more: Trait) -> None:
        expected = {part.label: [_plain(choices[0]) for choices in lawful]}
        suspects = verdict.traits.union(more) if symptom in ("misread", "wrong-echo") else frozenset[Trait]()
        severity = "data" if symptom in ("misread", "stale") else "behaviour"
        deviation = Deviation(rule, symptom, summary, expected, {part.label: results}, suspects, severity)
        if stale:
            verdict.lag(deviation, part.name, stale)
        else:
            verdict.deviate(deviation)

    present = [found for found in results if found is not None]
    candidates = [[n for n, choices in enumerate(lawful) if _among(choices, found)] for found in present[: len(lawful)]]
    owners = match(candidates)
    if len(owners) == len(present) and all(n in owners or None in choices for n, choices in enumerate(lawful)):
        # The right results, so their order or the nulls between them must be wrong.
        if len(results) == len(lawful) or sorted(owners, key=owners.__getitem__) != sorted(owners):
            deviate("appsync.order", "reordered", "The results are not in the order of the request.")
        if len(results) != len(lawful):
            rule = "get.missing-item" if verdict.batch.reads and not verdict.left(part) else "appsync.null"
            deviate(rule, "no-null", "A position without a result is not held by a null.")
        return
    contents = verdict.before[part.name]
    wrong = [
        (entry, found)
        for entry, choices, found in zip(part.entries, lawful, results, strict=False)
        if not _among(choices, found)
    ]
    if wrong and all((part.name, entry.key) in verdict.unprocessed for entry, _ in wrong):
        deviate("appsync.null", "not-null", "What is listed as unprocessed is not null in data.")
    elif rule == "appsync.key-only":
        deviate(rule, "not-the-key", "A deleted item is not returned as the key that was passed.")
    elif rule == "appsync.echo":
        deviate(rule, "wrong-echo", "A stored item is not returned in full, as plain JSON.")
    else:
        selects_all = (part.consistent or bool(stale)) and not part.paths
        earlier = selects_all and wrong and all(found and _fits(contents.previous(e.key), found) for e, found in wrong)
        if earlier and all(len(found) > len(entry.key) for entry, found in wrong):
            deviate("get.consistent-read", "stale", "A read returned an earlier version.")
        else:
            overwritten = earlier and all(entry.key in contents.items for entry, _ in wrong)
            summary = "A result is not the stored item, as selected and as plain JSON."
            deviate(rule, "misread", summary, *([BARE_EARLIER_VERSION] if overwritten else []))


def _among(choices: Sequence[Item | None], found: Json) -> bool:
    return any(_fits(item, found) for item in choices)
