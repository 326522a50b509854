"""The old names of the types that a native app's driver is handed."""

from qaloop.process.command_runner import TAIL_BYTES
from qaloop.process.command_runner import RunningCommand as Shell
from qaloop.process.programs import CommandResult as Result
from qaloop.process.programs import last_words

__all__ = ["TAIL_BYTES", "Result", "Shell", "last_words"]
