"""Trees that must fail each check, and look-alikes that must pass."""

import pytest

from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.driver import TreeDriver
from qaloop.drivers.trees.widgets import Widget
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named
from tests.drivers.trees.drawn import Drawn


def at(role, name, *box, children=(), states=()):
    words = {"value" if role == "text" else "name": name}
    return Widget(role, **words, bounds=Bounds(*box), children=tuple(children), states=states)


SAVE = at("button", "Save", 10, 10, 80, 30)
ACROSS = at("button", "Help", 50, 10, 80, 30)
PAST_THE_EDGE = at("button", "Send", 360, 10, 80, 30)
BELOW = at("button", "Send", 10, 320, 80, 30)
CASES = [
    ("unnamed-control", [SAVE, at("textbox", "", 10, 50, 80, 30)], 'A field next to "Save" has no name'),
    ("unnamed-control", [at("button", "", 0, 0, 50, 20, children=[at("text", "OK", 0, 0, 50, 20)])], None),
    ("unnamed-control", [SAVE, at("textbox", "", 10, 50, 80, 30, states=("readonly",))], None),
    ("unnamed-control", [SAVE, at("button", "", 10, 50, 80, 30, states=("hidden",))], None),
    ("overlap", [SAVE, ACROSS], 'The button "Help" overlaps the button "Save"'),
    ("overlap", [SAVE, at("button", "Help", 10, 10, 80, 30)], 'The button "Help" overlaps'),
    (
        "overlap",
        [at("text", "One", 0, 0, 90, 20), at("text", "Two", 9, 0, 40, 20)],
        'The text "Two" overlaps',
    ),
    ("overlap", [SAVE, at("button", "Help", 88, 10, 80, 30)], None),
    ("overlap", [SAVE, at("menu", "", 50, 10, 80, 90, children=[ACROSS])], None),
    ("overlap", [SAVE, at("button", "New", 50, 10, 80, 30, states=("floating",))], None),
    ("overlap", [at("textbox", "Find", 0, 0, 200, 30), at("button", "Clear", 170, 3, 24, 24)], None),
    ("overlap", [at("list", "", 50, 50, 90, 90, children=[ACROSS]), SAVE], None),
    (
        "overlap",
        [at("toolbar", "", 0, 0, 400, 50, children=[SAVE, ACROSS, at("button", "Quit", 100, 10, 80, 30)])],
        'The button "Help" overlaps',
    ),
    ("cut-off", [PAST_THE_EDGE], 'The button "Send" is cut off at the right'),
    ("cut-off", [at("list", "", 0, 0, 400, 99, children=[PAST_THE_EDGE], states=("scrollable",))], None),
    ("cut-off", [SAVE, at("button", "Drawer", 400, 10, 80, 30)], None),
    ("unreachable", [BELOW], 'The button "Send" is out of view'),
    ("unreachable", [at("list", "", 0, 0, 400, 300, children=[BELOW], states=("scrollable",))], None),
    ("unreachable", [at("group", "Sheet", 0, 300, 400, 300, children=[BELOW])], None),
]


@pytest.mark.parametrize(("name", "widgets", "title"), CASES)
async def test_a_tree_walker_tells_faults_from_look_alikes(name, widgets, title):
    driver = TreeDriver(Drawn(*widgets))
    walk = await walker_named(name).fitted_to(driver).walk(Screen(driver))
    assert walk.examined
    assert [fault.title[: len(title or "")] for fault in walk.faults] == ([title] if title else [])


@pytest.mark.parametrize("name", ["cut-off", "unreachable"])
async def test_a_window_of_unknown_size_is_no_pass_for_its_edges(name):
    class Sizeless(Drawn):
        async def read(self):
            return Widget("window", children=self.widgets)

    driver = TreeDriver(Sizeless(PAST_THE_EDGE, BELOW))
    assert not (await walker_named(name).fitted_to(driver).walk(Screen(driver))).examined
