"""PutItem, UpdateItem, DeleteItem and GetItem, and what conditions and updates have in common.

The rules on values, keys and sizes hold for these operations too.
"""

from .rule import added_in, refusal, rule
from .sources import SEMANTICS, aws, dynalite, expression, parity, scylla

_UPDATES, _RETURNS = dynalite("updateItem"), scylla("returnvalues")

RULES = added_in("0.3.0", [
    rule("item.return-enum", "behaviour",
         "An unknown ReturnValues or ReturnValuesOnConditionCheckFailure is refused. PutItem and DeleteItem take only "
         "NONE and ALL_OLD.",
         dynalite("putItem"), since="0.2.0", variants={"delete-item": dynalite("deleteItem"), "update-item": _RETURNS},
         flaw="a choice of return values that it does not have"),
    rule("item.return-all", "behaviour",
         "ALL_OLD and ALL_NEW return the whole item in Attributes. With nothing to return, the member is absent.",
         _RETURNS, since="0.2.0"),
    rule("item.capacity", "metadata",
         "A request for one item reports capacity only when asked, as one object and not a list. An update costs what "
         "the larger of the old and the new item costs.",
         scylla("returnconsumedcapacity"), since="0.2.0"),
    rule("item.return-updated", "behaviour",
         "UPDATED_OLD and UPDATED_NEW return the old or the new item projected on the update's targets, whether or "
         "not they changed.",
         _RETURNS),
    rule("item.return-updated-list", "behaviour",
         "Under UPDATED_NEW an index is a position of the new list, so an append far past the end shows nothing.",
         aws("update_item_many_clause_combo_updated_new_omits_out_of_bounds_list_append")),
    rule("item.failed", "data",
         "A write happens if its condition holds. If not, it gets ConditionalCheckFailedException and no capacity.",
         parity("tier3/error-messages/conditionalCheck"), flaw="a write whose condition is false"),
    rule("item.failed-item", "behaviour",
         "ReturnValuesOnConditionCheckFailure ALL_OLD adds the stored item to the error. Otherwise there is no Item.",
         aws("update_item_condition_failure_surfaces_nested_item_on_deep_path")),
    rule("item.error-order", "behaviour",
         "A flaw in an expression is reported before an absent table, and a flaw against the schema before a false "
         "condition. What only the stored item shows comes last.",
         _UPDATES),
    rule("item.name-literal", "data",
         "A placeholder stands for one name or value, whatever it holds and however it is spelled.",
         scylla("update_expression")),
    refusal("item.expression-empty", "an empty expression", _UPDATES),
    refusal("item.expression-size", "an expression of over 4096 bytes", scylla("limits")),
    refusal("item.reserved-word", "a reserved word as a bare name in an expression", _UPDATES),
    refusal("item.path-depth", "a path of over 32 elements", expression("path_length")),
    refusal("item.path-index", "a list index over 2147483647", expression("parser_common_tests")),
    refusal("item.placeholder-undefined", "a placeholder that is not defined", SEMANTICS),
    refusal("item.placeholder-unused", "a placeholder that no expression uses", scylla("condition_expression")),
    refusal("item.placeholder-map", "a map of placeholders that is empty, malformed or without an expression",
            _UPDATES),
    refusal("item.placeholder-value", "a malformed value for a placeholder",
            aws("update_item_malformed_or_overflowing_number_rejected"),
            variants={"empty-set set-duplicate null-false no-type several-types": _UPDATES}),
    refusal("item.substitution-size", "2.9 MB of values for placeholders",
            aws("update_item_expression_substitution_total_size_over_2mb_rejected")),
    refusal("item.legacy-mix", "an expression beside Expected, AttributeUpdates or ConditionalOperator", _UPDATES),
    refusal("item.path-into-key", "an update with a path into an index key", _UPDATES),
])  # fmt: skip
