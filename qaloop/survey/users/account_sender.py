"""Fills in and sends the forms with which a person signs up, logs in or sets a password."""

from dataclasses import dataclass, replace

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.core.steps import Click, Press, Type
from qaloop.engine.navigator import Navigator
from qaloop.engine.stage import Stage
from qaloop.screens.accounts import LOGGING_IN, AccountForm, Kind, account_forms
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.filling import entry_for
from qaloop.screens.forms import same_form
from qaloop.survey.form_sender import FormSender
from qaloop.survey.users.mail_reader import MailReader


@dataclass(frozen=True)
class Person:
    name: str
    email: str
    password: str


class AccountSender:
    def __init__(self, stage: Stage, navigator: Navigator, forms: FormSender, mail: MailReader) -> None:
        self._stage, self._navigator, self._forms, self._mail = stage, navigator, forms, mail

    async def send(self, account: AccountForm, person: Person) -> Person:
        """Gives the person as the form accepted them."""
        navigator, driver, form = self._navigator, self._stage.driver, account.form
        before, earlier = await navigator.look(), len(self.route.steps)
        fields = {}
        for field, purpose in zip(form.fields, account.purposes, strict=True):
            target = (await driver.identify(field.node.ref or "")).target
            if purpose != "other":
                fields[target] = purpose
                await navigator.step(Type(target=target, text=getattr(person, purpose)))
            elif entry := await entry_for(driver, field):
                await navigator.act(entry)
        filled = await navigator.look()
        if button := (same_form(form, filled) or form).button:
            await self.click(button)
        else:
            await navigator.step(Press(key="Enter"))
        is_still_there = account.kind != "login" and await self.form_here(account.kind, form.key)
        # "Please check your mail" reads like a complaint.
        if is_still_there and not await self._mail.await_new(is_likely=True):
            await self._forms.correct(form, before, filled)
        typed = (step for step in self.route.steps[earlier:] if isinstance(step, Type))
        return replace(
            person, **{str(fields[step.target]): step.text for step in typed if step.target in fields}
        )

    async def find_login(self) -> AccountForm | None:
        """Here, on the first page, or behind a link there. A user who is logged in finds none."""
        if form := await self.form_here("login"):
            return form
        route = self.route
        await self._navigator.step(self._stage.home)
        controls = controls_of(await self._navigator.look())
        if not (form := await self.form_here("login")):
            for way_in in [each for each in controls if LOGGING_IN.match(each.name)][:1]:
                await self.click(way_in)
                form = await self.form_here("login")
        if not form:
            self._navigator.route = route  # Looking for it is no part of the login.
        return form

    async def form_here(self, kind: Kind, key: str = "") -> AccountForm | None:
        """With `key`, that very form, whose kind may have been told by what led to it."""
        forms = await account_forms(self._stage.driver, await self._navigator.look())
        return next(
            (
                replace(each, kind=kind)
                for each in forms
                if (each.form.key == key if key else each.kind == kind)
            ),
            None,
        )

    async def click(self, control: Control) -> None:
        identity = await self._stage.driver.identify(control.node.ref or "")
        await self._navigator.step(Click(target=identity.target))

    @property
    def route(self) -> Flow:
        if not self._navigator.route:
            raise ActionError("A step could not be made.")
        return self._navigator.route
