"""Query and Scan. A rule of Query that does not name it holds for Scan too.

The rules on placeholders, conditions and projections hold for their expressions.
"""

from dataclasses import replace

from .manuals import api_reference
from .rule import Evidence, added_in, inferred, refusal, rule
from .sources import DYNAMOXY, aws, dynalite, dynoxide, extenddb, parity, scylla, thread


def _alone(evidence: Evidence) -> Evidence:
    return replace(evidence, source=f"{evidence.source} (the only source)")


_QUERIES, _SCANS, _KEY_TESTS = dynalite("query"), dynalite("scan"), scylla("key_condition_expression")
_QUERY_API, _SCAN_API = api_reference("Query"), api_reference("Scan")
_STARTS = dynoxide("tests/query_start_key_and_key_conditions.rs")
_FAR_END = _alone(extenddb("tests/python/test_query_start_key_range.py"))
_UNPROJECTED = aws("ddbgsi_query_filter_on_a_non_projected_attribute_rejected_while_scan_matches_nothing")
_DELETED_START = aws("scan_exclusive_start_key_naming_a_deleted_item_resumes_without_error")
_TIES = aws("gsi_scan_pagination_over_tied_index_sort_key")

RULES = added_in("0.4.0", [
    # The request
    refusal("query.table", "a read without a table, or with a malformed table name", _QUERIES,
            more="A table's ARN may stand for its name.", variants={"scan": _SCANS, "arn": _QUERY_API}),
    refusal("query.missing-table", "a read of a table that does not exist", scylla("query"),
            more="The code is ResourceNotFoundException.", variants={"scan": parity("tier3/error-messages/scan")}),
    refusal("query.index-name", "an index name that is malformed, or that the table does not have", _QUERIES,
            more="The code is ValidationException.", variants={"scan": _SCANS}),
    refusal("query.enum", "an unknown Select or ReturnConsumedCapacity", _QUERIES, variants={"scan": _SCANS}),
    refusal("query.limit-range", "a Limit below 1", aws("query_limit_zero_rejected"),
            variants={"scan": extenddb("tests/python/test_scan_range_constraints.py")}),
    refusal("query.consistent-gsi", "a consistent read of a global index", parity("tier3/error-messages/indexReads")),
    rule("query.error-order", "behaviour",
         "A constraint, a malformed value or an expression that cannot be read is reported before an absent table, "
         "and whatever needs the schema after it.",
         aws("query_undefined_expression_value_precedes_resource_not_found"), variants={"scan": _SCANS}),

    # Key conditions
    rule("query.key-match", "data",
         "A Query reads exactly the entries of its partition whose sort key meets its test. BETWEEN includes both "
         "bounds, and numbers match by value.",
         _KEY_TESTS, variants={"respelled-key": _QUERY_API}),
    rule("query.key-prefix", "data", "begins_with tests the bytes of a sort key, and a key is its own prefix.",
         _KEY_TESTS),
    rule("query.key-spelling", "behaviour",
         "Either test of a key condition may come first, have its literal on the left or stand in parentheses. "
         "Keywords take any case, and spaces are free.",
         _KEY_TESTS, variants={"sort-test-first": aws("query_key_condition_clause_order_matches_across_operators")}),
    refusal("query.key-required", "a Query without a key condition", scylla("query")),
    refusal("query.key-operator", "OR, NOT, IN, <> or a function other than begins_with in a key condition",
            _KEY_TESTS),
    refusal("query.key-operand", "a key test that is not of one plain name against literals", _QUERIES),
    refusal("query.key-once", "two tests on one key", _KEY_TESTS),
    refusal("query.key-schema", "a key condition without the partition key, or with an attribute that is no key",
            aws("query_key_condition_non_key_missing_partition_begins_with_partition_rejected"),
            variants={"three": aws("query_key_condition_expression_third_predicate_rejected")}),
    refusal("query.key-equality", "a partition key under another test than =", _QUERIES),
    refusal("query.key-type", "a key literal of another type than its key",
            parity("tier3/error-messages/queryKeyConditionOperands")),
    refusal("query.key-empty", "an empty string as the partition key or as a prefix",
            _alone(thread("getmoto/moto", 7062)), variants={"range-key": inferred(thread("getmoto/moto", 7062))}),
    refusal("query.key-size", "a key literal of over 2048 bytes, or over 1024 for a sort key",
            _alone(extenddb("tests/python/test_query_key_size.py"))),

    # Order and indexes
    rule("query.order", "data",
         "A Query's items ascend by sort key: numbers by value, binaries by unsigned bytes, strings by UTF-8 bytes.",
         scylla("query"), variants={"astral-text": aws("string_sort_key_orders_by_utf8_bytes")}),
    rule("query.reverse", "data", "With ScanIndexForward false, a Query reads and pages from the other end.",
         scylla("query")),
    rule("query.tie-stable", "data",
         "Entries with equal index keys keep their order while nothing is written, and a walk meets each once.",
         scylla("gsi"), variants={"scan": _TIES}),
    rule("query.tie-reverse", "behaviour", "Backwards, a Query's ties are exactly reversed.", _QUERIES),
    rule("scan.partition-order", "behaviour",
         "A partition's entries ascend by sort key, and in a table they are adjacent. An unchanged source is "
         "scanned in the same order every time.",
         scylla("scan")),
    rule("scan.complete", "data", "A Scan's pages together read every entry once.", scylla("scan"),
         variants={"index": _TIES}),
    rule("query.index-sparse", "data", "An index has an entry for exactly the items that have all its keys.",
         scylla("lsi")),
    rule("query.index-projection", "data",
         "An index returns the table's keys, its own, and the attributes that it projects.", scylla("lsi")),
    rule("query.eventual", "data",
         "A read of a global index, or without ConsistentRead, may be stale, but comes to show what is stored.",
         _QUERY_API, variants={"scan": _SCAN_API}),

    # Filters, Select and counts
    rule("query.filter", "data", "A filter sees the whole entry, whatever is projected, and keeps the order.",
         scylla("filter_expression")),
    refusal("query.filter-key", "a Query whose filter names a key of the table or index that it reads", _QUERIES),
    rule("scan.filter-key", "behaviour", "A Scan's filter may use any key, and every entry is still read.",
         scylla("filter_expression")),
    rule("query.path-into-key", "behaviour",
         "A filter's path into the key of an index that is not being read leads nowhere, and is no error.",
         _alone(aws("query_scan_filterexpression_nested_path_into_unqueried_index_key"))),
    refusal("query.filter-unprojected", "a Query whose filter names what its index does not project", _UNPROJECTED),
    rule("scan.filter-unprojected", "behaviour",
         "A Scan's filter finds an attribute missing that its index does not project, unless the item is fetched.",
         _UNPROJECTED, variants={"fetch": _alone(DYNAMOXY)}),
    rule("query.select", "behaviour",
         "Select may spell out its default. An entry of which nothing is selected is returned as {}.",
         scylla("query"), variants={"scan": scylla("scan")}),
    rule("query.select-count", "behaviour", "Select COUNT gives the same page without Items.", _QUERIES,
         variants={"scan": _SCANS}),
    refusal("query.select-conflict", "a Select that does not go with the projection, or that needs an index",
            scylla("query"),
            variants={"scan": scylla("scan"),
                      "no-index": aws("select_all_projected_attributes_requires_an_index_rejected")}),
    refusal("query.gsi-unprojected", "a read of what a global index does not project",
            aws("gsi_query_omits_attributes_the_projection_excludes"),
            variants={"select": aws("scan_select_all_attributes_on_partial_projection_index_rejected")}),
    rule("query.lsi-fetch", "data", "What a local index does not project is fetched from the table when asked for.",
         scylla("lsi"), variants={"scan": DYNAMOXY}),
    rule("query.count", "behaviour", "Count and ScannedCount are the entries that this page has kept and has read.",
         _QUERIES, variants={"scan": _SCANS, "segments": _SCAN_API}),

    # Pages
    rule("query.limit", "behaviour", "A page reads at most Limit entries, whether or not its filter keeps them.",
         aws("query_limit_applied_before_filter_expression"), variants={"scan": _SCANS}),
    rule("query.page-size", "behaviour", "A page stops with the entry that takes what it has read past 1 MB.",
         aws("query_pages_at_1mb_before_a_never_matching_filter"),
         variants={"scan": aws("scan_1mb_page_is_the_minimal_byte_prefix_crossing_the_limit")}),
    rule("query.page-full", "behaviour",
         "A Query stops only at Limit or at 1 MB, and includes the entry that crosses that line.",
         aws("query_natural_1mb_page_truncation")),
    rule("query.last-key", "data", "A page has a LastEvaluatedKey while an entry remains to be read.", _QUERIES,
         variants={"scan": _SCANS}),
    rule("query.last-key-shape", "behaviour",
         "LastEvaluatedKey has the table's key and the index's, of the last entry that was read.",
         aws("gsi_query_last_evaluated_key_carries_every_table_and_index_key_attribute"), variants={"scan": _SCANS}),
    rule("query.last-key-end", "behaviour",
         "A Query that runs out of entries short of Limit and of 1 MB has no LastEvaluatedKey.",
         aws("query_never_returns_an_empty_page_with_a_last_evaluated_key")),
    rule("query.last-key-far-end", "behaviour",
         "A Query of a table has no LastEvaluatedKey once it has read the last key that its sort test allows.",
         _FAR_END),
    rule("query.last-key-at-limit", "behaviour",
         "On a table without indexes, a page that reaches Limit on the last item has a LastEvaluatedKey: in a Scan "
         "without segments, and in a forward Query of all of the only partition. Limit 1 without a sort key is open.",
         aws("query_limit_at_partition_count_keeps_lastevaluatedkey_scan_limit_above_count_drops_it"),
         variants={"scan": _SCANS}),
    rule("query.resume", "behaviour", "Every LastEvaluatedKey is taken back as a start key, and a walk ends.",
         _QUERY_API, variants={"scan": _SCAN_API}),

    # Start keys
    rule("query.start", "data", "Reading begins strictly after the start key, which a client may write itself.",
         scylla("query"), variants={"scan": _SCANS}),
    rule("query.start-absent", "data", "No item need have the start key.",
         aws("query_exclusive_start_key_never_written_item_returns_empty_page_and_missing_sort_key_rejected"),
         variants={"scan": _DELETED_START}),
    refusal("query.start-shape", "a start key with an attribute that is missing, extra or of the wrong type", _STARTS,
            variants={"scan": _SCANS}),
    refusal("query.start-value", "a start key with a malformed or empty value", _STARTS,
            variants={"scan": extenddb("tests/python/test_scan_request_validation.py"),
                      "empty": aws("query_scan_exclusive_start_key_empty_value_rejected")}),
    refusal("query.start-partition", "a Query's start key in another partition, or on a table without a sort key",
            _STARTS),
    refusal("query.start-range", "a start key that fails the sort test", _STARTS),
    refusal("query.start-far-end", "a start key on a table beyond which no key can meet the sort test", _FAR_END),
    rule("query.between-pages", "data",
         "Each page reads the source as it is then, so an entry that stays put throughout a walk is met once.",
         inferred(_DELETED_START)),

    # Parallel Scan
    refusal("scan.segment-pair", "Segment without TotalSegments, or the reverse", parity("tier3/error-messages/scan")),
    refusal("scan.segment-range", "TotalSegments outside 1 to 1,000,000, or a Segment outside it",
            extenddb("tests/python/test_scan_range_constraints.py"), variants={"beyond-total": _SCANS}),
    rule("scan.segments", "data", "Each entry lies in exactly one segment.",
         aws("parallel_scan_segments_partition_the_table_exactly_once"), variants={"index": _SCAN_API}),
    rule("scan.segment-partition", "behaviour", "A table's partition is never split between segments.",
         _alone(aws("parallel_scan_segment_co_locates_every_sort_key_under_one_partition_key"))),
    refusal("scan.segment-start", "a start key that belongs to another segment",
            aws("scan_exclusive_start_key_from_another_segment_rejected")),

    # Capacity
    rule("query.capacity-shape", "metadata",
         "Capacity is one object, and only if asked for. Under INDEXES the index that is read bears the cost, and "
         "the table only that of fetches.",
         _QUERIES, variants={"scan": scylla("returnconsumedcapacity")}),
    rule("query.capacity", "metadata",
         "A Query's page costs a unit for each 4 KB of all that it reads, and half of that without ConsistentRead.",
         _QUERIES),
    rule("query.capacity-empty", "metadata", "A Query that reads nothing costs as much as one that reads a byte.",
         _QUERY_API),
    rule("query.capacity-fetch", "metadata", "Each item that a Query fetches for a local index is priced by itself.",
         aws("lsi_select_all_attributes_query_bills_base_table_per_item_across_multiple_items")),
    rule("scan.capacity", "metadata", "A Scan's page costs at least what a Query of the same entries would.", _SCANS),
])  # fmt: skip
