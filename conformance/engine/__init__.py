"""The one engine behind the command line and the pytest plugin: plan jobs, collect deviations, reduce them, report."""

from .jobs import Job, plan
from .run import Run
from .schedule import Schedule, check

__all__ = ["Job", "Run", "Schedule", "check", "plan"]
