"""A request in a few words: what it has beyond the plainest one. After reduction, that is what provokes its finding."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ....reference.actions import Action, Get, Put, trees_of
from ....reference.apis import KB, MAX_KEY_BYTES
from ....reference.documents import Json, Object, Path, is_array, is_object, member
from ....reference.expressions.syntax import is_plain_name
from ....reference.expressions.trees import paths_in
from ....reference.items.sizes import item_size, scalar_bytes, utf8_length
from ....reference.items.values import Item, Value, canonical_item
from ....reference.model.objections import Stage
from ....reference.operations import Examination
from ....reference.operations.searches import Search
from ....reference.rules import RULES
from ....reports.text import count
from ....strategies import Names, Scenario
from ....strategies.distortions import BETWEEN_PAGES, DISTORTIONS
from ....strategies.names import DEFINED, SYMBOL
from ....strategies.recipes import expand
from .literals import abridged, is_value, literal, name_of, quoted

_FEW = 3  # more entries or tables than this are counted, and not described
_DEEPEST = 6  # no request has members below this
_ITEMS = ("Item", "Key", "Keys", "keys")
_MAPS = ("ExpressionAttributeNames", "ExpressionAttributeValues")
_LEGACY = ("KeyConditions", "QueryFilter", "ScanFilter")
_VERB = re.compile(r"(Get|Put|Delete|Update|ConditionCheck)(Request)?")
_ARNS = {"arn": "the table's ARN", "index-arn": "an index's ARN", "far-arn": "an ARN of another region"}
_OPTIONS = {"ReturnConsumedCapacity": "capacity", "ReturnValuesOnConditionCheckFailure": "on failure"}
# What reduction leaves where any key or any change would do.
_ANY_KEY = re.compile(r"[a-z]|k[0-9]+|abc")
_KEYS, _ANY_PARTITION = "KeyConditionExpression", re.compile(rf'\w+ = "({_ANY_KEY.pattern})"')
_ANY_CHANGE = '`SET v = "a"`'
_ANY_TARGET = re.compile(r"( FROM @a| @a SET v = 'a')? WHERE pk = '\w{1,3}'( AND sk = '\w{1,4}')?")


class Phrases:
    """Of a scenario's last step."""

    def __init__(self, scenario: Scenario, exams: Sequence[Examination]) -> None:
        *self._earlier, self._exam = exams
        self._step, self._given, flaw = scenario.steps[-1], scenario.given, self._exam.flaw
        self.flaw = (flaw.flaw or (RULES[flaw.rule].flaw if flaw.rule in RULES else "")) if flaw else ""

    def sent(self) -> str:
        """Empty for the plainest request."""
        if self._step.distortion and self._step.distortion != BETWEEN_PAGES:
            return f"a request where {DISTORTIONS[self._step.distortion].description}"
        excess = [text for action in self._exam.call.actions for text in self._excess(action)] if self.flaw else []
        parts = Counter(excess[:1] or self._parts(self._telling(expand(self._step.body)), ()))
        return ", ".join(part + {1: "", 2: " twice"}.get(times, f" {times} times") for part, times in parts.items())

    def _telling(self, body: Json) -> Json:
        """Without what the plainest search has too."""
        if not isinstance(search := self._exam.call, Search):
            return body
        is_plain = "key condition" not in self.flaw and _ANY_PARTITION.fullmatch(_filled(str(body.get(_KEYS)), body))
        usual = {_KEYS: is_plain, "ConsistentRead": body.get("ConsistentRead") is True and "onsistent" not in self.flaw}
        is_alone = is_plain and len(body.get(_MAPS[1]) or ()) == 1
        usual |= {"IndexName": search.source, _MAPS[1]: is_alone}
        return {name: value for name, value in body.items() if not usual.get(name)}

    def stored(self) -> str:
        """What the request meets: an item, a table that is more than the plainest, or both."""
        if isinstance(search := self._exam.call, Search):
            return self._source(search)
        tables = [table.definition for table in self._exam.tables]
        kinds = {
            "a table whose index was added later": any(table.late_indexes for table in tables),
            "a table made anew": any(table.has_history for table in tables),
            "an indexed table": any(table.indexes for table in tables),
            "a table with a range key": any(table.key[1:] for table in tables),
        }
        return " in ".join(filter(None, [self._item(), next(filter(kinds.get, kinds), "")]))

    def _source(self, search: Search) -> str:
        """What it reads, if that is more than an empty table."""
        index, source = search.source, "an indexed table" if search.table.definition.indexes else ""
        if index:
            kind = "" if index.projected is None else " INCLUDE" if index.projected else " KEYS_ONLY"
            source = f"a {'local' if index.local else 'global'}{kind} index"
        if self.flaw or not search.table.exists or (search.index and not index):
            return source
        return " in ".join(filter(None, [self._entries(search), source]))

    def _entries(self, search: Search) -> str:
        """Their size or their number, unless they are few and have something odd."""
        items = self._exam.state[search.table.name].items.values()
        entries = [entry for item in items if (entry := search.entry(item))]
        if not items:
            return "no items" if search.capacity != "NONE" else ""
        if not entries:
            return f"{count(len(items), 'item')} without a key"
        if (size := sum(item_size(entry).bytes for entry in entries)) > KB:
            return f"{count(len(entries), 'item')} of {size:,} bytes"
        odd = [name for name, _ in search.key if not all(_is_any_key(entry[name]) for entry in entries)]
        if len(items) == 1:
            item, read = self._as_written(*items), paths_in(*filter(None, [search.filter]))
            held = [_assignment(name, item[name]) for name in item if name in odd or name not in search.full_key]
            if 0 < len(held := held + _lacking(item, read)) <= _FEW:
                return f"an item with {', '.join(held)}"
        if not odd or len(entries) > _FEW:
            return count(len(entries), "item")
        values = {name: dict.fromkeys(literal(entry[name]) for entry in entries) for name in odd}
        keys = (f"{name_of(name)} = {', '.join(values[name])}" for name in odd)
        return f"{count(len(entries), 'item')} with {' and '.join(keys)}"

    def _as_written(self, item: Item) -> Item:
        """The model has each number in one spelling, but a server may stumble over the one that was written."""
        given = [one for items in self._given.values() for one in expand(items)]
        valid = (exam for exam in self._earlier if not exam.objections)
        put = [action.attributes for exam in valid for action in exam.actions if isinstance(action, Put)]
        return next((one for one in reversed(given + put) if canonical_item(one) == item), item)

    def _item(self) -> str:
        """Only if there is one action to which that matters."""
        actions = self._exam.actions
        asking = [one for one in actions if one.condition] or [one for one in actions if trees_of(one)] or actions
        if len(asking) != 1:
            return ""
        action, item = asking[0], self._exam.state.item(asking[0].place)
        if item is None:
            is_priced = self._exam.call.capacity != "NONE" and not isinstance(action, Put)
            return "an absent item" if trees_of(action) or action.needs == "present" or is_priced else ""
        if (size := item_size(item).bytes) > KB - 10:
            return f"an item of {size:,} bytes"
        item, read = self._as_written(item), paths_in(*filter(None, [action.condition]))
        keys = {name for name, _ in action.table.definition.key if action.attributes[name] == item[name]}
        unread_keys = keys - {path[0] for path in read}
        held = [_assignment(name, item[name]) for name in sorted(item) if name not in unread_keys]
        if held := held + _lacking(item, read):
            return f"an item with {', '.join(held)}"
        return "" if isinstance(action, Get) else "an existing item"

    def _excess(self, action: Action) -> Iterator[str]:
        """The sizes that break a limit, each with that limit."""
        if not is_value({"M": action.attributes}):
            return
        item, table = canonical_item(action.attributes), action.table.definition
        for key in (table.key, *(index.key for index in table.indexes)):
            for (name, kind), limit in zip(key, MAX_KEY_BYTES, strict=False):
                text = item.get(name, {}).get(kind)
                if text and (size := scalar_bytes(kind, text)) > limit:
                    form = "binary " if kind == "B" else "" if text.isascii() else "UTF-8 "
                    yield f"{name_of(name)} of {size:,} {form}bytes, limit {limit:,}"
        limit, size = self._exam.objections.limits.item, item_size(item).bytes
        entries = [item_size(entry).bytes for one in table.indexes if one.local and (entry := table.entry(one, item))]
        if isinstance(action, Put) and size + max(entries, default=0) > limit:
            kinds = ", ".join(sorted({kind for value in item.values() for kind in value} - {"S"}))
            odd = f" with type {kinds}" if kinds else "" if str(item).isascii() else " in UTF-8"
            yield f"{size if size > limit else size + max(entries):,} bytes{odd}, limit {limit:,}"

    def _parts(self, node: Json, path: tuple[str, ...]) -> Iterator[str]:
        """The body is read as plain JSON, since the model does not decode what is malformed."""
        name = path[-1] if path else ""
        if name == "TableName" and isinstance(node, str) and SYMBOL.fullmatch(node):
            yield from _table(node)
            return
        if is_table := SYMBOL.fullmatch(name):
            yield from _table(name)
        entries: list[Json] = node if is_array(node) else [node]
        if not (node and all(map(is_object, entries))) or len(path) > _DEEPEST:
            yield f"{'the table' if is_table else name_of(name) if path else 'the body'}: {literal(node)}"
        elif len(entries) > _FEW:
            items = (self._exam.state.item(a.place) if isinstance(a, Get) else a.canonical for a in self._exam.actions)
            size = (
                sum(item_size(item).bytes for item in items if item) if len(entries) == len(self._exam.actions) else 0
            )
            yield f"{len(entries):,} entries" + (f" of {size:,} bytes in all" if size > 100 * KB else "")
        else:
            are_items = name in _ITEMS or (is_table and is_array(node) and self._exam.api == "appsync")
            for entry in entries:
                yield from self._attributes(entry) if are_items else self._members(entry, path)

    def _members(self, node: Object, path: tuple[str, ...]) -> Iterator[str]:
        if len(tables := [name for name in node if SYMBOL.fullmatch(name)]) > _FEW:
            yield f"{len(tables):,} tables"
            return
        expressions = _expressions(node)
        for name, child in node.items():
            if name in expressions or (name in _MAPS and is_object(child)):
                yield from self._of_expressions(name, node)
            elif phrase := self._own_phrase(name, child):
                yield phrase
            elif (verb := _VERB.fullmatch(name)) and is_object(child) and child:
                yield self._action(verb[1], child, (*path, name), is_alone=len(node) == 1)
            elif name not in ("operation", "version") or name in self.flaw.split():
                yield from self._parts(child, (*path, name))

    def _of_expressions(self, name: str, holder: Object) -> Iterator[str]:
        """An expression, or a map of placeholders. Those are filled in, unless they may be the cause."""
        texts = _expressions(holder)
        spelling = [word for action in self._exam.call.actions for word in action.spelling]
        shows_maps = not texts or re.search("placeholder|ExpressionAttribute", " ".join([self.flaw, *spelling]))
        if name in texts:
            text = texts[name] if shows_maps else _filled(texts[name], holder)
            yield from self._expression(name, text, is_alone=len(texts) == 1)
        elif shows_maps:
            yield from _placeholders(name, holder[name])

    def _own_phrase(self, name: str, value: Json) -> str:
        """Empty for a member that is told like any other."""
        if name == "Statement" and isinstance(value, str):
            return _code(re.sub(r"@[a-z][a-z-]*", _table_name, _ANY_TARGET.sub(" …", value)))
        if name == "ExclusiveStartKey":
            return f"the start key {literal(value)}"
        if name in _LEGACY and is_object(value):  # its members are names of attributes, which say nothing
            return name
        if name == "Parameters" and is_array(value) and 0 < len(value) <= _FEW:
            return f"? = {', '.join(map(literal, value))}"
        if name in _OPTIONS and value in ("TOTAL", "INDEXES", "ALL_OLD") and not self.flaw:
            return f"{value} {_OPTIONS[name]}"
        if name == "ClientRequestToken" and self._exam.replays:
            return "the token of an equal request"
        return ""

    def _expression(self, name: str, text: str, is_alone: bool) -> Iterator[str]:
        code, role = _code(text), name.removesuffix("Expression").lower()
        is_told = role in ("condition", "update", "keycondition") or role in self.flaw
        if code != _ANY_CHANGE or is_alone:
            yield code if is_told else f"the {role or 'projection'} {code}"

    def _action(self, verb: str, members: Object, path: tuple[str, ...], is_alone: bool) -> str:
        inner, kind = ", ".join(self._parts(members, path)), "an Update" if verb == "Update" else f"a {verb}"
        if not inner:
            return kind
        is_evident = verb in ("Get", "Put", "Update") and is_alone and len(self._exam.call.actions) == 1
        return inner if is_evident else f"{inner} in {kind}"

    def _attributes(self, item: Item) -> Iterator[str]:
        key, flaw = [part for table in self._exam.tables for part in table.definition.key], self._exam.flaw
        fits = len(item) == len(key) and all(member(item, name, kind) for name, kind in key)
        if flaw and flaw.stage == Stage.KEYS and re.search("does not fit|extra", self.flaw) and not fits:
            yield f"{literal(item)} where the key is {', '.join(f'{name_of(name)} {kind}' for name, kind in key)}"
        elif len(item) > 2 * _FEW:
            yield f"an item of {len(item):,} attributes"
        else:
            names = {name for name, _ in key} or {"pk"}
            for name, value in item.items():
                is_key = name in names or name.endswith("KeyElement")
                if not (is_key and is_value(value) and _is_any_key(value)):
                    yield _assignment(name, value)


