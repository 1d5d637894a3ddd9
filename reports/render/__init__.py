"""The formats. Each is one module and a function of the document alone; `folder.py` lists those that a run writes.

They take their words from `summary` (of a run) and `passages` (of a finding), so that they cannot disagree.
"""
