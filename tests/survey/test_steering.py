"""The order of the map's moves follows what they reach."""

import pytest

from qaloop.core.events import Progress
from qaloop.core.project import find_project
from tests.support.projects import STATIC, make_project, only_walkers
from tests.support.site import HEAD
from tests.support.surveys import surveyed

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DEEPER = {f"{'a/' * depth}index.html": f'{HEAD}<h1>Page</h1><a href="a/">On</a>' for depth in range(1, 7)}


async def order_of_moves(folder, page, script, is_guided=True):
    files = DEEPER | {"index.html": f'{HEAD}{page}<a href="a/">On</a><script src="app.js"></script>'}
    survey = f"[survey]\nsequences = false\nguided = {str(is_guided).lower()}\n"
    make_project(folder, files | {"app.js": script}, STATIC + survey + only_walkers("leaked-value"))
    events = (await surveyed(find_project(folder))).events
    return [each.doing.removeprefix("surveying ") for each in events if isinstance(each, Progress)]


def made_before_the_deepest_page(order, word):
    return sum(word in each for each in order[: order.index("/" + "a/" * 6)])


@pytest.mark.parametrize(
    ("is_one_handler", "is_guided", "all_go_first"),
    [(True, True, False), (False, True, True), (True, False, True)],
)
async def test_buttons_that_all_run_the_same_code_wait_for_new_places(
    tmp_path, is_one_handler, is_guided, all_go_first
):
    page = "".join(f'<button id="{day}">{day}</button>' for day in DAYS)
    handlers = (f"{day}.onclick = () => {{ document.title = 'Day'; }};\n" for day in DAYS)
    script = "onclick = () => { document.title = 'Day'; };" if is_one_handler else "".join(handlers)

    order = await order_of_moves(tmp_path, page, script, is_guided)

    assert (made_before_the_deepest_page(order, "the button") == len(DAYS)) == all_go_first
    assert {f'the button "{day}"' for day in DAYS} <= set(order)


@pytest.mark.parametrize("has_a_branch_for_each", [True, False])
async def test_links_that_filter_go_on_for_as_long_as_they_reach_new_code(tmp_path, has_a_branch_for_each):
    page = "".join(f'<p><a href="?{day}=1">{day}</a></p>' for day in DAYS)
    branches = (f"if (location.search.includes('{day}')) {{\n  document.title = 'Day';\n}}\n" for day in DAYS)

    order = await order_of_moves(tmp_path, page, "".join(branches) if has_a_branch_for_each else "let day;")

    assert (made_before_the_deepest_page(order, "day=1") > 4) == has_a_branch_for_each
