"""A dialect is a wire codec and a table of limits. The model behind the three is one."""

from functools import cache

from ..apis import Api, Era, limits_of
from ..http import Request
from .appsync import AppSync
from .dialect import Dialect
from .v2011 import V2011
from .v2012 import V2012

__all__ = ["V2011", "V2012", "AppSync", "Dialect", "dialect_of", "version_of"]


@cache
def dialect_of(api: Api, era: Era = "documented") -> Dialect:
    return {"2012-08-10": V2012, "2011-12-05": V2011, "appsync": AppSync}[api](limits_of(api, era))


def version_of(request: Request, era: Era = "documented") -> V2012:
    """Which of DynamoDB's two APIs a request is for."""
    older = request.headers.get("x-amz-target", "").startswith(V2011.service)
    dialect = dialect_of("2011-12-05" if older else "2012-08-10", era)
    assert isinstance(dialect, V2012)
    return dialect
