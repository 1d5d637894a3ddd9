"""PartiQL, and the two operations that run several statements."""

from dataclasses import replace

from .manuals import guide
from .rule import Evidence, added_in, elsewhere, inferred, refusal, rule
from .sources import EMPTY_KEYS, aws, dynoxide, extenddb, parity, record
from .subjects import WRITING, Renaming

_REFUSALS: Renaming = (
    ("update.key", "statement.key-update"),
    ("write.index-key-type update.index-key-literal", "statement.index-key"),
    ("write.index-key-* update.index-key-* item.path-into-key", "statement.index-key-other"),
    ("write.key-size get.key-size", "statement.key-size"),
    ("write.key-empty get.key-empty-value", "statement.key-empty"),
    ("size.item-limit update.item-size", "statement.item-size"),
    ("size.lsi", "transact.put-size-lsi"),
    ("update.missing-operand* update.stored-type update.parent update.depth", "statement.set-on-item"),
    ("item.failed", "statement.condition"),
)
_OUTCOMES: Renaming = (
    ("item.failed condition.absent-item", "statement.condition"),
    ("condition.*", "statement.test"),
    ("update.add update.delete", "statement.set-functions"),
    ("size.item-limit update.item-size", "statement.item-size"),
    ("update.*", "statement.set"),
    ("write.delete-missing", "statement.delete-missing"),
    ("write.key-size get.key-size", "statement.key-size"),
    ("value.* number.* write.number-key get.number-key", "statement.literal"),
)
IN_A_BATCH = replace(
    WRITING,
    effect="batch-execute.responses",
    unprocessed="batch-execute.independent",
    enum="batch-execute.members",
    capacity="batch-execute.capacity",
    refusals=_REFUSALS,
    outcomes=(
        *_OUTCOMES,
        ("write.effect get.items get.missing-item get.consistent-read", "batch-execute.responses"),
        ("transact.cancel-shape", "batch-execute.responses"),
        ("write.all-or-nothing write.none-processed transact.all-reasons", "batch-execute.independent"),
        ("get.projection* get.names-*", "batch-execute.projection"),
        ("item.return-*", "batch-execute.returning"),
        ("item.failed-item", "batch-execute.old-item"),
        ("capacity.* get.capacity*", "batch-execute.capacity"),
    ),
)
IN_A_TRANSACTION = replace(
    WRITING,
    effect="execute-transaction.responses",
    enum="execute-transaction.members",
    capacity="execute-transaction.capacity",
    refusals=(
        *_REFUSALS,
        ("transact.token-length", "execute-transaction.members"),
        ("transact.token-mismatch", "execute-transaction.token"),
        ("transact.token-options", "transact.token-open"),
    ),
    outcomes=(
        *_OUTCOMES,
        ("write.effect get.items get.missing-item get.consistent-read", "execute-transaction.responses"),
        (
            "write.all-or-nothing write.none-processed transact.all-reasons transact.cancel-shape",
            "execute-transaction.cancel",
        ),
        ("get.projection* get.names-*", "execute-transaction.projection"),
        ("item.failed-item", "execute-transaction.old-item"),
        ("item.error-order", "execute-transaction.invalid"),
        ("transact.key-fault-alone", "execute-transaction.staged"),
        ("transact.absent-item", "execute-transaction.exists"),
        ("transact.token-*", "execute-transaction.token"),
        ("capacity.* get.capacity* transact.capacity-*", "execute-transaction.capacity"),
    ),
)


def _floci(test: str) -> Evidence:
    folder = "src/test/java/io/github/hectorvent/floci/services/dynamodb"
    return record("floci-io/floci", f"{folder}/DynamoDbPartiQL{test}IntegrationTest.java")


def _batch(check: str) -> Evidence:
    return aws(f"batch_execute_statement_{check}")


def _transaction(check: str) -> Evidence:
    return aws(f"execute_transaction_{check}")


_BATCH, _TRANSACTION, _FORMS = (extenddb(f"tests/test_partiql_{test}.py") for test in ("batch", "transaction", "forms"))
_EDGES, _DOCUMENTED = _floci("EdgeCase"), elsewhere(_floci("DocumentedSyntax"))
_GRAMMAR = elsewhere(extenddb("tests/test_partiql_grammar.py"))
_SOURCES = elsewhere(extenddb("crates/core/src/partiql/from_path.rs"))
_STORED_TYPE = _batch("update_stored_type_mismatch_is_a_slot_error_rejected")
_IN_BOTH = {"execute-transaction": _TRANSACTION}
_REQUESTS = extenddb("crates/engine/src/partiql/request_checks.rs")

