import asyncio
from io import BytesIO

import pytest
from PIL import Image

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.drivers.web import timeouts, windows
from tests.support.driving import button, click, slow, texts, told
from tests.support.projects import write_files

OUT = "<output></output><script>const out = document.querySelector('output')</script>"


async def test_dialogs_are_accepted_unless_the_step_says_otherwise(show):
    driver = await show(f"""{OUT}<script>alert("On load")</script>
      <button onclick="setTimeout(() => out.value += confirm('Sure?'), 100)">Delete</button>
      <button onclick="out.value += prompt('Name?', 'Ann')">Rename</button>""")
    await click(driver, "Delete")
    await click(driver, "Delete", dialog="dismiss")
    await click(driver, "Rename")
    await click(driver, "Rename", answer="Bo")
    assert await texts(driver) == ["truefalseAnnBo"]
    assert told(driver, "dialog")[:3] == ["alert: On load", "confirm: Sure?", "confirm: Sure? (dismissed)"]


async def test_beforeunload_can_keep_the_page_or_let_it_go(show, site):
    site.pages["/next"] = "Next"
    driver = await show(
        "<button>Edit</button><script>onbeforeunload = (event) => event.preventDefault()</script>"
    )
    await click(driver, "Edit")
    await driver.perform(steps.Goto(url="/next", dialog="dismiss"))
    await driver.perform(steps.Reload(dialog="dismiss"))
    assert await driver.location() == "/"
    await driver.perform(steps.Goto(url="/next"))
    assert (await driver.location(), told(driver, "dialog")[-1]) == ("/next", "beforeunload")


async def test_a_popup_is_current_until_it_closes(show, site):
    site.pages["/consent"] = slow(
        0.3, """<button onclick="opener.postMessage('allowed'); window.close()">Allow</button>"""
    )
    site.pages["/brief"] = "<script>setTimeout(() => (opener.postMessage('brief'), close()), 200)</script>"
    driver = await show(f"""{OUT}<script>onmessage = (event) => out.value = event.data</script>
      <button onclick="window.open('/consent')">Sign in</button>
      <button onclick="window.open('/brief')">Check</button>
      <a href="/consent" target="_blank">Help</a>""")
    await click(driver, "Sign in")
    assert await driver.location() == "/consent"
    await click(driver, "Allow")
    assert await texts(driver) == ["allowed"]
    await click(driver, "Check")
    assert await texts(driver) == ["brief"]
    await driver.perform(steps.Click(target=Target(role="link")))
    assert await driver.location() == "/consent"
    await driver.perform(steps.CloseWindow())
    assert await driver.location() == "/"


STORES = f"""{OUT}<script type="module">
  const kept = [document.cookie, localStorage.a, sessionStorage.a, name, (await indexedDB.databases()).length,
    (await caches.keys()).length, (await navigator.serviceWorker.getRegistrations()).length];
  out.value = kept.filter(Boolean).length + " " + await (await fetch("/cached")).text();
  document.cookie = localStorage.a = sessionStorage.a = window.name = "a";
  indexedDB.open("a"); await caches.open("a"); await navigator.serviceWorker.register("/worker.js");
  document.body.append(document.createElement("hr"));
</script>"""


async def test_a_login_in_any_store_lasts_through_pages_but_not_a_clean_start(show, site):
    builds = iter(["old", "new"])
    site.pages["/cached"] = lambda request: (200, next(builds), {"Cache-Control": "max-age=999"})
    site.pages["/worker.js"] = "// Nothing"
    driver = await show(STORES)
    for expected, then in [("0 old", steps.Goto(url="/")), ("7 old", None), ("0 new", None)]:
        await driver.perform(steps.Hover(target=Target(css="hr")))
        assert await texts(driver) == [expected]
        if not then:
            await driver.open(DESKTOP)
        await driver.perform(steps.Goto(url="/"))


CLINGS = f"""<style>button:hover {{ color: red }}</style><button>Stay</button>{OUT}
<script src="/build.js"></script><script>
  const seen = [build, sessionStorage.length, localStorage.length, name, history.length, innerWidth,
    matchMedia("(prefers-color-scheme: dark)").matches, navigator.userActivation.hasBeenActive,
    document.referrer];
  out.value = JSON.stringify(seen);
  onbeforeunload = (event) => event.preventDefault();
  onpagehide = () => sessionStorage.a = localStorage.a = window.name = "a";
</script>"""


async def test_a_clean_start_in_the_same_window_is_like_one_in_a_new_window(show, site):
    build = "old"
    site.pages["/build.js"] = lambda _: (200, f"const build = '{build}'", {"Cache-Control": "max-age=999"})
    await (await show("<h1>Blank</h1>")).open(Condition(locale="de-DE"))  # Needs a new window.
    driver = await show(CLINGS)
    window, [fresh] = driver._page, await texts(driver)
    await driver.perform(steps.Goto(url="/?again"))
    await driver.set_condition(Condition(width=390, height=844, theme="dark"))
    await click(driver, "Stay", dialog="dismiss")
    build = "new"

    driver = await show(CLINGS)

    assert driver._page is window
    assert await texts(driver) == [fresh.replace("old", "new")]
    assert (await driver.find(Target(css="button:hover")), driver.signals) == ([], [])


