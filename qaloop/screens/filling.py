"""The actions that fill in a form."""

from pathlib import Path

from qaloop.core.steps import Action, Select, SetValue, Type
from qaloop.drivers.protocol import Driver, Identity, Scriptable
from qaloop.screens.controls import Control
from qaloop.screens.values import Hint, value_for
from qaloop.screens.words import destroys

HINTS = Path(__file__).with_name("hints.js")
PICKED = ("date", "time", "month", "week", "datetime-local", "color")
"""Fields whose value is chosen rather than typed."""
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
    if hint.type in PICKED:
        return SetValue(target=identity.target, value=text)
    return Type(target=identity.target, text=text)


def choices_in(field: Control) -> list[str]:
    """The options that are not chosen now, but for such as "Delete selected"."""
    options = (node for node in field.node.walk() if node.role == "option" and not destroys(node.name))
    return [each.name for each in options if each.name and {"selected", "disabled"}.isdisjoint(each.states)]


async def hint_for(driver: Driver, element_id: str) -> Hint:
    answers = await driver.evaluate(HINTS, element_id) if isinstance(driver, Scriptable) else []
    return next((Hint(**answer) for answer in answers if answer), Hint())


async def _identify(driver: Driver, field: Control) -> Identity:
    return await driver.identify(field.node.ref or "")
