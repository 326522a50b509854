"""What every kind of app offers to flows, walkers and tools."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from qaloop.core.browser_state import BrowserState
from qaloop.core.conditions import Condition
from qaloop.core.config import AppConfig
from qaloop.core.nodes import Element, Node
from qaloop.core.script_runs import ScriptRun
from qaloop.core.signals import Request, Signal
from qaloop.core.steps import Action, AnyStep
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Capability
from qaloop.drivers.writes import WriteGuard

PATIENCE_SECONDS = 3.0
"""How long a step waits for its target or expectation once the app has settled."""
_is_in_a_hurry = ContextVar("is_in_a_hurry", default=False)


def patience() -> float:
    """How long an action waits for its target."""
    return 0.0 if _is_in_a_hurry.get() else PATIENCE_SECONDS


@contextmanager
def in_a_hurry() -> Iterator[None]:
    """For actions that are only guesses: one that cannot be made at once is not worth a wait."""
    token = _is_in_a_hurry.set(True)
    try:
        yield
    finally:
        _is_in_a_hurry.reset(token)


@dataclass(frozen=True)
class DriverSettings:
    url: str
    origins: tuple[str, ...] = ()
    """Other origins that pages may load. A `*` stands for any part of a host's name."""
    app: AppConfig | None = None
    """For the keys that belong to one driver. Its placeholders are not filled."""

    @property
    def display(self) -> str:
        return self.app.display if self.app else "x11"


@dataclass(frozen=True)
class Identity:
    """The ways to speak of one element."""

    id: str
    label: Target
    """Its role and its name or text, for people."""
    target: Target
    """Finds it, and nothing else, after a clean start."""
    template: str
    """The same for each copy of a repeated element."""


class Driver(Protocol):
    condition: Condition
    signals: list[Signal]
    """All since `open`, oldest first. The caller may clear it."""
    writes_allowed: bool
    """While false, requests that write are blocked and signalled."""
    read_only_origins: set[str]
    """Requests that write to these are blocked even while writes are allowed."""

    def __init__(self, settings: DriverSettings) -> None: ...

    @property
    def capabilities(self) -> frozenset[Capability]:
        """Where they depend on what the app offers, they are known once its first screen is open."""
        ...

    async def open(self, condition: Condition) -> None:
        """Begins afresh: nothing is left of earlier windows, cookies or storage."""

    async def close(self) -> None: ...

    async def set_condition(self, condition: Condition) -> None:
        """Changes size and theme in place, and returns once the app has settled."""

    async def location(self) -> str:
        """Relative to the app's origin."""
        ...

    async def tree(self) -> Node:
        """The root is named after the window. A ref never passes from one thing on screen to another."""
        ...

    async def find(self, target: Target) -> list[Element]:
        """Does not wait. Unseen matches count only where no match is visible."""
        ...

    async def identify(self, handle: str) -> Identity:
        """Takes a node's ref or an element's id. Raises `ActionError` if that element is gone."""
        ...

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        """Waits for the target, acts, and returns once the app has settled.

        Where a target is that of one of `pinned`, only that very element will do. `relaunch` and `capture`
        are the flow runner's; for those, and any that its app cannot do, a driver raises `ActionError`.
        """

    async def screenshot(self, marks: Sequence[Target] = ()) -> bytes:
        """A PNG of the window. Marked elements are outlined, and the first is scrolled to.

        Without the capability `screenshots`, it shows the tree in writing.
        """
        ...


@runtime_checkable
class Scriptable(Protocol):
    """A driver whose app has a DOM."""

    async def evaluate(self, script: Path, argument: Any = None, needs: Sequence[Path] = ()) -> list[Any]:
        """Calls the function that `script` holds in each frame; the top frame's result comes first.

        Each of `needs` runs once a document beforehand. `__qaloop.idOf(element)` gives an element's id.
        """
        ...


@runtime_checkable
class Networked(Protocol):
    """A driver that sees every request of its app."""

    requests: list[Request]
    """The latest, oldest first. It is emptied now and then."""

    @property
    def page_request(self) -> Request | None:
        """The one that brought the page on show."""
        ...


@runtime_checkable
class Measurable(Protocol):
    """A driver that sees which parts of its app's scripts run."""

    async def measure_scripts(self, is_on: bool) -> None:
        """Holds through clean starts. Scripts that are loaded already are measured only by function."""

    async def take_scripts(self) -> list[ScriptRun]:
        """What ran since the last take. `open` may lose it."""
        ...


@runtime_checkable
class Resumable(Protocol):
    """A driver that can carry over a clean start what saves time: caches, and the state after a login."""

    keeps_caches: bool
    """Lets the next `open` keep files and compiled code. Only for the same build, on data as it was."""

    async def save_state(self) -> Any:
        """Cookies and storage, or None if they cannot all be put back."""

    def restoring(self, state: Any) -> AbstractAsyncContextManager[None]:
        """After `open`. The page that is opened within it finds that state."""
        ...


@runtime_checkable
class Browsing(Protocol):
    """A driver with a browser of its own, which can hold several users' states and show qaloop's pages."""

    async def switch_profile(self, name: str) -> bool:
        """True if that profile is new, and so blank. `open` ends all but the one named by the empty text."""
        ...

    async def show_page(self, path: str, html: str) -> None:
        """With its scripts off. The path lies under `MAIL_PATH`, and can be opened again until `open`."""

    async def load_state(self, state: BrowserState) -> None: ...


@dataclass(frozen=True)
class Deed:
    """One thing that a person did in a recorded window."""

    step: AnyStep | None = None
    secret: str | None = None
    """`password` or `code`, if the step's text is one."""
    dialog_reply: dict[str, Any] | None = None
    """How they answered the dialog that the step before raised, as fields of that step."""
    wants_mail: bool = False
    is_lost: bool = False
    """No target finds the element again."""


@runtime_checkable
class Recordable(Protocol):
    """A driver whose window a person can use."""

    is_visible: bool
    """Set it before the first `open`, or after `close`."""

    async def record(self, tell: Callable[[Deed], None], on_ready: Callable[[], None]) -> None:
        """Returns when they have closed the last window."""

    async def read_state(self) -> BrowserState: ...


@dataclass(frozen=True)
class Chance:
    """What makes two runs of a page alike."""

    seed: int
    """For `Math.random`."""
    clock: float
    """What the page's clock shows at the next `open`, in seconds since 1970. It runs on from there."""


@runtime_checkable
class Repeatable(Protocol):
    """A driver that can set its pages' clock and randomness."""

    chance: Chance | None
    """Holds from the next `open` on. With None they are the real ones."""


@runtime_checkable
class Guardable(Protocol):
    """A driver that can judge each write, and refuse a confirmation."""

    guard: WriteGuard | None


@runtime_checkable
class Watchful(Protocol):
    """A driver that sees states too brief for repeated calls of `find`."""

    def watching(
        self, target: Target, on_change: Callable[[list[Element]], None]
    ) -> AbstractAsyncContextManager[None]:
        """Tells the target's matches as they are at first, and after each change that reaches the screen."""
        ...


@runtime_checkable
class Filmable(Protocol):
    """A driver that can show the window between steps too."""

    def filming(self, on_frame: Callable[[bytes], None]) -> AbstractAsyncContextManager[None]:
        """Hands over a JPEG or PNG of the current window whenever it changes, through clean starts."""
        ...
