"""An exported test fails on the server that has the defect, and passes on the reference."""

import ast
import sys
from contextlib import contextmanager

import pytest

from dynacheck.conformance.export import export
from dynacheck.conformance.runner.pool import OWN_TABLE
from dynacheck.reference.server import Server, Service
from support import ROOT, dynacheck, fault, hunt

# One for each kind of assertion that the template has.
SAMPLES = {
    "2012-08-10": [
        "lenient-write.count-total",
        "lenient-write.table-name",
        "lenient-wire.bad-json",
        "lenient-write.request-size",
        "rewords-duplicates",
        "fussy-write.table-arn",
        "fussy-wire.gzip-request",
        "merges-puts",
        "writes-while-validating",
        "keeps-spelling",
        "indexes-whole-items",
        "keeps-last-list-path",
        "omits-empty-tables",
        "omits-unprocessed-keys",
        "charges-indexes-twice",
        "always-sends-metrics",
        "checksums-latin1",
        "forgets-options",
        "applies-unprocessed",
        "refuses-sdk-headers",
        "tears-writes",
        "charges-unprocessed-keys",
    ],
    "2011-12-05": [
        "lenient-value.empty-refused",
        "ignores-deletes",
        "charges-one-for-deletes",
        "never-pages",
        "skips-last-key",
    ],
    "appsync": [
        "lenient-get.key-schema",
        "returns-deleted-items",
        "nests-unprocessed-in-data",
        "never-sets-error",
        "garbles-binaries",
    ],
}


def passes(source, server, monkeypatch):
    monkeypatch.setenv("DYNAMODB_ENDPOINT", server.url)
    monkeypatch.setenv("APPSYNC_ENDPOINT", server.graphql_url)
    module = {}
    exec(source.replace("@pytest.fixture\n", ""), module)
    with contextmanager(module["names"])() as names:
        assert all(map(OWN_TABLE.fullmatch, server.service.store.tables)), "cleanup would not find them"
        try:
            next(test for name, test in module.items() if name.startswith("test_"))(names)
        except NameError:
            raise
        except Exception:
            return False
    return True


@pytest.fixture(scope="module")
def reference():
    with Server() as server:
        yield server


@pytest.mark.parametrize(("name", "api"), [(name, api) for api, names in SAMPLES.items() for name in names])
def test_exported_test(name, api, reference, monkeypatch):
    source = export(hunt(name, api).findings[0].scenario)
    modules = {
        (getattr(node, "module", None) or node.names[0].name).split(".")[0]
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert modules - sys.stdlib_module_names <= {"pytest", "boto3"}
    assert passes(source, reference, monkeypatch)
    with Server(Service(fault=fault(name))) as faulty:
        assert not passes(source, faulty, monkeypatch)
    assert reference.service.store.tables == {}


def test_the_command_prints_a_file_that_pytest_runs(pytester, reference, monkeypatch):
    pytester.makepyfile(dynacheck("export", ROOT / "tests/samples/case-1.json").stdout)
    monkeypatch.setenv("DYNAMODB_ENDPOINT", reference.url)
    pytester.runpytest_subprocess("-p", "no:dynacheck").assert_outcomes(passed=1)
