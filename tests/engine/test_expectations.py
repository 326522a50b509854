from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from qaloop.core.flow import Flow
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import RunOptions, StepRunner
from qaloop.engine.video import webm
from tests.support.driving import texts
from tests.support.site import HEAD

SAVE = {"do": "click", "target": {"role": "button", "name": "Save"}}
FORM = """<h1>2 notes</h1><ul><li>Milk<li>Eggs<li hidden>Rice</ul><input aria-label="Title" value="Tea">
  <input type="checkbox" checked><button disabled>Send</button>"""


@pytest.fixture
def run(attached_stage, site, tmp_path):
    async def run(page, *steps, patience=0, **options):
        site.pages["/"] = HEAD + page
        flow = Flow.model_validate({"steps": steps})
        await attached_stage.clean_start(flow.condition)
        await attached_stage.open_home_for(flow)
        runner = StepRunner(attached_stage, RunOptions(folders=(tmp_path,), **options))
        verdict = await runner.run(flow.steps, patience=patience)
        return verdict.result, verdict.observed

    return run


async def test_each_expectation_passes_on_the_truth_and_fails_with_what_it_saw(run, attached_stage):
    await run(FORM, {"do": "goto", "url": "/?page=2"})
    items, heading, gone = {"css": "li"}, {"role": "heading"}, {"text": "Gone"}
    for kind, target, holds, fails, observed in [
        ("text", heading, {"equals": "2 notes"}, {"equals": "2"}, 'it is "2 notes"'),
        ("text", heading, {"matches": r"^\d+ notes$"}, {"contains": "3"}, 'it is "2 notes"'),
        ("value", {"name": "Title"}, {"equals": "Tea"}, {"equals": ""}, 'it is "Tea"'),
        ("count", items, {"equals": 2}, {"at_least": 3}, "there are 2"),
        ("count", gone, {"at_most": 0}, {"equals": 1}, "there are 0"),
        ("state", {"role": "checkbox"}, {"state": "checked"}, {"state": "disabled"}, "it is not disabled"),
        (
            "state",
            {"name": "Send"},
            {"state": "disabled"},
            {"state": "disabled", "equals": False},
            "it is disabled",
        ),
        ("visible", None, {"target": heading}, {"target": {"text": "Rice"}}, "it is hidden"),
        ("hidden", None, {"target": gone}, {"target": heading}, "it is visible"),
        (
            "text",
            None,
            {"target": heading, "contains": ""},
            {"target": gone, "contains": ""},
            "it is not there",
        ),
        ("url", None, {"equals": "/?page=2"}, {"contains": "3"}, 'it is "/?page=2"'),
    ]:
        shared = {"expect": kind} | ({"target": target} if target else {})
        steps = Flow.model_validate({"steps": [shared | holds, shared | fails]}).steps
        verdict = await StepRunner(attached_stage).run(steps, patience=0)
        assert (verdict.result, verdict.step, verdict.observed) == ("failed", 2, observed)


async def test_an_expectation_waits_for_what_comes_late(run):
    page = "<script>setTimeout(() => document.write('Ready'), 900)</script>"
    assert await run(page, {"expect": "visible", "target": {"text": "Ready"}}, patience=10) == ("passed", "")


async def test_an_ambiguous_expectation_proves_nothing(run):
    result, observed = await run(FORM, {"expect": "text", "target": {"css": "li"}, "equals": "Milk"})
    assert (result, observed) == (
        "could-not-run",
        'li matches 2 elements: "Milk", "Eggs". Add within or nth.',
    )


async def test_a_download_answers_only_for_the_action_that_made_it(run):
    page = '<a download="notes.csv" href="data:text/csv,Milk">Export</a><button>Save</button>'
    export = {"do": "click", "target": {"role": "link"}}
    wanted = {"expect": "download", "name": "*.csv", "contains": "Milk"}
    assert await run(page, export, wanted, SAVE, wanted) == ("failed", "nothing was downloaded")
    assert await run(page, export, wanted | {"contains": "Eggs"}) == ("failed", 'it holds "Milk"')


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "note.hidden = true; setTimeout(() => note.hidden = false, 200)",
            ("failed", "it happened for a moment"),
        ),
        ("note.hidden = true; note.offsetTop; note.hidden = false", ("passed", "")),
    ],
    ids=["a 200 ms blank", "a change that is never drawn"],
)
async def test_never_sees_what_reaches_the_screen_during_an_action(run, script, expected):
    never = {"expect": "never", "that": {"expect": "hidden", "target": {"text": "Milk"}}, "during": SAVE}
    assert await run(f'<p id="note">Milk</p><button onclick="{script}">Save</button>', never) == expected


