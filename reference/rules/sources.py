"""Public records of AWS's answers, and AWS's documents. No rule was run against AWS by this project."""

import re
from dataclasses import replace

from .rule import Evidence

# How the path of a record tells which operations it is of.
_OF_EVERY_WRITE = "returnvalues|returnconsumedcapacity|conditionalcheck\\."
_MARKS = {
    "PutItem": f"putitem|{_OF_EVERY_WRITE}",
    "DeleteItem": f"deleteitem|{_OF_EVERY_WRITE}",
    "UpdateItem": f"updateitem|test(update|condition|expressionsyntax)|src/expression/|{_OF_EVERY_WRITE}",
    "GetItem": "(?<!batch)(?<!transact)getitem",
    "TransactWriteItems": "transactwrite",
    "TransactGetItems": "transactget",
    "BatchExecuteStatement": "batchexecutestatement|partiqlbatch",
    "ExecuteTransaction": "executetransaction|partiqltransaction",
}


def is_of(record: Evidence, operation: str) -> bool:
    return operation in _MARKS and bool(re.search(_MARKS[operation], record.source.replace("_", ""), re.IGNORECASE))


def elsewhere(evidence: Evidence) -> Evidence:
    """The record is of another operation than the one that is judged."""
    return replace(evidence, grade="observed on another operation")


def inferred(evidence: Evidence) -> Evidence:
    """The source lacks this input. The answer follows from what it says of others."""
    return replace(evidence, grade="inferred")


def record(repository: str, path: str) -> Evidence:
    return Evidence("observed", f"{repository}, {path}", f"https://github.com/{repository}/blob/HEAD/{path}")


def thread(repository: str, number: int) -> Evidence:
    return Evidence("observed", f"{repository}#{number}", f"https://github.com/{repository}/issues/{number}")


def aws(check: str) -> Evidence:
    """AWS's own suite for emulators."""
    return record("aws/aws-emulator-evaluation-suite", f"behavioral/dynamodb/check_{check}.py")


def parity(test: str) -> Evidence:
    return record("paritysuite/dynamodb-conformance", f"tests/{test}.test.ts")


def extenddb(path: str) -> Evidence:
    return record("ExtendDB/extenddb", path)


def expression(module: str) -> Evidence:
    return extenddb(f"crates/core/src/expression/{module}.rs")


def dynoxide(path: str) -> Evidence:
    return record("nubo-db/dynoxide", path)


def scylla(test: str) -> Evidence:
    return record("scylladb/scylladb", f"test/alternator/test_{test}.py")


def dynalite(test: str) -> Evidence:
    return record("architect/dynalite", f"test/{test}.js")


def _document(title: str, page: str) -> Evidence:
    return Evidence("documented", title, f"https://docs.aws.amazon.com/{page}.html")


def api_reference(operation: str) -> Evidence:
    return _document(f"DynamoDB API Reference, {operation}", f"amazondynamodb/latest/APIReference/API_{operation}")


def guide(page: str) -> Evidence:
    return _document(f"DynamoDB Developer Guide, {page}", f"amazondynamodb/latest/developerguide/{page}")


def resolver(title: str, page: str) -> Evidence:
    return _document(f"AppSync Developer Guide, {title}", f"appsync/latest/devguide/{page}")


DYNAMOXY = record("kalaspuff/dynamoxy", "docs/parity/README.md")
SEMANTICS = expression("semantics/tests")
ROWS = dynoxide("tests/batch_request_items.rs")
NUMBERS = extenddb("crates/core/src/validation/number/operations.rs")
REQUEST_LIMITS = extenddb("crates/engine/src/request_limits.rs")
WRITE_ERRORS = parity("tier3/error-messages/batchWriteItem")
GET_ERRORS = parity("tier3/error-messages/batchGetItem")
ORDERING = parity("tier3/validation-ordering/batchOperations")
KEY_SIZES = aws("key_size_limits_on_batch_get_delete_update_and_binary_keys")
EMPTY_KEYS = aws("empty_string_and_binary_base_table_keys_rejected")
BAD_ARNS = extenddb("tests/python/test_nul_arn_shapes.py")

WRITE_API = api_reference("BatchWriteItem")
GET_API = api_reference("BatchGetItem")

WRITE_2011 = guide("API_BatchWriteItem_v20111205")
GET_2011 = guide("API_BatchGetItem_v20111205")
GUIDE_2011 = guide("Appendix.APIv20111205")
MODEL_2011 = Evidence(
    "documented",
    "aws/aws-sdk-js, service model dynamodb-2011-12-05",
    "https://github.com/aws/aws-sdk-js/blob/HEAD/apis/dynamodb-2011-12-05.normal.json",
)

DELETE_RESOLVER = resolver("BatchDeleteItem", "js-aws-appsync-resolver-reference-dynamodb-batch-delete-item")
PUT_RESOLVER = resolver("BatchPutItem", "js-aws-appsync-resolver-reference-dynamodb-batch-put-item")
GET_RESOLVER = resolver("BatchGetItem", "js-aws-appsync-resolver-reference-dynamodb-batch-get-item")
TYPE_SYSTEM = resolver("type system", "js-aws-appsync-resolver-reference-dynamodb-typed-values-request")
TUTORIAL = resolver("DynamoDB batch tutorial", "tutorial-dynamodb-batch")
