"""Transactions: their lists, their cancellations, their tokens and their prices.

What they share with batches is a batch's scenario, sent as a transaction.
"""

from dataclasses import replace
from functools import partial
from itertools import product

from ...reference.actions import Action, Check, Delete, Get, Put, ReadOptions, Update
from ...reference.apis import KB
from ...reference.documents import Json, Object
from ...reference.operations import Operation
from ...reference.operations.tokens import TOKEN
from ...reference.operations.transact import TRANSACT_GET, TRANSACT_WRITE
from ...reference.operations.transactions import MAX_ACTIONS
from ..build import filled, on_two, scenario
from ..operations.carriers import TRANSACTIONS, changes, condition, reading, send, table, transaction
from ..recipes import text_of
from ..scenario import Scenario, Step
from ..tables import HASH, INDEXED, K0, K1, K2, NEW, OLD, index_keys, key
from .common import RuleScenarios, SweepScope

_A, _B = table("@a"), table("@b")
_COUNTED = {"n": {"N": "1"}}
_TRUE, _FALSE = condition("attribute_exists(n)"), condition("attribute_not_exists(n)")
_ADD = Update(_A, K0, changes("SET n = n + :v", 1))
_WRONG_KEY = {"pk": {"N": "1"}}


def _entry(kind: str, own: Json = K0, symbol: str = "@a", **members: Json) -> Object:
    return {kind: {"TableName": symbol, "Item" if kind == "Put" else "Key": own, **members}}


def _get(own: Json, on: str = "@a", **options: Json) -> Get:
    return Get(table(on), own, ReadOptions(True, **options))


def lists(scope: SweepScope) -> RuleScenarios:
    many = [key(HASH, serial) for serial in range(MAX_ACTIONS + 1)]
    for count in (0, 26, MAX_ACTIONS, MAX_ACTIONS + 1):
        yield "transact.count", scenario(transaction(*(_entry("Put", one) for one in many[:count])))
        yield "transact-get.count", scenario(reading(*(_entry("Get", one) for one in many[:count])), given=[K0])
    yield "transact.one-action", scenario(transaction(_entry("Put", K1), {}))
    yield "transact.one-action", scenario(transaction(_entry("Put", K1) | _entry("Delete")))
    for entry in [_entry("Update"), _entry("ConditionCheck"), {"Put": {"TableName": "@a"}}, {"Delete": {"Key": K0}}]:
        yield "transact.required", scenario(transaction(entry), given=[K0])
    for entry in scope.few([{"Put": {"Item": K0}}, {"Delete": {"TableName": "@a"}}], 0):
        yield "transact.required", scenario(transaction(entry))
    yield "transact.required", scenario(Step(TRANSACT_WRITE.name, {}))
    for entry in [{}, {"Get": {"TableName": "@a"}}, {"Get": {"Key": K0}}]:
        yield "transact-get.required", scenario(reading(entry))
    yield "transact.table-arn", scenario(transaction(_entry("Put", symbol="far-arn:@a")))
    yield "transact-get.table", scenario(reading(_entry("Get", symbol="far-arn:@a")))
    check = _entry("ConditionCheck", ConditionExpression="attribute_exists(pk)")
    update = _entry("Update", UpdateExpression="REMOVE a")
    for pair in [(check, _entry("Put")), (check, check), (update, update), (_entry("Delete"), update)]:
        yield "transact.duplicate", scenario(transaction(*pair), given=[K0])
    misfits = {"schema": _WRONG_KEY, "empty": {"pk": {"S": ""}}, "size": {"pk": {"S": text_of(2049)}}}
    checking, updating = {"ConditionExpression": "attribute_not_exists(a)"}, {"UpdateExpression": "REMOVE a"}
    for kind, members in [("ConditionCheck", checking), ("Update", updating)]:
        for rule, own in misfits.items():
            yield f"transact.key-{rule}", scenario(transaction(_entry(kind, own, **members)))
    shared = [
        _entry("Delete", ConditionExpression="n <> :v", ExpressionAttributeValues={":v": {"S": "a"}}),
        _entry("Delete", K1, ConditionExpression="n <> :v"),
    ]
    yield "transact.placeholders", scenario(transaction(*shared))


