"""Reducing a sighting to a case from which nothing can be removed, within a budget.

`best` always shows the deviation, and `needed` holds the traits that every scenario which showed it has had. A
candidate may lose traits and flaws. It may not gain any, since it could then be showing another defect. The model
screens each candidate for that first, so that the target is asked only about the promising ones. An edit that made the
deviation vanish is asked about again only if the model now expects something else of it.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from ...reference.actions import Put, TableRef
from ...reference.deviations import Deviation, Symptom
from ...reference.documents import Json, dump, is_array, is_object, walk
from ...reference.model.checks import check_actions
from ...reference.model.objections import Objection, Objections, Stage
from ...reference.model.traits import ABSENT_ITEM, BY_PRODUCTS, LAGGING, PARTIAL_ANSWER, Trait, Traits
from ...reference.operations import Examination
from ...strategies import Scenario
from ...strategies.names import SYMBOL
from ...strategies.palette import is_valid_in
from ...strategies.recipes import RECIPE, expand, map_strings, repeat
from ...strategies.simplify import Edit, consistently, edits, with_absent_items_stored, without_orphans
from ..runner import Sighting

BUDGET = 400
_MAX_EDITED_BYTES = 4_000_000  # a larger scenario is made to be large, and is plain in every other way
_BYTES_PER_UNIT = 150_000  # a trial costs one unit, and one more for each of these that it sends
_UNITS_PER_STALL = BUDGET // 12
_NEVER_SLOW_BYTES = 2000


class Trial(NamedTuple):
    """What came of playing a candidate."""

    sighting: Sighting | None  # with the rule and the symptom of the one that is being reduced
    stalled: bool = False  # a request got no answer


@dataclass
class Reducer:
    best: Sighting
    play: Callable[[Scenario], Trial]
    budget: int = BUDGET
    minimal: bool = True  # every edit was tried
    _tried: set[int] = field(default_factory=set[int])
    _in_vain: set[int] = field(default_factory=set[int])  # edits, each with what the model expected of it
    _allowed: frozenset[str] = frozenset()
    _deferred: set[int] = field(default_factory=set[int])  # candidates that fail, but with a by-product

    def __post_init__(self) -> None:
        self.needed: Traits = self.best.deviation.suspects  # what every failing candidate has had
        self._has_stalled = self.best.deviation.symptom is Symptom.HANG
        self._flaws = self._flaws_of_trial = _flaws(self.best.scenario)

    def run(self) -> None:
        if self.best.scenario.mode != "sequence":
            return
        # The first pass allows no by-products, so that a trait is lost only because it is not needed.
        self._reduce()
        if self._deferred:
            self._allowed, self._tried = BY_PRODUCTS, self._tried - self._deferred
            self._reduce()
        self._check_absence_matters()

    def _check_absence_matters(self) -> None:
        """Stop suspecting the item's absence if the deviation also shows with the item stored.

        Reduction removes every stored item that it can, so it cannot tell whether the absence matters.
        """
        absence = {trait for trait in self.needed if trait.tag == ABSENT_ITEM.tag}
        if absence and (sighting := self.play(with_absent_items_stored(self.best.scenario)).sighting):
            self.needed -= absence - sighting.deviation.suspects

    def _reduce(self) -> None:
        self._fold()
        self.minimal = self.best.scenario.size < _MAX_EDITED_BYTES
        while self.minimal:
            edited = self._apply_edits()
            # The least size that stalls a server on this machine would not stall it on a quicker one.
            shortened = not self._has_stalled and self._shorten_recipes()
            if not (edited or shortened):
                return

    def _fold(self) -> None:
        """Replace the earlier steps by the items that they left."""
        scenario, before, names = self.best.scenario, self.best.before, self.best.names
        if not before:
            return
        alone = replace(scenario, steps=scenario.steps[-1:], tables=scenario.tables_to_make, given={})
        folded = alone.starting_from(before, names)
        # If an earlier step went wrong, the last one met other items than the model alone would expect.
        self._flaws[-1] |= _flaws(folded)[-1]
        if not self._accepts(alone):
            self._accepts(folded)

    def _apply_edits(self) -> bool:
        """Try each edit once, and say whether any was accepted. After one is, go on at that index in the new edits."""
        start, refused = self.best, 0
        while True:
            for edit in islice(edits(self.best.scenario), refused, None):
                if self.budget <= 0:
                    self.minimal = False
                    return self.best is not start
                if self._accepts_edit(edit):
                    break
                refused += 1
            else:
                return self.best is not start

    def _shorten_recipes(self) -> bool:
        """Bisect each count, after a look at whether it is already the least."""
        improved = False
        data = [dict(self.best.scenario.given), *(step.body for step in self.best.scenario.steps)]
        texts = (text for path, node in walk(data) for text in (*path[-1:], node) if isinstance(text, str))
        for unit, written in dict.fromkeys(recipe for text in texts for recipe in RECIPE.findall(text)):
            passes, fails = 0, int(written)
            count = fails - 1
            while (
                passes < count < fails
                and self.budget > BUDGET // 4
                and self.best.scenario.size < _MAX_EDITED_BYTES // 4
            ):
                if self._accepts(_recounted(self.best.scenario, unit, fails, count)):
                    fails, improved = count, True
                else:
                    passes = count
                count = (passes + fails) // 2
        return improved

    def _accepts_edit(self, edit: Edit) -> bool:
        try:
            candidate = edit()
            is_safe = candidate is self.best.scenario or all(map(SYMBOL.fullmatch, candidate.symbols))
        except ValueError:
            return False
        return is_safe and self._accepts(candidate)  # a blind cut can put anything in a table's place

    def _accepts(self, candidate: Scenario) -> bool:
        """Make the candidate the best one, if it shows the same defect."""
        sighting = self._try(candidate)
        if not sighting:
            return False
        kept = self._kept(sighting.deviation.suspects)
        gained = {trait.tag for trait in sighting.deviation.suspects - kept}
        if LAGGING.tag in gained:  # the reply fits what an earlier trial stored, so only a consistent read can tell
            return self._accepts(consistently(candidate))
        if self._may_be_another_defect(sighting.deviation, gained):
            if gained <= BY_PRODUCTS:
                self._deferred.add(_identity(candidate))
            return self._accepts_edit(partial(without_orphans, candidate, self.best.scenario))
        self._flaws = self._flaws_of_trial if sighting.scenario == candidate else _flaws(sighting.scenario)
        self.best, self.needed = sighting, kept
        return True

    def _try(self, candidate: Scenario) -> Sighting | None:
        """Play the candidate, if it is new, promising and within the budget."""
        if candidate == self.best.scenario or (identity := _identity(candidate)) in self._tried:
            return None
        self._tried.add(identity)
        if not self._is_playable(candidate):
            return None
        exams = candidate.examine()
        self._flaws_of_trial = _flaws(candidate, exams)
        if not self._is_promising(self._flaws_of_trial, exams):
            return None
        attempt = hash((*_changes(_outline(self.best.scenario), _outline(candidate)), *map(_expectation, exams)))
        if attempt in self._in_vain:
            return None
        cost = 1 + candidate.size // _BYTES_PER_UNIT
        if cost > self.budget:
            self.minimal = False
            return None
        sighting, stalled = self.play(candidate)
        self.budget -= cost + self._cost_of_waiting(candidate, stalled)
        self._has_stalled |= stalled
        if not sighting:
            self._in_vain.add(attempt)
        return sighting

    def _cost_of_waiting(self, candidate: Scenario, stalled: bool) -> int:
        """Where size stalls a server, a candidate that is answered may still have taken nearly the whole timeout."""
        if stalled:
            return _UNITS_PER_STALL
        return _UNITS_PER_STALL // 2 if self._has_stalled and candidate.size > _NEVER_SLOW_BYTES else 0

    def _kept(self, suspects: Traits) -> Traits:
        """Those that are not new. An operand's oddity gets its rule once it stands alone, and is still the same."""
        return frozenset(trait for trait in suspects if trait in self.needed or Trait(trait.tag) in self.needed)

    def _may_be_another_defect(self, found: Deviation, gained: set[str]) -> bool:
        if gained - self._allowed - {PARTIAL_ANSWER.tag}:
            return True
        # A by-product may have taken the place of the cause, unless the target names the same one.
        has_traded = bool(gained & self._allowed and self.needed - found.suspects)
        return has_traded and not _is_refused_alike(found, self.best.deviation)

    def _is_playable(self, candidate: Scenario) -> bool:
        best = self.best.scenario
        if (candidate.given, candidate.tables) != (best.given, best.tables) and not _is_arrangeable(candidate):
            return False
        # Undistorted first, since a body that is padded to megabytes is slow to examine.
        return _undistorted_flaws(candidate) <= self._flaws[-1]

    def _is_promising(self, flaws: list[Counter[str]], exams: list[Examination]) -> bool:
        found = self.best.deviation
        if not sum(flaws, Counter[str]()) <= sum(self._flaws, Counter[str]()) or not flaws[-1] <= self._flaws[-1]:
            return False
        if found.context is None:
            return (
                bool(flaws[-1]) == bool(self._flaws[-1])
                or found.rule.startswith("wire.")
                or exams[-1].operation.has_expressions
            )
        # An invalid request must keep the very same flaw. A similar flaw could show another defect.
        first = exams[-1].flaw or next(iter(exams[-1].failures), None)
        own = found.rule in self._flaws[-1]
        return first is not None and (not own or (first.rule == found.rule and first.traits <= found.suspects))


