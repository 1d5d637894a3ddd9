"""What BatchExecuteStatement and ExecuteTransaction share: a list of statements, each of which becomes an action."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from ..actions import Action, Check, Get, Put, TableRef, Update, changes_of, is_false, perform, trees_of
from ..apis import Api
from ..documents import Json, Object
from ..expressions.evaluate import has_parent, look_up
from ..expressions.syntax import BadExpression
from ..expressions.trees import CONNECTIVES, PARENTHESES, Node, constants_in, nodes, paths_in, target_of
from ..items.values import Item, Value
from ..model import shapes
from ..model.attributes import check_attributes
from ..model.checks import check_actions
from ..model.constraints import NOT_EMPTY, TABLE_NAME, at_most, constraint
from ..model.expressions import (
    ON_FAILURE,
    check_return_on_failure,
    check_sums,
    check_value,
    has_heavy_values,
    is_heavy,
    open_corner,
)
from ..model.objections import ENOUGH, Objection, Objections, Stage, in_own_words
from ..model.open_corners import note_open_corners
from ..model.selection import check_paths as check_paths_into_keys
from ..model.traits import Trait, tags
from ..model.traits.expressions import statement_traits
from ..partiql.check import are_settled_changes, are_settled_tests, check_changes, check_paths, check_tests
from ..partiql.parse import MAX_STATEMENT_LENGTH, Statement, parse
from ..partiql.render import StatementPrinter
from ..partiql.tokens import OPEN
from ..partiql.translate import action_of, bound
from ..tables import State
from .lists import Listed
from .operation import Call, Examination
from .table_guard import Bind, rename_statements

ENTRY: shapes.Structure = {"Statement": "String", "Parameters": shapes.ListOf(shapes.VALUE), ON_FAILURE: "String"}
SELECT_KEY = "Select statements within {} must specify the primary key in the where clause."
PARAMETER_VALUE = "statement.parameter-value"
REFUSED_IN_ANY_FORM = ("statement.item-size", "statement.key-empty")
# No record says at which step AWS finds these, and so what they hide and what hides them.
OF_NO_KNOWN_STEP = ("statement.key-size", *REFUSED_IN_ANY_FORM)

_KEY_FORM = "a key must be given by one equality for each attribute, with the name first"
_BAD_TABLE_NAME = "Table name should be within the length [3, 255] and only contain 'a-z', 'A-Z', '0-9', '-', '_', '.'."
_LITERAL_RULES = {
    "number.range": "statement.literal-number",
    "number.precision": "statement.literal-number",
    "value.set-duplicate": "statement.literal-set",
}


class OfStatements(Listed):
    kind, read_only, partiql = Get, False, True
    heading, language = "statements", "statement"
    may_match_any_item, may_list_idle_tables = True, False
    entry: shapes.Structure

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        entries, actions = self.entries_in(body, objections), list[Action]()
        for position, entry in enumerate(entries):
            if malformed := list(self._check_members(entry or {}, position)):
                objections.add(*malformed, position=position)
                continue
            action, found = self._read(entry, position, state, objections)
            actions += filter(None, [action])
            self.report(map(in_own_words, found), position, objections)
        return Call(self, tuple(actions), self.options_in(body), len(entries))

    def report(self, found: Iterable[Objection], position: int, objections: Objections) -> None:
        """What is wrong with one statement."""
        raise NotImplementedError

    def check_form(self, statement: Statement, action: Action) -> Iterator[Objection]:
        """What this operation does not take of the language, and a key that does not fit."""
        raise NotImplementedError

    def _check_members(self, entry: Object, position: int) -> Iterator[Objection]:
        text, rule = entry.get("Statement"), self.required_rule
        if text is None:
            yield self.absent(self.path(position, "Statement")).tagged("no-statement")
        elif not 1 <= len(text) <= MAX_STATEMENT_LENGTH:
            demand, kind = (at_most(MAX_STATEMENT_LENGTH), "too-long") if text else (NOT_EMPTY, "empty")
            yield constraint(rule, f"at '{self.path(position, 'Statement')}'", demand, Stage.CONSTRAINTS).tagged(kind)
        if entry.get("Parameters") == []:
            subject = f"'[]' at '{self.path(position, 'Parameters')}'"
            yield constraint(rule, subject, NOT_EMPTY, Stage.CONSTRAINTS).tagged("no-parameters")
        yield from (replace(one, rule=rule, stage=Stage.CONSTRAINTS) for one in check_return_on_failure(entry))

    def _read(
        self, entry: Object, position: int, state: State, objections: Objections
    ) -> tuple[Action | None, list[Objection]]:
        parameters = entry.get("Parameters", [])
        found = _check_parameters(parameters, objections.api)
        if bad := [one for one in found if one.certain]:
            return None, bad[:1]
        try:
            statement = _checked(entry["Statement"], parameters)
        except BadExpression as error:
            wordings = (
                ("",) if error.kind in ("unknown-verb", "cut-short") else (str(error).split(";")[0].split(": ")[0],)
            )
            return None, [Objection(error.rule, str(error), traits=tags(error.kind), wordings=wordings)]
        name = statement.table
        table = TableRef(name, name, state[name].table) if name in state else TableRef(name, name)
        action = replace(action_of(statement, table), returns_on_failure=entry.get(ON_FAILURE), position=position)
        if isinstance(action, Get):
            action = replace(
                action, options=replace(action.options, consistent=self.isolated or entry.get("ConsistentRead"))
            )
        for one in self.check_form(statement, action):
            found.append(replace(one, rule=OPEN, message=_KEY_FORM) if _may_name_the_key(action) else one)
        if len(parameters) > len(statement.parameters):
            found.append(open_corner("statement.parameters-surplus"))
        # No record has the label under which a batch returns m['k'].
        has_open_label = isinstance(action, Get) and not self.isolated and "bracketed-name" in action.spelling
        if (
            has_open_label
            or not _is_settled(statement, action)
            or ("ConsistentRead" in entry and not isinstance(action, Get))
        ):
            found.append(open_corner(OPEN))
        return action, found

    def check_items(self, call: Call, refused: set[int], state: State, objections: Objections) -> list[Action]:
        """Hold the statements that were not `refused` against their tables, and return the sound ones."""
        sound: list[Action] = []
        for action in call.actions:
            if action.position not in refused:
                own = Objections(objections.api, objections.limits, self.subjects)
                note_open_corners([action], performable := check_actions([action], own), state, own, alone=True)
                found = [*own, *open_corners_of(action, state.item(action.place))] if performable else own
                self.report(map(_settled, found), action.position, objections)
                if not own.first_certain:
                    sound += performable
        return sound

    def allow_errors(self, exam: Examination) -> None:
        """Some flaws of a statement may also fail the whole call."""
        for one in [*exam.objections, *exam.failures]:
            if one.rule in REFUSED_IN_ANY_FORM:
                error = Objection(one.rule, one.message, one.stage, wordings=one.wordings, certainty="unlikely")
                exam.objections.add(error, position=one.position)

    def action_traits(self, action: Action, stored: Item | None) -> Iterable[Trait]:
        return statement_traits(action, stored)

    def has_open_price(self, action: Action, stored: Item | None) -> bool:
        """No record gives the price of EXISTS, or of a SELECT that misses."""
        return isinstance(action, Check) or (isinstance(action, Get) and stored is None)

    def item_on_failure(self, exam: Examination, failure: Objection) -> Object:
        is_exists = any(isinstance(one, Check) and one.position == failure.position for one in exam.actions)
        return {} if is_exists else super().item_on_failure(exam, failure)

    def encode(self, call: Call) -> Object:
        return {self.member: list(map(self._entry, call.actions)), **call.options}

    def _entry(self, action: Action) -> Object:
        if isinstance(action, Update) and not action.changes:
            raise ValueError("an UPDATE needs a clause")
        printer = StatementPrinter(action.spelling)
        members = {
            "Statement": printer.statement(action),
            "Parameters": printer.parameters or None,
            "ConsistentRead": action.options.consistent if isinstance(action, Get) and not self.isolated else None,
            ON_FAILURE: action.returns_on_failure,
        }
        return {name: value for name, value in members.items() if value is not None}

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_statements(body, self.member, self.shape, self.entry, bind)


def is_mixed(actions: Sequence[Action]) -> bool:
    return len({isinstance(action, Get) for action in actions}) > 1


def bad_returning(statement: Statement) -> Iterator[Objection]:
    if statement.verb == "DELETE" and statement.returning not in (None, "ALL OLD"):
        problem = f"Invalid returning clause: RETURNING {statement.returning} *. "
        yield Objection(
            "batch-execute.returning-delete", f"{problem}Only RETURNING ALL OLD * is allowed in DELETE statements."
        )


def misfit(action: Action) -> tuple[str, str]:
    """The first attribute of the table's key that the action lacks or has in another type, and which it is."""
    for name, kind in action.table.definition.key:
        if kind not in action.attributes.get(name, ()):
            return name, "wrong-type" if name in action.attributes else "missing"
    return "", ""


