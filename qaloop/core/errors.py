"""Errors that a user is meant to read. Each says what happened, where, and what to do next."""


class QaloopError(Exception):
    exit_code = 3


class UsageError(QaloopError):
    """A wrong argument, config or flow file."""

    exit_code = 2


class CannotRun(QaloopError):
    """Something could not be carried out, which proves nothing about the app either way."""


class AppError(CannotRun):
    """The app could not be set up, built, seeded, started or logged in to."""


class LoginFailed(AppError):
    """The app runs, but a step of the login could not be followed, or its check failed."""


class BrowserError(CannotRun):
    """There is no browser, or it went away."""


class ActionError(CannotRun):
    """A step's target is missing, ambiguous or covered."""


class NotActionable(ActionError):
    """A step's target is there, but cannot be used. A driver puts the step in front of the message."""


class Covered(NotActionable):
    """Something lies over a step's target."""


class NoAnswer(ActionError):
    """After a step, the server sent no page, or the page froze."""


class WriteBlocked(CannotRun):
    """A step needed a write to data that qaloop does not own."""


class UnsafeAction(WriteBlocked):
    """A step of qaloop's own choosing might have destroyed data that cannot be restored."""


class ModelError(CannotRun):
    """The back end cannot go on, and trying again tonight would not help."""
