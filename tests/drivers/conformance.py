"""What every driver must do. One joins with a subclass of `Conformance` that has a `subject` fixture.

No test is skipped: what a driver declares must work, and what it does not declare must be refused.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from io import BytesIO

import pytest
from PIL import Image, ImageChops, ImageStat

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.engine.expectations.images import take
from tests.support.staging import begin

ABSENT = Target(role="button", name="No such button")


@dataclass
class Subject:
    """An app on its first screen. A start is dear, so one serves a whole class, in any order of its tests."""

    driver: Driver
    capabilities: set[str]
    """What the driver must declare."""
    restart: Callable[[], Awaitable[object]]
    """Makes a clean start, up to the first screen."""


async def subject_on(stage, capabilities):
    return Subject(await begin(stage), set(capabilities.split()), lambda: begin(stage))


def needing(subject, capability):
    return nullcontext() if capability in subject.capabilities else pytest.raises(Unable)


async def only(driver, target):
    [element] = await driver.find(target)
    return element


async def shows(driver, target):
    return any(each.visible for each in await driver.find(target))


def picture(png):
    return Image.open(BytesIO(png)).convert("RGB")


class Conformance:
    """The targets are those of the pad, an app that each driver's tests have in their own toolkit."""

    button = Target(role="button", name="Add")
    outcome = Target(text="Added")
    """Is not there until `button` is clicked."""
    field = Target(role="textbox")
    """Takes digits and Backspace."""
    several = Target(role="button")
    menu, chosen = "File > Export", Target(text="Exported")
    hovered, tip = Target(text="Help"), Target(text="Tip of the day")
    knob, mark = Target(text="Knob"), Target(text="Mark")
    """The first follows a drag sideways."""
    row, last_row = Target(name="Row 2"), Target(name="Row 4")
    """In the main pane, which scrolls. The last is out of view."""

    @pytest.fixture(autouse=True)
    async def tidy(self, subject):
        yield
        if "keys" in subject.capabilities:
            await subject.driver.perform(steps.Press(key="Escape"))
        if subject.driver.condition != DESKTOP:
            await subject.driver.set_condition(DESKTOP)

    async def show_more(self, driver):
        """For an app whose first screen has no field and no pane."""

    async def test_it_declares_what_it_can_do_and_reads_the_tree(self, subject):
        driver = subject.driver
        tree = await driver.tree()
        assert driver.capabilities == subject.capabilities
        assert isinstance(driver, Scriptable) == ("dom" in subject.capabilities)
        assert (await driver.location()).startswith("/")
        refs = [node.ref for node in tree.walk() if node.ref]
        assert tree.role == "document" and len(refs) == len(set(refs)) > 2
        assert await driver.find(ABSENT) == []

        button = await only(driver, self.button)
        assert button.visible and button.id == (await only(driver, self.button)).id
        assert bool(button.bounds and button.bounds.width) == ("bounds" in subject.capabilities)
        assert button.id in [each.id for each in await driver.find(Target(xpath="//button"))]

        several = await driver.find(self.several)
        assert await driver.find(self.several.model_copy(update={"nth": 1})) == [several[1]]
        for element in (button, several[1]):
            identity = await driver.identify(element.id)
            assert (await only(driver, identity.target)).id == identity.id == element.id
        by_ref = await driver.identify(next(node.ref for node in tree.walk() if node.role == "button"))
        assert by_ref.label.role == "button" and (await only(driver, by_ref.target)).id == by_ref.id

    async def test_a_click_has_had_its_effect_on_return_and_a_clean_start_undoes_it(self, subject):
        driver = subject.driver
        assert await driver.find(self.outcome) == []
        button = await driver.identify((await only(driver, self.button)).id)
        await driver.perform(steps.Click(target=button.target), [button])
        assert await shows(driver, self.outcome)

        await subject.restart()
        assert await driver.find(self.outcome) == []
        await driver.tree()
        with pytest.raises(ActionError, match="no longer"):
            await driver.identify(button.id)
        with pytest.raises(ActionError, match="no longer"):
            await driver.perform(steps.Click(target=button.target), [button])
        with needing(subject, "pointer"):
            await driver.perform(steps.Hover(target=button.target))
            assert await driver.find(self.outcome) == []
            await driver.perform(steps.Click(target=button.target, at=(8, 8)))
            assert await shows(driver, self.outcome)

    async def test_typing_replaces_a_value(self, subject):
        driver = subject.driver
        await self.show_more(driver)
        field = (await driver.identify((await only(driver, self.field)).id)).target
        for text in ("987", "123"):
            await driver.perform(steps.Type(target=field, text=text))
            assert (await only(driver, field)).value == text
        with needing(subject, "keys"):
            await driver.perform(steps.Press(key="End", target=field))
            await driver.perform(steps.Press(key="backspace"))
            assert (await only(driver, field)).value == "12"
        await driver.perform(steps.SetValue(target=field, value=45))
        assert (await only(driver, field)).value == "45"

    async def test_a_menu_path_leads_to_its_item(self, subject):
        assert not await shows(subject.driver, self.chosen)
        await subject.driver.perform(steps.Menu(path=self.menu))
        assert await shows(subject.driver, self.chosen)

    async def test_hovering_brings_up_a_tip(self, subject):
        driver = subject.driver
        assert not await shows(driver, self.tip)
        with needing(subject, "pointer"):
            await driver.perform(steps.Hover(target=self.hovered))
            async with asyncio.timeout(30):  # Toolkits let the pointer rest first.
                while not await shows(driver, self.tip):
                    await asyncio.sleep(0.05)

    async def test_a_drag_goes_a_distance_or_to_another_element(self, subject):
        driver = subject.driver
        start = (await only(driver, self.knob)).bounds
        with needing(subject, "pointer"):
            await driver.perform(steps.Drag(target=self.knob, dx=60))
            assert (await only(driver, self.knob)).bounds.x == pytest.approx(start.x + 60, abs=3)
            end = (await only(driver, self.mark)).bounds.centre[0]
            await driver.perform(steps.Drag(target=self.knob, to=self.mark, dx=-20))
            assert (await only(driver, self.knob)).bounds.centre[0] == pytest.approx(end - 20, abs=3)

    async def test_the_wheel_turns_both_ways_and_brings_a_target_into_view(self, subject):
        driver = subject.driver
        await self.show_more(driver)
        start = (await only(driver, self.row)).bounds
        with needing(subject, "pointer"):
            await driver.perform(steps.Scroll(target=self.row, dy=100))
            assert 50 <= start.y - (await only(driver, self.row)).bounds.y <= 200  # Some go by notches.
            await driver.perform(steps.Scroll(dy=-200))
            assert (await only(driver, self.row)).bounds.y == pytest.approx(start.y, abs=1)
            assert (await only(driver, self.last_row)).bounds.y > DESKTOP.height
            await driver.perform(steps.Scroll(target=self.last_row))
            assert 0 < (await only(driver, self.last_row)).bounds.centre[1] < DESKTOP.height

    async def test_a_step_that_cannot_be_done_says_why(self, subject, impatient):
        driver = subject.driver
        with pytest.raises(ActionError, match="There is no button"):
            await driver.perform(steps.Click(target=ABSENT))
        with pytest.raises(ActionError, match=r"matches \d+ elements"):
            await driver.perform(steps.Click(target=self.several))
        with pytest.raises(ActionError, match="only a flow"):
            await driver.perform(steps.Relaunch())
        with pytest.raises(ActionError, match="not a valid target"):
            await driver.find(Target(xpath="//["))
        with needing(subject, "dom"):
            assert await driver.find(Target(css="*"))

    async def test_screenshots_show_the_mark_the_size_and_the_theme(self, subject):
        driver, has_pictures = subject.driver, "screenshots" in subject.capabilities
        light = picture(await driver.screenshot())
        assert len(light.getcolors(1 << 24)) > 2
        with needing(subject, "screenshots"):
            await take(driver, None, ())
        if has_pictures and (box := (await only(driver, self.button)).bounds):
            marked = picture(await driver.screenshot([self.button]))
            left, top, right, bottom = ImageChops.difference(light, marked).getbbox()
            assert left <= box.centre[0] <= right and top <= box.centre[1] <= bottom

        with needing(subject, "themes"):
            await driver.perform(steps.ChangeCondition(theme="dark"))
            assert driver.condition.theme == "dark"
            if has_pictures:
                dark = picture(await driver.screenshot())
                assert sum(ImageStat.Stat(dark).mean) < sum(ImageStat.Stat(light).mean) / 2
        with needing(subject, "sizes"):
            await driver.set_condition(driver.condition.model_copy(update={"width": 800, "height": 600}))
            assert (driver.condition.width, driver.condition.height) == (800, 600)
            assert not has_pictures or picture(await driver.screenshot()).size == (800, 600)
        if not subject.capabilities & {"sizes", "themes"}:
            assert driver.condition == DESKTOP
