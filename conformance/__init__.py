"""Trying it: the transport, the runner, the engine with its reducer, the baseline, the command line and the plugin.

Nothing is imported here, since pytest loads the plugin in every project that has dynacheck installed.
"""
