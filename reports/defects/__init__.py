"""From findings to the work list: which share a fix, which come first, and how they stand to the baseline."""
