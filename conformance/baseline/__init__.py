"""The defects that a team knows of. They are kept in two files: a listing for people, and a record for the gate."""

from .files import load_baseline
from .model import Baseline, Known

__all__ = ["Baseline", "Known", "load_baseline"]
