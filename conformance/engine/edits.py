"""Ways to make a scenario smaller or plainer, the boldest first. An edit need not keep the scenario meaningful."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...reference.dialects.v2011 import ELEMENTS
from ...reference.documents import Json, Object, Path, fingerprint, is_array, is_object
from ...reference.projection import PLACEHOLDER
from ...reference.tables import Table
from ...reference.values import SETS, TYPE_NAMES
from ...strategies import Scenario
from ...strategies.recipes import map_strings
from ...strategies.tables import HASH, RANGE

Edit = Callable[[], Scenario]

_LONG_LIST = 8
_PLAIN: dict[str, list[Json]] = {"S": ["a", "b"], "N": ["1", "2"], "B": ["YQ==", "Yg=="]}
_PLAIN_WORD = re.compile(r"[a-z]{1,3}[0-9]{0,3}")
_EXPRESSIONS = {"ProjectionExpression": "ExpressionAttributeNames", "expression": "expressionNames"}


def data_of(scenario: Scenario) -> Json:
    return {"given": dict(scenario.given), "steps": [step.body for step in scenario.steps]}


def with_data(scenario: Scenario, data: Json) -> Scenario:
    steps = tuple(replace(step, body=body) for step, body in zip(scenario.steps, data["steps"], strict=True))
    return replace(scenario, steps=steps, given={symbol: items for symbol, items in data["given"].items() if items})


def consistently(scenario: Scenario) -> Scenario:
    """With every table of its last step read consistently."""

    def change(node: Json) -> Json:
        for keys, option in [("Keys", "ConsistentRead"), ("keys", "consistentRead")]:
            if is_object(node) and is_array(node.get(keys)):
                return node | {option: True}
        return node

    last = scenario.steps[-1]
    return replace(scenario, steps=(*scenario.steps[:-1], replace(last, body=_rewrite(last.body, change))))


def edits(scenario: Scenario) -> Iterator[Edit]:
    yield from _of_outline(scenario)
    data = data_of(scenario)
    nodes = [node for name in ("steps", "given") for node in _representatives(data[name], (name,))]

    def setting(path: Path, value: Json) -> Edit:
        return lambda: with_data(scenario, _set(data, path, value))

    def everywhere(change: Callable[[Json], Json]) -> Edit:
        return lambda: with_data(scenario, _rewrite(data, change))

    for path, node in nodes:
        yield from (partial(_with_spare_attribute, setting(path, plainest)) for plainest in _selecting_the_key(node))
    for path, node in nodes:
        if len(path) > 1 or path == ("given",):
            yield from (setting(path, smaller()) for smaller in _smaller(node))
    selects = any(path[-1] in _EXPRESSIONS for path, _ in nodes)
    yield from (partial(_with_spare_attribute, edit) if selects else edit for edit in _of_tables(scenario))
    for path, node in nodes:
        if _is_value(node):
            for plainer in _plainer(node):
                yield everywhere(lambda found, old=node, new=plainer: new if found == old else found)
                yield setting(path, plainer)
        elif is_object(node):
            yield from (setting(path, simpler) for simpler in _simpler_selections(node))
            yield from (setting(path, _renamed(node, name, name[4:])) for name in node if name.startswith("arn:@"))
        for name in _odd_names(node):
            yield everywhere(partial(_rename_attribute, old=name))


def _of_outline(scenario: Scenario) -> Iterator[Edit]:
    steps = scenario.steps
    for position in range(len(steps) - 1):
        yield partial(replace, scenario, steps=steps[:position] + steps[position + 1 :])
    for symbol in scenario.spare_tables:
        tables, given = (
            {s: found for s, found in each.items() if s != symbol} for each in (scenario.tables, scenario.given)
        )
        yield partial(replace, scenario, tables=tables, given=given)
    for old, new in zip(sorted(scenario.tables), ("@a", "@b"), strict=False):
        if new not in scenario.tables:
            yield partial(_with_symbol, scenario, old, new)
    if steps[-1].distortion:
        yield partial(replace, scenario, steps=(*steps[:-1], replace(steps[-1], distortion=None)))


def _with_symbol(scenario: Scenario, old: str, new: str) -> Scenario:
    data = map_strings(data_of(scenario), lambda text: {old: new, f"arn:{old}": f"arn:{new}"}.get(text, text))
    return replace(with_data(scenario, data), tables=_renamed(dict(scenario.tables), old, new))


def _of_tables(scenario: Scenario) -> Iterator[Edit]:
    for symbol, table in scenario.tables.items():
        plainer = [HASH, *([RANGE] if len(table.key) == 2 else []), Table(table.key)]
        for other in plainer[: plainer.index(table)] if table in plainer else plainer:
            yield partial(_with_table, scenario, symbol, other)


def _with_table(scenario: Scenario, symbol: str, table: Table) -> Scenario:
    """Move a table's items and requests onto another key schema."""
    old = scenario.tables[symbol].key
    names = dict(zip([name for name, _ in old], [*(name for name, _ in table.key), None], strict=False))
    names |= dict(zip(ELEMENTS, [ELEMENTS[0], ELEMENTS[1] if len(table.key) == 2 else None], strict=True))
    serials: dict[str, int] = {}

    def rekey(node: Json) -> Json:
        if not is_object(node) or not any(_is_value(node.get(name)) for name in names):
            return node
        moved = {new: node[name] for name, new in names.items() if name in node and new}
        for name, value in moved.items() if table.key != old else ():
            if _is_value(value) and "S" not in value:
                moved[name] = {"S": f"k{serials.setdefault(fingerprint(value), len(serials))}"}
        return moved | {name: value for name, value in node.items() if name not in names}

    def within_table(node: Json) -> Json:
        return (
            {name: _rewrite(value, rekey) if name.endswith(symbol) else value for name, value in node.items()}
            if is_object(node)
            else node
        )

    return replace(
        with_data(scenario, _rewrite(data_of(scenario), within_table)), tables={**scenario.tables, symbol: table}
    )


