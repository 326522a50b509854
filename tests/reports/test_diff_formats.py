from xml.etree import ElementTree

import pytest

from qaloop.core.diffs import Comparison, Reach, SavedEntry
from qaloop.reports.diff_page import diff_page
from qaloop.reports.diff_text import diff_text
from qaloop.reports.exports.markdown import diff_markdown
from qaloop.reports.junit import diff_junit
from tests.support.mornings import HOSTILE, picture


def comparison_with(folder, *kinds, **more):
    (png := folder / "shot.png").write_bytes(picture())
    texts = dict.fromkeys(("title", "url", "before", "after"), HOSTILE)
    lists = dict.fromkeys(("steps", "also", "urls"), (HOSTILE, "/"))
    entries = [
        SavedEntry(
            kind=kind, flow=folder / "a b.json", before_picture=png, after_picture=png, **texts, **lists
        )
        for kind in kinds
    ]
    reach = Reach(reached=1, missed={"app.js": [3, 4, 5, 9]}, unmeasured=("<b>.css",))
    facts = {"base": HOSTILE, "head": HOSTILE, "reach": reach, "moves": 9, "walked": 1, "seconds": 2}
    return Comparison(entries=entries, **facts | more)


async def test_the_page_shows_both_pictures_and_the_missed_lines_and_text_stays_text(tmp_path, page):
    await page.set_content(diff_page(comparison_with(tmp_path, "bug", "change", "fixed"), tmp_path))
    assert await page.locator("h1").inner_text() == "1 new bug, 1 change and 1 fixed bug."
    assert await page.locator("img").count() == await page.locator("img[src^='data:']").count() == 6
    assert await page.locator("#missed li").all_inner_texts() == ["app.js:3-5,9", "<b>.css"]
    assert await page.locator("#bug .command").inner_text() == "qaloop replay 'a b.json'"


def test_only_a_bug_fails_in_junit_and_markdown_holds_no_markup_of_the_apps(tmp_path):
    comparison = comparison_with(tmp_path, "bug", "change", "fixed")
    suite = ElementTree.fromstring(diff_junit(comparison))[0]
    assert [suite.get(each) for each in ("tests", "failures", "skipped", "errors")] == ["4", "1", "1", "0"]
    markdown = diff_markdown(comparison)
    assert "app.js:3-5,9" in markdown
    assert not any(each in markdown for each in (" <img", "[c](", "@e", "\x1b"))


@pytest.mark.parametrize("facts", [{"doubts": {"It crashes": "The machine is busy."}}, {"moves": 0}])
def test_what_could_not_be_judged_is_no_pass(tmp_path, facts):
    comparison = comparison_with(tmp_path, **facts)
    assert comparison.exit_code == 3 and "No difference" not in diff_text(comparison)
    assert ElementTree.fromstring(diff_junit(comparison)).get("errors") == "1"
