"""The families of operations. Each module has all that the sweep and exploration know of one."""

from .batches import BATCHES
from .singles import SINGLES
from .statements import STATEMENTS
from .transactions import TRANSACTIONS

# By the `heading` of their operations.
FAMILIES = {"batch": BATCHES, "single": SINGLES, "transaction": TRANSACTIONS, "statements": STATEMENTS}
