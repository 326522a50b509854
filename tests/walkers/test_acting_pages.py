"""The pages of the walkers that act or need config. Each in `fail` ends with the edit that fixes it."""

import re
from pathlib import Path

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.flow import Flow
from qaloop.core.steps import ExpectWalker, Goto
from qaloop.core.targets import Target
from qaloop.engine.run import run_flow
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.screens.uploads import upload_of
from qaloop.walkers.behaviour import endless_spinner
from qaloop.walkers.budgets import idle_frames
from qaloop.walkers.failed_request import NO_PAGE
from qaloop.walkers.registry import walker_named
from tests.support.attached import attached_stage, configure
from tests.support.site import HEAD

pytestmark = pytest.mark.xdist_group("acting-pages")

PAGES = Path(__file__).parent / "acting_pages"
FIX = re.compile(r"<!-- fix: (.*) ==> (.*) -->")
ROUTE = Flow(steps=(Goto(url="/"),))
CONFIG = f"""
[walkers]
languages = {{ pseudo = true, pseudo_locale = "{DESKTOP.locale}" }}
budgets = {{ memory_mb = 100 }}
"""
COMMANDS = {"command-search": 'commands.palette = "F2"', "ellipsis": 'commands.menus = ["File"]'}


def pages_that(outcome):
    pages = sorted(PAGES.glob(f"*/{outcome}/*.html"))
    return pytest.mark.parametrize("page", pages, ids=[f"{page.parts[-3]}/{page.stem}" for page in pages])


@pytest.fixture(scope="module")
async def shared_stage(shared_site, tmp_path_factory):
    async with attached_stage(tmp_path_factory.mktemp("project"), shared_site.url) as stage:
        yield stage


@pytest.fixture
def stage(shared_stage, page, monkeypatch):
    monkeypatch.setattr(endless_spinner, "PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(idle_frames, "WATCHES", 1)
    configure(shared_stage, CONFIG + COMMANDS.get(page.parts[-3], ""))
    return shared_stage


@pages_that("fail")
async def test_a_faulty_page_gives_one_finding_whose_flow_fails_until_it_is_fixed(stage, site, page):
    html, old, new, _ = FIX.split(page.read_text(encoding="utf-8"))
    site.pages["/"] = HEAD + html
    await run_flow(stage, ROUTE)

    [finding] = await WalkerRunner(stage, ROUTE).glance([walker_named(page.parts[-3])])

    assert (await run_flow(stage, finding.flow)).failed
    site.pages["/"] = HEAD + html.replace(old, new)
    verdict = (await run_flow(stage, finding.flow)).verdict
    assert (verdict.result, verdict.observed) == ("passed", "")


@pages_that("pass")
async def test_a_look_alike_is_examined_and_gives_no_fault(stage, site, page):
    site.pages["/"] = HEAD + page.read_text(encoding="utf-8")
    await run_flow(stage, ROUTE)

    walk = await walker_named(page.parts[-3]).walk(stage.screen())

    assert [fault.title for fault in walk.faults] == []
    assert walk.examined > 0


async def test_one_element_that_another_box_hides_on_phones_is_one_finding(shared_stage, site):
    page = """<style>
  .results { height: 0; overflow: hidden }
  @media (max-width: 600px) { .search { opacity: 0 } }
</style>
<a href="#top">Top</a>
<div class="search"><div class="results"><a id="result" href="#one">First result</a></div></div>"""
    site.pages["/"] = HEAD + page
    await run_flow(shared_stage, ROUTE)
    [finding] = await WalkerRunner(shared_stage, ROUTE).act([walker_named("hidden-focus")])
    assert finding.widths == ((390, 390), (1280, 1280))


async def test_the_preview_of_an_uploaded_file_that_is_no_picture_is_not_broken(shared_stage, site):
    stage = shared_stage
    site.pages["/"] = f"""{HEAD}<img alt="Avatar" width="40" height="40">
        <input type="file" onchange="document.images[0].src = 'data:image/png;base64,AAAA'">"""
    found = {}
    for fit in ("empty", "fitting"):
        route = Flow(steps=(Goto(url="/"), upload_of(Target(css="input"), ".png", fit)))
        await run_flow(stage, route)
        found[fit] = len(await WalkerRunner(stage, route).glance([walker_named("broken-image")]))
    assert found == {"empty": 0, "fitting": 1}
    steps = (
        Goto(url="/"),
        upload_of(Target(css="input"), ".png", "empty"),
        ExpectWalker(walker="broken-image"),
    )
    assert (await run_flow(stage, Flow(steps=steps))).verdict.result == "could-not-run"


async def test_a_broken_page_for_not_found_is_one_fault_at_any_address(shared_stage, site):
    async def finding_at(url):
        await run_flow(shared_stage, route := Flow(steps=(Goto(url=url),)))
        [finding] = await WalkerRunner(shared_stage, route).glance([walker_named("failed-request")])
        return finding

    site.pages["/"] = HEAD + "<h1>Home</h1>"
    site.pages |= dict.fromkeys(("/ann", "/timers"), lambda _: (500, HEAD + "Server error"))
    assert (await finding_at("/ann")).fingerprint != (await finding_at("/timers")).fingerprint
    site.pages[NO_PAGE] = site.pages["/ann"]
    one, other = await finding_at("/ann"), await finding_at("/timers")
    assert one.fingerprint == other.fingerprint and "does not exist" in one.title
    assert (await run_flow(shared_stage, one.flow)).failed
    site.pages["/"] = site.pages["/ann"]  # Now nothing works, which is another matter.
    assert (await finding_at("/ann")).title == "The server fails on GET /ann"
    assert (await run_flow(shared_stage, one.flow)).verdict.result == "could-not-run"
