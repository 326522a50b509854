"""After an entry, a field holds what a person would have got."""

import pytest

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from tests.support.driving import texts

FIELD = Target(css="#field")
MASK = """<input id="field"><script>
  const slots = [1, 2, 5, 6], cells = [..."(__) __"];
  const draw = (at) => { field.value = cells.join(""); LATER(() => field.setSelectionRange(at, at)); };
  field.onfocus = () => setTimeout(() => draw(1), 30);
  field.onkeypress = (event) => {
    event.preventDefault();
    const at = slots.find((each) => each >= field.selectionStart);
    if (at) { cells[at] = event.key; draw(slots.find((each) => each > at) ?? 7); }
  };</script>"""


async def value(driver):
    return (await driver.find(FIELD))[0].value


@pytest.mark.parametrize("later", ["((move) => setTimeout(move, 20))", "requestAnimationFrame"])
@pytest.mark.parametrize(
    "step", [steps.Type(target=FIELD, text="1234"), steps.SetValue(target=FIELD, value="1234")]
)
async def test_a_mask_that_places_its_caret_late_gets_each_key_in_its_place(show, later, step):
    driver = await show(MASK.replace("LATER", later))
    await driver.perform(step)
    assert await value(driver) == "(12) 34"


async def test_letters_of_any_alphabet_come_with_their_key_events(show):
    driver = await show("""<input id="field" onkeydown="out.value += event.key" onkeyup="out.value += '.'">
      <output id="out"></output>""")
    await driver.perform(steps.Type(target=FIELD, text="aжé語"))
    await driver.perform(steps.Press(key="ß"))
    assert (await value(driver), await texts(driver)) == ("aжé語ß", ["a.ж.é.語.ß."])


async def test_an_editor_that_takes_its_input_through_edit_context_has_its_text_replaced(show):
    driver = await show("""<div id="field" role="textbox" tabindex="0">old</div><script>
      field.editContext = new EditContext({ text: "old" });
      field.editContext.ontextupdate = () => (field.textContent = field.editContext.text)</script>""")
    await driver.perform(steps.Type(target=FIELD, text="select 1"))
    assert await value(driver) == "select 1"


HYDRATE = """const hydrate = () => {
  field.value = "";
  field.addEventListener("input", () => (out.value = field.value));
};"""


@pytest.mark.parametrize(
    "when",
    ["setTimeout(hydrate, 1500)", "field.onfocus = () => { field.onfocus = null; setTimeout(hydrate, 400) }"],
)
async def test_text_is_not_lost_to_a_page_that_has_yet_to_hydrate(show, when):
    page = '<form action="/"><input id="field"></form><output id="out"></output>'
    driver = await show(f"{page}<script>{HYDRATE}{when}</script>")
    await driver.perform(steps.Type(target=FIELD, text="Milk"))
    assert (await value(driver), await texts(driver)) == ("Milk", ["Milk"])


async def test_text_that_keeps_being_lost_with_nobody_listening_is_an_error(show):
    driver = await show("""<form><input id="field"></form><script>
      document.onselectionchange = () => setTimeout(() => (field.value = ""), 300)
      </script>""")
    with pytest.raises(ActionError, match="keeps losing it"):
        await driver.perform(steps.Type(target=FIELD, text="Milk"))


async def test_a_field_that_the_app_empties_on_purpose_is_typed_into_once(show):
    driver = await show("""<output id="out"></output>
      <input id="field" oninput="if (value.endsWith(',')) { out.value += value; value = '' }">""")
    await driver.perform(steps.Type(target=FIELD, text="tag,"))
    assert await texts(driver) == ["tag,"]


@pytest.mark.parametrize(
    "html",
    [
        '<label><input id="field" type="checkbox" hidden>I <a href="/terms">accept all the terms</a></label>',
        """<input id="field" type="checkbox">
           <label for="field" style="margin-left: -24px; position: relative">
           <svg width="24" height="24"></svg> <button type="button">Read more about this</button></label>""",
        """<span style="position: relative">
           <input id="field" type="checkbox" style="opacity: 0; width: 1px">
           <b onclick="field.click()" style="position: absolute; left: 0">[ ] Gift wrap</b></span>""",
    ],
)
async def test_a_styled_checkbox_is_ticked_whatever_else_its_label_holds(show, html):
    driver = await show(html)
    await driver.perform(steps.SetValue(target=FIELD, value=True))
    assert "checked" in (await driver.find(FIELD))[0].states
    assert await driver.location() == "/"


