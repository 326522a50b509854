"""Gives more of a night to the work that reaches new code or new parts of screens, and less to the rest."""

from collections import Counter

from qaloop.core.map import Move
from qaloop.survey.context import SurveyContext

MOST_IN_VAIN = 3
"""After this many moves of one family in a row that reached nothing new, the others wait."""
DISCOUNT = 2
"""A turn of sequences that reached something new is charged for its steps divided by this."""


class Steering:
    def __init__(self, context: SurveyContext) -> None:
        self._stage, self._corpus = context.stage, context.corpus
        self._moves, self._night = context.tracker.map.moves, context.night
        self._reached = 0
        self._in_vain: Counter[str] = Counter()

    def after_move(self, move: Move) -> None:
        has_news = self._has_news()
        if not (move.family and self._is_on):
            return
        self._in_vain[move.family] = 0 if has_news else self._in_vain[move.family] + 1
        if has_news:
            self._moves.bring_forward(move.family, self._night)
        elif self._in_vain[move.family] >= MOST_IN_VAIN:
            self._moves.put_back(move.family, self._night)

    def cost_of_sequences(self, moves: int) -> int:
        return moves // DISCOUNT if self._has_news() and self._is_on else moves

    @property
    def _is_on(self) -> bool:
        """New parts are counted only where data can be restored."""
        return self._stage.project.config.survey.guided and self._stage.can_undo

    def _has_news(self) -> bool:
        """Since it was last asked."""
        earlier, self._reached = self._reached, len(self._stage.code.reached) + self._corpus.parts
        return self._reached > earlier
