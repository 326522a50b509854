"""A round's own time, which `night.round` limits. Builds, tests and other commands do not count."""

from collections.abc import Callable

from qaloop.core.events import CommandEnded, CommandStarted, Event


class OwnTime:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._counted, self._seconds = clock, clock(), 0.0
        self._command_deadlines: list[float] = []

    def note(self, event: Event) -> None:
        self.seconds()
        if isinstance(event, CommandStarted):
            self._command_deadlines.append(self._counted + event.limit_seconds)
        elif isinstance(event, CommandEnded) and self._command_deadlines:
            self._command_deadlines.pop()

    @property
    def is_in_command(self) -> bool:
        """One that has passed its own limit no longer counts as running."""
        return any(self._clock() < limit for limit in self._command_deadlines)

    def seconds(self) -> float:
        """How much is used so far."""
        moment = self._clock()
        if not self.is_in_command:
            self._seconds += moment - self._counted
        self._counted = moment
        return self._seconds
