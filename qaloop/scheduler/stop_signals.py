"""The signals that stop a night, and the reason that the night gives for each."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

STOPPED = "It was stopped."
TERMINATED = "It was told to end (SIGTERM)."
"""A shutdown sends SIGTERM. This text is stored with the night, and the timer resumes such a night."""
REASONS = {signal.SIGINT: STOPPED, signal.SIGTERM: TERMINATED, signal.SIGHUP: "Its terminal was closed."}


@dataclass
class StopSignals:
    received: signal.Signals | None = None
    """The first one."""

    @property
    def reason(self) -> str | None:
        return REASONS[self.received] if self.received else None


@contextmanager
def stop_signals(wake: Callable[[], None] = lambda: None) -> Iterator[StopSignals]:
    """Notes a stop signal and calls `wake`. It raises nothing, so a second Ctrl-C cannot cut clean-up."""
    signals = StopSignals()

    def note(number: int, frame: object) -> None:
        signals.received = signals.received or signal.Signals(number)
        wake()

    is_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    heeded = [number for number in REASONS if not (number == signal.SIGHUP and is_nohup)]
    before = {number: signal.signal(number, note) for number in heeded}
    try:
        yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
