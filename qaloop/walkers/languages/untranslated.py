"""In the app's own pseudo-locale, no word of its interface is still plain."""

import re
from contextlib import suppress

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Identity, Scriptable
from qaloop.screens.places import holds_a_record
from qaloop.screens.spots import Spot
from qaloop.screens.view import read_view
from qaloop.screens.words import masked
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

INTERFACE = {
    "button",
    "tab",
    "menuitem",
    "columnheader",
    "textbox",
    "searchbox",
    "combobox",
    "checkbox",
    "switch",
}
MARKED = re.compile(r"[^\W\da-zA-Z_]|^[\[⟦«{!_#~*].*[\]⟧»}!_#~*]$")
"""An accented letter, or brackets around the whole."""
WORD = re.compile(r"\b[A-Za-z][a-z]+\b")


async def walk(screen: Screen) -> Walk:
    if screen.driver.condition.locale != screen.config.languages.pseudo_locale:
        return Walk(0)
    view = await read_view(screen.driver)
    labels = [spot for spot in view.spots if _text(spot) and _is_interface(spot, holds_a_record(view.place))]
    plain = [spot for spot in labels if WORD.search(_text(spot)) and not MARKED.search(_text(spot))]
    if not any(MARKED.search(_text(spot)) for spot in view.spots):
        return Walk(0)  # The pseudo-locale is not on.
    kept = set()
    if plain and isinstance(screen.driver, Scriptable):
        kept = {one_line(each.text) for each in await screen.driver.find(Target(css="[translate=no], code"))}
    faults = {_text(spot): await _fault(screen, spot) for spot in plain if _text(spot) not in kept}
    return Walk(len(labels), tuple(faults.values()))


def _text(spot: Spot) -> str:
    return spot.name if spot.node.name or spot.node.role != "textbox" else ""


def _is_interface(spot: Spot, is_record: bool) -> bool:
    """What users wrote is never translated, and nor is the app's name in its banner."""
    role = spot.node.role
    if spot.is_in_row:
        return role == "columnheader"
    is_own_text = role in ("heading", "paragraph", "alert", "status") and not spot.node.children
    is_content = is_record or spot.is_in_frame or "list" in spot.context
    return (
        role in INTERFACE
        or (role == "link" and "navigation" in spot.context)
        or (is_own_text and not is_content)
    )


async def _fault(screen: Screen, spot: Spot) -> Fault:
    culprits: tuple[Identity, ...] = ()
    with suppress(ActionError):
        culprits = (await screen.driver.identify(spot.node.ref or ""),)
    return Fault(
        kind=f"untranslated {masked(_text(spot))}",
        template="string",
        title=f'"{one_line(_text(spot), 50)}" is not translated',
        expected="Every string of the interface goes through the app's translations.",
        actual="It stays as it is in the pseudo-locale.",
        severity="minor",
        culprits=culprits,
    )


walker = Walker(
    "untranslated",
    walk,
    varies_with_size=False,
    fix_removes_culprit=True,
    is_wanted=lambda config: config.languages.pseudo_locale is not None,
    category="usability",
)
