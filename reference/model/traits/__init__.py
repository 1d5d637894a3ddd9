"""Whatever sets a request apart from the plainest one, each declared once.

The traits that survive reduction name a finding, so a request with nothing special must have none. Saved cases hold
their tags and rules. The modules of this package find them in a request's parts.
"""

from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from ...apis import Api
from ...rules import holds


class Kind(IntEnum):
    """From the rarest in requests to the commonest."""

    TRAP = auto()  # sent only to catch one shortcut
    FORM = auto()  # how the request is put
    LIMIT = auto()  # near one, or weighed in a way of its own
    LOGIC = auto()  # how the parts of an expression work together
    CONSTRUCT = auto()  # an operator or a function
    PATH = auto()
    SELECTION = auto()
    KEYS = auto()
    HISTORY = auto()  # what the table held before
    ODDITY = auto()  # of a value
    VALUE = auto()
    TYPE = auto()  # one that comes with more telling traits
    CIRCUMSTANCE = auto()
    COMMON = auto()
    OPERANDS = auto()  # what a construct meets. These complete its name in a finding's id


class Trait(NamedTuple):
    tag: str
    rule: str = ""  # the one that it exercises. A trait without a rule never takes the blame
    kind: Kind = Kind.COMMON
    implies: tuple[str, ...] = ()  # the tags of more general traits that come with it

    def under(self, rule: str) -> "Trait":
        """Where its rule depends on the operation, or on what is being judged."""
        return Trait(self.tag, rule, self.kind, self.implies)


Traits = frozenset[Trait]


def tags(*names: str) -> Traits:
    """Traits that only tell variants of a rule apart."""
    return frozenset(Trait(name) for name in names if name)


def in_force(traits: Iterable[Trait], api: Api) -> Traits:
    """Where a trait's own rule does not hold, the trait still describes the request."""
    return frozenset(trait if not trait.rule or holds(trait.rule, api) else Trait(trait.tag) for trait in traits)


def most_specific(traits: Traits) -> Trait | None:
    implied = {tag for trait in traits if trait.rule for tag in trait.implies}
    candidates = (trait for trait in traits if trait.rule and trait.tag not in implied)
    return min(candidates, key=lambda trait: (trait.kind, trait.tag, trait.rule), default=None)


# How a request is put
INDENTED = Trait("indented-and-escaped", "wire.request", Kind.FORM)
SPELLED_HEADERS = Trait("spelled-headers", "wire.request", Kind.FORM)  # the request's spelling replaces this tag
GZIP = Trait("gzip", "wire.gzip-request", Kind.FORM)
ACCEPTING_GZIP = Trait("accepting-gzip", "wire.gzip-response", Kind.FORM)
LAX_NUMBER = Trait("lax-number", "wire.lax-json", Kind.FORM)
STRING_FOR_BOOLEAN = Trait("string-for-boolean", "wire.boolean", Kind.FORM)
NULL_MEMBER = Trait("null-member", "wire.null-member", Kind.FORM)
UNKNOWN_MEMBER = Trait("unknown-member", kind=Kind.FORM)
CONDITION = Trait("condition", "write.condition", Kind.FORM)
ARN = Trait("arn", kind=Kind.FORM)
ARN_AND_NAME = Trait("arn-and-name", "get.arn-and-name", Kind.FORM, ("arn",))
TWO_SPELLINGS = Trait("two-spellings", "get.duplicate-number", Kind.FORM)
ASKING_CAPACITY = {mode: Trait(f"asking-{mode.lower()}", kind=Kind.FORM) for mode in ("TOTAL", "INDEXES")}
ASKING_SIZE = Trait("asking-size", "metrics.size", Kind.FORM)
ASKING_OLD_ITEM = Trait("asking-old-item", "item.return-all", Kind.FORM)
FOREIGN_CHARACTERS = Trait("foreign-characters", "appsync.base64", Kind.FORM)

