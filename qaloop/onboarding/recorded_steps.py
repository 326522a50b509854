"""What a person has done so far, as the steps of a flow."""

import os

from qaloop.core import steps
from qaloop.core.secrets import keep_secret
from qaloop.core.steps import AnyStep
from qaloop.drivers.protocol import Deed


class RecordedSteps:
    def __init__(self, variable_ending: str = "") -> None:
        self._ending = variable_ending
        self._deeds: list[Deed] = []

    def add(self, deed: Deed) -> bool:
        """False if it only changed the step before, as each further key does."""
        deeds, step = self._deeds, deed.step
        last = deeds[-1].step if deeds else None
        if deed.dialog_reply is not None and isinstance(last, steps.Gesture):
            deeds[-1] = Deed(last.model_copy(update=deed.dialog_reply), deeds[-1].secret)
        if not step:
            return False
        is_entry = isinstance(step, steps.Type | steps.Select) or (
            isinstance(step, steps.SetValue) and not isinstance(step.value, bool)
        )
        is_same = type(last) is type(step) and getattr(last, "target", None) == getattr(step, "target", None)
        if is_entry and is_same:
            deeds.pop()
        if isinstance(step, steps.DoubleClick):
            for _ in range(2):
                if deeds and isinstance(deeds[-1].step, steps.Click):
                    deeds.pop()
        deeds.append(deed)
        return not (is_entry and is_same)

    def finish(self) -> tuple[tuple[AnyStep, ...], list[str]]:
        """The steps, and the variables that they type. Each password is put in this process's environment."""
        written: list[AnyStep] = []
        passwords: dict[str, str] = {}
        variables, has_read_mail = [], False
        for deed in self._deeds:
            step = deed.step
            has_read_mail |= isinstance(step, steps.OpenMail)
            if isinstance(step, steps.Type) and step.text and deed.secret == "password":
                number = f"_{len(passwords) + 1}" if passwords else ""
                name = passwords.setdefault(step.text, f"QALOOP_PASSWORD{self._ending}{number}")
                os.environ[name] = step.text
                keep_secret(step.text)
                step = steps.Type(target=step.target, env=name)
            elif isinstance(step, steps.Type) and deed.secret == "code" and not has_read_mail:
                step = steps.Type(target=step.target, env=f"QALOOP_TOTP_SECRET{self._ending}", totp=True)
            variables += [step.env] if isinstance(step, steps.Type) and step.env else []
            written += [step] if step else []
        while written and isinstance(written[-1], steps.CloseWindow):  # That is how the recording was ended.
            written.pop()
        return tuple(written), list(dict.fromkeys(variables))
