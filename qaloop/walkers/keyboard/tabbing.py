"""What the keyboard's walkers share. They try every stop by script, and each suspect with the real key."""

from pathlib import Path

from qaloop.core.steps import Press
from qaloop.drivers.protocol import Driver
from qaloop.walkers.in_page import Suspect
from qaloop.walkers.page_script import Script, changed_box
from qaloop.walkers.protocol import Screen

HERE = Path(__file__).parent
PAGE = Script((HERE / "stops.js", HERE / "sight.js", HERE / "traps.js"))


async def screen_stops(screen: Screen, question: str) -> tuple[int, list[Suspect]]:
    """How many were examined, and the suspects. An element that was asked about counts, stop or not."""
    answers = await PAGE.each_frame(screen.driver, question, screen.only and sorted(screen.only))
    examined = len(screen.only) if screen.only and answers else sum(each["examined"] for each in answers)
    return examined, [Suspect(**fields) for answer in answers for fields in answer["suspects"]]


async def tab_to(driver: Driver, element_id: str) -> bool:
    await PAGE.one(driver, "standBefore", element_id)
    await driver.perform(Press(key="Tab"))
    return bool(await PAGE.one(driver, "hasArrived", element_id))


async def does_focus_show(driver: Driver) -> bool:
    """Whether any pixel changes when the focus is taken away. It stays away."""
    focused = await driver.screenshot()
    await PAGE.each_frame(driver, "dropFocus")
    await driver.set_condition(driver.condition)  # Lets transitions end.
    return changed_box(focused, await driver.screenshot()) is not None
