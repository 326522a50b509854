import pytest

from qaloop.core.errors import ActionError
from qaloop.core.steps import Click, ExpectText, Type
from qaloop.core.targets import Target
from tests.support.driving import button, click, refs, texts

DONE = """<button onclick="this.textContent = 'Done'">Go</button>"""
SHADOWS = """<div id="outer"></div><script>
  const inner = document.querySelector("#outer").attachShadow({ mode: "open" })
      .appendChild(document.createElement("div"));
  inner.attachShadow({ mode: "closed" }).innerHTML = `DONE`</script>""".replace("DONE", DONE)
PLACES = {
    "far below the fold": f'<div style="height: 20000px"></div>{DONE}',
    "under a sticky bar": f"""<div style="position: fixed; inset: 0 0 40% 0"></div>
        <div style="height: 3000px"></div>{DONE}<div style="height: 3000px"></div>""",
    "in a scrolling pane": f"""<div style="height: 80px; overflow: auto">
        <p style="height: 900px"></p>{DONE}</div>""",
    "in a frame": '<p style="height: 2000px"></p><iframe src="/inner" style="padding: 30px"></iframe>',
    "in another site's frame": '<p style="height: 2000px"></p><iframe src="PARTNERinner"></iframe>',
    "in a scaled frame in a frame": """<iframe style="scale: 0.6"
      srcdoc="<iframe src='/inner'></iframe>"></iframe>""",
    "in nested shadow roots": SHADOWS,
}


@pytest.mark.parametrize("place", PLACES)
async def test_a_target_is_seen_and_clicked_wherever_it_is(show, site, partner, place):
    site.pages["/inner"] = DONE
    driver = await show(PLACES[place].replace("PARTNER", partner))
    [ref] = await refs(driver, "button")
    assert (await driver.identify(ref)).target == button("Go")
    await click(driver, "Go")
    assert len(await driver.find(button("Done"))) == 1


async def test_within_and_css_reach_into_frames_and_shadow_roots(show):
    driver = await show(f'{SHADOWS}<aside><iframe srcdoc="<button>Framed</button>"></iframe></aside>')
    assert await texts(driver, "#outer > div > button") == ["Go"]
    inside = await driver.find(Target(role="button", within=Target(css="aside")))
    assert [each.text for each in inside] == ["Framed"]


async def test_a_div_with_only_a_click_handler_is_offered_and_works(show):
    driver = await show("""<div>Plain</div><div id="it">Open</div><script>
      it.addEventListener("click", () => it.textContent = "Opened")</script>""")
    [node] = [node for node in (await driver.tree()).walk() if "clickable" in node.states]
    await driver.perform(Click(target=(await driver.identify(node.ref)).target))
    assert await texts(driver, "div") == ["Plain", "Opened"]


VEIL = '<div id="veil" style="position: fixed; inset: 0">We use cookies</div>'


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (f"<button>Go</button>{VEIL}", 'covered by <div id="veil"> "We use cookies"'),
        (f'<iframe srcdoc="<button>Go</button>"></iframe>{VEIL}', 'covered by <div id="veil">'),
        ("<button disabled>Go</button>", "it is disabled"),
        ("<button hidden>Go</button>", 'There is no button "Go" on the page'),
        (
            "<ul><li>Milk <button>Go</button><li>Eggs <button>Go</button></ul>",
            'matches 2 elements: "Go" beside "Milk", "Go" beside "Eggs". Add within or nth',
        ),
    ],
)
@pytest.mark.usefixtures("impatient")
async def test_a_target_that_cannot_be_clicked_says_why(show, page, message):
    with pytest.raises(ActionError, match=message):
        await click(await show(page), "Go")


@pytest.mark.usefixtures("impatient")
async def test_a_field_behind_a_modal_layer_takes_no_text(show):
    driver = await show(f"<input>{VEIL}")
    with pytest.raises(ActionError, match="covered by"):
        await driver.perform(Type(target=Target(role="textbox"), text="x"))


