import pytest

from qaloop.core import steps
from qaloop.core.errors import ActionError, NotActionable
from qaloop.core.targets import Target
from tests.support.driving import button, click, texts, told

LOG = """<output></output>
  <script>const log = (text) => document.querySelector("output").value += text + ";"</script>"""


def css(selector):
    return Target(css=selector)


async def values(driver, selector):
    return [element.value for element in await driver.find(css(selector))]


async def test_each_kind_of_click_reaches_the_page_as_itself(show):
    driver = await show(f"""{LOG}<p ondblclick="log('double')" oncontextmenu="log('right'); return false"
      onclick="event.shiftKey && log(event.offsetX)">Text</p>""")
    await driver.perform(steps.DoubleClick(target=css("p")))
    await driver.perform(steps.RightClick(target=css("p")))
    await driver.perform(steps.Click(target=css("p"), at=(7, 5), modifiers=("Shift",)))
    assert await texts(driver) == ["double;right;7;"]


async def test_typing_replaces_what_any_kind_of_field_holds(show):
    driver = await show("""<form action="/sent"><input value="old"><textarea>old</textarea><input type="date">
      <input id="emptied" value="old"></form><div contenteditable><p>old</p></div>""")
    long = "é😀 " + "word " * 20 + "end"
    typed = {"form > :first-child": long, "textarea": "a\nb", "[type=date]": "2026-02-03", "#emptied": ""}
    for selector, text in {**typed, "[contenteditable]": "new"}.items():
        await driver.perform(steps.Type(target=css(selector), text=text))
    assert await values(driver, "input, textarea") == list(typed.values())
    assert await texts(driver, "[contenteditable]") == ["new"]


async def test_a_value_is_set_on_sliders_and_checkboxes(show):
    driver = await show(f"""{LOG}<input type="range" onchange="log(this.value)">
      <label><input type="checkbox" style="display: none" onchange="log(this.checked)">Agree</label>""")
    await driver.perform(steps.SetValue(target=Target(role="slider"), value=30))
    for value in (True, True, False):
        await driver.perform(steps.SetValue(target=css("[type=checkbox]"), value=value))
    assert await texts(driver) == ["30;true;false;"]


@pytest.mark.usefixtures("impatient")
async def test_options_are_chosen_by_label_or_value(show):
    driver = await show(f"""{LOG}<select id="one" onchange="log(this.value)">
      <option>A<option value="b">Bee</select>
      <select id="many" multiple><option>X<option>Y<option>Z</select>
      <div role="combobox" onclick="list.hidden = false">Pick</div>
      <div id="list" role="listbox" hidden><div role="option" onclick="log('own')">Own</div></div>""")
    await driver.perform(steps.Select(target=css("#one"), option="Bee"))
    await driver.perform(steps.Select(target=css("#many"), option=("X", "Z")))
    await driver.perform(steps.Select(target=css("[role=combobox]"), option="Own"))
    assert (await texts(driver), await values(driver, "select")) == (["b;own;"], ["Bee", "X, Z"])
    with pytest.raises(ActionError, match='does not offer "C", only "A", "Bee"'):
        await driver.perform(steps.Select(target=css("#one"), option="C"))


async def test_keys_go_by_the_names_that_people_use(show):
    driver = await show(
        f"""{LOG}<input onkeydown="event.key != 'Control' && log(event.ctrlKey + event.key)">"""
    )
    for key in ("ctrl+S", "esc", "+"):
        await driver.perform(steps.Press(key=key, target=css("input")))
    assert await texts(driver) == ["trues;falseEscape;false+;"]
    with pytest.raises(ActionError, match="no such key"):
        await driver.perform(steps.Press(key="Banana"))


MENUS = {
    "hover": """<style>li ul { display: none } li:hover > ul { display: block }</style>
      <ul><li>File<ul><li>Export<ul><li onclick="log('csv')">CSV</li></ul></li></ul></li></ul>""",
    "click": """<button onclick="log('namesake')">CSV</button>
      <button onclick="one.hidden = !one.hidden">File</button>
      <div id="one" hidden><div role="menuitem" onclick="two.hidden = false">Export ▸</div></div>
      <div id="two" hidden><div role="menuitem" onclick="log('csv')">CSV <kbd>Ctrl+E</kbd></div></div>""",
}


@pytest.mark.parametrize("opened_by", MENUS)
async def test_a_menu_path_is_followed(show, opened_by):
    driver = await show(LOG + MENUS[opened_by])
    await driver.perform(steps.Menu(path="File > Export > CSV"))
    assert await texts(driver) == ["csv;"]


