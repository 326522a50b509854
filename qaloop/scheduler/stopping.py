"""The signals that stop a night, and the reasons that it gives for ending."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

DEADLINE = "The deadline came."
STOPPED = "It was stopped."
TERMINATED = "It was told to end (SIGTERM)."
"""As every process is when the machine shuts down, so the timer tells the two apart."""
REASONS = {signal.SIGINT: STOPPED, signal.SIGTERM: TERMINATED, signal.SIGHUP: "Its terminal was closed."}


@dataclass
class StopSignals:
    reason: str | None = None


@contextmanager
def stop_signals(wake: Callable[[], None] = lambda: None) -> Iterator[StopSignals]:
    """Notes a stop signal and calls `wake`. It raises nothing, so a second Ctrl-C cannot cut clean-up."""
    signals = StopSignals()

    def note(number: int, frame: object) -> None:
        signals.reason = signals.reason or REASONS[signal.Signals(number)]
        wake()

    is_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    heeded = [number for number in REASONS if not (number == signal.SIGHUP and is_nohup)]
    before = {number: signal.signal(number, note) for number in heeded}
    try:
        yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
