import time
from io import BytesIO

import pytest
from PIL import Image

from qaloop.core.conditions import Condition
from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.steps import Click, Goto, Select, Type
from qaloop.core.targets import Target
from tests.support.site import Site

SAVE = Target(role="button", name="Save")


async def text_of(driver, css):
    return [element.text for element in await driver.find(Target(css=css))]


async def ref_of(driver, role, nth=0):
    return [node.ref for node in (await driver.tree()).walk() if node.role == role][nth]


async def test_an_action_returns_after_the_timer_and_request_that_it_began(show, site):
    site.pages["/slow"] = lambda request: time.sleep(0.3) or (200, "loaded")
    driver = await show("""<button>Save</button><p></p><script>
      document.querySelector("button").onclick = () => setTimeout(async () => {
        document.querySelector("p").textContent = await (await fetch("/slow")).text() }, 200)</script>""")
    await driver.perform(Click(target=SAVE))
    assert await text_of(driver, "p") == ["loaded"]


async def test_a_click_on_a_link_returns_on_the_next_page(show, site):
    site.pages["/next"] = lambda request: time.sleep(0.3) or (200, "<h1>Next</h1>")
    driver = await show('<a href="/next">Go</a>')
    await driver.perform(Click(target=Target(role="link", name="Go")))
    assert (await driver.location(), await text_of(driver, "h1")) == ("/next", ["Next"])


async def test_an_ambiguous_target_lists_its_matches(show):
    driver = await show("<button>Save draft</button><button>Save copy</button>")
    with pytest.raises(ActionError, match='matches 2 elements: "Save draft", "Save copy"'):
        await driver.perform(Click(target=Target(text="Save")))


async def test_a_covered_target_names_its_cover(show):
    driver = await show('<button>Save</button><div id="veil" style="position:fixed;inset:0"></div>')
    with pytest.raises(ActionError, match='covered by <div id="veil">'):
        await driver.perform(Click(target=SAVE))


async def test_fields_are_filled_through_frames(show):
    driver = await show(
        '<iframe srcdoc="<input aria-label=Name><select><option>A<option>B</select>"></iframe>'
    )
    await driver.perform(Type(target=Target(role="textbox", name="Name"), text="Milk"))
    await driver.perform(Select(target=Target(role="combobox"), option="B"))
    assert [each.value for each in await driver.find(Target(css="input, select"))] == ["Milk", "B"]


async def test_a_ref_becomes_the_plainest_target_that_is_unique(show):
    driver = await show("""<button>Save</button><button class="icon"></button>
      <ul><li><button>Delete</button><li><button>Delete</button></ul>""")
    targets = [(await driver.identify(await ref_of(driver, "button", nth))).target for nth in (0, 1, 3)]
    assert targets == [
        SAVE,
        Target(role="button", css="button.icon"),
        Target(role="button", name="Delete", nth=1),
    ]


async def test_an_element_in_a_frame_keeps_its_role(show):
    driver = await show('<iframe srcdoc="<button>Save</button>"></iframe>')
    assert (await driver.identify(await ref_of(driver, "button"))).target == SAVE


async def test_a_ref_from_an_earlier_page_fails(show):
    driver = await show("<button>Save</button>")
    ref = await ref_of(driver, "button")
    await driver.perform(Goto(url="/"))
    with pytest.raises(ActionError, match="no longer on the page"):
        await driver.identify(ref)


async def test_errors_failed_requests_and_dialogs_are_signalled(show):
    driver = await show('<img src="/gone.png"><script>alert("Hello"); null.x</script>')
    assert {(signal.kind, signal.text) for signal in driver.signals} == {
        ("dialog", "alert: Hello"),
        ("script-error", "TypeError: Cannot read properties of null (reading 'x')"),
        ("failed-request", "GET /gone.png answered 404"),
    }


async def test_another_origin_gets_no_request(show):
    with Site() as other:
        driver = await show(f'<img src="{other.url}logo.png">')
        with pytest.raises(ActionError, match="outside the app"):
            await driver.perform(Goto(url=other.url))
    assert (other.requests, [signal.kind for signal in driver.signals]) == ([], ["blocked-origin"])


async def test_a_write_is_blocked_unless_allowed(show, site):
    driver = await show('<form method="post"><button>Save</button></form>')
    driver.writes_allowed = False
    with pytest.raises(WriteBlocked, match="POST / was blocked"):
        await driver.perform(Click(target=SAVE))
    assert ("POST", "/") not in site.requests


async def test_size_and_theme_change_in_place(show):
    driver = await show("<style>@media (prefers-color-scheme: dark) { body { background: #000 } }</style>")
    await driver.set_condition(Condition(width=390, height=844, theme="dark"))
    picture = Image.open(BytesIO(await driver.screenshot())).convert("RGB")
    assert (picture.size, picture.getpixel((5, 5))) == ((390, 844), (0, 0, 0))


async def test_a_screenshot_outlines_a_culprit_below_the_fold(show):
    driver = await show('<button style="margin-top:3000px">Save</button>')
    picture = Image.open(BytesIO(await driver.screenshot([SAVE])))
    assert (255, 45, 85) in {colour for _, colour in picture.getcolors(100_000)}
