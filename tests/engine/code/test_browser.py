"""Coverage of the scripts that run in the browser."""

from pathlib import Path

import pytest

from qaloop.core.code import file_of, line_of
from qaloop.core.conditions import DESKTOP
from qaloop.core.flow import Flow
from qaloop.core.steps import Click, ExpectWalker, Goto
from qaloop.core.targets import Target
from qaloop.drivers.web import script_coverage
from qaloop.engine.code import meter
from qaloop.engine.run import run_flow
from tests.support.projects import STATIC, make_project
from tests.support.staging import begin, staged

PAGE = """<!doctype html><meta charset="utf-8"><title>Counter</title>
<button id="add">Add</button><button id="leave">Leave</button><button id="wait">Wait</button>
<script src="vendor/library.js"></script><script src="app.js"></script>
<script>
  window.greeting = "hello from the page itself";
</script>
"""
APP = """let count = "🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂" && 0;
add.onclick = () => {
  if (++count < 2) {
    library("few");
  } else {
    library("many");
  }
};
leave.onclick = () => {
  location = "other.html";
};
wait.onclick = async () => {
  await new Promise((resolve) => add.addEventListener("click", resolve));
  window.later = () => {
    library("never");
  };
};
"""
BASKET = """import { shout } from "library";

let count: number = 0;

export function add(): void {
  if (++count < 2) {
    shout("few");
  } else {
    console.log("many");
  }
}
"""
VITE = Path(__file__).parents[2] / "node/node_modules/vite/bin/vite.js"
FILES = {
    "index.html": PAGE,
    "app.js": APP + "// Only a script of some length is cached.\n" * 50,
    "other.html": "<title>Other</title><p>Other",
    "vendor/library.js": "function library(text) { document.title = text; }",
}


async def lines_after(stage, button):
    await stage.perform(Click(target=Target(role="button", name=button)))
    return {line_of(piece) for piece in await stage.code.take() if file_of(piece) == "app.js"}


async def test_a_take_holds_the_own_code_that_ran_since_the_last(tmp_path, monkeypatch):
    make_project(tmp_path, FILES)
    async with staged(tmp_path) as stage:
        await begin(stage)
        assert await stage.code.take() == frozenset()
        await stage.measure_code()
        await begin(stage)
        loaded = await stage.code.take()
        assert {file_of(piece) for piece in loaded} == {"app.js", "index.html"}
        assert "index.html:5.0" in loaded
        assert await lines_after(stage, "Add") == {3, 4}
        assert await lines_after(stage, "Add") == {3, 6}
        assert await stage.code.take() == frozenset()
        assert await lines_after(stage, "Wait") == {13}
        assert await lines_after(stage, "Add") == {3, 6, 14}
        assert await lines_after(stage, "Leave") == {10}
        for _ in range(4):  # By then the browser has cached the compiled script.
            await stage.perform(Goto(url="/"))
            assert await stage.code.take() == loaded
        await begin(stage)
        assert await stage.code.take() == loaded
        assert await lines_after(stage, "Add") == {3, 4}
        monkeypatch.setattr(script_coverage, "TAKES_BETWEEN_RELEASES", 1)
        await begin(stage)
        assert await stage.code.take() == loaded
        assert await lines_after(stage, "Add") == {3, 4}
        await stage.driver.close()
        await begin(stage)
        assert await stage.code.take() == loaded


async def test_branches_are_still_told_apart_after_a_new_script_a_popup_and_a_debugger_statement(tmp_path):
    more = """<button onclick="debugger; import('./lazy.js')">Load</button>
    <button onclick="window.open('popup.html')">Open</button>"""
    popup = '<button id="shut">Shut</button><script>shut.onclick = () => { window.close(); }</script>'
    files = {
        **FILES,
        "index.html": PAGE + more,
        "lazy.js": "debugger;\nlibrary('lazy');",
        "popup.html": popup,
    }
    make_project(tmp_path, files)
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await begin(stage)
        await stage.code.take()
        assert await lines_after(stage, "Add") == {3, 4}
        for button in ("Load", "Open", "Shut"):
            await lines_after(stage, button)
        assert "lazy.js:2.0" in stage.code.reached
        assert await lines_after(stage, "Add") == {3, 6}


