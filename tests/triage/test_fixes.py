"""Reviewing, replaying, merging and stopping fixes from the triage page, with real commits."""

import shlex
import sys

import pytest
from playwright.async_api import expect

from qaloop.core.flow import Flow
from qaloop.core.steps import ExpectVisible, Goto
from qaloop.core.targets import Target
from tests.support.command_line import qaloop, start_qaloop
from tests.support.mornings import BRANCH, Morning
from tests.support.projects import SOUND_PAGE, STATIC, git, make_project, write_files
from tests.support.triage import keys, opened, shows

SELLS = {"index.html": SOUND_PAGE + "<button>Sell</button>"}
LONG = {"timeout": 120_000}


def shop(folder, config=STATIC):
    morning = Morning(make_project(folder, {"index.html": SOUND_PAGE}, config)).begin()
    morning.file(
        "Sell is missing", flow=Flow(steps=(Goto(url="/"), ExpectVisible(target=Target(text="Sell"))))
    )
    return morning


@pytest.fixture
def morning(tmp_path):
    """#1 and #2 are fixed, in the other order."""
    morning = shop(tmp_path)
    morning.fix(morning.file("Help is missing"), {"help.html": "Help"})
    morning.fix(morning.tracker.tickets.get(1), SELLS)
    return morning.end()


async def test_after_a_rejection_the_command_shown_merges_only_the_other_fix(morning, serve, page):
    await opened(page, url := serve(morning), "Sell is missing")
    await expect(page.locator("#list li", has_text="to merge")).to_have_count(2)
    await expect(page.locator("#ticket")).to_contain_text("brings the fixes of #2 and #1")
    await keys(page, "jfToo short\n", f"The fix of #2 is taken off {BRANCH}")
    await page.keyboard.press("k")
    await shows(page, "Sell is missing")
    await expect(page.locator("#ticket")).to_contain_text("brings the fix of #1")
    command = await page.locator("#ticket .command").inner_text()
    report = await page.request.get(url + "report")
    assert command in await report.text()

    git(morning.folder, *shlex.split(command)[1:])
    assert "Sell" in (morning.folder / "index.html").read_text()
    assert not (morning.folder / "help.html").exists()

    await expect(page.locator("#list li", has_text="Sell is missing")).to_contain_text("merged")
    await expect(page.get_by_text("to merge")).to_have_count(0)
    await expect(page.locator("#ticket .command")).to_have_count(0)
    await page.goto(url + "report")
    await expect(page.locator("#settled")).to_contain_text("1 ticket merged")
    await expect(page.get_by_text("to merge")).to_have_count(0)


async def test_a_replay_says_what_it_ran_and_when_that_is_out_of_date(morning, serve, page):
    await opened(page, serve(morning), "Sell is missing")
    verdict, commit = page.locator("#replayed"), lambda name: git(morning.folder, "rev-parse", name)[:10]
    await page.keyboard.press("r")
    await expect(verdict).to_contain_text(f"not merged yet. It ran on main at {commit('main')}, on ", **LONG)

    await page.get_by_role("button", name="On the fix's branch").click()
    await expect(verdict).to_contain_text(f"It passes. It ran on {BRANCH} at {commit(BRANCH)}", **LONG)

    write_files(morning.folder, SELLS)
    await page.keyboard.press("w")
    await expect(verdict).to_contain_text("It passes. It ran on your working tree", **LONG)
    await expect(verdict).not_to_contain_text("Out of date")
    git(morning.folder, "checkout", "--", "index.html")
    await expect(verdict).to_contain_text("Out of date")


def test_the_command_line_says_what_a_replay_ran_and_left_out(morning):
    write_files(morning.folder, SELLS)
    ran = qaloop(morning.folder, "replay", 1)
    assert ran.exit_code == 1
    assert f"It ran on main at {git(morning.folder, 'rev-parse', 'main')[:10]}, on " in ran.out
    assert "--uncommitted" in ran.err and f"qaloop replay 1 --at {BRANCH}" in ran.err
    wrong = qaloop(morning.folder, "replay", 1, "--at", "nowhere")
    assert (wrong.exit_code, 'no commit "nowhere"' in wrong.err) == (2, True)


SLOW_AGENT = (
    "import time; open('index.html', 'a').write('Sell'); print('Thinking', flush=True); time.sleep(600)"
)


async def test_stopping_during_a_fix_asks_first_and_commits_nothing(tmp_path, serve, page):
    agent = f'[model]\nbackend = "command"\ncommand = ["{sys.executable}", "-c", "{SLOW_AGENT}"]\n'
    morning = shop(tmp_path, f'{STATIC}[fix]\ngate = "true"\n{agent}').end()
    await opened(page, url := serve(morning), "Sell is missing")
    night, stop = page.locator("#night"), page.get_by_role("button", name="Stop the night")
    with start_qaloop(tmp_path, "fix", 1) as fixing:
        try:
            await expect(night).to_contain_text("fix #1: Thinking", **LONG)
            await stop.click()
            await page.get_by_role("button", name="Cancel").click()
            await keys(page, "a", "#1: Accepted")
            assert fixing.poll() is None

            await stop.click()
            await page.get_by_role("button", name="Stop it").click()
            await expect(night).to_contain_text("stopped", **LONG)
            fixing.communicate(timeout=120)
        finally:
            fixing.terminate()
    assert (morning.tracker.tickets.get(1).state, git(tmp_path, "branch", "--list", "qaloop/*")) == (
        "open",
        "",
    )
    await page.goto(url + "report")
    await expect(page.locator("h1")).to_contain_text("found 1 new bug")
    await expect(page.locator(".notes")).to_contain_text("qaloop fix 1 ran")
