"""Naming a finding: which rule takes the blame for a reduced deviation, and under which variant."""

from ..model.batch import Trait, Traits
from ..model.lookalikes import BLURS

# Where several traits are needed to provoke a deviation, the first of these prefixes names the culprit: how a request
# is put before what it holds, limits before ordinary values, and what nearly every request has last.
_CULPRITS = (
    "wire.", "write.unknown-member", "write.condition", "get.arn-and-name", "get.arn", "write.table-arn",
    "get.duplicate-number", "get.capacity-shape", "capacity.shape", "metrics.", "size.lsi", "size.string",
    "size.binary", "size.set", "size.list-map", "size.bool-null", "size.number", "write.count", "get.max-keys",
    "write.index-key-size", "write.key-size", "get.key-size", "get.name-size", "get.names-key-size",
    "get.projection-size", "get.projection-depth", "get.projection-index-range", "get.projection-syntax",
    "get.projection-no-match", "get.projection-list", "get.projection-nested", "get.names", "get.projection",
    "get.attributes-to-get", "value.name-long", "size.item-limit", "get.response-size", "write.number-key",
    "get.number-key", "write.distinct-keys", "get.distinct-keys", "appsync.base64", "write.put-replaces",
    "number.unicode-digit", "number.zero-exponent", "number.range", "number.precision", "number.", "value.depth",
    "value.empty-allowed", "value.round-trip", "capacity.index-change", "capacity.index", "get.capacity-unprocessed",
    "get.capacity", "capacity.", "write.unprocessed", "get.unprocessed-shape", "appsync.unprocessed",
    "write.index-sparse", "appsync.scope", "",
)  # fmt: skip
# These are the culprit wherever they are needed at all.
_TELLING = ("javascript-name", "selecting-javascript-name", "selecting-path-like-name", *BLURS)
# These come with more telling tags of the same rule.
_VAGUE = ("list", "map", "number", "boolean", "same-hash-key", "same-range-key")


def blame(operation: str, rule: str, symptom: str, traits: Traits) -> tuple[str, str]:
    """The rule and the variant, given the traits without which the deviation does not occur."""
    culprit = min((trait for trait in traits if trait.rule), key=_rank, default=None)
    words = {culprit.tag} if culprit else {trait.tag for trait in traits}
    if operation == "BatchGetItem" and not rule.startswith("get."):
        words.add("get")
    elif operation == "BatchDeleteItem" and rule != "appsync.key-only":
        words.add("delete")
    return culprit.rule if culprit else rule, "-".join([*sorted(words), symptom])


def _rank(trait: Trait) -> tuple[bool, int, bool, str]:
    place = next(n for n, prefix in enumerate(_CULPRITS) if trait.rule.startswith(prefix))
    return trait.tag not in _TELLING, place, trait.tag in _VAGUE, trait.tag
