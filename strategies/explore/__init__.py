"""The Hypothesis strategies. `exploration` says what a run draws, and a `builder` draws each scenario."""
