"""What share of the app's code a night reached, and what it missed."""

from dataclasses import dataclass

from qaloop.core.code import NightReach, Route
from qaloop.core.events import CodeNotMeasured
from qaloop.core.missed_code import MissedCode, missed_code
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class CodeReach:
    tonight: NightReach | None
    by_night: dict[int, NightReach]
    """Up to tonight, oldest first."""
    missed: list[MissedCode]
    not_measured: list[str]

    @property
    def sentence(self) -> str:
        if not (tonight := self.tonight):
            return "None of the app's code was measured, so nothing says how much of it was reached."
        counts = f"{tonight.reached:,} of {tonight.pieces:,} statements and branches"
        what = "the code that could be measured" if self.not_measured else "the app's code"
        earlier = [each for each in self.by_night.values() if each.night < tonight.night]
        reached = f"Reached {tonight.percent}% of {what}: {counts}."
        if not earlier:
            return reached
        # A night that loads one more bundle has far more to reach, and the shares would mislead.
        last = earlier[-1]
        of_what = "" if last.pieces == tonight.pieces else f" of {last.pieces:,}"
        return f"{reached} Night {last.night} reached {last.percent}%{of_what}."

    @property
    def files(self) -> list[MissedCode]:
        """Those of which nothing ran."""
        return [each for each in self.missed if not each.reached]

    @property
    def with_functions(self) -> list[MissedCode]:
        """Files that ran, but not all of whose functions did."""
        return [each for each in self.missed if each.reached and each.functions]

    @property
    def routes(self) -> list[tuple[str, Route]]:
        """Each with the file that declares it."""
        return [(each.file, route) for each in self.missed for route in each.routes]


def code_reach_of(night: int, tracker: Tracker) -> CodeReach:
    by_night = {each.night: each for each in tracker.code.by_night() if each.night <= night}
    gaps = dict.fromkeys(each.text for each in tracker.nights.events(night, CodeNotMeasured))
    return CodeReach(by_night.get(night), by_night, missed_code(tracker.code.files(night)), list(gaps))
