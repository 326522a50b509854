"""What the config adds to a look, and takes from it."""

import json

import pytest

from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow
from qaloop.core.plugins import plugin_names
from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from qaloop.proof.looking import look, look_if_new
from qaloop.tracker.tracker import Tracker
from tests.support.attached import attached_stage, configure
from tests.support.projects import write_files
from tests.support.site import HEAD

pytestmark = pytest.mark.xdist_group("looking")

OPEN = Goto(url="/")
SHOUTING = """() => {
  const buttons = [...document.querySelectorAll("button")];
  const loud = buttons.filter((button) => button.innerText === button.innerText.toUpperCase());
  return { examined: buttons.length, faults: loud.map((element) => ({ element, title: "A button shouts" })) };
}"""


def click(name):
    return Click(target=Target(role="button", name=name))


@pytest.fixture(scope="module")
async def stage(shared_site, tmp_path_factory):
    async with attached_stage(tmp_path_factory.mktemp("project"), shared_site.url) as stage:
        yield stage


@pytest.fixture
def look_at(stage, site):
    """Looks with the named built-in walkers alone."""
    written = []

    async def look_at(html, walkers, config="", route=(OPEN,), files=None):
        off = [name for name in plugin_names("walker") if name not in walkers]
        configure(stage, config + "".join(f'\n[[walkers.silence]]\nwalker = "{name}"' for name in off))
        write_files(stage.project.given, files or {})
        written.extend(files or ())
        site.pages["/"] = HEAD + html
        await stage.replay(Flow(steps=route))
        return await look(stage, route, acting=True)

    yield look_at
    for name in written:
        (stage.project.given / name).unlink()


async def test_a_silenced_target_hides_its_own_faults_and_no_others(look_at):
    html = '<div class="ad"><p>Total: $NaN</p></div><h1>Hello, undefined</h1>'
    config = '[[walkers.silence]]\nwalker = "leaked-value"\ntarget = { css = ".ad" }'
    assert ["undefined" in each.title for each in await look_at(html, ["leaked-value"], config)] == [True]


async def test_a_silence_that_names_no_walker_is_refused(look_at):
    with pytest.raises(UsageError, match=r'names "contrats". The walkers are: .*contrast'):
        await look_at("<p>Hello", [], '[[walkers.silence]]\nwalker = "contrats"')


async def test_one_script_in_the_project_is_a_walker_that_flows_can_name(look_at, stage, site):
    [finding] = await look_at('<button id="a">BUY</button>', [], files={"qa/walkers/shouting.js": SHOUTING})

    assert (finding.walker, finding.title.startswith("A button shouts")) == ("shouting", True)
    assert (await stage.replay(finding.flow)).result == "failed"


@pytest.mark.parametrize(
    ("name", "source", "complaint"),
    [
        ("a.js", "() => nothing", "a.js failed: ReferenceError"),
        ("a.js", "() => ({examined: 1, faults: [{element: document.body}]})", "a.js answered amiss"),
        ("b.py", "walker = 3", "must set `walker`"),
    ],
)
async def test_a_broken_walker_of_the_project_is_named(look_at, name, source, complaint):
    with pytest.raises(UsageError, match=complaint):
        await look_at("<p>Hello", [], files={f"qa/walkers/{name}": source})


async def test_the_apps_own_dark_theme_is_walked_and_its_switch_is_in_the_flow(look_at, stage):
    html = """<style>.dark { background: #111; color: #333 }</style><p>Orders</p>
        <button onclick="document.body.className = 'dark'">Lights</button>"""
    files = {"qa/dark.json": json.dumps({"steps": [click("Lights").model_dump(exclude_none=True)]})}

    [finding] = await look_at(html, ["contrast"], '[walkers]\ndark = "qa/dark.json"', files=files)

    assert (finding.themes, finding.flow.steps[:-1]) == (("dark",), (OPEN, click("Lights")))
    assert (await stage.replay(finding.flow)).result == "failed"


async def test_a_locale_is_walked_behind_a_button_whose_name_it_changes(look_at, stage):
    html = """<button id="more" onclick="out.innerText = de ? 'Preis: NaN' : 'Price: 3'"></button>
        <p id="out"></p><script>const de = navigator.language === "de";
        more.innerText = de ? "Mehr" : "More"</script>"""

    [finding] = await look_at(
        html, ["leaked-value"], '[walkers.languages]\nlocales = ["de"]', (OPEN, click("More"))
    )

    assert (finding.flow.locale, (await stage.replay(finding.flow)).result) == ("de", "failed")


async def test_blocked_storage_finds_the_page_that_needs_it_and_not_one_that_copes(look_at, stage):
    config, walkers = '[walkers]\nhardships = ["blocked-storage"]', ["script-error", "hardship"]
    assert await look_at("<p>Hello<script>try { localStorage.a } catch {}</script>", walkers, config) == []

    [finding] = await look_at("<p>Hello<script>localStorage.a</script>", walkers, config)

    assert finding.title.endswith("(with storage blocked)")
    assert '"hardship": "blocked-storage"' in finding.flow.to_json()
    assert (await stage.replay(finding.flow)).result == "failed"


@pytest.mark.parametrize(("side", "faults"), [("8192", 1), ("gl.getParameter(gl.MAX_TEXTURE_SIZE)", 0)])
async def test_a_weak_gpu_finds_the_page_that_does_not_ask_how_large_a_texture_may_be(look_at, side, faults):
    html = f"""<p>Photo<script>const gl = document.createElement("canvas").getContext("webgl");
        gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
        gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, {side}, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, null)</script>"""
    assert len(await look_at(html, ["hardship"], '[walkers]\nhardships = ["weak-gpu"]')) == faults


@pytest.mark.parametrize(("budget", "faults"), [(100, 1), (600_000, 0)])
async def test_an_action_that_holds_up_the_page_beyond_its_budget_is_a_freeze(look_at, budget, faults):
    html = '<button onclick="for (const end = Date.now() + 300; Date.now() < end; );">Sort</button>'
    config = f"[walkers.budgets]\nfreeze_ms = {budget}"
    assert len(await look_at(html, ["freeze"], config, (OPEN, click("Sort")))) == faults


async def test_a_screen_is_new_once_a_night(look_at, stage):
    await look_at("<h1>Total: $NaN</h1>", ["leaked-value"])
    tracker = Tracker(stage.project)

    found = [await look_if_new(stage, tracker, night, [OPEN]) for night in (1, 1, 2)]

    assert [each and len(each) for each in found] == [1, None, 1]
