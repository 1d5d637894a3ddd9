"""A malformed ARN must be wrong in its table part alone."""

from dynacheck.strategies import sweep
from dynacheck.strategies.build import scenario
from dynacheck.strategies.names import Names
from dynacheck.strategies.operations.batches import put, write_to
from dynacheck.strategies.tables import HASH, key

OWN = "arn:aws-cn:dynamodb:cn-north-1:123456789012:table/"
NAMES = Names("run", {"@a": "run-0001"}, {"@a": f"{OWN}run-0001"})


def test_a_malformed_arn_is_of_the_targets_own_account():
    assert NAMES["arn:@spaced"] == f"{OWN}run-spaced name"


def test_it_reads_the_same_for_every_account():
    assert NAMES.unbind(f"No table {OWN}run-spaced name.") == "No table arn:@spaced."


def test_a_case_without_tables_still_has_one():
    assert Names("run", {})["arn:@spaced"] == "arn:aws:dynamodb:us-east-1:000000000000:table/run-spaced name"


def test_the_sweep_has_a_table_to_take_the_account_from():
    needy = [one for scenarios in sweep().values() for one in scenarios if "arn:@spaced" in one.symbols]
    assert needy and all(one.tables for one in needy)


def test_the_last_table_is_not_spare():
    def spare(*labels):
        return scenario(write_to({label: [put(key(HASH))] for label in labels}), on=(HASH, HASH)).spare_tables

    assert spare("@spaced") == ["@a", "@b"]
    assert spare("arn:@spaced") == ["@b"]
    assert spare("arn:@spaced", "arn:@b") == ["@a"]


def test_long_tokens_that_start_alike_still_do_when_they_are_bound():
    first, second = (Names("run", {}, nonce="n").token("t" * 32 + end) for end in "12")
    assert (first[:32], first[32:], second[32:]) == (second[:32], "1", "2")
    assert first != Names("run", {}, nonce="m").token("t" * 32 + "1")
