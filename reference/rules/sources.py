"""Public records of AWS's answers. No rule was run against AWS by this project."""

import re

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


DYNAMOXY = record("kalaspuff/dynamoxy", "docs/parity/README.md")
SEMANTICS = expression("semantics/tests")
ROWS = dynoxide("tests/batch_request_items.rs")
NUMBERS = extenddb("crates/core/src/validation/number/operations.rs")
ORDERING = parity("tier3/validation-ordering/batchOperations")
KEY_SIZES = aws("key_size_limits_on_batch_get_delete_update_and_binary_keys")
EMPTY_KEYS = aws("empty_string_and_binary_base_table_keys_rejected")
BAD_ARNS = extenddb("tests/python/test_nul_arn_shapes.py")
