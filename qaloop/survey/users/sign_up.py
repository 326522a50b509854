"""Signs up in the sandbox, where no login is configured, and keeps the steps as a user's login."""

from collections.abc import Iterator

from qaloop.core.errors import ActionError
from qaloop.core.events import Notice
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.project import SIGNED_UP_FOLDER
from qaloop.core.steps import As
from qaloop.core.text import one_line
from qaloop.engine.login_proof import proved_login
from qaloop.engine.mail import opening_of
from qaloop.engine.navigator import Navigator
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage
from qaloop.screens.accounts import AccountForm
from qaloop.screens.controls import controls_of
from qaloop.screens.spots import FIELDS
from qaloop.screens.words import SUBMITTING
from qaloop.survey.users.account_sender import AccountSender, Person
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


class SignUp:
    def __init__(self, stage: Stage, navigator: Navigator, sender: AccountSender, mail: MailReader) -> None:
        self._stage, self._navigator, self._sender, self._mail = stage, navigator, sender, mail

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
        if not (form := await self._sender.form_here("sign-up", move.control)):
            raise ActionError("The form is gone.")
        person = await self._sender.send(form, Person(name, f"{name}@{DOMAIN}", PASSWORD))
        await self._confirm(person, move)
        if form := await self._sender.find_login():
            await self._sender.send(form, person)
        steps = self._sender.route.steps
        return Flow(
            name=f"Sign up as {name}", steps=tuple(step for step in steps if not isinstance(step, As))
        )

    async def _confirm(self, person: Person, move: Move) -> None:
        """Follows the link in the mail, if one comes, and presses the button that its page may have."""
        mails = [each for each in await self._mail.await_new(is_likely=True) if each.fits(person.email, "")]
        if not mails:
            return
        self._mail.offer(mails, self._sender.route, move.screen, move.distance)
        await self._navigator.step(opening_of(mails[-1]))
        if not (links := links_in(await self._navigator.look(), self._stage)):
            return
        await self._sender.click(links[0])
        view = await self._navigator.look()
        own = [each for each in controls_of(view) if not each.spot.is_in_frame]
        buttons = [each for each in own if each.node.role == "button"]
        is_a_question = len(buttons) == 1 and not any(each.node.role in FIELDS for each in own)
        if is_a_question and SUBMITTING.match(buttons[0].name):
            await self._sender.click(buttons[0])
