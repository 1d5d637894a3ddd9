"""One API of one target, ready to play scenarios from any thread."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from ...reference.apis import Api, Mode
from ...reference.dialects import V2012, dialect_of
from ...reference.judge.steadiness import death
from ...reference.judge.symptoms import CRASH, FATAL, HANG
from ...reference.tables import Table
from ...strategies import Names, Scenario
from ..target import NoVerdict, Target
from .gate import Gate
from .handshake import greet_batches, greet_store, unsupported_rules
from .inspector import Inspector
from .keeper import Keeper
from .outcome import Inconclusive, Outcome, Sighting, TargetDown, TooRisky, Unsupported
from .patience import Lag
from .player import Experience, Player
from .pool import Lease, Pool
from .race import race
from .store import Store


@dataclass(frozen=True)
class Manner:
    insistent: bool = True  # even if its like has hung or killed the target
    patient: bool = False  # failures and indexes get all their time
    fresh: bool = False  # on tables that have never held anything


_NO_CHECKSUM = ("wire.crc32", "absent")
ROUTINE = Manner(insistent=False)


class Session:
    def __init__(self, target: Target, api: Api) -> None:
        self.api: Api = api
        self.target, self.dialect = target, dialect_of(api, target.settings.limits)
        store_dialect = dialect_of("2012-08-10" if api == "appsync" else api)
        assert isinstance(store_dialect, V2012)
        self._store = Store(target, store_dialect, consistent_scans=api != "2011-12-05", on_demand=True)
        self._inspector, self._gate = Inspector(self._store, target.settings.settle), Gate()
        self.experience = Experience(Lag(target.settings.settle, target.raise_if_stopped, in_vain=True))
        self.setbacks = self._store.setbacks
        self.pool = Pool(self._store)
        self._keeper = Keeper(self._store, self.pool, self._inspector)
        self.unsupported: dict[str, str] = {}
        self.fingerprint = ""
        self.down = False  # for good
        self._life = 1  # one more with each restart
        self.deaths: dict[int, Sighting] = {}  # by the life that each ended, those that no request is blamed for
        self._latest: Scenario | None = None

    def open(self) -> None:
        """Raises NoVerdict if the target cannot be judged in this API."""
        self._send = self.target.graphql if self.api == "appsync" else self.target.dynamodb
        try:
            lease = greet_store(self._store, self.pool, self._inspector)
            self.fingerprint = self._store.fingerprint(lease.name)
            self.dialect = greet_batches(self.dialect, self._send, lease)
            self.unsupported = unsupported_rules(self.dialect, self._send, self._store, lease)
            self._keeper.take_back(lease, known=False)
        except TargetDown as problem:
            raise NoVerdict(f"The target cannot be reached: {problem}") from None
        except Inconclusive as problem:
            raise NoVerdict(f"The target cannot be used: {problem}") from None

    def keep_spares(self, tables: Iterable[Table]) -> None:
        with suppress(TargetDown):
            self.pool.keep_spares(tables)

    def close(self) -> list[str]:
        """The tables that could not be removed."""
        try:
            self.pool.close()
        except TargetDown:
            if self.target.restartable and self._latest:
                self._note_death(self._latest)
        return self.pool.remaining

    def play(self, scenario: Scenario, manner: Manner = ROUTINE) -> Outcome:
        outcome = self._play_and_revive(scenario, manner)
        self._latest = scenario
        if not manner.insistent:
            fatal = [found.signature for found in outcome.sightings if found.deviation.symptom.endswith((CRASH, HANG))]
            self.experience.fatal += fatal
        return outcome

    def _play_and_revive(self, scenario: Scenario, manner: Manner) -> Outcome:
        risky = any(step.risky for step in scenario.steps)
        if risky and not self.target.takes_risks:
            return Outcome(obstacle=TooRisky())
        lost_life = None
        if not (risky and self.target.restartable):
            with self._gate.shared():
                life, outcome = self._life, self._attempt(scenario, manner)
            if not isinstance(outcome.obstacle, TargetDown):
                return outcome
            if not self.target.restartable:
                self.down = True
                return outcome
            lost_life = life
        # Only with nothing else in flight is it sure which request killed the target.
        with self._gate.alone():
            if lost_life == self._life or not self.target.answers():
                self._revive(scenario)
            life, outcome = self._life, self._attempt(scenario, manner)
            if isinstance(outcome.obstacle, TargetDown):
                self._revive(scenario)
                if outcome.sightings and outcome.sightings[-1].deviation.symptom.endswith(CRASH):
                    outcome.sightings[-1] = replace(outcome.sightings[-1], output=self.deaths.pop(life).output)
                    self.deaths.pop(lost_life or life, None)
            return outcome

    def take_deaths(self) -> list[Sighting]:
        """To be called with nothing in flight, since a scenario that is may yet take the blame for one."""
        deaths, self.deaths = list(self.deaths.values()), {}
        return deaths

    def _revive(self, scenario: Scenario) -> None:
        self.target.raise_if_stopped()
        self._note_death(scenario)
        self.target.restart()
        self._life += 1
        self.pool.forget()

    def _note_death(self, scenario: Scenario) -> None:
        scenario, names = replace(scenario, mode="sequence"), Names.of(scenario.tables)
        self.deaths[self._life] = Sighting(death(), scenario, names, None, "", 0, output=self.target.end())

    def _attempt(self, scenario: Scenario, manner: Manner) -> Outcome:
        outcome = Outcome()
        if self.down:
            return Outcome(obstacle=TargetDown("it went down earlier"))
        try:
            self._play(replace(scenario, mode="sequence"), Player.play, outcome, manner)
            # What fails one request at a time, sent raw, is no fault of concurrency or of the SDK.
            if scenario.mode != "sequence" and not outcome.obstacle and not _is_spoiled(scenario.mode, outcome):
                self._play(scenario, race if scenario.mode == "race" else _use_sdk, outcome, manner)
        except (Unsupported, Inconclusive, TargetDown) as obstacle:
            outcome.obstacle = obstacle.with_traceback(None)
        return outcome

    def _play(self, scenario: Scenario, play: Callable[[Player], None], outcome: Outcome, manner: Manner) -> None:
        leases: dict[str, Lease] = {}
        try:
            for symbol, table in scenario.tables.items():
                leases[symbol] = self._keeper.lend(table, scenario.contents(symbol).items, manner.fresh)
            names = outcome.names = self._names(scenario, leases)
        except (Unsupported, Inconclusive):
            for lease in leases.values():
                self._keeper.take_back(lease, known=True)
            raise
        dialect = self.dialect if self.api == "appsync" else scenario.dialect
        player = Player(
            scenario, dialect, names, list(leases.values()), self._send, self._store, self._inspector, outcome,
            self.experience, manner.patient, manner.insistent,
        )  # fmt: skip
        try:
            try:
                play(player)
            except (Unsupported, Inconclusive) as obstacle:
                player.in_step, outcome.obstacle = False, obstacle.with_traceback(None)
            for lease in player.leases:
                lease.bytes_written += scenario.size // len(leases)
                if player.adrift:
                    self.pool.give_back(lease, reusable=False)
                else:
                    self._keeper.take_back(lease, known=player.in_step)
        except TargetDown as down:
            player.record_crash(str(down))
            raise

    def _names(self, scenario: Scenario, leases: dict[str, Lease]) -> Names:
        arns = {symbol: lease.arn for symbol, lease in leases.items() if lease.arn}
        if len(arns) < len(leases) and any(symbol.startswith(("arn:", "index-arn:")) for symbol in scenario.symbols):
            raise Unsupported("DescribeTable gives no TableArn")
        return Names(self.pool.prefix, {symbol: lease.name for symbol, lease in leases.items()}, arns)


def _is_spoiled(mode: Mode, outcome: Outcome) -> bool:
    found = [sighting.deviation for sighting in outcome.sightings]
    if mode == "race":
        return any(one.weight == "data" or one.symptom.endswith(FATAL) for one in found)
    # An SDK does without a checksum, but may trip over anything else that is wrong.
    return any(one.weight in ("data", "behaviour") and (one.rule, one.symptom) != _NO_CHECKSUM for one in found)


def _use_sdk(player: Player) -> None:
    from .sdk import use_sdk  # boto3 takes long to import

    use_sdk(player)
