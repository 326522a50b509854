"""One reading of a screen. It knows the screen by its structure, whatever data it shows."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from qaloop.core.map import ScreenIdentity
from qaloop.core.nodes import Node
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.screens.places import holds_a_record, place_of
from qaloop.screens.spots import DIALOGS, TOGGLES, Spot, spots_of
from qaloop.screens.words import masked

VEILED = Path(__file__).with_name("veiled.js")
PARTS = frozenset(
    {*DIALOGS, "alert", "table", "grid", "menu", "tabpanel", "iframe", "progressbar", "tooltip"}
)
PROSE = frozenset({"paragraph", "img", "list", "status"})
"""Part of a page's structure, but of a record's data."""
TELLING_STATES = frozenset({"expanded", "selected", "invalid"})


@dataclass(frozen=True)
class View:
    url: str
    place: str
    tree: Node
    veiled: frozenset[str] = frozenset()
    """The refs of what lies behind a layer over the whole window."""

    @property
    def is_outside(self) -> bool:
        """Another site's page, or the browser's own: a new window stays blank if it is sent to a file."""
        return bool(re.match(r"[\w-]+://", self.url)) or (
            self.url == "about:blank" and not self.tree.children
        )

    @cached_property
    def spots(self) -> list[Spot]:
        return spots_of(self.tree, self.veiled)

    @cached_property
    def features(self) -> frozenset[str]:
        """A set, so that it does not matter how often a row is repeated."""
        is_record = holds_a_record(self.place)
        features = [_feature(spot, is_record) for spot in self.spots]
        return frozenset(filter(None, [*features, "veil" if self.veiled else None]))

    @cached_property
    def headings(self) -> frozenset[str]:
        own = (spot for spot in self.spots if not (spot.is_in_row or spot.is_in_frame))
        names = [masked(spot.name) for spot in own if spot.node.role == "heading"]
        return frozenset(() if holds_a_record(self.place) else names[:3])

    @cached_property
    def content(self) -> str:
        """Differs after any change that the tree shows, but for where the focus is."""
        return digest(
            f"{node.role}|{node.name}|{node.value}|{sorted(set(node.states) - {'focused'})}"
            for node in self.tree.walk()
        )

    def identity(self, variant: str = "") -> ScreenIdentity:
        """`variant` tells apart what the tree does not show, such as a theme."""
        structure = digest(sorted(self.features))
        layers = [spot.name for spot in self.spots if spot.node.role in DIALOGS and spot.node.name]
        return ScreenIdentity(
            key=digest([self.place, structure, variant, *sorted(self.headings)]),
            structure=structure,
            url=self.url,
            title=one_line(" › ".join([self.tree.name or self.url, *layers[-1:]]), 100),
        )


async def read_view(driver: Driver, patterns: Iterable[str] = ()) -> View:
    url, tree = await driver.location(), await driver.tree()
    refs = [node.ref for node in tree.walk() if node.ref]
    veiled = await driver.evaluate(VEILED, refs) if isinstance(driver, Scriptable) else []
    return View(url, place_of(url, patterns), tree, frozenset(ref for frame in veiled for ref in frame))


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _feature(spot: Spot, is_record: bool) -> str | None:
    node, where = spot.node, "/".join(spot.context)
    if not spot.is_control:
        is_told = node.role in PARTS or (node.role in PROSE and not (is_record or spot.is_in_row))
        return f"{where}|{node.role}" if is_told else None
    states = ",".join(sorted(TELLING_STATES.intersection(node.states)))
    # These are named after the data that they stand for.
    is_data = spot.is_in_row or node.role in ("link", "option", "treeitem", "generic", *TOGGLES)
    name = "" if is_data else masked(spot.name).partition(" ")[0] if is_record else masked(spot.name)
    return f"{where}|{node.role}|{name}|{states}"
