"""DynamoDB's numbers: decimal text of up to 38 digits, which AWS checks for syntax, then range, then precision."""

import re
from typing import NamedTuple

from ..caching import cached_if_short

_LITERAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?)(\d+))?")
_SMALL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,20}")

MAX_DIGITS = 38
MAGNITUDES = range(-129, 127)

UNREADABLE = "The parameter cannot be converted to a numeric value"
OVERFLOW = "Number overflow. Attempting to store a number with magnitude larger than supported range"
UNDERFLOW = "Number underflow. Attempting to store a number with magnitude smaller than supported range"


class BadNumber(ValueError):
    def __init__(self, rule: str, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.rule, self.kind = rule, kind


class Number(NamedTuple):
    """The value 0.`digits` times ten to the `magnitude`. Zero has no digits."""

    negative: bool
    digits: str
    magnitude: int

    def __str__(self) -> str:
        if not self.digits:
            return "0"
        whole = self.digits[: max(self.magnitude, 0)].ljust(self.magnitude, "0") or "0"
        fraction = "0" * -self.magnitude + self.digits[max(self.magnitude, 0) :]
        return ("-" if self.negative else "") + whole + (f".{fraction}" if fraction else "")


@cached_if_short
def parse(text: str) -> Number:
    literal = _LITERAL.fullmatch(text)
    if not literal:
        raise BadNumber("number.syntax", f"{UNREADABLE}: {text}" if text else UNREADABLE)
    sign, whole, fraction, exponent_sign, exponent = literal.groups("")
    exponent = exponent.lstrip("0") or "0"
    if len(exponent) > 9:  # near or past the 32 bits that AWS reads it into
        raise BadNumber("number.huge-exponent", f"{UNREADABLE}: {text}")
    digits = whole + fraction
    digits = (digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)).lstrip("0")
    magnitude = (len(digits) or 1) - len(fraction) + int(exponent_sign + exponent)
    if magnitude not in MAGNITUDES:
        rule = "number.range" if digits else "number.zero-exponent"
        raise BadNumber(rule, *((OVERFLOW, "overflow") if magnitude > 0 else (UNDERFLOW, "underflow")))
    digits = digits.rstrip("0")
    if len(digits) > MAX_DIGITS:
        raise BadNumber("number.precision", "Attempting to store more than 38 significant digits in a Number")
    return Number(sign == "-", digits, magnitude)


@cached_if_short
def normalise(text: str) -> str:
    """The one spelling in which AWS returns this number."""
    return text if _SMALL_INTEGER.fullmatch(text) else str(parse(text))
