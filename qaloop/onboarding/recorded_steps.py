"""What a person has done so far, as the steps of a flow."""

import os
from dataclasses import dataclass, replace

from qaloop.core import steps
from qaloop.core.secrets import keep_secret
from qaloop.core.steps import AnyStep
from qaloop.drivers.protocol import Deed
from qaloop.onboarding.mailed_codes import MailedCode, code_in
from qaloop.sandbox.mailbox import Mail


@dataclass(frozen=True)
class MailOpened(Deed):
    mail: Mail | None = None


class RecordedSteps:
    def __init__(self, variable_ending: str = "") -> None:
        self._ending = variable_ending
        self._deeds: list[Deed] = []

    def add(self, deed: Deed) -> bool:
        """False if it only changed the step before, as each further key does."""
        deeds, step = self._deeds, deed.step
        last = deeds[-1].step if deeds else None
        if deed.dialog_reply is not None and isinstance(last, steps.Gesture):
            deeds[-1] = replace(deeds[-1], step=last.model_copy(update=deed.dialog_reply))
        if not step:
            return False
        is_same = type(last) is type(step) and getattr(last, "target", None) == getattr(step, "target", None)
        if amends := is_same and _amends(step, last):
            deeds.pop()
        if isinstance(step, steps.Upload) and isinstance(last, steps.Click) and last.target == step.target:
            deeds.pop()  # It opened the chooser, as the upload will.
        if isinstance(step, steps.DoubleClick):
            for _ in range(2):
                if deeds and isinstance(deeds[-1].step, steps.Click):
                    deeds.pop()
        deeds.append(deed)
        return not amends

    def finish(self) -> tuple[tuple[AnyStep, ...], list[str]]:
        """The steps, and the variables that they type. Each password is put in this process's environment."""
        written: list[AnyStep] = []
        passwords: dict[str, str] = {}
        variables = []
        codes = {at: found for at in range(len(self._deeds)) if (found := self._mailed_code(at))}
        names = {at: f"mail{number if number > 1 else ''}" for number, at in enumerate(codes, 1)}
        for at, deed in enumerate(self._deeds):
            step = deed.step
            if isinstance(step, steps.Type) and at in codes:
                step = codes[at][1].typing(step, names[at])
            elif isinstance(step, steps.Type) and step.text and deed.secret == "password":
                number = f"_{len(passwords) + 1}" if passwords else ""
                name = passwords.setdefault(step.text, f"QALOOP_PASSWORD{self._ending}{number}")
                os.environ[name] = step.text
                keep_secret(step.text)
                step = steps.Type(target=step.target, env=name)
            elif isinstance(step, steps.Type) and deed.secret == "code":
                step = steps.Type(target=step.target, env=f"QALOOP_TOTP_SECRET{self._ending}", totp=True)
            variables += [step.env] if isinstance(step, steps.Type) and step.env else []
            written += [step] if step else []
            written += [code.reading(names[typed]) for typed, (opened, code) in codes.items() if opened == at]
        while written and isinstance(written[-1], steps.CloseWindow):  # That is how the recording was ended.
            written.pop()
        return tuple(written), list(dict.fromkeys(variables))

    def _mailed_code(self, at: int) -> tuple[int, MailedCode] | None:
        """For a deed that types a code from a mail: the place of the deed that opened that mail."""
        deed = self._deeds[at]
        if not isinstance(step := deed.step, steps.Type):
            return None
        looks_made_up = deed.secret or any(map(str.isdigit, step.text))
        for opened in range(at - 1, -1, -1) if looks_made_up else ():
            earlier = self._deeds[opened]
            if (
                isinstance(earlier, MailOpened)
                and earlier.mail
                and (code := code_in(earlier.mail, step.text))
            ):
                # A mail also repeats what they entered themselves, such as a name.
                typed = (getattr(each.step, "text", None) for each in self._deeds[:opened])
                return None if step.text in typed else (opened, code)
        return None


def _amends(step: AnyStep, last: AnyStep | None) -> bool:
    """For two steps of one kind on one target. An upload is told at once, and again with its content."""
    if isinstance(step, steps.Upload) and isinstance(last, steps.Upload):
        return last.content is None and last.files == step.files
    is_a_value = isinstance(step, steps.SetValue) and not isinstance(step.value, bool)
    return is_a_value or isinstance(step, steps.Type | steps.Select)
