"""Putting on the map what a move has led to."""

from qaloop.core.flow import Flow
from qaloop.core.map import Move, ScreenIdentity
from qaloop.core.steps import Click
from qaloop.engine.stage import Stage
from qaloop.screens.controls import controls_of
from qaloop.screens.values import AWKWARD_TEXT
from qaloop.screens.view import View, digest
from qaloop.screens.words import THEMING
from qaloop.survey.offers import Position, offers_at
from qaloop.tracker.map import Map, Offer

NEW_PLACE, NEW_PARTS, FAMILIAR = 6, 12, 34
"""The ranks of a screen's walk."""
MOST_OF_ONE_CHANGE = 2
"""The same menu, opened on a third page, shows nothing more."""
MOST_AT_ONE_PLACE = 3
"""Of the screens there that have no part that others lack."""


class Mapper:
    def __init__(self, map_: Map, night: int, stage: Stage) -> None:
        self._map, self._night, self._stage = map_, night, stage
        self._features: dict[str, set[str]] = {}
        self._offered: set[str] = set()
        self._met: dict[str, set[str]] = {}

    def note(
        self, view: View, route: Flow, has_changed_things: bool, by: Move | None, before: View | None
    ) -> str:
        """Gives the key of the screen on the map that stands for this view."""
        is_same_screen_narrowed = by is not None and by.kind == "open" and not by.url
        screen = view.identity(_variant(view, route, by))
        if by and (is_same_screen_narrowed or not self._add(screen, view, route, before)):
            key = by.screen
        else:
            key = screen.key
            if not by:
                self._add(screen, view, route, None)
        if by and before and key != by.screen and key in self._offered:
            return key  # A way back, such as closing what was opened, uncovers nothing.
        self._offered.add(key)
        patterns = self._map.moves.places()
        met = self._met.setdefault(view.place, set())
        here = Position(view, key, route, has_changed_things, patterns, before, by, met)
        can_narrow = "sizes" in self._stage.driver.capabilities
        self._map.moves.offer(offers_at(here, self._stage.sandbox.url, can_narrow), self._night)
        met.update(control.key for control in controls_of(view))
        return key

    def _add(self, screen: ScreenIdentity, view: View, route: Flow, before: View | None) -> bool:
        """False if the map has enough like it."""
        at_place = self._features.get(view.place)
        has_new_parts = bool(view.features.difference(*self._features.values()))
        rank = NEW_PLACE if at_place is None else NEW_PARTS if has_new_parts else FAMILIAR
        likeness, most = screen.structure, None
        if before and before.place == view.place and (change := before.features ^ view.features):
            likeness, most = digest(sorted([*change, *(view.headings - before.headings)])), MOST_OF_ONE_CHANGE
            rank = NEW_PARTS
        elif at_place is not None and view.features <= at_place and not before:
            likeness, most = f"{view.place} {sorted(view.headings)[:1]}", MOST_AT_ONE_PLACE
        walk = Move(
            key=f"walk {screen.key}",
            kind="walk",
            label=screen.title,
            screen=screen.key,
            route=route,
            rank=rank,
            likeness=likeness,
        )
        if walk.key not in self._map.moves.offer([Offer(walk, most)], self._night):
            return False
        self._features.setdefault(view.place, set()).update(view.features)
        self._map.note_reached(screen, route, self._night)
        return True


def _variant(view: View, route: Flow, by: Move | None) -> str:
    """The tree shows no colours, and no lengths."""
    if by and by.is_awkward and any(AWKWARD_TEXT[:8] in spot.name for spot in view.spots):
        return "awkward"
    last = route.steps[-1] if route.steps else None
    return "themed" if by and isinstance(last, Click) and THEMING.search(by.label) else ""
