"""Faults that a model wrote without sight of the strategies, as a blind test of them."""
