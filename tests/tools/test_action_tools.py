import json
import re
from io import BytesIO

import pytest
from PIL import Image

from qaloop.core import secrets, steps
from qaloop.core.conditions import DESKTOP
from qaloop.core.targets import Target
from qaloop.drivers.web.actions import _address
from qaloop.tools.action_tools import ui_tools
from qaloop.tools.session import Session
from qaloop.tools.snapshot import MAX_CHARACTERS
from tests.support.site import HEAD

NOTES = """<h1>Notes</h1><label>Title <input></label><button onclick="add()">Add</button><button>Idle</button>
  <p id="empty">No notes yet</p><ul></ul><script>const add = () => { empty.hidden = true;
  document.querySelector("ul").innerHTML += `<li>${document.querySelector("input").value}</li>` }</script>"""


class Agent:
    def __init__(self, session):
        self.session = session
        self.tools = {tool.name: tool for tool in ui_tools(session)}
        self.seen = ""

    async def call(self, name, /, **arguments):
        self.answer = await self.tools[name].call(arguments)
        self.seen += f"\n{self.answer.text}"
        return re.sub(r" \[ref=\w+\]", "", self.answer.text)

    def ref(self, text):
        return re.findall(re.escape(text) + r".*\[ref=(\w+)\]", self.seen)[-1]


@pytest.fixture
def agent_on(attached_stage, site):
    async def agent_on(page):
        site.pages["/"] = HEAD + page
        agent = Agent(Session(attached_stage, DESKTOP))
        agent.seen = (await agent.session.start_over()).text
        return agent

    return agent_on


async def test_an_action_answers_with_what_changed_or_says_that_nothing_did(agent_on):
    agent = await agent_on(NOTES)
    assert re.search(r'^- button "Add" \[ref=e\d+\]$', agent.seen, re.M)
    await agent.call("ui_type", ref=agent.ref("textbox"), text="Milk")
    added = await agent.call("ui_click", ref=agent.ref("Add"))
    assert added == "New or changed:\n- listitem: Milk\nGone: paragraph: No notes yet"
    assert await agent.call("ui_click", ref=agent.ref("Idle")) == "Nothing changed on the page."
    assert (await agent.call("ui_press", key="Shift+Tab")).endswith('Focus: button "Add"')


async def test_a_new_order_is_a_change(agent_on):
    agent = await agent_on("""<button onclick="list.append(list.firstChild)">Sort</button>
      <ul id="list"><li>A</li><li>B</li><li>C</li></ul>""")
    told = await agent.call("ui_click", ref=agent.ref("Sort"))
    assert told == "New or changed:\n- listitem: B\n- listitem: C\n- listitem: A"


async def test_errors_and_dialogs_are_told_once_each(agent_on):
    agent = await agent_on(
        """<button onclick="alert('Hi'); for (const _ of 'abc') console.error('Oh')">Go</button>"""
    )
    told = await agent.call("ui_click", ref=agent.ref("Go"))
    assert told == "dialog: alert: Hi\nconsole-error: Oh (3 times)\nNothing changed on the page."
    assert "Oh" not in await agent.call("ui_state")


async def test_a_table_of_5000_rows_is_folded_and_each_row_can_be_reached(agent_on):
    rows = "".join(f"<tr><td>Item {n}<td>{n * 3}<td><button>Edit</button>" for n in range(5000))
    agent = await agent_on(
        f"""<table onclick="event.target.textContent = 'Editing'">{rows}</table><a href="/">End</a>"""
    )
    assert len(agent.seen) < MAX_CHARACTERS and 'link "End"' in agent.seen
    hidden, offset = map(int, re.search(r"… (\d+) more row \(ui_snapshot offset=(\d+)", agent.seen).groups())
    more = await agent.call("ui_snapshot", offset=offset)
    assert more.split("\n")[1].strip().startswith(f"- cells: Item {4999 - hidden} ")
    assert len(agent.answer.text) < MAX_CHARACTERS + 100 and "the page goes on" in more
    assert (
        await agent.call("ui_snapshot", find="item 4321")
        == '- row\n  - cells: Item 4321 | 12963\n  - button "Edit"'
    )
    assert 'button "Editing"' in await agent.call("ui_click", ref=agent.ref("Edit"))
    assert len(agent.answer.text) < 200
    assert agent.session.steps[-1].target.within == Target(role="row", text="Item 4321")


