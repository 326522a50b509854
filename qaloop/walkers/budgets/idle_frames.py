"""An app that is left alone comes to rest."""

from qaloop.core.config.walkers import Budgets
from qaloop.walkers.budgets.measures import PAGE, has_budgets
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

WATCH_MS = 1000
WATCHES = 3
"""An animation that greets the user is over by the last."""
FULL_RATE = 60


async def walk(screen: Screen) -> Walk:
    budget = (screen.config.budgets or Budgets()).idle_fps
    for _ in range(WATCHES):
        answers = await PAGE.each_frame(screen.driver, "idleFrames", WATCH_MS)
        # A page that is busy in every frame would run at the full rate on a machine that could keep up.
        rates = [FULL_RATE if 3 <= a["all"] <= a["busy"] + 1 else a["busy"] / a["seconds"] for a in answers]
        if max(rates, default=0) <= budget:
            return Walk(len(answers))
    fault = Fault(
        kind="never-idle",
        template="page",
        title="The page keeps drawing while it is left alone",
        expected=f"At most {budget:g} frames a second when idle.",
        actual=f"It draws {max(rates):.0f} frames a second.",
        severity="minor",
    )
    return Walk(len(answers), (fault,))


walker = Walker("idle-frames", walk, varies_with_size=False, is_wanted=has_budgets, category="usability")
