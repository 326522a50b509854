"""The triage page does only what was meant, and says truly what it did."""

import asyncio
from urllib.parse import urlsplit

import pytest
from playwright.async_api import expect

from qaloop.triage.views import PAGE_SIZE
from tests.support.mornings import Morning
from tests.support.tickets import file_ticket
from tests.support.triage import keys, opened, shows, with_tickets
from tests.triage.conftest import serving


def states(morning):
    return [each.state for each in morning.tracker.tickets.in_states()]


async def test_keys_in_a_filter_pick_a_value_and_are_no_commands(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 2)
    await opened(page, serve(morning), "Fault 1")
    await page.get_by_label("State").focus()
    await page.keyboard.type("open")
    await expect(page.get_by_label("State")).to_have_value("open")
    await keys(page, "\na", "#1: Accepted")  # Commands run in order, so any earlier one is done.
    assert states(morning) == ["open", "open"]


async def test_arrows_in_the_severity_menu_change_nothing_until_enter(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 1)
    await opened(page, serve(morning), "Fault 1")
    await expect(page.get_by_label("Change severity")).to_be_enabled()
    await page.get_by_label("Change severity").focus()
    for _ in range(3):
        await page.keyboard.press("ArrowDown")
    await keys(page, "\n", "from major to minor")
    await page.get_by_label("Change category").select_option("data")
    await expect(page.get_by_role("status")).to_contain_text("to data")
    assert [each.kind for each in morning.tracker.tickets.get(1).history] == ["filed", "severity", "category"]


async def test_reopen_never_drops_a_fix_by_key_or_in_a_selection(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 2)
    morning.fix(morning.tracker.tickets.get(2))
    await opened(page, serve(morning), "Fault 1")
    await keys(page, "jo", "#2 is fixed, so that does not apply")
    await expect(page.get_by_role("button", name="Reopen")).to_be_disabled()
    await keys(page, "*o", "Left out 2 tickets")
    assert states(morning) == ["open", "fixed"]


async def test_a_selected_ticket_on_another_page_is_not_closed_unasked(tmp_path, serve, page):
    morning = with_tickets(tmp_path, PAGE_SIZE + 1)
    await opened(page, serve(morning), "Fault 1")
    await page.get_by_label("Select #14").check()
    await page.get_by_role("button", name="Next").click()
    await page.keyboard.press("e")
    await expect(page.get_by_role("dialog")).to_contain_text("#14 is selected, but not on this page")
    await page.keyboard.press("Enter")  # Cancel has the focus.
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await page.keyboard.press("e")
    await expect(page.get_by_role("dialog")).to_be_visible()
    assert "closed" not in states(morning)
    await page.get_by_role("button", name="Close #14").click()
    await expect(page.get_by_role("status")).to_contain_text("#14: Closed")


async def test_undo_outlasts_a_reload_and_skips_nothing_when_it_fails(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 3)
    await opened(page, serve(morning), "Fault 1")
    await keys(page, "a*e", "3 tickets: Closed")
    await page.reload()
    await expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    await page.route("**/act", lambda route: route.abort(), times=1)
    await keys(page, "u", "Nothing was changed")
    await keys(page, "u", "3 tickets: Undone")
    assert (states(morning), morning.tracker.tickets.get(1).accepted) == (["open"] * 3, True)


async def lose_the_answer(route):
    await route.fetch()
    await route.abort()


async def test_an_action_whose_answer_is_lost_is_told_as_it_went(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 2)
    await opened(page, serve(morning), "Fault 1")
    await page.route("**/act", lose_the_answer)
    await keys(page, "e", "#1: Closed")

    await page.route("**/outcomes/*", lambda route: route.abort())
    await keys(page, "cOnce\n", "may or may not have been done")
    await page.unroute("**/outcomes/*")
    await expect(page.get_by_role("status")).to_contain_text("#2: Comment added")
    assert [each.text for each in morning.tracker.tickets.get(2).comments] == ["Once"]


