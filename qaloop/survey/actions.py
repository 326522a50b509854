"""Carrying out the moves that use the app."""

from qaloop.core.errors import ActionError, Covered
from qaloop.core.map import Move
from qaloop.core.steps import Action, As, Click, Goto, Hover, Press, Select, Type
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Identity
from qaloop.engine.navigator import Navigator
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.data_guard import guarded
from qaloop.screens.filling import choices_in, entry_for
from qaloop.screens.forms import Form, forms_of, same_form
from qaloop.screens.values import PLAIN_EMAIL, PLAIN_TEXT
from qaloop.screens.view import View, read_view
from qaloop.screens.words import DISMISSING
from qaloop.survey.form_sender import MOST_FIELDS

MOST_REFUSALS = 2
"""Each field that cannot be filled costs a wait."""


async def open_link(navigator: Navigator, move: Move) -> None:
    way = move.route.steps if move.needs_route else [s for s in move.route.steps if isinstance(s, As)][-1:]
    steps = (*way, *([Goto(url=move.url)] if move.url else []))
    if move.link:
        steps = (*move.route.steps, Click(target=move.link))
    await navigator.go(move.route.model_copy(update={"steps": steps}))


async def operate(
    navigator: Navigator, driver: Driver, move: Move, view: View, can_undo: bool
) -> tuple[Control, Identity]:
    control = _control_in(view, move.control)
    identity = await driver.identify(control.node.ref or "")
    action: Action = Click(target=identity.target)
    if move.kind == "hover":
        action = Hover(target=identity.target)
    elif control.node.role == "combobox" and (options := choices_in(control)):
        action = Select(target=identity.target, option=options[-1])
    route = navigator.route
    try:
        async with guarded(driver, can_undo, [control]):
            await navigator.step(action)
    except Covered:
        # A banner or a welcome may lie over the whole screen.
        closer = next((each for each in controls_of(view) if DISMISSING.match(each.name)), None)
        if not closer or closer.key == control.key:
            raise
        navigator.route = route
        async with guarded(driver, can_undo, [closer, control]):
            await navigator.step(Click(target=(await driver.identify(closer.node.ref or "")).target))
            await navigator.step(action)
    return control, identity


async def fill(
    navigator: Navigator, driver: Driver, move: Move, view: View, can_undo: bool
) -> tuple[Form, View]:
    """Gives the form, and the screen from which it was sent."""
    if not (form := next((each for each in forms_of(controls_of(view)) if each.key == move.control), None)):
        raise ActionError(f"{move.label} is gone.")
    async with guarded(driver, can_undo, form.controls):
        last = await _enter_values(navigator, driver, form, move, can_undo)
        filled = await read_view(driver)
    button = (same_form(form, filled) or form).button or form.button  # It may have been disabled until now.
    async with guarded(driver, can_undo, [*form.fields, button] if button else form.fields):
        if button:
            await navigator.step(Click(target=(await driver.identify(button.node.ref or "")).target))
        elif last:
            await navigator.step(Press(key="Enter", target=last))
    return form, filled


async def _enter_values(
    navigator: Navigator, driver: Driver, form: Form, move: Move, can_undo: bool
) -> Target | None:
    """Gives the last field filled.

    What a field holds is replaced only if that can be undone: it may be the login's own address.
    """
    refusals, last = 0, None
    for field in form.fields[:MOST_FIELDS]:
        try:
            if entry := await entry_for(
                driver, field, move.is_awkward and (can_undo or not field.node.value)
            ):
                await navigator.act(_with_own_text(entry, move))
                last = getattr(entry, "target", None)
        except ActionError:
            if (refusals := refusals + 1) >= MOST_REFUSALS:
                break
    return last


def _with_own_text(entry: Action, move: Move) -> Action:
    own = {PLAIN_TEXT: move.mark, PLAIN_EMAIL: move.email}.get(entry.text) if isinstance(entry, Type) else ""
    return entry.model_copy(update={"text": own}) if own else entry


async def link_of(move: Move, driver: Driver) -> Target:
    """On the screen that offers it."""
    if move.link:
        return move.link
    return (await driver.identify(_control_in(await read_view(driver), move.control).node.ref or "")).target


def _control_in(view: View, key: str) -> Control:
    if control := next((each for each in controls_of(view) if each.key == key), None):
        return control
    raise ActionError("The control is gone.")
