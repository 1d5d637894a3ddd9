"""What a correct server may do, and a client must therefore survive."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ..documents import Json, is_array, is_object

# The fields of Chaos whose effects are counted.
Injection = Literal["unprocessed", "throttle", "errors", "stale", "conflicts", "throughput"]


@dataclass(frozen=True)
class Chaos:
    """The default is none of it. Rates are between 0 and 1."""

    seed: int = 0
    unprocessed: float = 0.0  # of a batch's requests or keys
    throttle: float = 0.0  # of reads and writes, refused whole
    errors: float = 0.0  # of requests, answered with a 5xx before or after they took effect
    stale: float = 0.0  # of eventually consistent reads, answered from an earlier state
    shuffle: bool = False  # whatever has no order
    open_answers: bool = False  # any of the answers that the records leave open
    create_seconds: float = 0.0  # for which a new table is CREATING
    throughput: bool = False  # provisioned throughput is enforced
    conflicts: float = 0.0  # of transactions and single writes, refused for a rival. Reads may then see half a commit

    def __post_init__(self) -> None:
        rates = (self.unprocessed, self.throttle, self.errors, self.stale, self.conflicts)
        if not all(0 <= rate <= 1 for rate in rates):
            raise ValueError("a rate must be between 0 and 1")

    @classmethod
    def everything(cls, seed: int = 0) -> "Chaos":
        return cls(
            seed,
            unprocessed=0.1,
            throttle=0.03,
            errors=0.03,
            stale=0.3,
            shuffle=True,
            open_answers=True,
            create_seconds=0.2,
            throughput=True,
            conflicts=0.03,
        )


def shuffled(document: Json, mix: Callable[[list[Json]], object], ordered: bool = False) -> Json:
    """Reorder every object's members and every list whose order means nothing."""
    if is_object(document):
        keep = ("L", "SizeEstimateRangeGB", "AttributesToGet", "Responses")
        keep += ("Items",) if "ScannedCount" in document else ()
        members = [(name, shuffled(value, mix, name in keep)) for name, value in document.items()]
        mix(members)
        return dict(members)
    if is_array(document):
        elements = [shuffled(element, mix) for element in document]
        if not ordered:
            mix(elements)
        return elements
    return document
