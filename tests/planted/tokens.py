"""Faults in the tokens that make a transaction idempotent."""

from dataclasses import replace

from dynacheck.reference.actions import Action, Effect, trees_of
from dynacheck.reference.documents import Object
from dynacheck.reference.expressions.trees import Constant, Placeholder, Tree, with_leaves
from dynacheck.reference.http import TOKEN_MISMATCH
from dynacheck.reference.model.objections import Objection, Stage
from dynacheck.reference.operations import Examination
from dynacheck.reference.operations.tokens import MAX_TOKEN_LENGTH, TOKEN
from dynacheck.reference.operations.transact import TRANSACT_WRITE
from dynacheck.reference.server.faults import Fault
from dynacheck.reference.server.store import Store
from dynacheck.reference.tables import Index, TokenUse

from .bases import Current, Keeping, Misreading


class RemembersOneToken(Fault):
    """Only the token of the latest commit is remembered."""

    rule = "transact.token-window"

    def remember(self, store: Store, use: TokenUse) -> None:
        store.tokens.clear()
        store.remember(use)


class BurnsCancelledTokens(Fault):
    """A token is remembered before the conditions are tested, so the retry of a cancelled request does nothing."""

    rule = "transact.token-after-cancel"

    def failures(self, exam: Examination, effects: list[Effect], store: Store) -> list[Objection]:
        if exam.token:
            store.remember(replace(exam.token, outcome="committed"))
        return super().failures(exam, effects, store)


class DigestsTenActions(Keeping[str, list[Action]]):
    """A token's digest covers ten actions, the first limit, so a request that differs later is taken for a replay."""

    rule = "transact.token-mismatch"
    unseen_set = 3

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.token and len(exam.actions) >= 10:
            self._kept[exam.token.token] = exam.actions[:10]

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        rules = [one.rule for one in exam.objections]
        if exam.token and rules == [self.rule] and self._kept.get(exam.token.token) == exam.actions[:10]:
            exam.replays = store.tokens[exam.token.token]
            return []
        return exam.objections


class RepairsOnReplay(Current):
    """A replay stores the first call's results again, which undoes whatever was written to its items since."""

    rule, related = "transact.token-replay", ("transact.token-window",)
    unseen_set = 3

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        items = (exam.replays and not exam.objections and exam.replays.items) or {}
        for (name, key), (before, after) in items.items():
            if before != after:
                store.tables[name].write(key, after)
        return exam.objections


class ForgetsTokenAfterMismatch(Current):
    """A mismatch drops the token's record, so the original request is then applied a second time."""

    rule, related = "transact.token-mismatch", ("transact.token-replay", "transact.token-window")
    unseen_set = 4

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.token and [one.rule for one in exam.objections] == [self.rule]:
            store.tokens.pop(exam.token.token, None)
        return exam.objections


class ForgetsTokensOnUpdateTable(Keeping[str, dict[str, tuple[Index, ...]]]):
    """Tokens are kept with a table's metadata, which a new index replaces, so a replay is then applied again."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.capacity-replay")
    unseen_set = 6

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.replays and self._kept.get(exam.replays.token) != self._indexes(exam):
            exam.replays = None
        return exam.objections

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.token:
            self._kept[exam.token.token] = self._indexes(exam)

    def _indexes(self, exam: Examination) -> dict[str, tuple[Index, ...]]:
        return {table.name: table.definition.indexes for table in exam.tables}


class DigestsPlansWithoutValues(Keeping[str, str]):
    """A token's digest is of the statements' plans, so the same statements with other values count as a replay."""

    rule = "execute-transaction.token"
    unseen_set = 6

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        others = [one for one in exam.objections if not (one.certain and one.code == TOKEN_MISMATCH)]
        if exam.token and len(others) < len(exam.objections) and self._kept.get(exam.token.token) == self._plans(exam):
            exam.replays = store.tokens[exam.token.token]
            return others
        return exam.objections

    def settle(self, exam: Examination, effects: list[Effect], store: Store) -> None:
        if exam.token:
            self._kept[exam.token.token] = self._plans(exam)

    def _plans(self, exam: Examination) -> str:
        def blank(leaf: Tree) -> Tree:
            return Placeholder("?") if isinstance(leaf, Constant) else leaf

        trees = [[with_leaves(tree, blank) for tree in trees_of(one)] for one in exam.actions]
        return repr([trees, [(type(one), one.table.name, sorted(one.attributes)) for one in exam.actions]])


class CutsTokensToThirtyTwo(Misreading):
    """A token is filed under 32 characters, a UUID without its dashes, so longer ones that end differently are one."""

    rule, related = "transact.token-replay", ("transact.token-length", "transact.token-mismatch", "transact.commit")
    unseen_set = 7
    operation = TRANSACT_WRITE

    def misread(self, body: Object) -> Object:
        token = body.get(TOKEN)
        return body | {TOKEN: token[:32]} if isinstance(token, str) and len(token) <= MAX_TOKEN_LENGTH else body


class TestsConditionsBeforeTokens(Current):
    """Conditions are tested before the token is looked up, so a replay is cancelled if one has ceased to hold."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.token-same-request")
    unseen_set = 7

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        actions = exam.actions if exam.replays and not exam.invalid else ()
        failures = [self.perform(exam, action, exam.state.item(action.place)).failure for action in actions]
        return [one for one in failures if one and one.stage == Stage.CONDITION] or exam.objections


class SpendsTokensOnReplay(Current):
    """A replay takes its token's record out of the cache, so a third copy of the request is applied again."""

    rule, related = "transact.token-replay", ("transact.token-window", "transact.token-mismatch")
    unseen_set = 8

    def objections(self, exam: Examination, store: Store) -> list[Objection]:
        if exam.replays and not exam.invalid:
            store.tokens.pop(exam.replays.token, None)
        return exam.objections
