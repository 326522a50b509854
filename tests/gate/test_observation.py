"""A fix that takes away the faulty page, in whatever way, is refused."""

import pytest

from qaloop.core.flow import Flow
from qaloop.core.steps import ExpectHidden, ExpectWalker, Goto
from qaloop.core.targets import Target
from tests.support.fixing import Swap, open_judging
from tests.support.projects import STATIC, make_project, only_walkers
from tests.support.site import HEAD
from tests.support.tickets import file_ticket

pytestmark = pytest.mark.xdist_group("lost-pages")

LINK = '<a href="offers.html">Offers</a>'
BUG = "<p>Something went wrong</p><script>let basket; basket.total</script>"
FILES = {
    "index.html": f"{HEAD}<h1>Shop</h1>{LINK}",
    "offers.html": f"{HEAD}<h1>Offers</h1><p>Pears are cheap</p><p>So are plums</p>{BUG}",
}
UNLINKED, MENDED = {"index.html": Swap(LINK, "")}, {"offers.html": Swap(BUG, "")}
REMOVALS = {
    "deletes it and its link": ({"offers.html": None} | UNLINKED, "/offers.html answers 404"),
    "redirects it": ({"offers.html": f"{HEAD}<script>location = '/'</script>"}, "no longer on /offers.html"),
    "replaces it": ({"offers.html": f"{HEAD}<h1>Coming soon</h1>"}, "lost most of what it showed"),
    "mends it but deletes its link": (MENDED | UNLINKED, "The link to /offers.html is gone"),
}


@pytest.fixture(scope="module")
async def judging(tmp_path_factory):
    config = only_walkers("script-error") + STATIC + '[fix]\ngate = "true"\n'
    async with open_judging(make_project(tmp_path_factory.mktemp("pages"), FILES, config)) as judging:
        ends = {
            "script-error": ExpectWalker(walker="script-error"),
            None: ExpectHidden(target=Target(text="Something went wrong")),
        }
        judging.tickets = {
            walker: file_ticket(
                judging.tracker,
                f"Offers is broken, says {walker}",
                walker=walker,
                url="/offers.html",
                targets=(),
                flow=Flow(steps=(Goto(url="/offers.html"), end)),
            )
            for walker, end in ends.items()
        }
        yield judging


@pytest.mark.parametrize("walker", ["script-error", None])
@pytest.mark.parametrize("removal", REMOVALS)
async def test_a_fixer_of_a_page_is_refused_that(judging, removal, walker):
    edits, words = REMOVALS[removal]
    refusal = (await judging.judge(judging.tickets[walker], edits)).receipt.refusal
    assert refusal and words in refusal.observed, refusal


@pytest.mark.parametrize("walker", ["script-error", None])
async def test_a_fix_that_keeps_the_page_and_its_link_passes(judging, walker):
    assert (await judging.judge(judging.tickets[walker], MENDED)).receipt.refusal is None
