"""What ends a run early."""


class NoVerdict(Exception):
    """The target cannot be judged, or not any further. The message names the cause."""


class Stopped(Exception):
    """The run is being ended, so a worker leaves its scenario where it is."""
