"""What each kind of app must implement to get a `TreeDriver`: reading its tree, and basic gestures."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import NotActionable
from qaloop.drivers.capabilities import Capability, Unable
from qaloop.drivers.trees.widgets import TYPED, Widget

Point = tuple[float, float]

MOST_ERASED = 500
"""Characters, where each takes a key press."""


@dataclass(frozen=True)
class Located:
    """The widget that a step's target names, from a snapshot taken just now."""

    widget: Widget
    reach: Point | None
    """A point on it that nothing covers, if it has bounds and is in view."""

    @property
    def point(self) -> Point:
        if not self.reach:
            raise NotActionable("it is outside the window." if self.widget.bounds else "it has no bounds.")
        return self.reach


class Surface(ABC):
    """The connection to one kind of app.

    A method that serves a capability is called only if that is declared. None need wait for its effect. Raise
    `AppError` if the app has gone away, and `NotActionable` for a step that it refuses.
    """

    capabilities: frozenset[Capability] = frozenset()
    opens_at_any_size = False
    """Whether it can open at any size, even without the capability `sizes` to change it afterwards."""
    quiet_seconds = 0.1
    """Unless `idle` knows better, the app has settled when its tree has not changed for this long."""
    effect_seconds = 0.4
    """How long an action may take to change the tree at all."""
    reuse_share = 0.25
    """A tree is reused for this share of the time that it took to read."""

    @abstractmethod
    async def open(self, condition: Condition) -> None:
        """Attaches afresh, to an app that may have restarted. It may begin at `condition` or leave that to
        `resize` and `set_theme`, which are called next."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def read(self) -> Widget: ...

    @abstractmethod
    async def click(self, located: Located, how: steps.Pointing) -> None:
        """Anything but a plain `Click` comes only with `pointer`. `how.at` is in `located.point` already."""

    @abstractmethod
    async def type(self, located: Located, text: str) -> None:
        """Replaces what the field holds."""

    async def set_value(self, located: Located, value: str) -> None:
        if located.widget.role not in TYPED:
            raise Unable(
                f"This app's driver cannot set a {located.widget.role}. Use keys, a click or a drag."
            )
        await self.type(located, value)

    async def idle(self) -> bool:
        """True once the app itself has said that it has done all it was asked. False if it cannot say."""
        return False

    async def location(self) -> str:
        return "/"

    async def navigate(self, action: steps.Goto | steps.Reload | steps.Back | steps.CloseWindow) -> None:
        """With `addresses`, and for `CloseWindow`."""
        raise Unable(f"{action}: this app's driver cannot do that.")

    async def upload(self, located: Located, action: steps.Upload) -> None:
        raise Unable(f"{action}: this app's driver cannot do that.")

    async def press(self, key: str, located: Located | None) -> None:
        """With `keys`. The key is in its W3C spelling, like `Control+s`. A click focuses `located`."""
        raise NotImplementedError

    async def hover(self, located: Located, how: steps.Hover) -> None:
        """With `pointer`."""
        raise NotImplementedError

    async def drag(self, located: Located, to: Located | None, dx: int, dy: int) -> None:
        """With `pointer`. It ends that far from `to`, or else from where it began."""
        raise NotImplementedError

    async def scroll(self, over: Located, dx: float, dy: float) -> None:
        """With `pointer`. `over` may be the window. A positive `dy` goes down the content."""
        raise NotImplementedError

    async def resize(self, width: int, height: int) -> None:
        """With `sizes`."""
        raise NotImplementedError

    async def set_theme(self, theme: str) -> None:
        """With `themes`."""
        raise NotImplementedError

    async def picture(self) -> bytes:
        """With `screenshots`: a PNG of the window, in the pixels of its bounds."""
        raise NotImplementedError


Held, Hindered = Located, NotActionable  # Their names in release 0.1.


def value_now(window: Widget, field: Widget) -> str | None:
    """The value in this tree of a field that comes from an earlier one."""
    if (window.role, window.name, window.handle) == (field.role, field.name, field.handle):
        return window.value
    return next((value for each in window.children if (value := value_now(each, field)) is not None), None)


async def erase(
    field: Widget, press: Callable[[str], Awaitable[None]], read: Callable[[], Awaitable[Widget]]
) -> None:
    """Empties the focused field by key presses, for an app whose own tool can only add text."""
    if not field.value:
        return
    for key in ("Control+a", "Backspace"):
        await press(key)
    if left := value_now(await read(), field):
        for key in ("End", *["Backspace"] * min(len(left), MOST_ERASED)):
            await press(key)
        if value_now(await read(), field):
            raise NotActionable("no key empties it.")