RULES = added_in("0.3.0", [
    rule("statement.case", "behaviour", "Keywords and functions take any case, and names keep theirs.", _DOCUMENTED),
    refusal("statement.space", "a statement with #, an unclosed comment or a second statement", elsewhere(_EDGES),
            more="Spaces, line feeds and comments separate tokens, and one semicolon may close."),
    rule("statement.string", "data", "In a string, '' is one apostrophe, and a backslash and comment marks are text.",
         elsewhere(aws("partiql_single_quote_literal_escaping"))),
    rule("statement.string-opaque", "data",
         "Question marks, punctuation and keywords are text inside a string or a quoted name.",
         inferred(guide("ql-reference")), variants={"quoted-name bracketed-name": _TRANSACTION}),
    refusal("statement.reserved", "a PartiQL keyword as a bare name",
            elsewhere(aws("execute_statement_quoting_rules"))),
    refusal("statement.syntax", "a malformed statement", _GRAMMAR,
            variants={"unknown-verb": _batch("malformed_slot_siblings_execute")}),
    refusal("statement.table-name", "a malformed table name in a statement", _SOURCES,
            more="A name may be bare or quoted."),
    refusal("statement.index-write", "a write to an index", _SOURCES),
    rule("statement.literal", "data",
         "Literals give strings, numbers, booleans, NULL, lists, maps and sets. Numbers are normalised.", _DOCUMENTED),
    refusal("statement.literal-number", "a number literal of over 38 digits or out of range",
            elsewhere(parity("tier3/error-messages/partiqlGrammar"))),
    refusal("statement.literal-negative-zero", "a negative zero with a point or an exponent", _GRAMMAR),
    refusal("statement.literal-set", "a bag that is empty, mixed or has a member twice", _DOCUMENTED,
            variants={"set-duplicate": elsewhere(_EDGES)}),
    refusal("statement.literal-tuple", "a tuple with a key twice, or with a name or a call for a value",
            elsewhere(extenddb("crates/core/src/partiql/parser/literals.rs"))),
    refusal("statement.literal-depth", "a literal of over 32 levels", _EDGES,
            variants={"batch-execute": elsewhere(_EDGES)}),
    refusal("statement.parameters", "a statement with fewer parameters than question marks",
            _batch("select_missing_parameter_is_a_slot_error"), more="Each question mark takes the next parameter."),
    refusal("statement.parameter-nested", "a question mark inside a list, an inner tuple or a bag", elsewhere(_EDGES)),
    refusal("statement.parameter-value", "a malformed parameter", _EDGES),
    refusal("statement.projection", "a selection of two paths with one label, or of one inside another", _BATCH,
            variants=_IN_BOTH),
    rule("statement.insert", "data", "An INSERT on a key that is taken fails with DuplicateItem, and the item stays.",
         _batch("condition_and_duplicate_failures_echo_table_name"), variants=_IN_BOTH,
         flaw="an INSERT on a key that is taken"),
    rule("statement.update-missing", "data", "An UPDATE of an absent item fails with ConditionalCheckFailed.", _BATCH,
         flaw="an UPDATE of an absent item"),
    rule("statement.delete-missing", "data", "A DELETE of an absent item succeeds, whatever its conditions.", _BATCH,
         variants=_IN_BOTH),
    rule("statement.condition", "data",
         "A statement whose condition is false fails with ConditionalCheckFailed, and changes nothing.",
         _batch("condition_failure_returns_item_in_error"),
         variants=_IN_BOTH, flaw="a statement whose condition is false"),
    rule("statement.test", "data", "Tests mean what those of a ConditionExpression do.", _DOCUMENTED),
    refusal("statement.test-refused", "a test that a write's WHERE does not have",
            elsewhere(extenddb("tests/test_partiql_write.py"))),
    rule("statement.set", "data",
         "SET and REMOVE clauses repeat and mix, and do what those of an UpdateExpression do.",
         elsewhere(aws("partiql_update_set_remove_nested_map_and_list_paths"))),
    rule("statement.set-functions", "data", "set_add and set_delete do what ADD and DELETE do to a set.",
         _batch("set_add_no_error_slot"), variants={"from-set": elsewhere(parity("tier2/partiql/setFunctions"))}),
    refusal("statement.set-refused", "a change that is wrong whatever is stored", _BATCH),
    refusal("statement.set-on-item", "a change that the stored item does not allow",
            inferred(_STORED_TYPE), variants={"update-stored-type": _STORED_TYPE, "update-depth": _EDGES}),
    refusal("statement.key-update", "an UPDATE of a key attribute", _BATCH, variants=_IN_BOTH),
    refusal("statement.index-key", "an index key of the wrong type", _BATCH),
    refusal("statement.key-size", "a key value that is too long", dynoxide("tests/partiql_key_sizes.rs")),
    refusal("statement.key-empty", "an empty key value", elsewhere(EMPTY_KEYS),
            more="The form of the refusal is open."),
    refusal("statement.item-size", "a statement that leaves an item of over 409,600 bytes",
            elsewhere(aws("partiql_insert_and_update_item_size_boundary_at_409600_bytes"))),

    refusal("batch-execute.count", "a batch of no statement or of over 25", _BATCH),
    refusal("batch-execute.members", "an absent, empty or overlong statement, empty Parameters or an unknown enum",
            _REQUESTS, more="The whole call fails."),
    rule("batch-execute.responses", "data",
         "Each statement has one entry, in order. A success has TableName, and Item if there is one.",
         _batch("select_absent_key_slot_carries_neither_item_nor_error")),
    rule("batch-execute.independent", "data", "A statement that fails changes nothing, and all the others apply.",
         _batch("malformed_slot_siblings_execute")),
    rule("batch-execute.error-entry", "behaviour",
         "An entry with Error has no Item. It has TableName only if its statement could be translated.", _BATCH),
    refusal("batch-execute.missing-table", "a statement on a table that does not exist",
            _batch("absent_table_per_slot_resource_not_found"), more="Its entry has the code ResourceNotFound."),
    refusal("batch-execute.key", "a statement without its whole key, or with a key of the wrong type", _BATCH),
    refusal("batch-execute.select-key", "a SELECT of an index, of a part of a key or with a further condition", _BATCH,
            variants={"condition": _EDGES,
                      "index": _batch("non_key_and_index_key_select_rejected_no_table_name"),
                      "unknown-index": elsewhere(extenddb("tests/test_partiql_select.py"))}),
    refusal("batch-execute.exists", "EXISTS in a batch", _FORMS),
    refusal("batch-execute.mixed", "reads beside writes", _BATCH, more="The whole call fails."),
    refusal("batch-execute.duplicate", "two statements on one item", _BATCH, more="The whole call fails."),
    rule("batch-execute.projection", "data",
         "Each selected path is returned at the top level, under a label from its last name on.", _BATCH),
    rule("batch-execute.returning", "behaviour", "RETURNING puts the whole item, or the changed paths, into Item.",
         parity("tier2/partiql/batchExecuteStatement")),
    refusal("batch-execute.returning-delete", "a DELETE that returns anything but ALL OLD",
            _batch("returning_update_vs_delete_rejected")),
    rule("batch-execute.old-item", "behaviour", "ALL_OLD puts the stored item into the Error of a false condition.",
         _batch("condition_failure_returns_item_in_error")),
    rule("batch-execute.capacity", "metadata",
         "Each table has one entry. A statement costs what its classic action does, by its own ConsistentRead.",
         _batch("consistent_read_is_billed_per_member")),
    rule("batch-execute.capacity-failed", "metadata",
         "A statement that fails on its item costs that item's write units in the total, and not in Table.", _BATCH),

    refusal("execute-transaction.count", "a transaction of no statement or of over 100",
            _transaction("exceeds_100_statements_rejected")),
    refusal("execute-transaction.members",
            "a blank or overlong statement, empty Parameters, a bad token or an unknown enum",
            _REQUESTS),
    rule("execute-transaction.invalid", "behaviour",
         "A statement that cannot be translated fails the whole call, before any table is looked up.", _TRANSACTION),
    refusal("execute-transaction.returning", "RETURNING in a transaction", _TRANSACTION),
    refusal("execute-transaction.select-key", "a SELECT of an index, of a part of a key or with a further condition",
            _TRANSACTION),
    refusal("execute-transaction.mixed", "reads beside writes",
            _transaction("mixed_read_and_write_statements_rejected")),
    refusal("execute-transaction.duplicate", "two statements on one item", _TRANSACTION),
    rule("execute-transaction.cancel", "data",
         "A cancellation has one reason for each statement, in order. It writes nothing and reports no capacity.",
         _transaction("duplicate_insert_rolls_back_sibling_insert")),
    refusal("execute-transaction.missing-table", "a statement on a table that does not exist", _TRANSACTION,
            more="It cancels the transaction, with the reason ResourceNotFound."),
    refusal("execute-transaction.key", "a statement without its whole key, or with a key of the wrong type",
            _TRANSACTION, more="It cancels the transaction, with the reason ValidationError."),
    rule("execute-transaction.staged", "behaviour",
         "Every statement that its table refuses has a reason, before any duplicate or condition is looked at.",
         _TRANSACTION),
    rule("execute-transaction.exists", "data",
         "EXISTS cancels if its conditions are false. It needs no item, and changes nothing.",
         _transaction("exists_condition_statement_commits_or_cancels")),
    refusal("execute-transaction.exists-form", "EXISTS of an index, or without its whole key and a further condition",
            _FORMS),
    rule("execute-transaction.old-item", "behaviour",
         "ALL_OLD puts the stored item into the reason of a write's false condition.", _TRANSACTION),
    rule("execute-transaction.responses", "data",
         "Writes all apply, and answer with empty Responses. Reads have one entry each, in order, and {} for a miss.",
         _transaction("read_responses_three_way_shape_and_write_consumed_capacity")),
    rule("execute-transaction.projection", "data",
         "Selected paths keep their nesting. An item with none of them gives an empty Item.", _TRANSACTION),
    rule("execute-transaction.capacity", "metadata",
         "A statement costs twice its table's units, and its indexes' once.", _TRANSACTION),
    rule("execute-transaction.token", "data",
         "The same statements under the token of a commit succeed and do nothing. Others are refused.",
         _transaction("client_token_idempotent_mismatch_rejected"),
         flaw="other statements under the token of a commit"),
])  # fmt: skip
