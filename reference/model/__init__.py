"""The checks that operations share, and what they say of a request: its objections and its traits.

They work on the shapes of API 2012-08-10; the other dialects translate into those.
"""
