"""The names under which release 0.1 offered the types that `AppControl` hands to drivers."""

from qaloop.process.command_runner import RunningCommand as Shell
from qaloop.process.programs import CommandResult as Result
from qaloop.process.programs import last_words

__all__ = ["Result", "Shell", "last_words"]
