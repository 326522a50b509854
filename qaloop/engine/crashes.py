"""What it means when an app's own process ends under a driver's hands."""

import signal

from qaloop.core.errors import AppError
from qaloop.core.signals import Signal
from qaloop.process.programs import CommandResult

BY_A_SHELL = 128
"""A shell passes on the signal that ended its command as this plus the signal's number."""
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
"""The system's or a person's doing, so no fault of the app."""
OUTPUT_LINES = 30


def signal_for(ending: CommandResult, step: str) -> Signal:
    """`ending` holds what the app printed during `step`."""
    if not ending.exit_code:
        return Signal(kind="app-quit", text="The app quit, and was started again.")
    number = -ending.exit_code if ending.exit_code < 0 else ending.exit_code - BY_A_SHELL
    if number in FROM_OUTSIDE:
        raise AppError(f"Something ended the app with {signal.Signals(number).name}.")
    how = f"was ended by {signal.Signals(number).name}" if number in set(signal.Signals) else ending.ending
    lines = [f"The app {how}.", *ending.output.splitlines()[-OUTPUT_LINES:]]
    return Signal(kind="app-crash", text="\n".join(lines), resource=step)