@pytest.mark.parametrize("has_map", [True, False])
async def test_a_bundle_is_traced_to_its_sources_by_its_map_or_else_counted_whole(tmp_path, has_map):
    files = {
        ".gitignore": "dist\n",
        "index.html": '<button>Add</button><script type="module" src="/src/main.ts"></script>',
        "src/main.ts": 'import { add } from "./basket";\ndocument.querySelector("button")!.onclick = add;\n',
        "src/basket.ts": BASKET,
        "src/unused.ts": "export function unused(count: number): number {\n  return count;\n}\n",
        "src/types.ts": "export interface Item { name: string }\n",
        "node_modules/library/index.js": "export function shout(text) {\n  document.title = text;\n}\n",
    }
    build = f'build = "node {VITE} build {"--sourcemap" * has_map}"\n'
    make_project(tmp_path, files, STATIC.replace("--bind", "-d dist --bind") + build)
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await begin(stage)
        await stage.code.take()
        await stage.perform(Click(target=Target(role="button", name="Add")))
        ran = {(file_of(piece), line_of(piece)) for piece in await stage.code.take()}
        unloaded = [outline.file for outline in stage.code.unloaded(())]
        if has_map:
            assert ("src/basket.ts", 7) in ran and {file for file, _ in ran} == {"src/basket.ts"}
            assert ("src/basket.ts", 9) not in ran
            names = {function.name for function in stage.code.outlines["src/basket.ts"].functions}
            assert (names, unloaded, stage.code.gaps()) == ({"add"}, ["src/unused.ts"], [])
        else:
            assert ran and all(file.startswith("dist/assets/") for file, _ in ran)
            assert not unloaded and "no source map" in stage.code.gaps()[0]


async def test_under_a_dev_server_the_sources_count_and_its_own_client_does_not(tmp_path):
    files = {
        "index.html": '<title>Shop</title><script type="module" src="/src/main.ts"></script>',
        "src/main.ts": "interface Shop {\n  name: string;\n}\ndocument.title += '!' as string;\n",
    }
    make_project(
        tmp_path,
        files,
        STATIC.replace("python3 -m http.server", f"node {VITE} --port").replace("--bind", "--host"),
    )
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await begin(stage)
        assert await stage.code.take() == {"src/main.ts:4.0"}


async def test_an_inline_script_that_the_server_fills_in_is_not_new_code_on_each_page(site, tmp_path):
    for number in (1, 2222):
        site.pages[f"/{number}"] = (
            f"<title>Item</title><script>const id = {number}; window.shown = id;</script>"
        )
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n')
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        await stage.clean_start(DESKTOP)
        takes = []
        for url in ("/1", "/2222"):
            await stage.perform(Goto(url=url))
            takes.append(await stage.code.take())
        assert len(takes[0]) == 2 and takes[0] == takes[1]


async def test_a_trace_holds_the_code_of_each_step_unless_its_flow_weighs_the_page(tmp_path):
    make_project(tmp_path, FILES, STATIC + "[walkers.budgets]\n")
    steps = (Goto(url="/"), Click(target=Target(role="button", name="Add")))
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        weighed = await run_flow(stage, Flow(steps=(*steps, ExpectWalker(walker="memory"))))
        assert weighed.passed and not any(step.code for step in weighed.steps)
        trace = await run_flow(stage, Flow(steps=steps))
        assert trace.steps[1].code == {"app.js:3.0", "app.js:4.0"}
        assert trace.steps[1].code < await stage.code.take()


async def test_a_script_that_is_asked_for_under_ever_new_queries_is_read_once(tmp_path, monkeypatch):
    loader = "<script>document.write(`<script src='app.js?at=${Math.random()}'><\\/script>`)</script>"
    make_project(tmp_path, FILES | {"index.html": PAGE.replace('<script src="app.js"></script>', loader)})
    read, own_script = [], meter.own_script
    monkeypatch.setattr(meter, "own_script", lambda *given: read.append(given[0]) or own_script(*given))
    async with staged(tmp_path) as stage:
        await stage.measure_code()
        for _ in range(3):
            await begin(stage)
            assert "app.js" in map(file_of, await stage.code.take())
    assert sum("app.js" in script.url for script in read) == 1
