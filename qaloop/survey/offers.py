"""The moves that a screen offers, and how soon each is worth making."""

import math
from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Any

from qaloop.core.conditions import PHONE
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import As, Click, Goto, OpenMail, Press
from qaloop.core.urls import has_random_id, has_token
from qaloop.core.users import in_words
from qaloop.screens import places
from qaloop.screens.controls import Control, all_controls_of, controls_of
from qaloop.screens.filling import choices_in
from qaloop.screens.forms import Form, forms_of
from qaloop.screens.links import hrefs_on, lasting_link
from qaloop.screens.spots import FIELDS, PRESSED, TOGGLES
from qaloop.screens.values import mark_of
from qaloop.screens.view import View, digest
from qaloop.screens.words import SKIPPING, destroys, is_secret, leaves, opens_a_form
from qaloop.tracker.map import Offer

# Ranks. New places come first, then forms, then what a click has just uncovered, then the rest.
NEW_PLACE, FORM, UNCOVERED, CONTROL, NARROW, QUERY = 12, 13, 14, 20, 28, 30
TOGGLE, AWKWARD, HOVER, DESTRUCTIVE, LEAVING = 36, 44, 56, 64, 90
RANK_OF_DISTANCE = 4
LATEST_TURN = 20
TOWARDS_A_FORM = 10
"""Taken off the rank of "New" and "Edit", since an app's data goes through the forms behind them."""
MOST_OF_ONE_PLACE = 8
MOST_OF_ONE_QUERY = 6
MOST_OF_THE_FRAME = 2
"""A control of the frame does the same on every screen."""
MOST_UNCOVERED = 3
DEEPEST = 10


@dataclass(frozen=True)
class Position:
    view: View
    screen: str
    route: Flow
    has_changed_things: bool
    patterns: list[str]
    before: View | None = None
    """What the last gesture was made on."""
    by: Move | None = None
    met: Set[str] = frozenset()
    """The keys of the controls that could be used on earlier screens at this place."""
    linked: Set[str] = frozenset()
    """The places to which earlier screens had links."""
    user: str = ""
    """Who acts, unless that is the first user."""
    is_logged_in: bool = False
    has_new_ids: bool = False
    """Whether the route makes the records, or the account, whose random ids the links may hold."""

    @property
    def distance(self) -> float:
        return self.by.distance if self.by else 0

    @property
    def whose(self) -> str:
        """Ends the key of a move that each user makes for themselves."""
        return f" as {self.user}" if self.user else ""


def offers_at(here: Position, app_url: str, can_narrow: bool = True) -> list[Offer]:
    controls = controls_of(here.view)
    offers = list(_links(here, all_controls_of(here.view), app_url))
    if sum(isinstance(step, Click | Press) for step in here.route.steps) >= DEEPEST:
        return offers
    fresh, scope = _fresh(here, controls)
    forms = forms_of(controls)
    offers += [each for control in fresh for each in _uses(here, control, scope, forms)]
    offers += [
        each
        for form in forms
        if any(each in fresh for each in (*form.fields, form.button))
        for each in _fillings(here, form)
    ]
    if can_narrow and all(isinstance(step, Goto | As) for step in here.route.steps):
        offers += _narrower(here)
    return offers


def _narrower(here: Position) -> Iterator[Offer]:
    """A phone zooms out of a page with no viewport tag, so such a page gets a narrow window too."""
    if here.route.viewport[0] > PHONE.width:
        route = here.route.model_copy(update={"viewport": (PHONE.width, PHONE.height), "device": "phone"})
        key, label = f"narrow {here.view.place}", "its layout for phones"
    elif here.route.device and any(
        node.bounds and node.bounds.width > 2 * PHONE.width for node in here.view.tree.walk()
    ):
        route = here.route.model_copy(update={"device": None})
        key, label = f"narrow window {here.view.place}", "its layout in a narrow window"
    else:
        return
    yield Offer(_move(here, key, "open", label, NARROW, route=route, likeness="narrow"))