def _representatives(node: Json, path: Path) -> Iterator[tuple[Path, Json]]:
    """Every node, but of a long list or map only the first child of each shape."""
    yield path, node
    if is_object(node) or is_array(node):
        steps: list[Json] = list(node if is_object(node) else range(len(node)))
        for position, *_ in _alike(node):
            yield from _representatives(node[steps[position]], (*path, steps[position]))


def _alike(node: Json) -> list[list[int]]:
    """The positions of its children, in groups. In a long list or map, those that differ only in digits share one."""
    groups: dict[object, list[int]] = {}
    for position, child in enumerate(node.items() if is_object(node) else node):
        shape = re.sub(r"[0-9]", "", str(child)) if len(node) > _LONG_LIST else position
        groups.setdefault(shape, []).append(position)
    return list(groups.values())


def _smaller(node: Json) -> Iterator[Callable[[], Json]]:
    """Without a half, a quarter, and then a single element or member."""
    if _is_value(node) or not (is_array(node) or is_object(node)):
        return
    size = len(node)
    for width in dict.fromkeys([size // 2, size // 4]):
        for start in range(0, size, width) if width > 1 else ():
            yield partial(_without, node, start, start + width)
    # Of many that are alike only those at the ends are tried: two at each, since one may be special by its digits.
    for position in sorted({position for group in _alike(node) for position in group[:2] + group[-2:]}):
        yield partial(_without, node, position, position + 1)


def _without(node: Json, start: int, end: int) -> Json:
    if is_object(node):
        return {name: node[name] for name in _without(list(node), start, end)}
    return node[:start] + node[end:]


def _is_value(node: Json) -> bool:
    return is_object(node) and len(node) == 1 and next(iter(node)) in TYPE_NAMES


def _plainer(value: Json) -> Iterator[Json]:
    ((kind, content),) = value.items()
    if kind != "S":
        yield {"S": "a"}
    if kind in ("L", "M") and (is_array(content) or is_object(content)):
        yield from filter(_is_value, content.values() if is_object(content) else content)
    elif kind in _PLAIN:
        plain = _plain_like(kind, content)
        if content not in plain and not (kind == "S" and _PLAIN_WORD.fullmatch(str(content))):
            yield from ({kind: other} for other in plain)
    elif kind in SETS and is_array(content) and content:
        yield from ({SETS[kind]: element} for element in content[:2])
        yield {kind: _plain_like(SETS[kind], content[0])[: len(content)]}


def _plain_like(kind: str, content: Json) -> list[Json]:
    """AppSync's numbers are JSON numbers."""
    return _PLAIN[kind] if isinstance(content, str) else [1, 2] * (kind == "N")


def _odd_names(node: Json) -> list[str]:
    named = is_object(node) and not _is_value(node) and all(map(_is_value, node.values()))
    named |= is_object(node) and len(node) == 1 and _is_value(next(iter(node.values()))) and not _is_value(node)
    return (
        [name for name in node if not _PLAIN_WORD.fullmatch(name) and name not in (*ELEMENTS, "Item", "Key")]
        if named
        else []
    )


def _rename_attribute(node: Json, old: str) -> Json:
    """In items, and where a selection names it."""
    new = next(name for name in ("v", "y", "z") if not is_object(node) or name not in node)
    if is_object(node) and _is_value(node.get(old)):
        return _renamed(node, old, new)
    if is_object(node) and any(name.startswith("#") for name in node):
        return {placeholder: "v" if name == old else name for placeholder, name in node.items()}
    if is_object(node) and is_array(names := node.get("AttributesToGet")):
        return node | {"AttributesToGet": ["v" if name == old else name for name in names]}
    return node


def _selecting_the_key(node: Json) -> Iterator[Json]:
    key = HASH.key[0].name
    for member, names_member in _EXPRESSIONS.items():
        if is_object(node) and isinstance(node.get(member), str) and node[member] != key:
            yield {name: value for name, value in node.items() if name != names_member} | {member: key}


def _with_spare_attribute(edit: Edit) -> Scenario:
    """So that a selection of the key has something to leave out."""
    scenario = edit()
    given = {
        symbol: [item | {"v": item.get("v", {"S": "a"})} for item in items] for symbol, items in scenario.given.items()
    }
    return replace(scenario, given=given)


def _simpler_selections(node: Json) -> Iterator[Json]:
    """No selection, one path less, or a placeholder written out. Placeholders that fall out of use go too."""
    for member, names_member in _EXPRESSIONS.items():
        expression, names = node.get(member), node.get(names_member, Object())
        if not isinstance(expression, str) or not is_object(names):
            continue
        rest = {name: value for name, value in node.items() if name not in (member, names_member)}
        yield rest
        paths = expression.split(",")
        shorter = [",".join(paths[:n] + paths[n + 1 :]).strip() for n in range(len(paths)) if len(paths) > 1]
        shorter += [
            ",".join([*paths[:n], re.sub(r"(\.[^.\[]+|\[\d+\])$", "", path), *paths[n + 1 :]])
            for n, path in enumerate(paths)
        ]
        shorter += [
            re.sub(rf"{re.escape(p)}\b", lambda _, n=name: n, expression)
            for p, name in names.items()
            if isinstance(name, str)
        ]
        for text in shorter:
            used = {
                placeholder: name for placeholder, name in names.items() if placeholder in PLACEHOLDER.findall(text)
            }
            if text != expression:
                yield rest | {member: text} | ({names_member: used} if used else {})


def _renamed(members: Json, old: str, new: str) -> Json:
    return {new if name == old else name: value for name, value in members.items()}


def _set(node: Json, path: Path, value: Json) -> Json:
    if not path:
        return value
    copy = node.copy()
    copy[path[0]] = _set(node[path[0]], path[1:], value)
    return copy


def _rewrite(node: Json, change: Callable[[Json], Json]) -> Json:
    """Apply `change` from the top down, and leave alone whatever it has changed."""
    if (changed := change(node)) != node:
        return changed
    if is_object(node):
        return {name: _rewrite(value, change) for name, value in node.items()}
    return [_rewrite(element, change) for element in node] if is_array(node) else node
