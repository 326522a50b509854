"""A page stays within its memory."""

from qaloop.core.config.walkers import Budgets
from qaloop.walkers.budgets.measures import PAGE, has_budgets
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker


async def walk(screen: Screen) -> Walk:
    budget = (screen.config.budgets or Budgets()).memory_mb
    answers = await PAGE.each_frame(screen.driver, "memoryBytes")
    used = sum(answers) / 2**20
    fault = Fault(
        kind="over-budget",
        template="page",
        title=f"The page takes more than {budget:g} MB of memory",
        expected=f"At most {budget:g} MB for its scripts, pictures and canvases.",
        actual=f"It takes {used:.0f} MB.",
        severity="major",
    )
    return Walk(len(answers), (fault,) if used > budget else ())


walker = Walker("memory", walk, varies_with_size=False, is_wanted=has_budgets, weighs_the_page=True)
