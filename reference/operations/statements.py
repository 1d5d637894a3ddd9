"""What BatchExecuteStatement and ExecuteTransaction share: a list of statements, each of which becomes an action."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..actions import Action, Check, Get, TableRef, Update
from ..documents import Json, Object
from ..expressions.syntax import BadExpression
from ..items.values import Item
from ..model import shapes
from ..model.checks import check_actions
from ..model.constraints import NOT_EMPTY, at_most, constraint
from ..model.expressions import ON_FAILURE, check_return_on_failure, open_corner
from ..model.objections import Objection, Objections, Stage, in_own_words
from ..model.open_corners import note_open_corners
from ..model.traits import Trait, tags
from ..model.traits.expressions import statement_traits
from ..partiql.check import check_parameters, check_statement
from ..partiql.doubts import is_settled, may_name_the_key, open_corners_of
from ..partiql.parse import MAX_STATEMENT_LENGTH, Statement, parse
from ..partiql.render import StatementPrinter
from ..partiql.tokens import OPEN
from ..partiql.translate import action_of, bound
from ..tables import State
from .lists import Listed
from .operation import Call, Examination, options_in
from .table_guard import Bind, rename_each, rename_statement

ENTRY: shapes.Structure = {"Statement": "String", "Parameters": shapes.ListOf(shapes.VALUE), ON_FAILURE: "String"}
SELECT_KEY = "Select statements within {} must specify the primary key in the where clause."
REFUSED_IN_ANY_FORM = ("statement.item-size", "statement.key-empty")
# No record says at which step AWS finds these, and so what they hide and what hides them.
OF_NO_KNOWN_STEP = ("statement.key-size", *REFUSED_IN_ANY_FORM)

_KEY_FORM = "a key must be given by one equality for each attribute, with the name first"


class OfStatements(Listed):
    kind, read_only = Get, False
    heading, language = "statements", "statement"
    may_match_any_item = True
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
        return Call(self, tuple(actions), options_in(body, self.member), len(entries))

    def report(self, found: Iterable[Objection], position: int, objections: Objections) -> None:
        """What is wrong with one statement."""
        raise NotImplementedError

    def check_form(self, statement: Statement, action: Action) -> Iterator[Objection]:
        """What this operation does not take of the language, and a key that does not fit."""
        raise NotImplementedError

    def bad_returning(self, statement: Statement) -> str:
        """What is wrong with its RETURNING clause, if anything is."""
        if statement.verb != "DELETE" or statement.returning in (None, "ALL OLD"):
            return ""
        problem = f"Invalid returning clause: RETURNING {statement.returning} *."
        return f"{problem} Only RETURNING ALL OLD * is allowed in DELETE statements."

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
        found = check_parameters(parameters, objections.api)
        if bad := [one for one in found if one.certain]:
            return None, bad[:1]
        try:
            check_statement(statement := bound(parse(entry["Statement"]), parameters))
        except BadExpression as error:
            return None, [_objection_to(error)]
        action = self._action(statement, entry, position, state)
        for one in self.check_form(statement, action):
            found.append(replace(one, rule=OPEN, message=_KEY_FORM) if may_name_the_key(action) else one)
        if len(parameters) > len(statement.parameters):
            found.append(open_corner("statement.parameters-surplus"))
        if self._has_open_form(entry, action) or not is_settled(statement, action):
            found.append(open_corner(OPEN))
        return action, found

    def _action(self, statement: Statement, entry: Object, position: int, state: State) -> Action:
        name = statement.table
        table = TableRef(name, name, state[name].table) if name in state else TableRef(name, name)
        action = replace(action_of(statement, table), returns_on_failure=entry.get(ON_FAILURE), position=position)
        if not isinstance(action, Get):
            return action
        return replace(action, options=replace(action.options, consistent=self.isolated or entry.get("ConsistentRead")))

    def _has_open_form(self, entry: Object, action: Action) -> bool:
        """No record has ConsistentRead on a write, or the label under which a batch returns m['k']."""
        if not isinstance(action, Get):
            return "ConsistentRead" in entry
        return not self.isolated and "bracketed-name" in action.spelling

    def check_items(self, call: Call, refused: set[int], state: State, objections: Objections) -> list[Action]:
        """Hold the statements that were not `refused` against their tables, and return the sound ones."""
        sound: list[Action] = []
        for action in call.actions:
            if action.position not in refused:
                own = Objections(objections.api, objections.limits, self.subjects)
                note_open_corners([action], performable := check_actions([action], own), state, own, alone=True)
                found = [*own, *self.open_corners(action, state.item(action.place))] if performable else own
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

    def open_corners(self, action: Action, stored: Item | None) -> Iterable[Objection]:
        return open_corners_of(action, stored)

    def has_open_price(self, action: Action, stored: Item | None) -> bool:
        """No record gives the price of EXISTS, or of a SELECT that misses."""
        return isinstance(action, Check) or (isinstance(action, Get) and stored is None)

    def item_on_failure(self, exam: Examination, failure: Objection) -> Object:
        return {} if isinstance(exam.action_at(failure.position), Check) else super().item_on_failure(exam, failure)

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
        return rename_each(body, self.member, self.shape, lambda entry: rename_statement(entry, self.entry, bind))


def is_mixed(actions: Sequence[Action]) -> bool:
    return len({isinstance(action, Get) for action in actions}) > 1


def misfit(action: Action) -> tuple[str, str]:
    """The first attribute of the table's key that the action lacks or has in another type, and which it is."""
    for name, kind in action.table.definition.key:
        if kind not in action.attributes.get(name, ()):
            return name, "wrong-type" if name in action.attributes else "missing"
    return "", ""


def _objection_to(error: BadExpression) -> Objection:
    wording = "" if error.kind in ("unknown-verb", "cut-short") else str(error).split(";")[0].split(": ")[0]
    return Objection(error.rule, str(error), traits=tags(error.kind), wordings=(wording,))


def _settled(objection: Objection) -> Objection:
    """Loosen the objections whose wording or rule is on record for other operations, but not for a statement."""
    if objection.rule == "statement.key-empty":
        return replace(objection, wordings=("",))
    is_other_index_flaw = objection.rule == "statement.index-key" and "Type mismatch" not in objection.message
    return replace(objection, rule="statement.index-key-other") if is_other_index_flaw else objection
