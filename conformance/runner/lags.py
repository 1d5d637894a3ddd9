"""Lags that are looked at again later, so that the run need not wait for them. Their tables are kept until then."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from ...reference.model.traits import GLOBAL_INDEX
from ...reports.signature import Signature
from .outcome import Inconclusive, Sighting, TargetDown, Unsupported
from .player import Player
from .tables import Knowledge

_MOST_INDEXES, _MOST_READS = 2, 30


class Lags:
    def __init__(self) -> None:
        self._of_indexes: list[tuple[Sighting, Player]] = []
        self._of_reads = deque[Player]()
        self._still_stale: list[Sighting] = []

    def keeps(self, player: Player) -> bool:
        """Whether it takes over the tables of a scenario that has ended."""
        lagging = [found for found in player.outcome.sightings if found.signature.has(GLOBAL_INDEX)]
        if lagging and len(self._of_indexes) < _MOST_INDEXES:
            self._of_indexes.append((lagging[0], player))
            return True
        if not (player.stale_reads and player.tables.knowledge is Knowledge.KNOWN):
            return False
        self._of_reads.append(player)
        self._reread(leaving=_MOST_READS)
        return True

    def lasting_reads(self) -> list[Sighting]:
        with suppress(TargetDown):
            self._reread(leaving=0)
        found, self._still_stale = self._still_stale, []
        return found

    def lasting_indexes(self, is_explained: Callable[[Signature], object]) -> list[Sighting]:
        """Sightings of a global index that is still out of step, long after. Playing them again could not show that."""
        watched, self._of_indexes, lasting = self._of_indexes, [], list[Sighting]()
        for sighting, player in watched:
            with suppress(Unsupported, Inconclusive, TargetDown):
                if not is_explained(sighting.signature) and _is_out_of_step(player):
                    lasting.append(sighting)
                player.tables.knowledge = Knowledge.UNSETTLED
                player.tables.give_back()
        return lasting

    def forget(self) -> None:
        self._of_indexes.clear()
        self._of_reads.clear()

    def _reread(self, leaving: int) -> None:
        """The oldest have had the most time to catch up, so there is seldom a wait."""
        with suppress(IndexError):  # another thread has taken the last
            while len(self._of_reads) > leaving:
                player = self._of_reads.popleft()
                self._still_stale += player.reread_stale()
                player.tables.give_back()


def _is_out_of_step(player: Player) -> bool:
    verdict = player.last
    assert verdict
    written = [lease for lease in player.tables.leases if verdict.exam.table(lease.name)]
    looks = (player.reader.audit_indexes(verdict, lease, patient=True) for lease in written)
    return any(found and found.stored for found in looks)