# Counts and sizes
SEVERAL_ITEMS = Trait("several-items")
SEVERAL_TABLES = Trait("several-tables", "appsync.scope", Kind.CIRCUMSTANCE)
FULL_BATCH = Trait("full-batch", kind=Kind.LIMIT)
OVER_25 = Trait("over-25", kind=Kind.LIMIT)
LARGE_STORED_ITEMS = Trait("large-stored-items", "transact.payload-not-stored", Kind.LIMIT, ("large-answer",))
LONGEST_TABLE_NAME = Trait("longest-name", kind=Kind.LIMIT)
LARGE_BODY = Trait("large-body", kind=Kind.LIMIT)
LARGE_ANSWER = Trait("large-answer", "get.response-size", Kind.KEYS)
LARGE_ITEM = Trait("large-item", "size.item-limit", Kind.KEYS)
SIZEABLE_ITEM = Trait("sizeable-item")
LARGE_WITH_LOCAL_INDEX = Trait("large-with-local-index", "size.lsi", Kind.LIMIT, ("large-item",))
LONG_KEY = Trait("long-key", kind=Kind.LIMIT)
LONG_INDEX_KEY = Trait("long-index-key", "write.index-key-size", Kind.LIMIT)
LONG_NAME = Trait("long-name", "value.name-long", Kind.LIMIT, ("large-item",))

# Keys and indexes
RANGE_KEY, NUMBER_KEY, BINARY_KEY = Trait("range-key"), Trait("number-key"), Trait("binary-key")
RESPELLED_KEY = Trait("respelled-key", kind=Kind.KEYS)
SAME_KEY_IN_TWO_TABLES = Trait("same-key-in-two-tables", kind=Kind.KEYS)
SAME_WHEN_JOINED = Trait("same-when-joined", "", Kind.KEYS, ("same-hash-key", "same-range-key"))
SAME_KEY_PART = (Trait("same-hash-key", kind=Kind.KEYS), Trait("same-range-key", kind=Kind.KEYS))
INDEXED = Trait("indexed")
ABSENT_INDEX_KEY = Trait("absent-index-key", "write.index-sparse", Kind.CIRCUMSTANCE)
LATE_INDEX, RECREATED_TABLE = Trait("added-index"), Trait("recreated-table")
ODD_TABLE_NAME, PROVISIONED = Trait("odd-table-name"), Trait("provisioned")
GLOBAL_INDEX, LOCAL_INDEX = Trait("global"), Trait("local")

# What an action meets, and what the server makes of it
UPDATE, CHECK = Trait("update"), Trait("check")
BESIDE_FAILURE = Trait("beside-another-failure", "transact.all-reasons", Kind.TRAP)
BESIDE_FALSE_CONDITION = Trait("beside-a-false-condition", "item.error-order", Kind.TRAP)
ASKING_ITEM_ON_FAILURE = Trait("asking-item-on-failure", "item.failed-item", Kind.FORM)
ASKING_UPDATED = Trait("asking-updated", "item.return-updated", Kind.FORM)
ASKING_NEW_ITEM = Trait("asking-new-item", "item.return-all", Kind.FORM)
NEW = Trait("new")  # of what a write returns
REPLAY = Trait("replay", "transact.token-replay", Kind.TRAP)
DELETE = Trait("delete")
OVERWRITE = Trait("overwrite", "write.put-replaces", Kind.HISTORY)
ABSENT_ITEM = Trait("absent-item")
INDEX_ENTRY = Trait("index-entry", "capacity.index", Kind.HISTORY)
INDEX_ENTRY_REPLACED = Trait("index-entry-replaced", "capacity.index-change", Kind.HISTORY, ("index-entry",))
INDEX_ENTRY_UNCHANGED = Trait("index-entry-unchanged", "capacity.index-change", Kind.HISTORY, ("index-entry-replaced",))
EVENTUAL = Trait("eventual")  # of a read's price
LAGGING = Trait("eventual-read", "get.items", Kind.HISTORY)  # of a read that is only wrong if it never catches up
# A returned item of nothing but its key may be an earlier version, or one that lost its attributes. Reduction tells.
BARE_EARLIER_VERSION = Trait("earlier-version", "get.consistent-read")
PARTIAL_ANSWER = Trait("partial-answer", kind=Kind.CIRCUMSTANCE)
PARTLY_UNPROCESSED = Trait("partly-unprocessed", kind=Kind.HISTORY)

