"""Some steps reach past the app's screen, to the environment, files or a shell. Only people write those."""

from typing import Any

from qaloop.core.errors import UsageError
from qaloop.core.steps.actions import LoadState, Type, Upload
from qaloop.core.steps.expectations import (
    Assume,
    ExpectCommand,
    ExpectEventually,
    ExpectImage,
    ExpectNever,
)
from qaloop.core.steps.variables import Template
from qaloop.core.steps.writing import AnyStep

ACTS = "An assumption here cannot act."
READS_A_FILE = "An upload here cannot read a file. Give its text as content."
OUTSIDE = "this step reaches outside the app, so only a flow file may hold it."


def require_screen_only(step: AnyStep) -> None:
    """Call it on each step that a model wrote."""
    match step:
        case Assume(assume=ExpectNever()):
            raise UsageError(ACTS)
        case Assume():
            require_screen_only(step.assume)
        case ExpectNever():
            require_screen_only(step.during)
        case Template():
            _require_screen_only_as_written(step, step.written)
        case Upload(content=None):
            raise UsageError(READS_A_FILE)
        case Type(env=str()) | LoadState() | ExpectCommand() | ExpectImage() | ExpectEventually():
            raise UsageError(f"{step}: {OUTSIDE}")


def _require_screen_only_as_written(step: Template, fields: dict[str, Any]) -> None:
    """No placeholder can stand for a kind or for `env`, so this shows before the values are known."""
    if fields.get("assume") == "never":
        raise UsageError(ACTS)
    if fields.get("do") == "upload" and fields.get("content") is None:
        raise UsageError(READS_A_FILE)
    kind = fields.get("do", fields.get("expect", fields.get("assume")))
    if fields.get("env") or kind in ("load_state", "command", "image", "eventually"):
        raise UsageError(f"{step}: {OUTSIDE}")
    if isinstance(during := fields.get("during"), dict):
        _require_screen_only_as_written(step, during)
