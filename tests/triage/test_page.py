"""The triage page in a real browser."""

import pytest
from playwright.async_api import expect

from qaloop.core.flow import Flow
from qaloop.core.steps import Click, Goto, Press
from qaloop.core.targets import Target
from qaloop.core.text import printable
from qaloop.triage.views import PAGE_SIZE
from tests.support.command_line import start_qaloop
from tests.support.mornings import HOSTILE, Morning, busy_morning
from tests.support.pages import driver_at, faults_on
from tests.support.projects import SOUND_PAGE, make_project
from tests.support.rules import COUNT, file_break_of, keep
from tests.support.tickets import file_ticket
from tests.support.triage import keys, opened, with_tickets


async def test_tickets_are_triaged_and_taken_back_by_keyboard_alone(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 5)
    get = morning.tracker.tickets.get
    await opened(page, serve(morning), "Fault 1")

    await keys(page, "ajdas designed\n", "#2: Dismissed: as designed")
    assert (get(1).accepted, get(2).state, get(2).reason) == (True, "dismissed", "as designed")
    await expect(page.locator("#ticket h2")).to_contain_text("Fault 3")
    await keys(page, "m#1\n", "#3: Same as #1")
    await keys(page, "cLooks odd\n", "#4: Comment added")
    await keys(page, "1", "#4: Severity changed")
    assert (get(3).duplicate_of, get(4).severity, get(4).comments[0].text) == (1, "critical", "Looks odd")

    await keys(page, "uuuuu", "#1: Undone")
    after = [(each.state, each.severity, each.accepted, each.comments) for each in map(get, range(1, 6))]
    assert after == [("open", "major", False, [])] * 5


async def test_a_refused_answer_stays_in_its_dialog(tmp_path, serve, page):
    await opened(page, serve(with_tickets(tmp_path, 2)), "Fault 1")
    await page.keyboard.type("m99\n")
    await expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("no ticket 99")
    await expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value("99")
    await page.keyboard.press("Escape")
    await keys(page, "a", "#1: Accepted")


async def test_one_action_and_one_undo_take_all_that_match_on_every_page(tmp_path, serve, page):
    morning = with_tickets(tmp_path, PAGE_SIZE + 5)
    file_ticket(morning.tracker, "Black & white")
    await opened(page, serve(morning), "Fault 1")
    await keys(page, "/fault\n*e", f"{PAGE_SIZE + 5} tickets: Closed")
    assert [each.title for each in morning.tracker.tickets.in_states("open")] == ["Black & white"]
    await keys(page, "u", "Undone")
    assert morning.tracker.search.counts() == {"open": PAGE_SIZE + 6}

    await page.keyboard.type("j" * PAGE_SIZE)
    await expect(page.locator("#ticket h2")).to_contain_text(f"Fault {PAGE_SIZE + 1}")
    await expect(page.locator("#count")).to_contain_text("page 2 of 2")


async def test_new_tickets_arrive_without_costing_the_user_their_place(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 30)
    await opened(page, serve(morning) + "#25", "Fault 25")
    row = page.locator("[aria-current]")
    await row.scroll_into_view_if_needed()
    await page.keyboard.type("x")
    before = (await row.bounding_box())["y"]

    for number in range(3):
        file_ticket(morning.tracker, f"Worse {number}", severity="critical")
    await expect(page.locator("#count")).to_have_text("33 tickets")
    assert (await row.bounding_box())["y"] == pytest.approx(before, abs=1)
    await expect(page.get_by_label("Select #25")).to_be_checked()

    await page.keyboard.type("cHalf a thou")
    file_ticket(morning.tracker, "Worst", severity="critical", night=morning.night)
    await expect(page.locator("#night")).to_contain_text("31 filed")
    await keys(page, "ght\n", "#25: Comment added")
    assert morning.tracker.tickets.get(25).comments[0].text == "Half a thought"


async def test_a_ticket_shows_its_film_strip_and_history_as_text(tmp_path, serve, page):
    await opened(page, serve(busy_morning(tmp_path)), printable(HOSTILE))
    await expect(page.locator(".film img")).to_have_count(3)
    await expect(page.locator(".film img").first).to_have_js_property("naturalWidth", 640)
    await expect(page.locator(".history li")).to_have_count(1)
    assert await page.locator("img[src=x]").count() == 0

    await page.get_by_label("State").select_option("fixed")
    await expect(page.locator("#ticket")).to_contain_text("+top: 4px")
    await page.reload()
    await expect(page.locator("#count")).to_have_text("1 ticket")


async def test_a_ticket_that_only_leads_to_a_screen_is_said_to_have_nothing_to_check(tmp_path, serve, page):
    morning = Morning(make_project(tmp_path, {"index.html": SOUND_PAGE})).begin()
    morning.file("It feels crowded", flow=Flow(steps=(Goto(url="/"),)))
    await opened(page, serve(morning.end()), "It feels crowded")
    await page.keyboard.press("r")
    await expect(page.locator("#replayed")).to_contain_text(
        "This ticket has nothing to check.", timeout=120_000
    )


async def test_a_running_night_is_shown_live_and_can_be_stopped(tmp_path, serve, page):
    config = '[app]\nbuild = "sleep 600"\nstart = "true"\nurl = "http://127.0.0.1:{port}/"'
    await page.goto(serve(Morning(make_project(tmp_path, {}, config))))
    await expect(page.locator("#night")).to_contain_text("No night")
    with start_qaloop(tmp_path, "run", "10m") as night:
        try:
            await expect(page.locator("#night")).to_contain_text("sleep 600", timeout=120_000)
            await page.get_by_role("button", name="Stop the night").click()
            await page.get_by_role("button", name="Stop it").click()
            await expect(page.locator("#night")).to_contain_text("stopped", timeout=60_000)
            night.communicate(timeout=60)
        finally:
            night.terminate()
    await expect(page.get_by_role("button", name="Stop the night")).to_be_hidden()


async def test_the_walkers_find_nothing_on_the_page(tmp_path, serve):
    async with driver_at(url := serve(busy_morning(tmp_path))) as driver:
        assert await driver.find(Target(text="From a clean start"))
        assert await faults_on(driver) == []
        await driver.perform(Goto(url=f"{url}?states=#2"))
        await driver.perform(Click(target=Target(text="Receipt:")))
        await driver.perform(Press(key="x"))
        await driver.perform(Press(key="d"))
        assert await faults_on(driver) == []


async def test_the_walkers_find_nothing_on_the_empty_page(tmp_path, serve):
    async with driver_at(serve(Morning(tmp_path))) as driver:
        assert await driver.find(Target(text="There are no tickets yet"))
        assert await faults_on(driver) == []
        assert await driver.find(Target(text="Cannot read")) == []


async def test_the_rule_of_a_ticket_can_be_read_and_adopted(tmp_path, serve, page):
    morning = with_tickets(tmp_path, 1)
    keep(morning.project.root, COUNT)
    file_break_of(morning.project, COUNT)
    await opened(page, serve(morning), "Fault 1")
    await expect(page.get_by_role("button", name="Adopt rule")).to_be_disabled()

    await page.keyboard.type("j")
    await expect(page.locator("#ticket pre")).to_contain_text("count[0].text")
    await keys(page, "p", "#2: Its rule is adopted as qa/rules/the-count-is-right.json")

    assert morning.tracker.tickets.get(2).may_be_fixed_unasked
