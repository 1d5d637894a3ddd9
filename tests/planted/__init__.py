"""Planted faults, by subject: wrong behaviours that the suite must catch. Every rule has at least one.

Those with an `unseen_set` were written by models that had not seen the strategies, as a blind test of them.
The sets are numbered in the order in which they were written.
"""

from dynacheck.reference.rules import RULES
from dynacheck.reference.server.faults import examples, written_in
from dynacheck.reference.server.faults.examples import Lenient

from . import (
    answers,
    appsync,
    capacity,
    conditions,
    indexes,
    limits,
    order,
    projections,
    races,
    reads,
    searches,
    spellings,
    statements,
    tables,
    tokens,
    transactions,
    unprocessed,
    updates,
    values,
    wire,
    writes,
)
from .checks import OVERSTRICT, UNDERWEIGHED, Fussy, Underweighs
from .operators import MUTANTS
from .variants import SINGLY, UNDER_OTHER_RULES

_SUBJECTS = (
    answers, appsync, capacity, conditions, indexes, limits, order, projections, races, reads,
    searches, statements, tables, tokens, transactions, unprocessed, updates, values, wire, writes,
)  # fmt: skip


def _catalogue():
    faults = [fault for module in (examples, *_SUBJECTS) for fault in written_in(module)]
    faults += [*wire.VARIANTS, *MUTANTS, *UNDER_OTHER_RULES, *map(Fussy, OVERSTRICT), *map(Underweighs, UNDERWEIGHED)]
    # Whatever has no fault of its own is a check, and its fault is to be left out.
    covered = {fault.rule for fault in faults if fault.is_aimed and not fault.wording}
    faults += [Lenient(rule) for rule in RULES if rule not in covered and not rule.startswith("client.")]
    faults += [*SINGLY, *spellings.VARIANTS]
    assert len({fault.name for fault in faults}) == len(faults), "two faults have one name"
    return {fault.name: fault for fault in sorted(faults, key=lambda fault: (fault.rule, fault.name))}


FAULTS = _catalogue()
