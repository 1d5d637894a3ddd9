"""Holding steps to their assertions."""

import json
import re
import time
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...reference.assertions import (
    Answers,
    AnyOf,
    Assertion,
    Checksummed,
    Fits,
    HandsBack,
    Has,
    PlainNumbers,
    Refused,
    Returns,
    Steady,
    Stores,
    Succeeds,
)
from .client import Client, Reply, Setup
from .play import Step, finish, insist, left_by, send, work_in
from .values import canonical, expand, find, is_list, is_map, matches

ATTEMPTS = 10  # each on new tables
LAG_SECONDS = 5  # how long an eventually consistent read may be behind
MUST_SUCCEED = "the request must succeed"
NUMBERS = r'"NS?": (\[[^]]*]|"[^"]*")'
Problems = Iterator[tuple[str, object]]  # what is wrong, and what was found


@dataclass
class Trial:
    client: Client
    step: Step
    tries: list[Reply]  # of every step; the last is the reply to be judged
    before: Any = None  # by table, the key of each write of the step and its item until then

    @cached_property
    def replies(self) -> list[Reply]:
        return finish(self.client, self.step, self.tries[-1])

    def require(self, may_lag: bool, excused: Collection[str] = ()) -> None:
        """With `may_lag`, only what is wrong at every look counts."""
        lasting = {problem: found for problem, found in self.problems().items() if problem not in excused}
        deadline = time.monotonic() + LAG_SECONDS
        while lasting and may_lag and time.monotonic() < deadline:
            time.sleep(0.05)
            again = (replace(self, tries=insist(self.client, self.step)) if self.step.reads else self).problems()
            lasting = {problem: again[problem] for problem in lasting if problem in again}
        assert not lasting, "\n".join(
            f"{problem[:500]}; found {str(found)[:500]}" for problem, found in lasting.items()
        )

    def problems(self) -> dict[str, object]:
        return dict(problem for assertion in self.step.expect for problem in self.breaches(assertion))

    def breaches(self, assertion: Assertion) -> Problems:
        client, reply, path = self.client, self.tries[-1], assertion.path
        left, found = left_by(client, self.step, reply), at(reply, path)
        match assertion:
            case Succeeds() if reply.status != 200 or (reply.code and not left):
                yield MUST_SUCCEED, reply
            case Refused(_, errors, wordings):
                fitting = (reply.status == status and code in ("", reply.code) for status, code in errors)
                too_large = (413, "") in errors and (reply.status == 0 or 400 <= reply.status < 500)
                is_any_refusal = reply.code and reply.status and not reply.failed
                if not ((too_large or any(fitting)) if errors else is_any_refusal):
                    yield f"the request must be refused {errors or ''}", reply
                elif wordings and not any(wording in reply.message for wording in expand(wordings)):
                    yield f"the message must have one of {wordings}", reply.message
            case Has(_, pattern, when):
                held = {"always": [reply], "throttled": [one for one in self.tries if one.throttled]}
                held["unfinished" if left else "finished"] = [reply]
                for one in held.get(when, ()):
                    if not matches(expand(pattern), at(one, path)):
                        yield f"{'.'.join(path) or 'the reply'} must be {pattern}", at(one, path)
            case Returns(_, items):
                parts = [part for one in self.replies if (part := at(one, path)) is not None]
                yield from differences(items, [one for part in parts for one in (part if is_list(part) else [part])])
            case Answers(_, choices) if not is_list(found) or len(found) != len(choices):
                yield f"there must be {len(choices)} results", found
            case Answers(_, choices):
                for position, lawful in enumerate(choices):
                    lawful = [None] if position in left.get(path[-1], ()) else lawful
                    if canonical(found[position]) not in map(canonical, expand(lawful)):
                        yield f"result {position} must be among {lawful}", found[position]
            case Stores(_, table, items, index):
                assert self.replies[-1].status, reply
                yield from differences(items, client.scan(table, index))
            case HandsBack() if is_map(found) and found:
                yield from self.handed_back(found, left)
            case Fits(_, size) if sum(map(len, re.findall(r'"S": "([^"\\]*)', json.dumps(found)))) > size:
                yield f"the items must have at most {size} bytes", "more"
            case PlainNumbers(_, table, index):
                scans = [(table, index)] if index else [(name, "") for name in client.made]
                seen = [*(one.body for one in self.replies), *(client.scan(*scan) for scan in scans)]
                for number in re.findall(r'"([^"]*)"', "".join(re.findall(NUMBERS, json.dumps(seen)))):
                    if not re.fullmatch(r"0|-?(0(?=\.)|[1-9]\d*)(\.\d*[1-9])?", number):
                        yield "a number must be a plain decimal", number
            case Checksummed() if found != str(zlib.crc32(reply.raw)):
                yield "the checksum must be that of the body" if found else "there must be a checksum", found
            case Steady(_, tries, most_errors):
                failed = [not 0 < send(client, self.step).status < 500 for _ in range(tries)]
                has_died = all(failed[-10:])
                if has_died or sum(failed) > most_errors:
                    yield f"few of {tries} requests may fail", sum(failed)
            case _:
                pass

    def handed_back(self, found: dict[str, Any], left: dict[str, list[int]]) -> Problems:
        sent, resolver = expand(self.step.body)[self.step.tables], self.client.api == "appsync"
        if all(len(left.get(table, ())) == len(work_in(content)) for table, content in sent.items()):
            yield "a success must process something", found
        for table, content in found.items():
            if len(work_in(content)) != len(left.get(table, ())) or not (resolver or work_in(content)):
                yield "unprocessed work must be work of the request", content
            elif is_map(content) and options_of(content) != options_of(find(sent, table)):
                yield "a table's options must be repeated", content
        if not (self.step.reads or self.tries[-1].failed):
            for table in left:
                stored = self.client.scan(table.removeprefix("arn:"))
                for key, item in (expand(find(self.before, table)[position]) for position in left[table]):
                    now = [one for one in stored if canonical({name: one.get(name) for name in key}) == canonical(key)]
                    if canonical(now) != canonical([item] if item else []):
                        yield "unprocessed work must not be carried out", now