def sizes(scope: SweepScope) -> RuleScenarios:
    """Each total is just outside the margin that the records leave open."""
    keys = [key(HASH, serial) for serial in range(12)]

    def puts(count: int, size: int, character: str | None = "x") -> Scenario:
        return scenario(transaction(*(_entry("Put", filled(one, size, character)) for one in keys[:count])))

    stored = [*(filled(one, 399_000) for one in keys[:-1]), filled(keys[-1], 5000)]
    reads = [reading(*(_entry("Get", one) for one in keys[:count])) for count in (10, 12)]
    yield "transact.payload", puts(11, 382_000)
    yield "transact-get.size", scenario(*reads, given=stored)
    yield "transact.payload-not-stored", scenario(transaction(*(_entry("Delete", one) for one in keys)), given=stored)
    for character in scope.few(["x", "🐢", None]):  # the last two are longer in JSON than in a table
        yield "transact.payload", puts(10, 399_000, character)


def effects(scope: SweepScope) -> RuleScenarios:
    stored = [one | _COUNTED for one in (K0, K1, K2)]
    passing: list[Action] = [_ADD, Delete(_A, K1), Check(_A, K2, condition=_TRUE), Put(_B, K0 | NEW)]
    failing: list[Action] = [
        replace(_ADD, condition=_FALSE),
        Delete(_A, K1, condition=_FALSE, returns_on_failure="ALL_OLD"),
        Check(_A, K2, condition=_FALSE),
        Update(_B, K0, changes("SET a = b")),
    ]
    for operation in TRANSACTIONS:
        own_rule = operation.subjects.outcome_rule
        for fails in product((False, True), repeat=len(passing)):
            actions = [(failing if fail else passing)[at] for at, fail in enumerate(fails)]
            if sum(fails) < 3 or scope.varied:
                rule = {0: "write.effect", 1: "write.all-or-nothing"}.get(sum(fails), "transact.all-reasons")
                yield own_rule(rule), on_two(send(operation, *actions), a=stored)
        cancelled = send(operation, Put(_A, key(HASH, 9)), failing[2])
        yield own_rule("write.all-or-nothing"), scenario(cancelled, send(operation, _ADD), given=stored)
        asking = send(operation, failing[0], ReturnConsumedCapacity="TOTAL")
        yield own_rule("transact.cancel-shape"), scenario(asking, given=stored[:1])
        yield own_rule("transact.cancel-shape"), scenario(send(operation, passing[1], failing[0]), given=stored[:2])
        for test, given in [(_FALSE, []), (_TRUE, []), (_TRUE, stored[:1])]:
            check = send(operation, Check(_A, K0, condition=test))
            yield own_rule("transact.absent-item"), scenario(check, given=given)
    for action in (failing[2], failing[0], failing[3]):
        asking = send(TRANSACT_WRITE, replace(action, table=_A, returns_on_failure="ALL_OLD"))
        yield "transact.old-item", scenario(asking, given=stored)
    steps = send(TRANSACT_WRITE, *passing[:3]), send(TRANSACT_WRITE, failing[0]), send(TRANSACT_GET, _get(K0), _get(K1))
    yield "sdk.boto3", scenario(*steps, given=stored, mode="sdk")


def reads(scope: SweepScope) -> RuleScenarios:
    gets = [_get(K1), _get(K0, "@b"), _get(K2), _get(K0, expression="v")]
    yield "transact-get.order", on_two(send(TRANSACT_GET, *gets), a=[K0 | OLD, K1 | OLD], b=[K0 | NEW])
    for keys in ([K0 | OLD], [K0, _WRONG_KEY, {"pk": {"N": "2"}}]):  # of the first, only the refusal's form is open
        yield "transact-get.key", scenario(reading(*(_entry("Get", one) for one in keys)))


def order(scope: SweepScope) -> RuleScenarios:
    """The winning flaw is sent alone first. A target that misses it there is not blamed for the order as well."""
    misfit = _entry("Delete", _WRONG_KEY)
    false = _entry("ConditionCheck", K1, ConditionExpression="attribute_exists(a)")
    for entries in [(false, misfit), (misfit, false), (misfit, _entry("Put", {"pk": {"N": "2"}}))]:
        yield "transact.key-fault-alone", scenario(transaction(misfit), transaction(*entries))
    yield "transact.order-keys-first", scenario(transaction(misfit), transaction(_entry("Put"), _entry("Put"), misfit))
    missing, bad_number = _entry("Put", symbol="@missing"), _entry("Put", K1 | {"v": {"N": "ten"}})
    for other in (missing, misfit):
        yield "transact.order-request-first", scenario(transaction(bad_number), transaction(other, bad_number))
    steps = (transaction(entry, ReturnConsumedCapacity="ALL") for entry in (_entry("Put"), missing))
    yield "transact.order-members-first", scenario(*steps)


