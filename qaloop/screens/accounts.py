"""The forms with which people sign up and log in."""

import re
from dataclasses import dataclass
from typing import Literal

from qaloop.drivers.protocol import Driver
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.filling import hints_for
from qaloop.screens.forms import Form, forms_of
from qaloop.screens.values import PLAIN_EMAIL, Hint, value_for
from qaloop.screens.view import View

Purpose = Literal["password", "email", "name", "other"]
Kind = Literal["sign-up", "login", "mail", "password"]
JOINING = re.compile(r"sign[\W_]?up|regist|\bjoin\b|(create|new)\W+(\w+\W+){0,2}account|inscri", re.I)
LOGGING_IN = re.compile(r"(log|sign)[\W_]?(in|on)\b|anmelden|connexion|iniciar", re.I)
_A_NAME = re.compile(r"user|login|nick|handle|benutzer|usuario|identifiant", re.I)


@dataclass(frozen=True)
class AccountForm:
    form: Form
    purposes: tuple[Purpose, ...]
    """One for each field."""
    kind: Kind
    """A `mail` form asks for an address and no password, as for a reset or a link to log in with.

    A `password` form asks for a password, and not for whose it is.
    """


async def account_forms(driver: Driver, view: View, opener: str = "") -> list[AccountForm]:
    """`opener` names the control that has led to this screen."""
    found = []
    for form in forms_of(controls_of(view)):
        hints = await hints_for(driver, form.fields)
        purposes = _purposes(form, hints)
        passwords, says_who = purposes.count("password"), bool({"email", "name"} & set(purposes))
        button = form.button.name if form.button else ""
        is_joining = JOINING.search(button) or (
            JOINING.search(" ".join([opener, view.place, *view.headings])) and not LOGGING_IN.search(button)
        )
        is_new = passwords > 1 or any("new-password" in hint.autocomplete for hint in hints)
        if says_who and (is_new or (is_joining and (passwords or "email" in purposes))):
            found.append(AccountForm(form, purposes, "sign-up"))
        elif says_who and passwords:
            found.append(AccountForm(form, purposes, "login"))
        elif "email" in purposes and len(purposes) <= 2:
            found.append(AccountForm(form, purposes, "mail"))
        elif passwords:
            found.append(AccountForm(form, purposes, "password"))
    return found


def _purposes(form: Form, hints: list[Hint]) -> tuple[Purpose, ...]:
    purposes = [_purpose(field, hint) for field, hint in zip(form.fields, hints, strict=True)]
    is_nameless = "password" in purposes and not {"email", "name"} & set(purposes)
    if is_nameless and purposes[0] == "other" and form.fields[0].node.role == "textbox":
        purposes[0] = "name"  # In any language, it is the field before the password.
    return tuple(purposes)


def _purpose(field: Control, hint: Hint) -> Purpose:
    if hint.type == "password":
        return "password"
    if field.node.role != "textbox":
        return "other"
    if "email" in hint.autocomplete or value_for("textbox", field.name, hint, False) == PLAIN_EMAIL:
        return "email"
    return "name" if _A_NAME.search(f"{field.name} {hint.name} {hint.autocomplete}") else "other"
