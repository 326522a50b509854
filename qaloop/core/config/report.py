"""`[report]`: who hears of a night."""

from qaloop.core.record import Record


class ReportConfig(Record):
    notify: tuple[str, ...] = ()
    """Apprise addresses, or files of them."""
    attach: bool = False
    """Whether the morning page goes with the message."""
