"""The drawn scenarios. `exploration` says what a run draws, and a `builder` draws each scenario."""
