"""Finding every table that a body names. Bodies come from case files too, and none may reach a real table."""

from collections.abc import Callable, Iterable, Mapping

from ..documents import Json, dump, is_object
from ..partiql.guard import rename_in_statement

Bind = Callable[[str], str]


def rename_string(body: Json, member: str, allowed: Iterable[str], bind: Bind) -> Json:
    """For a body that names its one table in a member."""
    return _renamed(body, member, allowed, str, bind)


def rename_map(body: Json, member: str, allowed: Iterable[str], bind: Bind) -> Json:
    """For a body whose tables are the keys of one member."""
    return _renamed(body, member, allowed, dict, lambda tables: {bind(label): tables[label] for label in tables})


def rename_each(body: Json, member: str, allowed: Iterable[str], rename: Callable[[Json], Json]) -> Json:
    """For a body with a list, whose entries name its tables."""
    return _renamed(body, member, allowed, list, lambda entries: list(map(rename, entries)))


def rename_actions(entry: Json, kinds: Mapping[str, Json], bind: Bind) -> Json:
    """For an entry whose members are actions, each of which names its table in TableName."""
    if not _is_guarded_object(entry, kinds):
        return entry
    return {name: rename_string(action, "TableName", kinds.get(name, ()), bind) for name, action in entry.items()}


def rename_statement(entry: Json, allowed: Iterable[str], bind: Bind) -> Json:
    return _renamed(entry, "Statement", allowed, str, lambda text: rename_in_statement(text, bind))


def _renamed(body: Json, member: str, allowed: Iterable[str], form: type, rename: Callable[[Json], Json]) -> Json:
    """With the member that names its tables renamed, if that has its usual form."""
    found = body.get(member) if _is_guarded_object(body, allowed) else None
    if isinstance(found, form):
        return body | {member: rename(found)}
    _refuse_unless_tiny(found)
    return body


def _is_guarded_object(body: Json, allowed: Iterable[str]) -> bool:
    """A lax server might find a table's name in another member, or in whatever stands in place of the body."""
    if not is_object(body):
        _refuse_unless_tiny(body)
    elif foreign := body.keys() - {*allowed, "Unknown"}:
        raise ValueError(f"a step's body cannot have the member {min(foreign)!r}")
    return is_object(body)


def _refuse_unless_tiny(stand_in: Json) -> None:
    if len(dump(stand_in)) > len('"ab"'):  # no table has a name this short
        raise ValueError("a step's body, and the member that names its tables, must have their usual form")
