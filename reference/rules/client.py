"""What an application owes to DynamoDB. Only a watch judges these, since a run has no application."""

from .manuals import guide
from .rule import rule

_ERRORS = guide("Programming.Errors")

UNPROCESSED = rule(
    "client.unprocessed",
    "data",
    "An application sends again the requests and keys that a batch hands back as unprocessed.",
    _ERRORS,
    since="0.4.0",
)
APPLIED_TWICE = rule(
    "client.applied-twice",
    "data",
    "A write that got a server error may have happened. An application sends it again only if a condition or a "
    "ClientRequestToken keeps it from being applied twice.",
    _ERRORS,
    since="0.4.0",
)
RULES = [UNPROCESSED, APPLIED_TWICE]
IDS = [one.id for one in RULES]