def _identity(scenario: Scenario) -> int:
    steps = [(step.operation, step.text, step.distortion) for step in scenario.steps]
    return hash((*steps, *scenario.tables.items(), dump(scenario.given)))


def _outline(scenario: Scenario) -> Json:
    return [dict(scenario.tables), dict(scenario.given), [[step.body, step.distortion] for step in scenario.steps]]


def _changes(old: Json, new: Json, path: tuple[Hashable, ...] = ()) -> Iterator[Hashable]:
    """What an edit puts where. That stays the same while other parts of the scenario shrink."""
    if old == new:
        return
    if is_object(old) and is_object(new):
        for name in old | new:
            yield from _changes(old.get(name, ...), new.get(name, ...), (*path, name))
    elif is_array(old) and is_array(new) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, (*path, position, len(old)))
    else:
        yield path, repr(new)


def _expectation(exam: Examination) -> Hashable:
    """Why the request must fail, which of its actions meet an item or change one, and how many items it searches."""
    effects = () if exam.objections else exam.effects
    fates = [(one.before is None, one.before == one.after) for one in effects]
    searched = [len(exam.state[table.name].items) for table in exam.call.searched if table.exists]
    return *(one.rule for one in (*exam.objections, *exam.failures)), *fates, *searched


def _is_refused_alike(one: Deviation, other: Deviation) -> bool:
    return one.symptom is Symptom.REFUSED and "code" in one.actual and one.actual == other.actual


