"""TransactWriteItems and TransactGetItems, and what AWS promises to concurrent clients."""

from dataclasses import replace

from .manuals import api_reference, guide
from .rule import Evidence, added_in, elsewhere, inferred, refusal, rule
from .sources import DYNAMOXY, aws, dynoxide, parity, record, scylla, thread
from .subjects import READING, WRITING

WRITING_TOGETHER = replace(
    WRITING,
    effect="transact.commit",
    table_name="transact.table-name",
    missing_table="transact.missing-table",
    bad_arn="transact.bad-arn",
    arn="transact.table-arn",
    enum="transact.enum",
    capacity="transact.capacity",
    distinct_keys="transact.distinct",
    idle_placeholders="transact.idle-placeholders",
    refusals=(
        ("item.value-depth", "transact.depth-value"),
        ("value.depth", "transact.depth"),
        ("value.deep-empty", "value.deep-empty"),
        ("size.item-limit", "transact.put-size"),
        ("size.lsi", "transact.put-size-lsi"),
        ("item.return-enum", "transact.enum"),
        ("item.placeholder-value", "transact.value"),
        ("value.* number.*", "transact.value"),
        ("item.placeholder-*", "transact.placeholders"),
        ("write.key-empty", "transact.key-empty"),
        ("write.key-schema write.key-extra", "transact.key-schema"),
        ("write.key-size", "transact.key-size"),
        ("update.key", "transact.key-update"),
        ("write.index-key-type update.index-key-literal", "transact.index-key-type"),
        ("write.index-key-empty update.index-key-empty", "transact.index-key-empty"),
        ("write.index-key-size", "transact.index-key-other"),
        ("update.item-size", "transact.update-size"),
        ("update.request-size", "transact.update-size-edge"),
        ("update.missing-operand* update.stored-type update.parent update.overflow update.depth",
          "transact.update-fault"),
        ("item.expression-empty* item.expression-size item.reserved-word item.path-depth item.path-index "
         "condition.syntax condition.case condition.parentheses condition.function-* condition.oper* "
         "condition.needs-path "
         "condition.type-name condition.distinct condition.between-bounds condition.in-count update.syntax update.case "
         "update.clause-once update.parentheses update.function-name update.needs-path update.nesting "
         "update.operand-type update.add-operand update.overlap update.conflict", "transact.expression"),
    ),
    outcomes=(
        ("write.effect", "transact.commit"),
        ("write.all-or-nothing write.none-processed", "transact.atomic"),
        ("write.delete-missing", "transact.absent-item"),
        ("write.distinct-keys", "transact.distinct"),
        ("write.table-arn", "transact.table-arn"),
        ("write.index-contents", "transact.indexes"),
        ("item.failed condition.absent-item", "transact.condition"),
        ("item.failed-item", "transact.old-item"),
        ("item.error-order", "transact.order-request-first"),
        ("update.upsert", "transact.upsert"),
        ("size.item-limit", "transact.put-size"),
        ("update.item-size", "transact.update-size"),
        ("capacity.index*", "transact.capacity-index"),
        ("capacity.*", "transact.capacity"),
        ("metrics.*", "transact.metrics"),
    ),
)  # fmt: skip
READING_TOGETHER = replace(
    READING,
    effect="transact-get.order",
    table_name="transact-get.table",
    missing_table="transact-get.missing-table",
    bad_arn="transact.bad-arn",
    arn="transact-get.table",
    enum="transact-get.table",
    capacity="transact-get.capacity",
    refusals=(
        ("get.key-schema get.key-size", "transact-get.key"),
        ("get.key-empty-value get.projection-into-key", "transact-get.key-open"),
        ("get.key-value", "transact-get.value"),
        ("get.names-without-expression", "transact.idle-placeholders"),
        ("get.projection-spacing", "get.projection-spacing"),
        ("get.projection-* get.name* get.empty-attribute-name", "transact-get.expression"),
    ),
    outcomes=(
        ("get.items get.consistent-read", "transact-get.order"),
        ("get.missing-item", "transact-get.absent"),
        ("get.arn", "transact-get.table"),
        ("get.projection-no-match", "transact-get.projection-no-match"),
        ("get.projection* get.names-*", "transact-get.projection"),
        ("get.capacity*", "transact-get.capacity"),
        ("get.response-size transact.payload-not-stored", "transact-get.size"),
        ("item.failed", "transact-get.order"),
    ),
)