async def test_dragging_works_by_html_and_by_the_pointer(show):
    driver = await show(f"""{LOG}<p id="card" draggable="true">Card</p>
      <p id="bin" ondragover="return false" ondrop="log('dropped')" style="margin-top: 1500px">Bin</p>
      <p id="knob" style="user-select: none"
      onpointerdown="start = event.x; this.setPointerCapture(event.pointerId)"
         onpointerup="log(Math.round(event.x - start))">Knob</p>""")
    await driver.perform(steps.Drag(target=css("#card"), to=css("#bin")))
    await driver.perform(steps.Drag(target=css("#knob"), dx=40))
    assert await texts(driver) == ["dropped;40;"]


async def test_the_page_and_a_pane_scroll(show):
    driver = await show(f"""{LOG}<div style="height: 99px; overflow: auto" onscroll="log(this.scrollTop)">
      <p style="height: 900px"></p></div><p style="height: 5000px"></p>
      <script>onscroll = () => log(scrollY)</script>""")
    await driver.perform(steps.Scroll(target=css("div"), dy=120))
    await driver.perform(steps.Scroll(dy=700))
    assert await texts(driver) == ["120;700;"]


async def test_a_file_is_uploaded_through_a_hidden_or_a_detached_input(show, tmp_path):
    (tmp_path / "a.txt").write_text("first")
    driver = await show(f"""{LOG}<script>
      const read = async ({{ target }}) => log(await target.files[0].text())</script>
      <input type="file" hidden onchange="read(event)"><button onclick="
        Object.assign(document.createElement('input'),
      {{ type: 'file', onchange: read }}).click()">Import</button>""")
    await driver.perform(steps.Upload(target=css("input"), file=str(tmp_path / "a.txt")))
    await driver.perform(steps.Upload(target=button("Import"), file="b.txt", content="second"))
    assert await texts(driver) == ["first;second;"]
    await click(driver, "Import")
    assert told(driver, "dialog") == ["file chooser (an upload step answers it)"]


@pytest.mark.parametrize(
    "script",
    [
        """Object.assign(document.createElement('a'),
          { download: 'a.csv', href: window.URL.createObjectURL(new Blob(['1,2'])) }).click()""",
        "location = '/file'",
        "window.open('/file')",
    ],
    ids=["a blob", "an attachment", "in a new window"],
)
async def test_a_download_is_whole_when_the_action_returns(show, site, script):
    site.pages["/file"] = lambda request: (
        200,
        "1,2",
        {"Content-Disposition": 'attachment; filename="a.csv"'},
    )
    driver = await show(f'<button onclick="{script}">Export</button>')
    await click(driver, "Export")
    assert [(each.kind, each.text, each.file.read_text()) for each in driver.signals] == [
        ("download", "a.csv", "1,2")
    ]
    assert await texts(driver, "button") == ["Export"]


async def test_reload_and_back_return_on_the_loaded_page(show, site):
    site.pages["/next"] = (
        "<output></output><script>document.querySelector('output').value = sessionStorage.n += 'x'</script>"
    )
    driver = await show("<h1>Home</h1><script>sessionStorage.n = ''</script>")
    await driver.perform(steps.Goto(url="/next"))
    await driver.perform(steps.Reload())
    assert await texts(driver) == ["xx"]
    await driver.perform(steps.Back())
    assert (await driver.location(), await texts(driver, "h1")) == ("/", ["Home"])
    with pytest.raises(ActionError, match="no page to go back to"):
        await driver.perform(steps.Back())


async def test_a_copy_button_may_use_the_clipboard(show):
    copy = "navigator.clipboard.writeText('a').then(() => log('copied'))"
    driver = await show(f'{LOG}<button onclick="{copy}">Copy</button>')
    await click(driver, "Copy")
    await driver.perform(steps.Hover(target=Target(text="copied")))
    assert driver.signals == []


async def test_a_time_is_taken_however_the_browser_writes_it_and_nonsense_is_not(show):
    driver = await show('<input type="datetime-local">')
    await driver.perform(steps.Type(target=css("input"), text="2026-02-03T07:00:00"))
    with pytest.raises(NotActionable, match="does not take that value"):
        await driver.perform(steps.Type(target=css("input"), text="2026-02-31T07:00"))
    assert await values(driver, "input") == ["2026-02-03T07:00"]


async def test_the_label_of_a_tick_that_is_not_drawn_stands_for_it_in_the_tree(show):
    driver = await show("""<input type="radio" name="side" id="left" hidden><label for="left">Left</label>
      <input type="radio" name="side" id="right"><label for="right">Right</label>""")

    async def labels():
        nodes = (await driver.tree()).walk()
        return {node.value: set(node.states) for node in nodes if "clickable" in node.states}

    assert await labels() == {"Left": {"clickable"}}
    await driver.perform(steps.Click(target=Target(text="Left")))
    assert await labels() == {"Left": {"clickable", "checked"}}
