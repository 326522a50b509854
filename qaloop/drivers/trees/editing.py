"""Replacing a field's text in an app whose own tool can only add to it."""

from collections.abc import Awaitable, Callable

from qaloop.drivers.trees.surface import Hindered
from qaloop.drivers.trees.widgets import Widget

MOST_ERASED = 500
"""Characters, where each takes a key press."""


def value_now(window: Widget, field: Widget) -> str | None:
    """What `field`, from an earlier reading, holds in this one."""
    if (window.role, window.name, window.handle) == (field.role, field.name, field.handle):
        return window.value
    return next((value for each in window.children if (value := value_now(each, field)) is not None), None)


async def erase(
    field: Widget, press: Callable[[str], Awaitable[None]], read: Callable[[], Awaitable[Widget]]
) -> None:
    """The field has the focus. Not every home-made one knows Control+a."""
    if not field.value:
        return
    for key in ("Control+a", "Backspace"):
        await press(key)
    if left := value_now(await read(), field):
        for key in ("End", *["Backspace"] * min(len(left), MOST_ERASED)):
            await press(key)
        if value_now(await read(), field):
            raise Hindered("no key empties it.")
