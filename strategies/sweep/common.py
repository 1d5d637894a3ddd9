"""What the sweep's generators share."""

from collections.abc import Iterator

from ...reference.values import Item
from ..scenario import Scenario
from ..tables import HASH, key

Probes = Iterator[tuple[str, Scenario]]

K0, K1, K2 = (key(HASH, serial) for serial in range(3))
OLD: Item = {"v": {"S": "old"}, "w": {"S": "old"}}
NEW: Item = {"v": {"S": "new"}}
