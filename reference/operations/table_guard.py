"""Finding every table that a body names. Bodies come from case files too, and none may reach a real table."""

from collections.abc import Callable, Iterable, Mapping

from ..documents import Json, dump, is_array, is_object
from ..partiql.guard import rename_in_statement

Bind = Callable[[str], str]


def rename_string(body: Json, member: str, allowed: Iterable[str], bind: Bind) -> Json:
    """For a body that names its one table in a member."""
    label = _own_member(body, member, allowed)
    if isinstance(label, str):
        return body | {member: bind(label)}
    _refuse_unless_tiny(label)
    return body


def rename_map(body: Json, member: str, allowed: Iterable[str], bind: Bind) -> Json:
    """For a body whose tables are the keys of one member."""
    tables = _own_member(body, member, allowed)
    if is_object(tables):
        return body | {member: {bind(label): content for label, content in tables.items()}}
    _refuse_unless_tiny(tables)
    return body


def _own_member(body: Json, member: str, allowed: Iterable[str]) -> Json:
    """A lax server might find a table's name in another member, or in whatever stands in place of the body."""
    if not is_object(body):
        _refuse_unless_tiny(body)
        return None
    if foreign := body.keys() - {*allowed, "Unknown"}:
        raise ValueError(f"a step's body cannot have the member {min(foreign)!r}")
    return body.get(member)


def _refuse_unless_tiny(stand_in: Json) -> None:
    if len(dump(stand_in)) > len('"ab"'):  # no table has a name this short
        raise ValueError("a step's body, and the member that names its tables, must have their usual form")


def rename_listed(body: Json, member: str, allowed: Iterable[str], kinds: Mapping[str, Json], bind: Bind) -> Json:
    """For a body with a list of actions, each of which names its table in TableName."""

    def renamed(entry: Json) -> Json:
        _own_member(entry, "", kinds)
        if not is_object(entry):
            return entry
        return {name: rename_string(action, "TableName", kinds.get(name, ()), bind) for name, action in entry.items()}

    return _with_each(body, member, allowed, renamed)


def rename_statements(body: Json, member: str, allowed: Iterable[str], own: Iterable[str], bind: Bind) -> Json:
    """For a body with a list of statements. `own` are the members that each may have."""

    def renamed(entry: Json) -> Json:
        text = _own_member(entry, "Statement", own)
        if isinstance(text, str):
            return entry | {"Statement": rename_in_statement(text, bind)}
        _refuse_unless_tiny(text)
        return entry

    return _with_each(body, member, allowed, renamed)


def _with_each(body: Json, member: str, allowed: Iterable[str], renamed: Callable[[Json], Json]) -> Json:
    entries = _own_member(body, member, allowed)
    if is_array(entries):
        return body | {member: list(map(renamed, entries))}
    _refuse_unless_tiny(entries)
    return body
