"""A password that was set through a mailed link logs in."""

from qaloop.core.events import NotChecked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import AnyStep, As, Expectation, ExpectHidden, Goto, OpenMail, Type
from qaloop.core.text import one_line
from qaloop.core.urls import has_token
from qaloop.core.users import VISITOR, in_words
from qaloop.engine.navigator import Navigator
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import StepRunner
from qaloop.screens.accounts import JOINING, AccountForm, Purpose, account_forms
from qaloop.screens.refusals import refusal_on
from qaloop.screens.view import View
from qaloop.survey.users.access_findings import access_findings
from qaloop.survey.users.account_sender import AccountSender, Person
from qaloop.survey.users.arrival import Arrival
from qaloop.survey.users.logged_out import ways_out
from qaloop.survey.users.mail_reader import addresses_of_users
from qaloop.tracker.map import Offer
from qaloop.walkers.protocol import Fault

NAME = "new-password"
PASSWORD = "Medlar-otter-58!"
"""No login has it, and no other form gets it."""
MOST_CLICKS_TO_LEAVE = 2


class _CannotTell(Exception):
    """Its message says why."""


class NewPassword:
    def __init__(self, stage: Stage, navigator: Navigator, sender: AccountSender) -> None:
        self._stage, self._navigator, self._sender = stage, navigator, sender

    async def offers_at(self, here: Arrival) -> list[Offer]:
        """For a visitor who has just followed a link in a user's mail."""
        stage, steps = self._stage, here.route.steps
        mail = steps[-2] if len(steps) > 1 else None
        if not isinstance(mail, OpenMail) or NAME in stage.project.config.walkers.silenced:
            return []
        # Of a user who has not logged in on the way, the account may not exist yet.
        present = {stage.users.first, *(stage.users.named(s.user) for s in steps if isinstance(s, As))}
        users = (name for name, to in addresses_of_users(stage).items() if to == mail.to and name in present)
        forms = (each for each in await account_forms(stage.driver, here.view) if _resets(each, here.view))
        if not ((user := next(users, None)) and (account := next(forms, None))):
            return []
        key, label = account.form.key, f"logging in as {in_words(user)} with a password set by mail"
        fields = {"check": NAME, "control": key, "subject": user, "email": mail.to}
        return [Offer(here.move("access", f"{NAME} {key}", label, **fields))]

    async def make(self, move: Move) -> list[Finding]:
        await self._navigator.go(move.route)
        before = await self._navigator.look()
        try:
            password = await self._set_password(move)
            refusal = refusal_on(before, await self._navigator.look())
            if not (flow := await self._failing_login(move, password)):
                return []
            if refusal:
                raise _CannotTell(f'The app may have refused the new password: "{one_line(refusal, 120)}"')
            return await _findings(self._stage, flow, before.place, move.subject)
        except _CannotTell as why:
            self._stage.emit(NotChecked(url=before.place, walker=NAME, reason=str(why)))
            return []
        finally:
            self._navigator.start_afresh()

    async def _set_password(self, move: Move) -> str:
        """Gives it as the form accepted it."""
        if not (account := await self._sender.form_here("password", move.control)):
            raise _CannotTell("The mailed link no longer leads to the form.")
        person = await self._sender.send(account, Person(move.subject, move.email, PASSWORD))
        if self._stage.error_page or await self._sender.form_here("password", move.control):
            raise _CannotTell("The form did not take a new password.")
        return person.password

    async def _failing_login(self, move: Move, password: str) -> Flow | None:
        """All steps since the clean start. None if the password logs in."""
        stage, sender, login = self._stage, self._sender, self._stage.users.login_of(move.subject)
        if not (login and (account := await self._find_login())):
            raise _CannotTell("No form was found to log in with.")
        own = await self._entries(login.flow, account)
        if not (old := own.get("password")):
            raise _CannotTell(f"The login of {in_words(move.subject)} types no password into this form.")
        name = (own["name"].text if "name" in own else "") or move.subject
        opening, earlier = await stage.driver.location(), len(sender.route.steps)
        await sender.send(account, Person(name, move.email, password))
        checks = (ExpectHidden(target=old.target), *_checks_of(login.flow))
        verdict = await StepRunner(stage).run(checks)
        if verdict.result == "passed":
            return None
        if verdict.result != "failed":
            raise _CannotTell(verdict.observed)
        flow = Flow(steps=(*sender.route.steps, *checks[: verdict.step]))
        # The control: with no reset and the old password, the very same steps must log in.
        as_before = (
            old if isinstance(step, Type) and step.text == password else step for step in flow.steps[earlier:]
        )
        start = (*stage.users.opening(move.subject), As(user=VISITOR), Goto(url=opening))
        if not (await run_flow(stage, Flow(steps=(*start, *as_before)))).passed:
            raise _CannotTell(f"It takes more than this form to log in as {in_words(move.subject)}.")
        return flow

    async def _find_login(self) -> AccountForm | None:
        """Many apps log in whoever has set a password, which says nothing of that password."""
        for _ in range(MOST_CLICKS_TO_LEAVE):
            if ways := ways_out(await self._navigator.look()):
                await self._sender.click(next((way for way in ways if way.node.role == "button"), ways[0]))
        return await self._sender.find_login()

    async def _entries(self, login: Flow, account: AccountForm) -> dict[Purpose, Type]:
        """The login's last step for each field of the form on show."""
        driver, entries = self._stage.driver, dict[Purpose, Type]()
        ids = [(await driver.identify(field.node.ref or "")).id for field in account.form.fields]
        purposes = dict(zip(ids, account.purposes, strict=True))
        for step in login.steps:
            if isinstance(step, Type):
                found = (each.id for each in await driver.find(step.target))
                entries |= {purposes[each]: step for each in found if each in purposes}
        return entries


def _resets(account: AccountForm, view: View) -> bool:
    """One that asks for the address too looks like a form to sign up with, but has a token."""
    button = account.form.button.name if account.form.button else ""
    is_for_the_holder = account.kind == "sign-up" and has_token(view.url) and "password" in account.purposes
    return (account.kind == "password" or is_for_the_holder) and not JOINING.search(button)


def _checks_of(login: Flow) -> tuple[AnyStep, ...]:
    """Its last expectation, with the page that it opens for that."""
    if not isinstance(login.steps[-1], Expectation):
        return ()
    return (
        login.steps[-2:] if len(login.steps) > 1 and isinstance(login.steps[-2], Goto) else login.steps[-1:]
    )


async def _findings(stage: Stage, flow: Flow, place: str, user: str) -> list[Finding]:
    fault = Fault(
        kind="refused",
        template="reset",
        title="A password that was set through a mailed link does not log in",
        expected=f"The new password logs in as {in_words(user)}, as the old one did.",
        actual="The app takes the new password without a complaint, and the login with it fails.",
        severity="critical",
    )
    doubt = "The app may have refused the new password in words that qaloop does not know."
    return await access_findings(stage, NAME, flow, place, fault, doubt)