def _write(check: str) -> Evidence:
    return aws(f"transact_write_items_{check}")


def _get(check: str) -> Evidence:
    return aws(f"transact_get_items_{check}")


_WRITE_ERRORS = parity("tier3/error-messages/transactWriteItems")
_GET_ERRORS = parity("tier3/error-messages/transactGetItems")
_ORDER = parity("tier3/validation-ordering/transactions")
_ROWS = dynoxide("tests/batch_transaction_validation.rs")
_CAPACITY = dynoxide("tests/transactional_index_consumed_capacity.rs")
_LAYERS = record("paritysuite/dynamodb-conformance", "captures/2026-11-14-transaction-value-layers.json")
_SCYLLA, _GUIDE, _API = scylla("transact"), guide("transaction-apis"), api_reference("TransactWriteItems")
_CANCELS = "It cancels the transaction, with the reason ValidationError."
_CANCELLATION = aws("transact_write_cancellation_omits_capacity_and_collection_metrics")
_PARSE_ERRORS = aws("transact_write_expression_parse_errors_rejected_top_level")
_STORED_TYPE = aws("transact_update_operand_type_mismatch_with_stored_value_cancels_rejected")
_EXTRA_KEY = elsewhere(aws("batch_request_shape_defects_rejected"))
_ERROR_CLASSES = _get("top_level_vs_cancellation_error_class")

