"""What later explorers know of an earlier one."""

from qaloop.core.conditions import Condition
from qaloop.core.record import Record


class Exploration(Record):
    persona: str
    condition: Condition
    subject: str
    """The kind of its charter, then the screen, commit or passage that this was about."""
    charter: str
    """In a line."""
    notes: str = ""
