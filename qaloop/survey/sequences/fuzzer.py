"""Takes a sequence from the corpus, changes it, plays it, and goes on from where it ends."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress

from qaloop.core.flow import Flow
from qaloop.core.sequences import MOST_MOVES, KeptSequence, Steps, key_of
from qaloop.rules.rule import Rule
from qaloop.rules.trial import CASES_IN_A_ROW
from qaloop.survey.context import SurveyContext
from qaloop.survey.sequences import mutations
from qaloop.survey.sequences.gestures import Gestures
from qaloop.survey.sequences.list_filler import ListFiller
from qaloop.survey.sequences.novelty import kind_of
from qaloop.survey.sequences.player import Player, SequenceOver
from qaloop.survey.sequences.reporter import Reporter
from qaloop.survey.sequences.rule_runner import RuleRunner
from qaloop.survey.sequences.shortening import shortened
from qaloop.walkers.protocol import Walker
from qaloop.walkers.registry import quick_walkers

IDLE_GESTURES = (2, 4, 12)
"""A sequence ends after this many gestures that reach nothing new."""
UNGUIDED_GESTURES = 40
MORE_IF_SLOW_TO_LOAD = 30
"""Gestures."""
RARER_IF_SLOW_TO_LOAD = 30
"""Shortening is that many times rarer."""
UNPLAYED_SHARE = 0.8
"""While seeds and the sequences of earlier nights wait."""
CLEAN_START_AFTER_WRITES = 0.25
"""Restoring data restarts the server, so most sequences go on from what the last one left."""
SHORTENING_SHARE = 0.2
"""Of all moves."""
SHORT_ENOUGH = 4
NEARLY_ALL = 0.9
"""Some code runs only once in a process, or by chance."""
LONGEST_ROUTE = 12
"""To a screen that is to be walked."""


class Fuzzer:
    def __init__(
        self,
        context: SurveyContext,
        rules: Sequence[Rule] = (),
        walkers: Sequence[Walker] | None = None,
        new_player: type[Player] = Player,
    ) -> None:
        stage, rng = context.stage, context.rng
        self._stage, self._corpus, self._mapper, self._rng = stage, context.corpus, context.mapper, rng
        self._is_guided = stage.project.config.survey.guided
        walkers = quick_walkers(stage.project) if walkers is None else walkers
        self.player = new_player(stage, context.observer, walkers, self._keep_if_new)
        self.rules = RuleRunner(context, self.player, rules)
        self.gestures = Gestures(context, self.player, self.rules)
        self._lists = ListFiller(self.player, rng)
        self.reporter = Reporter(context, self.player)
        self._moves_shortening = 0
        self._is_playing_short = False

    async def run_sequence(self, until_move: float = math.inf, ends_at: float = math.inf) -> None:
        """It is not extended after the player's move `until_move`, and makes no move after `ends_at`."""
        self._corpus.refresh()
        with suppress(SequenceOver), self.player.stopping_at(ends_at):
            if self._rng.random() < UNPLAYED_SHARE and (unplayed := self._corpus.take_unplayed()):
                await self._play_again(unplayed)
            elif parent := self._corpus.pick(self._rng):
                await self._play_changed(parent)
            else:
                await self._begin(needs_clean_start=False)
            await self._extend(until_move)

    async def try_rules_on_the_first_page(self, repeats_until: float = 0) -> None:
        """Tries each rule that applies there. Before `repeats_until`, one that holds gets more cases."""
        player = self.player
        with suppress(SequenceOver):
            await player.start()
            for option in self.rules.options(await player.look()):
                with suppress(SequenceOver):
                    await (player.start() if player.needs_start else player.act(self._stage.home))
                    for _ in range(CASES_IN_A_ROW):
                        if not await self.rules.run(option.subject) or time.monotonic() > repeats_until:
                            break

    async def _begin(self, needs_clean_start: bool, moves: int = 0) -> bool:
        """True if it made a clean start."""
        player = self.player
        has_room = len(player.steps) + moves < MOST_MOVES * 3 / 4
        may_go_on = player.has_written and has_room and not (player.needs_start or needs_clean_start)
        if may_go_on and self._rng.random() > CLEAN_START_AFTER_WRITES:
            return False
        await player.start()
        return True

    async def _play_again(self, unplayed: KeptSequence) -> None:
        if unplayed.last_page_at:
            await self._begin(needs_clean_start=False)
            await self.player.play(unplayed.steps[unplayed.last_page_at :])
            if self._has_reached(unplayed):
                self._corpus.retire(unplayed)
                return
        await self._begin(needs_clean_start=True)
        self._is_playing_short = unplayed.is_shortened
        try:
            await self.player.play(unplayed.steps, waits=unplayed.night is None)
        finally:
            self._is_playing_short = False
        self._corpus.retire(unplayed)

    def _has_reached(self, sequence: KeptSequence) -> bool:
        """Where a rule applies shows only once it is tried, so its state must do."""
        wanted = {each.partition("|")[2] if kind_of(each) == "rule" else each for each in sequence.reached}
        return len(self.player.reached & wanted) >= NEARLY_ALL * len(wanted)

    async def _play_changed(self, parent: KeptSequence) -> None:
        if parent.last_page_at:
            await self._try_its_last_page(parent)
            return
        if not parent.is_shortened and len(parent.steps) > SHORT_ENOUGH and self._may_shorten():
            parent = await self._shorten(parent)
        steps = self._mutated(parent.steps)
        is_clean = await self._begin(False, len(steps))
        await self.player.play(steps)
        if is_clean and steps is parent.steps:
            await self._offer_for_walk(parent)

    def _mutated(self, steps: Steps) -> Steps:
        rng = self._rng
        match rng.choices(["extend", "repeat", "cut", "splice"], [7, 1, 1, 1])[0]:
            case "repeat":
                return mutations.repeated(steps, rng)
            case "cut":
                return mutations.cut(steps, rng)
            case "splice" if other := self._corpus.pick(rng):
                return mutations.spliced(steps, other.steps[other.last_page_at :], rng)
        return steps

    async def _try_its_last_page(self, parent: KeptSequence) -> None:
        """Shortens it at no cost, since it had to be played anyway."""
        end = parent.steps[parent.last_page_at :]
        is_clean = await self._begin(False, len(end))
        earlier = len(self.player.steps)
        await self.player.play(end)
        if self._has_reached(parent):
            self._corpus.replace(parent, self.player.steps[earlier:], is_shortened=False)
        elif is_clean:
            self._corpus.replace(parent, parent.steps, is_shortened=False)

    def _may_shorten(self) -> bool:
        """Each try loads the app, so where that is slow, it is rare."""
        rarity = RARER_IF_SLOW_TO_LOAD if self._stage.is_slow_to_load else 1
        return (self._moves_shortening + MOST_MOVES / 10) * rarity <= SHORTENING_SHARE * self.player.moves

    async def _shorten(self, sequence: KeptSequence) -> KeptSequence:
        player, began = self.player, self.player.moves

        async def has_got_there() -> bool:
            return self._has_reached(sequence)

        limit = began + min(8 * len(sequence.steps), MOST_MOVES)
        steps = await shortened(player, sequence.steps, has_got_there, lambda: player.moves < limit)
        self._moves_shortening += player.moves - began
        player.needs_start = True
        # One that cannot be repeated is cut to its end: it is kept only for what it has reached.
        return self._corpus.replace(sequence, steps or sequence.steps[-SHORT_ENOUGH:], is_shortened=True)

    async def _offer_for_walk(self, sequence: KeptSequence) -> None:
        """The slow walkers get the screens that have parts which the map's screens lack."""
        view, parts = await self.player.look(), [each for each in sequence.reached if kind_of(each) == "part"]
        is_there = parts and all(each.removeprefix("part ") in view.features for each in parts)
        if is_there and len(self.player.steps) <= LONGEST_ROUTE:
            self._mapper.note_for_walk(view, Flow(steps=tuple(step.action for step in self.player.steps)))

    async def _extend(self, until_move: float) -> None:
        self.gestures.begin(key_of(self.player.steps))
        self._lists.begin()
        patience = self._rng.choice(IDLE_GESTURES) if self._is_guided else UNGUIDED_GESTURES
        patience = left = patience + MORE_IF_SLOW_TO_LOAD * self._stage.is_slow_to_load
        while left and self.player.moves < until_move and not (self.reporter.has_news or self.rules.has_news):
            discoveries = self._corpus.discoveries
            await self._lists.between_gestures()
            await self.gestures.make_one()
            left = patience if self._is_guided and self._corpus.discoveries > discoveries else left - 1

    def _keep_if_new(self, reached: list[str]) -> None:
        is_short, player = self._is_playing_short, self.player
        self._corpus.offer(player.steps, reached, 0 if is_short else player.last_page_at, is_short)
