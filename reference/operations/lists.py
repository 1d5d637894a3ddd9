"""What the operations share whose actions stand in one list, and whose replies answer them by position."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from ..actions import Action
from ..assertions import Has, InOrder
from ..deviations import Deviations, Symptom
from ..documents import Json, Object, children, is_array, is_object, member
from ..model.constraints import NOT_EMPTY, NOT_NULL, at_most, check_enums, constraint
from ..model.objections import ENOUGH, Objection, Objections, Stage
from ..model.traits import FULL_BATCH, OVER_25, Trait
from .operation import Examination, Operation, Reason


class Listed(Operation):
    since, by_position = "0.3.0", True
    member: str  # that has the list
    limit: int
    count_rule: str
    required_rule: str
    duplicate_rule: str

    def entries_in(self, body: Object, objections: Objections) -> list[Json]:
        check_enums(body, objections)
        entries = body.get(self.member)
        if entries is None:
            objections.add(self.absent(self.path()))
        elif not 1 <= len(entries) <= self.limit:
            demand, kind = (at_most(self.limit), "") if entries else (NOT_EMPTY, "empty")
            objections.add(constraint(self.count_rule, f"at '{self.member}'", demand).tagged(kind))
        return children(entries)[:ENOUGH]

    def path(self, position: int | None = None, *members: str) -> str:
        """As AWS's messages spell it."""
        steps = [self.member, *(() if position is None else (str(position + 1), "member")), *members]
        return ".".join(step[0].lower() + step[1:] for step in steps)

    def absent(self, path: str) -> Objection:
        return constraint(self.required_rule, f"null at '{path}'", NOT_NULL, Stage.CONSTRAINTS)

    def check_duplicates(self, actions: Sequence[Action], message: str) -> Iterator[Objection]:
        seen: dict[object, Action] = {}
        for action in actions:
            first, table = seen.setdefault(action.place, action), action.table.definition
            if first is not action:
                spellings = {(one.table.label, table.key_of(one.attributes)) for one in (first, action)}
                rule = self.duplicate_rule if len(spellings) == 1 else "transact.duplicate-respelled"
                kinds = sorted({type(one).__name__.lower() for one in (first, action)} - {"put", "get"})
                yield Objection(rule, message, Stage.DUPLICATES).tagged(*kinds)

    def responses_in(self, exam: Examination, document: Json, deviations: Deviations, each: str) -> list[Object] | None:
        """None unless there is one object for each entry. `each` names an entry in the summary."""
        rule, responses, count = self.subjects.effect, member(document, "Responses"), exam.call.entries
        deviations.check(rule)
        deviations.expect(Has(("Responses",), InOrder([{}] * count)), f"{rule}/malformed")
        if is_array(responses) and len(responses) == count and all(map(is_object, responses)):
            return responses
        summary = f"Responses does not have one object for each {each}."
        deviations.note(rule, Symptom.MALFORMED, summary, ["an object"] * count, responses)
        return None

    def traits(self, exam: Examination) -> Iterable[Trait]:
        if len(exam.actions) > 25:  # the limit of a transaction until 2022
            yield OVER_25.under(self.count_rule)
        if len(exam.actions) >= self.limit:
            yield FULL_BATCH.under(self.count_rule)


def any_alike(actions: Sequence[Action]) -> bool:
    """Whether two may be on one item, even if their keys do not fit or their table is missing."""
    pairs = combinations(actions, 2)
    return any(_look_alike(one, other) for one, other in pairs if one.table.name == other.table.name)


def _look_alike(one: Action, other: Action) -> bool:
    if one.table.exists:
        return all(one.attributes.get(name) == other.attributes.get(name) for name, _ in one.table.definition.key)
    return any(other.attributes.get(name) == value for name, value in one.attributes.items())


def only_at(position: int, entries: int, pattern: Json) -> InOrder:
    return InOrder([pattern if at == position else {} for at in range(entries)])


def reason_in(failure: Json) -> Reason:
    message = member(failure, "Message")
    code, item = str(member(failure, "Code"))[:60], member(failure, "Item")
    return Reason(code, message if isinstance(message, str) else "", item)
