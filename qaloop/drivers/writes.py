"""Refusing steps that would change data which qaloop does not own."""

from collections.abc import Sequence

from qaloop.core import steps
from qaloop.core.errors import WriteBlocked
from qaloop.core.signals import Signal

REMEDY = "Pass --allow-writes if that data is disposable."


def refuse_if_blocked(action: steps.Gesture, caused: Sequence[Signal]) -> None:
    """Raises if the step caused a write that was blocked. Beacons and writes on page load do not count."""
    blocked = [each.text for each in caused if each.kind == "blocked-write" and each.resource != "ping"]
    if blocked and not isinstance(action, steps.Goto | steps.Reload | steps.Back):
        raise WriteBlocked(
            f"{action}: {blocked[0]} was blocked, because qaloop does not own this app's data. {REMEDY}"
        )


def refuse_if_it_may_write(action: steps.Gesture) -> None:
    """For an app whose writes cannot be seen, and so cannot be blocked."""
    if not isinstance(action, steps.Hover | steps.Scroll | steps.Goto):
        raise WriteBlocked(
            f"{action}: that may change data which qaloop does not own, and this driver cannot tell. {REMEDY}"
        )
