"""After one user has written something, the others look for it, and the survey goes on where they see it."""

from collections.abc import Iterator

from qaloop.core.map import Move
from qaloop.core.steps import As, Goto
from qaloop.core.urls import has_random_id
from qaloop.core.users import in_words
from qaloop.engine.stage import Stage
from qaloop.screens.places import place_of
from qaloop.survey.offers import NEW_PLACE
from qaloop.survey.users.arrival import Arrival, marks_in, move_from, then
from qaloop.survey.users.pages import Reader
from qaloop.tracker.map import Offer

MOST_TURNS = 3
"""Of users in one route: enough to write, to answer, and to read the answer."""
MOST_READERS = 2
MOST_PAGES = 12
MOST_FOLLOWED = 2


def offers_at(here: Arrival, stage: Stage) -> Iterator[Offer]:
    turns = 1 + sum(isinstance(step, As) for step in here.route.steps[1:])
    if (
        here.by
        and here.by.mark in marks_in(here.route)
        and len(stage.users.logged_in) > 1
        and turns < MOST_TURNS
    ):
        label = f"what others see after {here.by.label}"
        fields = {"mark": here.by.mark, "likeness": f"hand-over {here.by.control}", "rank": NEW_PLACE}
        yield Offer(here.move("hand-over", here.by.key, label, **fields))


async def make(move: Move, reader: Reader) -> list[Offer]:
    """Where another sees it counts as near, or the long way there would put it behind the whole map."""
    users, offers = reader.stage.users, []
    writer = users.after(move.route)
    for other in [each for each in users.logged_in if each != writer][:MOST_READERS]:
        pages = (await reader.crawl(other, (), MOST_PAGES)).pages
        showing = (page.asked for page in pages if page.shows(move.mark) and not has_random_id(page.asked))
        for address in list(showing)[:MOST_FOLLOWED]:
            label = f"as {in_words(other)}, what {in_words(writer)} wrote, at {address}"
            route, key = (
                then(move.route, As(user=other), Goto(url=address)),
                f"{other} {place_of(address)} {move.mark}",
            )
            offers.append(Offer(move_from(move.screen, 0, "follow", key, label, route=route)))
    return offers
