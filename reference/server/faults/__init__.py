"""Planted faults: wrong behaviours that the suite must catch. Every rule has at least one."""

from ...rules import RULES
from . import answers, appsync, order, reads, subtle, wire, writes
from .checks import OVERSTRICT, UNDERWEIGHED, Fussy, Lenient, Underweighs
from .fault import Fault

__all__ = ["FAULTS", "Fault"]


def _catalogue() -> dict[str, Fault]:
    written = [
        kind()
        for area in (writes, reads, order, answers, wire, appsync, subtle)
        for kind in vars(area).values()
        if Fault.is_concrete(kind)
    ]
    faults = [*written, *wire.VARIANTS, *map(Fussy, OVERSTRICT), *map(Underweighs, UNDERWEIGHED)]
    # Whatever has no fault of its own is a check, and its fault is to be left out.
    covered = {fault.rule for fault in faults if not fault.wording} - {
        "number.precision"
    }  # rounding is its other fault
    faults += [Lenient(rule) for rule in RULES if rule not in covered]
    return {fault.name: fault for fault in sorted(faults, key=lambda fault: list(RULES).index(fault.rule))}


FAULTS = _catalogue()
