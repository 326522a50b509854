"""Some steps reach past the app's screen, to the environment, files or a shell. Only people write those."""

from qaloop.core.errors import UsageError
from qaloop.core.steps.actions import Action, Type, Upload
from qaloop.core.steps.expectations import (
    Expectation,
    ExpectCommand,
    ExpectEventually,
    ExpectImage,
    ExpectNever,
)


def require_screen_only(step: Action | Expectation) -> None:
    """Call it on each step that a model wrote."""
    match step:
        case ExpectNever():
            require_screen_only(step.during)
        case Upload(content=None):
            raise UsageError("An upload here cannot read a file. Give its text as content.")
        case Type(env=str()) | ExpectCommand() | ExpectImage() | ExpectEventually():
            raise UsageError(f"{step}: this step reaches outside the app, so only a flow file may hold it.")