# Selections
ATTRIBUTES_TO_GET = Trait("attributes-to-get", "get.attributes-to-get", Kind.SELECTION)
PROJECTION = Trait("projection", "get.projection", Kind.SELECTION)
PLACEHOLDER = Trait("placeholder", "get.names-literal", Kind.SELECTION, ("projection",))
NESTED_PATH = Trait("nested-path", "get.projection-nested", Kind.SELECTION, ("projection",))
LIST_INDEX = Trait("list-index", "get.projection-list", Kind.SELECTION, ("projection",))
DEAD_END = Trait("dead-end", "get.projection-no-match", Kind.SELECTION, ("nested-path", "list-index"))
NOTHING_SELECTED = Trait("nothing-selected", DEAD_END.rule, Kind.SELECTION, ("attributes-to-get", *DEAD_END.implies))
SPACES = Trait("spaces", "get.projection-syntax", Kind.FORM, ("projection",))
LONG_SELECTED_NAME = LONG_NAME.under("get.name-size")
LONG_EXPRESSION = Trait("long-expression", "get.projection-size", Kind.LIMIT)
LARGE_CONSTANTS = Trait("large-values", "item.substitution-size", Kind.LIMIT, ("large-item",))
LONG_PLACEHOLDER = Trait("long-placeholder", "get.names-key-size", Kind.LIMIT)
LONG_PATH = Trait("long-path", "get.projection-depth", Kind.LIMIT)
HIGH_INDEX = Trait("high-index", "get.projection-index-range", Kind.LIMIT)
SELECTING_JAVASCRIPT_NAME = Trait("selecting-javascript-name", "", Kind.TRAP, ("javascript-name",))
SELECTING_PATH_LIKE_NAME = Trait("selecting-path-like-name", kind=Kind.TRAP)

# Names and values. values.py also derives one from each type, and from each kind of text.
JAVASCRIPT_NAME = Trait("javascript-name", "value.round-trip", Kind.TRAP)
TYPE_AS_NAME = Trait("type-as-name", "value.round-trip", Kind.TRAP)
DEEP = Trait("deep", "value.depth", Kind.ODDITY)
FALSE = Trait("false", "value.round-trip", Kind.VALUE)
REPEATS_IN_LIST = Trait("repeats-in-list", "value.round-trip", Kind.VALUE)
MULTIBYTE = Trait("multibyte", "size.string", Kind.LIMIT)
FOREIGN_DIGIT = Trait("foreign-digit", "number.unicode-digit", Kind.ODDITY)
ZERO_WITH_EXPONENT = Trait("zero-with-exponent", "number.zero-exponent", Kind.ODDITY)
EXTREME_MAGNITUDE = Trait("extreme-magnitude", "number.range", Kind.ODDITY, ("exponent",))
MANY_DIGITS = Trait("many-digits", "number.precision", Kind.ODDITY)
PLUS_SIGN = Trait("plus-sign", "number.syntax", Kind.ODDITY)
BARE_POINT = Trait("bare-point", "number.syntax", Kind.ODDITY)
EXPONENT = Trait("exponent", "number.syntax", Kind.ODDITY)
SPARE_ZEROS = Trait("spare-zeros", "number.normalise", Kind.ODDITY)
NEGATIVE = Trait("negative", "value.round-trip", Kind.VALUE)
FRACTION = Trait("fraction", "value.round-trip", Kind.VALUE)
ZERO = Trait("zero", "value.round-trip", Kind.VALUE)

# Under a key with one of these, a server that compares numbers as text, or as floats, does not find the item.
EASILY_MISSED = frozenset(trait.tag for trait in (RESPELLED_KEY, MANY_DIGITS))
# Removing something from a scenario can add these.
BY_PRODUCTS = frozenset(trait.tag for trait in (ABSENT_ITEM, NOTHING_SELECTED, DEAD_END, ABSENT_INDEX_KEY, EVENTUAL))
