"""Smaller lists and maps, whatever they hold."""

import re
from collections.abc import Callable, Iterator

from ...reference.documents import Json, is_object

FEW = 8  # the most tables, items or names that one round tries. A container with more children is long


def smaller(container: Json) -> Iterator[Json]:
    """Without a half, a quarter, an eighth, and then a single element or member."""
    size = len(container)
    for width in dict.fromkeys([size // 2, size // 4, size // 8]):
        if width > 1:
            yield from (_without(container, start, start + width) for start in range(0, size, width))
    # Of similar elements (k1, k2, …), only two at each end are tried, since one may be special by its digits.
    for position in sorted({position for group in _similar(container) for position in group[:2] + group[-2:]}):
        yield _without(container, position, position + 1)


def with_one_changed(container: Json, simpler: Callable[[Json], Iterator[Json]]) -> Iterator[Json]:
    """With one child replaced by a simpler one. Of similar children only the first is, together with its equals."""
    steps: list[Json] = list(container if is_object(container) else range(len(container)))
    for group in _similar(container):
        old = container[steps[group[0]]]
        equals = [steps[position] for position in group if container[steps[position]] == old]
        for child in simpler(old):
            copy = container.copy()
            for step in equals:
                copy[step] = child
            yield copy


def _similar(container: Json) -> list[list[int]]:
    """The positions of its children, in groups. In a long container, those that differ only in digits share one."""
    groups: dict[object, list[int]] = {}
    for position, child in enumerate(container.items() if is_object(container) else container):
        shape = re.sub(r"[0-9]", "", str(child)) if len(container) > FEW else position
        groups.setdefault(shape, []).append(position)
    return list(groups.values())


def _without(container: Json, start: int, end: int) -> Json:
    if is_object(container):
        return {name: container[name] for name in _without(list(container), start, end)}
    return container[:start] + container[end:]
