"""One API of one target, ready to play scenarios from any thread."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...reference.actions import TableRef
from ...reference.apis import Api, Mode
from ...reference.deviations import Symptom
from ...reference.dialects import dialect_of
from ...reference.judge.steadiness import death
from ...reference.model.traits import LAGGING
from ...reference.operations import Operation
from ...reference.tables import Table
from ...strategies import Names, Scenario, Step
from ...strategies.tables import HASH, K0
from ..target import NoVerdict, Target
from .client import TableClient, is_lacking
from .handshake import greet_operations, greet_tables, unsupported_rules
from .lags import Lags
from .lock import SharedLock
from .outcome import Inconclusive, LacksOperation, Outcome, Sighting, TargetDown, TooRisky, Unsupported
from .own_errors import OwnErrors
from .patience import Lag, Pace
from .player import Experience, Player
from .race import race
from .setup import TableSetup

_NO_CHECKSUM = ("wire.crc32", Symptom.ABSENT)
_REHEARSED_STEPS = 16


class Session:
    def __init__(self, target: Target, api: Api, own_errors: OwnErrors | None = None) -> None:
        self.api: Api = api
        self.target, self.dialect = target, dialect_of(api, target.settings.limits)
        self._client = TableClient(target, api)
        self._setup, self._lock = TableSetup(self._client), SharedLock()
        self.pool = self._setup.pool
        self.experience = Experience(Lag(target.settings.settle, target.raise_if_stopped, in_vain=True))
        self.lags, self.own_errors = Lags(), own_errors or OwnErrors()
        self.unsupported: dict[str, str] = {}
        self.lacking: list[str] = []  # operations
        self.fingerprint = ""
        self.down = False  # for good
        self._life = 1  # one more with each restart
        self.deaths: dict[int, Sighting] = {}  # crashes that no request is blamed for, by the value of _life
        self._latest: Scenario | None = None

    def open(self) -> None:
        """Raises NoVerdict if the target cannot be judged in this API."""
        send = self.target.graphql if self.api == "appsync" else self.target.dynamodb
        self._send = self._client.late_writes.watching(send, self.dialect)
        try:
            lease = greet_tables(self._client, self.pool, self._setup.reader)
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
        outcome = self.play(scenario, Pace.TRIAL)
        if any(found.deviation.symptom.is_fatal for found in outcome.sightings) and is_lacking(str(outcome.reply)):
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

    def play(self, scenario: Scenario, pace: Pace = Pace.ROUTINE, fresh: bool = False) -> Outcome:
        """`fresh` tables have never held anything."""
        if lacking := [step.operation for step in scenario.steps if step.operation in self.lacking]:
            return Outcome(obstacle=LacksOperation(lacking[0]))
        if scenario.risky and not self.target.takes_risks:
            return Outcome(obstacle=TooRisky())
        play = self._play_alone if scenario.risky and self.target.restartable else self._play_beside_others
        outcome = play(scenario, partial(self._attempt, scenario, pace, fresh))
        self._latest = scenario
        if pace is Pace.ROUTINE:
            fatal = [found.signature for found in outcome.sightings if found.deviation.symptom.stops_the_server]
            self.experience.fatal += fatal
        return outcome

    def _play_beside_others(self, scenario: Scenario, attempt: Callable[[], Outcome]) -> Outcome:
        with self._lock.alone() if scenario.mode == "race" else self._lock.shared():
            life, outcome = self._life, attempt()
        if not isinstance(outcome.obstacle, TargetDown):
            return outcome
        if self.target.restartable:
            return self._play_alone(scenario, attempt, lost_life=life)
        self.down = True
        return outcome

    def _play_alone(self, scenario: Scenario, attempt: Callable[[], Outcome], lost_life: int = 0) -> Outcome:
        """Only with nothing else in flight is it sure which request killed the target.

        `lost_life` is the one that ended while the scenario was played beside others.
        """
        with self._lock.alone():
            if lost_life == self._life or not self.target.answers():
                self._revive(scenario)
            life, outcome = self._life, attempt()
            if not isinstance(outcome.obstacle, TargetDown):
                return outcome
            self._revive(scenario)
            if outcome.sightings and outcome.sightings[-1].deviation.symptom is Symptom.CRASH:
                # That request takes the blame for both deaths.
                outcome.sightings[-1] = replace(outcome.sightings[-1], output=self.deaths.pop(life).output)
                self.deaths.pop(lost_life, None)
            return outcome

    def take_deaths(self) -> list[Sighting]:
        """The crashes that no request is blamed for. A scenario that is running could yet turn out to be the cause."""
        with self._lock.alone():
            deaths, self.deaths = list(self.deaths.values()), {}
        return deaths

    def _revive(self, scenario: Scenario) -> None:
        self.target.raise_if_stopped()
        self._note_death(scenario)
        self.target.restart()
        self._life += 1
        self.lags.forget()
        self.pool.forget()

    def _note_death(self, scenario: Scenario) -> None:
        scenario, names = replace(scenario, mode="sequence"), Names.of(scenario.tables)
        self.deaths[self._life] = Sighting(death(), scenario, names, None, "", 0, output=self.target.end())

    def _attempt(self, scenario: Scenario, pace: Pace, fresh: bool) -> Outcome:
        outcome = Outcome()
        if self.down:
            return Outcome(obstacle=TargetDown("it went down earlier"))
        with self.own_errors.contained("playing a scenario"):
            try:
                play = self._play if scenario.mode == "sequence" else self._rehearse_and_play
                play(scenario, outcome, pace, fresh)
            except (Unsupported, Inconclusive, TargetDown) as obstacle:
                outcome.obstacle = obstacle.with_traceback(None)
            return outcome
        return replace(outcome, obstacle=Inconclusive("it met an error of dynacheck's own"))

    def _rehearse_and_play(self, scenario: Scenario, outcome: Outcome, pace: Pace, fresh: bool) -> None:
        """A race, or a scenario for boto3, is played in sequence first, to rule out the ordinary defects."""
        in_sequence = replace(scenario, mode="sequence")
        self._play(replace(in_sequence, steps=scenario.steps[:_REHEARSED_STEPS]), outcome, pace, fresh)
        if outcome.obstacle or _is_spoiled(scenario.mode, outcome):
            return
        earlier = len(outcome.sightings)
        self._play(scenario, outcome, pace, fresh)
        if outcome.sightings[earlier:] and len(scenario.steps) > _REHEARSED_STEPS:
            self._play(in_sequence, whole := Outcome(), pace, fresh)
            if _is_spoiled(scenario.mode, whole):
                outcome.sightings[earlier:] = whole.sightings

    def _play(self, scenario: Scenario, outcome: Outcome, pace: Pace, fresh: bool) -> None:
        dialect = self.dialect if self.api == "appsync" else scenario.dialect
        player = Player(scenario, dialect, self._send, self._setup, self.experience, pace)
        player.begin(outcome, fresh)
        try:
            try:
                self._play_in_its_mode(player)
            except (Unsupported, Inconclusive) as obstacle:
                player.tables.lose_track()
                outcome.obstacle = obstacle.with_traceback(None)
            if not (pace is Pace.ROUTINE and self.lags.keeps(player)):
                player.tables.give_back()
        except TargetDown as down:
            player.record_crash(str(down))
            raise

    def _play_in_its_mode(self, player: Player) -> None:
        match player.scenario.mode:
            case "sequence":
                player.play()
            case "race":
                player.play_whole(partial(race, player, self.pool))
            case "sdk":
                from .sdk import use_sdk  # boto3 takes long to import

                player.play_whole(partial(use_sdk, player))


def _is_spoiled(mode: Mode, outcome: Outcome) -> bool:
    # A read that lags may yet catch up, and would then have kept the scenario from being judged for no finding.
    found = [sighting.deviation for sighting in outcome.sightings if not sighting.signature.has(LAGGING)]
    if mode == "race":
        return any(one.weight == "data" or one.symptom.is_fatal for one in found)
    # An SDK does without a checksum, but may trip over anything else that is wrong.
    return any(one.weight in ("data", "behaviour") and (one.rule, one.symptom) != _NO_CHECKSUM for one in found)
