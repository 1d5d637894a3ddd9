"""Drawing valid batches, by construction."""

import re
from collections.abc import Iterator

from ..reference.apis import MAX_KEYS, MAX_WRITES
from ..reference.documents import Object, Path
from ..reference.projection import RESERVED_WORDS
from ..reference.values import Item, Value
from .build import delete, projection, put, read_from, write_to
from .scenario import Step
from .tables import index_keys, key
from .world import World

_CAPACITY = [None, None, "TOTAL", "INDEXES", "NONE"]


def valid_write(world: World, plain: bool = False) -> Step:
    """A `plain` batch has room for more, and names its tables by name."""
    # A resolver document has only puts or only deletes.
    only = world.pick([put, put, delete]) if world.api == "appsync" else None
    tables: Object = {}
    for symbol in world.some(list(world.tables), 3):
        tables[symbol] = [
            delete(world.spelling(one))
            if (only or world.pick([put, put, delete])) is delete
            else put(world.item(symbol, world.spelling(one)))
            for one in world.some(world.keys[symbol], 3)
        ]
    if not plain and world.rarely(8):
        symbol = world.pick(list(tables))
        room = MAX_WRITES - sum(map(len, tables.values()))
        filler = [(only or put)(one) for one in fresh_keys(world, symbol, world.pick([room, room // 2]))]
        tables[symbol] = world.pick([filler + tables[symbol], tables[symbol] + filler])
    options = {
        "ReturnConsumedCapacity": world.pick(_CAPACITY),
        "ReturnItemCollectionMetrics": world.pick([None] * 3 + ["SIZE", "NONE"]),
    }
    return write_to(_labelled(world, tables, plain), **{name: value for name, value in options.items() if value})


def valid_read(world: World, plain: bool = False) -> Step:
    styles = {
        "2012-08-10": [_expression, _expression, _attributes],
        "2011-12-05": [_attributes],
        "appsync": [_expression],
    }
    select = world.pick(styles[world.api])
    tables: Object = {}
    for symbol in world.some(list(world.tables), 3):
        consistent = world.pick([True, True, True, False, None])
        tables[symbol] = {"Keys": [world.spelling(one) for one in world.some(world.keys[symbol], 4)]}
        tables[symbol] |= {} if consistent is None else {"ConsistentRead": consistent}
        tables[symbol] |= select(world, symbol) if not plain and world.rarely(2) else {}
    if not plain and world.rarely(10):
        symbol = world.pick(list(tables))
        room = MAX_KEYS - sum(len(entry["Keys"]) for entry in tables.values())
        tables[symbol]["Keys"][:0] = fresh_keys(world, symbol, world.pick([room, room // 3]))
    capacity = world.pick(_CAPACITY)
    return read_from(_labelled(world, tables, plain), **({"ReturnConsumedCapacity": capacity} if capacity else {}))


def fresh_keys(world: World, symbol: str, count: int) -> list[Item]:
    return [key(world.tables[symbol], serial) for serial in range(100, 100 + count)]


def _labelled(world: World, tables: Object, plain: bool) -> Object:
    arn = world.pick(list(tables)) if world.api == "2012-08-10" and not plain and world.rarely(16) else None
    return {f"arn:{symbol}" if symbol == arn else symbol: content for symbol, content in tables.items()}


def _paths(value: Value, path: Path) -> Iterator[Path]:
    """The paths into a value, and dead ends beside them."""
    yield path
    children = value["M"].items() if "M" in value else enumerate(value.get("L", ()))
    for step, child in children:
        yield from _paths(child, (*path, step))
    if "M" in value or "L" in value:
        yield from [(*path, "absent"), (*path, 50)]


def _aims(world: World) -> list[Path]:
    recent = world.items[-6:]
    return list(
        dict.fromkeys(
            [("v",), *(path for item in recent for name, value in item.items() for path in _paths(value, (name,)))]
        )
    )


def _attributes(world: World, _symbol: str) -> Object:
    return {"AttributesToGet": [path[0] for path in world.some([path for path in _aims(world) if len(path) == 1], 4)]}


def _expression(world: World, symbol: str) -> Object:
    table = world.tables[symbol]
    scalars = {name for name, _ in table.key} | index_keys(table).keys()
    chosen: list[Path] = [(name,) for name, _ in table.key] if world.api == "appsync" else []
    for path in world.some(_aims(world), 5):
        if not (path[1:] and path[0] in scalars) and not any(_clash(path, other) for other in chosen):
            chosen.append(path)
    placeholders: dict[str, str] = {}
    always = world.rarely(4)

    def spell(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        if always or step.upper() in RESERVED_WORDS or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", step):
            return ".#" + placeholders.setdefault(step, f"n{len(placeholders)}")
        return f".{step}"

    expression = world.pick([", ", ","]).join("".join(map(spell, path))[1:] for path in chosen or [("v",)])
    return projection(expression, **{placeholder: name for name, placeholder in placeholders.items()})


def _clash(one: Path, other: Path) -> bool:
    fork = next(((a, b) for a, b in zip(one, other, strict=False) if a != b), None)
    return fork is None or type(fork[0]) is not type(fork[1])
