"""Values that a careless comparison takes for a given one."""

import re
from base64 import b64decode, b64encode
from decimal import Context, Decimal

from ....reference.items.values import SETS, Value, canonical, unwrap
from ..swarm import Swarm

SHORT = 20  # digits, so that a sum or a neighbour is still a lawful number


def neighbours(value: Value) -> list[Value]:
    """The value, other spellings of it, and values of its type that differ by a little."""
    kind, content = unwrap(canonical(value))
    near: list[object] = []
    if kind == "N" and len(content) < SHORT:
        number, add = Decimal(content), Context(prec=38).add
        beside = (format(add(number, Decimal(step)), "f") for step in ("1", "-1", "1e-17", "-1e-17"))
        near = [f"{content}e0", *beside, str(-number), content.replace(".", "").lstrip("-0") + "0"]
    elif kind == "S":
        near = [content[:-1], content[1:], f"{content}a", content.swapcase(), f"{content} "]
    elif kind == "B":
        data = b64decode(content)
        flipped = bytes(byte ^ 0x80 for byte in data)
        near = [b64encode(one).decode() for one in (data[:-1], data[1:], data + b"\0", flipped)]
    elif kind in ("L", *SETS):
        near = [content[::-1], content[1:], content[:-1]]
    elif kind == "M":
        near = [dict(reversed(content.items())), dict(list(content.items())[1:]), {n: {"S": "x"} for n in content}]
    elif kind == "BOOL":
        return [value, {kind: not content}]
    return [value, value, *({kind: one} for one in near if one)]


def twins(value: Value) -> list[Value]:
    """Values of other types that a careless comparison takes for this one."""
    kind, content = unwrap(value)
    if kind in SETS:
        return [{"L": [{SETS[kind]: member} for member in content]}, {SETS[kind]: content[0]}]
    if kind == "BOOL":
        return [{"N": str(int(content))}, {"NULL": True}]
    if kind == "S" and re.fullmatch("[1-9][0-9]{0,8}", content):
        return [{"N": content}]
    if kind in ("N", "B"):
        return [{"S": content}, {f"{kind}S": [content]}]
    return [{"BOOL": True}, {"N": "1"}]


def nudged(swarm: Swarm, value: Value) -> Value:
    """With a neighbour or a twin in its place, or in that of a value inside it."""
    kind, content = unwrap(value)
    if kind in ("L", "M") and content and swarm.mostly(3):
        step, changed = swarm.pick(list(content if kind == "M" else range(len(content)))), content.copy()
        changed[step] = nudged(swarm, content[step])
        return {kind: changed}
    return swarm.pick(twins(value) if swarm.rarely(3) else neighbours(value))
