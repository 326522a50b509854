"""What a move has reached, and whether any of it is new tonight.

Each thing is a text, `KIND GROUP|DETAIL`: code, a request, a part of a screen, a state, a message,
or a state in which a rule applies.
"""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

from qaloop.core.signals import ListReader, Request
from qaloop.drivers.protocol import Driver, Networked
from qaloop.screens.lists import how_many_ticked, row_count
from qaloop.screens.places import place_of
from qaloop.screens.values import is_made_up
from qaloop.screens.view import View, digest
from qaloop.survey.coverage import NightCoverage

MOST_IN_A_GROUP = {"state": 60, "text": 80, "request": 30, "part": 150, "rule": 30}
"""States and texts can vary without end, and each new one would count as progress."""
MOST_OF_A_KIND = 20_000
"""Code aside, which has an end of its own."""
WORTH = {"code": 6, "rule": 5, "part": 3, "request": 3, "text": 2, "state": 1}
LONGEST_MESSAGE = 120
_LARGE_NUMBERS = re.compile(r"\d+[:./-][\d:./-]+|\d\d+")


class Observer:
    def __init__(self, driver: Driver, coverage: NightCoverage) -> None:
        self._coverage = coverage
        self._requests = ListReader(driver.requests if isinstance(driver, Networked) else [])

    async def reached(self, view: View | None, before: View | None = None) -> list[str]:
        """Since it was last asked."""
        reached = [f"code {piece}" for piece in sorted(await self._coverage.take())]
        asked = (each for each in self._requests.fresh() if each.resource in ("document", "fetch", "xhr"))
        reached += [_request(each) for each in asked if each.status]
        if view:
            reached += [f"part {part}" for part in sorted(view.features) if not is_made_up(part)]
            reached.append(state_of(view))
            reached += _messages(view, before) if before and before.place == view.place else []
        return reached


class Novelty:
    def __init__(self) -> None:
        self._known: set[str] = set()
        self._counts: Counter[str] = Counter()

    def add(self, reached: Iterable[str]) -> tuple[str, ...]:
        """Gives what was not known yet."""
        new = []
        for each in reached:
            if each not in self._known and self._has_room(
                kind := kind_of(each), group := each.partition("|")[0]
            ):
                self._known.add(each)
                self._counts.update([kind, group] * (kind != "code"))
                new.append(each)
        return tuple(new)

    def _has_room(self, kind: str, group: str) -> bool:
        counts = self._counts
        return kind == "code" or (counts[kind] < MOST_OF_A_KIND and counts[group] < MOST_IN_A_GROUP[kind])


def kind_of(reached: str) -> str:
    return reached.partition(" ")[0]


def worth_of(reached: Iterable[str]) -> int:
    return sum(WORTH[kind] for kind in set(map(kind_of, reached)))


def state_of(view: View) -> str:
    """A screen's parts, about how many rows it has, and which are ticked."""
    rows = row_count(view)
    length = rows if rows <= 5 else 2 ** rows.bit_length()
    parts = digest(sorted(part for part in view.features if not is_made_up(part)))
    return f"state {general_place(view.place)}|{parts} {length} {how_many_ticked(view)}"


def general_place(place: str) -> str:
    """A record that is addressed by a name which the survey typed is no new place."""
    return "/".join(":id" if is_made_up(segment) else segment for segment in place.split("/"))


def _request(request: Request) -> str:
    keys = sorted({key for key, _ in parse_qsl(urlsplit(request.url).query)})
    return (
        f"request {general_place(place_of(request.url))}|{request.method} {','.join(keys)} {request.status}"
    )


def _messages(view: View, before: View) -> list[str]:
    """The texts that have just appeared, but for records and what was typed."""
    old = {spot.name for spot in before.spots}
    texts = (spot.name for spot in view.spots if not (spot.is_in_row or spot.is_control))
    new = (
        text for text in texts if text not in old and len(text) <= LONGEST_MESSAGE and not is_made_up(text)
    )
    return [f"text {general_place(view.place)}|{_LARGE_NUMBERS.sub('#', text)}" for text in list(new)[:5]]