async def test_a_tab_whose_server_was_restarted_says_so(tmp_path, page):
    morning = with_tickets(tmp_path, 1)
    with serving(morning.project) as url:
        await opened(page, url, "Fault 1")
    with serving(morning.project, urlsplit(url).port):
        await expect(page.locator("#trouble")).to_contain_text("This tab is out of date")
        await expect(page.get_by_role("button", name="Accept")).to_be_disabled()
        await expect(page.locator("#night")).to_be_hidden()


async def test_a_bulk_action_shows_that_it_works_and_speaks_for_all_its_tickets(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 2)
    file_ticket(morning.tracker, "Worst", severity="critical")
    await opened(page, serve(morning), "Worst")
    held = asyncio.Queue()
    await page.route("**/act", held.put, times=1)
    await keys(page, "*3", "Working on 3 tickets")
    await (await held.get()).continue_()
    await expect(page.get_by_role("status")).to_have_text("3 tickets: Severity set to minor.")


async def test_a_half_typed_comment_outlasts_escape(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 2)
    await opened(page, serve(morning), "Fault 1")
    await page.keyboard.type("cHalf a thou")
    await expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value("Half a thou")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("status")).to_contain_text("What you typed is kept")
    await keys(page, "jcOther\n", "#2: Comment added")
    await keys(page, "kcght\n", "#1: Comment added")
    assert [morning.tracker.tickets.get(each).comments[0].text for each in (1, 2)] == [
        "Half a thought",
        "Other",
    ]


async def test_all_results_can_be_marked_as_duplicates_of_one_of_them(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 3)
    await opened(page, serve(morning), "Fault 1")
    await keys(page, "*m2\n", "2 tickets: Same as #2")
    assert states(morning) == ["duplicate", "open", "duplicate"]


async def test_a_ticket_that_is_tapped_on_a_phone_comes_into_view(tmp_path, serve, page):
    await page.set_viewport_size({"width": 390, "height": 664})
    await opened(page, serve(with_tickets(tmp_path, 12)), "Fault 1")
    await expect(page.locator("#ticket h2")).not_to_be_in_viewport()
    await page.get_by_role("link", name="Fault 2").click()
    await shows(page, "Fault 2")
    await expect(page.locator("#ticket h2")).to_be_in_viewport(ratio=1)
    await page.get_by_role("button", name="Back to the list").click()
    await expect(page.get_by_role("link", name="Fault 2")).to_be_in_viewport()


@pytest.fixture
def waiting(tmp_path):
    """A ticket that waits for a decision, a flaky one, and a regression."""
    morning = Morning(tmp_path).begin()
    morning.file("The sum looks odd", walker=None)
    morning.file("Save sometimes fails", replays=10, failures=4)
    morning.regress(morning.file("Pin is dead"))
    return morning.end()


async def test_decisions_flaky_tickets_and_regressions_say_what_they_are(waiting, serve, page):
    await opened(page, url := serve(waiting), "The sum looks odd")
    ticket, rows = page.locator("#ticket"), page.locator("#list li")
    await expect(rows.filter(has_text="to decide")).to_have_count(2)
    await expect(ticket).to_contain_text("Accept it to have it fixed.")
    await keys(page, "a", "#1: Accepted")
    await expect(ticket).not_to_contain_text("Accept it to have it fixed.")
    await expect(rows.filter(has_text="to decide")).to_have_count(1)

    await page.keyboard.press("j")
    await expect(ticket).to_contain_text("It failed in 4 of 10 replays")
    await expect(ticket).to_contain_text("`qaloop fix 2` tries a fix all the same")
    await page.keyboard.press("j")
    await expect(ticket.locator(".chip.bad")).to_have_text("regression")
    await expect(ticket.locator(".history")).to_contain_text("It fails again")

    await page.goto(url + "report")
    await expect(page.locator("h1")).to_contain_text("1 regression")
    await expect(page.locator("#bugs article", has_text="Pin is dead")).to_contain_text("regression")
    await expect(page.locator("#decisions .row .command").first).to_have_text("qaloop fix 2")
