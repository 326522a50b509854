"""A driver's own line to its app: reading the tree, and the plainest gestures."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import ActionError
from qaloop.drivers.capabilities import Capability, Unable
from qaloop.drivers.trees.aiming import Point
from qaloop.drivers.trees.widgets import TYPED, Widget


class Hindered(ActionError):
    """Its message completes a sentence about the step, as in "it is disabled."."""


@dataclass(frozen=True)
class Held:
    """The one widget that a step's target names, from a reading made just now."""

    widget: Widget
    reach: Point | None
    """A free point on it, if it has bounds and is in view."""

    @property
    def point(self) -> Point:
        if not self.reach:
            raise Hindered("it is outside the window." if self.widget.bounds else "it has no bounds.")
        return self.reach


class Surface(ABC):
    """A method that serves a capability is called only if that is declared. None need wait for its effect.

    An app that has gone away is an `AppError`; a step that it refuses is `Hindered`.
    """

    capabilities: frozenset[Capability] = frozenset()
    opens_at_any_size = False
    """Even without `sizes`, which is for changing it afterwards."""
    quiet_seconds = 0.1
    """Unless `idle` knows better, the app has settled when its tree has not changed for this long."""
    effect_seconds = 0.4
    """And this is how long an action may take to change the tree at all."""

    @abstractmethod
    async def open(self, condition: Condition) -> None:
        """Attaches afresh, to an app that may have restarted. It may begin at `condition` or leave that to
        `resize` and `set_theme`, which are called next."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def read(self) -> Widget: ...

    @abstractmethod
    async def click(self, held: Held, how: steps.Pointing) -> None:
        """Anything but a plain `Click` comes only with `pointer`. `how.at` is in `held.point` already."""

    @abstractmethod
    async def type(self, held: Held, text: str) -> None:
        """Replaces what the field holds."""

    async def set_value(self, held: Held, value: str) -> None:
        if held.widget.role not in TYPED:
            raise Unable(f"This app's driver cannot set a {held.widget.role}. Use keys, a click or a drag.")
        await self.type(held, value)

    async def idle(self) -> bool:
        """True once the app itself has said that it has done all it was asked. False if it cannot say."""
        return False

    async def location(self) -> str:
        return "/"

    async def navigate(self, action: steps.Goto | steps.Reload | steps.Back | steps.CloseWindow) -> None:
        """With `addresses`, and for `CloseWindow`."""
        raise Unable(f"{action}: this app's driver cannot do that.")

    async def upload(self, held: Held, action: steps.Upload) -> None:
        raise Unable(f"{action}: this app's driver cannot do that.")

    async def press(self, key: str, held: Held | None) -> None:
        """With `keys`. The key is in its W3C spelling, such as `Control+s`. A click on `held` focuses it."""
        raise NotImplementedError

    async def hover(self, held: Held, how: steps.Hover) -> None:
        """With `pointer`."""
        raise NotImplementedError

    async def drag(self, held: Held, to: Held | None, dx: int, dy: int) -> None:
        """With `pointer`. It ends that far from `to`, or else from where it began."""
        raise NotImplementedError

    async def scroll(self, over: Held, dx: float, dy: float) -> None:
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
