"""The actions that fill in a form."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from qaloop.core.steps import Action, Click, Press, Select, SetValue, Type
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Identity, Scriptable
from qaloop.screens.controls import Control
from qaloop.screens.values import PICKED, Hint, value_for
from qaloop.screens.words import destroys

HINTS = Path(__file__).with_name("hints.js")
CONSENT = ("agree", "accept", "terms", "consent")


async def entry_for(driver: Driver, field: Control, is_awkward: bool = False) -> Action | None:
    """None where the field is best left as it is. Plausible values go only into empty fields."""
    node = field.node
    if node.role in ("checkbox", "radio"):
        is_needed = any(word in field.name.lower() for word in CONSENT) or (
            node.role == "radio" and not field.turn
        )
        if not is_needed or "checked" in node.states:
            return None
        return SetValue(target=(await _identify(driver, field)).target, value=True)
    if options := choices_in(field):
        if node.value.strip(" -–—") and not node.value.lower().startswith(("-", "select", "choose")):
            return None
        return Select(target=(await _identify(driver, field)).target, option=options[-1 if is_awkward else 0])
    if node.children or node.role in ("slider", "listbox") or (node.value and not is_awkward):
        return None
    identity = await _identify(driver, field)
    hint = await hint_for(driver, identity.id)
    if not (text := value_for(node.role, field.name, hint, is_awkward)):
        return None
    return text_entry(identity.target, hint, text)


def text_entry(target: Target, hint: Hint, text: str) -> Action:
    return SetValue(target=target, value=text) if hint.type in PICKED else Type(target=target, text=text)


def takes_text(field: Control) -> bool:
    node = field.node
    has_options = any(each.role == "option" for each in node.children)
    return node.role in ("textbox", "searchbox", "spinbutton", "combobox") and not has_options


def drawn_choice(target: Target, field: Control, rng: Random) -> Action:
    """Any change to a field that takes no text."""
    node = field.node
    if node.role == "slider":
        return Press(key=rng.choice(["Home", "End", "ArrowRight"]), target=target)
    options = [
        each for each in node.walk() if each.role == "option" and each.name and "disabled" not in each.states
    ]
    if not (others := [each.name for each in options if "selected" not in each.states]):
        return Click(target=target)
    return Select(target=target, option=rng.choice(others))


def choices_in(field: Control) -> list[str]:
    """The options that are not chosen now, but for such as "Delete selected"."""
    options = (node for node in field.node.walk() if node.role == "option" and not destroys(node.name))
    return [each.name for each in options if each.name and {"selected", "disabled"}.isdisjoint(each.states)]


async def hint_for(driver: Driver, element_id: str) -> Hint:
    return (await hints_of(driver, [element_id]))[0]


async def hints_for(driver: Driver, fields: Sequence[Control]) -> list[Hint]:
    return await hints_of(driver, [field.node.ref or "" for field in fields])


async def hints_of(driver: Driver, handles: list[str]) -> list[Hint]:
    """Takes the refs of nodes, or the ids of elements."""
    frames = await driver.evaluate(HINTS, handles) if isinstance(driver, Scriptable) else []
    return [next((Hint(**frame[at]) for frame in frames if frame[at]), Hint()) for at in range(len(handles))]


async def _identify(driver: Driver, field: Control) -> Identity:
    return await driver.identify(field.node.ref or "")
