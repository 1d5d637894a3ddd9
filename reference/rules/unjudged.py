"""What the records leave open. None of it ever fails a target."""

UNJUDGED = {
    "get.order": "The order of items, keys, tables, capacity entries, set members and JSON members.",
    "get.partial-early": "Which requests or keys a batch leaves unprocessed, and at what size it stops.",
    "get.stale": "Which earlier version, or none, a read without ConsistentRead returns.",
    "get.unprocessed-table": "Whether a table whose keys are all unprocessed is in Responses and ConsumedCapacity.",
    "get.projection-spacing": "Spaces inside a path, tabs and newlines, leading zeros, and indexes from 1000 up.",
    "get.rare-reserved-word": "Whether every documented reserved word is refused. Only common ones are sent.",
    "write.name-and-arn": "One table under both its name and its ARN, in a write or with differing keys in a read.",
    "get.arn-and-name-miss": "A key without an item, read under both its table's name and its ARN.",
    "write.unprocessed-capacity": "The capacity and metrics of a write that is partly unprocessed, in API 2012-08-10.",
    "capacity.arn": "Whether ConsumedCapacity names a table by its name or by the ARN that was sent.",
    "metrics.no-lsi": "ItemCollectionMetrics for a table without a local index, and for deletes of absent items.",
    "order.across-tables": "Which of two tables' faults is reported.",
    "order.among-keys": "Which of several key faults is reported, and whether a bad key beats an absent table.",
    "item.member-absent": "The answer to PutItem, DeleteItem or GetItem without its table, item or key.",
    "item.other-member": "Conditions, metrics and unknown members in PutItem, DeleteItem and GetItem.",
    "size.margin": "A few bytes for each list, map, string set and number set, one for numbers like 250 and 0.015, "
    "and the item limit under several local indexes.",
    "value.deep-empty": "An empty list or map at level 32.",
    "write.index-half-key": "A bad index key whose partner is absent.",
    "wire.enum-case": "Whether an enum value in lower case is refused.",
    "wire.non-object": "The answer to a body that is JSON but no object.",
    "wire.content-type-json": "Whether application/json is accepted.",
    "wire.unpadded-key": "Whether any operation but BatchWriteItem accepts base64 that lacks its padding.",
    "wire.null-attribute-name": "A null inside AttributesToGet.",
    "wire.passing-error": "A throttling error, or a rare 5xx, that passes when the request is sent again.",
    "value.new-types": "BOOL, NULL, L and M in API 2011-12-05.",
    "number.range-2011": "In API 2011-12-05, numbers at the edges of its range (1e-128 to 1e126), in unusual "
    "spellings, or written out in more than 38 digits.",
    "appsync.delete-miss": "Whether a deleted key that had no item is echoed or null.",
    "appsync.list-form": "A bare list of keys for a table in BatchGetItem.",
    "appsync.wire-forms": 'DynamoDB\'s spellings {"N": "12"} and {"NULL": true} in a resolver document.',
    "appsync.keyless-projection": "A projection that leaves out key attributes.",
    "appsync.empty-list": "An empty list for a table in BatchDeleteItem.",
    "appsync.rejection": "The form and type of the error for a refused document, numbers beyond a double, "
    "and conflict detection.",
}
