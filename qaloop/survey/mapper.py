"""Putting on the map what a move has led to."""

from qaloop.core.events import Notice
from qaloop.core.flow import Flow
from qaloop.core.map import Move, ScreenIdentity
from qaloop.core.steps import Click, OpenMail
from qaloop.core.urls import MAIL_PATH
from qaloop.engine.stage import Stage
from qaloop.screens.controls import controls_of
from qaloop.screens.places import address_of, place_of
from qaloop.screens.values import AWKWARD_TEXT
from qaloop.screens.view import View, digest
from qaloop.screens.words import THEMING
from qaloop.survey.offers import RANK_OF_DISTANCE, Position, offers_at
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
        self._offered: set[tuple[str, str]] = set()
        self._met: dict[tuple[str, str], set[str]] = {}
        self._linked: dict[str, set[str]] = {}
        self._queries: set[str] = set()

    def offer_named(self, home: str, route: Flow) -> None:
        """The places in `survey.first`."""
        for rank, written in enumerate(self._stage.project.config.survey.first):
            if not (url := address_of(written, "", self._stage.sandbox.url)):
                self._stage.emit(Notice(text=f"survey.first names {written}, which is outside the app."))
                continue
            where = {"screen": home, "route": route, "url": url, "needs_route": False}
            move = {"key": f"named {url}", "kind": "open", "label": f"the address {url}", "queue": "named"}
            self._map.moves.offer([Offer(Move.model_validate(move | where | {"rank": rank}))], self._night)

    def note(
        self, view: View, route: Flow, has_changed_things: bool, by: Move | None, before: View | None
    ) -> str:
        """Gives the key of the screen on the map that stands for this view."""
        is_same_screen_narrowed = by is not None and by.kind == "open" and not by.url
        screen = view.identity(_variant(view, route, by))
        if by and (is_same_screen_narrowed or not self._add(screen, view, route, by, before)):
            key = by.screen
        else:
            key = screen.key
            if not by:
                self._add(screen, view, route, None, None)
        users = self._stage.users
        user = "" if users.current == users.first else users.current
        if by and before and key != by.screen and (user, key) in self._offered:
            return key  # A way back, such as closing what was opened, uncovers nothing.
        self._offered.add((user, key))
        patterns = self._map.moves.places()
        met, linked = self._met.setdefault((user, view.place), set()), self._linked.setdefault(user, set())
        is_logged_in = bool(self._stage.login)
        has_mail = any(isinstance(step, OpenMail) for step in route.steps)
        has_new_ids = has_mail or (
            is_logged_in and (has_changed_things or users.current in self._stage.project.signed_up())
        )
        here = Position(
            view,
            key,
            route,
            has_changed_things,
            patterns,
            before,
            by,
            met,
            linked,
            user,
            is_logged_in,
            has_new_ids,
        )
        can_narrow = "sizes" in self._stage.driver.capabilities
        offers = offers_at(here, self._stage.sandbox.url, can_narrow)
        self._map.moves.offer([self._hurried(each, view) for each in offers], self._night)
        self._try_each_kind_of_query_soon(offers)
        linked.update(each.move.place for each in offers)
        met.update(control.key for control in controls_of(view))
        return key

    def note_for_walk(self, view: View, route: Flow) -> None:
        """For a screen that offers no moves, since sequences or the visitor's own map go on from it."""
        if not view.url.startswith(MAIL_PATH):
            self._add(view.identity(), view, route, None, None)

    def _try_each_kind_of_query_soon(self, offers: list[Offer]) -> None:
        """Links that filter, sort or page lead to no new place, but often to new code."""
        families = {each.move.family for each in offers if each.move.kind == "open" and each.move.family}
        for family in sorted(families - self._queries):
            self._map.moves.bring_forward(family, self._night)
        self._queries |= families

    def _hurried(self, offer: Offer, view: View) -> Offer:
        """At a place that the user named, the walk, forms and controls go first too."""
        app_url, move = self._stage.sandbox.url, offer.move
        named = (address_of(each, "", app_url) for each in self._stage.project.config.survey.first)
        is_named = any(url and place_of(url, [view.place]) == view.place for url in named)
        if is_named and move.kind != "open" and move.queue != "other":
            return Offer(move.model_copy(update={"queue": "named"}), offer.most_alike)
        return offer

    def _add(
        self, screen: ScreenIdentity, view: View, route: Flow, by: Move | None, before: View | None
    ) -> bool:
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
            rank=rank + round(RANK_OF_DISTANCE * (by.distance if by else 0)),
            queue="walk",
            likeness=likeness,
            place=view.place,
            content=digest([view.content, *(str(spot.node.bounds) for spot in view.spots)]),
        )
        if walk.key not in self._map.moves.offer([self._hurried(Offer(walk, most), view)], self._night):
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
