"""Shortens what sequences have found, and files each fault once."""

from collections import Counter

from qaloop.core.events import FindingDropped
from qaloop.core.findings import Fingerprint
from qaloop.engine.stage import Stage
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import MOST_DROPS, Filer
from qaloop.survey.sequences.player import Player, Sighting
from qaloop.survey.sequences.shortening import shortened


class Reporter:
    def __init__(self, stage: Stage, player: Player, filer: Filer) -> None:
        self._stage, self._player, self._filer = stage, player, filer
        self._settled: set[Fingerprint] = set()
        self._misses: Counter[Fingerprint] = Counter()
        self._waiting: dict[Fingerprint, Sighting] = {}

    def has_news(self) -> bool:
        for fingerprint, sighting in self._player.sightings.items():
            if fingerprint not in self._settled:
                self._waiting.setdefault(fingerprint, sighting)
        return bool(self._waiting)

    async def file_news(self) -> None:
        while self.has_news():
            fingerprint, sighting = next(iter(self._waiting.items()))
            self._settled.add(fingerprint)
            del self._waiting[fingerprint]
            if self._filer.wants_replays(sighting.finding):
                await self._prove(sighting)
                self.has_news()
                self._player.sightings, self._player.is_over = {}, True
                if 0 < self._misses[fingerprint] < MOST_DROPS:  # Other steps may show it more surely.
                    self._settled.discard(fingerprint)
            else:
                await self._filer.file([sighting.finding])

    async def _prove(self, sighting: Sighting) -> None:
        finding, fingerprint = sighting.finding, sighting.finding.fingerprint

        def is_seen() -> bool:
            nonlocal finding
            self.has_news()
            if again := self._player.sightings.get(fingerprint):
                finding = again.finding
            return bool(again)

        budget = TimeBudget(self._stage.project.config.tickets.shrink)
        self._player.hunted = fingerprint
        steps = await shortened(self._player, sighting.steps, is_seen, budget.is_left)
        self._player.hunted = None
        if steps is None:
            self._misses[fingerprint] += 1
            reason = "It was seen in a sequence, and not when that was played again."
            self._stage.emit(FindingDropped(title=finding.title, reason=reason))
            return
        [filing] = await self._filer.file([finding], is_shrunk=True)
        self._misses[fingerprint] = self._misses[fingerprint] + 1 if filing.result == "dropped" else 0
