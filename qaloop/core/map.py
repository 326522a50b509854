"""The map of an app: its screens, and the moves that lead on from them."""

from typing import Literal

from qaloop.core.conditions import Condition
from qaloop.core.flow import Flow
from qaloop.core.record import Record
from qaloop.core.targets import Target

MoveKind = Literal[
    "open", "operate", "hover", "fill", "walk", "strain", "check",
    "follow", "sign-up", "mail", "hand-over", "access",
]  # fmt: skip
"""Follow a link; use or hover over a control; send a form; run the walkers, or those that start afresh; run a
data check. Follow a whole route; sign up; read a mail; have others look for what a user wrote; run an access
check."""
Queue = Literal["named", "wide", "other", "walk", "data"]
"""What the user named; the first of each kind of link, form and control; the rest; walks; data checks."""
MoveOutcome = Literal["done", "failed", "blocked", "unsafe"]

REASONS: dict[MoveOutcome | None, str] = {
    None: "The night ended first.",
    "failed": "It could not be carried out.",
    "blocked": "It writes to data that qaloop does not own.",
    "unsafe": "It might destroy data or end the login, and a clean start could not undo that.",
}


class ScreenIdentity(Record):
    key: str
    """The same for every visit to the screen, whatever data it shows."""
    structure: str
    """The same for screens of one build at different places."""
    url: str
    title: str


class MappedScreen(ScreenIdentity):
    route: Flow
    """The shortest known way there from a clean start."""
    first_night: int
    last_night: int
    """The last that reached it."""
    walked_night: int | None
    conditions: tuple[Condition, ...]
    """The standard conditions, locales and hardships at which `walked_night` walked it."""
    explorations: int
    """How many explore rounds have been there."""


class Move(Record):
    key: str
    kind: MoveKind
    label: str
    """What it is, for people: the link "Archive"."""
    screen: str = ""
    """The key of the screen that offers it."""
    route: Flow
    """To that screen."""
    rank: int
    """The lowest in its queue goes first."""
    queue: Queue = "other"
    distance: float = 0
    """From the first screen. Each of many links on one page leads further than one of few."""
    control: str = ""
    """The key of the control or form on that screen."""
    url: str = ""
    """Where a link leads."""
    link: Target | None = None
    """Is clicked in place of opening `url`, where that holds an id which each start makes anew."""
    source: str = ""
    """The address of the page with that link."""
    is_listed: bool = False
    """Whether the link stands in a list, as that of a record does."""
    place: str = ""
    """What that address shares with its copies."""
    likeness: str = ""
    """The same for moves that probably do the same."""
    family: str = ""
    """The same for moves that may well run the same code, such as the links that filter a list."""
    content: str = ""
    """Of a walk: all that the screen shows, by which it is known under another address."""
    is_awkward: bool = False
    """Whether a form gets awkward values."""
    mark: str = ""
    """The text that a form gets in place of the usual one, by which it is known on other pages."""
    email: str = ""
    """The address that a form gets in place of the usual one."""
    needs_route: bool = True
    """False where opening `url` does as well as following the route."""
    is_unsafe: bool = False
    check: str = ""
    """The name of a data check or an access check."""
    subject: str = ""
    """The same for the checks of one form or list."""


class CheckedSubject(Record):
    """A form or a list, and how its data checks went on one night."""

    label: str
    done: tuple[str, ...]
    """The checks that were run to their end."""
    left: tuple[str, ...]
    """Those that the night did not get to."""
    trouble: str
    """Why it was not understood, or a check broke off."""


class Unreached(Record):
    url: str
    """Of the screen that offers it."""
    label: str
    reason: str
    cause: str = ""
    """What stopped it, in the driver's words."""
