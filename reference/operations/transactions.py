"""What the transactions share: one list of actions, which happen together or are cancelled with a reason for each."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..actions import FALSE_CONDITION, Action, Effect, Get, Put, trees_of
from ..apis import MB
from ..assertions import AnyOf, Assertion, Has, InOrder, Some, Text
from ..deviations import Deviations, Symptom
from ..documents import Json, Object, dump, is_array, is_object, member
from ..expressions.trees import sum_over_constants
from ..http import CANCELLED, IN_PROGRESS, Answer, Refusal
from ..items.sizes import item_size
from ..model.objections import Objection, Objections, Stage
from ..model.traits import LARGE_STORED_ITEMS, Trait
from ..tables import State
from .lists import Listed, only_at, reason_in
from .metering import consumed_by_table
from .operation import ONGOING, Chance, Choices, Chooser, Examination, Reading, Reason, Result
from .tokens import check_token_length, examine_token

MAX_ACTIONS = 100
ON_ONE_ITEM = "Transaction request cannot include multiple operations on one item"
PAYLOAD_BYTES = (4_000_000, 4 * MB)  # between these, either answer is lawful

_REASONS = "CancellationReasons"
_CANCELLED = "Transaction cancelled, please refer cancellation reasons for specific reasons"


class Transaction(Listed):
    limit = MAX_ACTIONS
    heading, meets_rivals, isolated = "transaction", True, True
    price_factor = 2

    def examine(self, body: Object, state: State, objections: Objections) -> Examination:
        exam = super().examine(body, state, objections)
        objections.add(*check_token_length(body))
        if not any(one.certain and one.stage <= Stage.VALUES for one in objections):
            examine_token(exam, body.get(self.member))
            self.check_failures(exam)
        return exam

    def check_failures(self, exam: Examination) -> None:
        """Object to the failures of single actions that may also be reported in another form, or earlier."""

    def traits(self, exam: Examination) -> Iterable[Trait]:
        yield from super().traits(exam)
        if sum(item_size(effect.before).bytes for effect in exam.effects if effect.before) > MB:
            yield LARGE_STORED_ITEMS

    def may_resend(self, exam: Examination) -> bool:
        """Without a token, one that may yet commit could be applied twice."""
        return exam.token is not None or exam.read_only or self.must_be_refused(exam)

    def outcomes(self, exam: Examination) -> list[Choices]:
        """Before any item is read, what is wrong with an action may hide what else would have failed."""
        early = [one for one in exam.objections if one.code == CANCELLED]
        if not early:
            return super().outcomes(exam)
        settled = self.reported_early(early) if all(one.certain for one in early) else None
        outcomes: list[Choices] = []
        for position in range(exam.call.entries):
            own = [one for one in early if one.position == position]
            if settled is None:
                outcomes.append([*own, None, *self._late_failures(exam, position)])
            else:
                outcomes.append([*own] if position in settled else [None])
        return outcomes

    def reported_early(self, early: Sequence[Objection]) -> set[int] | None:
        """The positions that have a reason, if that is on record."""
        return None

    def _late_failures(self, exam: Examination, position: int) -> list[Objection]:
        """How the action at this position may fail on its item. If it is unsound, its condition may count as false."""
        failures = [one for one in exam.failures if one.position == position]
        unsound = [one for one in exam.call.actions if one.position == position and one not in exam.actions]
        return failures + [FALSE_CONDITION.at(position) for one in unsound if one.condition]

    def outcome_assertion(self, exam: Examination) -> Assertion | None:
        if exam.invalid:
            must_cancel = {one.code for one in exam.lawful} == {CANCELLED}
        else:
            must_cancel = bool(exam.failures) and not exam.objections
        if not must_cancel:
            return None
        codes = [AnyOf([one.reason if one else "None" for one in choices]) for choices in self.outcomes(exam)]
        return Has((), {"__type": Text(f"{CANCELLED}$"), _REASONS: InOrder([{"Code": code} for code in codes])})

    def in_units(self, exam: Examination, amount: Json) -> Object:
        kind = "Read" if exam.read_only or exam.replays else "Write"
        return {"CapacityUnits": amount, f"{kind}CapacityUnits": amount}

    def at_position(self, position: int, entries: int, pattern: Json, failed: bool = False) -> Object:
        return {_REASONS if failed else "Responses": only_at(position, entries, {"Item": pattern})}

    def read(self, exam: Examination, answer: Answer, deviations: Deviations) -> Reading | None:
        """Of a transaction that reads."""
        responses = self.responses_in(exam, answer.document, deviations, "item that was asked for")
        if responses is None:
            return None
        returned, capacity = [response.get("Item") for response in responses], answer.document.get("ConsumedCapacity")
        return Reading(self.claims(exam, Result.DONE), returned=returned, capacity=capacity)

    def reasons_in(self, exam: Examination, answer: Answer, deviations: Deviations) -> list[Reason | None] | None:
        if answer.code != CANCELLED:
            return None
        listed, count = member(answer.document, _REASONS), exam.call.entries
        entries: list[Json] = listed if is_array(listed) else []
        reasons = [None if member(one, "Code") == "None" else reason_in(one) for one in entries]
        codes = [reason.code if reason else "None" for reason in reasons]
        failed = {"Code": Text("^(?!None$)"), "Message": Some("value"), "Item": Some("value"), "*": None}
        each: list[Json] = [AnyOf([failed, {"Code": "None", "*": None}])] * count
        unasked = {"ConsumedCapacity": None, "ItemCollectionMetrics": None}
        deviations.check("transact.cancel-shape")
        deviations.expect(Has((), {_REASONS: InOrder(each), **unasked}), "transact.cancel-shape")
        deviations.expect(Has(("error message",), Text(rf"^{_CANCELLED} \[.+\]$")), "transact.cancel-shape/wording")
        deviate = partial(deviations.note, "transact.cancel-shape")
        if len(reasons) != count or not any(reasons):
            summary = "A cancellation does not have one reason for each action, at least one of them a failure."
            deviate(Symptom.MALFORMED, summary, {_REASONS: ["a reason"] * count}, {_REASONS: listed})
            return []
        extra = {name: answer.document[name] for name in unasked if answer.document.get(name) is not None}
        plain = [_without_extras(one) for one in listed]
        if extra or plain != listed:
            expected, actual = (dict.fromkeys(extra), extra) if extra else ({_REASONS: plain}, {_REASONS: listed})
            summary = "A cancellation has a member that AWS's lacks."
            deviate(Symptom.EXTRA_MEMBER, summary, expected, actual, severity="metadata")
        if answer.message != (message := _message(codes)):
            summary = "A cancellation's message does not list its codes as AWS's does."
            deviate(Symptom.WORDING, summary, message, answer.message, severity="wording")
        return reasons

    def answer(self, exam: Examination, effects: Sequence[Effect], choose: Chooser) -> Object:
        items = {effect.action.position: self.images(effect)[0] for effect in effects}
        responses = [{} if items.get(at) is None else {"Item": items[at]} for at in range(exam.call.entries)]
        return {"Responses": responses if exam.read_only else []} | consumed_by_table(exam, effects, choose)

    def conflict(self, exam: Examination, chance: Chance) -> Refusal:
        if exam.token and chance.random() < 0.5:
            return Refusal("Transaction from previous request is still in progress", IN_PROGRESS)
        reasons: list[Object] = [{"Code": "None"} for _ in range(max(exam.call.entries, 1))]
        reasons[chance.randrange(len(reasons))] = {"Code": "TransactionConflict", "Message": ONGOING}
        return cancellation(reasons)

    def refusal(self, exam: Examination, objections: Sequence[Objection]) -> Refusal:
        first = objections[0]
        if first.stage < Stage.CONDITION and first.code != CANCELLED:
            return super().refusal(exam, objections)
        failures = {one.position: one for one in reversed(objections)}
        if first.code == CANCELLED:
            failures = {at: choices[0] for at, choices in enumerate(self.outcomes(exam)) if choices[0]}
        reasons: list[Object] = [{"Code": "None"} for _ in range(exam.call.entries)]
        for position, failure in failures.items():
            item = self.item_on_failure(exam, failure)
            reasons[position] = {"Code": failure.reason, "Message": failure.message, **item}
        return cancellation(reasons)


def cancellation(reasons: list[Object]) -> Refusal:
    return Refusal(_message([reason["Code"] for reason in reasons]), CANCELLED, members={_REASONS: reasons})


def _without_extras(reason: Json) -> Json:
    """An SDK tells an empty member from an absent one, but not a null."""
    if not is_object(reason):
        return reason
    lawful = ("Code",) if reason.get("Code") == "None" else ("Code", "Message", "Item")
    return {name: value for name, value in reason.items() if name in lawful or value is None}


def _message(codes: Sequence[str]) -> str:
    return f"{_CANCELLED} [{', '.join(codes)}]"


def check_payload(sound: Sequence[Action], state: State, rule: str) -> Iterator[Objection]:
    """What an action other than a put or a read counts for is open."""
    if sound and isinstance(sound[0], Get):
        found = [(one, item) for one in sound if isinstance(one, Get) and (item := state.item(one.place))]
        least = sum(item_size(item).least for one, item in found if one.options.paths is None)
        # The records are of ASCII text, so they do not tell an item's size from that of its JSON.
        most = sum(max(item_size(item).most, len(json.dumps(item))) for _, item in found)
        limits = 3_993_720, 4_393_091
        message = problem = "Payload in response is too large."
    else:
        least = sum(one.size.least for one in sound if isinstance(one, Put))
        trees = [tree for one in sound for tree in trees_of(one)]
        most = sum(item_size({"": {"M": one.canonical}}).most for one in sound)
        most += sum_over_constants(lambda value: max(item_size({"": value}).most, len(dump(value))), *trees)
        limits = PAYLOAD_BYTES
        problem = "Transaction payload size cannot exceed 4MB."
        message = f"{problem} Payload Size: {least}"
    if least > limits[1]:
        yield Objection(rule, message, Stage.DUPLICATES, wordings=(problem,))
    elif most > limits[0]:
        yield Objection("transact.payload-margin", message, Stage.DUPLICATES, certainty="unlikely")
