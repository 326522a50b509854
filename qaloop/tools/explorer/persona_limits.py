"""Holds an explorer to what its persona can do, whatever the model tries."""

from qaloop.core.errors import UsageError
from qaloop.core.personas import Persona
from qaloop.core.steps import Action, ChangeCondition, Drag, Pointing, Scroll
from qaloop.drivers.protocol import Driver

POINTER_TOOLS = ("ui_click", "ui_hover", "ui_drag", "ui_scroll")
PICTURE_TOOLS = ("ui_screenshot",)


def may_use(persona: Persona, tool: str) -> bool:
    return tool not in POINTER_TOOLS * (not persona.pointer) + PICTURE_TOOLS * (not persona.screenshots)


async def require_able(persona: Persona, driver: Driver, action: Action) -> None:
    if isinstance(action, ChangeCondition):
        wanted = action.applied_to(driver.condition)
        if persona.applied_to(wanted) != wanted:
            raise UsageError(f"This persona stays at {driver.condition}.")
    elif not persona.pointer:
        if isinstance(action, Pointing | Drag | Scroll):
            raise UsageError("This persona has no pointer. Use keys.")
        # Naming an element would be a way to jump to it.
        target = getattr(action, "target", None)
        if target and not any("focused" in element.states for element in await driver.find(target)):
            raise UsageError("This persona has no pointer. Press Tab until that element has the focus.")
