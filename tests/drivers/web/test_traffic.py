import asyncio

import pytest

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.targets import Target
from tests.support.driving import click, texts, told

WAYS_OUT = {
    "an image": "new Image().src = OUT",
    "a request": "fetch(OUT)",
    "a link": "location = OUT",
    "a redirected link": "location = '/away'",
    "a redirected image": "new Image().src = '/away'",
    "a redirected request": "fetch('/away')",
    "a popup": "window.open(OUT)",
    "a redirected popup": "window.open('/away')",
    "a frame": "document.body.append(Object.assign(document.createElement('iframe'), { src: OUT }))",
    "a socket": "new WebSocket(OUT.replace('http', 'ws'))",
    "a beacon": "navigator.sendBeacon(OUT)",
    "a worker": "new Worker('/worker.js')",
    "a shared worker": "new SharedWorker('/worker.js')",
    "a service worker": "navigator.serviceWorker.register('/worker.js')",
}


@pytest.mark.parametrize("way", WAYS_OUT)
async def test_an_origin_that_is_not_allowed_gets_no_request(show, site, stranger, way):
    site.pages["/away"] = lambda request: (302, "", {"Location": stranger.url})
    site.pages["/worker.js"] = f"fetch('{stranger.url}')"
    driver = await show(
        f"""<script>OUT = "{stranger.url}"</script><button onclick="{WAYS_OUT[way]}">Go</button>"""
    )
    await click(driver, "Go")
    async with asyncio.timeout(30):
        while not told(driver, "blocked-origin"):  # Nothing waits for a worker to start.
            await asyncio.sleep(0.02)
    assert (stranger.requests, told(driver, "failed-request")) == ([], [])
    assert await texts(driver, "button") == ["Go"]


async def test_the_apps_own_sockets_and_allowed_origins_are_reached(show, site, partner):
    driver = await show(f"""<img src="{partner}logo.png"><script>
      new WebSocket(`ws://${{location.host}}/live`).onerror = () => document.write("<hr>")</script>""")
    await driver.perform(steps.Hover(target=Target(css="hr")))
    assert {("GET", "/live"), ("GET", "/logo.png")} <= set(site.requests)


async def test_goto_refuses_whatever_is_outside_the_app(show, stranger, tmp_path):
    driver = await show("")
    for url in (stranger.url, tmp_path.as_uri(), "javascript:alert(1)", "http://["):
        with pytest.raises(ActionError, match=r"outside the app|not an address"):
            await driver.perform(steps.Goto(url=url))


async def test_a_write_is_signalled_or_else_blocked(show, site):
    driver = await show('<form method="post"><button>Save</button></form>')
    await click(driver, "Save")
    driver.writes_allowed = False
    with pytest.raises(WriteBlocked, match="POST / was blocked"):
        await click(driver, "Save")
    assert (site.requests.count(("POST", "/")), told(driver, "write")) == (1, ["POST /"])


async def test_a_read_only_origin_takes_no_write(show, site, partner, monkeypatch):
    driver = await show(f"""<button onclick="fetch('{partner}api', {{ method: 'POST' }})">Save</button>""")
    monkeypatch.setattr(driver, "read_only_origins", {partner})
    with pytest.raises(WriteBlocked):
        await click(driver, "Save")
    assert ("POST", "/api") not in site.requests


async def test_what_a_page_sends_as_it_closes_does_not_reach_a_clean_start(show, site):
    driver = await show("<script>onpagehide = () => navigator.sendBeacon('/draft')</script>")
    await driver.open(DESKTOP)
    await driver.perform(steps.Goto(url="/other"))
    assert ("POST", "/draft") not in site.requests


async def test_a_goto_that_is_redirected_outside_says_where(show, site, stranger):
    site.pages["/away"] = lambda request: (302, "", {"Location": stranger.url})
    with pytest.raises(ActionError, match=f"add {stranger.url[:-1]} to app.origins"):
        await (await show("")).perform(steps.Goto(url="/away"))


async def test_a_failing_write_never_reaches_the_server_and_is_no_fault_of_the_app(show, site):
    site.pages["/save"] = "saved"
    driver = await show(
        """<output></output><button onclick="fetch('/save', {method: 'POST'})
          .then((answer) => document.querySelector('output').append(answer.status + ' '))">Save</button>"""
    )
    await click(driver, "Save", network="failing")
    assert (site.requests.count(("POST", "/save")), told(driver, "failed-request")) == (0, [])
    await click(driver, "Save")
    assert await texts(driver) == ["500 200 "]


async def test_a_late_answer_arrives_after_that_of_the_next_action(show, site):
    site.pages |= {"/a": "a", "/b": "b"}
    driver = await show(
        """<output></output><p onclick="fetch('/' + event.target.textContent).then((answer) => answer.text())
          .then((text) => document.querySelector('output').append(text))">
        <button>a</button><button>b</button>"""
    )
    await click(driver, "a", network="late")
    await click(driver, "b")
    assert await texts(driver) == ["ba"]
