import pytest
from playwright.async_api import expect

from qaloop.core.text import printable
from qaloop.reports.morning import MOST_LISTED, MOST_ON_TOP, MOST_PICTURES, morning_page, write_report
from tests.support.mornings import BRANCH, HOSTILE, Morning, measured_morning, picture
from tests.support.pages import driver_at, faults_on


def report_of(morning):
    return write_report(morning.project, morning.tracker)


async def test_the_page_is_one_file_that_tells_the_night_in_order(morning, page, tmp_path_factory):
    mailed = report_of(morning).rename(tmp_path_factory.mktemp("mail") / "report.html")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(mailed.as_uri())

    assert [url for url in asked if not url.startswith("data:")] == [mailed.as_uri()]
    assert await page.locator("h2").all_inner_texts() == [
        *("What matters most", "Needs a decision", "Fixes, ready to merge", "Accessibility and polish"),
        *("Opinions", "What was reached", "Night by night", "Where the time went", "Cost"),
        "Findings that were dropped",
    ]
    fixes = page.locator("#fixes")
    for text in (f"git merge {BRANCH}", "+top: 4px", "The gate exits 0"):
        await expect(fixes).to_contain_text(text)
    assert await fixes.locator("img").evaluate_all("all => all.map(img => img.naturalWidth)") == [640, 640]
    await expect(page.locator("#cost")).to_contain_text("$0.50 for each of 5 proved bugs")
    await expect(page.get_by_role("row", name="/gone").get_by_text("missed")).to_have_count(6)

    assert await page.locator("#polish h3").all_inner_texts() == [
        "Content that does not fit 1 ticket",
        "Missing names for screen readers 3 tickets",
    ]
    await expect(page.get_by_text("qaloop replay 4")).to_be_hidden()
    await page.get_by_text("Share has no name").click()
    await expect(page.get_by_text("qaloop replay 4")).to_be_visible()

    await expect(page.locator("#bugs h3").first).to_contain_text(printable(HOSTILE))
    assert await page.locator("img[src=x], script").count() == 0


async def test_the_second_morning_opens_with_the_worst_open_bug_its_steps_and_a_large_picture(tmp_path, page):
    morning = Morning(tmp_path).begin()
    morning.file("Grey text", walker="contrast", severity="minor", category="accessibility")
    for number in range(MOST_ON_TOP):
        morning.file(f"Script error {number}", category="error")
    morning.file("Tags are lost", severity="critical", category="data").screenshot.write_bytes(
        picture(size=(1280, 800))
    )
    await page.goto(report_of(morning.end().begin().end()).as_uri())

    await expect(page.locator("h1")).to_contain_text("7 bugs are open, 1 of them critical.")
    assert [" ".join(each.split()) for each in await page.locator(".tiles a").all_inner_texts()] == [
        *("1 critical", "5 other serious", "1 accessibility, polish")
    ]
    first = page.locator("article").first
    await expect(first.locator("h3")).to_have_text("#7 Tags are lost")
    assert (await first.locator("img").bounding_box())["width"] > 1000
    for number in range(1, 8):
        card = page.locator("article", has_text=f"qaloop replay {number}")
        for part in ("img", "ol", ".command"):
            await expect(card.locator(part)).to_be_visible()


async def test_rules_the_code_reached_by_night_and_what_was_never_reached_are_shown(tmp_path, page):
    morning = measured_morning(tmp_path)
    await page.goto(report_of(morning).as_uri())
    await expect(page.locator("#rules")).to_contain_text("Held: The count is right. 12 cases")
    plot = page.get_by_role("img", name="Code reached: night 1, 25%; night 2, 75%")
    first, second = [await each.bounding_box() for each in await plot.locator("circle").all()]
    assert first["x"] < second["x"] and first["y"] > second["y"]
    await expect(page.get_by_text("A banner covers it.")).to_be_visible()


def never_started(folder):
    morning = Morning(folder).begin(reached=False)
    morning.round("survey", "failed", "The app did not start.")
    return morning.end("failed", "The app did not start. Its last output:\n  No module named shop")


def test_a_night_on_which_the_app_never_started_says_so_and_why(tmp_path):
    page = morning_page(never_started(tmp_path).summary)
    assert 'is-bad">Nothing was tested' in page
    assert "No module named shop" in page


@pytest.mark.parametrize("kind", ["busy", "measured", "never started", "no night"])
async def test_the_walkers_find_nothing_on_the_page(kind, request, tmp_path, site):
    others = {"measured": measured_morning, "never started": never_started, "no night": Morning}
    morning = others[kind](tmp_path) if kind in others else request.getfixturevalue("morning")
    site.pages["/"] = morning_page(morning.summary).replace("<details", "<details open")
    async with driver_at(site.url) as driver:
        assert await faults_on(driver) == []


def test_a_flood_of_tickets_gives_a_page_of_bounded_size_that_says_what_it_left_out(tmp_path):
    morning = Morning(tmp_path).begin()
    for number in range(2 * MOST_LISTED + 10):
        morning.file(f"Fault {number}", walker=("overlap", "contrast")[number % 2], severity="minor")
    page = morning_page(morning.end().summary)
    assert page.count("data:image/webp") == MOST_PICTURES
    assert page.count("And 5 more") == 2


def test_a_damaged_screenshot_does_not_cost_the_page(tmp_path):
    morning = Morning(tmp_path).begin()
    morning.file("Save is cut off").screenshot.write_bytes(b"not a picture")
    assert "Save is cut off" in morning_page(morning.end().summary)
