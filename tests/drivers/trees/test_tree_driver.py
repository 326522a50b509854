import asyncio

import pytest

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP, PHONE
from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.nodes import Bounds
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.trees.driver import TreeDriver
from qaloop.drivers.trees.inputs import InputSurface
from qaloop.drivers.trees.widgets import Widget
from tests.drivers.trees.drawn import Drawn
from tests.support.driving import button, click, refs


def text(words):
    return Widget("text", value=words)


def row(title, role="listitem"):
    return Widget(role, children=(text(title), Widget("button", "Delete")))


LAYOUTS = {
    "rows": lambda titles: [row(title) for title in titles],
    "boxes": lambda titles: [row(title, "generic") for title in titles],
    "flat": lambda titles: [each for title in titles for each in row(title).children],
}


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_a_ref_never_passes_to_the_namesake_that_takes_its_place(layout):
    driver = TreeDriver(surface := Drawn(*LAYOUTS[layout](["Milk", "Eggs", "Tea"])))
    milk, eggs, tea = await refs(driver, "button")
    surface.widgets = LAYOUTS[layout](["Eggs", "Tea", "Rice"])
    *kept, rice = await refs(driver, "button")
    assert kept == [eggs, tea] and rice not in (milk, eggs, tea)


async def test_a_control_in_a_row_is_identified_by_its_row_and_shares_its_template():
    driver = TreeDriver(Drawn(row("Milk"), row("Eggs")))
    milk, eggs = [await driver.identify(ref) for ref in await refs(driver, "button")]
    assert eggs.target == Target(role="button", name="Delete", within=Target(role="listitem", text="Eggs"))
    assert milk.template == eggs.template


@pytest.mark.parametrize(
    ("target", "texts"),
    [
        (Target(text="EGG"), ["Eggs"]),
        (Target(role="listitem", text="milk delete"), ["Milk\nDelete"]),
        (Target(name="Milk"), ["Milk"]),
        (Target(xpath="//listitem[button[@name='Delete']][2]/text"), ["Eggs"]),
        (Target(xpath="//*[@disabled]"), ["Save"]),
        (Target(xpath="//text", within=Target(role="listitem", nth=0)), ["Milk"]),
        (Target(test_id="save"), ["Save"]),
        (Target(role="button", name="Unseen"), []),
    ],
)
async def test_targets_mean_on_a_tree_what_they_mean_on_a_page(target, texts):
    save = Widget("button", "Save", states=("disabled",), test_id="save")
    driver = TreeDriver(Drawn(row("Milk"), row("Eggs"), save, Widget("button", "Unseen", states=("hidden",))))
    assert [each.text for each in await driver.find(target)] == texts


async def test_a_click_goes_to_a_free_part_and_never_through_a_cover(impatient):
    save = Widget("button", "Save", bounds=Bounds(0, 0, 100, 20))
    driver = TreeDriver(surface := Drawn(save, Widget("button", "Help", bounds=Bounds(40, 0, 100, 20))))
    await click(driver, "Save")
    for cover in (Widget("menu", "Edit", bounds=save.bounds), Widget("dialog", "Edit", states=("modal",))):
        surface.widgets = [save, cover]
        with pytest.raises(ActionError, match=f'covered by {cover.role} "Edit"'):
            await click(driver, "Save")
    assert surface.clicked == [("Save", (20, 10))]


async def test_an_action_waits_for_an_effect_that_comes_after_its_answer():
    class Late(Drawn):
        effect_seconds = 60

        async def click(self, held, how):
            asyncio.get_running_loop().call_later(0.2, setattr, self, "widgets", [text("Saved")])

    driver = TreeDriver(Late(Widget("button", "Save")))
    await click(driver, "Save")
    assert await driver.find(Target(text="Saved"))


class Scrolling(Drawn):
    """A short list, whose last button is far out of view."""

    capabilities = frozenset({"bounds", "pointer"})
    top = 0

    async def read(self):
        places = {"First": -self.top, "Last": 900 - self.top}
        rows = tuple(Widget("button", name, bounds=Bounds(0, y, 100, 20)) for name, y in places.items())
        self.widgets = [Widget("list", states=("scrollable",), bounds=Bounds(0, 0, 100, 100), children=rows)]
        return await super().read()

    async def scroll(self, over, dx, dy):
        self.top += dy

    drag = InputSurface.drag


async def test_the_wheel_brings_a_target_into_its_pane_before_the_click():
    await click(TreeDriver(surface := Scrolling()), "Last")
    assert surface.clicked == [("Last", (50, 50))]


async def test_an_app_that_has_a_pointer_and_no_wheel_is_still_asked_to_click_what_is_out_of_view():
    class Wheelless(Scrolling):
        async def scroll(self, over, dx, dy):
            raise Unable("The app lists no ui_scroll.")

    await click(TreeDriver(surface := Wheelless()), "Last")
    assert surface.clicked == [("Last", None)]


async def test_a_drag_does_not_drop_where_its_goal_was_before_the_pane_scrolled():
    with pytest.raises(ActionError, match="outside the window"):
        await TreeDriver(Scrolling()).perform(steps.Drag(target=button("Last"), to=button("First")))


async def test_where_requests_are_unseen_each_use_counts_as_a_write_and_needs_leave():
    driver = TreeDriver(surface := Drawn(Widget("button", "Save")))
    await click(driver, "Save")
    assert [signal.kind for signal in driver.signals] == ["write"]
    driver.writes_allowed = False
    with pytest.raises(WriteBlocked, match="--allow-writes"):
        await driver.perform(steps.Click(target=button("Save")))
    assert len(surface.clicked) == 1


async def test_a_flow_for_a_phone_cannot_pass_in_a_window_of_another_size():
    driver = TreeDriver(Drawn())
    await driver.open(DESKTOP)
    with pytest.raises(Unable, match="390×844"):
        await driver.open(PHONE)


class Tabbing(Drawn):
    """Tab goes round the first `stops` of its three buttons."""

    capabilities = frozenset({"bounds", "keys"})
    focus, press = InputSurface.focus, InputSurface.press

    def __init__(self, stops):
        super().__init__()
        self.stops, self.at, self.sent = stops, -1, []

    async def read(self):
        self.widgets = [
            Widget("button", name, states=("focused",) * (at == self.at), bounds=Bounds(50 * at, 0, 40, 20))
            for at, name in enumerate(("Save", "Print", "Delete"))
        ]
        return await super().read()

    async def send(self, inputs):
        self.sent.append(getattr(inputs[0], "name", "a click"))
        self.at = (self.at + 1) % self.stops if self.sent[-1] == "Tab" else self.at


async def test_a_key_on_a_button_reaches_it_by_tab_and_never_by_a_click():
    await TreeDriver(surface := Tabbing(3)).perform(steps.Press(key="Escape", target=button("Delete")))
    assert surface.sent == ["Tab", "Tab", "Tab", "Escape"]

    with pytest.raises(ActionError, match="Tab does not bring the focus to it"):
        await TreeDriver(surface := Tabbing(2)).perform(steps.Press(key="Enter", target=button("Delete")))
    assert set(surface.sent) == {"Tab"}


async def test_a_slider_is_not_set_by_typing_into_it():
    with pytest.raises(Unable, match="cannot set a slider"):
        await TreeDriver(Drawn(Widget("slider", "Volume"))).perform(
            steps.SetValue(target=Target(role="slider"), value=90)
        )
