"""Refusing steps that would change data which qaloop does not own."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from qaloop.core import steps
from qaloop.core.errors import UnsafeAction, WriteBlocked
from qaloop.core.signals import Signal

REMEDY = "Pass --allow-writes if that data is disposable."
_METHOD_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")
_METHOD_FIELD = re.compile(r"""\b_method["']?[=:\s]+["']?(delete|put|patch)\b""", re.I)
"""In a query, or in a body that is a form, multipart or JSON."""


@dataclass(frozen=True)
class Write:
    """A request that may change data."""

    method: str
    url: str
    resource: str
    body: str = ""

    @property
    def path(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.path}?{parts.query}" if parts.query else parts.path


def write_of(method: str, url: str, resource: str, headers: Mapping[str, str], body: str) -> Write:
    """A form can only POST, so frameworks let a field or a header name another method."""
    named = [value for name, value in headers.items() if name.lower() in _METHOD_HEADERS]
    intended = [*named, *_METHOD_FIELD.findall(f"{url} {body}"), method][0]
    return Write(intended.upper(), url, resource, body)


@dataclass
class WriteGuard:
    """Has the driver refuse confirmations, and writes that `admits` does not pass. None passes nothing."""

    admits: Callable[[Write], bool] | None
    is_over: bool = False
    """Its steps are done. It still holds until the next gesture, since a page may write after a delay."""
    _stopped: list[str] = field(default_factory=list)

    def allows(self, write: Write) -> bool:
        if self.admits and self.admits(write):
            return True
        if write.resource != "ping":  # No step depends on a beacon.
            self.note_stopped(f"{write.method} {write.path}")
        return False

    def note_stopped(self, what: str) -> None:
        self._stopped.append(what)

    def raise_if_stopped(self) -> None:
        stopped, self._stopped = self._stopped, []
        if stopped:
            raise UnsafeAction(f"{stopped[0]} was refused: it might destroy data that cannot be restored.")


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
