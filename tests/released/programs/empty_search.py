"""A project's own walker that acts."""

from qaloop.core.steps import Click
from qaloop.core.targets import Target
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

FIND = Target(role="button", name="Find")


async def walk(screen: Screen) -> Walk:
    driver = screen.driver
    if not (buttons := await driver.find(FIND)):
        return Walk(0)
    culprits = (await driver.identify(buttons[0].id),)
    await driver.perform(Click(target=FIND))
    [status] = await driver.find(Target(role="status"))
    await screen.reset()
    fault = Fault(
        "empty", culprits[0].template, "Find runs with no words", "A hint.", status.text, "minor", culprits
    )
    return Walk(examined=1, faults=(fault,) if "found" in status.text else ())


walker = Walker("empty_search", walk, varies_with_size=False, acts=True)
