"""Drawing valid batches, by construction."""

import re
from collections.abc import Iterator

from ...reference.apis import MAX_KEYS, MAX_WRITES
from ...reference.documents import Object, Path
from ...reference.expressions.projection import RESERVED_WORDS
from ...reference.items.values import Item, Value
from ..builder import ScenarioBuilder
from ..scenario import Step
from ..tables import index_keys
from .batches import delete, projection, put, read_from, write_to

_MOST_PATHS = 12


def valid_write(builder: ScenarioBuilder, plain: bool = False) -> Step:
    """A `plain` batch has room for more, and names its tables by name."""
    # A resolver document has only puts or only deletes.
    only = builder.pick([put, put, delete]) if builder.api == "appsync" else None
    tables: Object = {}
    for symbol in builder.some(list(builder.tables), 3):
        tables[symbol] = [
            delete(builder.spelling(one))
            if (only or builder.pick([put, put, delete])) is delete
            else put(builder.item(symbol, builder.spelling(one)))
            for one in builder.some(builder.keys[symbol], 3)
        ]
    if not plain and builder.uses("long batches", 4):
        symbol, kind = builder.pick(list(tables)), only or builder.pick([put, put, delete])
        filler = list(map(kind, _fillers(builder, symbol, MAX_WRITES - sum(map(len, tables.values())))))
        tables[symbol] = builder.pick([filler + tables[symbol], tables[symbol] + filler])
    options = {
        "ReturnConsumedCapacity": _capacity(builder),
        "ReturnItemCollectionMetrics": builder.uses("metrics", 2) and builder.pick(["SIZE", "SIZE", "NONE"]),
    }
    return write_to(_labelled(builder, tables, plain), **{name: value for name, value in options.items() if value})


def valid_read(builder: ScenarioBuilder, plain: bool = False) -> Step:
    styles = {
        "2012-08-10": [_expression, _expression, _attributes],
        "2011-12-05": [_attributes],
        "appsync": [_expression],
    }
    select = builder.pick(styles[builder.api])
    tables: Object = {}
    for symbol in builder.some(list(builder.tables), 3):
        consistent = builder.pick([True, True, True, False, None])
        tables[symbol] = {"Keys": [builder.spelling(one) for one in builder.some(builder.keys[symbol], 4)]}
        tables[symbol] |= {} if consistent is None else {"ConsistentRead": consistent}
        tables[symbol] |= (
            select(builder, symbol) if not plain and builder.has("selections") and not builder.rarely(4) else {}
        )
    if not plain and builder.uses("long batches", 5):
        symbol = builder.pick(list(tables))
        room = MAX_KEYS - sum(len(entry["Keys"]) for entry in tables.values())
        tables[symbol]["Keys"][:0] = _fillers(builder, symbol, room)
    capacity = _capacity(builder)
    return read_from(_labelled(builder, tables, plain), **({"ReturnConsumedCapacity": capacity} if capacity else {}))


def _fillers(builder: ScenarioBuilder, symbol: str, room: int) -> list[Item]:
    """Half of the time, they fill the batch."""
    return builder.fillers(symbol, builder.pick([room, builder.size(room)]))


def _capacity(builder: ScenarioBuilder) -> str | None:
    return builder.pick([None, "TOTAL", "INDEXES", "INDEXES", "NONE"]) if builder.has("capacity") else None


def _labelled(builder: ScenarioBuilder, tables: Object, plain: bool) -> Object:
    arn = builder.pick(list(tables)) if builder.api == "2012-08-10" and not plain and builder.uses("ARNs", 8) else None
    return {f"arn:{symbol}" if symbol == arn else symbol: content for symbol, content in tables.items()}


def _paths(value: Value, path: Path) -> Iterator[Path]:
    """The paths into a value, and dead ends beside them."""
    yield path
    elements: list[Value] = value.get("L", [])
    children: list[tuple[str | int, Value]] = [*value.get("M", {}).items(), *enumerate(elements)]
    for step, child in children[:3] + children[3:][-3:]:
        yield from _paths(child, (*path, step))
    if "M" in value or "L" in value:
        yield from [(*path, "absent"), (*path, len(elements))]


def _aims(builder: ScenarioBuilder) -> list[Path]:
    recent = builder.items[-6:]
    return list(
        dict.fromkeys(
            [
                ("v",),
                *(path for item in recent for path in _paths({"M": item}, ()) if path and isinstance(path[0], str)),
            ]
        )
    )


def _attributes(builder: ScenarioBuilder, _symbol: str) -> Object:
    return {
        "AttributesToGet": [path[0] for path in builder.some([path for path in _aims(builder) if len(path) == 1], 4)]
    }


def _expression(builder: ScenarioBuilder, symbol: str) -> Object:
    table = builder.tables[symbol]
    scalars = {name for name, _ in table.key} | index_keys(table).keys()
    chosen: list[Path] = [(name,) for name, _ in table.key] if builder.api == "appsync" else []
    for path in builder.some(_aims(builder), builder.size(_MOST_PATHS) + 2):
        if not (path[1:] and path[0] in scalars) and not any(_clash(path, other) for other in chosen):
            chosen.append(path)
    placeholders: dict[str, str] = {}
    always = builder.rarely(4)

    def spell(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        if always or step.upper() in RESERVED_WORDS or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,30}", step):
            return ".#" + placeholders.setdefault(step, f"n{len(placeholders)}")
        return f".{step}"

    expression = builder.pick([", ", ","]).join("".join(map(spell, path))[1:] for path in chosen or [("v",)])
    return projection(expression, **{placeholder: name for name, placeholder in placeholders.items()})


def _clash(one: Path, other: Path) -> bool:
    fork = next(((a, b) for a, b in zip(one, other, strict=False) if a != b), None)
    return fork is None or type(fork[0]) is not type(fork[1])
