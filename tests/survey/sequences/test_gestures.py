from random import Random
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from qaloop.core.steps import Click, Press, Type
from qaloop.core.targets import Target
from qaloop.screens.controls import controls_of
from qaloop.screens.filling import hints_for, takes_text
from qaloop.screens.forms import forms_of
from qaloop.survey.form_sender import FormSender
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.survey.sequences.list_filler import ListFiller
from tests.support.sequences import fuzzing, one_page

TELLING = """<script>const tell = (what) => setTimeout(() => { throw new Error(`<${what}>`) })</script>"""
PAGES = {
    "pointer": (
        """<ul><li draggable="true" ondblclick="tell('double')" oncontextmenu="tell('right')"
        ondragover="event.preventDefault()" ondrop="tell('drop')">Pear</li>
        <li draggable="true" ondragover="event.preventDefault()" ondrop="tell('drop')">Plum</li></ul>
        <button onclick="confirm('Sure?') || tell('dismissed')">Ask</button>""",
        {"double", "right", "drop", "dismissed"},
    ),
    "keys": (
        """<input aria-label="Name" onkeydown="/^(Enter|Escape|Tab)$/.test(event.key) && tell(event.key)">
        <p>Press <kbd>Ctrl</kbd>+<kbd>J</kbd> to jump, or press ? for help.</p>
        <script>onkeydown = (e) => e.ctrlKey && e.key === "j" ? tell("jump") : e.key === "?" && tell("help")
        if (performance.getEntriesByType("navigation")[0].type === "reload") tell("reload")</script>""",
        {"Enter", "Escape", "Tab", "jump", "help", "reload"},
    ),
    "history": (
        """<button onclick="history.pushState(0, '', '?step=2')">Next</button>
        <script>onpopstate = () => tell("back")</script>""",
        {"back"},
    ),
    "files": (
        """<button onclick="file.click()">Photo</button><input id="file" type="file" accept="image/*" hidden
        onchange="const [one] = files; createImageBitmap(one).then(() => tell('picture'),
          () => tell(one.size ? 'wrong' : 'empty'))">""",
        {"picture", "wrong", "empty"},
    ),
    "ticks": (
        "<table>"
        + "<tr><td><input type=checkbox aria-label=Pick></td><td>Pear</td></tr>" * 4
        + "</table><script>onchange = () => "
        + "tell('_abcd'[document.querySelectorAll(':checked').length])</script>",
        {"a", "b", "d"},
    ),
}


class Eager(Random):
    def random(self):
        return 0.0


@pytest.mark.parametrize("name", PAGES)
async def test_every_gesture_is_made(tmp_path, name):
    page, wanted = PAGES[name]
    told = set()
    async with fuzzing(one_page(tmp_path, TELLING + page)) as night:
        player, gestures = night.player, night.gestures
        while not wanted <= told and player.moves < 400:
            await player.start()
            for _ in range(8):
                await gestures.make_one()
            told |= {each.finding.actual.split("<")[1].split(">")[0] for each in player.sightings.values()}
    assert wanted <= told


async def test_a_list_is_filled_past_its_page_and_emptied(tmp_path):
    page = """<form onsubmit="items.push(this.item.value); this.reset(); draw(); return false">
      <input name="item" aria-label="Item" required><button>Add</button></form><ul id="list"></ul>
      <script>const items = []; const draw = () => { document.title = items.length
        list.innerHTML = items.slice(0, 5).map((item, at) => `<li><span>${item.replace(/\\W/g, "")}.</span>
          <button onclick="items.splice(${at}, 1); draw()">Delete</button>`).join("") }</script>"""
    name = Target(role="textbox", name="Item")
    add = (Type(target=name, text="Kiwi"), Press(key="Enter", target=name))
    async with fuzzing(one_page(tmp_path, page)) as night:
        player, filler = night.player, ListFiller(night.player, Eager())
        await player.start()
        for gesture in ((), add):
            for action in gesture:
                await player.act(action)
            await filler.between_gestures()
        assert (await player.look()).tree.name == "6"

        delete = Click(target=Target(role="button", name="Delete", nth=0))
        for _ in range(2):
            await player.act(delete)
            await filler.between_gestures()
        assert (await player.look()).tree.name == "0"


async def test_values_come_from_the_names_on_show_and_from_the_edges(tmp_path):
    page = """<table><tr><td>Walnut<td>Brown<tr><td>Hazel<td>Green</table>
      <input type="search" aria-label="Find"><input type="number" max="7" aria-label="Most">"""
    async with fuzzing(one_page(tmp_path, page)) as night:
        await night.player.start()
        driver, typed = night.context.stage.driver, {}
        fields = [each for each in controls_of(await night.player.look()) if takes_text(each)]
        actor = SimpleNamespace(act=AsyncMock(), look=night.player.look)
        sender = FormSender(driver, actor, night.context.rng)
        for field, hint in zip(fields, await hints_for(driver, fields), strict=True):
            for is_edge in (False, True):
                actor.act.reset_mock()
                for _ in range(80):
                    await sender.fill(field, hint, is_edge)
                typed[field.name, is_edge] = {call.args[0].text for call in actor.act.call_args_list}
    assert {"Walnut", "Hazel"} <= typed["Find", False]
    assert {"", "a/b"} <= typed["Find", True] and {"0", "-1", "7", "8"} <= typed["Most", True]


async def test_a_refused_form_is_corrected_from_its_messages_until_it_is_accepted(tmp_path):
    page = """<form onsubmit="return check(this)">
      <p><label>Handle <input name="handle"></label> <span></span>
      <p><label>Start <input name="start"></label> <span></span>
      <p><label>Seats <input name="seats"></label> <span></span>
      <p><label>Voucher <input name="voucher" required pattern="[A-Z]{3}-[0-9]{2}"></label>
      <p><label>Word <input name="word" type="password"></label> <span></span>
      <p><label>Again <input name="again" type="password"></label> <span></span>
      <p><label><input name="terms" type="checkbox"> Rules</label> <span></span>
      <p><button>Save</button></form>
      <script>const check = (form) => {
        const rules = {
          handle: [form.handle.value.length >= 14, "It must have at least 14 characters."],
          start: [/^\\d\\d\\.\\d\\d\\.\\d{4}$/.test(form.start.value), "Please write it as DD.MM.YYYY."],
          seats: [form.seats.value >= 40 && form.seats.value <= 45, "It must be between 40 and 45."],
          word: [form.word.value, "This is required."],
          again: [form.again.value && form.again.value === form.word.value, "The two must match."],
          terms: [form.terms.checked, "You must accept them."],
        }
        for (const [name, [holds, message]] of Object.entries(rules))
          form[name].parentNode.nextElementSibling.innerText = holds ? "" : message
        if (Object.values(rules).every(([holds]) => holds)) form.outerHTML = "<h1>Booked</h1>"
        return false
      }</script>"""
    async with fuzzing(one_page(tmp_path, page)) as night:
        await night.player.start()
        [form] = forms_of(controls_of(await night.player.look()))
        await FormSender(night.context.stage.driver, night.player, night.context.rng).send(
            form, has_edge=False
        )
        assert (await night.player.look()).headings == {"Booked"}


async def test_a_sequence_that_keeps_reaching_new_things_ends_with_its_turn(tmp_path):
    page = """<button onclick="this.after(Object.assign(document.createElement('p'),
      { textContent: 'More' + 'a'.repeat(document.body.children.length) }))">More</button>"""
    async with fuzzing(one_page(tmp_path, page)) as night:
        fuzzer = Fuzzer(night.context)
        await fuzzer.run_sequence(until_move=2)
        assert fuzzer.player.moves == 2