def options_of(entry: dict[str, Any]) -> str:
    """What they mean, however a projection is ordered, spaced and named."""
    names: dict[str, str] = entry.get("ExpressionAttributeNames") or {}
    paths = str(entry.get("ProjectionExpression") or "").replace(" ", "").split(",")
    named = [re.sub(r"#\w+", lambda mark: str(names.get(mark[0])), path) for path in paths]
    return canonical([entry.get("ConsistentRead") or False, {"A": entry.get("AttributesToGet"), "P": named}])


def is_unsure(step: Step, reply: Reply) -> bool:
    """A write that failed may or may not have happened, and a statement that was throttled has not."""
    return (reply.failed and not step.reads) or bool(
        re.search(r'"Code": ?"(Provisioned|Throttl|RequestLimit)', reply.text)
    )


def at(reply: Reply, path: Sequence[str]) -> Any:
    http = {"status": reply.status, "headers": reply.headers, "text": reply.text}
    http |= {"error code": reply.code, "error message": reply.message}
    return find(http if path and path[0] in http else reply.body, *path)


def differences(expected: Sequence[Any], found: Sequence[Any]) -> Problems:
    """Each expected item is there once, and nothing else. Of `AnyOf`, one is there, or none if None is among them."""
    others = Counter(map(canonical, found))
    for one in expected:
        choices = list(map(canonical, expand(one.patterns if isinstance(one, AnyOf) else [one])))
        if there := next((choice for choice in choices if others[choice]), None):
            others[there] -= 1
        elif "null" not in choices:
            yield f"missing: {' or '.join(choices)}", found
    yield from ((f"unexpected: {item}", found) for item in +others)


@dataclass
class Check:
    """One step after the other. The last has the assertions."""

    steps: list[Step]
    before: Any = None  # see Trial
    may_lag: bool = False  # it reads what is only eventually consistent
    may_refuse: bool = False  # whether the request is valid is not on record
    repeats: bool = False  # it is about what a server does only now and then

    def run(self, setup: list[Setup], api: str, names: dict[str, str]) -> None:
        for attempt in range(ATTEMPTS):
            client = Client(api, names)
            with client.tables(setup):
                if self.play(client, last_chance=attempt == ATTEMPTS - 1):
                    return

    def play(self, client: Client, last_chance: bool) -> bool:
        """False if it should be played again, on new tables."""
        *earlier, step = self.steps
        tries: list[Reply] = []
        for one in earlier:
            tries += insist(client, one, resend=one.reads or bool(one.unprocessed))
            if is_unsure(one, tries[-1]) and not last_chance:
                return False
            finish(client, one, tries[-1])
        tries += insist(client, step, resend=step.reads)
        reply = tries[-1]
        if is_unsure(step, reply) and not last_chance:
            return False
        if self.may_refuse and reply.code and not (reply.failed or reply.throttled):
            return True
        Trial(client, step, tries, self.before).require(self.may_lag)
        waits = any(isinstance(one, Has) and one.when == "finished" for one in step.expect)
        return not (self.repeats or (waits and left_by(client, step, reply)))
