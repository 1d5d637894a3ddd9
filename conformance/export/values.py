"""Comparing JSON."""

import json
import re
from contextlib import suppress
from decimal import Context, Decimal
from typing import Any, TypeGuard

from ...reference.assertions import AnyOf, Between, Exactly, InOrder, Some, Text


def is_map(data: Any) -> TypeGuard[dict[str, Any]]:
    return isinstance(data, dict)


def is_list(data: Any) -> TypeGuard[list[Any]]:
    return isinstance(data, list)


def expand(data: Any) -> Any:
    if isinstance(data, str):
        return re.sub(r"\$\{([^*{}]{1,16})\*([0-9]{1,9})\}", lambda recipe: recipe[1] * int(recipe[2]), data)
    if is_map(data):
        return {expand(name): expand(value) for name, value in data.items()}
    return list(map(expand, data)) if is_list(data) else data


def find(data: Any, *path: str) -> Any:
    """None where the path leads nowhere. A table is found by name or ARN, and in a list by its TableName."""
    for name in path:
        if is_list(data):
            data = {str(find(entry, "TableName")): entry for entry in data}
        bare = name.removeprefix("arn:")
        data = next((data[one] for one in (name, bare, f"arn:{bare}") if one in data), None) if is_map(data) else None
    return data


def canonical(data: Any, name: str = "") -> str:
    """The same whatever the order of members and sets, and however numbers are spelled."""
    if is_map(data):
        return "{" + ", ".join(f"{key!r}: {canonical(data[key], key)}" for key in sorted(data)) + "}"
    if is_list(data):
        elements = [canonical(element, name) for element in data]
        return "[" + ", ".join(elements if name == "L" else sorted(elements)) + "]"
    if isinstance(data, str) and name in ("N", "NS"):
        with suppress(ArithmeticError):
            data = str(Decimal(data).normalize(Context(prec=99)) or 0)
    return json.dumps(float(data) if type(data) is int else data)


def plain(item: Any) -> Any:
    """A resolver's typed item as its result shows it."""

    def value(typed: Any) -> Any:
        [(kind, data)] = typed.items()
        if kind in ("L", "NS"):
            return list(map(value if kind == "L" else float, data))
        return plain(data) if kind == "M" else float(data) if kind == "N" else None if kind == "NULL" else data

    return {name: value(typed) for name, typed in item.items()}


def matches(pattern: Any, found: Any) -> bool:
    if is_map(pattern):
        return is_map(found) and all(
            matches(pattern.get(name, pattern.get("*", Some("value"))), found.get(name))
            for name in (pattern.keys() - {"*"}) | found.keys()
        )
    if is_list(pattern):
        return (
            is_list(found)
            and len(found) <= len(pattern)
            and all(any(matches(one, element) for one in pattern) for element in found)
            and all(any(matches(one, element) for element in [*found, None]) for one in pattern)
        )
    is_number = type(found) in (int, float)
    match pattern:
        case AnyOf(patterns):
            return any(matches(one, found) for one in expand(patterns))
        case InOrder(patterns):
            return is_list(found) and len(found) == len(patterns) and all(map(matches, expand(patterns), found))
        case Exactly(item):
            return canonical(expand(item)) == canonical(found)
        case Between(least, most):
            return least <= len(found) <= most if is_map(found) else is_number and least <= found <= most
        case Text(regex):
            return isinstance(found, str) and bool(re.search(regex, found))
        case Some(kind):
            return {"value": True, "list": is_list(found), "number": is_number}[kind]
        case _:
            return pattern == found
