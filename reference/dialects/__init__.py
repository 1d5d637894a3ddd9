"""A dialect is a wire codec and a table of limits. The model behind the three is one."""

from functools import cache

from ..apis import Api, Era, limits_of
from .appsync import AppSync
from .dialect import Answer, Dialect
from .v2011 import V2011
from .v2012 import V2012

__all__ = ["V2011", "V2012", "Answer", "AppSync", "Dialect", "dialect_of"]


@cache
def dialect_of(api: Api, era: Era = "documented") -> Dialect:
    return {"2012-08-10": V2012, "2011-12-05": V2011, "appsync": AppSync}[api](limits_of(api, era))