def _fresh(here: Position, controls: list[Control]) -> tuple[list[Control], str]:
    """The controls that the screen before did not offer, and what tells them from their namesakes."""
    before, view = here.before, here.view
    if not (before and here.by and before.place == view.place):
        return controls, ""
    old = {each.key for each in all_controls_of(before) if not each.spot.is_veiled or each.key in here.met}
    if before.headings - view.headings:  # One view has taken the place of another, at the same address.
        return [each for each in controls if not (each.spot.is_in_frame and each.key in old)], here.screen
    if before.features - view.features and view.features - before.features:
        old.discard(here.by.control)  # Such as Next, in a wizard.
    return [each for each in controls if each.key not in old], here.screen


def _links(here: Position, controls: list[Control], app_url: str) -> Iterator[Offer]:
    view = here.view
    addresses: dict[str, Control] = {}
    for link in controls:
        href = link.node.url
        address = href and not places.is_in_page(href) and places.address_of(href, view.url, app_url)
        if address and address != view.url and not places.is_file(address):
            addresses.setdefault(places.without_anchor(address), link)
    patterns = [
        *here.patterns,
        *places.patterns_among(a for a, link in addresses.items() if not link.spot.is_in_frame),
    ]
    place_of = {address: places.place_of(address, patterns) for address in addresses}
    hrefs = hrefs_on(view)
    # Each branch gets a like share: a page that leads to twice as many places puts each one step further.
    distance = here.distance + math.log2(max(2, len(set(place_of.values()) - here.linked)))
    for address, link in _most_telling_first(addresses):
        place, keys = place_of[address], places.changed_keys(address, view.url)
        is_unsafe = leaves(link.name, address) or destroys(link.name, address)
        rank = QUERY if keys and place == view.place else NEW_PLACE
        # A visitor has nothing to lose by "Reset your password", and it leads to a whole part of the app.
        is_a_way_in = not here.is_logged_in and is_secret(f"{link.name} {address}")
        if is_unsafe and not is_a_way_in:
            rank = _unsafe_rank(link, address)
        href = link.node.url or ""
        is_for_one_login = here.is_logged_in and has_token(href.partition("?")[2])
        varies = (here.has_new_ids or is_for_one_login) and has_random_id(href) and href in hrefs
        if varies and link.spot.is_veiled:
            continue
        target = lasting_link(href, hrefs) if varies else None
        move = _move(
            here,
            f"open {target or address}{here.whose}",
            "open",
            str(link),
            rank + _delay(link, address, is_unsafe, 0 if places.holds_a_record(place) else 0.5),
            control=link.key,
            url=address,
            link=target,
            source=view.url,
            is_listed=link.spot.is_in_a_list,
            place=place,
            likeness=f"{place}?{'&'.join(keys)}{here.whose}",
            family=f"query {link.family}" if rank == QUERY and not here.route.device else "",
            needs_route=here.has_changed_things,
            distance=here.distance if is_a_way_in else distance,
            queue="wide" if rank == NEW_PLACE else "other",
            is_unsafe=is_unsafe,
        )
        yield Offer(
            move, 2 if is_unsafe else MOST_OF_ONE_QUERY if places.is_arranged(address) else MOST_OF_ONE_PLACE
        )


