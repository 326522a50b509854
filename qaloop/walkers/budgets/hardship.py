"""Under a hardship the app still shows something, and asks no more of the GPU than it has."""

from qaloop.walkers.budgets.measures import PAGE
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker


async def walk(screen: Screen) -> Walk:
    if not screen.driver.condition.hardship:
        return Walk(0)
    nodes = list((await screen.driver.tree()).walk())
    faults = []
    if len(nodes) == 1:
        expected = "The app works, or says what it lacks."
        faults.append(
            Fault("blank", "page", "The screen stays blank", expected, "Nothing is shown.", "major")
        )
    if side := await PAGE.one(screen.driver, "oversizeTexture"):
        title, expected = "A picture is too large to draw", "Textures stay within MAX_TEXTURE_SIZE."
        faults.append(Fault("texture", "page", title, expected, f"One is {side} px on a side.", "major"))
    return Walk(len(nodes), tuple(faults))


walker = Walker(
    "hardship",
    walk,
    varies_with_size=False,
    is_wanted=lambda config: bool(config.hardships),
    category="error",
)
