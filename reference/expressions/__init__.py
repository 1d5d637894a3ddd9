"""Expressions as trees: their grammars, their checks and their meaning."""
