"""Reading from a screen why a form was refused."""

import re
from collections.abc import Sequence

from qaloop.screens.controls import Control
from qaloop.screens.spots import Spot
from qaloop.screens.values import Hint
from qaloop.screens.view import View

NEAR = 70
"""A message within this many pixels of a field is about that field."""
_ANY_WORD = re.compile(r"\w")
_COMPLAINING = re.compile(
    r"\b(required|must|should|invalid|valid|error|at (least|most)|too (short|long|small|large)|already|taken"
    r"|cannot|can.t|not (be|allowed|match)|please|enter an?|expected|needs?)\b",
    re.I,
)
_REFUSING = re.compile(
    r"\b(invalid|expired|error|fail(ed|ure)|sorry|unable|too|must|cannot|can.t|could ?n.t|not)\b", re.I
)
"""Unlike a complaint at a field, this must not match "Please log in with your new password"."""


def complaints_about(
    fields: Sequence[Control], hints: Sequence[Hint], before: View, after: View, was_sent: bool
) -> dict[str, str]:
    """The message for each refused field's key. The key "" holds what is said of the form as a whole.

    `was_sent` is false where sending changed nothing, as when the browser itself stops the form.
    """
    complaints: dict[str, str] = {}
    for field, hint in zip(fields, hints, strict=True):
        message = hint.complaint or ("" if was_sent else hint.browsers_complaint)
        if message or ("invalid" in field.node.states and (field.node.value or not was_sent)):
            complaints[field.key] = message
    for key, remark in remarks_about(fields, before, after, _COMPLAINING).items():
        complaints[key] = f"{complaints.get(key, '')} {remark}".strip()
    return complaints


def refusal_on(before: View, after: View) -> str:
    """For a form that is gone: the longest new text that sounds like a refusal."""
    old = {spot.name for spot in before.spots}
    new = (spot.name for spot in after.spots if not spot.is_control and spot.name not in old)
    return max(filter(_REFUSING.search, new), key=len, default="")


def remarks_about(
    fields: Sequence[Control], before: View, after: View, wording: re.Pattern[str] = _ANY_WORD
) -> dict[str, str]:
    """What is newly said at each field. Once a form is known to be refused, that is its complaints."""
    old, remarks = {spot.name for spot in before.spots}, dict[str, str]()
    for spot in after.spots:
        if not spot.is_control and spot.name not in old and wording.search(spot.name):
            key = _field_meant(spot, fields)
            remarks[key] = f"{remarks.get(key, '')} {spot.name}".strip()
    return remarks


def _field_meant(message: Spot, fields: Sequence[Control]) -> str:
    for field in sorted(fields, key=lambda each: -len(each.name)):
        if (name := field.name.strip(" :*")) and re.search(rf"\b{re.escape(name)}\b", message.name, re.I):
            return field.key
    if not (box := message.node.bounds):
        return ""
    gaps = {
        field.key: abs(bounds.centre[1] - box.centre[1]) for field in fields if (bounds := field.node.bounds)
    }
    return min((key for key in gaps if gaps[key] <= NEAR), key=gaps.__getitem__, default="")
