"""Thousands of sightings, a few dozen defects. Only a sighting that no known defect explains is investigated."""

from collections.abc import Callable, Iterable

from ...reports.case import Signature
from ..runner import Sighting
from .defects import Defect

# Of one rule and symptom. They are the plainest, so the others are almost surely explained by one of them.
_MAX_WAITING = 60
# Of one signature. The plainest may be only the aftermath of an earlier scenario, which another shows with its cause.
_MAX_CANDIDATES = 4


class Triage:
    def __init__(self) -> None:
        self.defects: dict[str, Defect] = {}
        self.observed = 0
        self._signatures: list[tuple[Signature, str]] = []
        self._waiting: dict[tuple[str, str], dict[Signature, list[Sighting]]] = {}

    def explanation(self, signature: Signature) -> str | None:
        """The id of a defect that accounts for it."""
        return next((id for known, id in self._signatures if known.explains(signature)), None)

    def add(self, defect: Defect) -> None:
        self._signatures.append((defect.signature, defect.id))
        self.defects.setdefault(defect.id, defect)

    def observe(self, sighting: Sighting) -> None:
        self.observed += 1
        signature = sighting.signature
        if self.explanation(signature):
            return
        group = self._waiting.setdefault((signature.rule, signature.symptom), {})
        group[signature] = sorted([*group.get(signature, ()), sighting], key=_plainness)[:_MAX_CANDIDATES]
        if len(group) > _MAX_WAITING:
            del group[max(group, key=lambda waiting: _plainness(group[waiting][0]))]

    def settle(self, investigate: Callable[[list[Sighting]], Iterable[Defect | None]]) -> None:
        """In rounds, each with the plainest unexplained sighting of every kind, so that timing decides nothing.

        Valid requests go first, since their defects can explain how invalid ones were treated.
        """
        while self._prune():
            groups = [group.values() for _, group in sorted(self._waiting.items())]
            plainest = [min((candidates[0] for candidates in group), key=_plainness) for group in groups]
            chosen = [sighting for sighting in plainest if sighting.signature.context is None] or plainest
            for signature, defect in zip([one.signature for one in chosen], investigate(chosen), strict=True):
                group = self._waiting[signature.rule, signature.symptom]
                others = group.pop(signature)[1:]
                if defect and not defect.recurs and others:
                    group[signature] = others
                elif defect:
                    self.add(defect)

    def _prune(self) -> bool:
        groups = {
            kind: {s: found for s, found in group.items() if not self.explanation(s)}
            for kind, group in self._waiting.items()
        }
        self._waiting = {kind: group for kind, group in groups.items() if group}
        return bool(self._waiting)


def _plainness(sighting: Sighting) -> tuple[int, ...]:
    signature = sighting.signature
    return len(signature.traits), len(sighting.scenario.tables), len(signature.context or ()), sighting.scenario.size