async def test_a_checkbox_that_no_click_reaches_is_an_error(show):
    driver = await show('<label onclick="return false"><input id="field" type="checkbox" hidden>Gift</label>')
    with pytest.raises(ActionError, match="does not reach it"):
        await driver.perform(steps.SetValue(target=FIELD, value=True))


@pytest.mark.parametrize("role", ['role="option"', ""])
async def test_a_select_whose_value_is_drawn_over_its_input_is_chosen_from(show, role):
    driver = await show(f"""<p>Express</p><select><option>Express</select>
      <div style="position: relative; width: 200px" onmousedown="list.hidden = false">
        <input id="field" role="combobox" readonly style="position: absolute; inset: 0; opacity: 0">
        <output id="out" style="position: relative; display: block">Standard</output></div>
      <div id="list" hidden onclick="out.value = event.target.textContent; hidden = true">
        <div {role}>Standard</div><div {role}>Express</div></div>""")
    await driver.perform(steps.Select(target=FIELD, option="Express"))
    assert await texts(driver) == ["Express"]


async def test_a_date_in_parts_is_typed_from_its_first_part_on(show):
    part = """<span role="spinbutton" contenteditable onkeyup="nextSibling?.focus()"
      style="padding: 9px"></span>"""
    driver = await show(f'<div id="field" role="group">{part * 2}<input aria-hidden="true"></div>')
    await driver.perform(steps.Type(target=FIELD, text="37"))
    assert await texts(driver, "span") == ["3", "7"]


BOARD = """<p id="card" style="user-select: none">Card</p>
  <p id="done" style="margin-top: 99px">Done</p>
  <output id="out"></output><script>let from, state, timer;
  card.onpointerdown = (event) => { from = event; timer = setTimeout(() => (state = HELD), WAIT) };
  onpointermove = (event) => {
    if (!from || state || Math.abs(event.y - from.y) < 8) return;
    clearTimeout(timer);
    if ((state = MOVED)) card.style.opacity = 0.5;
    else from = null;
  };
  onclick = (event) => event.target === card && (out.value += "clicked");
  onpointerup = (event) => { if (event.target === done) out.value += state; from = state = null };
  </script>"""


@pytest.mark.parametrize(
    ("wait", "held", "moved"),
    [(200, "'lifted'", "null"), (700, "'lifted'", "null"), (600, "'menu'", "'lifted'")],
)
async def test_a_card_is_held_if_that_lifts_it_and_not_if_that_opens_a_menu(show, wait, held, moved):
    driver = await show(BOARD.replace("WAIT", str(wait)).replace("HELD", held).replace("MOVED", moved))
    await driver.perform(steps.Drag(target=Target(css="#card"), to=Target(css="#done")))
    assert await texts(driver) == ["lifted"]


LISTS = """<ul role="listbox"><li role="option" onclick="out.value += 'other'">Large</ul>
  <output id="out"></output>
  <div id="field" role="combobox" onclick="own.hidden = false">Size</div>
  <ul id="own" role="listbox" aria-multiselectable="true" hidden
    onclick="out.value += event.target.innerText">
    <li role="option" aria-selected="true">Small<li role="option">Medium</ul>"""


async def test_a_select_neither_takes_back_a_choice_nor_chooses_from_another_list(show, impatient):
    driver = await show(LISTS)
    await driver.perform(steps.Select(target=FIELD, option=("Small", "Medium")))
    with pytest.raises(ActionError, match='does not offer "Large"'):
        await driver.perform(steps.Select(target=FIELD, option="Large"))
    assert await texts(driver) == ["Medium"]


@pytest.mark.parametrize(
    ("html", "step"),
    [
        ('<input id="field" type="radio" checked>', steps.SetValue(target=FIELD, value=False)),
        ('<input id="field" type="file" disabled>', steps.Upload(target=FIELD, file="a.txt", content="A")),
        (
            """<input id="field"><div style="position: absolute; inset: 0"></div>
               <div role="dialog" aria-modal="true" style="position: absolute; inset: 40%">Wait</div>""",
            steps.Type(target=FIELD, text="a"),
        ),
    ],
)
async def test_what_a_person_could_not_enter_is_an_error(show, impatient, html, step):
    with pytest.raises(ActionError, match=r"choosing another|disabled|behind a dialog"):
        await (await show(html)).perform(step)