def _check_parameters(parameters: Sequence[Value], api: Api) -> list[Objection]:
    each = (check_value(str(at), value, PARAMETER_VALUE, api) for at, value in enumerate(parameters))
    return [
        replace(one, rule=OPEN if one.rule.startswith("wire.") else one.rule, wordings=(one.message.split("[")[0],))
        for one in islice(chain.from_iterable(each), ENOUGH)
    ]


def _checked(text: str, parameters: Sequence[Value]) -> Statement:
    """Raises BadExpression for what is wrong with it whatever its table."""
    statement = bound(parse(text), parameters)
    if not TABLE_NAME.fullmatch(statement.table):
        raise BadExpression(
            OPEN if statement.table.startswith("arn:") or not statement.table else "statement.table-name",
            _BAD_TABLE_NAME,
        )
    if statement.index is not None and statement.verb in ("UPDATE", "DELETE"):
        raise BadExpression("statement.index-write", "This operation is not supported on an index")
    if statement.index is not None and statement.verb == "INSERT":
        raise BadExpression(
            "statement.index-write",
            "FROM clause may only contain a single table name in data manipulation statements",
            "insert",
        )
    trees = [*(value for _, value in statement.item), *statement.changes, *filter(None, [statement.where])]
    literals = {str(n): value for n, value in enumerate(constants_in(*trees))}
    names: Item = {name: {"NULL": True} for name, _ in statement.item}
    for flaw in [*check_attributes(literals, "2012-08-10"), *check_attributes(names, "2012-08-10")][:1]:
        raise BadExpression(
            _LITERAL_RULES.get(flaw.rule, OPEN), flaw.message.split(" [")[0], flaw.rule.partition(".")[2]
        )
    check_paths(statement.paths or ())
    check_changes(statement.changes)
    if statement.where:
        check_tests(statement.where)
    return statement


