"""The figures and phrases that every rendering shares, so that they cannot disagree."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile
from pathlib import PurePath

from ...reference.lists import by_key
from ...reference.rules import SEVERITIES, Severity
from ..defects.news import fixes, has_baseline, standing, updates
from ..defects.worklist import work_list
from ..document import JUDGED, Report, RuleResult, Status, Subject
from ..text import count, one_line

_MAX_NAMED = 3


@dataclass(frozen=True)
class Score:
    """There is no percentage and no overall score: either would let a target gain by being judged on less."""

    passed: int
    judged: int
    unjudged: int

    @classmethod
    def of(cls, found: Iterable[Status]) -> "Score":
        statuses = list(found)
        judged = sum(status in JUDGED for status in statuses)
        return cls(statuses.count("passed"), judged, len(statuses) - judged)

    @property
    def failed(self) -> int:
        return self.judged - self.passed

    @property
    def total(self) -> int:
        return self.judged + self.unjudged

    def __str__(self) -> str:
        return f"{self.passed}/{self.judged}" + (f" (+{self.unjudged} unjudged)" if self.unjudged else "")


def scores(rules: Iterable[RuleResult]) -> dict[Severity, Score]:
    listed = list(rules)
    return {severity: Score.of(rule.status for rule in listed if rule.severity == severity) for severity in SEVERITIES}


def name_of(target: Subject) -> str:
    """An address with {port} in it tells nobody what was checked, so the program that was started stands for it."""
    start = dict(pairwise(target.arguments)).get("--start")
    if not (start and "{port}" in target.name):
        return target.name
    words = dropwhile(lambda word: "=" in word or word in ("env", "exec"), start.rpartition("&&")[2].split())
    program = takewhile(lambda word: re.fullmatch(r"-m|-jar|[^-][^{]*", word), words)
    return " ".join(PurePath(word.strip("'\"")).name or word for word in program) or target.name


def headline(report: Report) -> str:
    """What follows the verdict."""
    return "; ".join([balance(report), *lacks(report)])


def balance(report: Report) -> str:
    """The defects, and how they stand to the baseline."""
    defects, parts = work_list(report), ["no verdict" if report.verdict == "incomplete" else "no findings"]
    if defects:
        parts = [f"{count(len(defects), 'defect')} with {count(len(report.findings), 'finding')}"]
    found = Counter(map(standing, defects))
    if defects and has_baseline(report):
        some = [
            (found["regression"], count(found["regression"], "regression")),
            (True, f"{found['new']} new"),
            (found["further symptoms"], f"{found['further symptoms']} known with further symptoms"),
            (True, f"{found['known']} known"),
        ]
        parts.append(", ".join(text for is_said, text in some if is_said))
    if tolerated := sum(bool(defect.new) and not any(map(report.fails, defect.new)) for defect in defects):
        parts.append(f"{tolerated} below --fail-on {report.scope.fail_on}")
    for (noun, label), number in Counter((fix.noun, fix.label) for fix in fixes(report)).items():
        parts.append(f"{count(number, noun)} {label.lower()} since the baseline")
    if report.lost:
        parts.append(f"{count(len(report.lost), 'feature')} lost since the baseline")
    if report.baseline_changes is not None:
        kinds = Counter(kind for kind, _ in updates(report))
        said = [f"{kinds[kind]} {kind}" for kind in ("added", "dropped", "changed")]
        parts.append("baseline: " + ", ".join(said + [f"{kinds['refused']} refused"] * bool(kinds["refused"])))
    return "; ".join(parts)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def lacks(report: Report) -> list[str]:
    return [f"it lacks {', '.join(names)} in API {api}" for api, names in report.lacking.items() if names]


def warnings(report: Report) -> list[str]:
    """What fails the run beside its findings."""
    return report.problems + [f"Lost since the baseline: {text}" for text in report.lost]


def remarks(report: Report) -> list[str]:
    """What a reader should know, although it does not fail the run."""
    totals, said = report.totals, list(report.notes)
    if totals.passing_errors or totals.throttles:
        setbacks = [(totals.passing_errors, "server error"), (totals.throttles, "throttle")]
        met = " and ".join(count(number, what) for number, what in setbacks if number)
        among = count(totals.http_requests, "request")
        said.append(f"{met} among {among} passed when the request was sent again. A correct server may do that.")
    if report.unrecorded:
        is_one = len(report.unrecorded) == 1
        reasons = "; ".join(why if is_one else f"{number:,} since {why}" for why, number in report.unrecorded.items())
        said.append(
            f"The baseline has no record of {count(sum(report.unrecorded.values()), 'judged request')} ({reasons}), "
            "so a known defect may hide a new one there."
        )
    return said


def baseline_changes(report: Report) -> list[str]:
    """What --update-baseline did, or else the entries that it would replace."""
    if report.baseline_changes is not None:
        return [line for _, line in updates(report)]
    return [f"Out of date: the case of {entry.id} no longer shows it." for entry in report.outdated]


def options(report: Report) -> str:
    scope = report.scope
    words = [f"--api {api}" for api in scope.apis] + [f"--effort {scope.effort}", f"--seed {report.seed}"]
    words = ["dynacheck watch"] if scope.watch else words
    words += [f"--operation {name}" for name in scope.operations]
    words += [f"--rule {shlex.quote(glob)}" for glob in scope.rules]
    words += [f"--skip {shlex.quote(glob)}" for glob in scope.skip]
    optional = [
        (f"--phase {scope.phase}", scope.phase),
        ("--strict", scope.strict),
        (f"--fail-on {scope.fail_on}", scope.fail_on != "wording"),
        (f"--limits {scope.limits}", scope.limits != "documented"),
        ("--shard {}/{}".format(*scope.shard or (1, 1)), scope.shard),
    ]
    return " ".join(words + [text for text, given in optional if given])


def work_done(report: Report) -> str:
    totals = report.totals
    return f"{count(totals.batch_requests, 'request')} judged in {totals.seconds:.1f} s"


def unjudged(report: Report) -> list[str]:
    """Each reason for which rules were not judged. Those that name a finding come first."""
    rules = sorted((rule for rule in report.rules if rule.status not in JUDGED), key=lambda rule: not rule.blocked_by)
    lines: list[str] = []
    for reason, own in by_key(rules, lambda rule: rule.reason).items():
        ids = dict.fromkeys(rule.id for rule in own)
        named = ", ".join(ids) if len(ids) <= _MAX_NAMED else count(len(own), "rule")
        lines.append(f"{one_line(named)} not judged: {one_line(reason)}")
    return lines