async def test_a_long_text_is_cut_and_can_be_read_in_full(agent_on):
    agent = await agent_on(f"<p>{'word ' * 1000}last</p>")
    assert "last" not in agent.seen
    assert (await agent.call("ui_snapshot", ref=agent.ref("paragraph"))).endswith("word last")


async def test_typing_tells_when_the_field_cut_the_text_short(agent_on):
    agent = await agent_on('<input aria-label="Code" maxlength="4">')
    cut = await agent.call("ui_type", ref=agent.ref("textbox"), text="ABCDEFG")
    assert cut.startswith("The field kept only the first 4 of 7 characters.\n")
    assert "kept only" not in await agent.call("ui_type", ref=agent.ref("textbox"), text="WXYZ")


async def test_a_screenshot_of_a_huge_window_stays_within_the_apis_limits(agent_on):
    agent = await agent_on("<p>Text</p>")
    await agent.call("ui_condition", width=400, height=4000)
    await agent.call("ui_screenshot")
    assert Image.open(BytesIO(agent.answer.png)).height == 1568


async def test_a_batch_stops_at_the_first_failure_and_keeps_what_held(agent_on, impatient):
    agent = await agent_on(NOTES)
    told = await agent.call(
        "ui_batch",
        steps=[
            {"do": "type", "ref": agent.ref("textbox"), "text": "Milk"},
            {"do": "click", "target": {"ref": agent.ref("Add")}},
            {"expect": "count", "target": {"role": "listitem"}, "equals": 1},
            {"expect": "visible", "target": {"text": "Eggs"}},
            {"do": "reload"},
        ],
    )
    assert (
        told.startswith('Stopped at step 4. Expect "Eggs" to be visible: it is not there.') and "Milk" in told
    )
    assert json.loads(agent.session.flow("Adds").to_json())["steps"] == [
        {"do": "goto", "url": "/"},
        {"do": "type", "target": {"role": "textbox", "name": "Title"}, "text": "Milk"},
        {"do": "click", "target": {"role": "button", "name": "Add"}},
        {"expect": "count", "target": {"role": "listitem"}, "equals": 1},
    ]


async def test_a_batch_that_is_malformed_or_reaches_outside_the_app_does_nothing(agent_on):
    agent = await agent_on(NOTES)
    field = {"role": "textbox"}
    from_environment = {"do": "type", "target": field, "env": "HOME"}
    for step in [
        {"do": "fly"},
        from_environment,
        {"expect": "never", "that": {"expect": "hidden", "target": field}, "during": from_environment},
        {"do": "upload", "target": field, "file": "qaloop.toml"},
        {"expect": "command", "run": "true"},
        {"expect": "image", "reference": "a.png"},
    ]:
        await agent.call("ui_batch", steps=[{"do": "reload"}, step])
        assert agent.answer.is_error and len(agent.session.steps) == 1, step


async def test_a_secret_from_the_environment_is_typed_and_never_shown(agent_on, site, monkeypatch):
    monkeypatch.setattr(secrets, "_secrets", [])
    monkeypatch.setattr(secrets, "_masks", {})
    monkeypatch.setenv("APP_PASSWORD", 'p@ss "word"')
    site.pages[
        "/in"
    ] = """<button></button><script>const secret = new URLSearchParams(location.search).get("p");
      document.title = document.querySelector("button").textContent = secret;
      console.error(JSON.stringify({ secret })); fetch("/gone?" + encodeURIComponent(secret))</script>"""
    agent = await agent_on('<form action="/in"><input name="p"></form>')
    agent.seen += (await agent.session.act(steps.Type(target=Target(css="input"), env="APP_PASSWORD"))).text
    await agent.call("ui_press", key="Enter")
    await agent.call("ui_click", ref=agent.ref("button"))
    assert ("GET", "/in?p=p%40ss+%22word%22") in site.requests and not agent.answer.is_error
    everything = agent.seen + agent.session.flow("In").to_json() + repr(agent.session.stage.driver.signals)
    assert "word" not in everything and agent.seen.count(secrets.MASK) >= 6


