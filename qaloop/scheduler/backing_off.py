"""What follows when rounds keep failing: longer and longer pauses, and at last a plain explanation."""

from datetime import datetime, timedelta

from qaloop.core.nights import RoundKind
from qaloop.scheduler.ledger import Ledger

FAILURES_IN_A_ROW = 5
"""After this many, the kind of round is given up for the night."""
TRIES_TO_REACH = 2
"""An app or a browser that has not started once tonight gets a second try, since a port may be taken."""
FIRST_PAUSE = (timedelta(seconds=1), timedelta(minutes=2))


class BackOff:
    def __init__(self, ledger: Ledger, length: timedelta) -> None:
        self._ledger = ledger
        # A whole night can sit out a quarter of an hour's trouble; a short one should not try to.
        self.first_pause = min(max(length / 200, FIRST_PAUSE[0]), FIRST_PAUSE[1])

    def next_try(self, kind: RoundKind) -> datetime | None:
        """One failure may be bad luck, and costs no pause. From the second on, the pause doubles."""
        failures = self._ledger.failures[kind]
        if len(failures) < 2:
            return None
        return failures[-1].at + self.first_pause * (1 << (min(len(failures), FAILURES_IN_A_ROW) - 2))

    def given_up(self, kind: RoundKind) -> str | None:
        """Never for fixes, where each ticket has its own tries: one ticket's trouble is not another's."""
        failures = self._ledger.failures[kind]
        if kind == "fix" or len(failures) < FAILURES_IN_A_ROW:
            return None
        return f"{len(failures)} {kind} rounds failed in a row, so no more were tried: {failures[-1].summary}"

    def hopeless(self) -> str | None:
        """Why no round of any kind can reach the app."""
        if self._ledger.was_reached:
            return None
        failures = [each for of_kind in self._ledger.failures.values() for each in of_kind]
        blocked = sorted((each for each in failures if each.cause in ("app", "browser")), key=lambda e: e.at)
        return blocked[-1].summary if len(blocked) >= TRIES_TO_REACH else None