async def test_each_field_of_a_target_narrows_it(show):
    driver = await show("""<p>Fresh <b>milk</b></p><p hidden>Fresh milk</p>
      <label>Size <input value="L"></label>
      <i data-testid="tag">One</i><i>Two</i><table><tr><td>Ann</td><td>Lee</td></tr></table>""")
    for target, expected in [
        (Target(text="fresh MILK"), ["Fresh milk"]),
        (Target(test_id="tag"), ["One"]),
        (Target(xpath="//i", nth=1), ["Two"]),
        (Target(role="row", text="Ann Lee"), ["Ann\tLee"]),
        (Target(role="cell", name="An"), []),
    ]:
        assert [each.text for each in await driver.find(target)] == expected
    assert [each.value for each in await driver.find(Target(name="Size"))] == ["L"]
    for target in (Target(css="p["), Target(xpath="//p[")):
        with pytest.raises(ActionError, match="is not a valid target"):
            await driver.find(target)


NAMES = """
  <button aria-label="Close">×</button><button><img alt="Print" src="data:,"> page</button>
  <button title="Tip"></button><button><span aria-hidden="true">★</span> Star<span hidden>red</span></button>
  <a href="/"><div>Two</div><div>blocks</div></a><a href="/">In<b>line</b></a>
      <a href="/" class="more">Read</a>
  <style>.more::after { content: " more" }</style><a href="/"><svg><title>Home</title></svg></a>
  <label>Wrapped <input></label>
      <label for="f">For</label><input id="f" placeholder="No"><input placeholder="Hint">
  <p id="a" hidden>Far</p><p id="b">away</p><input aria-labelledby="a b"><input type="submit">
      <input type="search" title="Find">
  <label><input type="checkbox"> Every <input type="number" value="3" aria-label="Days"> days</label>
  <label>Size <select><option>Small<option>Large</select></label><fieldset><legend>Ship to</legend></fieldset>
  <label>Password <input type="password"></label><h2>A <em>big</em> day</h2><nav aria-label="Main">x</nav>
  <table><caption>Stock</caption><tr><th>Item<th>Count<tr><th>Milk<td>2</table><div role="tab">First</div>"""


async def test_roles_and_names_are_those_that_playwright_gives(show):
    driver = await show(NAMES)
    named = [(node.role, node.name) for node in (await driver.tree()).walk() if node.name and node.ref]
    assert len(named) == 25
    for role, name in named:
        assert (role, name, await driver._page.get_by_role(role, name=name, exact=True).count()) == (
            role,
            name,
            1,
        )


async def test_a_lone_surrogate_reaches_nobody(show):
    driver = await show("""<button></button><script>document.title = "\\ud83d";
      document.querySelector("button").textContent = "Cut \\ud83d"; console.error("\\ud83d")</script>""")
    tree, identity = await driver.tree(), await driver.identify((await refs(driver, "button"))[0])
    await driver.perform(Click(target=identity.target))
    said = [tree.name, tree.children[0].name, *await texts(driver, "button"), driver.signals[0].text]
    assert all(text.encode() for text in said) and said[1].startswith("Cut")


async def test_text_is_what_is_drawn_in_the_case_that_a_snapshot_gives(show):
    driver = await show('<p style="text-transform: uppercase">Two <b>notes</b><i hidden>!</i><br>left</p>')
    assert await texts(driver, "p") == ["Two notes\nleft"]


@pytest.mark.parametrize(("shown", "written"), [("Cr\u00e9er", "Cre\u0301er"), ("Cre\u0301er", "Cr\u00e9er")])
async def test_an_accent_matches_however_it_was_saved(show, shown, written):
    driver = await show(f"<button>{shown}</button>")
    for target in (button(written), Target(text=written)):
        [element] = await driver.find(target)
        assert ExpectText(target=target, equals=written).accepts(element.text)
