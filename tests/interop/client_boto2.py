"""boto 2.49, which speaks API 2011-12-05, as a client: python client_boto2.py PORT"""

import collections
import collections.abc
import importlib
import sys
import types

import six

# boto needs these three, which Python 3.10 and 3.12 took away.
collections.Mapping = collections.abc.Mapping
sys.modules.setdefault("imp", types.ModuleType("imp"))
sys.modules["boto.vendored.six"] = six
for suffix in ("", ".queue", ".urllib", ".urllib.parse", ".urllib.request"):
    sys.modules[f"boto.vendored.six.moves{suffix}"] = importlib.import_module(f"six.moves{suffix}")

from boto.dynamodb.exceptions import DynamoDBValidationError  # noqa: E402
from boto.dynamodb.layer2 import Layer2  # noqa: E402
from boto.regioninfo import RegionInfo  # noqa: E402

db = Layer2("dummy", "dummy", is_secure=False, port=int(sys.argv[1]), region=RegionInfo(endpoint="127.0.0.1"))
table = db.create_table("plants", db.create_schema("bed", "", "row", 0), 5, 5)


def write(**operations):
    batch = db.new_batch_write_list()
    batch.add_batch(table, **operations)
    return batch.submit()


stored = write(puts=[table.new_item("north", row, {"crop": "kale"}) for row in (1, 2)])
assert stored["Responses"] == {"plants": {"ConsumedCapacityUnits": 2}}
write(deletes=[("north", 1)])
assert [item["row"] for item in table.batch_get_item([("north", 1), ("north", 2)])] == [2]
assert [item["crop"] for item in table.scan()] == ["kale"]
try:
    write(deletes=[("north", 2), ("north", 2)])
except DynamoDBValidationError:
    print("ok")
