"""A baseline's two files, as people edit, lose and merge them."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from dynacheck.conformance.baseline import load_baseline
from dynacheck.conformance.updating import load_for_update, update_baseline
from dynacheck.reference.server import Service
from dynacheck.reference.server.hooks import Hooks
from dynacheck.reports.files import BadInput
from support import BATCHES, run

FILE, RECORD = Path("known.toml"), Path("known.record")
RULES = ["get.keys-empty", "write.both-members", "write.key-extra", "write.no-tables"]


class Lenient(Hooks):
    def __init__(self, rules):
        self.rules = rules

    def objections(self, exam, store):
        return [one for one in exam.objections if one.rule not in self.rules]


def check(rules, baseline):
    return run(Service(fault=Lenient(rules)), baseline, rule=RULES, operation=BATCHES)


def update(rules, accept=False):
    return update_baseline(FILE, check(rules, load_for_update(FILE, accept)), accept)


def known_rules():
    return sorted({entry.case.rule for entry in load_baseline(FILE).known.values()})


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True).returncode


def merge_fixes(ours, theirs, style="merge"):
    """Each branch fixes one rule. Returns the rules that are still broken, and whether git met a conflict."""
    for step in (["init", "-b", "ours"], ["add", "."], ["commit", "-m", "base"], ["branch", "theirs"]):
        assert git(*step) == 0
    for branch, fixed in [("theirs", theirs), ("ours", ours)]:
        git("checkout", branch)
        update(set(RULES) - {fixed})
        assert git("commit", "-am", fixed) == 0
    return sorted(set(RULES) - {ours, theirs}), git("-c", f"merge.conflictStyle={style}", "merge", "theirs") != 0


@pytest.fixture(autouse=True)
def known(sandbox):
    assert update(RULES).exit_code == 0
    FILE.write_text(FILE.read_text().replace('reason = ""', 'reason = "later"'))


def test_people_read_a_few_short_lines_for_each_defect():
    defects = tomllib.loads(FILE.read_text())["defects"]
    assert len(defects) == len(RULES) and all(one["title"] and one["findings"] for one in defects.values())
    assert max(map(len, FILE.read_text().splitlines())) < 200 and "RequestItems\\" not in FILE.read_text()


def test_files_from_windows_read_the_same():
    before = load_baseline(FILE)
    for path in (FILE, RECORD):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_baseline(FILE) == before


def without(word):
    return lambda text: "\n".join(line for line in text.split("\n") if not line.startswith(word))


@pytest.mark.parametrize(
    "spoil",
    [
        None,
        lambda text: "",
        lambda text: text[: len(text) // 2],
        lambda text: text.replace("write.key-extra ", "write.key-extra 0"),
        lambda text: text.replace('"steps"', '"stops"'),
        without("asked 2012-08-10 write.no-tables"),
    ],
    ids=["missing", "empty", "cut-off", "digit", "case", "requests"],
)
def test_a_damaged_record_is_refused_and_made_anew_only_on_request(spoil):
    RECORD.write_text(spoil(RECORD.read_text())) if spoil else RECORD.unlink()
    for load in (load_baseline, load_for_update):
        with pytest.raises(BadInput, match=r"known\.record.*--accept-regressions"):
            load(FILE)
    assert update(RULES, accept=True).exit_code == 0 and known_rules() == RULES
    assert {entry.reason for entry in load_baseline(FILE).known.values()} == {"later"}


def test_a_case_that_the_record_has_lost_is_found_again_by_an_update():
    RECORD.write_text(without("finding 2012-08-10/write.no-tables")(RECORD.read_text()))
    with pytest.raises(BadInput, match="lacks the case of"):
        load_baseline(FILE)
    assert update(RULES).exit_code == 0 and known_rules() == RULES


def test_a_record_that_has_lost_its_failures_fails_the_run():
    RECORD.write_text(without("fails")(RECORD.read_text()))
    assert check(RULES, load_baseline(FILE)).exit_code == 1


def test_a_defect_that_is_taken_out_of_the_listing_is_new_again():
    head, first, *others = FILE.read_text().split("[defects.")
    FILE.write_text("[defects.".join([head, *others]))
    new = [one for one in check(RULES, load_baseline(FILE)).findings if not one.known]
    assert new and all(one.id in first and not one.regression for one in new)


def test_fixes_of_defects_that_stand_apart_merge_by_themselves():
    left, has_conflict = merge_fixes(RULES[0], RULES[3])
    assert not has_conflict and known_rules() == left
    assert check(left, load_baseline(FILE)).exit_code == 0


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_merge_conflict_is_named_and_an_update_repairs_it(style):
    left, has_conflict = merge_fixes(RULES[1], RULES[2], style)
    with pytest.raises(BadInput, match=r"git's conflict markers.*--update-baseline"):
        load_baseline(FILE)
    assert has_conflict and update(left).exit_code == 0 and known_rules() == left
    assert {entry.reason for entry in load_baseline(FILE).known.values()} == {"later"}
    assert any(one.regression for one in check(RULES, load_baseline(FILE)).findings)


def test_a_fix_that_the_merge_has_lost_is_named():
    left, _ = merge_fixes(RULES[1], RULES[2])
    changes = update([*left, RULES[1]]).baseline_changes
    assert any(RULES[1] in one.id and "merge conflict" in one.detail for one in changes)


def test_a_narrow_run_does_not_make_a_lost_record_anew_at_the_cost_of_other_entries():
    RECORD.unlink()
    before = FILE.read_text()
    with pytest.raises(BadInput, match="whole run"):
        update(RULES[:1], accept=True)
    assert FILE.read_text() == before
