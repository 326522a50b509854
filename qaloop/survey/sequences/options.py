"""The gestures that can be made on a screen. The copies of one control make one option."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Capability
from qaloop.screens import places
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.filling import takes_text
from qaloop.screens.forms import Form, forms_of
from qaloop.screens.lists import row_ticks
from qaloop.screens.spots import FIELDS, Spot
from qaloop.screens.values import is_made_up
from qaloop.screens.view import View
from qaloop.screens.words import leaves, masked
from qaloop.survey.sequences.novelty import general_place

Kind = Literal[
    "click", "link", "double-click", "right-click", "hover", "drag", "send", "send-edge", "choose", "type",
    "tick", "upload", "key", "shortcut", "back", "reload", "scroll", "jump", "rule", "as", "mail",
]  # fmt: skip
NEEDS: dict[Kind, Capability] = {
    **dict.fromkeys(("double-click", "right-click", "hover", "drag", "scroll"), "pointer"),
    **dict.fromkeys(("type", "key", "shortcut"), "keys"),
    **dict.fromkeys(("back", "reload", "jump"), "addresses"),
}
FIELD_KEYS = ("Enter", "Escape", "Tab")
PAGE_KEYS = ("Escape", "Enter", "Tab", "Delete", "ArrowDown", "ArrowRight", "Control+z")
SURFACES = frozenset({"heading", "cell", "gridcell", "img", "listitem", "text", "paragraph", "generic"})
"""No controls, and yet a page may listen on them for a double-click, a right-click or a drag."""


@dataclass(frozen=True)
class Option:
    kind: Kind
    subject: str = ""
    """The same whenever this control, form or key is met."""
    spots: tuple[Spot, ...] = ()
    form: Form | None = None
    field: Control | None = None
    target: Target | None = None
    """Of an upload. A file field is often hidden, and so in no tree."""
    detail: str = ""
    """A key, an address, a user, or how many rows to tick."""

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}"

    @property
    def is_in_frame(self) -> bool:
        return bool(self.spots) and self.spots[0].is_in_frame


def options_on(view: View, app_url: str, capabilities: Collection[Capability]) -> list[Option]:
    every = [*_pointing(view, app_url), *_filling(view)]
    if len(ticks := tuple(row_ticks(view))) > 1:
        subject = general_place(view.place)
        every += [Option("tick", f"{subject} {many}", ticks, detail=many) for many in ("several", "all")]
    every += [Option("key", key, detail=key) for key in PAGE_KEYS]
    every += [Option("back"), Option("reload"), Option("scroll")]
    return [each for each in every if each.kind not in NEEDS or NEEDS[each.kind] in capabilities]


def _pointing(view: View, app_url: str) -> Iterator[Option]:
    links: defaultdict[str, list[Spot]] = defaultdict(list)
    addresses: dict[str, str] = {}
    groups: defaultdict[str, list[Spot]] = defaultdict(list)
    for spot in view.spots:
        node = spot.node
        if not node.ref or spot.is_veiled or "disabled" in node.states or node.role in FIELDS:
            continue
        if spot.is_control and leaves(spot.name, node.url):
            continue
        if node.url and not places.is_in_page(node.url):
            if address := places.address_of(node.url, view.url, app_url):
                keys = "&".join(places.changed_keys(address, view.url))
                links[subject := f"{general_place(places.place_of(address))}?{keys}"].append(spot)
                addresses[subject] = address
        elif spot.is_control or "draggable" in node.states or (node.role in SURFACES and not node.children):
            groups[_subject(spot)].append(spot)
    for subject, spots in links.items():
        yield Option("link", subject, tuple(spots), detail=addresses[subject])
    for subject, spots in groups.items():
        kinds: list[Kind] = ["double-click", "right-click", "hover", "drag"]
        if spots[0].is_control or spots[0].is_in_row:
            kinds.append("click")
        yield from (Option(kind, subject, tuple(spots)) for kind in kinds)


def _subject(spot: Spot) -> str:
    """What stands for data is known by its role and surroundings alone."""
    role, name = spot.node.role, masked(spot.name)
    if not spot.is_control or (spot.is_in_row and role not in ("button", "link")):
        name = ""
    elif spot.is_in_row or is_made_up(name):
        name = "" if is_made_up(verb := name.partition(" ")[0]) else verb
    else:
        name = spot.name[:60] if len(spot.name) < 20 else name  # "Step 1" is no copy of "Step 2".
    return f"{'/'.join(spot.context)}|{role}|{name}|{'draggable' in spot.node.states}"


def _filling(view: View) -> Iterator[Option]:
    controls, place = controls_of(view), general_place(view.place)
    for form in forms_of(controls):
        first = form.fields[0].spot
        subject = form.key if first.is_in_frame else f"{place} {form.key}"
        yield Option("send", subject, (first,), form=form)
        yield Option("send-edge", subject, (first,), form=form)
    for field in controls:
        if field.node.role not in FIELDS or "readonly" in field.node.states:
            continue
        subject = "/".join(field.spot.context) if field.spot.is_in_row else field.key
        if takes_text(field):
            yield from (
                Option("type", f"{subject} {key}", (field.spot,), field=field, detail=key)
                for key in FIELD_KEYS
            )
        if not takes_text(field) or field.node.role == "combobox":
            yield Option("choose", subject, (field.spot,), field=field)