def _replays(scope: SweepScope, operation: Operation) -> RuleScenarios:
    def write(action: Action, token: str = "t", **options: str) -> Step:
        return send(operation, action, **{TOKEN: token}, **options)

    own_rule, refusal = operation.subjects.outcome_rule, operation.subjects.refusal_rule
    replay, mismatch = own_rule("transact.token-replay"), refusal("transact.token-mismatch")[0]
    once, stored, add_two = write(_ADD), [K0 | _COUNTED], Update(_A, K0, changes("SET n = n + :v", 2))
    yield replay, scenario(once, once, write(_ADD, token="u"), given=stored)
    insert = write(Put(_A, K1, condition=_FALSE if operation is TRANSACT_WRITE else None))
    yield replay, scenario(insert, insert)
    yield replay, scenario(insert, write(Delete(_A, K1), token="u"), insert)
    for count in scope.few([2, 12]):
        others = [write(Put(_A, key(HASH, 9 + serial)), token=f"u{serial}") for serial in range(count)]
        yield own_rule("transact.token-window"), scenario(once, *others, once, given=stored)
    for other in (add_two, Delete(_A, K1)):
        yield mismatch, scenario(once, write(other), given=stored)
    by_parameters = (write(replace(add, spelling=frozenset(["all-parameters"]))) for add in (_ADD, add_two))
    yield mismatch, scenario(*by_parameters, given=stored)
    yield replay, scenario(once, write(Delete(_A, K1)), once, given=stored)
    yield mismatch, on_two(write(Delete(_A, K1)), write(Delete(_B, K1)))
    for token in ("", text_of(36), text_of(32) + "éééé", text_of(37)):
        yield refusal("transact.token-length")[0], scenario(write(Delete(_A, K0), token=token))
    priced = write(Delete(_A, K0), ReturnConsumedCapacity="TOTAL")
    for size in (9, 1, 4, 5, 13):  # several, since a setback in the first call leaves a replay's price open
        yield own_rule("transact.capacity-replay"), scenario(priced, priced, given=[filled(K0, size * KB)])


def tokens(scope: SweepScope) -> RuleScenarios:
    for operation in TRANSACTIONS:
        yield from _replays(scope, operation)
    first, reordered = (transaction(_entry("Put", item), **{TOKEN: "t"}) for item in (K0 | NEW, NEW | K0))
    yield "transact.token-same-request", scenario(first, transaction(_entry("Delete"), **{TOKEN: "u"}), reordered)
    priced = replace(first, body=first.body | {"ReturnConsumedCapacity": "TOTAL"})
    yield "transact.token-options", scenario(first, priced)
    guarded = send(TRANSACT_WRITE, replace(_ADD, condition=_TRUE), **{TOKEN: "t"})
    yield "transact.token-after-cancel", scenario(guarded, transaction(_entry("Put", K0 | _COUNTED)), guarded)


def prices(scope: SweepScope) -> RuleScenarios:
    indexed, stored = [key(INDEXED) | index_keys(INDEXED)], [filled(K0 | _COUNTED, KB + 1)]
    moving = Update(table("@a", INDEXED), key(INDEXED), changes("SET gpk = :v", "other"))
    for operation, mode in product(TRANSACTIONS, scope.few(["INDEXES", "TOTAL"])):
        own_rule, priced = operation.subjects.outcome_rule, partial(send, operation, ReturnConsumedCapacity=mode)
        yield own_rule("capacity.put"), on_two(priced(_ADD, Put(_A, K1), Delete(_B, K0)), a=stored)
        yield own_rule("transact.capacity-check"), scenario(priced(Check(_A, K0, condition=_TRUE)), given=stored)
        yield own_rule("capacity.index"), scenario(priced(moving), on=INDEXED, given=indexed)
    asking = send(TRANSACT_WRITE, moving, ReturnItemCollectionMetrics="SIZE")
    yield "transact.metrics", scenario(asking, on=INDEXED, given=indexed)


GENERATORS = (lists, sizes, effects, reads, order, tokens, prices)