def _flaws(scenario: Scenario, exams: list[Examination] | None = None) -> list[Counter[str]]:
    """The rules that each step breaks, also where a worse flaw hides one. A second flaw would mislead the reader."""
    flaws = [Counter(found.rule for found in _wrong_with(exam)) for exam in exams or scenario.examine()]
    flaws[-1] |= _undistorted_flaws(scenario)
    return flaws


def _wrong_with(exam: Examination) -> list[Objection]:
    failures = (one for one in exam.failures if one.stage != Stage.CONDITION)
    return [*exam.objections, *exam.objections.shadowed, *failures]


def _undistorted_flaws(scenario: Scenario) -> Counter[str]:
    """The flaws of the last step without its distortion, which can hide them. Empty if it has no distortion."""
    last = scenario.steps[-1]
    return _flaws(replace(scenario, steps=(replace(last, distortion=None),)))[0] if last.distortion else Counter()


def _is_arrangeable(scenario: Scenario) -> bool:
    """Whether the target must take every given item."""
    objections = Objections(scenario.api, scenario.dialect.limits)
    for symbol, items in scenario.given.items():
        if not all(is_valid_in(item, scenario.api) for item in items):
            return False
        check_actions(
            [Put(TableRef(symbol, symbol, scenario.tables[symbol]), item) for item in expand(items)], objections
        )
    return not objections


def _recounted(scenario: Scenario, unit: str, old: int, new: int) -> Scenario:
    def recount(text: str) -> str:
        return text.replace(repeat(unit, old), unit * new if new < 8 else repeat(unit, new))

    steps = tuple(replace(step, body=map_strings(step.body, recount)) for step in scenario.steps)
    return replace(scenario, steps=steps, given=map_strings(dict(scenario.given), recount))
