"""Some steps reach past the app's screen, to the environment, files or a shell. Only people write those."""

from qaloop.core.errors import UsageError
from qaloop.core.steps.actions import Type, Upload
from qaloop.core.steps.expectations import (
    Assume,
    ExpectCommand,
    ExpectEventually,
    ExpectImage,
    ExpectNever,
)
from qaloop.core.steps.writing import AnyStep


def require_screen_only(step: AnyStep) -> None:
    """Call it on each step that a model wrote, and for a template on the step that it becomes."""
    match step:
        case Assume(assume=ExpectNever()):
            raise UsageError("An assumption here cannot act.")
        case Assume():
            require_screen_only(step.assume)
        case ExpectNever():
            require_screen_only(step.during)
        case Upload(content=None):
            raise UsageError("An upload here cannot read a file. Give its text as content.")
        case Type(env=str()) | ExpectCommand() | ExpectImage() | ExpectEventually():
            raise UsageError(f"{step}: this step reaches outside the app, so only a flow file may hold it.")
