"""How long the harness needs to judge a fix, going by the builds and gates that it has seen."""

from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import timedelta

from qaloop.core.events import CommandEnded

RUNS = {"build": 1, "seed": 1, "test": 2, "gate": 1}
"""The least that one fix needs of each: the test runs on the old code and on the new."""
REMEMBERED = 3


class FixTime:
    def __init__(self, earlier: Iterable[CommandEnded] = ()) -> None:
        self._seconds: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
        for command in earlier:
            self.hear(command)

    def hear(self, command: CommandEnded) -> None:
        if command.purpose in RUNS and command.exit_code is not None:  # One that hung measures nothing.
            self._seconds[command.purpose].append(command.seconds)

    def needed(self, is_first: bool) -> timedelta:
        """A night's first fix also runs the gate on the old code."""
        runs = RUNS | {"gate": 2} if is_first else RUNS
        return timedelta(seconds=sum(runs[purpose] * max(seen) for purpose, seen in self._seconds.items()))
