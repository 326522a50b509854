"""What every driver must do. One joins with a subclass of `Conformance` that has a `subject` fixture.

No test is skipped: what a driver declares must work, and what it does not declare must be refused.
"""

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
from qaloop.flows.images import take
from tests.support.staging import begin

ABSENT = Target(role="button", name="No such button")


@dataclass
class Subject:
    """An app on its first screen, at the default condition. The tests leave it changed."""

    driver: Driver
    capabilities: set[str]
    """What the driver must declare."""
    button: Target
    outcome: Target
    """Is not there until `button` is clicked."""
    field: Target
    """A text field that takes digits and Backspace."""
    several: Target
    """Matches more than one visible thing."""
    restart: Callable[[], Awaitable[None]]
    """Makes a clean start, up to the first screen."""


async def subject_on(stage, capabilities, *targets):
    return Subject(await begin(stage), set(capabilities.split()), *targets, restart=lambda: begin(stage))


def needing(subject, capability):
    return nullcontext() if capability in subject.capabilities else pytest.raises(Unable)


async def only(driver, target):
    [element] = await driver.find(target)
    return element


def picture(png):
    return Image.open(BytesIO(png)).convert("RGB")


class Conformance:
    """There are few tests, each of several steps, since a clean start is dear."""

    async def test_it_declares_what_it_can_do_and_reads_the_tree(self, subject):
        driver = subject.driver
        tree = await driver.tree()
        assert driver.capabilities == subject.capabilities
        assert isinstance(driver, Scriptable) == ("dom" in subject.capabilities)
        assert (await driver.location()).startswith("/")
        refs = [node.ref for node in tree.walk() if node.ref]
        assert tree.role == "document" and len(refs) == len(set(refs)) > 2
        assert await driver.find(ABSENT) == []

        button = await only(driver, subject.button)
        assert button.visible and button.id == (await only(driver, subject.button)).id
        assert bool(button.bounds and button.bounds.width) == ("bounds" in subject.capabilities)

        several = await driver.find(subject.several)
        assert await driver.find(subject.several.model_copy(update={"nth": 1})) == [several[1]]
        for element in (button, several[1]):
            identity = await driver.identify(element.id)
            assert (await only(driver, identity.target)).id == identity.id == element.id
        by_ref = await driver.identify(next(node.ref for node in tree.walk() if node.role == "button"))
        assert by_ref.label.role == "button" and (await only(driver, by_ref.target)).id == by_ref.id

    async def test_a_click_has_had_its_effect_on_return_and_a_clean_start_undoes_it(self, subject):
        driver = subject.driver
        assert await driver.find(subject.outcome) == []
        button = await driver.identify((await only(driver, subject.button)).id)
        await driver.perform(steps.Click(target=button.target), [button])
        assert any(each.visible for each in await driver.find(subject.outcome))

        await subject.restart()
        assert await driver.find(subject.outcome) == []
        await driver.tree()
        with pytest.raises(ActionError, match="no longer"):
            await driver.identify(button.id)
        with pytest.raises(ActionError, match="no longer"):
            await driver.perform(steps.Click(target=button.target), [button])
        await driver.perform(steps.Click(target=button.target))
        assert await driver.find(subject.outcome)

    async def show_field(self, subject):
        """For an app whose first screen has none."""

    async def test_typing_replaces_a_value_and_a_step_that_cannot_be_done_says_why(self, subject, impatient):
        driver = subject.driver
        await self.show_field(subject)
        field = (await driver.identify((await only(driver, subject.field)).id)).target
        for text in ("987", "123"):
            await driver.perform(steps.Type(target=field, text=text))
            assert (await only(driver, field)).value == text
        with needing(subject, "keys"):
            await driver.perform(steps.Press(key="End", target=field))
            await driver.perform(steps.Press(key="backspace"))
            assert (await only(driver, field)).value == "12"
        await driver.perform(steps.SetValue(target=field, value=45))
        assert (await only(driver, field)).value == "45"
        with needing(subject, "keys"):
            await driver.perform(steps.Press(key="Escape"))
        with needing(subject, "pointer"):
            await driver.perform(steps.Hover(target=subject.button))
            assert await driver.find(subject.outcome) == []
            await driver.perform(steps.Click(target=subject.button, at=(8, 8)))
            assert await driver.find(subject.outcome)

        with pytest.raises(ActionError, match="There is no button"):
            await driver.perform(steps.Click(target=ABSENT))
        with pytest.raises(ActionError, match=r"matches \d+ elements"):
            await driver.perform(steps.Click(target=subject.several))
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
        if has_pictures and (box := (await only(driver, subject.button)).bounds):
            marked = picture(await driver.screenshot([subject.button]))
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
