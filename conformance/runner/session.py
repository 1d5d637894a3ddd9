"""One API of one target, ready to play scenarios from any thread."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from secrets import token_hex

from ...reference.actions import TableRef
from ...reference.apis import Api, Mode
from ...reference.deviations import Symptom
from ...reference.dialects import dialect_of
from ...reference.judge import Verdict
from ...reference.judge.steadiness import death
from ...reference.model.traits import GLOBAL_INDEX
from ...reference.operations import Operation
from ...reference.tables import Table
from ...reports.signature import Signature
from ...strategies import Names, Scenario, Step
from ...strategies.tables import HASH, K0
from ..target import NoVerdict, Target
from .client import TableClient, is_lacking
from .handshake import greet_operations, greet_tables, unsupported_rules
from .lock import SharedLock
from .outcome import Inconclusive, LacksOperation, Outcome, Sighting, TargetDown, TooRisky, Unsupported
from .own_errors import OwnErrors
from .patience import Lag
from .player import Experience, InDoubt, Player
from .pool import CreationFailed, Lease, Pool
from .race import race
from .reader import TableReader
from .setup import TableSetup


@dataclass(frozen=True)
class PlayOptions:
    routine: bool = False  # one of many, so what would only repeat a known hang or crash is skipped
    patient: bool = False  # failures and indexes get all their time
    fresh: bool = False  # on tables that have never held anything


_NO_CHECKSUM = ("wire.crc32", Symptom.ABSENT)
_MAX_WATCHED = 2
_MAX_UNCONFIRMED = 30
_MAX_DOUBTS = 3
_FEW_TABLES = 3
_REHEARSED_STEPS = 16
ROUTINE = PlayOptions(routine=True)


class Session:
    def __init__(self, target: Target, api: Api, own_errors: OwnErrors | None = None) -> None:
        self.api: Api = api
        self.target, self.dialect = target, dialect_of(api, target.settings.limits)
        self._client = TableClient(target, api)
        self._reader, self._lock = TableReader(self._client, target.settings.settle), SharedLock()
        self.experience = Experience(Lag(target.settings.settle, target.raise_if_stopped, in_vain=True))
        self.setbacks = self._client.setbacks
        self.pool = Pool(self._client)
        self._setup = TableSetup(self._client, self.pool, self._reader)
        self.unsupported: dict[str, str] = {}
        self.lacking: list[str] = []  # operations
        self.fingerprint = ""
        self.own_errors = own_errors or OwnErrors()
        self._unconfirmed = deque[Player]()  # those whose stale reads are yet to be seen to catch up, with their tables
        self._still_stale: list[Sighting] = []
        self.down = False  # for good
        self._is_cramped = False  # it has failed to make a table beside a few others
        self._life = 1  # one more with each restart
        self.deaths: dict[int, Sighting] = {}  # crashes that no request is blamed for, by the value of _life
        self._latest: Scenario | None = None
        self._watched: list[tuple[Sighting, Verdict, list[Lease]]] = []  # tables whose global index was out of step

    def open(self) -> None:
        """Raises NoVerdict if the target cannot be judged in this API."""
        send = self.target.graphql if self.api == "appsync" else self.target.dynamodb
        self._send = self._client.late_writes.watching(send, self.dialect)
        try:
            lease = greet_tables(self._client, self.pool, self._reader)
            self.fingerprint = self._client.fingerprint(lease.name)
            self.dialect = greet_operations(self.dialect, self._send, lease, self.target.settings.operation)
            self.unsupported = unsupported_rules(self.dialect, self._send, self._client, lease)
            self._setup.take_back(lease, known=False)
        except TargetDown as problem:
            raise NoVerdict(f"The target cannot be reached: {problem}") from None
        except Inconclusive as problem:
            raise NoVerdict(f"The target cannot be used: {problem}") from None

    def try_plainest(self, operation: Operation) -> tuple[Scenario, Outcome]:
        """Play its plainest request, and note if the target says that it has no such operation."""
        body = self.dialect.encode(operation.plainest(TableRef("@a", "@a", HASH), K0))
        scenario = Scenario(self.api, {"@a": HASH}, (Step(operation.name, body),), limits=self.target.settings.limits)
        outcome = self.play(scenario, PlayOptions())
        errors = (*outcome.sightings, *outcome.unrepeated)  # a transaction without a token is not sent again
        if any(found.deviation.symptom.is_fatal for found in errors) and is_lacking(str(outcome.reply)):
            self.lacking.append(operation.name)
        return scenario, outcome

    def tidy(self, obstacle: object) -> str:
        """The obstacle as text, without secrets and without table names, so that it reads the same in every run."""
        return self.target.redact(self.pool.anonymise(str(obstacle))) if obstacle else ""

    def keep_spares(self, tables: Iterable[Table]) -> None:
        with suppress(TargetDown):
            self.pool.keep_spares(tables)

    def close(self, is_urgent: Callable[[], bool] = lambda: False) -> list[str]:
        """The tables that could not be removed."""
        try:
            self.pool.close(is_urgent)
        except TargetDown:
            if self.target.restartable and self._latest:
                self._note_death(self._latest)
        return self.pool.remaining

    def play(self, scenario: Scenario, options: PlayOptions = ROUTINE) -> Outcome:
        outcome = self._play_and_revive(scenario, options)
        self._latest = scenario
        if options.routine:
            fatal = [found.signature for found in outcome.sightings if found.deviation.symptom.stops_the_server]
            self.experience.fatal += fatal
        return outcome

    def _play_and_revive(self, scenario: Scenario, options: PlayOptions) -> Outcome:
        if lacking := [step.operation for step in scenario.steps if step.operation in self.lacking]:
            return Outcome(obstacle=LacksOperation(lacking[0]))
        risky = any(step.risky for step in scenario.steps)
        if risky and not self.target.takes_risks:
            return Outcome(obstacle=TooRisky())
        lost_life = None
        if not (risky and self.target.restartable):
            with self._lock.shared():
                life, outcome = self._life, self._attempt(scenario, options)
            if not isinstance(outcome.obstacle, TargetDown):
                return outcome
            if not self.target.restartable:
                self.down = True
                return outcome
            lost_life = life
        # Only with nothing else in flight is it sure which request killed the target.
        with self._lock.alone():
            if lost_life == self._life or not self.target.answers():
                self._revive(scenario)
            life, outcome = self._life, self._attempt(scenario, options)
            if isinstance(outcome.obstacle, TargetDown):
                self._revive(scenario)
                if outcome.sightings and outcome.sightings[-1].deviation.symptom is Symptom.CRASH:
                    outcome.sightings[-1] = replace(outcome.sightings[-1], output=self.deaths.pop(life).output)
                    self.deaths.pop(lost_life or life, None)
            return outcome

    def take_deaths(self) -> list[Sighting]:
        """The crashes that no request is blamed for. Call it with no scenario running, since one could be the cause."""
        deaths, self.deaths = list(self.deaths.values()), {}
        return deaths

    def _revive(self, scenario: Scenario) -> None:
        self.target.raise_if_stopped()
        self._note_death(scenario)
        self.target.restart()
        self._life, self._watched = self._life + 1, []
        self._unconfirmed.clear()
        self.pool.forget()

    def _note_death(self, scenario: Scenario) -> None:
        scenario, names = replace(scenario, mode="sequence"), Names.of(scenario.tables)
        self.deaths[self._life] = Sighting(death(), scenario, names, None, "", 0, output=self.target.end())

    def _attempt(self, scenario: Scenario, options: PlayOptions) -> Outcome:
        outcome = Outcome()
        if self.down:
            return Outcome(obstacle=TargetDown("it went down earlier"))
        with self.own_errors.contained("playing a scenario"):
            try:
                if scenario.mode == "sequence":
                    self._play(scenario, Player.play, outcome, options)
                else:
                    self._play_in_mode(scenario, outcome, options)
            except (Unsupported, Inconclusive, TargetDown) as obstacle:
                outcome.obstacle = obstacle.with_traceback(None)
            return outcome
        return replace(outcome, obstacle=Inconclusive("it met an error of dynacheck's own"))

    def _play_in_mode(self, scenario: Scenario, outcome: Outcome, options: PlayOptions) -> None:
        """Play a race, or through boto3. It is played in sequence first, to rule out the ordinary defects."""
        in_sequence = replace(scenario, mode="sequence")
        self._play(replace(in_sequence, steps=scenario.steps[:_REHEARSED_STEPS]), Player.play, outcome, options)
        if outcome.obstacle or _is_spoiled(scenario.mode, outcome):
            return
        earlier = len(outcome.sightings)
        self._play(scenario, partial(race, pool=self.pool) if scenario.mode == "race" else _use_sdk, outcome, options)
        if outcome.sightings[earlier:] and len(scenario.steps) > _REHEARSED_STEPS:
            self._play(in_sequence, Player.play, whole := Outcome(), options)
            if _is_spoiled(scenario.mode, whole):
                outcome.sightings[earlier:] = whole.sightings

    def _play(self, scenario: Scenario, play: Callable[[Player], None], outcome: Outcome, options: PlayOptions) -> None:
        """A step that a late write may have disturbed is played again, on new tables with the items that it met."""
        start, position, doubts = scenario, 0, Counter[int]()
        while True:
            player = self._player(scenario, start, outcome, options)
            player.position = position
            try:
                try:
                    play(player)
                except (Unsupported, Inconclusive) as obstacle:
                    player.in_step, outcome.obstacle = False, obstacle.with_traceback(None)
                self._take_back(player, routine=options.routine)
                return
            except TargetDown as down:
                player.record_crash(str(down))
                raise
            except InDoubt:
                for lease in player.leases:
                    self.pool.give_back(lease, reusable=False)
            if player.before:
                start, position = scenario.starting_from(player.before, player.names), player.position
            options, doubts[position] = replace(options, fresh=True), doubts[position] + 1
            if doubts[position] > _MAX_DOUBTS:
                raise Inconclusive("writes failed so often that one which happened late could explain what went wrong")

    def _player(self, scenario: Scenario, start: Scenario, outcome: Outcome, options: PlayOptions) -> Player:
        """On tables with the given items of `start`."""
        leases: dict[str, Lease] = {}
        try:
            self._lend(start, options.fresh, leases)
            names = outcome.names = self._names(scenario, leases)
        except (Unsupported, Inconclusive):
            for lease in leases.values():
                self._setup.take_back(lease, known=True)
            raise
        dialect = self.dialect if self.api == "appsync" else scenario.dialect
        return Player(
            scenario, dialect, names, list(leases.values()), self._send, self._client, self._reader, outcome,
            self.experience, options.patient, options.routine,
        )  # fmt: skip

    def _lend(self, scenario: Scenario, fresh: bool, leases: dict[str, Lease]) -> None:
        """Concurrent clients that each have a table of their own create them side by side."""
        tables = scenario.tables
        at_once = scenario.mode == "race" and len(tables) > _FEW_TABLES and not self.target.serves_one_connection()

        def lend(symbol: str) -> None:
            leases[symbol] = self._setup.lend(scenario, symbol, fresh or at_once)

        too_many = Unsupported(f"it has no room for a scenario of more than {_FEW_TABLES} tables")
        if len(tables) > _FEW_TABLES and self._is_cramped:
            raise too_many
        try:
            if at_once:
                with ThreadPoolExecutor(len(tables)) as clients:
                    list(clients.map(lend, tables))
            else:
                for symbol in tables:
                    lend(symbol)
        except CreationFailed:
            if len(leases) < _FEW_TABLES:
                raise
            self._is_cramped = True
            raise too_many from None

    def _take_back(self, player: Player, routine: bool) -> None:
        lagging = [found for found in player.outcome.sightings if found.signature.has(GLOBAL_INDEX)]
        if routine and lagging and player.last and len(self._watched) < _MAX_WATCHED:
            self._watched.append((lagging[0], player.last, player.leases))
            return
        # What is stored in another spelling may be under another key, too.
        known = player.in_step and not any(found.deviation.stored for found in player.outcome.sightings)
        if known and player.stale_reads:
            self._unconfirmed.append(player)
            self._confirm_reads(leaving=_MAX_UNCONFIRMED)
        else:
            self._return_tables(player, known)

    def _confirm_reads(self, leaving: int) -> None:
        """The oldest have had the most time to catch up, so there is seldom a wait."""
        with suppress(IndexError):  # another worker has taken the last
            while len(self._unconfirmed) > leaving:
                player = self._unconfirmed.popleft()
                self._still_stale += player.reread_stale()
                self._return_tables(player, player.in_step)

    def lasting_stale_reads(self) -> list[Sighting]:
        with suppress(TargetDown):
            self._confirm_reads(leaving=0)
        found, self._still_stale = self._still_stale, []
        return found

    def _return_tables(self, player: Player, known: bool) -> None:
        for lease in player.leases:
            lease.bytes_written += player.scenario.size // len(player.leases)
            if player.unsettled:
                self.pool.give_back(lease, reusable=False)
            else:
                self._setup.take_back(lease, known)

    def lasting_lags(self, is_explained: Callable[[Signature], object]) -> list[Sighting]:
        """Sightings of a global index that is still out of step, long after. Playing them again could not show that."""
        watched, self._watched, lasting = self._watched, [], list[Sighting]()
        for sighting, verdict, leases in watched:
            written = [lease for lease in leases if verdict.exam.table(lease.name)]
            with suppress(Unsupported, Inconclusive, TargetDown):
                if not is_explained(sighting.signature):
                    looks = (self._reader.audit_indexes(verdict, lease, patient=True) for lease in written)
                    if any(found and found.stored for found in looks):
                        lasting.append(sighting)
                for lease in leases:
                    self.pool.give_back(lease, reusable=False)
        return lasting

    def _names(self, scenario: Scenario, leases: dict[str, Lease]) -> Names:
        arns = {symbol: lease.arn for symbol, lease in leases.items() if lease.arn}
        if len(arns) < len(leases) and any(
            symbol.startswith(("arn:", "index-arn:", "far-arn:")) for symbol in scenario.symbols
        ):
            raise Unsupported("DescribeTable gives no TableArn")
        return Names(self.pool.prefix, {symbol: lease.name for symbol, lease in leases.items()}, arns, token_hex(8))


def _is_spoiled(mode: Mode, outcome: Outcome) -> bool:
    found = [sighting.deviation for sighting in outcome.sightings]
    if mode == "race":
        return any(one.weight == "data" or one.symptom.is_fatal for one in found)
    # An SDK does without a checksum, but may trip over anything else that is wrong.
    return any(one.weight in ("data", "behaviour") and (one.rule, one.symptom) != _NO_CHECKSUM for one in found)


def _use_sdk(player: Player) -> None:
    from .sdk import use_sdk  # boto3 takes long to import

    use_sdk(player)
