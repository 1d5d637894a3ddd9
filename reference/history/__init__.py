"""What concurrent clients sent and heard, and whether some order of it is lawful. Like the judge, this is pure."""

from .anomalies import judge_history
from .budget import Budget, Undecided
from .events import Event, Exchange, events_of, final_reads
from .search import find_order

__all__ = ["Budget", "Event", "Exchange", "Undecided", "events_of", "final_reads", "find_order", "judge_history"]
