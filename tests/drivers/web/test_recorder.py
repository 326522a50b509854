"""What the recorder writes for the browser's own input events, and that it replays."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.steps import Goto
from qaloop.core.targets import Target
from qaloop.onboarding.recorded_steps import RecordedSteps
from tests.support.pages import driver_at
from tests.support.site import HEAD

PASSWORD = "made-up-pass-8"
LOG = """<output id="log"></output><button>Done</button>
  <script>const note = (what) => (log.textContent += `${what}; `)</script>"""
GESTURES = """<ul><li draggable="true"><b>Pear</b></li></ul>
  <h2 ondragover="event.preventDefault()" ondrop="note('dropped')">Basket</h2>
  <button style="position: relative" onpointerdown="this.setPointerCapture(event.pointerId); from = event.x"
    onpointermove="if (event.buttons) style.left = `${event.x - from}px`"
    onpointerup="note(`slid ${Math.round(event.x - from)}`)">Handle</button>
  <p><input type="file" aria-label="Photo" onchange="files[0].text().then(note)">
  <button onclick="attach()">Attach</button>
  <button onclick="note(prompt('Name?', 'Old')); alert('Renamed')">Rename</button>
  <button onclick="note(confirm('Sure?'))">Delete</button>
  <script>const attach = () => {
    const field = (window.held = Object.assign(document.createElement("input"), { type: "file" }))
    field.onchange = () => note(field.files[0].name)
    field.click()
  }</script>"""
FIELD = '<input type="password" aria-label="Secret" oninput="log.textContent = value.length" autofocus>'


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setenv("QALOOP_PASSWORD", "")  # So what a recording puts there is taken away again.


@asynccontextmanager
async def recording(site, html):
    """Playwright's mouse and keyboard stand in for the person. The browser trusts their events."""
    site.pages["/"] = HEAD + LOG + html
    recorded, deeds, is_ready = RecordedSteps(), asyncio.Queue(), asyncio.Event()
    async with driver_at(site.url) as driver:
        task = asyncio.create_task(driver.record(deeds.put_nowait, is_ready.set))
        await is_ready.wait()
        page, told = driver._page, []

        async def until(is_it):
            while not (told and is_it(told[-1])):
                told.append(await deeds.get())
                recorded.add(told[-1])

        async def finish():
            """Replays the steps, and gives them in words."""
            await page.get_by_text("Done").click()
            await until(lambda deed: "Done" in str(deed.step))
            task.cancel()
            await asyncio.wait([task])
            steps = recorded.finish()[0][:-1]
            await driver.open(DESKTOP)
            for step in (Goto(url="/"), *steps):
                await driver.perform(step)
            return [str(step) for step in steps]

        yield SimpleNamespace(driver=driver, page=page, told=told, until=until, finish=finish)


async def answer(dialog):
    await (dialog.dismiss() if dialog.type == "confirm" else dialog.accept("Plum"))


async def logged(driver, text):
    while not await driver.find(Target(css="output", text=text)):
        await asyncio.sleep(0.02)


async def test_drags_uploads_and_dialogs_are_written_and_replay(site, tmp_path):
    (file := tmp_path / "fig.txt").write_text("ripe")
    async with recording(site, GESTURES) as person:
        page = person.page
        await page.get_by_text("Pear").drag_to(page.get_by_text("Basket"), steps=5)
        box = await page.get_by_text("Handle").bounding_box()
        x, y = round(box["x"]) + 10, round(box["y"]) + 10
        await page.mouse.move(x, y)
        await page.mouse.down()
        await page.mouse.move(x + 90, y, steps=5)
        await page.mouse.up()
        for name in ("Photo", "Attach"):
            async with page.expect_file_chooser(timeout=0) as opened:
                await page.get_by_role("button", name=name).click()
            await (await opened.value).set_files(file)
            await person.until(
                lambda deed, name=name: name in str(deed.step) and getattr(deed.step, "content", 0)
            )
        page.on("dialog", answer)
        for name in ("Rename", "Delete"):
            await page.get_by_text(name).click()
        await logged(person.driver, "false")
        page.remove_listener("dialog", answer)

        assert await person.finish() == [
            'Drag listitem "Pear" to heading "Basket"',
            'Drag button "Handle" by 90, 0 px',
            'Upload fig.txt through button "Photo"',
            'Upload fig.txt through button "Attach"',
            'Click button "Rename", and answer "Plum"',
            'Click button "Delete", and dismiss the dialog',
        ]
        for text in ("dropped; slid 90; ", "ripe", "fig.txt", "Plum; false"):
            await logged(person.driver, text)


async def test_a_password_in_a_closed_shadow_root_is_typed_from_a_variable(site):
    script = f'host.attachShadow({{ mode: "closed" }}).innerHTML = `{FIELD}`'
    host = f'<div id="host"></div><script>{script}</script>'
    async with recording(site, host) as person:
        await person.page.locator("#host").click(position={"x": 10, "y": 10})
        await person.page.keyboard.type(PASSWORD)

        assert await person.finish() == ['Type the secret in $QALOOP_PASSWORD into textbox "Secret"']
        await logged(person.driver, str(len(PASSWORD)))


@pytest.mark.parametrize("tag", ["div", "secret-field"])
async def test_no_key_is_written_that_goes_into_a_shadow_root_which_cannot_be_seen(site, tag):
    host = f'<{tag} id="host"><template shadowrootmode="closed">{FIELD}</template></{tag}>'
    async with recording(site, host) as person:
        await person.page.locator("#host").click(position={"x": 10, "y": 10})
        await person.page.keyboard.type(PASSWORD)
        await logged(person.driver, str(len(PASSWORD)))

        assert all(step.startswith("Click") for step in await person.finish())
        assert sum(deed.is_lost for deed in person.told) == 1
