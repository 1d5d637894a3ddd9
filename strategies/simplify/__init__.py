"""Ways to make a scenario smaller or plainer, the boldest first. An edit need not keep the scenario meaningful.

A step is decoded into a call, edited as a tree, and encoded. Only a step that is too malformed for that is cut blindly.
"""

from .draft import Edit
from .scenarios import consistently, edits, with_absent_items_stored, without_orphans

__all__ = ["Edit", "consistently", "edits", "with_absent_items_stored", "without_orphans"]