async def test_a_secret_that_is_a_plain_word_breaks_neither_links_nor_expectations(
    agent_on, site, monkeypatch
):
    monkeypatch.setattr(secrets, "_secrets", [])
    monkeypatch.setattr(secrets, "_masks", {})
    monkeypatch.setenv("APP_PASSWORD", "password")
    site.pages["/password/reset"] = HEAD + "<h1>New password</h1>"
    agent = await agent_on("<input>")
    await agent.session.act(steps.Type(target=Target(css="input"), env="APP_PASSWORD"))
    assert 'heading "New •••"' in await agent.call("ui_goto", url="/•••/reset")
    assert await agent.session.check(steps.ExpectText(target=Target(css="h1"), equals="New password")) is None


def test_a_masked_secret_is_put_back_only_into_the_apps_own_addresses(monkeypatch):
    monkeypatch.setattr(secrets, "_secrets", ["sesame"])
    app, other = "http://127.0.0.1:81/", "http://127.0.0.1:8100/"
    opened = [_address(f"{origin}?p=•••", app, lambda url: True) for origin in (app, other)]
    assert opened == [f"{app}?p=sesame", f"{other}?p=•••"]


async def test_a_key_can_dismiss_a_dialog_and_a_batch_of_keys_tells_the_focus(agent_on):
    agent = await agent_on("""<button onclick="if (confirm('Sure?')) this.remove()">Delete</button>""")
    told = await agent.call("ui_batch", steps=[{"do": "press", "key": "Tab"}])
    assert 'Focus: button "Delete"' in told
    assert "Sure? (dismissed)" in await agent.call("ui_press", key="Enter", dialog="dismiss")


async def test_navigation_is_told_once_and_its_first_refs_work_on_later_pages(agent_on, site):
    menu = "<nav><a href=/a>Apples</a> <a href=/b>Beans</a></nav>"
    site.pages |= {
        "/a": f"{HEAD}{menu}<h1>Red</h1>",
        "/b": f"{HEAD}{menu}<h1>Green</h1>",
        "/c": HEAD + "Bare",
    }
    agent = await agent_on(f"{menu}<h1>Shop</h1>")

    apples = await agent.call("ui_click", ref=agent.ref("Apples"))
    beans = await agent.call("ui_click", ref=agent.ref("Beans"))

    assert "Red" in apples and "Green" in beans and "Beans" not in apples + beans and "as before" in beans
    assert "Beans" in await agent.call("ui_snapshot")
    await agent.call("ui_goto", url="/c")
    await agent.call("ui_click", ref=agent.ref("Beans"))
    assert agent.answer.is_error


async def test_a_download_can_be_read_page_by_page(agent_on, site):
    attachment = {"Content-Disposition": "attachment"}
    site.pages["/all.csv"] = lambda _: (200, "Zoë,1\n" * 2000 + "last", attachment)
    site.pages["/all.bin"] = lambda _: (200, "PK\0\0", attachment)
    agent = await agent_on("<a href=/all.csv>Text</a> <a href=/all.bin>Packed</a>")
    assert "there was: nothing" in await agent.call("ui_download")
    await agent.call("ui_click", ref=agent.ref("Text"))
    await agent.call("ui_click", ref=agent.ref("Packed"))

    assert "It is not text" in await agent.call("ui_download")
    first = await agent.call("ui_download", name="*.csv")
    assert "Zoë,1" in first and first.endswith(f"offset={MAX_CHARACTERS})")
    assert (await agent.call("ui_download", name="*.csv", offset=MAX_CHARACTERS)).endswith("last")
