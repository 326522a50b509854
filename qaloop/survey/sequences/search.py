"""Counts the time that sequences take, and says when they have reached nothing new for long enough."""

import math
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from qaloop.core.errors import ActionError, AppError, BrowserError
from qaloop.core.events import Notice, SequencesRun
from qaloop.core.text import one_line
from qaloop.engine.stage import Stage
from qaloop.survey.sequences.corpus import Corpus
from qaloop.survey.sequences.fuzzer import Fuzzer

SHORTEST_PATIENCE, LONGEST_PATIENCE = timedelta(seconds=30), timedelta(hours=1)
MOVES_AT_A_TIME = 80
"""Each change between the map and sequences costs a clean start."""
TELLING_SECONDS = 20
MOST_BREAKS = 3
"""After this many sequences in a row that broke off, the app is broken, and that ends the round."""


def patience_for(night: timedelta) -> timedelta:
    return min(max(night / 5, SHORTEST_PATIENCE), LONGEST_PATIENCE)


class Search:
    def __init__(
        self, fuzzer: Fuzzer, corpus: Corpus, patience: timedelta, idle_seconds: float, stage: Stage
    ) -> None:
        self.patience = patience
        self._fuzzer, self._corpus, self._stage = fuzzer, corpus, stage
        self._idle_seconds = idle_seconds
        self._discoveries = corpus.discoveries
        self._untold_seconds, self._told_moves = 0.0, 0
        self._breaks = 0

    def begin(self) -> None:
        """What earlier rounds reached is no news."""
        self._discoveries = self._corpus.discoveries

    @property
    def is_spent(self) -> bool:
        if self._corpus.discoveries > self._discoveries:
            self._idle_seconds, self._discoveries = 0, self._corpus.discoveries
        return self._idle_seconds >= self.patience.total_seconds() and not self._corpus.has_unplayed

    async def run_for_a_while(self, does_the_map_wait: bool = False) -> int:
        """Gives the number of moves that it made. While the map waits, no sequence runs on for long."""
        player = self._fuzzer.player
        earlier = player.moves
        end = earlier + MOVES_AT_A_TIME if does_the_map_wait else math.inf
        while player.moves - earlier < MOVES_AT_A_TIME and self._stage.can_undo and not self.is_spent:
            await self.run_one(partial(self._fuzzer.run_sequence, end))
        return player.moves - earlier

    async def run_one(self, sequence: Callable[[], Awaitable[None]] | None = None) -> None:
        player, began = self._fuzzer.player, time.monotonic()
        try:
            await (sequence or self._fuzzer.run_sequence)()
            self._idle_seconds += time.monotonic() - began  # Proving is no search in vain.
            await self._fuzzer.reporter.file_news()
            await self._fuzzer.rules.file_news()
            self._breaks = 0
        except (ActionError, AppError, BrowserError) as error:
            player.needs_start, self._breaks = True, self._breaks + 1
            if self._breaks >= MOST_BREAKS:
                raise
            self._stage.emit(Notice(text=f"A sequence broke off. {one_line(str(error), 300)}"))
        finally:
            self._untold_seconds += time.monotonic() - began
        if self._untold_seconds >= TELLING_SECONDS or not self._told_moves:
            self.tell()

    def tell(self) -> None:
        if moves := self._fuzzer.player.moves - self._told_moves:
            idle = self._idle_seconds if self._corpus.discoveries == self._discoveries else 0
            seconds, kept = self._untold_seconds, len(self._corpus)
            self._stage.emit(SequencesRun(moves=moves, seconds=seconds, idle_seconds=idle, kept=kept))
            self._untold_seconds, self._told_moves = 0, self._told_moves + moves
