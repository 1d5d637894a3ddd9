"""Drawing conditions and updates from their grammars, against the item that they will meet.

Paths mostly hit, and values are mostly those that are stored or their near neighbours. So many conditions hold or fail
by a hair. Each construct is drawn only in the forms that the records settle.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...reference.actions import Action
from ...reference.documents import Path
from ...reference.expressions.doubts import doubts_about_condition
from ...reference.expressions.evaluate import OPERATORS, evaluate, look_up, order_of
from ...reference.expressions.trees import ORDERINGS, PARENTHESES, At, Constant, Node, Tree, grouped, node, paths_in
from ...reference.items.values import SETS, TYPE_NAMES, Item, Value, canonical, unwrap
from ...reference.partiql.render import is_printable_name
from ...reference.tables import Table
from ..palette import OPERANDS
from ..tables import index_keys, scalar
from .builder import ScenarioBuilder
from .data.items import wide_set
from .data.near import SHORT, neighbours, twins

_MOST_TESTS, _MOST_MEMBERS, _MOST_CHANGES = 12, 100, 10
_MOST_PLAIN_CHANGES = 100
_DECISIVE_TESTS = 24  # at most, in a condition that each of them decides


def paths_into(value: Value, path: Path = ()) -> Iterator[Path]:
    """The paths into a value, and dead ends beside them."""
    yield path
    elements: list[Value] = value.get("L", [])
    children: list[tuple[str | int, Value]] = [*value.get("M", {}).items(), *enumerate(elements)]
    for step, child in children[:3] + children[3:][-3:]:
        yield from paths_into(child, (*path, step))
    if "M" in value or "L" in value:
        yield from [(*path, "absent"), (*path, len(elements))]


def place_in_order(value: Value) -> Any:
    return order_of(canonical(value))


def clash(one: Path, other: Path) -> bool:
    fork = next(((a, b) for a, b in zip(one, other, strict=False) if a != b), None)
    return fork is None or type(fork[0]) is not type(fork[1])


def can_say(path: Iterable[str | int], in_statement: bool = True) -> bool:
    names = (step for step in path if isinstance(step, str))
    return all(len(name) < 300 and (not in_statement or is_printable_name(name)) for name in names)


class _Drawing:
    """`in_statement`: only what PartiQL's settled grammar has. `coming`: the attributes that the action puts."""

    def __init__(
        self, builder: ScenarioBuilder, table: Table, item: Item, in_statement: bool, coming: Iterable[str] = ()
    ) -> None:
        self.builder, self.table, self.item, self.in_statement = builder, table, item, in_statement
        self.keys = dict(table.key)
        self.paths = list(filter(self._is_usable, paths_into({"M": item})))
        # What an update leaves behind shows when the next one comes to the same place.
        recent = [path for path in self.paths if path[0] in builder.touched] + self._absent(builder.touched)
        self.coming = self._absent(coming)
        if recent and builder.has("follow-ups") and builder.mostly(4):
            self.paths = recent
        stored = [(path, unwrap(value)[0]) for path in self.paths if (value := look_up(item, path))]
        self.present, self.types = [path for path, _ in stored], dict(stored)

    def _absent(self, names: Iterable[str]) -> list[Path]:
        return [(name,) for name in names if name not in self.item and self._is_usable((name,))]

    def _is_usable(self, path: Path) -> bool:
        is_free = 0 < len(path) < 20 and isinstance(path[0], str) and path[0] not in self.keys
        return is_free and can_say(path, self.in_statement)

    def value_at(self, path: Path) -> Value:
        """Empty if there is nothing."""
        return look_up(self.item, path) or {}

    def holding(self, *kinds: str) -> list[Path]:
        return [path for path in self.present if self.types[path] in kinds]

    def hit(self, *kinds: str) -> Path | None:
        """A path to one of these types, or to any. Each type is as likely, however many paths it has."""
        found = [kind for kind in dict.fromkeys(self.types.values()) if kind in kinds or not kinds]
        return self.builder.pick(self.holding(self.builder.pick(found))) if found else None

    def path(self, *kinds: str) -> Path:
        """Mostly to one of these types, and now and then one that misses narrowly."""
        builder = self.builder
        if self.present and not builder.rarely(5):
            return (None if builder.rarely(5) else self.hit(*kinds)) or builder.pick(self.present)
        if self.coming and builder.rarely(2):
            return builder.pick(self.coming)
        near = builder.pick(self.paths)
        if near[0] in index_keys(self.table):
            return near
        if builder.rarely(2):
            ends = [(*path, len(self.value_at(path)["L"])) for path in self.holding("L")]
            return builder.pick(ends) if ends and builder.rarely(2) else near
        return (*near, builder.pick([0, "0", "a", "length"]))

    def operand(self, *kinds: str) -> Value:
        return self.builder.pick([value for value in OPERANDS if unwrap(value)[0] in (kinds or TYPE_NAMES)])

    def bracketed(self, tree: Tree) -> Tree:
        is_bracketed = not self.in_statement and self.builder.uses("bracketed operands", 12)
        return node(PARENTHESES, tree) if is_bracketed else tree


