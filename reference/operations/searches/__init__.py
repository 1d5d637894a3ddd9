"""Query and Scan. They have no actions: their call is a search, and their reply is one page of a walk."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...actions import Action, Effect, Get, TableRef
from ...deviations import Deviation, Deviations
from ...documents import Json, Object, fingerprint, is_array
from ...expressions.doubts import doubts_about_condition
from ...expressions.render import Printer
from ...expressions.trees import Constant, at, node
from ...http import Answer
from ...items.values import Item
from ...model import shapes
from ...model.constraints import check_enums, find_table
from ...model.objections import Objection, Objections, Stage
from ...model.traits import LAGGING, Trait, Traits
from ...model.traits.searches import LIMIT, RESUMED, WRITTEN_BETWEEN, search_traits
from ...rules.subjects import READING
from ...tables import Place, State
from ..operation import Call, Chooser, Examination, Operation, Reading, Server
from ..table_guard import Bind, rename_string
from .capacity import CAPACITY, consumed, judge_form, judge_units
from .checks import FILTER, KEY_CONDITION, PROJECTION, check_members, check_search, with_expressions
from .pages import LAST_KEY, Page, Span, exercised, judge_page, read_page, rows_of
from .search import Search
from .walks import judge_progress, judge_walk, linked, previous_of

__all__ = ["QUERY", "SCAN", "Search"]

_FIELDS = {
    "index": "IndexName", "select": "Select", "limit": "Limit", "start": "ExclusiveStartKey",
    "forward": "ScanIndexForward", "consistent": "ConsistentRead", "segment": "Segment", "segments": "TotalSegments",
}  # fmt: skip
_SHAPE: shapes.Structure = {
    **dict.fromkeys(["TableName", "IndexName", "Select", FILTER, "ReturnConsumedCapacity"], "String"),
    **shapes.SELECTION,
    "Limit": "Integer",
    "ExclusiveStartKey": shapes.ITEM,
    "ExpressionAttributeValues": shapes.ITEM,
    "ConditionalOperator": "Any",
}
# Those that are on record as being reported before the table is looked up, beside all constraints.
_BEFORE_THE_TABLE = (
    "scan.segment-", "item.legacy-mix", "item.placeholder-map", "item.placeholder-value", "item.placeholder-undefined",
    "item.expression-empty", "condition.syntax", "condition.operand-type", "get.projection-syntax",
)  # fmt: skip


class Searching(Operation):
    heading, since, kind = "search", "0.4.0", Get
    read_only, metered, has_expressions, language = True, False, False, "query"

    def __init__(self, name: str, effect: str, more: shapes.Structure) -> None:
        self.name, self.tag, self.shape = name, name.lower(), _SHAPE | more
        self.areas, self.may_do_nothing = (f"{self.tag}.",), KEY_CONDITION not in more
        self.subjects = replace(
            READING,
            effect=effect,
            table_name="query.table",
            bad_arn="query.open-request",
            missing_table="query.missing-table",
            arn="query.table",
            enum="query.enum",
            capacity="query.capacity-shape",
            refusals=(("get.names-undefined", "item.placeholder-undefined"),),
            outcomes=(("get.items", effect),),
        )

    def members(self, body: Object, shape: shapes.Structure, objections: Objections) -> Object:
        # Skipping a member, as AWS does with unknown ones, could change the result without a word.
        for name in (name for name, value in body.items() if name not in shape and value is not None):
            message = f"dynacheck's server does not implement {name} in {self.name}"
            objections.add(Objection("query.open-request", message, Stage.TYPES))
        return super().members(body, shape, objections)

    def decode(self, body: Object, state: State, objections: Objections) -> Call:
        check_enums(body, objections)
        objections.add(*check_members(body))
        if KEY_CONDITION in self.shape and not body.keys() & {KEY_CONDITION, "KeyConditions"}:
            problem = f"Either the KeyConditions or {KEY_CONDITION} parameter must be specified in the request."
            objections.add(Objection("query.key-required", problem))
        if "TableName" not in body:
            return Call(self)
        table = find_table(body["TableName"], None, state, objections, "tableName")
        options = {name: body[name] for name in ["ReturnConsumedCapacity"] if name in body}
        fields: Object = {field: body.get(name) for field, name in _FIELDS.items()}
        return with_expressions(Search(self, options=options, searched=(table,), **fields), body, objections)

    def encode(self, call: Call) -> Object:
        if not isinstance(call, Search):
            raise ValueError(f"{self.name} cannot carry actions")
        printer = Printer(call.spelling)
        members = {
            KEY_CONDITION: call.key_condition and printer.text(call.key_condition),
            FILTER: call.filter and printer.text(call.filter),
            PROJECTION: None if call.projection is None else ", ".join(map(printer.path, call.projection)),
            **{name: getattr(call, field) for field, name in _FIELDS.items()},
        }
        present = {name: value for name, value in members.items() if value is not None}
        return {"TableName": call.table.label, **present, **printer.placeholders, **call.options}

    def plainest(self, table: TableRef, key: Item) -> Call:
        name = next(iter(dict(table.definition.key) or key))
        partition = node("=", at(name), Constant(key[name])) if KEY_CONDITION in self.shape else None
        return Search(self, searched=(table,), key_condition=partition, consistent=True)

    def rename(self, body: Json, bind: Bind) -> Json:
        return rename_string(body, "TableName", self.shape, bind)

    def check(self, call: Call, state: State, objections: Objections) -> list[Action]:
        if isinstance(call, Search) and all(one.stage > Stage.TYPES for one in objections if one.certain):
            objections.add(*check_search(call, state, objections))
        objections[:] = [replace(one, wordings=("",)) for one in objections]  # AWS has changed many of these
        return []

    def order(self, first: Objection, second: Objection) -> str | None:
        is_early = first.stage < Stage.VALUES or first.rule.startswith(_BEFORE_THE_TABLE)
        is_settled = is_early and second.stage == Stage.TABLE
        return "query.error-order" if is_settled or (first.stage, second.stage) == (Stage.TABLE, Stage.KEYS) else None

    def traits(self, exam: Examination) -> Iterable[Trait]:
        search = exam.call
        if not isinstance(search, Search) or exam.invalid or exam.unjudged:
            return ()
        is_resumed = search.start and previous_of(search, exam.state)
        return [*search_traits(search, exam.state[search.table.name]), *([RESUMED] if is_resumed else [])]

    def tables_cut(self, exam: Examination) -> set[str]:
        search = exam.call
        cuts = isinstance(search, Search) and not exam.invalid and (search.projection or search.is_narrow)
        return {table.name for table in exam.tables if cuts and exam.state[table.name].items}

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        search, state, reply = exam.call, exam.state, answer.document
        assert isinstance(search, Search)
        contents = state[search.table.name]
        page = read_page(search, contents, reply)
        if isinstance(page, Deviation):
            deviations.add(page)
            return None
        deviations.check(self.subjects.effect, "query.count")
        if malformed := judge_form(search, reply):
            deviations.add(malformed)
        page = linked(page, reply.get(LAST_KEY), state)
        if endless := judge_progress(page):
            deviations.add(endless)
            return None
        seen = (item if search.fetches else search.entry(item) or {} for item in contents.items.values())
        if search.filter and any(any(doubts_about_condition(search.filter, one)) for one in seen):
            return Reading([], page=page.unjudged)
        # These two take the blame only for a refusal. What a page gets wrong about them has rules of its own.
        own = {*self.traits(exam), *exam.objections.spelling} - {RESUMED}
        suspects = frozenset(trait.under("") if trait is LIMIT else trait for trait in own)
        return _judge_against_state(page, None if malformed else reply, state, suspects, deviations)

    def run(self, exam: Examination, server: Server) -> list[Effect]:
        return server.run_search(exam)

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        """Each entry that was read is an effect. One that is not done is the last key."""
        search, read = exam.call, [effect for effect in effects if effect.done]
        items = [effect.returned for effect in read if effect.returned is not None]
        body: Object = {"Items": items, "Count": len(items), "ScannedCount": len(read)}
        if len(read) < len(effects):
            body[LAST_KEY] = effects[-1].action.attributes
        if isinstance(search, Search) and search.select == "COUNT":
            del body["Items"]
        if isinstance(search, Search) and search.capacity != "NONE":
            name = search.table.name if choose() else search.table.label
            body[CAPACITY] = consumed(search, [effect.before or {} for effect in read], name)
        return body


def _judge_against_state(page: Page, priced: Json, state: State, suspects: Traits, deviations: Deviations) -> Reading:
    """`priced` is the reply, unless its capacity cannot be read."""
    span = Span(page, rows_of(page.search, page.stored.values()), is_current=True)
    deviations.check(*exercised(span))
    if page.previous and page.previous.stored is not page.stored:
        suspects |= {WRITTEN_BETWEEN}
    of_the_page = _judge(span, priced, suspects)
    found = of_the_page or (None if page.following else next(judge_walk(page, state, suspects), None))
    if not found:
        return Reading([], page=page)
    may_be_stale = not page.search.consistent and (not of_the_page or _fits_earlier_versions(page, priced))
    if may_be_stale:
        return Reading([], page=page.unjudged, lag=_as_lag(found, page.search))
    deviations.add(found)
    return Reading([], page=page.unjudged)


def _fits_earlier_versions(page: Page, priced: Json) -> bool:
    return not _judge(Span(page, rows_of(page.search, page.contents.every_version), is_current=False), priced)


def _as_lag(found: Deviation, search: Search) -> tuple[Deviation, list[Place]]:
    """It is a fault only if this very difference lasts. Lag is blamed only where a consistent read was to be had."""
    is_of_lag = found.rule == search.operation.subjects.effect and (not search.source or search.source.local)
    found = replace(found, suspects=found.suspects | {LAGGING.under("query.eventual" if is_of_lag else "")})
    return found, [(search.table.name, (found.rule, _unordered(found.actual)))]


def _judge(span: Span, priced: Json, suspects: Traits = frozenset()) -> Deviation | None:
    return judge_page(span, suspects) or (priced and judge_units(span, priced)) or None


def _unordered(shown: Json) -> str:
    return fingerprint({name: sorted(map(fingerprint, one)) if is_array(one) else one for name, one in shown.items()})


QUERY = Searching(
    "Query",
    "query.key-match",
    {KEY_CONDITION: "String", "ScanIndexForward": "Boolean", "KeyConditions": "Any", "QueryFilter": "Any"},
)
SCAN = Searching("Scan", "scan.complete", {"Segment": "Integer", "TotalSegments": "Integer", "ScanFilter": "Any"})
