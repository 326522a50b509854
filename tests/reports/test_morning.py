import pytest
from playwright.async_api import expect

from qaloop.core.text import printable
from qaloop.reports.morning import MOST_LISTED, MOST_PICTURES, morning_page, write_report
from tests.support.mornings import BRANCH, HOSTILE, Morning
from tests.support.pages import driver_at, faults_on


def report_of(morning):
    return write_report(morning.project, morning.tracker, morning.tracker.nights.latest())


async def test_the_page_is_one_file_that_tells_the_night_in_order(morning, page, tmp_path_factory):
    mailed = report_of(morning).rename(tmp_path_factory.mktemp("mail") / "report.html")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(mailed.as_uri())

    assert [url for url in asked if not url.startswith("data:")] == [mailed.as_uri()]
    assert await page.locator("h2").all_inner_texts() == [
        *("Needs a decision", "Fixes, ready to merge", "New and regressed", "Opinions"),
        *("Where the time went", "Cost", "Findings that were dropped", "What was reached", "Night by night"),
    ]
    fixes = page.locator("#fixes")
    for text in (f"git merge {BRANCH}", "+top: 4px", "The gate exits 0"):
        await expect(fixes).to_contain_text(text)
    assert await fixes.locator("img").evaluate_all("all => all.map(img => img.naturalWidth)") == [640, 640]
    await expect(page.locator("#cost")).to_contain_text("$0.50 for each of 5 proved bugs")
    await expect(page.get_by_role("row", name="/gone").get_by_text("missed")).to_have_count(6)

    await expect(page.get_by_text("Share has no name")).to_be_hidden()
    await page.get_by_text("2 more like it").click()
    await expect(page.get_by_text("Share has no name")).to_be_visible()

    await expect(page.locator("#bugs h3").first).to_contain_text(printable(HOSTILE))
    assert await page.locator("img[src=x], script").count() == 0


def never_started(folder):
    morning = Morning(folder).begin(reached=False)
    morning.round("survey", "failed", "The app did not start.")
    return morning.end("failed", "The app did not start. Its last output:\n  No module named shop")


def test_a_night_on_which_the_app_never_started_says_so_and_why(tmp_path):
    page = morning_page(never_started(tmp_path).summary)
    assert 'is-bad">Nothing was tested' in page
    assert "No module named shop" in page


@pytest.mark.parametrize("kind", ["busy", "never started", "no night"])
async def test_the_walkers_find_nothing_on_the_page(kind, request, tmp_path, site):
    others = {"never started": never_started, "no night": Morning}
    morning = others[kind](tmp_path) if kind in others else request.getfixturevalue("morning")
    site.pages["/"] = morning_page(morning.summary).replace("<details", "<details open")
    async with driver_at(site.url) as driver:
        assert await faults_on(driver) == []


def test_a_flood_of_tickets_gives_a_page_of_bounded_size_that_says_what_it_left_out(tmp_path):
    morning = Morning(tmp_path).begin()
    for number in range(2 * MOST_LISTED + 10):
        morning.file(f"Fault {number}", walker=("overlap", "contrast")[number % 2])
    page = morning_page(morning.end().summary)
    assert page.count("data:image/webp") == MOST_PICTURES
    assert page.count("And 4 more") == 2


def test_a_damaged_screenshot_does_not_cost_the_page(tmp_path):
    morning = Morning(tmp_path).begin()
    morning.file("Save is cut off").screenshot.write_bytes(b"not a picture")
    assert "Save is cut off" in morning_page(morning.end().summary)