class _Conditions(_Drawing):
    has_long_list = False  # several would make the expression too long

    def condition(self, tests: int) -> Node:
        builder = self.builder
        if tests > 1:
            first, operator = 1 + builder.number(tests - 1), "AND" if self.in_statement else builder.pick(["AND", "OR"])
            flat: list[Tree] = []
            for part in (self.condition(first), self.condition(tests - first)):
                flat += part.operands if part.operator == operator and builder.mostly(3) else [part]
            tree = grouped(operator, *flat)
        else:
            tree = self._test()
        for _ in range(1 if self.in_statement else 2):
            tree = grouped("NOT", tree) if builder.uses("negations", 4) else tree
        return node(PARENTHESES, tree) if builder.uses("spare parentheses", 8) else tree

    def decisive(self, count: int) -> Node:
        """Tests that are all true under AND, or all false under OR, so that any one that is misjudged shows.

        Now and then one goes the other way, which shows if it is left out.
        """
        holds, parts = self.in_statement or not self.builder.rarely(3), list[Node]()
        odd = self.builder.number(count) if self.builder.rarely(4) else None
        for at, test in enumerate(self._test() for _ in range(count)):
            if not any(doubts_about_condition(test, self.item)):
                wanted = not holds if at == odd else holds
                parts.append(test if evaluate(test, self.item, OPERATORS) == wanted else grouped("NOT", test))
        return grouped("AND" if holds else "OR", *parts) if parts[1:] else self._test()

    def _test(self) -> Node:
        tests: list[tuple[Callable[[At, Value], Node], str]] = [
            *[(self._equality, "")] * 2,
            *[(self._ordering, "S N B")] * 3,
            (self._membership, ""),
            (self._existence, ""),
            (self._type, ""),
            (self._prefix, "S B"),
            *[(self._part, "S B L SS NS BS")] * 2,
            *[(self._size, "")] * 2,
        ]
        test, kinds = self.builder.pick(tests)
        path = self.path(*kinds.split())
        if not self.in_statement and self.builder.rarely(12):
            path = (self.builder.pick(list(self.keys)),)
        return test(At(path), self.value_at(path) or self._beside(path))

    def _beside(self, path: Path) -> Value:
        """What a careless look-up of a missing path may find."""
        parent = self.value_at(path[:-1]) if path[1:] else None
        return (parent.get("L") or [parent])[-1] if parent and self.builder.mostly(4) else self.operand()

    def _near(self, value: Value, *kinds: str) -> Constant:
        """A constant that is close to the value. If `kinds` are given, it has one of those types."""
        choices = twins(value) if self.builder.rarely(6) else neighbours(value)
        if unwrap(value)[0] in ("S", "N", "B") and self.builder.rarely(4):  # neighbours are mostly ordered like text
            choices = [self.operand(unwrap(value)[0])]
        fitting = [one for one in choices if not kinds or (unwrap(one)[0] in kinds and unwrap(one)[1])]
        return Constant(self.builder.pick(fitting) if fitting else self.operand(*kinds))

    def _other(self, subject: At, value: Value, *kinds: str) -> Tree:
        is_missing = not self.value_at(subject.path)
        if not self.in_statement and self.builder.uses("two paths", 2 if is_missing else 4):
            other = ("absent",) if is_missing and self.builder.mostly(3) else self.path(*value)
            if other != subject.path and not (kinds and self.value_at(other) == value):
                return At(other)
        return self._near(value, *kinds)

    def _infix(self, operator: str, left: Tree, right: Tree) -> Node:
        if not self.in_statement and self.builder.uses("values first", 6):
            left, right = right, left
        return node(operator, self.bracketed(left), self.bracketed(right))

    def _equality(self, subject: At, value: Value) -> Node:
        return self._infix(self.builder.pick(["=", "=", "<>"]), subject, self._other(subject, value))

    def _ordering(self, subject: At, value: Value) -> Node:
        if self.builder.mostly(3):
            return self._infix(self.builder.pick(ORDERINGS), subject, self._other(subject, value, *"SNB"))
        first = self._near(value, *"SNB")
        kind = unwrap(first.value)[0]
        second = self._near(value if kind in value else first.value, kind)
        bounds = sorted([first, second], key=lambda one: place_in_order(one.value))
        if isinstance(other := self._other(subject, value, *"SNB"), At):
            return node("BETWEEN", subject, *self.builder.pick([(other, bounds[1]), (bounds[0], other)]))
        return node("BETWEEN", subject, *bounds)

    def _membership(self, subject: At, value: Value) -> Node:
        members = [self._other(subject, value) for _ in range(1 + self.builder.number(2))]
        if not self.has_long_list and self.builder.uses("long IN lists", 4):
            self.has_long_list = True
            members[:0] = [Constant(scalar("S", serial)) for serial in range(self.builder.size(_MOST_MEMBERS - 2))]
        return node("IN", subject, *members)

    def _existence(self, subject: At, _: Value) -> Node:
        return node(self.builder.pick(["attribute_exists", "attribute_not_exists"]), subject)

    def _type(self, subject: At, value: Value) -> Node:
        kind = unwrap(value)[0]
        alike = [kind[0], f"{kind[0]}S"] if kind[0] in "SNB" else ["M", "L"]
        return node("attribute_type", subject, Constant({"S": self.builder.pick([kind, *alike, "NULL"])}))

    def _prefix(self, subject: At, value: Value) -> Node:
        return node("begins_with", subject, self._other(subject, value, "S", "B"))

    def _part(self, subject: At, value: Value) -> Node:
        builder, (kind, content) = self.builder, unwrap(value)
        parts: list[Value] = content if kind == "L" else [{SETS[kind]: one} for one in content] if kind in SETS else []
        parts = [{"S": name} for name in content] if kind == "M" else parts
        part = self._near(builder.pick(parts)) if parts else self._other(subject, value, *"SNB")
        return node("contains", subject, part)

    def _size(self, subject: At, value: Value) -> Node:
        builder, size = self.builder, node("size", subject)
        count = int((OPERATORS["size"](value) or {"N": "1"})["N"])
        steps = builder.pick([(0, 0), (0, 1), (-1, 0), (1, 2), (-1, -1)])
        low, high = (Constant({"N": str(count + step)}) for step in steps)
        if self.in_statement or builder.mostly(3):
            return self._infix(builder.pick(["=", "<>", *ORDERINGS]), size, low)
        other = node("size", At(self.path()))
        return builder.pick([node("BETWEEN", size, low, high), node("IN", size, high, low), node("<=", size, other)])


