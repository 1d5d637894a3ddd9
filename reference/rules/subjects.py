"""Which of an operation's own rules stands for each subject that operations share, such as a missing table."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from .values import ACCIDENTS

# Pairs of globs, between spaces, and the rule that stands for whatever they match. The first match counts.
Renaming = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Subjects:
    effect: str  # that a valid request does what it says
    unprocessed: str
    request_size: str
    unknown_member: str
    unpadded_base64: str
    table_name: str
    bad_arn: str
    missing_table: str
    arn: str
    enum: str
    capacity: str
    distinct_keys: str
    idle_placeholders: str = "item.placeholder-map"
    refusals: Renaming = ()  # for the shared checks of a request
    outcomes: Renaming = ()  # and for the shared checks of what it did

    def refusal_rule(self, rule: str) -> tuple[str, bool]:
        """The operation's own rule for a shared one, and whether it replaces many, through a glob with a `*`."""
        return _renamed(self.refusals, rule)

    def outcome_rule(self, rule: str) -> str:
        return _renamed(self.outcomes, rule)[0] if self.outcomes else rule


def tag_of(rule: str) -> str:
    """What a flaw keeps of its rule, under one that stands for many."""
    return rule.replace(".", "-").removeprefix("item-")


@cache
def _renamed(renaming: Renaming, rule: str) -> tuple[str, bool]:
    found = ((own, "*" in globs) for globs, own in renaming if any(fnmatchcase(rule, glob) for glob in globs.split()))
    return (rule, False) if rule in ACCIDENTS else next(found, (rule, False))


WRITING = Subjects(
    effect="write.effect",
    unprocessed="write.unprocessed",
    request_size="write.request-size",
    unknown_member="write.unknown-member",
    unpadded_base64="wire.unpadded-key",
    table_name="write.table-name",
    bad_arn="write.bad-arn",
    missing_table="write.missing-table",
    arn="write.table-arn",
    enum="write.enum",
    capacity="capacity.shape",
    distinct_keys="write.distinct-keys",
)
READING = Subjects(
    effect="get.items",
    unprocessed="get.unprocessed-shape",
    request_size="wire.request-size",
    unknown_member="wire.unknown-member",
    unpadded_base64="wire.unpadded-key",
    table_name="get.table-name",
    bad_arn="get.arn-invalid",
    missing_table="get.missing-table",
    arn="get.arn",
    enum="get.capacity-enum",
    capacity="get.capacity-shape",
    distinct_keys="get.distinct-keys",
)