@pytest.mark.parametrize(
    "script",
    ["setInterval(() => { for (;;); })", "kept = Array(1e7).fill(0.5)", "kept = new Uint8Array(1e8)"],
)
async def test_a_clean_start_replaces_a_window_that_is_frozen_or_holds_much_memory(show, script):
    driver = await show("<h1>Home</h1>")
    window = driver._page
    await window.evaluate(f"void ({script})")
    driver = await show("<h1>Again</h1>")
    heap = await (await driver._live.windows.session()).send("Runtime.getHeapUsage")
    # The browser may have collected the garbage by itself, and then the window can stay.
    is_emptied = "kept" in script and heap["usedSize"] + heap["backingStorageSize"] < windows.MOST_LEFT_BYTES
    assert driver._page is not window or is_emptied
    assert await texts(driver, "h1") == ["Again"]


async def test_a_page_that_spins_for_ever_is_an_error_and_the_next_action_works(show, monkeypatch):
    driver = await show(
        f"""{OUT}<button onclick="for (;;);">Spin</button><button onclick="out.value = 1">Go</button>"""
    )
    with monkeypatch.context() as patch, pytest.raises(ActionError, match="The page froze"):
        patch.setattr(timeouts, "FROZEN_SECONDS", 2)
        await click(driver, "Spin")
    await click(driver, "Go")
    assert (await texts(driver), len(told(driver, "crash"))) == (["1"], 1)


async def test_a_page_that_spins_again_and_again_is_given_up(show, site, monkeypatch):
    site.pages["/stuck"] = "<script>setInterval(() => { for (;;); }, 1)</script>"
    driver = await show("<h1>Home</h1>")
    with monkeypatch.context() as patch, pytest.raises(ActionError, match="The page froze"):
        patch.setattr(timeouts, "FROZEN_SECONDS", 1)
        patch.setattr("qaloop.drivers.web.windows.PROBE_SECONDS", 1)
        await driver.perform(steps.Goto(url="/stuck"))
    await driver.perform(steps.Goto(url="/"))
    assert await texts(driver, "h1") == ["Home"]


async def test_a_crashed_tab_is_an_error_and_the_next_action_works(show):
    driver = await show(f"""{OUT}<button onclick="out.value = 1">Go</button>""")
    async with driver._page.expect_event("crash"):
        crashing = asyncio.ensure_future((await driver._live.windows.session()).send("Page.crash"))
    with pytest.raises(ActionError, match="The page crashed, and was opened again"):
        await click(driver, "Go")
    await click(driver, "Go")
    assert await texts(driver) == ["1"]
    await asyncio.gather(crashing, return_exceptions=True)


async def test_a_server_that_sends_no_page_is_an_error_and_the_next_action_works(show, site, monkeypatch):
    site.pages["/never"] = slow(30, "")
    driver = await show('<h1>Home</h1><a href="/never">Go</a>')
    with monkeypatch.context() as patch, pytest.raises(ActionError, match="The server sent no page"):
        patch.setattr(timeouts, "FROZEN_SECONDS", 2)
        patch.setattr(timeouts, "LOAD_SECONDS", 0.1)
        await driver.perform(steps.Click(target=Target(role="link")))
    assert await texts(driver, "h1") == ["Home"]


async def test_errors_and_failed_requests_are_signalled(show):
    driver = await show('<img src="/gone.png"><script>console.error("Oh"); null.x</script>')
    assert {(signal.kind, signal.text) for signal in driver.signals} == {
        ("console-error", "Oh"),
        ("script-error", "TypeError: Cannot read properties of null (reading 'x')"),
        ("failed-request", "GET /gone.png answered 404"),
    }


async def test_size_and_theme_change_in_place(show):
    driver = await show("<style>@media (prefers-color-scheme: dark) { body { background: #000 } }</style>")
    await driver.set_condition(Condition(width=390, height=844, theme="dark"))
    picture = Image.open(BytesIO(await driver.screenshot())).convert("RGB")
    assert (picture.size, picture.getpixel((5, 5))) == ((390, 844), (0, 0, 0))


async def test_a_screenshot_of_a_very_long_page_is_one_window_with_the_culprit_outlined(show):
    driver = await show('<button style="margin-top: 20000px">Save</button>')
    picture = Image.open(BytesIO(await driver.screenshot([button("Save")])))
    assert picture.size == (1280, 800)
    assert (255, 45, 85) in {colour for _, colour in picture.getcolors(100_000)}


async def test_a_script_gets_its_libraries_in_order_on_a_page_that_forbids_eval(show, tmp_path):
    files = {"a.js": "const n = 1; window.sum = n", "b.js": "const n = 2; sum = sum * 10 + n", "c.js": "sum"}
    write_files(tmp_path, files)
    policy = "script-src 'none'; require-trusted-types-for 'script'"
    driver = await show(f'<meta http-equiv="Content-Security-Policy" content="{policy}">')
    assert await driver.evaluate(tmp_path / "c.js", None, [tmp_path / "a.js", tmp_path / "b.js"]) == [12]


async def test_a_clean_start_lets_go_of_the_requests_that_have_piled_up(show, monkeypatch):
    driver = await show("<script>for (const n of 'abcde') fetch('/?' + n)</script>")
    made = [*driver._request_log._entries][-1]._impl_obj
    monkeypatch.setattr(windows, "MOST_REQUESTS", 3)
    await driver.open(DESKTOP)
    assert made not in driver._playwright._impl_obj._connection._objects.values()
