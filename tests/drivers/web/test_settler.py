import threading

import pytest

from qaloop.core.conditions import Condition
from qaloop.core.steps import Click, Type
from qaloop.core.targets import Target
from qaloop.drivers.web import settler
from tests.support.driving import click, slow, texts, told

PAGE = "<button>Go</button><output></output><p></p><script>const out = document.querySelector('output');"
ON_CLICK = PAGE + "document.querySelector('button').onclick = async () => {{ {} }}</script>"

WORK = {
    "a timer, then a request": "setTimeout(async () => out.value = await (await fetch('/slow')).text(), 200)",
    "a chain of sleeps": """for (const _ of [1, 2, 3]) await new Promise((go) => setTimeout(go, 100));
        out.value = 'done'""",
    "a long timer, while nothing shows": "setTimeout(() => out.value = 'done', 900)",
    "an interval that clears itself": "id = setInterval(() => (clearInterval(id), out.value = 'done'), 250)",
    "an animation": "await out.animate({ opacity: [0, 1] }, 400).finished; out.value = 'done'",
    "a few frames": "requestAnimationFrame(() => requestAnimationFrame(() => out.value = 'done'))",
    "a late script": "await import('/late.js')",
    "a database": """indexedDB.open('notes').onupgradeneeded = (event) => {
        event.target.result.createObjectStore('notes').transaction.oncomplete = () => out.value = 'done' }""",
}


@pytest.mark.parametrize("work", WORK)
async def test_an_action_returns_after_the_work_that_it_began(show, site, work):
    site.pages |= {"/slow": slow(0.3, "done"), "/late.js": slow(0.3, "out.value = 'done'")}
    driver = await show(ON_CLICK.format(WORK[work]))
    await click(driver, "Go")
    assert await texts(driver) == ["done"]


ENDLESS = {
    "a spinner": "p.animate({ rotate: ['0deg', '360deg'] }, { duration: 500, iterations: 1 / 0 })",
    "a clock": "setInterval(() => p.textContent = Date.now(), 50)",
    "a clock of timeouts": "(function tick() { p.textContent = Date.now(); setTimeout(tick, 50) })()",
    "a change in every frame": "(function draw(t) { p.textContent = t; requestAnimationFrame(draw) })()",
    "a poll": """(async () => { for (;;) { await fetch('/poll?' + Date.now());
        await new Promise((go) => setTimeout(go, 50)) } })()""",
    "a poll that is always in flight": "setInterval(() => fetch('/poll?' + Date.now()), 60)",
    "a shared worker": "new SharedWorker('/worker.js')",
    "a stream": "new EventSource('/held')",
    "a socket": "new WebSocket(`ws://${location.host}/held`)",
}


@pytest.fixture
def held(site):
    """/held answers only when the test is over."""
    over = threading.Event()
    site.pages["/held"] = lambda request: over.wait(60) and (200, "")
    yield
    over.set()


@pytest.mark.parametrize("endless", ENDLESS)
async def test_what_never_ends_is_not_waited_for(show, site, held, monkeypatch, endless):
    monkeypatch.setattr(settler, "LIMIT_SECONDS", 1000)  # To run into the limit would be to freeze.
    site.pages |= {"/poll": slow(0.1, ""), "/worker.js": "// Nothing"}
    start = f"<script>const p = document.querySelector('p'); {ENDLESS[endless]}</script>"
    driver = await show(ON_CLICK.format("setTimeout(() => out.value = 'done', 100)") + start)
    await click(driver, "Go")
    assert (await texts(driver), told(driver, "unsettled")) == (["done"], [])


async def test_a_long_poll_holds_up_one_action_only(show, held, monkeypatch):
    driver = await show(ON_CLICK.format("out.value += '+'; fetch('/held?' + Date.now())"))
    monkeypatch.setattr(settler, "LIMIT_SECONDS", 0.5)
    await click(driver, "Go")
    monkeypatch.setattr(settler, "LIMIT_SECONDS", 1000)
    await click(driver, "Go")
    [signal] = told(driver, "unsettled")
    assert signal.startswith("GET /held?") and await texts(driver) == ["++"]


async def test_a_toast_is_still_there_when_the_action_returns(show):
    driver = await show(
        ON_CLICK.format("out.value = 'Saved'; window.timer = setTimeout(() => out.value = '', 2900)")
    )
    await click(driver, "Go")
    assert await texts(driver) == ["Saved"]


async def test_a_debounced_search_is_waited_for_each_time(show, site):
    site.pages["/search"] = lambda request: slow(0.4, request.path.partition("=")[2])(request)
    driver = await show("""<input><output></output><script>
      let timer; const out = document.querySelector("output");
      document.querySelector("input").onkeyup = ({ target }) => {
        out.value = "…"; clearTimeout(timer);
        const search = async () => out.value = await (await fetch("/search?q=" + target.value)).text();
        timer = setTimeout(search, 300);
      }</script>""")
    for word in ("milk", "eggs", "rice"):
        await driver.perform(Type(target=Target(role="textbox"), text=word))
        assert await texts(driver) == [word]


async def test_a_control_is_used_only_once_the_app_has_hydrated(show):
    driver = await show(PAGE + """setTimeout(() => document.querySelector("button")
      .addEventListener("click", () => out.value = "done"), 1200)</script>""")  # fmt: skip
    await click(driver, "Go")
    assert await texts(driver) == ["done"]


@pytest.mark.parametrize("way", ['<a href="/next">Go</a>', '<form action="/next"><button>Go</button></form>'])
async def test_a_click_that_leaves_returns_on_the_next_page(show, site, way):
    site.pages["/next"] = slow(
        0.3, "<h1></h1><script>setTimeout(() => document.body.append('Next'), 200)</script>"
    )
    driver = await show(way)
    await driver.perform(Click(target=Target(text="Go")))
    assert await texts(driver, "body") == ["Next"]


async def test_a_change_of_size_returns_with_its_transitions_at_their_end(show):
    driver = await show("""<style>p { width: 900px; transition: width 1s }
      @media (max-width: 500px) { p { width: 100px } }</style><p>Text</p>""")
    await driver.set_condition(Condition(width=390))
    assert [each.bounds.width for each in await driver.find(Target(css="p"))] == [100]


async def test_a_page_whose_files_keep_arriving_is_given_longer(show, site, monkeypatch):
    site.pages |= {f"/{name}": slow(0.5, name) for name in "abcde"}
    driver = await show(
        ON_CLICK.format("for (const n of 'abcde') out.value += await (await fetch(n)).text()")
    )
    monkeypatch.setattr(settler, "LIMIT_SECONDS", 2)
    await click(driver, "Go")
    assert await texts(driver) == ["abcde"]
