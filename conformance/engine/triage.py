"""Thousands of sightings, a few hundred defects.

No sighting is dropped: each is explained by a defect, or is investigated, which makes it one or shows that it passes.
A steady defect explains whatever its signature does. An intermittent one explains only what is not steady.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter

from ...reference.lists import by_key
from ...reference.model.traits import LAGGING
from ...reports.signature import Signature
from ..runner import Sighting
from .discovery import Discovery

# Sightings kept for each signature. The plainest may be only the aftermath of an earlier scenario, while a longer
# one also holds the cause.
_MAX_CANDIDATES = 4


class Triage:
    def __init__(self) -> None:
        self.discoveries: list[Discovery] = []  # several may have one id
        self._by_operation: dict[str, list[Discovery]] = {}  # under "", those that can explain any
        self._applied = 0  # how many of the defects have been held against what is waiting
        self.waiting: dict[Signature, list[Sighting]] = {}
        self._unsteady: set[Signature] = set()  # investigated, and found to belong to an intermittent defect

    def explanation(self, signature: Signature) -> Discovery | None:
        """A defect that explains the signature. A steady one is preferred to an intermittent one."""
        candidates = (one for name in (signature.operation, "") for one in self._by_operation.get(name, ()))
        explaining = (discovery for discovery in candidates if discovery.signature.explains(signature))
        return min(explaining, key=lambda discovery: discovery.intermittent, default=None)

    def add(self, discovery: Discovery) -> None:
        self.discoveries.append(discovery)
        self._by_operation.setdefault(discovery.signature.operation, []).append(discovery)

    def observe(self, sighting: Sighting) -> None:
        signature = sighting.signature
        if not self._is_settled(signature):
            candidates = [*self.waiting.get(signature, ()), sighting]
            self.waiting[signature] = _most_promising(candidates)

    def settle(self, investigate: Callable[[list[Sighting]], Iterable[Discovery | None]]) -> None:
        """In rounds, each with the plainest unexplained sighting of every kind, so that timing decides nothing.

        Valid requests go first, since their defects can explain how invalid ones were treated.
        """
        while plainest := self._plainest_of_each_kind():
            chosen = [sighting for sighting in plainest if sighting.signature.context is None] or plainest
            for sighting, discovery in zip(chosen, investigate(chosen), strict=True):
                signature = sighting.signature
                others = self.waiting.pop(signature)[1:]
                may_be_aftermath = not discovery.recurs if discovery else signature.has(LAGGING)
                if may_be_aftermath and others:
                    self.waiting[signature] = others
                    continue
                if discovery:
                    self.add(discovery)
                if self.explanation(signature):
                    self._unsteady.add(signature)

    def _is_settled(self, signature: Signature) -> bool:
        discovery = self.explanation(signature)
        return discovery is not None and (not discovery.intermittent or signature in self._unsteady)

    def _plainest_of_each_kind(self) -> list[Sighting]:
        new, self._applied = self.discoveries[self._applied :], len(self.discoveries)
        steady = [discovery.signature for discovery in new if not discovery.intermittent]
        self.waiting = {
            found: sightings
            for found, sightings in self.waiting.items()
            if not any(one.explains(found) for one in steady)
        }
        firsts = (sightings[0] for sightings in self.waiting.values())
        kinds = by_key(firsts, attrgetter("signature.rule", "signature.symptom", "signature.operation"))
        return [min(kinds[kind], key=_plainness) for kind in sorted(kinds)]


def _most_promising(candidates: list[Sighting]) -> list[Sighting]:
    """The plainest few, and the longest, which is the likeliest to hold its own cause."""
    ranked = sorted(candidates, key=_plainness)
    longest = max(ranked[_MAX_CANDIDATES - 1 :], key=lambda one: len(one.scenario.steps), default=None)
    return ranked[: _MAX_CANDIDATES - 1] + ([longest] if longest else [])


def _plainness(sighting: Sighting) -> tuple[int, ...]:
    signature = sighting.signature
    return len(signature.traits), len(sighting.scenario.tables), len(signature.context or ()), sighting.scenario.size
