"""Edits of what stands in several places and must change in all at once: a name, a value, a character, an index."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count

from ...reference.actions import Action, trees_of
from ...reference.documents import Json, children, fingerprint
from ...reference.expressions.syntax import is_plain_name
from ...reference.expressions.trees import constants_in
from ...reference.items.values import Item, Value, distinct
from ...reference.tables import Attribute, Index, Table
from ..scenario import Scenario
from .actions import with_constants, with_steps
from .containers import FEW, smaller
from .draft import Draft, Edit
from .searches import KeyCondition
from .values import PLAIN_WORD, parts_in, plainer_at_any_depth, plainer_values, rewritten, shorter_texts

_LONGEST_TEXT = 10_000  # a longer one is filler, which is slow to cut and needed for its size


def of_values(draft: Draft) -> Iterator[Edit]:
    items = draft.items[:FEW] + draft.items[-FEW:]
    values = {fingerprint(value): value for item in items for value in list(item.values())[:FEW]}
    key_conditions = (tree for action in draft.actions if isinstance(action, KeyCondition) for tree in trees_of(action))
    values |= {fingerprint(value): value for value in constants_in(*key_conditions)}  # no item need have them
    constants = [value for action in draft.actions for value in constants_in(*trees_of(action))[:FEW]]
    for old in values.values():
        # The parts of any other value are made plainer where it stands.
        plainer = plainer_at_any_depth(old) if old in constants else plainer_values(old)
        yield from (partial(_with_value, draft, old, new) for new in plainer)


def _with_value(draft: Draft, old: Value, new: Value) -> Scenario:
    def change(value: Value) -> Value:
        return new if value == old else value

    return draft.with_items(
        lambda _, item: {name: change(value) for name, value in item.items()}, partial(with_constants, change)
    )


def of_characters(draft: Draft) -> Iterator[Edit]:
    """A character goes from all texts, so those that are alike stay alike."""
    constants = distinct(value for action in draft.actions for value in constants_in(*trees_of(action)))
    parts = list(parts_in([*({"M": item} for item in draft.items), *constants]))
    strings = [content for kind, content in parts if kind == "S"]
    members = [text for kind, content in parts if kind == "SS" for text in children(content)]
    texts = {text for text in strings + members if isinstance(text, str) and len(text) <= _LONGEST_TEXT}
    odd = {text for text in texts if not PLAIN_WORD.fullmatch(text)}
    if len(odd) > 1:  # one alone is cut where it stands
        yield from (partial(_with_only, draft, set(fewer), odd) for fewer in smaller(sorted(set("".join(odd)))))


def _with_only(draft: Draft, characters: set[str], odd: set[str]) -> Scenario:
    def cut(text: str) -> str:
        return "".join(filter(characters.__contains__, text)) or "a" if text in odd else text

    def change(kind: str, content: Json) -> Json:
        if kind == "SS":
            return [change("S", text) for text in children(content)] or content
        return cut(content) if kind == "S" and isinstance(content, str) else content

    in_value = partial(rewritten, change)
    return draft.with_items(lambda _, item: in_value({"M": item})["M"], partial(with_constants, in_value))


def with_low_indexes(draft: Draft) -> Scenario:
    """Every list keeps only the positions that some path names, and the paths count those from 0."""
    used = sorted({step for path in draft.paths for step in path if isinstance(step, int)})
    if used == list(range(len(used))):
        return draft.scenario

    def keep(kind: str, content: Json) -> Json:
        return [content[index] for index in used if index < len(content)] if kind == "L" else content

    lower = partial(with_steps, {index: low for low, index in enumerate(used)})
    return draft.with_items(lambda _, item: rewritten(keep, {"M": item})["M"], lower)


def of_names(draft: Draft) -> Iterator[Edit]:
    """An odd name gives way to a plain one, or else loses the characters that do not matter."""
    tables = draft.scenario.tables.values()
    indexes = [index for table in tables for index in table.indexes]
    maps = (content for kind, content in parts_in({"M": item} for item in draft.items) if kind == "M")
    in_paths = (step for path in draft.paths for step in path if isinstance(step, str))
    names = dict.fromkeys(chain(*maps, in_paths, (name for index in indexes for name, _ in index.key)))
    projected = (name for index in indexes for name in index.projected or ())
    taken = {*names, *projected, *(name for table in tables for name, _ in table.key)}
    plain = next(name for name in chain("vyzu", (f"u{serial}" for serial in count())) if name not in taken)
    for old in [name for name in names if not (PLAIN_WORD.fullmatch(name) and is_plain_name(name))][:FEW]:
        yield from (partial(_renamed, draft, old, new) for new in (plain, *shorter_texts(old)) if new not in taken)


def _renamed(draft: Draft, old: str, new: str) -> Scenario:
    def in_map(kind: str, content: Json) -> Json:
        return {new if name == old else name: value for name, value in content.items()} if kind == "M" else content

    def in_item(_symbol: str, item: Item) -> Item:
        return rewritten(in_map, {"M": item})["M"]

    def in_action(action: Action) -> Action:
        table = replace(action.table, definition=_in_table(action.table.definition, old, new))
        return replace(with_steps({old: new}, action), table=table)

    tables = {symbol: _in_table(table, old, new) for symbol, table in draft.scenario.tables.items()}
    return replace(draft.with_items(in_item, in_action), tables=tables)


def _in_table(table: Table, old: str, new: str) -> Table:
    def in_key(key: Sequence[Attribute]) -> tuple[Attribute, ...]:
        return tuple(Attribute(new, one.type) if one.name == old else one for one in key)

    def in_index(index: Index) -> Index:
        projected = index.projected and tuple(new if name == old else name for name in index.projected)
        return replace(index, key=in_key(index.key), projected=projected)

    return replace(table, key=in_key(table.key), indexes=tuple(map(in_index, table.indexes)))
