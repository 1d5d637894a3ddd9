"""Arguments that name cases: files, folders, or the ids of defects and findings."""

import os
from dataclasses import dataclass
from pathlib import Path

from ...reports.case import Case, HandWritten
from ...reports.defects.worklist import work_list
from ...reports.files import BadInput
from ...reports.folder import COMPARISON
from ...reports.probes import Probes
from ..cases import check_case, load_cases
from ..lookup import Lookup, NothingToLookIn, look_up
from ..settings import Settings


@dataclass(frozen=True)
class Trial:
    """A case, and what else is known of its finding."""

    case: Case | HandWritten
    defect: str = ""  # set if all of that defect's findings were asked for
    failures: Probes = frozenset()
    lookup: Lookup | None = None  # where it was found


def chosen(
    texts: list[str], config: Path | None, source: Path | None, baseline: Path | None, settings: Settings | None = None
) -> list[Trial]:
    """Each text is a file, a folder, or else an id or a glob. Findings come in the order of the work list."""
    paths = [Path(text) for text in texts if os.path.lexists(text) or text.endswith(".json")]
    globs = [text for text in texts if Path(text) not in paths]
    comparisons = [path for path in paths if path.name == COMPARISON or (path / COMPARISON).is_file()]
    files = [path for path in paths if path not in comparisons]
    asked = [(lookup, ["*"]) for path in comparisons for lookup in look_up([], config, path)]
    try:
        asked += [(lookup, globs) for lookup in look_up(globs, config, source, baseline, settings)] if globs else []
    except NothingToLookIn as problem:
        raise BadInput(f"{globs[0]} is no file or folder, and {problem}") from None
    trials = [Trial(case) for case in load_cases(files)] if files else []
    for lookup, own in asked:
        earlier = [trial.case for trial in trials]  # two targets may have the very same case
        trials += [trial for trial in _trials(lookup, own) if trial.case not in earlier]
    return trials


def _trials(lookup: Lookup, globs: list[str]) -> list[Trial]:
    trials: list[Trial] = []
    asked = {finding.id for finding in lookup.findings(globs)}
    for defect in work_list(lookup.report):
        own = [finding for finding in defect.findings if finding.id in asked]
        for finding in own:
            check_case(finding.scenario, lookup.source)
            entry = lookup.baseline.known.get(finding.id)  # a narrow run has seen only some of its failures
            failures = finding.failures | entry.failures if entry else finding.failures
            trials.append(Trial(finding.scenario, defect.id if own == defect.findings else "", failures, lookup))
    return trials


def saved_cases(
    texts: list[str], config: Path | None, source: Path | None, baseline: Path | None, one_of_each: bool
) -> list[Case]:
    """With `one_of_each`, a defect that is named by its id gives only its worst finding."""
    cases: list[Case] = []
    given: set[str] = set()
    for trial in chosen(texts, config, source, baseline):
        if not isinstance(trial.case, Case):
            raise BadInput(f"{trial.case.id} has no signature, which says what a test is to assert; replay takes it")
        if not (one_of_each and trial.defect in given and trial.defect in texts):
            cases.append(trial.case)
        given.add(trial.defect)
    return cases
