"""Consumed capacity and item collection metrics."""

from .manuals import GET_2011, WRITE_2011, WRITE_API, guide
from .rule import elsewhere, refusal, rule
from .sources import ORDERING, aws, dynalite, dynoxide, parity, scylla

RULES = [
    rule("capacity.shape", "metadata",
         "A write reports capacity when asked (always in API 2011-12-05), one entry a table, with the table's and "
         "the indexes' shares only under INDEXES.",
         dynalite("batchWriteItem"), WRITE_2011),
    rule("capacity.put", "metadata",
         "A put costs one unit for each started 1024 bytes. Each item is rounded by itself.",
         dynalite("batchWriteItem"), WRITE_2011),
    rule("capacity.replace", "metadata",
         "A put over a stored item costs what the larger of the two costs.",
         elsewhere(scylla("returnconsumedcapacity")), guide("CapacityUnitCalculations")),
    rule("capacity.delete", "metadata",
         "A delete costs what the stored item weighs, or one unit if there is none.",
         aws("batch_write_item_capacity_per_table_entries_include_delete_requests"), WRITE_2011),
    rule("capacity.index", "metadata",
         "An index entry that appears or disappears costs its projected size, and counts towards the total.",
         elsewhere(parity("tier1/putItem/indexConsumedCapacity"))),
    rule("capacity.index-change", "metadata",
         "An index entry costs nothing if unchanged, the larger image if its content changes, and both images if "
         "its key changes.",
         elsewhere(dynoxide("tests/index_consumed_capacity.rs"))),
    rule("metrics.size", "metadata",
         "With SIZE, a table with a local index reports one item collection for each hash key written.",
         WRITE_API),
    rule("metrics.none", "metadata",
         "Without SIZE, ItemCollectionMetrics is absent.",
         WRITE_API),
    rule("get.capacity", "metadata",
         "A key costs one unit for each started 4096 bytes (or 1024 in API 2011-12-05), and half that without "
         "ConsistentRead.",
         aws("batch_get_item_rounds_each_item_to_4kb_before_summing"), GET_2011),
    rule("get.capacity-missing", "metadata",
         "A key without an item costs the minimum for its kind of read.",
         aws("batch_get_item_consumed_capacity_itemizes_per_table_and_charges_absent_keys"), GET_2011),
    rule("get.capacity-projection", "metadata",
         "The whole stored item is charged, whatever is selected.",
         elsewhere(scylla("returnconsumedcapacity"))),
    rule("get.capacity-unprocessed", "metadata",
         "Returned items are charged in full, and unprocessed keys are not charged for their items.",
         aws("batch_get_item_partial_response_capacity_bounded_by_returned_items")),
    rule("get.capacity-shape", "metadata",
         "A read reports capacity when asked (always in API 2011-12-05), one entry a table, with the table's share "
         "only under INDEXES and never an index.",
         aws("batch_get_item_consumed_capacity_itemizes_per_table_and_charges_absent_keys"), GET_2011),
    refusal("get.capacity-enum", "an unknown ReturnConsumedCapacity", ORDERING,
            requirement="An unknown ReturnConsumedCapacity in a read is refused."),
]  # fmt: skip