@pytest.mark.parametrize("of", ["image", "text"])
async def test_captures_are_the_same_until_the_target_changes(run, of):
    page = """<p id="note">Milk</p><button onclick="note.textContent = 'Eggs'">Save</button>"""
    first, again, after = (
        {"do": "capture", "name": name, "of": of, "target": {"css": "p"}} for name in "abc"
    )
    held = [{"expect": "same", "captures": ["a", "b"]}, {"expect": "different", "captures": ["a", "c"]}]
    result, observed = await run(
        page, first, again, SAVE, after, *held, {"expect": "same", "captures": ["a", "c"]}
    )
    assert result == "failed"
    assert observed == '"Milk" became "Eggs"' if of == "text" else "pixels differ" in observed


async def test_a_reference_image_is_made_on_request_and_then_holds_the_page(run, tmp_path):
    def page(clock, dot):
        return f'<p><span>{clock}</span></p><div style="width: 10px; height: 10px; background: {dot}"></div>'

    image = {"expect": "image", "reference": "shots/home.png", "masks": [{"css": "span"}]}
    result, observed = await run(page("9:00", "red"), image)
    assert result == "could-not-run" and "--update" in observed
    assert await run(page("9:00", "red"), image, updates_references=True) == ("passed", "")
    assert Image.open(tmp_path / "shots/home.png").size == (1280, 800)
    assert await run(page("11:59:59", "red"), image) == ("passed", "")
    assert await run(page("9:00", "blue"), image) == ("failed", "100 of 1,024,000 pixels differ (0.01%)")
    assert await run(page("9:00", "blue"), image | {"tolerance": 0.001}) == ("passed", "")


async def test_a_trace_has_each_steps_picture_tree_requests_and_events(attached_stage, site):
    script = "document.body.style.background = 'blue'; console.error('Oh'); fetch('/saved')"
    site.pages |= {"/": f'{HEAD}<button onclick="{script}">Save</button>', "/saved": "Yes"}
    flow = Flow(steps=[{"do": "goto", "url": "/"}, SAVE])

    trace = await run_flow(attached_stage, flow, RunOptions(films=True, reads_trees=True))

    corners = [Image.open(BytesIO(step.png)).convert("RGB").getpixel((900, 700)) for step in trace.steps]
    assert corners == [(255, 255, 255), (0, 0, 255)]
    assert [[signal.text for signal in step.signals] for step in trace.steps] == [[], ["Oh"]]
    assert [(each.url, each.status) for each in trace.steps[1].requests] == [("/saved", 200)]
    assert "Save" in [node.name for node in trace.steps[1].tree.walk()]
    assert b"V_VP8" in trace.video


async def test_chromium_plays_and_seeks_the_video(run, attached_stage):
    def picture(colour, size):
        packed = BytesIO()
        Image.new("RGB", size, colour).save(packed, "PNG")
        return packed.getvalue()

    film = webm(
        [(5, picture("red", (321, 200))), (6, picture("blue", (100, 100))), (7, picture("red", (9, 9)))]
    )
    page = f"""<video src="data:video/webm;base64,{b64encode(film).decode()}"></video><script>
      const video = document.querySelector("video"), canvas = new OffscreenCanvas(321, 200).getContext("2d");
      video.onloadeddata = () => video.currentTime = 1.5;
      video.onseeked = () => {{
        canvas.drawImage(video, 0, 0);
        const isBlue = canvas.getImageData(160, 100, 1, 1).data[2] > 200;
        const told = `${{video.videoWidth}} px, ${{Math.round(video.duration)}} s, ${{isBlue}}`;
        document.body.innerHTML = `<output>${{told}}</output>`;
      }}</script>"""
    await run(page, {"expect": "visible", "target": {"css": "output"}}, patience=10)
    assert await texts(attached_stage.driver) == ["321 px, 2 s, true"]


async def test_a_failure_after_a_blocked_write_proves_nothing(run, attached_stage):
    await run("<script>location.search && fetch('/notes', { method: 'POST' })</script>", {"do": "reload"})
    attached_stage.driver.writes_allowed = False
    steps = [{"do": "goto", "url": "/?all"}, {"expect": "visible", "target": {"text": "Milk"}}]
    verdict = await StepRunner(attached_stage).run(Flow.model_validate({"steps": steps}).steps, patience=0)
    assert verdict.result == "could-not-run" and "POST /notes was blocked" in verdict.observed


async def test_a_command_for_an_attached_app_runs_in_the_project(run, attached_stage):
    (attached_stage.project.root / "notes.txt").write_text("Milk")
    read = {"expect": "command", "run": "cat notes.txt", "contains": "Milk"}
    assert await run("", read, read | {"contains": "Eggs"}) == (
        "failed",
        'it exited with 0 and printed "Milk"',
    )
    assert (await run("", read | {"run": "no-such-program"}))[0] == "could-not-run"
