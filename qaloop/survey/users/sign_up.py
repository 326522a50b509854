"""Signs up in the sandbox, where no login is configured, and keeps the steps as a user's login."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from qaloop.core.errors import ActionError
from qaloop.core.events import Notice
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.project import SIGNED_UP_FOLDER
from qaloop.core.steps import As, Click, Press, Type
from qaloop.core.text import one_line
from qaloop.engine.login_proof import proved_login
from qaloop.engine.mail import opening_of
from qaloop.engine.navigator import Navigator
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage
from qaloop.screens.accounts import LOGGING_IN, AccountForm, Kind, account_forms
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.filling import entry_for
from qaloop.screens.forms import same_form
from qaloop.screens.spots import FIELDS
from qaloop.screens.words import SUBMITTING
from qaloop.survey.form_sender import FormSender
from qaloop.survey.users.arrival import Arrival
from qaloop.survey.users.mail_reader import MailReader, addresses_of_users, links_in
from qaloop.tracker.map import Offer

MEMBERS = ("member1", "member2")
"""Two, so that one can look for what the other has written."""
DOMAIN = "example.com"
"""It takes no mail. Validators refuse the `.test` that other forms get."""
PASSWORD = "Quince-heron-73!"
"""Not the one that other forms get, so that a form which sets a password does change it."""
MOST_FORMS = 3


@dataclass(frozen=True)
class Person:
    name: str
    email: str
    password: str


class SignUp:
    def __init__(self, stage: Stage, navigator: Navigator, forms: FormSender, mail: MailReader) -> None:
        self._stage, self._navigator, self._forms, self._mail = stage, navigator, forms, mail

    def offers_at(self, here: Arrival, forms: list[AccountForm]) -> Iterator[Offer]:
        for each in forms if self._wanted() else ():
            if each.kind == "sign-up":
                fields = {"control": each.form.key, "likeness": "sign-up", "queue": "named"}
                yield Offer(
                    here.move("sign-up", each.form.key, f"signing up with {each.form}", **fields), MOST_FORMS
                )

    async def make(self, move: Move) -> None:
        """A flow from an earlier night is kept while it works, since tickets depend on it."""
        stage, project = self._stage, self._stage.project
        for name in self._wanted():
            try:
                if not (name in project.signed_up() and await self._still_works(name)):
                    flow = await proved_login(stage, await self._sign_up(move, name))
                    path = project.make_state_folder().parent / SIGNED_UP_FOLDER / f"{name}.json"
                    path.parent.mkdir(exist_ok=True)
                    path.with_suffix(".new").write_text(flow.to_json(), encoding="utf-8")
                    path.with_suffix(".new").replace(path)  # Another round may be reading it.
            except ActionError as error:
                told = f"qaloop could not sign up as {name}. {one_line(str(error), 300)}"
                stage.emit(Notice(text=f"{told} `qaloop record --login` writes a login from what you do."))
                return
            finally:
                self._navigator.start_afresh()
            stage.users.add(name)
            if name == MEMBERS[0] and not project.config.app.login_files:
                text = (
                    f"No login is configured, so qaloop signed up as {name}. To begin each flow as "
                    f"that user, copy {SIGNED_UP_FOLDER}/{name}.json to qa/login.json and set "
                    'login = "qa/login.json" under [app].'
                )
                stage.emit(Notice(text=text))

    def _wanted(self) -> list[str]:
        """With logins, one more user is needed only to have an address that the app sends mail to."""
        app, known = self._stage.project.config.app, self._stage.users.logged_in
        if app.login_files:
            return [MEMBERS[1]] if app.mail and not addresses_of_users(self._stage) else []
        return [name for name in MEMBERS if name not in known]

    async def _still_works(self, name: str) -> bool:
        return (await run_flow(self._stage, Flow(steps=(As(user=name),)))).passed

    async def _sign_up(self, move: Move, name: str) -> Flow:
        self._navigator.start_afresh()
        await self._navigator.go(move.route)
        self._mail.note_what_is_there()
        if not (form := await self._form_here("sign-up", move.control)):
            raise ActionError("The form is gone.")
        person = await self._send(form, Person(name, f"{name}@{DOMAIN}", PASSWORD))
        await self._confirm(person, move)
        if form := await self._find_login():
            await self._send(form, person)
        steps = self._route.steps
        return Flow(
            name=f"Sign up as {name}", steps=tuple(step for step in steps if not isinstance(step, As))
        )

    async def _send(self, account: AccountForm, person: Person) -> Person:
        """Gives the person as the form accepted them."""
        navigator, driver, form = self._navigator, self._stage.driver, account.form
        before, earlier = await navigator.look(), len(self._route.steps)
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
            await self._click(button)
        else:
            await navigator.step(Press(key="Enter"))
        is_still_there = account.kind == "sign-up" and await self._form_here("sign-up", form.key)
        # "Please check your mail" reads like a complaint.
        if is_still_there and not await self._mail.await_new(is_likely=True):
            await self._forms.correct(form, before, filled)
        typed = (step for step in self._route.steps[earlier:] if isinstance(step, Type))
        return replace(
            person, **{str(fields[step.target]): step.text for step in typed if step.target in fields}
        )

    async def _confirm(self, person: Person, move: Move) -> None:
        """Follows the link in the mail, if one comes, and presses the button that its page may have."""
        mails = [each for each in await self._mail.await_new(is_likely=True) if each.fits(person.email, "")]
        if not mails:
            return
        self._mail.offer(mails, self._route, move.screen, move.distance)
        await self._navigator.step(opening_of(mails[-1]))
        if not (links := links_in(await self._navigator.look(), self._stage)):
            return
        await self._click(links[0])
        view = await self._navigator.look()
        own = [each for each in controls_of(view) if not each.spot.is_in_frame]
        buttons = [each for each in own if each.node.role == "button"]
        is_a_question = len(buttons) == 1 and not any(each.node.role in FIELDS for each in own)
        if is_a_question and SUBMITTING.match(buttons[0].name):
            await self._click(buttons[0])

    async def _find_login(self) -> AccountForm | None:
        """Here, on the first page, or behind a link there. A user who is logged in finds none."""
        if form := await self._form_here("login"):
            return form
        route = self._route
        await self._navigator.step(self._stage.home)
        controls = controls_of(await self._navigator.look())
        if not (form := await self._form_here("login")):
            for way_in in [each for each in controls if LOGGING_IN.match(each.name)][:1]:
                await self._click(way_in)
                form = await self._form_here("login")
        if not form:
            self._navigator.route = route  # Looking for it is no part of the login.
        return form

    async def _form_here(self, kind: Kind, key: str = "") -> AccountForm | None:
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

    async def _click(self, control: Control) -> None:
        identity = await self._stage.driver.identify(control.node.ref or "")
        await self._navigator.step(Click(target=identity.target))

    @property
    def _route(self) -> Flow:
        if not self._navigator.route:
            raise ActionError("A step could not be made.")
        return self._navigator.route
