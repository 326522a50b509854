import pytest

from qaloop.core.errors import ActionError
from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from tests.support.driving import button, click, refs, texts

LIST = """<ul></ul><button onclick="items.shift(); draw()">Drop first</button><output></output><script>
  const items = ["Milk", "Eggs", "Rice"], list = document.querySelector("ul");
  const rebuild = () =>
      list.innerHTML = items.map((item) => `<li><b>${item}</b><button>Buy</button>`).join("");
  const reuse = () => { list.lastChild.remove();
      items.forEach((item, at) => list.children[at].firstChild.textContent = item) };
  list.onclick = ({ target }) => document.querySelector("output").value += target.previousSibling.textContent;
  rebuild();
"""


async def use(driver, ref):
    identity = await driver.identify(ref)
    await driver.perform(Click(target=identity.target), [identity])


async def test_a_ref_follows_its_item_through_a_rebuild_and_fails_once_it_is_gone(show):
    driver = await show(LIST + "const draw = rebuild</script>")
    milk, eggs, *_ = await refs(driver, "button")
    await click(driver, "Drop first")
    await use(driver, eggs)
    with pytest.raises(ActionError, match="no longer on the page"):
        await use(driver, milk)
    assert await texts(driver) == ["Eggs"]


async def test_a_ref_fails_when_its_element_is_reused_for_a_neighbour(show):
    driver = await show(LIST + "const draw = reuse</script>")
    milk, *_ = await refs(driver, "button")
    await click(driver, "Drop first")
    with pytest.raises(ActionError, match="no longer on the page"):
        await use(driver, milk)


async def test_a_pinned_element_is_not_swapped_for_the_one_that_took_its_place(show):
    driver = await show("""<div><button onclick="this.remove()">Delete</button>
      <button onclick="this.remove()">Delete</button></div>""")
    first = await driver.identify((await refs(driver, "button"))[0])
    await driver.perform(Click(target=first.target))
    with pytest.raises(ActionError, match="no longer on the page"):
        await driver.perform(Click(target=first.target), [first])
    assert await texts(driver, "button") == ["Delete"]


@pytest.mark.parametrize(
    "redraw",
    [
        "setInterval(() => (items.push(items.shift()), rebuild()), 150)",
        "list.onpointerover = () => (list.onpointerover = null, items.push(items.shift()), rebuild())",
    ],
    ids=["on a timer", "as the pointer arrives"],
)
async def test_a_list_that_redraws_under_the_click_gets_it_on_the_right_item(show, redraw):
    driver = await show(f"{LIST}{redraw}</script>")
    for _ in range(3):
        await driver.perform(Click(target=Target(role="button", within=Target(role="listitem", text="Eggs"))))
    assert await texts(driver) == ["Eggs" * 3]


async def test_a_ref_outlives_a_change_of_its_label(show):
    driver = await show("""<button onclick="this.textContent += '!'">Count</button>""")
    [ref] = await refs(driver, "button")
    await use(driver, ref)
    await use(driver, ref)
    assert (await texts(driver, "button"), await refs(driver, "button")) == (["Count!!"], [ref])


async def test_no_ref_is_given_twice_across_pages_and_popups(show):
    driver = await show("""<button onclick="window.open('/')">Open</button>""")
    seen = await refs(driver, "button")
    await driver.perform(Goto(url="/"))
    seen += await refs(driver, "button")
    await click(driver, "Open")
    seen += await refs(driver, "button")
    assert len(set(seen)) == 3
    with pytest.raises(ActionError, match="no longer on the page"):
        await driver.identify(seen[0])


async def test_a_ref_becomes_the_plainest_target_that_is_unique(show):
    driver = await show("""<button>Save</button><button class="icon"></button>
      <ul><li><button>Delete</button><li><button>Delete</button></ul>
      <table><tr><td>Milk<td><button>Edit</button><tr><td>Eggs<td><button>Edit</button></table>
      <iframe srcdoc="<button>Send</button>"></iframe>""")
    found = await refs(driver, "button")
    assert [(await driver.identify(found[at])).target for at in (0, 1, 3, 5, 6)] == [
        button("Save"),
        Target(role="button", css="button.icon"),
        Target(role="button", name="Delete", nth=1),
        Target(role="button", name="Edit", within=Target(role="row", text="Eggs")),
        button("Send"),
    ]
