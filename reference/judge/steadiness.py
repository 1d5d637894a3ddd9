"""Judging what no single reply shows: a server that fails too often, or dies."""

from math import sqrt

from ..assertions import Steady
from ..deviations import Deviation, Symptom
from ..http import Reply
from .refusals import reply_summary

RULE = "wire.server-error"
_TOLERATED_SHARE = 0.1
_FEWEST_TRIES = 100  # so that one short outage is not taken for a rate
_MARGIN = 4  # standard deviations, which a server at the tolerated share exceeds about once in 10,000 runs


def most_errors(tries: int) -> int:
    """That a correct server may give in so many tries."""
    deviation = sqrt(tries * _TOLERATED_SHARE * (1 - _TOLERATED_SHARE))
    return int(tries * _TOLERATED_SHARE + _MARGIN * deviation) if tries >= _FEWEST_TRIES else tries


def is_too_frequent(errors: int, tries: int) -> bool:
    return tries >= _FEWEST_TRIES and errors > most_errors(tries)


STEADY = Steady(tries=1000, most_errors=most_errors(1000))


def transient_error(reply: Reply) -> Deviation:
    """A deviation only if it is too frequent."""
    summary = "More than one request in ten gets a server error, which passes when the request is sent again."
    expected = "a server error for at most one request in ten"
    return Deviation(RULE, Symptom.FREQUENT, summary, expected, reply_summary(reply), assertion=STEADY)


def death() -> Deviation:
    summary = "The server died during this scenario or next to it, and no request could be blamed."
    expected, actual = "a server that stays up", "no answer to any request"
    return Deviation(RULE, Symptom.CRASH, summary, expected, actual, severity="data", assertion=STEADY)
