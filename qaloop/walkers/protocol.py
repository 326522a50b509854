"""What a walker is handed, and what it answers."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from qaloop.core.config import WalkersConfig
from qaloop.core.errors import ActionError
from qaloop.core.findings import Category, Severity
from qaloop.core.nodes import Node
from qaloop.core.signals import Raised
from qaloop.core.steps import Action, Expectation
from qaloop.drivers.capabilities import Capability, lacking
from qaloop.drivers.protocol import Driver, Identity
from qaloop.screens.view import View


@dataclass(frozen=True)
class SweepNotes:
    """What holds for one sweep, during which nothing but size and theme changes."""

    id: str
    breakpoints: tuple[int, ...]
    """The widths at which the style sheets begin a new layout."""


async def _cannot_reset() -> None:
    raise ActionError("There is no way back to this screen.")


async def _has_no_login() -> None:
    return None


@dataclass(frozen=True)
class Screen:
    """The app as it stands now. The driver's signals are those since the last clean start or `goto`."""

    driver: Driver
    names_culprits: bool = True
    """False while a sweep only asks whether a fault is there: naming an element costs more than a walk."""
    sweep: SweepNotes | None = None
    config: WalkersConfig = field(default_factory=WalkersConfig)
    app_url: str = ""
    reset: Callable[[], Awaitable[None]] = _cannot_reset
    """Makes a clean start and comes back here. Elements have new ids afterwards."""
    can_undo: bool = False
    """Whether a reset takes back what a walker did to the app's data."""
    only: frozenset[str] | None = None
    """The ids of the elements that are asked about. A walker may spare itself the others."""
    only_fault: str | None = None
    done: set[str] | None = None
    """What walkers have been through on earlier screens of this survey."""
    tree: Node | None = None
    """As it was read just now, for walkers that only look."""
    last_action: Action | None = None
    """The one that led here."""
    login_works: Callable[[], Awaitable[bool | None]] = _has_no_login
    """None if there is no telling. Asking leads away from the screen."""
    is_for_a_flow: bool = False
    """A step asks for this very walker, so it tells even of what another walker would report better."""
    read_server_log: Callable[[], Awaitable[list[Raised]]] | None = None
    """Adds to the signals what the server has logged by now. None if qaloop did not start a server.

    It gives all of the last action's exceptions, also those that may be no fault.
    """
    view: View | None = None
    """As it was read just now, like `tree`."""
    actions: Sequence[Action] = ()
    """All that led here."""

    def is_first_time(self, *key: str) -> bool:
        """True only the first time a key is seen, so that a slow check runs once."""
        is_first = self.done is None or "\n".join(key) not in self.done
        if self.done is not None:
            self.done.add("\n".join(key))
        return is_first


@dataclass(frozen=True)
class Fault:
    kind: str
    """How it fails, free of whatever varies between runs, sizes and copies. A flow stores it as `fault`."""
    template: str
    """What the culprits share. Faults with the same walker, kind and template are one bug."""
    title: str
    """What a user would notice; never a selector or a rule id."""
    expected: str
    actual: str
    severity: Severity
    culprits: tuple[Identity, ...] = ()
    """The worst first. Empty where no element is to blame, as for a script error."""
    others: frozenset[str] = frozenset()
    """Ids of the elements that take part without being culprits, such as the one that lies on top."""
    expectation: Expectation | None = None
    """Ends its flow, where that says more than running the walker again would."""
    raised: Raised | None = None
    """The server's exception behind it. Faults with the same one are one bug, whatever walker saw them."""
    category: Category | None = None
    """Where it is not its walker's."""


@dataclass(frozen=True)
class Walk:
    examined: int
    """A walk that examined nothing is never a pass."""
    faults: tuple[Fault, ...] = ()
    unsure: frozenset[str] = frozenset()
    """Ids of the elements about which the walker cannot tell."""
    sides: Mapping[str, bool] = field(default_factory=dict)
    """For things that fail only on the way between two sound states: which state each is in.

    Where one differs at two widths, a sweep looks between them.
    """
    traces: frozenset[tuple[str, str]] = frozenset()
    """The kinds and templates of faults too slight to notice. They only extend the range of a plain one."""
    left_out: tuple[str, ...] = ()
    """What it could not examine and why, in sentences for the user."""
    doubt: str = ""
    """Why it cannot tell about something that looks wrong. A walk with a doubt is never a pass."""


class TreeWalk(Protocol):
    @property
    def needs(self) -> tuple[Capability, ...]: ...

    async def __call__(self, screen: Screen) -> Walk: ...


@dataclass(frozen=True)
class Walker:
    name: str
    walk: Callable[[Screen], Awaitable[Walk]]
    """Leaves the screen as it found it, scroll positions included."""
    varies_with_size: bool = True
    varies_with_theme: bool = False
    is_costly: bool = False
    """A sweep runs it at the standard sizes alone."""
    acts: bool = False
    """It uses the app, after the sweep, and leaves it anywhere. If it varies with size, on a phone too."""
    is_app_wide: bool = False
    """It acts on the first screen alone."""
    is_wanted: Callable[[WalkersConfig], bool] = lambda _: True
    fix_removes_culprit: bool = False
    """Its flows name no target, since a target that is gone proves nothing."""
    blames_the_unseen: bool = False
    """Its fault is that something unseen can be reached, so hiding the culprit is a true fix."""
    needs: tuple[Capability, ...] = ("dom",)
    """With a driver that lacks one of these it is not applicable, which is never a pass."""
    on_tree: TreeWalk | None = None
    """Takes the place of `walk` and `needs` where there is no DOM."""
    follows_steps: bool = False
    """It judges what the last action did to the app, and so runs even if that action broke off."""
    weighs_the_page: bool = False
    """It judges time or memory, to which coverage adds. Its flows are replayed with none measured."""
    accepts_refusal: bool = False
    """Its pass counts on a page that answers 4xx, since refusing the request is a true fix."""
    category: Category = "behaviour"
    """Of its faults."""

    def fitted_to(self, driver: Driver) -> "Walker":
        if self.on_tree and "dom" not in driver.capabilities:
            return replace(self, walk=self.on_tree, needs=self.on_tree.needs)
        return self

    def lacks(self, driver: Driver) -> str:
        """What it needs and the driver does not offer, in words; empty if it is applicable."""
        return lacking(driver.capabilities, self.fitted_to(driver).needs)
