"""Reducing a sighting to a case from which nothing can be removed, within a budget.

The model screens every candidate first, so that the target is asked only about those that could show the same thing.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...reference.documents import walk
from ...reference.judge.symptoms import REFUSED
from ...reference.model.batch import Batch, Traits
from ...reference.model.keys import check_index_keys, check_key
from ...strategies import Scenario
from ...strategies.palette import speakable
from ...strategies.recipes import RECIPE, condense, expand, map_strings, repeat
from ..runner import Sighting
from .edits import data_of, edits, with_data

BUDGET = 400
_MAX_EDITED_BYTES = 4_000_000  # a larger scenario is one of the sweep's, and is that large for a reason
# Removing something can add these traits. Gaining any other would be a slide towards another defect.
_BY_PRODUCTS = frozenset(["absent-item", "nothing-selected", "dead-end", "absent-index-key", "eventual"])
_BYTES_PER_UNIT = 150_000  # a trial costs one unit, and one more for each of these that it sends

Trial = Callable[[Scenario], Sighting | None]


@dataclass
class Reducer:
    """`trial` plays a candidate, and returns its sighting if that has the rule and symptom of the first."""

    best: Sighting
    trial: Trial
    budget: int = BUDGET
    minimal: bool = True  # every edit was tried
    _tried: set[int] = field(default_factory=set[int])
    _allowed: frozenset[str] = frozenset()
    _deferred: set[int] = field(default_factory=set[int])  # candidates that fail, but with a by-product

    def __post_init__(self) -> None:
        self.needed: Traits = self.best.deviation.suspects  # what every failing candidate has had
        self._faults = _faults(self.best.scenario)

    def run(self) -> None:
        if self.best.scenario.mode != "sequence":
            return
        # First without by-products, while traits can still be lost for no other reason than that they are not needed.
        self._reduce()
        if self._deferred:
            self._allowed, self._tried = _BY_PRODUCTS, self._tried - self._deferred
            self._reduce()

    def _reduce(self) -> None:
        self._fold()
        self.minimal = self.best.scenario.size < _MAX_EDITED_BYTES
        while self.minimal:
            edited, shortened = self._apply_edits(), self._shorten_recipes()
            if not (edited or shortened):
                return

    def _fold(self) -> None:
        """Replace the earlier steps by the items that they left."""
        scenario, before, names = self.best.scenario, self.best.before, self.best.names
        if before and not self._accepts(replace(scenario, steps=scenario.steps[-1:], given={})):
            stored = {symbol: condense(list(before[names.tables[symbol]].items.values())) for symbol in scenario.tables}
            # Condensed alike, so that an edit finds a key in both.
            last = replace(scenario.steps[-1], body=condense(scenario.steps[-1].body))
            self._accepts(replace(scenario, steps=(last,), given={s: items for s, items in stored.items() if items}))

    def _apply_edits(self) -> bool:
        improved, position, pending = False, 0, list(edits(self.best.scenario))
        while position < len(pending) and self.budget > 0:
            if self._accepts(pending[position]()):
                improved, pending = True, list(edits(self.best.scenario))
            else:
                position += 1
        self.minimal &= position >= len(pending)
        return improved

    def _shorten_recipes(self) -> bool:
        """Bisect each count, after a look at whether it is already the least."""
        improved = False
        texts = (
            text
            for path, node in walk(data_of(self.best.scenario))
            for text in (*path[-1:], node)
            if isinstance(text, str)
        )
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

    def _accepts(self, candidate: Scenario) -> bool:
        identity = hash(repr(candidate))
        if identity in self._tried or candidate == self.best.scenario:
            return False
        self._tried.add(identity)
        if not self._is_promising(candidate):
            return False
        cost = 1 + candidate.size // _BYTES_PER_UNIT
        if cost > self.budget:
            self.minimal = False
            return False
        self.budget -= cost
        sighting = self.trial(candidate)
        if not sighting:
            return False
        found, before = sighting.deviation, self.best.deviation
        gained = {trait.tag for trait in found.suspects - self.needed}
        # To trade a trait for a by-product may be to find another defect, but not if it gets the same code and words.
        same_refusal = found.symptom.endswith(REFUSED) and "code" in found.actual and found.actual == before.actual
        traded = gained & self._allowed and self.needed - found.suspects and not same_refusal
        if gained - self._allowed - {"partial-answer"} or traded:
            if gained <= _BY_PRODUCTS:
                self._deferred.add(identity)
            return False
        self.best, self.needed = sighting, self.needed & found.suspects
        self._faults = _faults(sighting.scenario)
        return True

    def _is_promising(self, candidate: Scenario) -> bool:
        # Undistorted first, since a body that is padded to megabytes is slow to examine.
        if not _is_arrangeable(candidate) or not _faults_beneath(candidate) <= self._faults[-1]:
            return False
        batches, found = candidate.examine(), self.best.deviation
        faults = _faults(candidate, batches)
        if not set[str]().union(*faults) <= set[str]().union(*self._faults) or not faults[-1] <= self._faults[-1]:
            return False
        if found.context is None:
            return bool(faults[-1]) == bool(self._faults[-1]) or found.rule.startswith("wire.")
        # Of an invalid request, the very same fault must remain, and not one of its siblings.
        first = next((objection for objection in batches[-1].objections if objection.certain), None)
        own = found.rule in self._faults[-1]
        return first is not None and (not own or (first.rule == found.rule and first.traits <= found.suspects))


def _faults(scenario: Scenario, batches: list[Batch] | None = None) -> list[set[str]]:
    """Of each step, also those that a worse fault hides: a case with a second fault would mislead its reader."""
    faults = [{found.rule for found in batch.objections + batch.shadowed} for batch in batches or scenario.examine()]
    faults[-1] |= _faults_beneath(scenario)
    return faults


def _faults_beneath(scenario: Scenario) -> set[str]:
    """Those of the last step's body, if a distortion can hide them."""
    last = scenario.steps[-1]
    return _faults(replace(scenario, steps=(replace(last, distortion=None),)))[0] if last.distortion else set()


def _is_arrangeable(scenario: Scenario) -> bool:
    """Whether PutItem must take every given item."""
    for symbol, items in scenario.given.items():
        table = scenario.tables[symbol]
        if not all(speakable(item, scenario.api) for item in items):
            return False
        if any([*check_key(item, table, "put"), *check_index_keys(item, table)] for item in expand(items)):
            return False
    return True


def _recounted(scenario: Scenario, unit: str, old: int, new: int) -> Scenario:
    shorter = unit * new if new < 8 else repeat(unit, new)
    return with_data(scenario, map_strings(data_of(scenario), lambda text: text.replace(repeat(unit, old), shorter)))
