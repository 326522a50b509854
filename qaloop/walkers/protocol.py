"""What a walker is handed, and what it answers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from qaloop.core.findings import Severity
from qaloop.drivers.protocol import Driver, Identity


@dataclass(frozen=True)
class Screen:
    """The app as it stands now. The driver's signals are those since the last clean start or `goto`."""

    driver: Driver
    names_culprits: bool = True
    """False while a sweep only asks whether a fault is there: naming an element costs more than a walk."""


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


@dataclass(frozen=True)
class Walk:
    examined: int
    """A walk that examined nothing is never a pass."""
    faults: tuple[Fault, ...] = ()
    unsure: frozenset[str] = frozenset()
    """Ids of the elements about which the walker cannot tell."""


@dataclass(frozen=True)
class Walker:
    name: str
    walk: Callable[[Screen], Awaitable[Walk]]
    """Leaves the screen as it found it, scroll positions included."""
    varies_with_size: bool = True
    varies_with_theme: bool = False
