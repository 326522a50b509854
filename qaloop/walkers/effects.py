"""Whether a gesture does anything at all."""

from pathlib import Path

from qaloop.core.errors import WriteBlocked
from qaloop.core.steps import Click, Press
from qaloop.drivers.protocol import Driver
from qaloop.screens.view import read_view
from qaloop.walkers.page_script import Script

PAGE = Script((Path(__file__).with_suffix(".js"),))


async def has_effect(driver: Driver, gesture: Click | Press) -> bool:
    before, signals = await read_view(driver), len(driver.signals)
    await PAGE.each_frame(driver, "watchEffects", "keydown" if isinstance(gesture, Press) else "pointerdown")
    try:
        await driver.perform(gesture)
    except WriteBlocked:
        return True
    told = await PAGE.each_frame(driver, "hadEffect")
    after = await read_view(driver)
    has_moved = after.url.rstrip("#") != before.url.rstrip("#")
    return any(told) or has_moved or len(driver.signals) != signals or after.content != before.content
