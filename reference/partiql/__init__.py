"""PartiQL statements on one item: their grammar, their printer, and how each becomes an action."""
