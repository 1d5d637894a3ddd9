"""What happens to a table before a scenario fits any table, and the scenario then looks for what it left."""

from dataclasses import replace
from itertools import product

import pytest

from dynacheck.conformance.engine import Run
from dynacheck.conformance.settings import Settings
from dynacheck.conformance.target import Target
from dynacheck.reference.server import Service
from dynacheck.reference.tables import Attribute, Index, Table
from dynacheck.strategies import sample, scenarios
from dynacheck.strategies.explore.kinds import KINDS
from dynacheck.strategies.history import former_items, passing_item, predecessor_of
from dynacheck.strategies.tables import GLOBAL, RANGE
from support import fault

V, W, FORMER = Attribute("v", "N"), Attribute("w", "B"), Attribute("former", "S")
CLASHING = [Table((V,)), Table((V, W)), Table((FORMER,)), Table((W,), (Index("gsi", (V,), late=True),))]


@pytest.mark.parametrize(("table", "predecessor"), list(product(CLASHING, ["same", "reindexed", "other"])))
def test_a_history_fits_keys_of_any_name(table, predecessor):
    former = predecessor_of(replace(table, predecessor=predecessor))
    for own, item in [(table, passing_item(table)), *((former, item) for item in former_items(former))]:
        assert len(set(dict(own.key))) == len(own.key_of(item))
        assert all(own.entry(index, item) for index in own.indexes)


def test_reads_that_ignore_the_sort_key_after_an_index_is_added_are_seen():
    table = replace(RANGE, indexes=(replace(GLOBAL.indexes[0], late=True),))
    drawn = scenarios(tables=[table], families=["single"], only_these_tables=True, features=KINDS["history"].features)
    settings = Settings(url="reference", settle=0.05)
    with Run(Target(settings, Service(fault=fault("gets-by-partition-after-indexing")))) as run:
        seen = [{one.deviation.rule for one in run.play(scenario).sightings} for scenario in sample(drawn, 4, seed=0)]
    assert sum("get.items" in rules for rules in seen) >= 2