def _expressions(holder: Object) -> dict[str, str]:
    named = ((name, text) for name, text in holder.items() if name.lower().endswith("expression"))
    return {name: text for name, text in named if isinstance(text, str)}


def _is_any_key(value: Value) -> bool:
    return bool(_ANY_KEY.fullmatch(value.get("S", "")))


def _lacking(item: Item, read: list[Path]) -> list[str]:
    return [f"no {name_of(name)}" for name in dict.fromkeys(str(path[0]) for path in read) if name not in item]


def _placeholders(name: str, marks: Object) -> list[str]:
    if name.endswith("Values") and 0 < len(marks) <= _FEW:
        return [_assignment(mark, value) for mark, value in marks.items()]
    return [f"{name.removeprefix('ExpressionAttribute').lower()} {literal(marks)}"]


def _assignment(name: str, value: Json) -> str:
    return f"{name_of(name)} = {'' if is_object(value) else 'the bare JSON '}{literal(value)}"


def _table(symbol: str) -> Iterator[str]:
    kind, _, name = symbol.rpartition(":")
    if name.startswith("@missing"):
        yield "a missing table"
    elif not DEFINED.fullmatch(name):
        yield f"the table {quoted(Names('my', {})[name])}{kind and ' in an ARN'}"
    elif kind:
        yield _ARNS[kind]


def _filled(expression: str, holder: Object) -> str:
    """With each placeholder's name or value in its place."""

    def meant(mark: re.Match[str]) -> str:
        name, value = (member(holder, one, mark[0]) for one in _MAPS)
        if isinstance(name := name or member(holder, "expressionNames", mark[0]), str):
            return name if is_plain_name(name) else quoted(name)
        return mark[0] if value is None else literal(value)

    return re.sub(r"[#:]\w+", meant, expression)


def _table_name(symbol: re.Match[str]) -> str:
    if DEFINED.fullmatch(symbol[0]):
        return "t"
    return Names("my", {})[symbol[0]] if SYMBOL.fullmatch(symbol[0]) else symbol[0]


def _code(text: str) -> str:
    short = abridged(text).replace("\n", "\\n").replace("\t", "\\t")
    return f"`{short}`" + (f" of {utf8_length(text):,} bytes" if len(text) > 2 * KB else "")
