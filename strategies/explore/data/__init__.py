"""Drawing tables, keys, items and values."""
