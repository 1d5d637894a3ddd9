"""Planted faults: wrong behaviours that the suite must catch. Every rule has at least one."""

from types import ModuleType

from ...rules import RULES
from . import answers, appsync, operators, order, races, reads, singles, spellings, tables, transactions, wire, writes
from .checks import OVERSTRICT, UNDERWEIGHED, Fussy, Lenient, Underweighs
from .fault import Fault
from .unseen import buffered, cached, combined, crossed, latest, shortcuts, subtle, weighed

__all__ = ["FAULTS", "Fault"]


def _written_in(*modules: ModuleType) -> list[Fault]:
    return [kind() for module in modules for kind in vars(module).values() if Fault.is_concrete(kind)]


def _catalogue() -> dict[str, Fault]:
    faults = [*_written_in(writes, reads, order, answers, wire, appsync, singles), *wire.VARIANTS]
    faults += [*_written_in(operators, transactions, races, tables), *operators.VARIANTS, *transactions.VARIANTS]
    faults += [*map(Fussy, OVERSTRICT), *map(Underweighs, UNDERWEIGHED)]
    # Whatever has no fault of its own is a check, and its fault is to be left out.
    covered = {fault.rule for fault in faults if fault.swept and not fault.wording}
    faults += [Lenient(rule) for rule in RULES if rule not in covered]
    faults += _written_in(subtle, combined, crossed, cached, shortcuts, buffered, weighed, latest)
    faults += [*singles.VARIANTS, *spellings.VARIANTS]
    return {fault.name: fault for fault in sorted(faults, key=lambda fault: list(RULES).index(fault.rule))}


FAULTS = _catalogue()
