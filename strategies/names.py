"""Scenarios name tables by symbol. Every symbol stands for a name of the run's own, so none can reach a real table."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from ..reference.tables import ARN_PREFIX, Table, region_of

OWN_NAME_LENGTH = len("dynacheck-0123456789-01234567-0123")
OWN_TOKEN_LENGTH = 32

DEFINED = re.compile(r"@[a-z]")
MISSING = re.compile(r"@missing(-[0-9]{1,3})?")
SYMBOL = re.compile(
    rf"(arn:|index-arn:|far-arn:)?{DEFINED.pattern}|{MISSING.pattern}|@longest|@too-long|@too-short|@spaced|@accented|arn:@spaced"
)


OWN_TABLE = re.compile(r"dynacheck[-_](?P<created>[0-9]{10})[-_][0-9a-f]{8}[-_][0-9]{4,}(\.Odd_name-|x{200,})?")


def own_name(prefix: str, serial: int, table: Table) -> str:
    """A name of the form OWN_TABLE, if the prefix is a run's."""
    name = f"{prefix}-{serial:04}"
    names = {"punctuated": f"{name}.Odd_name-", "longest": name.ljust(255, "x"), "bare": name.replace("-", "_")}
    return names.get(table.naming, name)


@dataclass(frozen=True)
class Names:
    prefix: str
    tables: Mapping[str, str]
    arns: Mapping[str, str] = field(default_factory=dict[str, str])
    nonce: str = ""  # for tokens

    @classmethod
    def of(cls, symbols: Iterable[str], prefix: str = "dynacheck") -> "Names":
        """For the model alone. They are as long as a run's, since they count towards a statement's length."""
        return cls(prefix, {symbol: f"{prefix}_{symbol[1:]}".ljust(OWN_NAME_LENGTH, "_") for symbol in symbols})

    @property
    def _arn_prefix(self) -> str:
        """The target's own partition, region and account. With another's, AccessDenied would be lawful too."""
        for arn in self.arns.values():
            return arn.rpartition("/")[0] + "/"
        return ARN_PREFIX

    @property
    def region(self) -> str:
        return region_of(self._arn_prefix)

    def token(self, symbol: str) -> str:
        """A server remembers a token for ten minutes, so each play has its own. A long one keeps its end."""
        if not (symbol and self.nonce):
            return symbol
        start, end = symbol[:OWN_TOKEN_LENGTH], symbol[OWN_TOKEN_LENGTH:]
        return sha256(f"{self.nonce}{start!a}".encode()).hexdigest()[:OWN_TOKEN_LENGTH] + end

    def __getitem__(self, symbol: str) -> str:
        if not SYMBOL.fullmatch(symbol):
            raise KeyError(symbol)
        kind, _, name = symbol.partition("@")
        if kind:
            arn = self.arns.get(f"@{name}") or self._arn_prefix + self[f"@{name}"]
            elsewhere = arn.replace(self.region, "eu-west-3" if self.region == "ca-central-1" else "ca-central-1", 1)
            return {"index-arn:": f"{arn}/index/any", "far-arn:": elsewhere}.get(kind, arn)
        own = f"{self.prefix}-{name}"
        odd = {
            "longest": own.ljust(255, "x"),
            "too-long": own.ljust(256, "x"),
            "too-short": "_-",  # the prefix cannot fit, but no valid table has this name
            "spaced": f"{own} name",
            "accented": f"{own}-é",
        }
        return self.tables.get(symbol) or odd.get(name, own)

    def unbind(self, text: str) -> str:
        """Put the symbols back, so that what a target said reads the same in every run."""
        if self.prefix[-8:] not in text:
            return text
        odd = ("arn:@spaced", "@too-long", "@longest", "@spaced", "@accented")
        symbols = {self[symbol]: symbol for symbol in (*odd, *self.tables)}
        symbols = {self[f"far-arn:{symbol}"]: f"far-arn:{symbol}" for symbol in self.arns} | symbols
        for name, symbol in ({arn: f"arn:{symbol}" for symbol, arn in self.arns.items()} | symbols).items():
            text = text.replace(name, symbol)
        return text.replace(f"{self.prefix}-", "@")