RULES = added_in("0.3.0", [
    refusal("transact.count", "a transaction of no action or of over 100", _WRITE_ERRORS),
    refusal("transact.one-action", "an element with no action or with several", _WRITE_ERRORS,
            variants={"several": _ROWS}),
    refusal("transact.required", "an action without its table, its item, its key or its expression", _ROWS),
    refusal("transact.enum", "an unknown choice of what to return", _ORDER),
    refusal("transact.table-name", "a malformed table name", _write("invalid_table_name_names_member_path")),
    refusal("transact.table-arn", "the ARN of a table in another region",
            aws("transact_get_and_write_items_table_arn_naming_another_region_rejected"),
            more="Its own ARN will do for a name."),
    refusal("transact.missing-table", "a table that does not exist", _write("missing_table_is_resource_not_found"),
            more="The error is ResourceNotFoundException, and never a reason."),
    refusal("transact.payload", "puts of over 4 MB in all", aws("transact_write_aggregate_size_over_4mb_rejected")),
    rule("transact.payload-not-stored", "behaviour", "Stored items do not count towards the 4 MB.", _SCYLLA),
    refusal("transact.duplicate", "two actions on one item", _SCYLLA),
    rule("transact.distinct", "data",
         "Keys that share one part, and equal keys in two tables, are different items.", _GUIDE),
    refusal("transact.value", "a malformed number, set or name", inferred(_LAYERS),
            variants={"number-syntax number-range set-duplicate value-set-duplicate": _LAYERS,
                      "nested": inferred(_LAYERS)}),
    refusal("transact.depth", "an item of over 32 levels",
            _write("nesting_violation_is_top_level_validation_not_cancellation")),
    refusal("transact.put-size", "a put of over 409,600 bytes", _write("put_over_item_size_limit")),
    refusal("transact.expression", "an expression that is wrong whatever is stored", inferred(_PARSE_ERRORS),
            more="The whole call fails, and is not cancelled.",
            variants={"reserved-word update-syntax condition-parentheses": _PARSE_ERRORS,
                      "condition-syntax": _SCYLLA,
                      "expression-size": _write("expression_size_limit_applies_per_action")}),
    refusal("transact.placeholders", "a placeholder that its action does not define or does not use",
            inferred(_SCYLLA), variants={"placeholder-undefined placeholder-unused": _SCYLLA}),
    refusal("transact.key-empty", "an empty key value", _WRITE_ERRORS,
            more="The whole call fails, and is not cancelled."),
    refusal("transact.key-schema", "a key that does not fit its table", _EXTRA_KEY, more=_CANCELS,
            variants={"wrong-type": _WRITE_ERRORS, "missing": thread("floci-io/floci", 3674)}),
    refusal("transact.key-size", "a key value that is too long",
            aws("transact_oversized_hash_key_cancels_with_validation_error"), more=_CANCELS,
            variants={"range-key": elsewhere(dynoxide("tests/partiql_key_sizes.rs"))}),
    rule("transact.key-fault-alone", "behaviour",
         "Only the first action whose key does not fit has a reason. All others have None.", _SCYLLA),
    refusal("transact.key-update", "an update of a key attribute", _write("update_key_and_empty_index_key_rejections"),
            more=_CANCELS),
    refusal("transact.index-key-type", "an index key of the wrong type",
            _write("index_key_type_mismatch_cancels_not_validates"), more=_CANCELS),
    refusal("transact.index-key-empty", "an empty index key", _write("empty_index_key_validates_not_cancels"),
            more="The whole call fails, and is not cancelled."),
    rule("transact.commit", "data",
         "A success means that every action was applied. Its body has only what was asked for.",
         _write("delete_of_absent_item_is_a_no_op_that_still_commits")),
    rule("transact.atomic", "data",
         "After a refusal or a cancellation no table has changed. After a server error it is all or nothing.",
         aws("transact_write_multi_table_atomicity")),
    rule("transact.condition", "data",
         "A false condition cancels the transaction. It sees its item as it was before, and an absent item has no "
         "attributes.",
         aws("transact_update_bare_guard_shapes_on_absent_key_cancel"), flaw="a transaction with a false condition"),
    rule("transact.upsert", "data", "An update of an absent item creates it from the key and the expression.",
         _write("update_attribute_not_exists_upserts")),
    rule("transact.absent-item", "data",
         "A delete of an absent item succeeds, and a ConditionCheck never creates or changes anything.",
         aws("transact_condition_check_on_absent_item_passes_without_creating_it")),
    rule("transact.indexes", "data", "Index entries appear, move and disappear as they do for single writes.",
         _write("maintain_gsi_and_lsi_entries")),
    rule("transact.cancel-shape", "behaviour",
         'A cancellation has one reason for each action, in order, and {"Code": "None"} for a blameless one. It '
         "reports no capacity.",
         _CANCELLATION),
    rule("transact.all-reasons", "behaviour",
         "Every false condition and every faulty update has its reason, and not only the first.", _SCYLLA),
    rule("transact.old-item", "behaviour",
         "ALL_OLD adds the stored item to the reason of its own false condition, and to no other.",
         _write("per_item_all_old_opt_in_across_condition_failures")),
    refusal("transact.update-fault", "an update that the stored item does not allow", inferred(_STORED_TYPE),
            more=_CANCELS,
            variants={"update-stored-type": _STORED_TYPE,
                      "update-parent": aws("transact_update_path_invalid_for_stored_item_cancels_rejected")}),
    rule("transact.condition-first", "behaviour",
         "An update whose condition is false reports only that, whatever else would have gone wrong.",
         inferred(_write("condition_evaluated_before_update_runtime_validation"))),  # of a wrong stored type alone
    refusal("transact.update-size", "an update that leaves an item of over 409,600 bytes",
            _write("put_and_update_accept_flat_409600_byte_item"), more=_CANCELS,
            variants={"local": elsewhere(DYNAMOXY)}),
    rule("transact.order-members-first", "behaviour",
         "Absent members, lengths and enums are checked before tables and keys.", _ORDER),
    rule("transact.order-request-first", "behaviour",
         "A flaw in a value or an expression is reported before an absent table, a duplicate, a bad key or a false "
         "condition.",
         _write("first_fatal_defect_reported_depends_on_defect_class")),
    rule("transact.order-keys-first", "behaviour", "A key that does not fit is reported before a duplicate.",
         thread("floci-io/floci", 3674)),
    refusal("transact.token-length", "a ClientRequestToken that is empty or has over 36 characters",
            dynoxide("tests/client_request_token_lengths.rs")),
    rule("transact.token-replay", "data",
         "After a commit, the same request with the same token succeeds and does nothing.",
         aws("transact_write_token_replay_does_not_reapply")),
    rule("transact.token-window", "data", "A token is remembered for ten minutes, whatever comes in between.", _API),
    refusal("transact.token-mismatch", "another request under the token of a commit",
            aws("transact_write_idempotency_mismatch"), more="The error is IdempotentParameterMismatchException."),
    rule("transact.token-same-request", "data", "The order of JSON members does not make another request.",
         record("localstack/localstack", "tests/aws/services/dynamodb/test_dynamodb.py")),
    refusal("transact.token-options", "the token of a commit with another choice of what to return",
            aws("conc_ddb_optimistic_token_fingerprint_covers_return_options_rejected")),
    rule("transact.token-after-cancel", "data",
         "A cancellation is not remembered, so the same request with its token is evaluated afresh.",
         aws("conc_ddb_optimistic_cancelled_token_is_not_burned")),
    rule("transact.capacity", "metadata",
         "An action costs twice what it does singly. Each table has one entry, with WriteCapacityUnits beside every "
         "CapacityUnits.",
         _CAPACITY),
    rule("transact.capacity-check", "metadata", "A ConditionCheck costs twice the write units of the stored item.",
         _CAPACITY),
    rule("transact.capacity-index", "metadata", "Index entries cost what they do singly, and not twice that.",
         _CAPACITY),
    rule("transact.capacity-replay", "metadata", "A replay is charged as a transaction that reads the same items.",
         _write("token_replay_bills_exact_capacity_for_item_size")),
    rule("transact.metrics", "metadata",
         "With SIZE, a table with a local index reports the item collections that were written. "
         "A transaction on no such table reports none.",
         _CANCELLATION),

    refusal("transact-get.count", "a transaction of no Get or of over 100", _GET_ERRORS),
    refusal("transact-get.required", "an element without its Get, its table or its key",
            api_reference("TransactGetItems")),
    refusal("transact-get.table", "a malformed table name, an ARN of another region or an unknown enum", _GET_ERRORS,
            more="A table's own ARN will do for its name."),
    refusal("transact-get.missing-table", "a table that does not exist", _ERROR_CLASSES),
    rule("transact-get.order", "data",
         "Responses has each item as it is stored now, in the order of the request.", _get("preserves_request_order")),
    rule("transact-get.absent", "data", "An absent item has {} in its place.", _get("multi_table")),
    rule("transact-get.projection", "data", "Each Get has its own projection.", _SCYLLA),
    rule("transact-get.projection-no-match", "behaviour",
         "Where a projection selects nothing of an item, the response has no Item.", _ERROR_CLASSES),
    refusal("transact-get.expression", "a faulty projection, or an undefined or unused name", inferred(_GET_ERRORS),
            variants={"get-names-undefined get-names-unused": _SCYLLA}),
    refusal("transact-get.key", "a key that does not fit its table or is too long", _ERROR_CLASSES, more=_CANCELS,
            variants={"extra": _EXTRA_KEY}),
    refusal("transact-get.value", "a malformed value in a key", _LAYERS),
    refusal("transact-get.duplicate", "one item twice", parity("tier2/transactions/transactGet")),
    refusal("transact-get.size", "a read of over 4 MB", _get("aggregate_size_over_4mb_rejected")),
    rule("transact-get.capacity", "metadata",
         "A Get costs two units for each started 4 KB of the whole item, or two if there is none.",
         _get("bills_missing_items_and_reports_indexes_capacity"), variants={"sizeable-item projection": _GUIDE}),

    rule("transact.serializable", "data",
         "Concurrent transactions and single writes happen in some order, one after the other, so no update is lost "
         "and no write is skewed.",
         aws("transact_write_skew_on_absent_keys_never_commits_both"), variants={"update-item put-item": _GUIDE}),
    rule("transact-get.snapshot", "data", "A transaction that reads sees all of another transaction or none of it.",
         _get("never_observes_a_torn_transfer")),
    rule("transact.read-committed", "data", "No read shows a value of a transaction that does not commit.", _GUIDE),
    rule("transact.visible", "data", "Once a write is acknowledged, consistent reads show it.", _GUIDE),
    rule("transact.token-concurrent", "data", "Simultaneous copies of a request with one token take effect once.",
         aws("transact_write_token_dedupes_under_concurrent_submission")),
])  # fmt: skip