def condition(builder: ScenarioBuilder, action: Action, stored: Item | None, in_statement: bool) -> Node:
    conditions = _Conditions(builder, action.table.definition, stored or {}, in_statement, action.attributes)
    if conditions.present and (builder.is_about("dense") or builder.rarely(3)):
        return conditions.decisive(_DECISIVE_TESTS - builder.number(_DECISIVE_TESTS // 2))
    tree = conditions.condition(builder.size(_MOST_TESTS) if builder.uses("connectives", 2) else 1)
    if evaluate(tree, stored or {}, OPERATORS) or builder.mostly(2):
        return tree
    return grouped("NOT", node(PARENTHESES, tree) if tree.operator == "NOT" else tree)  # so that more writes happen


class _Updates(_Drawing):
    def changes(self, count: int, flawed: bool) -> tuple[Node, ...]:
        builder, changes = self.builder, dict[Path, Node]()
        lists = self.holding("L")
        for _ in range(count):
            target = self._target(lists[0] if lists and builder.has("one list") else None)
            if not any(clash(target, other) for other in changes):
                changes[target] = self._change(target)
        if flawed:
            return (self._flawed(),)
        if builder.uses("many changes", 2 if builder.is_about("long lists") else 8):
            taken = {path[0] for path in changes}
            names = (f"c{serial}" for serial in range(builder.size(_MOST_PLAIN_CHANGES)))
            changes = {(name,): self._plain_change(name) for name in names if name not in taken} | changes
        return tuple(self._settled(list(changes.values())) if self.in_statement else changes.values())

    def _plain_change(self, name: str) -> Node:
        return node("REMOVE", At((name,))) if name in self.item else node("SET", At((name,)), Constant({"S": name}))

    def _target(self, within: Path | None) -> Path:
        if within and self.builder.mostly(3):
            return (*within, self.builder.number(len(self.value_at(within)["L"]) + 3))
        if self.table.indexes and index_keys(self.table) and self.builder.rarely(3):
            usable = [name for name in index_keys(self.table) if can_say([name], self.in_statement)]
            return (self.builder.pick(usable or ["v"]),)
        if self.builder.rarely(3) and (path := self.hit("N", "L", *SETS)):  # which have operators of their own
            return path
        sound = [path for path in self.paths if ("L" if isinstance(path[-1], int) else "M") in self.value_at(path[:-1])]
        return self.builder.pick([("v",), *sound])

    def _change(self, target: Path) -> Node:
        builder, old = self.builder, self.value_at(target)
        if own := index_keys(self.table, builder.number(2)).get(str(target[0])) if self.table.indexes else None:
            return builder.pick([node("SET", At(target), Constant(own)), node("REMOVE", At(target))])
        kind = unwrap(old)[0] if old else builder.pick(["N", "SS", "NS", "BS"])
        verbs = ["SET", "SET", "REMOVE"]
        if kind in SETS and not (self.in_statement and target[1:]):
            verbs += ["ADD", "ADD", "DELETE", "DELETE"]
        elif kind == "N" and not self.in_statement and (not old or len(old["N"]) < SHORT):
            verbs += ["ADD", "ADD"]
        match builder.pick(verbs):
            case "SET":
                return node("SET", At(target), self._value(target))
            case "REMOVE":
                return node("REMOVE", At(target))
            case verb:
                operands = [self.operand(kind), *(neighbours(old) if old and kind in SETS else ())]
                return node(verb, At(target), Constant(self._wide(kind) or builder.pick(operands)))

    def _wide(self, kind: str) -> Value | None:
        """Now and then a set or a list of many members."""
        if kind == "N" or not self.builder.uses("wide operands", 3):
            return None
        members = wide_set(SETS.get(kind, "S"), self.builder.size(_MOST_MEMBERS))
        return members if kind in SETS else {"L": [{"S": text} for text in members["SS"]]}

    def _value(self, target: Path) -> Tree:
        builder = self.builder
        fitting = {"N": ["sum"] * 2, "L": ["append"] * 5}.get(next(iter(self.value_at(target)), ""), [])
        match builder.pick(["value", "value", "copy", "copy", "sum", "sum", "append", "default", *fitting]):
            case "copy" if self.present:
                keys = [] if self.in_statement else [(name,) for name in self.keys]
                return At(builder.pick([self.hit("M", "L") or self.present[0], builder.pick([*self.present, *keys])]))
            case "sum":
                terms = [self._term("N", target), self._term("N", None)]
                sign = builder.pick("+-")
                total = node(sign, *(one if isinstance(one, Node) else self.bracketed(one) for one in terms))
                return node(PARENTHESES, total) if builder.uses("spare parentheses", 4) else total
            case "append":
                lists = [self._term("L", target), Constant(self._wide("L") or self.operand("L"))]
                return node("list_append", *(lists[::-1] if builder.rarely(2) else lists))
            case "default":
                first = builder.pick([target, ("absent",), self.hit() or target, self.hit("BOOL", "NULL") or target])
                other = builder.pick([None, *self.present[:2]])
                default = At(other) if other and other != first else Constant(builder.stock.value())
                return node("if_not_exists", At(first), default)
            case _:
                return Constant(builder.stock.value())

    def _term(self, kind: str, preferred: Path | None) -> Tree:
        stored = [path for path in self.holding(kind) if kind == "L" or len(self.value_at(path)["N"]) < SHORT]
        value = Constant(self.operand(kind))
        path = preferred if preferred in stored else self.builder.pick([None, *stored])
        if self.builder.uses("defaults", 3):
            return node("if_not_exists", At(path or ("absent",)), value)
        return At(path) if path else value

    def _flawed(self) -> Node:
        """A change that only the stored item shows to be wrong."""
        builder, indexed = self.builder, index_keys(self.table)
        free = [path for path in self.holding("S", "B", "BOOL", "NULL") if path[0] not in indexed]
        other = builder.pick(free or [("absent",)])
        number, strings, target = Constant({"N": "1"}), Constant({"SS": ["a"]}), At(("v",))
        flawed: list[Callable[[], Node]] = [
            lambda: node("SET", target, At(("absent",))),
            lambda: node("SET", target, node(builder.pick("+-"), At(other), number)),
            lambda: node("SET", target, node(builder.pick("+-"), At(("absent",)), number)),
            lambda: node("SET", target, node("list_append", At(other), Constant({"L": []}))),
            lambda: node("SET", At((*other, builder.pick(["a", 0]))), number),
        ]
        if not self.in_statement:
            flawed.append(lambda: node("REMOVE", At((*other, builder.pick(["a", 0])))))
        if other != ("absent",) and not (self.in_statement and other[1:]):
            flawed.append(lambda: node(builder.pick(["ADD", "DELETE"]), At(other), strings))
        return builder.pick(flawed)()

    def _settled(self, changes: list[Node]) -> list[Node]:
        """In a statement no change reads what another writes, and no two remove from one list."""
        kept: list[Node] = []
        for change in changes:
            names = {path[0] for path in paths_in(change)}
            if all(names.isdisjoint(path[0] for path in paths_in(other)) for other in kept):
                kept.append(change)
        return kept


def changes(builder: ScenarioBuilder, table: Table, item: Item, in_statement: bool, flawed: bool) -> tuple[Node, ...]:
    """`item` is what is stored, or else the key."""
    count = builder.size(_MOST_CHANGES) if builder.is_about("dense") or builder.uses("several changes", 2) else 1
    return _Updates(builder, table, item, in_statement).changes(count, flawed)
