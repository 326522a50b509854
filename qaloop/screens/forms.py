"""The forms of a screen. A tree seldom names them, so a form is a run of fields and the next button."""

from dataclasses import dataclass

from qaloop.core.text import one_line
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.spots import FIELDS
from qaloop.screens.view import View, digest
from qaloop.screens.words import SUBMITTING, destroys, leaves


@dataclass(frozen=True)
class Form:
    fields: tuple[Control, ...]
    button: Control | None
    """None where Enter must do."""

    @property
    def controls(self) -> tuple[Control, ...]:
        return (*self.fields, self.button) if self.button else self.fields

    @property
    def key(self) -> str:
        return digest(each.key for each in (*self.fields[:8], self.button) if each)

    def __str__(self) -> str:
        names = ", ".join(field.name for field in self.fields if field.name)
        return f'the form with "{one_line(names, 50)}"' if names else "a form"


def forms_of(controls: list[Control]) -> list[Form]:
    zones: dict[int, list[Control]] = {}
    for control in controls:
        zones.setdefault(id(control.spot.zone), []).append(control)
    return [form for zone in zones.values() for form in _forms_in(zone) if any(map(_is_filled, form.fields))]


def same_form(form: Form, view: View) -> Form | None:
    """As it stands on a later screen."""
    return next(
        (each for each in forms_of(controls_of(view)) if each.fields[0].key == form.fields[0].key), None
    )


def _forms_in(zone: list[Control]) -> list[Form]:
    forms: list[Form] = []
    fields: list[Control] = []
    for control in zone:
        if _is_field(control):
            fields.append(control)
        elif fields and control.node.role == "button" and SUBMITTING.match(control.name):
            forms.append(Form(tuple(fields), control))
            fields = []
    if last := next(filter(_is_filled, reversed(fields)), None):
        after = zone[zone.index(last) + 1 :]
        button = next((each for each in after[:3] if _may_send(each)), None)
        forms.append(Form(tuple(fields[: fields.index(last) + 1]), button))
    return forms


def _is_field(control: Control) -> bool:
    node = control.node
    return (node.role in FIELDS or node.role in ("checkbox", "radio")) and "readonly" not in node.states


def _is_filled(control: Control) -> bool:
    return control.node.role in FIELDS and control.node.role != "slider"


def _may_send(control: Control) -> bool:
    name = control.name
    is_other = destroys(name) or leaves(name) or name.lower() in ("cancel", "close", "back")
    return control.node.role == "button" and bool(name) and not (control.spot.is_in_row or is_other)
