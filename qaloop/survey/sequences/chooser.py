"""Chooses the next gesture: by its kind, and above all those that have not been tried in this state."""

import math
from collections import Counter
from collections.abc import Sequence
from random import Random

from qaloop.survey.sequences.options import Kind, Option

WEIGHTS: dict[Kind, float] = {
    **{"send": 14, "click": 12, "link": 8, "send-edge": 6, "upload": 5, "type": 4, "choose": 4, "jump": 4},
    **{"rule": 30, "shortcut": 4, "tick": 3, "double-click": 2, "hover": 1, "right-click": 0.7, "drag": 0.7},
    **{"back": 1, "reload": 1, "key": 0.7, "scroll": 0.2, "as": 2, "mail": 20},
}
NEVER_TRIED, NOT_TRIED_HERE, JUST_UNCOVERED = 2, 3, 5
"""What each multiplies an option's weight by."""
DRAGGABLE = 8
FAVOURED = 25
TRIED_AFTER_THIS_SEQUENCE = 5
"""So each gesture gets its turn at the end of a kept sequence before any gets a second."""
LEAST_CHANCE_OF_EFFECT = 0.08
MOST_REMEMBERED = 200_000


class Chooser:
    """Without `is_guided` it learns nothing, and goes by kind alone."""

    def __init__(self, rng: Random, is_guided: bool) -> None:
        self._rng, self._is_guided = rng, is_guided
        self._tries: Counter[str] = Counter()
        self._effects: Counter[str] = Counter()
        self._vain: Counter[str] = Counter()
        """The tries of each option since it last reached something new."""
        self._tried_in: set[tuple[str, str]] = set()
        """Pairs of an option and a state, or of an option and the one before it."""
        self._favoured: set[str] = set()
        self._last = ""
        self._offered: set[str] = set()

    def has_tried(self, key: str) -> bool:
        return key in self._tries

    def begin(self, sequence: str) -> None:
        """`sequence` is the key of the one that has just been played."""
        self._last, self._offered = sequence, set()

    def choose(self, options: Sequence[Option], states: tuple[str, ...]) -> Option:
        """`states` are the ways to describe where the app stands."""
        states = (*states, self._last)
        # A hundred links must not drown one form.
        sizes = Counter(option.kind for option in options)
        weights = [
            WEIGHTS[each.kind] / math.sqrt(sizes[each.kind]) * self._promise(each, states) for each in options
        ]
        [chosen] = self._rng.choices(options, weights)
        if len(self._tried_in) > MOST_REMEMBERED:
            for remembered in (self._tried_in, self._tries, self._effects, self._vain):
                remembered.clear()
        self._tried_in |= {(chosen.key, state) for state in states}
        self._last, self._offered = chosen.key, {option.key for option in options}
        return chosen

    def learn(self, option: Option, had_effect: bool, was_new: bool = False) -> None:
        if self._is_guided:
            self._tries[option.key] += 1
            self._effects[option.key] += had_effect
            self._vain[option.key] = 0 if was_new else self._vain[option.key] + 1

    def favour(self, option: Option) -> None:
        """For one that runs the code under test, and so is worth making again with other values."""
        self._favoured.add(option.key)

    def shun(self, option: Option) -> None:
        """For one that made the app hang or die, which is slow to see again."""
        self._tries[option.key] += 100
        self._vain[option.key] += 100

    def _promise(self, option: Option, states: tuple[str, ...]) -> float:
        key, tries = option.key, self._tries[option.key]
        promise: float = (
            DRAGGABLE if option.kind == "drag" and "draggable" in option.spots[0].node.states else 1
        )
        if not self._is_guided:
            return promise
        promise *= FAVOURED if key in self._favoured else 1
        promise *= max(LEAST_CHANCE_OF_EFFECT, (self._effects[key] + 1) / (tries + 1))
        promise *= 1 / math.sqrt(1 + self._vain[key]) if tries else NEVER_TRIED
        if option.is_in_frame or option.kind in ("link", "jump"):  # It does much the same from anywhere.
            return promise if tries else promise * math.pow(NOT_TRIED_HERE, len(states))
        promise *= math.pow(NOT_TRIED_HERE, sum((key, state) not in self._tried_in for state in states))
        if not self._offered and (key, self._last) in self._tried_in:
            promise /= TRIED_AFTER_THIS_SEQUENCE
        is_uncovered = self._offered and key not in self._offered
        return promise * (JUST_UNCOVERED if is_uncovered else 1)
