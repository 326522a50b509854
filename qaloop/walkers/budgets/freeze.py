"""No action keeps the page from answering."""

from qaloop.core.config.walkers import Budgets
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.walkers.budgets.measures import PAGE, has_budgets
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker


async def walk(screen: Screen) -> Walk:
    budget = (screen.config.budgets or Budgets()).freeze_ms
    answers = await PAGE.each_frame(screen.driver, "longestFreeze")
    faults = tuple(
        Fault(
            kind="freeze",
            template=one_line(without_ids(answer["by"]), 100),
            title="The page freezes after an action",
            expected=f"No script holds up the page for more than {budget:g} ms.",
            actual=f"{one_line(answer['by'], 100)} holds it up for {answer['ms']:.0f} ms.",
            severity="major",
        )
        for answer in answers
        if answer["ms"] > budget
    )
    return Walk(len(answers), faults)


walker = Walker("freeze", walk, varies_with_size=False, is_wanted=has_budgets, weighs_the_page=True)
