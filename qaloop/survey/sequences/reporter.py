"""Shortens what sequences have found, and files each fault once."""

from collections import Counter

from qaloop.core.events import FindingDropped
from qaloop.core.findings import Fingerprint
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import MOST_DROPS
from qaloop.survey.context import SurveyContext
from qaloop.survey.sequences.player import Player, Sighting
from qaloop.survey.sequences.shortening import shortened_finding


class Reporter:
    def __init__(self, context: SurveyContext, player: Player) -> None:
        self._context, self._filer, self._player = context, context.filer, player
        self._settled: set[Fingerprint] = set()
        self._misses: Counter[Fingerprint] = Counter()
        self._waiting: dict[Fingerprint, Sighting] = {}
        player.on_sighting = self._note

    @property
    def has_news(self) -> bool:
        return bool(self._waiting)

    async def file_news(self) -> None:
        while self._waiting:
            fingerprint, sighting = next(iter(self._waiting.items()))
            is_settled = not self._filer.wants_replays(sighting.finding)
            if is_settled:
                await self._filer.file([sighting.finding])
            elif not (is_settled := await self._shorten_and_file(sighting)):
                self._misses[fingerprint] += 1  # Other steps may yet show it more surely.
            if is_settled or self._misses[fingerprint] >= MOST_DROPS:
                self._settled.add(fingerprint)
            del self._waiting[fingerprint]

    def tell_what_is_left(self) -> None:
        for sighting in self._waiting.values():
            if self._filer.wants_replays(sighting.finding):
                reason = "It could not be judged. The round ended before it was proved."
                title = sighting.finding.title
                self._context.stage.emit(FindingDropped(title=title, reason=reason, is_unjudged=True))

    def _note(self, sighting: Sighting) -> None:
        if sighting.finding.fingerprint not in self._settled:
            self._waiting.setdefault(sighting.finding.fingerprint, sighting)

    async def _shorten_and_file(self, sighting: Sighting) -> bool:
        budget = TimeBudget(self._context.time_to_shrink())
        finding = await shortened_finding(self._player, sighting.steps, sighting.finding, budget.is_left)
        if not finding:
            reason = "It was seen in a sequence, and not when that was played again."
            self._context.stage.emit(FindingDropped(title=sighting.finding.title, reason=reason))
            return False
        [filing] = await self._filer.file([finding], is_shrunk=True)
        return filing.result != "dropped"
