"""What is inert, or behind a modal dialog, is not on offer."""

import pytest

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.tools.lines import lines_of_screen
from tests.support.driving import button, click, texts

PAGE = """<h1>Drafts</h1><button onclick="out.value = 'page'">Delete</button><output id="out"></output>"""
INSIDE = """<button onclick="out.value = 'dialog'">Delete</button>"""
BOX = "position: fixed; inset: 30%; background: white"
MODALS = {
    "native": f"<dialog id='d'>{INSIDE}</dialog><script>d.showModal()</script>",
    "aria": f"""<div style="position: fixed; inset: 0; background: #0008"></div>
      <div role="dialog" aria-modal="true" style="{BOX}">{INSIDE}</div>""",
}


async def names(driver):
    return [node.name for node in (await driver.tree()).walk() if node.role in ("button", "heading", "link")]


@pytest.mark.parametrize("modal", MODALS)
async def test_only_the_dialog_is_in_the_tree_and_answers_to_a_target(show, modal):
    driver = await show(PAGE + MODALS[modal])
    assert await names(driver) == ["Delete"]
    await click(driver, "Delete")
    assert await texts(driver) == ["dialog"], "An expectation still reads what only the page has."


async def test_a_flow_that_counts_the_page_behind_the_dialog_keeps_its_meaning(show):
    driver = await show(PAGE + MODALS["native"])
    assert await driver.find(Target(role="button", nth=1)) == await driver.find(button("Delete"))


async def test_a_list_that_opens_above_a_dialog_is_on_offer(show):
    above = '<div style="position: absolute; top: 50%; left: 50%"><button>Large</button></div>'
    assert await names(await show(PAGE + MODALS["aria"] + above)) == ["Delete", "Large"]


async def test_a_banner_that_only_calls_itself_modal_hides_nothing_and_comes_first(show):
    banner = """<div role="dialog" aria-modal="true" style="position: fixed; bottom: 0">
      <button>Accept</button></div>"""
    driver = await show(PAGE + banner)
    assert await names(driver) == ["Drafts", "Delete", "Accept"]
    assert lines_of_screen(await driver.tree())[0].role == "dialog"


async def test_an_inert_part_is_not_in_the_tree_and_cannot_be_used(show, impatient):
    driver = await show(PAGE + '<nav inert><a href="/x">Drawer</a><input></nav>')
    assert await names(driver) == ["Drafts", "Delete"]
    for step in (steps.Click(target=Target(role="link")), steps.Type(target=Target(css="input"), text="a")):
        with pytest.raises(ActionError, match="it is inert"):
            await driver.perform(step)