def _key_tests(action: Action) -> list[Node]:
    """The condition's tests of key attributes. The plain equalities that give the key are not among them."""
    key = dict(action.table.definition.key)
    tests = (one for one in nodes(*filter(None, [action.condition])) if one.operator not in (*CONNECTIVES, PARENTHESES))
    return [test for test in tests if any(path[0] in key for path in paths_in(test))]


def _may_name_the_key(action: Action) -> bool:
    """AWS takes a repeated equality, and IN in a SELECT. No record says whether it takes `'a' = pk`."""
    operators = ("=", "IN") if isinstance(action, Get | Check) else ("=",)
    return any(test.operator in operators for test in _key_tests(action))


def _is_settled(statement: Statement, action: Action) -> bool:
    table, where = action.table.definition, statement.where
    leading = (where.operands if where.operator == "AND" else [where])[: len(action.attributes)] if where else []
    is_key_first = all(
        isinstance(test, Node) and test.operator == "=" and any(path[0] in action.attributes for path in paths_in(test))
        for test in leading
    )
    read = [
        *(statement.paths or ()),
        *paths_in(*filter(None, [action.condition])),
        *(p for c in changes_of(action) for p in paths_in(*c.operands[1:])),
    ]
    return (
        statement.is_settled
        and is_key_first
        and (not action.condition or are_settled_tests(action.condition))
        and not _key_tests(action)
        and are_settled_changes(statement.changes)
        and not any(check_sums(statement.changes))
        and not any(check_paths_into_keys(read, table))
        and not any(
            isinstance(step, int) for path in statement.paths or () for step in path[-2:-1] if isinstance(path[-1], int)
        )
        and all(action.attributes[name].keys() <= {"S", "N", "B"} for name, _ in table.key if name in action.attributes)
        and (statement.paths is None or (isinstance(action, Get) and action.options.paths is not None))
    )


def _settled(objection: Objection) -> Objection:
    """Loosen the objections whose wording or rule is on record for other operations, but not for a statement."""
    if objection.rule == "statement.key-empty":
        return replace(objection, wordings=("",))
    is_other_index_flaw = objection.rule == "statement.index-key" and "Type mismatch" not in objection.message
    return replace(objection, rule="statement.index-key-other") if is_other_index_flaw else objection


def open_corners_of(action: Action, before: Item | None) -> Iterator[Objection]:
    if isinstance(action, Put) and before and action.returns_on_failure == "ALL_OLD":
        yield open_corner("statement.duplicate-old-item")
    if has_heavy_values(trees_of(action)):
        yield open_corner("item.substitution-margin")
    if any(one.operator == "OR" for one in nodes(*trees_of(action))):
        yield open_corner("statement.or")
    if isinstance(action, Update) and before:
        yield from map(open_corner, _doubts_about_update(action, before))


def _doubts_about_update(action: Update, before: Item) -> Iterator[str]:
    effect = perform(replace(action, condition=None), before)
    if effect.failure and (
        effect.failure.rule.startswith(("update.index-key", "update.overflow")) or is_false(action, before)
    ):
        yield "statement.update-corner"
    elif is_heavy(action.changes):
        yield "update.request-size"
    targets = [(change.operator, target_of(change)) for change in action.changes]
    if any(verb == "REMOVE" and not has_parent(before, path) for verb, path in targets):
        yield "statement.remove-parent"
    ends = [path[:-1] for _, path in targets if isinstance(path[-1], int) and not look_up(before, path)]
    if len(set(ends)) < len(ends):
        yield "statement.past-the-end"
    if action.returns in ("UPDATED_OLD", "UPDATED_NEW") and effect.after and not effect.failure:
        pairs = ((look_up(before, path), look_up(effect.after, path)) for _, path in targets)
        if any(old and old == new for old, new in pairs):
            yield "statement.modified-unchanged"
