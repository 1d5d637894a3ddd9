"""The model reads a batch request and says what is wrong with it, and what is special about it.

It works on the shapes of API 2012-08-10; the other dialects translate into those. It is pure: no sockets or clocks.
"""
