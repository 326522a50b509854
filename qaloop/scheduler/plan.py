"""What the user asked of a night."""

from datetime import datetime

from qaloop.core.nights import RoundKind
from qaloop.core.record import Record


class Plan(Record):
    deadline: datetime
    only: tuple[RoundKind, ...] = ()
    """Empty for every kind."""
    personas: tuple[str, ...] = ()
    ticket: int | None = None
    """Fix this one, and no other."""

    def wants(self, kind: RoundKind) -> bool:
        return not self.only or kind in self.only
