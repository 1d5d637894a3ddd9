"""Planted faults: ways in which the bundled server can be made wrong."""

from . import examples
from .examples import Lenient
from .fault import Deferring, Fault, OfRule, hyphenated, written_in

__all__ = ["FAULTS", "Deferring", "Fault", "OfRule", "hyphenated", "written_in"]

FAULTS = {
    fault.name: fault for fault in [*written_in(examples), Lenient("write.count-total"), Lenient("write.key-extra")]
}