def _most_telling_first(links: dict[str, Control]) -> list[tuple[str, Control]]:
    """Of many copies, the one with the longest name and the last are the likeliest to differ."""
    listed = list(links.items())
    if len(listed) < places.MANY:
        return listed
    longest = max(listed, key=lambda each: len(each[1].name))
    spread = listed[:: max(1, len(listed) // 4)]
    return list(dict([*spread[:2], longest, *spread[2:], *listed[-3:], *listed]).items())


def _uses(here: Position, control: Control, scope: str, forms: list[Form]) -> Iterator[Offer]:
    node, spot, place = control.node, control.spot, here.view.place
    if node.bounds and node.bounds.x >= here.route.viewport[0]:
        return
    if node.role == "link" and SKIPPING.match(control.name):  # Only the keyboard reaches it.
        return
    if "navigation" in spot.context and node.role in ("link", "generic") and not (scope or here.route.device):
        move = _move(
            here,
            f"hover {control.key}",
            "hover",
            f"hovering over {control}",
            HOVER + control.turn,
            control=control.key,
        )
        yield Offer(move.model_copy(update={"likeness": "hover"}), 12)
    if (node.url and not places.is_in_page(node.url)) or (node.role in FIELDS and node.role != "combobox"):
        return
    if choices_in(control) and any(control in form.fields and form.button for form in forms) and control.turn:
        return
    is_unsafe = leaves(control.name) or destroys(control.name)
    is_a_choice = node.role == "combobox" or (node.role == "option" and not scope)  # Unlike a menu's.
    is_minor = node.role in TOGGLES or is_a_choice or (node.url and node.url[1:2].isalnum())
    rank = _unsafe_rank(control) if is_unsafe else TOGGLE if is_minor else UNCOVERED if scope else CONTROL
    if "clickable" in node.states and any(each.role in PRESSED for each in node.walk()):
        rank = max(rank, TOGGLE)  # It probably does what the control inside it does.
    # A menu that opens on hover may not open for a finger, so a phone tries it once more.
    by_touch = " by touch" if here.route.device and "navigation" in spot.context else ""
    likeness = (f"{place} {control.key}" if scope else control.key) + by_touch
    most = MOST_OF_THE_FRAME if spot.is_in_frame or is_minor else MOST_UNCOVERED if scope else None
    if here.by and here.by.control == control.key:
        # A wizard's Next may go on for long, and so may "New tab". Each turn waits longer than the last.
        likeness, most = f"again {likeness}", None
    move = _move(
        here,
        f"operate {place} {scope} {control.key}{by_touch}{here.whose}",
        "operate",
        str(control),
        rank + _delay(control, None, is_unsafe or any(control == form.button for form in forms)),
        control=control.key,
        likeness=likeness,
        family="" if is_unsafe or here.route.device else f"{place} {control.family}",
        is_unsafe=is_unsafe,
        queue="wide" if rank <= CONTROL and not here.route.device else "other",
    )
    yield Offer(move, most)


def _fillings(here: Position, form: Form) -> Iterator[Offer]:
    # With a new password, or a button that destroys, there may be no way back in.
    is_unsafe = any(is_secret(field.name) for field in form.fields) or any(
        destroys(name) for name in (*here.view.headings, form.button.name if form.button else "")
    )
    for is_awkward in (False, True):
        move = _move(
            here,
            f"fill {here.view.place} {form.key} {is_awkward}{'' if is_awkward else here.whose}",
            "fill",
            f"{form}, with {'awkward' if is_awkward else 'plausible'} values",
            AWKWARD if is_awkward else FORM,
            control=form.key,
            likeness=f"{form.key} {is_awkward}",
            is_awkward=is_awkward,
            mark=mark_of(f"{here.user} {form.key}") if here.is_logged_in and not is_awkward else "",
            queue="other" if is_awkward else "wide",
            is_unsafe=is_unsafe,
        )
        yield Offer(move, MOST_OF_THE_FRAME if form.fields[0].spot.is_in_frame else None)


def _delay(control: Control, url: str | None, is_no_way_to_a_form: bool, weight: float = 1) -> int:
    """Added to a rank: a control waits for those that stand before it in its group."""
    if not is_no_way_to_a_form and opens_a_form(control.name, url):
        return -TOWARDS_A_FORM
    return int(weight * min(control.turn, LATEST_TURN))


def _unsafe_rank(control: Control, url: str | None = None) -> int:
    return LEAVING if leaves(control.name, url) else DESTRUCTIVE


def _move(here: Position, key: str, kind: str, label: str, rank: int, **more: Any) -> Move:
    rank += round(RANK_OF_DISTANCE * more.get("distance", here.distance))
    # What only a write has brought about costs a clean start and its whole route, for each move.
    # Where it came by mail or from another user, there is no cheaper way to it.
    has_no_other_way = any(isinstance(step, As | OpenMail) for step in here.route.steps[1:])
    rank += len(here.route.steps) if here.has_changed_things and not has_no_other_way else 0
    label = f"as {in_words(here.user)}, {label}" if here.user else label
    fields = {"key": digest([key]), "kind": kind, "label": label, "rank": rank, "screen": here.screen}
    return Move.model_validate(fields | {"route": here.route, "distance": here.distance + 1} | more)
