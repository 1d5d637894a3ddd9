"""Telling people. The files here are the stored document, report.json with its cases, and how it is read and written.

`defects` sorts its findings into a work list, `render` has its formats, and `comparison` sets several side by side.
"""
