"""What the config adds to the walk of a screen, and takes from it."""

import json

import pytest

from qaloop.core.errors import ActionError, AppError, UsageError
from qaloop.core.events import NotChecked
from qaloop.core.flow import Flow
from qaloop.core.plugins import plugin_names
from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from qaloop.engine.run import run_flow
from qaloop.engine.walker_runner import WalkerRunner, walk_screen
from qaloop.walkers.protocol import Walker
from qaloop.walkers.registry import walker_named
from tests.support.attached import attached_stage, configure
from tests.support.projects import write_files
from tests.support.site import HEAD

pytestmark = pytest.mark.xdist_group("walker-runner")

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
def walk(stage, site):
    """Walks with the named built-in walkers alone."""
    written = []

    async def walk(html, walkers, config="", route=(OPEN,), files=None):
        off = [name for name in plugin_names("walker") if name not in walkers]
        configure(stage, config + "".join(f'\n[[walkers.silence]]\nwalker = "{name}"' for name in off))
        write_files(stage.project.given, files or {})
        written.extend(files or ())
        site.pages["/"] = HEAD + html
        await run_flow(stage, Flow(steps=route))
        return await walk_screen(stage, Flow(steps=route), acting=True)

    yield walk
    for name in written:
        (stage.project.given / name).unlink()


async def test_a_silenced_target_hides_its_own_faults_and_no_others(walk):
    html = '<div class="ad"><p>Total: $NaN</p></div><h1>Hello, undefined</h1>'
    config = '[[walkers.silence]]\nwalker = "leaked-value"\ntarget = { css = ".ad" }'
    assert ["undefined" in each.title for each in await walk(html, ["leaked-value"], config)] == [True]


async def test_a_silence_that_names_no_walker_is_refused(walk):
    with pytest.raises(UsageError, match=r'names "contrats". The walkers are: .*contrast'):
        await walk("<p>Hello", [], '[[walkers.silence]]\nwalker = "contrats"')


async def test_one_script_in_the_project_is_a_walker_that_flows_can_name(walk, stage, site):
    [finding] = await walk('<button id="a">BUY</button>', [], files={"qa/walkers/shouting.js": SHOUTING})

    assert (finding.walker, finding.title.startswith("A button shouts")) == ("shouting", True)
    assert (await run_flow(stage, finding.flow)).failed


@pytest.mark.parametrize(
    ("name", "source", "complaint"),
    [
        ("a.js", "() => nothing", "a.js failed: ReferenceError"),
        ("a.js", "() => ({examined: 1, faults: [{element: document.body}]})", "a.js gave a wrong answer"),
        ("b.py", "walker = 3", "must set `walker`"),
    ],
)
async def test_a_broken_walker_of_the_project_is_named(walk, name, source, complaint):
    with pytest.raises(UsageError, match=complaint):
        await walk("<p>Hello", [], files={f"qa/walkers/{name}": source})


async def test_the_apps_own_dark_theme_is_walked_and_its_switch_is_in_the_flow(walk, stage):
    html = """<style>.dark { background: #111; color: #333 }</style><p>Orders</p>
        <button onclick="document.body.className = 'dark'">Lights</button>"""
    files = {"qa/dark.json": json.dumps({"steps": [click("Lights").model_dump(exclude_none=True)]})}

    [finding] = await walk(html, ["contrast"], '[walkers]\ndark = "qa/dark.json"', files=files)

    assert (finding.themes, finding.flow.steps[:-1]) == (("dark",), (OPEN, click("Lights")))
    assert (await run_flow(stage, finding.flow)).failed


async def test_a_locale_is_walked_behind_a_button_whose_name_it_changes(walk, stage):
    html = """<button id="more" onclick="out.innerText = de ? 'Preis: NaN' : 'Price: 3'"></button>
        <p id="out"></p><script>const de = navigator.language === "de";
        more.innerText = de ? "Mehr" : "More"</script>"""

    [finding] = await walk(
        html, ["leaked-value"], '[walkers.languages]\nlocales = ["de"]', (OPEN, click("More"))
    )

    assert (finding.flow.locale, (await run_flow(stage, finding.flow)).verdict.result) == ("de", "failed")


async def test_blocked_storage_finds_the_page_that_needs_it_and_not_one_that_copes(walk, stage):
    config, walkers = '[walkers]\nhardships = ["blocked-storage"]', ["script-error", "hardship"]
    assert await walk("<p>Hello<script>try { localStorage.a } catch {}</script>", walkers, config) == []

    [finding] = await walk("<p>Hello<script>localStorage.a</script>", walkers, config)

    assert finding.title.endswith("(with storage blocked)")
    assert '"hardship": "blocked-storage"' in finding.flow.to_json()
    assert (await run_flow(stage, finding.flow)).failed


@pytest.mark.parametrize(("side", "faults"), [("8192", 1), ("gl.getParameter(gl.MAX_TEXTURE_SIZE)", 0)])
async def test_a_weak_gpu_finds_the_page_that_does_not_ask_how_large_a_texture_may_be(walk, side, faults):
    html = f"""<p>Photo<script>const gl = document.createElement("canvas").getContext("webgl");
        gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
        gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, {side}, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, null)</script>"""
    assert len(await walk(html, ["hardship"], '[walkers]\nhardships = ["weak-gpu"]')) == faults


@pytest.mark.parametrize(("budget", "faults"), [(100, 1), (600_000, 0)])
async def test_an_action_that_holds_up_the_page_beyond_its_budget_is_a_freeze(walk, budget, faults):
    html = '<button onclick="for (const end = Date.now() + 300; Date.now() < end; );">Sort</button>'
    config = f"[walkers.budgets]\nfreeze_ms = {budget}"
    assert len(await walk(html, ["freeze"], config, (OPEN, click("Sort")))) == faults


@pytest.mark.parametrize("error", [ActionError("The menu is covered."), AppError("The app has exited.")])
async def test_a_walker_that_cannot_act_counts_as_not_checked_and_the_rest_is_kept(
    walk, stage, monkeypatch, error
):
    async def stuck(_):
        raise error

    events = []
    await walk("<h1>Total: $NaN</h1>", ["leaked-value"])
    monkeypatch.setattr(stage, "emit", events.append)
    walkers = [walker_named("leaked-value"), Walker("stuck", stuck, acts=True)]

    findings = await WalkerRunner(stage, Flow(steps=(OPEN,))).act(walkers)

    assert [each.walker for each in findings] == ["leaked-value"]
    [told] = [each for each in events if isinstance(each, NotChecked)]
    assert told.walker == "stuck" and str(error) in told.reason
